"""Labelled data sets, on a Ray cluster. It needs `pip install ray`."""

from __future__ import annotations

import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _checks, _native
from ._job import Job
from .camera import Camera
from .diagnosis import adapters
from .notes import Note, NoteWarning, warn_of
from .renderer import progress_bar
from .scene import Scene

try:
    import ray
except ModuleNotFoundError:
    raise ModuleNotFoundError("throng.ray needs Ray: pip install ray", name="ray") from None

__all__ = ["write_dataset"]

# Enough to keep a worker's pipeline full, and little to lose with it.
_MOST_FRAMES_A_SHARE = 64
_SHARES_A_WORKER = 4
_MOST_DEATHS = 4


def _own_adapter() -> int | None:
    """The GPU that Ray gave this worker. Vulkan ignores CUDA_VISIBLE_DEVICES, so it is found by its place on the bus."""
    given = ray.get_runtime_context().get_accelerator_ids().get("GPU")
    if not given:
        return None
    cards = sorted(
        (it for it in adapters() if it.type not in ("Cpu", "IntegratedGpu")), key=lambda it: it.pci_bus_id
    )
    if not given[0].isdigit() or int(given[0]) >= len(cards):
        raise _native.NoAdapterError(
            f"Ray gave this worker GPU {given[0]}, but {len(cards)} answer here. Run `throng.diagnose()` on its machine"
        )
    return cards[int(given[0])].index


class _Worker:
    def open(self, job: Job) -> list[Note]:
        self.job, self.renderer = job, job.renderer(_own_adapter())
        return []

    def draw(self, numbers: list[int]) -> list[Note]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NoteWarning)
            deque(self.job.draw(self.renderer, numbers), maxlen=0)
        return [it.message.note for it in caught if isinstance(it.message, NoteWarning)]


def _share_out(
    job: Job, missing: list[int], workers: int, options: dict[str, Any]
) -> Iterator[tuple[int, list[Note]]]:
    """Gives the length and the notes of each share of frames, as it is finished.

    A worker is given frames only once it has opened, so one that the cluster has no room for holds nothing up.
    """
    length = max(1, min(_MOST_FRAMES_A_SHARE, len(missing) // (_SHARES_A_WORKER * workers)))
    shares = deque(tuple(missing[start : start + length]) for start in range(0, len(missing), length))
    stored, worker_class = ray.put(job), ray.remote(_Worker).options(**options)
    busy: dict[Any, tuple[Any, tuple[int, ...]]] = {}
    idle: list[Any] = []
    deaths: Counter[tuple[int, ...]] = Counter()

    def hire() -> None:
        worker: Any = worker_class.remote()
        busy[worker.open.remote(stored)] = worker, ()

    try:
        for _ in range(min(workers, len(shares))):
            hire()
        while shares or any(share for _, share in busy.values()):
            while shares and idle:
                worker, share = idle.pop(), shares.popleft()
                busy[worker.draw.remote(list(share))] = worker, share
            [done], _ = ray.wait(list(busy))
            worker, share = busy[done]
            try:
                notes = ray.get(done)
            except ray.exceptions.RayTaskError as error:
                if not isinstance(error.cause, _native.DeviceError) or not share:
                    raise
                failure: Exception = error
            except ray.exceptions.RayError as error:
                failure = error
            else:
                idle.append(busy.pop(done)[0])
                yield len(share), notes
                continue
            deaths[share] += 1
            if deaths[share] >= _MOST_DEATHS * (1 if share else workers):
                work = f"frames {share[0]} to {share[-1]}" if share else "opening the scene"
                raise RuntimeError(
                    f"{deaths[share]} workers died at {work}. What is written stays, and a new call resumes"
                ) from failure
            ray.kill(busy.pop(done)[0])
            shares.extendleft([share] if share else [])
            hire()
    finally:
        for worker in [*idle, *(worker for worker, _ in busy.values())]:
            ray.kill(worker)


def write_dataset(
    scene: Scene,
    cameras: Iterable[Camera],
    folder: _checks.PathLike,
    size: ArrayLike = (1920, 1080),
    *,
    samples: int = 8,
    fps: float | None = None,
    image_format: Literal["png", "jpg"] = "png",
    workers: int | None = None,
    actor_options: dict[str, Any] | None = None,
    progress: bool = False,
    **options: Any,
) -> int:
    """`throng.write_dataset`, shared out over a Ray cluster. It writes the same files, and either resumes the other.

    A worker that is killed, or whose device is lost, is replaced, and its frames go to another. Every machine must see
    `folder` at the same path, and have the same version of Throng. If Ray has not been started, it is started here.

    Args:
        workers: How many renderers there are. Left out: one for each of the cluster's GPUs, or one if it has none.
        actor_options: For each worker's actor, such as `{"num_cpus": 8}`.
    """
    job = Job.of(scene, cameras, folder, size, samples, fps, image_format, options)
    count = _checks.optional(_checks.whole(1, 2**16))(workers, "workers")
    missing = job.begin()
    if missing:
        if not ray.is_initialized():
            ray.init()
        gpus = int(ray.cluster_resources().get("GPU", 0))
        count = count or max(gpus, 1)
        # Ray packs fractions of a GPU into whole ones, and only to four places.
        each_gpu = 1e4 // -(-count // gpus) / 1e4 if gpus else 0
        resources = {"num_gpus": each_gpu, "num_cpus": 0 if gpus else 1} | (actor_options or {})
        told: set[Note] = set()
        with progress_bar(progress, len(job.shots), len(job.shots) - len(missing)) as bar:
            for length, notes in _share_out(job, missing, count, resources):
                bar.update(length)
                warn_of(note for note in notes if note not in told)
                told.update(notes)
    job.finish()
    return len(missing)

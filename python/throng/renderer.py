"""Drawing, with no window."""

from __future__ import annotations

import math
import operator
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from . import _checks, _native
from ._checks import flag, of_type, optional
from ._exits import close_at_exit
from .camera import Camera
from .notes import Note, warn_of
from .picture import Picture, Report, boxes_of
from .scene import Scene
from .settings import Settings

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

# One is recorded, one is drawn and one is read back, while the caller has the one before.
_AHEAD = 4
_rate = _checks.between(1e-6, 1e9, "a number of frames a second, above 0")


class Labels(TypedDict, total=False):
    """`Renderer.render` says what each is."""

    depth: bool
    ids: bool
    classes: bool
    normals: bool
    motion: bool
    boxes: bool


@dataclass(frozen=True)
class Wishes:
    """What each picture is to have."""

    samples: int
    depth: bool
    ids: bool
    classes: bool
    normals: bool
    motion: bool
    boxes: bool

    @classmethod
    def of(cls, samples: int, labels: Any) -> Wishes:
        given = _checks.keywords(labels, Labels.__annotations__)
        wanted = {name: flag(given.get(name, False), name) for name in Labels.__annotations__}
        return cls(_checks.whole(1, 4096)(samples, "samples"), **wanted)

    @property
    def labelled(self) -> bool:
        return self.depth or self.ids or self.classes or self.boxes


class View(NamedTuple):
    """Where and when a scene is seen."""

    camera: Camera
    time: float


class Shot(NamedTuple):
    """A view, and the one that its motion is measured from."""

    now: View
    before: View


def shots_of(cameras: Iterable[Camera], scene: Scene, fps: float | None) -> Iterator[Shot]:
    """With an `fps`, time moves on from the scene's."""
    if isinstance(cameras, Camera) or not isinstance(cameras, Iterable):
        raise TypeError(f"cameras must be a list or an iterator of cameras, not {type(cameras).__name__}")
    rate, start = optional(_rate)(fps, "fps"), scene.time

    def each() -> Iterator[Shot]:
        before = None
        for number, camera in enumerate(cameras):
            now = View(
                of_type(Camera)(camera, f"cameras[{number}]"), start + number / rate if rate else scene.time
            )
            yield Shot(now, before or View(camera, start - 1 / rate if rate else now.time))
            before = now

    return each()


def progress_bar(progress: bool, total: int | None, done: int = 0) -> Any:
    from tqdm.auto import tqdm

    return tqdm(total=total, initial=done, desc="Rendering", unit="frame", disable=not progress)


class Renderer:
    """Draws scenes at one size, and keeps their models and instances on the GPU from picture to picture.

    Drawing releases the GIL, and Ctrl-C stops it. Several threads may share a renderer.

    Args:
        width, height: In pixels.
        adapter: Part of an adapter's name, or its index in `adapters()`. Left out: the likely fastest.
        tier: Uses no more of the device than this allows.
        settings: Any field of `Settings`.

    Attributes:
        adapter: The adapter's name.
        size: The width and height.
    """

    def __init__(
        self,
        width: int = 1920,
        height: int = 1080,
        *,
        adapter: str | int | None = None,
        tier: Literal["native", "portable", "downlevel"] | None = None,
        **settings: Any,
    ) -> None:
        side = _checks.whole(1, 2**32 - 1)
        self.size = side(width, "width"), side(height, "height")
        self._settings = Settings().replace(**settings)
        name = None if adapter is None else str(_checks.key(adapter, "adapter"))
        self._native = _native.Renderer(
            self.size, name, optional(_checks.choice("native", "portable", "downlevel"))(tier, "tier")
        )
        self.adapter = self._native.adapter
        close_at_exit.add(self)

    @property
    def settings(self) -> Settings:
        """How it works. They may be replaced between pictures."""
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self._settings = of_type(Settings)(settings, "settings")

    def render(
        self,
        scene: Scene,
        *,
        samples: int = 8,
        earlier: Scene | Camera | None = None,
        fps: float = 60,
        **labels: Unpack[Labels],
    ) -> Picture:
        """Draws a scene. Its notes are given as warnings, and stay on the picture's report.

        Args:
            samples: Jittered frames to average. 1 is fastest, and does not anti-alias.
            earlier: What motion is measured from: a `copy` of the scene as it was, or a camera. It implies `motion`.
            fps: With no `earlier`, motion is that of the scene's last 1 / `fps` seconds.

        Keyword Args:
            depth, ids, classes, normals, motion, boxes: Whether the `Picture` has each. Boxes bring IDs.
        """
        time = of_type(Scene)(scene, "scene").time
        wishes = Wishes.of(samples, labels if earlier is None else {**labels, "motion": True})
        then = None
        if isinstance(earlier, Scene):
            then = earlier._native.snapshot(earlier._camera_at(self.size, earlier.time)._native, earlier.time)
        elif earlier is not None:
            then = scene._native.snapshot(of_type(Camera)(earlier, "earlier")._native, time)
        elif wishes.motion:
            before = time - 1 / _rate(fps, "fps")
            then = scene._native.snapshot(scene._camera_at(self.size, before)._native, before)
        view = View(scene._camera_at(self.size, time), time)
        ticket = self._native.start(
            scene._native.snapshot(view.camera._native, time), then, wishes, self._settings
        )
        picture = self._finish(ticket, scene, view, wishes)
        warn_of(note for note in picture.report.notes if note not in scene.notes)
        return picture

    def render_many(
        self,
        scene: Scene,
        cameras: Iterable[Camera],
        *,
        samples: int = 8,
        fps: float | None = None,
        progress: bool = False,
        **labels: Unpack[Labels],
    ) -> Generator[Picture, None, None]:
        """A picture for each camera, in order. Later ones are drawn while earlier ones are read back and used.

        The scene is read as each camera is taken, which is a few pictures ahead of the one that you have. So to change
        it from frame to frame, do that in a generator of the cameras. Motion is measured from the frame before.

        Args:
            fps: Frame k shows the scene k / `fps` seconds after its time. Left out, time stands still.
            progress: Whether to show a progress bar.
            samples, labels: As for `render`.
        """
        wishes, shots = Wishes.of(samples, labels), shots_of(cameras, of_type(Scene)(scene, "scene"), fps)
        pictures = self._stream(scene, shots, wishes)
        return self._counted(pictures, operator.length_hint(cameras) or None) if progress else pictures

    @staticmethod
    def _counted(
        pictures: Generator[Picture, None, None], total: int | None
    ) -> Generator[Picture, None, None]:
        with progress_bar(True, total) as bar:
            for picture in pictures:
                bar.update()
                yield picture

    def _stream(self, scene: Scene, shots: Iterable[Shot], wishes: Wishes) -> Generator[Picture, None, None]:
        pending: deque[tuple[_native.Ticket, View]] = deque()
        told = set(scene.notes)

        def oldest() -> Picture:
            ticket, view = pending.popleft()
            picture = self._finish(ticket, scene, view, wishes)
            warn_of(note for note in picture.report.notes if note not in told)
            told.update(picture.report.notes)
            return picture

        try:
            last_view, last = None, None
            for now, before in shots:
                if wishes.motion and before is not last_view:
                    last = scene._native.snapshot(before.camera._native, before.time)
                snapshot = scene._native.snapshot(now.camera._native, now.time)
                pending.append((self._native.start(snapshot, last, wishes, self._settings), now))
                last_view, last = now, snapshot if wishes.motion else None
                if len(pending) == _AHEAD:
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            for ticket, _ in pending:
                ticket.cancel()

    def _finish(self, ticket: _native.Ticket, scene: Scene, view: View, wishes: Wishes) -> Picture:
        drawn = ticket.wait()
        report, labels = drawn.pop("report"), drawn.pop("labels")
        notes = (*scene.notes, *(Note(*note) for note in report["notes"]), *self._doubts(view.camera))
        report.update(adapter=self.adapter, notes=notes, passes=dict(report["passes"]))
        drawn.update(
            depth=drawn["depth"] if wishes.depth else None,
            ids=drawn["ids"] if wishes.ids or wishes.boxes else None,
        )
        boxes = boxes_of(labels) if wishes.boxes else None
        return Picture(
            **drawn, boxes=boxes, camera=view.camera, time=view.time, report=Report(**report), _labels=labels
        )

    def _doubts(self, camera: Camera) -> list[Note]:
        (width, height), (own_width, own_height) = camera.size or self.size, self.size
        if math.isclose(width * own_height, height * own_width, rel_tol=0.01):
            return []
        message = f"its K is for {width}×{height} pixels, so its view is stretched to fill {own_width}×{own_height}; a size is (width, height)"
        return [Note("camera", "camera", "warning", message)]

    def close(self) -> None:
        """Frees its GPU memory now, and not when it is collected. Its pictures stay valid."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a Renderer cannot be pickled; send the scene, and make a renderer in each process")

    def __repr__(self) -> str:
        return "<Renderer of {}×{} on {!r}>".format(*self.size, self.adapter)

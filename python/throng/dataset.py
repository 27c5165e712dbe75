"""Labelled data sets, on one machine."""

from collections.abc import Iterable
from typing import Any, Literal

from numpy.typing import ArrayLike

from ._checks import PathLike
from ._job import Job
from .camera import Camera
from .renderer import progress_bar
from .scene import Scene


def write_dataset(
    scene: Scene,
    cameras: Iterable[Camera],
    folder: PathLike,
    size: ArrayLike = (1920, 1080),
    *,
    samples: int = 8,
    fps: float | None = None,
    image_format: Literal["png", "jpg"] = "png",
    adapter: str | int | None = None,
    progress: bool = False,
    **options: Any,
) -> int:
    """Draws a frame for each camera into a folder, with its labels, and returns how many had to be drawn.

    Each file is written whole or not at all, and a second call draws only the frames that are missing. A folder that
    holds frames of anything else raises `FileExistsError`, and is left as it is.

    The folder gets `images/000000.png` and so on, `cameras.json`, `labels.json`, `coco.json` unless `boxes` is False,
    and a folder of `.npy` files for each array that is asked for.

    Args:
        size: The width and height, in pixels.
        samples, fps, progress: As for `Renderer.render_many`.
        adapter: As for `Renderer`.
        options: Labels, as for `Renderer.render`; and `tier` and any of `Settings`, as for `Renderer`.
    """
    job = Job.of(scene, cameras, folder, size, samples, fps, image_format, options)
    missing = job.begin()
    if missing:
        with (
            job.renderer(adapter) as renderer,
            progress_bar(progress, len(job.shots), len(job.shots) - len(missing)) as bar,
        ):
            for _ in job.draw(renderer, missing):
                bar.update()
    job.finish()
    return len(missing)

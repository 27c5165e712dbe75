"""What a renderer gives back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _checks, _native
from .camera import Camera
from .notes import Note
from .texture import rgba

_BOX = np.dtype([(name, np.int64) for name in ("id", "class_id", "row", "x", "y", "width", "height", "area")])


@dataclass(frozen=True)
class Report:
    """What drawing a picture took, and what could not be given.

    Attributes:
        adapter, tier, raster: What drew it.
        instances: Those of the scene's visible things.
        instances_drawn, instances_per_level, triangles_drawn: What culling left, in the last sample.
        draws, dispatches: Calls in every pass of the last sample.
        bytes_uploaded: Of instance data.
        gpu_bytes: All that the renderer holds on the GPU, but for the pictures themselves.
        cpu_ms: The time taken to record every sample.
        gpu_ms, passes: The last sample's time on the GPU, and each pass's, if the renderer has `timing`.
        notes: What was wrong, with the scene's file too.
    """

    adapter: str
    tier: str
    raster: str
    instances: int
    instances_drawn: int
    instances_per_level: tuple[int, ...]
    triangles_drawn: int
    draws: int
    dispatches: int
    bytes_uploaded: int
    gpu_bytes: int
    cpu_ms: float
    gpu_ms: float | None
    passes: dict[str, float]
    notes: tuple[Note, ...]


@dataclass(eq=False, repr=False)
class Picture:
    """One frame. Its arrays are yours to keep and to change, and have their top row first.

    A label is None unless it was asked for. Labels hold what is at each pixel's centre, and are never averaged.

    Attributes:
        color: uint8 H × W × 3: sRGB, in the order red, green, blue.
        depth: float32 H × W: metres along the view, as OpenCV's z is. Infinity for the sky.
        ids: uint32 H × W: an ID for each instance, which `lookup` reads. 0 for the sky.
        classes: uint32 H × W: a number for each of `categories`. 0 for the sky.
        normals: float32 H × W × 3: unit shading normals in world axes. 0 for the sky.
        motion: float32 H × W × 2: the pixels that each surface has moved, x right and y down.
        boxes: A structured array with a row for each visible instance, in order of ID: `id`, `class_id`, `row`,
            `x`, `y`, `width`, `height` and `area`, in pixels. What is hidden does not count.
        camera, time: Where and when it was drawn.
        report: What it took, and the notes.
    """

    color: NDArray[np.uint8]
    # `Any` stands for None, which a type checker would have every caller rule out.
    depth: NDArray[np.float32] | Any
    ids: NDArray[np.uint32] | Any
    classes: NDArray[np.uint32] | Any
    normals: NDArray[np.float32] | Any
    motion: NDArray[np.float32] | Any
    boxes: NDArray[np.void] | Any
    camera: Camera
    time: float
    report: Report
    _labels: _native.Labels | None = field(default=None)

    @property
    def colour(self) -> NDArray[np.uint8]:
        """The same as `color`."""
        return self.color

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height, in pixels."""
        return self.color.shape[1], self.color.shape[0]

    def _labelled(self) -> _native.Labels:
        if self._labels is None:
            raise ValueError("this picture has no IDs; render it with `ids=True`")
        return self._labels

    def lookup(self, id: SupportsIndex) -> tuple[str | int, int] | None:
        """The key of the thing that has this ID, and the instance's row in it. None for the sky.

        IDs count through the scene's things in the order placed, so they stay the same from frame to frame.
        """
        number = _checks.whole(-(2**64), 2**64)(id, "id")
        return self._labelled().lookup(number if 0 <= number < 2**32 else 0)

    @property
    def id_ranges(self) -> dict[str | int, range]:
        """Each key's IDs: its row n has the nth."""
        ranges: dict[str | int, range] = {}
        for key, (first, count) in self._labelled().table():
            ranges.setdefault(key, range(first, first + count))
        return ranges

    @property
    def categories(self) -> dict[int, str | int]:
        """The category that each class stands for. They count from 1, in the order first placed."""
        return dict(enumerate(self._labelled().categories(), 1))

    def save(self, path: _checks.PathLike) -> None:
        """Writes `color` as a JPEG for `.jpg`, OpenEXR for `.exr`, and otherwise a PNG: whole, or not at all."""
        _native.save_image(_checks.path(path, "path"), rgba(self.color, "color"))

    def _annotate(self, number: int, file_name: str) -> _native.CocoFrame:
        if self.boxes is None or self.ids is None:
            raise ValueError("COCO annotations need boxes; render the picture with `boxes=True`")
        return self._labelled().annotate(np.ascontiguousarray(self.ids, np.uint32), number, file_name)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.color, dtype) if copy else np.asarray(self.color, dtype)

    def _repr_png_(self) -> bytes:
        return _native.Texture.of(rgba(self.color, "color")).to_png()

    def __repr__(self) -> str:
        labels = ["color", "depth", "ids", "classes", "normals", "motion", "boxes"]
        return "<Picture of {}×{}: {}>".format(
            *self.size, ", ".join(it for it in labels if getattr(self, it) is not None)
        )


def boxes_of(labels: _native.Labels) -> NDArray[np.void]:
    return labels.boxes().reshape(-1).view(_BOX)


def save_coco(
    path: _checks.PathLike, pictures: Mapping[Any, Picture] | Iterable[tuple[_checks.PathLike, Picture]]
) -> None:
    """Writes one COCO file, with a box, an area and a run-length mask for each visible instance.

    Args:
        pictures: Pictures that have `boxes`, each with its image's file name. They are numbered from 0, and only their
            annotations are kept meanwhile. The images themselves are not written.
    """
    named = pictures.items() if isinstance(pictures, Mapping) else pictures
    file = _checks.path(path, "path")
    frames = [
        picture._annotate(number, _checks.path(name, "a file name"))
        for number, (name, picture) in enumerate(named)
    ]
    _native.save_coco(file, frames)

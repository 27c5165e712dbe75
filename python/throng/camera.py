"""Where the scene is seen from."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _native
from ._arrays import Array, floats, shaped
from ._checks import optional, positive, vector
from .notes import Note, warn_of

_fov = _checks.between(1e-3, 179.9, "in degrees, between 0 and 180")


def _lens(fov: Any, ortho_height: Any, near: Any) -> tuple[float, float | None, float]:
    return _fov(fov, "fov"), optional(positive)(ortho_height, "ortho_height"), positive(near, "near")


def _affine(value: ArrayLike, name: str) -> Array:
    array = shaped(floats(value, name), name, (4, 4), (3, 4))
    return np.vstack([array, (0, 0, 0, 1)])[:4]


class Camera:
    """A point of view and a lens, which never change. Make one with `look_at`, `from_opencv` or `from_pose`.

    There is no far plane, and no lens distortion.

    Attributes:
        size: The width and height that it was calibrated for, if it came from `from_opencv`.
    """

    def __init__(self, native: _native.Camera, size: tuple[int, int] | None = None) -> None:
        if not isinstance(native, _native.Camera):
            raise TypeError("make a camera with `Camera.look_at`, `Camera.from_opencv` or `Camera.from_pose`")
        self._native, self.size = native, size

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        fov: float = 60,
        *,
        ortho_height: float | None = None,
        near: float = 0.05,
        up: ArrayLike | None = None,
    ) -> Camera:
        """A camera at `eye` that looks towards `target`, both in metres.

        Args:
            fov: Degrees from the bottom of the picture to the top.
            ortho_height: Makes it orthographic, showing this many metres from bottom to top.
            near: Nothing nearer than this many metres is drawn.
            up: What is up in the picture. Left out: +Y, or -Z when looking straight down.
        """
        start, end, lens = vector(eye, "eye"), vector(target, "target"), _lens(fov, ortho_height, near)
        if up is None or start == end:
            return cls(_native.Camera.look_at(start, end, *lens))
        back = np.subtract(start, end) / math.dist(start, end)
        right = np.cross(_checks.heading(up, "up"), back)
        if not np.linalg.norm(right) > 1e-9:
            raise ValueError("up lies along the line of sight; give a direction across it")
        right /= np.linalg.norm(right)
        return cls(
            _native.Camera.posed(start, np.array([right, np.cross(back, right), back]).tolist(), *lens)
        )

    @classmethod
    def from_opencv(
        cls, K: ArrayLike, world_to_camera: ArrayLike, size: ArrayLike, *, near: float = 0.05
    ) -> Camera:
        """A camera in OpenCV's terms: x right, y down, z forward, and the top left pixel's centre at (0, 0).

        Args:
            K: The 3 × 3 intrinsics. The focal lengths may differ, and the principal point may be anywhere.
            world_to_camera: 4 × 4, or the 3 × 4 `[R | t]`, in metres.
            size: The width and height that `K` is for. A picture of the same shape may have any size.
            near: Nothing nearer than this many metres is drawn.
        """
        pixels, pose = _checks.size(size, "size"), _affine(world_to_camera, "world_to_camera").tolist()
        return cls(
            _native.Camera.from_opencv(_checks.matrix(3, 3)(K, "K"), pose, pixels, positive(near, "near")),
            pixels,
        )

    @classmethod
    def from_pose(
        cls,
        camera_to_world: ArrayLike,
        *,
        fov: float = 60,
        ortho_height: float | None = None,
        near: float = 0.05,
    ) -> Camera:
        """From a 4 × 4 pose as OpenGL, Blender and pyrender have it: x right, y up, and looking along -z."""
        pose = _affine(camera_to_world, "camera_to_world")
        axes = pose[:3, :3].T
        if not np.allclose(axes @ axes.T, np.eye(3), atol=5e-3) or not np.allclose(pose[3], (0, 0, 0, 1)):
            raise ValueError("camera_to_world must be a rotation, with a translation in its last column")
        return cls(_native.Camera.posed(pose[:3, 3].tolist(), axes.tolist(), *_lens(fov, ortho_height, near)))

    @classmethod
    def from_matrices(cls, view: ArrayLike, projection: ArrayLike) -> Camera:
        """From a 4 × 4 view that looks along -z, and a projection whose depth runs from 0 to 1, either way round."""
        square = _checks.matrix(4, 4)
        return cls(_native.Camera.from_matrices(square(view, "view"), square(projection, "projection")))

    def at_poses(self, path: _checks.PathLike) -> list[Camera]:
        """This camera at each row of a table of poses, as `throng render --poses` reads one."""
        file = _checks.path(path, "path")
        cameras, warnings = self._native.at_poses(file)
        warn_of(Note(file, "file", "warning", message) for message in warnings)
        return [Camera(camera) for camera in cameras]

    def to_opencv(self, size: ArrayLike | None = None) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """`K` and `world_to_camera`, for a picture of this width and height. Left out, that is its own `size`."""
        if size is None and self.size is None:
            raise TypeError("K depends on the picture; give its `size` as (width, height)")
        matrices = self._native.to_opencv(_checks.size(self.size if size is None else size, "size"))
        if matrices is None:
            raise ValueError("an orthographic camera has no K; give it a `fov` instead")
        return np.array(matrices[0]), np.array(matrices[1])

    def ray(self, pixel: ArrayLike, size: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The origin and unit direction of the ray through the centre of the pixel (x, y), in a picture of `size`."""
        centre = shaped(floats(pixel, "pixel"), "pixel", (2,)) + 0.5
        origin, direction = self._native.ray(centre.tolist(), _checks.size(size, "size"))
        return np.array(origin), np.array(direction)

    def moved_to(self, position: ArrayLike) -> Camera:
        """The same camera somewhere else, looking the same way."""
        return Camera(self._native.moved_to(vector(position, "position")), self.size)

    @property
    def position(self) -> NDArray[np.float64]:
        """The eye, in metres."""
        return np.array(self._native.position())

    @property
    def forward(self) -> NDArray[np.float64]:
        """The unit vector that it looks along."""
        return np.array(self._native.forward())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._native == other._native

    def __hash__(self) -> int:
        return hash(tuple(self._native.position()))

    def __repr__(self) -> str:
        at, along = (
            ", ".join(f"{value + 0:.{digits}g}" for value in it)
            for it, digits in [(self.position, 10), (self.forward, 3)]
        )
        return f"<Camera at ({at}), looking along ({along})>"

"""Meshes from arrays."""

from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, colors, floats, reals, shaped, whole_numbers
from .material import Material

# A mesh is measured from its own middle if that is this far off, in metres and in its radii, as a model file's is.
_FAR, _FAR_RADII = 4096, 8


def _triangles(faces: Any, vertices: int) -> Array:
    if faces is None:
        if vertices % 3:
            raise ValueError(f"with no faces, each three vertices are a triangle, but there are {vertices:,}")
        return np.arange(vertices, dtype=np.uint32).reshape(-1, 3)
    array = reals(faces, "faces")
    array = array.reshape(-1, 3) if array.ndim == 1 and len(array) % 3 == 0 else array
    if array.size == 0:
        raise ValueError("there are no faces; to draw points, place a small model at each with a `Batch`")
    whole_numbers(
        shaped(array, "faces", (None, 3), (None, 4)), "faces, which counts vertices from 0,", 0, vertices - 1
    )
    return np.ascontiguousarray(
        array if array.shape[1] == 3 else array[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), np.uint32
    )


def _smooth_normals(points: Array, triangles: Array) -> Array:
    a, b, c = points[triangles.T]
    areas = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    return np.column_stack([np.bincount(triangles.ravel(), areas[:, axis], len(points)) for axis in range(3)])


def _unit(normals: Array) -> Array:
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    return np.where(lengths > 0, normals / np.where(lengths > 0, lengths, 1), (0, 1, 0))


def model_of(
    vertices: Any, faces: Any, normals: Any, uv: Any, color: Any, material: Material, smooth: bool, name: str
) -> _native.Model:
    """A model with no levels yet."""
    points = shaped(floats(vertices, "vertices"), "vertices", (None, 3))
    count = len(points)
    if count < 3:
        raise ValueError(f"a mesh needs at least 3 vertices, and there are {count}")
    triangles, low, high = _triangles(faces, count), points.min(axis=0), points.max(axis=0)
    middle = np.add(low, high, dtype=np.float64) / 2
    origin = middle.round() * (
        np.linalg.norm(middle) >= max(_FAR, _FAR_RADII * float(np.linalg.norm(high - middle)))
    )
    arrays = {"vertices": points - origin}
    if normals is not None:
        arrays["normals"] = _unit(shaped(floats(normals, "normals"), "normals", (count, 3)))
    elif smooth:
        arrays["normals"] = _unit(_smooth_normals(arrays["vertices"], triangles))
    if uv is not None:
        arrays["uv"] = shaped(floats(uv, "uv"), "uv", (count, 2))
    if color is not None:
        stated = shaped(colors(color, "color"), "color", (count, 3), (count, 4), (3,), (4,))
        arrays["color"] = np.ones((count, 4))
        arrays["color"][:, : stated.shape[-1]] = stated
    with np.errstate(over="ignore"):
        singles = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
    return _native.Model.of_mesh(singles, triangles, material, origin.tolist(), name)

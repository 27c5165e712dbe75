"""The keyword arguments of a batch, as the arrays that the native module reads: one for each, with a row an instance."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _native
from ._arrays import Array, colors, column_names, floats, reals, shaped, whole_numbers

_MOST_CLIPS = 2**15 - 2


class Columns(TypedDict, total=False):
    """`Batch` says what each is."""

    x: ArrayLike | None
    y: ArrayLike | None
    z: ArrayLike | None
    scale: ArrayLike | None
    yaw: ArrayLike | None
    pitch: ArrayLike | None
    roll: ArrayLike | None
    rotation: ArrayLike | None
    color: ArrayLike | None
    colour: ArrayLike | None
    tint: ArrayLike | None
    wind_phase: ArrayLike | None
    fade: ArrayLike | None
    data: ArrayLike | None
    hidden: ArrayLike | None
    clip: ArrayLike | None
    clip_time: ArrayLike | None
    speed: ArrayLike | None
    clip_start: ArrayLike | None
    loop: ArrayLike | None
    blend_clip: ArrayLike | None
    blend_weight: ArrayLike | None
    next_clip: ArrayLike | None
    next_start: ArrayLike | None
    next_fade: ArrayLike | None


NAMES = [name for name in Columns.__annotations__ if name != "colour"]
_CLASHES = [("rotation", "yaw"), ("rotation", "pitch"), ("rotation", "roll")]
_NEEDS = {
    "blend_weight": "blend_clip",
    "next_start": "next_clip",
    "next_fade": "next_clip",
    "x": "z",
    "z": "x",
    "y": "x",
}


def _places(positions: Any, given: dict[str, Any]) -> Array | None:
    """N × 3 or N × 4 × 4."""
    if "x" in given:
        if positions is not None:
            raise TypeError("give `positions`, or `x` and `z`, not both")
        axes = [shaped(floats(given.pop(axis, 0.0), axis), axis, (), (None,)) for axis in "xyz"]
        if len({len(axis) for axis in axes if axis.ndim}) > 1:
            raise ValueError(
                f"x, y and z have shapes {', '.join(str(axis.shape) for axis in axes)}, but must be equally long"
            )
        return np.column_stack(np.broadcast_arrays(*axes))
    if positions is None:
        return None
    names = column_names(positions)
    if names is not None and len(names) != 3:
        raise ValueError(
            f"positions is a table of {len(names)} columns; choose three, or use `Batch.from_table`"
        )
    array = reals(positions, "positions")
    if array.ndim > 1 and len(array) > _native.MOST_INSTANCES:
        raise ValueError(
            f"positions has {len(array):,} rows, and a batch holds at most {_native.MOST_INSTANCES:,}"
        )
    array = array.reshape(0, 3) if array.shape == (0,) else array[None] if array.shape == (3,) else array
    advice = "; for places on level ground, give them as `x=` and `z=`" if array.shape[1:] == (2,) else ""
    return floats(shaped(array, "positions", (None, 3), (None, 4, 4), advice=advice), "positions")


def _of_matrices(matrices: Array, given: dict[str, Any]) -> dict[str, Array]:
    for name in given.keys() & {"scale", "yaw", "pitch", "roll", "rotation"}:
        raise TypeError(f"`{name}` cannot be given with matrices, which hold the whole transform")
    if not np.allclose(matrices[:, 3], (0, 0, 0, 1), atol=1e-5):
        raise ValueError(
            "each matrix must end in the row [0, 0, 0, 1]; if its translation is there, use `.transpose(0, 2, 1)`"
        )
    return {"position": matrices[:, :3, 3], "basis": matrices[:, :3, :3].reshape(-1, 9)}


def _rotation(value: Any, count: int) -> tuple[str, Array]:
    array = floats(value.as_quat() if hasattr(value, "as_quat") else value, "rotation")
    advice = "; it is quaternions (x, y, z, w) or matrices, and angles go in `yaw`, `pitch` and `roll`"
    shaped(array, "rotation", (count, 4), (4,), (count, 3, 3), (3, 3), advice=advice)
    if array.shape[-1] == 3:
        return "turn", array.reshape(-1, 9)
    is_zero = np.einsum("...i,...i", array, array) < 1e-30
    if is_zero.any():
        raise ValueError(
            f"rotation[{np.argmax(is_zero)}] is a quaternion with no length; (0, 0, 0, 1) is no turn"
        )
    return "quaternion", array


def _column(name: str, value: Any, count: int) -> tuple[str, Array, int]:
    """Its native name, an array that broadcasts to a row for each instance, and the width of a row."""
    if name == "rotation":
        name, array = _rotation(value, count)
        return name, array, array.shape[-1]
    if name == "color":
        array = shaped(colors(value, name), name, (count, 3), (3,), (count, 4), (4,))
        if (array[..., 3:] != 1).any():
            raise ValueError("color has an alpha, which an instance lacks; give it as `fade`")
        return name, array[..., :3], 3
    if name == "data":
        array = shaped(
            floats(value, name), name, (count,), *((count, width) for width in range(1, 5)), (4,), ()
        )
        array = array[:, None] if array.shape == (count,) else np.atleast_2d(array)
        return name, np.pad(array, ((0, 0), (0, 4 - array.shape[1]))), 4
    if name.endswith("clip"):
        if isinstance(value, str):
            raise TypeError(f"{name} of a batch is an index; use `model.clips.index({value!r})`")
        value = whole_numbers(value, name, -1, _MOST_CLIPS)
    elif name == "hidden":
        value = whole_numbers(value, name, 0, 2**32 - 1)
    stretches = [(count, 3), (1, 3), (3,)] if name == "scale" else []
    array = floats(value, name)
    if array.shape not in [(count, 1), (1,)]:
        shaped(array, name, (count,), *stretches, (), advice=": a value for each instance, or one for all")
    array = array[:, None] if array.shape == (count,) else array
    return "loops" if name == "loop" else name, array, 3 if stretches else 1


def arrays_of(positions: Any, keywords: Any, count: int | None = None) -> tuple[int, dict[str, Array]]:
    """How many instances there are, and their arrays. With no `count`, there must be positions."""
    given = {name: value for name, value in _checks.keywords(keywords, NAMES).items() if value is not None}
    for one, other in _CLASHES:
        if one in given and other in given:
            raise TypeError(f"give `{one}` or `{other}`, not both")
    for name in given.keys() & _NEEDS:
        if _NEEDS[name] not in given:
            raise TypeError(f"`{name}` needs `{_NEEDS[name]}` too")
    places, arrays = _places(positions, given), {}
    if places is not None:
        count = len(places) if count is None else count
        if len(places) not in (1, count):
            raise ValueError(f"positions has {len(places):,} rows, but there are {count:,} to set")
        stated = _of_matrices(places, given) if places.ndim == 3 else {"position": places}
        arrays = {name: np.broadcast_to(array, (count, array.shape[1])) for name, array in stated.items()}
    if count is None:
        raise TypeError("instances need `positions`, or `x` and `z`")
    for name, value in given.items():
        native_name, array, width = _column(name, value, count)
        arrays[native_name] = np.broadcast_to(array, (count, width))
    return count, arrays

"""NumPy arrays of real numbers, from whatever holds them: lists, arrays, and pandas, Polars or Arrow columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def column_names(table: Any) -> list[Any] | None:
    """The headings of a data frame, an Arrow table, a structured array or a dictionary. None for anything else."""
    if isinstance(table, np.ndarray):
        return list(table.dtype.names) if table.dtype.names else None
    if isinstance(table, dict):
        return list(table)
    names = getattr(table, "column_names", getattr(table, "columns", None))
    return None if names is None else list(names)


def _is_series(value: Any) -> bool:
    return hasattr(value, "to_numpy") and column_names(value) is None


def _from_series(series: Any) -> Array:
    """A column of lists becomes rows, without making a Python object of each."""
    library = type(series).__module__.partition(".")[0]
    if library == "pyarrow" and hasattr(series.type, "value_field") and len(series):
        lists = series.combine_chunks() if hasattr(series, "chunks") else series
        lengths = np.asarray(lists.value_lengths())
        if (lengths == lengths[0]).all():
            return _from_series(lists.flatten()).reshape(len(series), -1)
    if library == "polars" and str(series.dtype).startswith("List") and len(series):
        lengths = series.list.len().to_numpy()
        if (lengths == lengths[0]).all():
            return np.asarray(series.list.to_array(int(lengths[0])))
    if library == "pandas" and series.dtype.kind in "iufb" and series.hasnans:
        return np.asarray(series.to_numpy(dtype=np.float64, na_value=np.nan))
    return np.asarray(series)


def _as_array(value: Any, name: str) -> Array:
    # Naming `np.ma` imports it, which takes longer than checking a million rows.
    if isinstance(value, np.ndarray) and hasattr(value, "mask") and np.ma.is_masked(value):
        return np.where(np.ma.getmaskarray(value), np.nan, np.asarray(value))
    if names := column_names(value):
        by_letter = {str(heading).lower(): heading for heading in names}
        for letters in ("xyz", "xyzw", "rgb"):
            if set(by_letter) == set(letters):
                names = [by_letter[letter] for letter in letters]
        return np.column_stack([reals(value[heading], f"column {heading!r} of {name}") for heading in names])
    if isinstance(value, (list, tuple)) and value and _is_series(value[0]):
        return np.column_stack([reals(series, name) for series in value])
    return _from_series(value) if _is_series(value) else np.asarray(value)


def reals(value: Any, name: str) -> Array:
    """An array of booleans, integers or floats, which is `value` itself if that is one. What is missing is NaN."""
    try:
        array = _as_array(value, name)
    except ValueError as error:
        raise ValueError(f"{name} must be numbers, in rows of one length: {error}") from None
    if array.dtype == object and value is not None:
        items = array.tolist()
        if np.asarray(array.flat[0] if array.size else 0).dtype.kind not in "SU":
            try:
                return np.array(items, dtype=np.float64)
            except (TypeError, ValueError, OverflowError) as error:
                raise TypeError(f"{name} must be real numbers, in rows of one length: {error}") from None
    if array.dtype.kind not in "biuf":
        found = repr(value) if array.ndim == 0 else f"{array.dtype} values"
        raise TypeError(f"{name} must be real numbers, not {found}")
    return array


def floats(value: Any, name: str) -> Array:
    """Finite numbers that the native module can read in place: aligned float32 or float64, with any strides."""
    array = reals(value, name)
    is_plain = array.dtype in (np.float32, np.float64) and array.flags.aligned
    with np.errstate(over="ignore"):
        array = array if is_plain else array.astype(np.float64)
    is_finite = np.isfinite(array)
    if not is_finite.all():
        if array.ndim == 0:
            raise ValueError(f"{name} is {array}, but must be a finite number")
        first = np.unravel_index(np.argmin(is_finite), array.shape)
        raise ValueError(
            f"{name}[{', '.join(map(str, first))}] is {array[first]}, and {array.size - is_finite.sum():,} of its "
            "values are NaN, missing or infinite; drop those rows, or fill them in"
        )
    return array


def shaped(array: Array, name: str, *shapes: tuple[int | None, ...], advice: str = "") -> Array:
    """`array`, if it has one of `shapes`, in which None is any length."""
    for shape in shapes:
        if len(shape) == array.ndim and all(n in (None, found) for n, found in zip(shape, array.shape)):
            return array
    wanted = " or ".join(str(shape).replace("None", "N") for shape in shapes)
    transposed = array.ndim == 2 and (None, array.shape[0]) in shapes
    advice = "; transpose it" if transposed and not advice else advice
    raise ValueError(f"{name} has shape {array.shape}, but must have shape {wanted}{advice}")


def whole_numbers(value: Any, name: str, least: int, most: int) -> Array:
    """An array whose values are all whole, and from `least` to `most`, in whatever dtype it has."""
    array = reals(value, name)
    if array.dtype.kind == "f" and (floats(array, name) % 1).any():
        raise ValueError(f"{name} must be whole numbers")
    if array.size and not least <= int(array.min()) <= int(array.max()) <= most:
        raise ValueError(
            f"{name} runs from {array.min()} to {array.max()}, but must be within {least} to {most}"
        )
    return array


def _linear(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


_LINEAR_OF_BYTE = _linear(np.arange(256) / 255).astype(np.float32)


def colors(value: Any, name: str) -> Array:
    """Linear colours along the last axis. "#rrggbb", uint8, and other integers that go above 1 are sRGB bytes."""
    if isinstance(value, str):
        if len(value) not in (7, 9) or value[0] != "#" or value[1:].strip("0123456789abcdefABCDEF"):
            raise ValueError(f'{name} is {value!r}, but a colour in text must be "#rrggbb"')
        value = np.frombuffer(bytes.fromhex(value[1:]), np.uint8)
    array = reals(value, name)
    if (
        array.ndim == 0
        or array.dtype.kind not in "iu"
        or (array.dtype != np.uint8 and array.max(initial=0) <= 1)
    ):
        return floats(array, name)
    linear: Array = _LINEAR_OF_BYTE[
        whole_numbers(array, f"{name}, being integers, is sRGB bytes; it", 0, 255)
    ]
    linear[..., 3:] = array[..., 3:] / 255
    return linear

"""Checks of single arguments. Each takes the value and its name, and returns it in its plain form."""

import math
import numbers
import os
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._arrays import colors, floats, shaped

T = TypeVar("T")
Check: TypeAlias = Callable[[Any, str], T]

_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def limit(value: Any, name: str) -> float:
    """A number that may be infinite."""
    if not isinstance(value, numbers.Real) and (
        isinstance(value, (str, bytes)) or not hasattr(value, "__float__") or np.ndim(value)
    ):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if math.isnan(value):
        raise ValueError(f"{name} is NaN, but must be a number")
    return float(value)


def between(least: float, most: float, wanted: str) -> Check[float]:
    def check(value: Any, name: str) -> float:
        if not least <= limit(value, name) <= most:
            raise ValueError(f"{name} is {value}, but must be {wanted}")
        return float(value)

    return check


number = between(-_LARGEST_SINGLE, _LARGEST_SINGLE, "a finite number")
not_negative = between(0, _LARGEST_SINGLE, "a finite number, 0 or more")
positive = between(1e-38, math.inf, "above 0")
share = between(0, 1, "from 0 to 1")


def whole(least: int, most: int) -> Check[int]:
    def check(value: Any, name: str) -> int:
        if not isinstance(value, numbers.Integral):
            raise TypeError(f"{name} must be a whole number, not {value!r}")
        if not least <= int(value) <= most:
            raise ValueError(f"{name} is {value}, but must be from {least} to {most}")
        return int(value)

    return check


word = whole(0, 2**32 - 1)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, (bool, np.bool_, numbers.Integral)):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def of_type(kind: type[T]) -> Check[T]:
    def check(value: Any, name: str) -> T:
        if not isinstance(value, kind):
            raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
        return value

    return check


def optional(check: Check[T]) -> Check[T | None]:
    return lambda value, name: None if value is None else check(value, name)


def each(check: Check[T], count: int | None = None) -> Check[tuple[T, ...]]:
    def check_all(values: Any, name: str) -> tuple[T, ...]:
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"{name} must be a sequence, not {type(values).__name__}")
        checked = tuple(check(value, f"{name}[{index}]") for index, value in enumerate(values))
        if count not in (None, len(checked)):
            raise ValueError(f"{name} has {len(checked)} items, but must have {count}")
        return checked

    return check_all


def choice(*words: str) -> Check[str]:
    def check(value: Any, name: str) -> str:
        spelt = value.replace("colour", "color") if isinstance(value, str) else None
        if spelt is None or spelt not in words:
            raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, words))}")
        return spelt

    return check


def vector(value: Any, name: str) -> tuple[float, ...]:
    return tuple(shaped(floats(value, name), name, (3,)).tolist())


def heading(value: Any, name: str) -> tuple[float, ...]:
    if not any(checked := vector(value, name)):
        raise ValueError(f"{name} has no length, so it points nowhere")
    return checked


def matrix(rows: int, columns: int) -> Check[tuple[tuple[float, ...], ...]]:
    return lambda value, name: tuple(map(tuple, shaped(floats(value, name), name, (rows, columns)).tolist()))


def color(value: Any, name: str) -> tuple[float, ...]:
    return tuple(shaped(colors(value, name), name, (3,)).tolist())


def size(value: Any, name: str) -> tuple[int, int]:
    width, height = each(whole(1, 2**32 - 1), 2)(value, f"{name} (width, height)")
    return width, height


def key(value: Any, name: str) -> str | int:
    if not isinstance(value, (str, numbers.Integral)):
        raise TypeError(f"{name} must be a string or an integer, not {type(value).__name__}")
    return str(value) if isinstance(value, str) else whole(-(2**63), 2**64 - 1)(value, name)


def path(value: Any, name: str) -> str:
    if not isinstance(value, (str, os.PathLike)):
        raise TypeError(f"{name} must be a string or a Path, not {type(value).__name__}")
    return os.path.expanduser(os.fsdecode(value))


def suggestion(wanted: Any, known: Iterable[Any]) -> str:
    """The end of a message about a name that is not among `known`."""
    names = [str(name) for name in known]
    if near := get_close_matches(str(wanted), names, 1):
        return f"; did you mean {near[0]!r}?"
    return (
        f"; there are {', '.join(map(repr, names[:24]))}{', ...' * (len(names) > 24)}"
        if names
        else "; there are none"
    )


def index_among(names: Sequence[str], wanted: Any, what: str) -> int:
    """The index of something that is given by its name or its index."""
    if isinstance(wanted, str) and wanted in names:
        return names.index(wanted)
    if isinstance(wanted, numbers.Integral) and 0 <= int(wanted) < len(names):
        return int(wanted)
    raise ValueError(f"the model has no {what} {wanted!r}{suggestion(wanted, names)}")


def keywords(given: dict[str, Any], known: Iterable[str]) -> dict[str, Any]:
    """`given`, spelt with `color`."""
    spelt = {name.replace("colour", "color"): value for name, value in given.items()}
    if len(spelt) < len(given):
        raise TypeError("give `color` or `colour`, not both")
    for name in spelt.keys() - known:
        raise TypeError(f"unexpected keyword argument {name!r}{suggestion(name, known)}")
    return spelt


PathLike: TypeAlias = str | os.PathLike[str]
Key: TypeAlias = str | int
Numbers: TypeAlias = Sequence[float] | NDArray[Any]
Rows: TypeAlias = Sequence[Sequence[float]] | NDArray[Any]
Color: TypeAlias = Numbers | str

"""Copies that are placed by a rule: over the ground, or on joints."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from . import _checks
from ._checks import Key, Numbers, Rows, each, optional
from ._value import Value
from .batch import Instance
from .texture import TextureLike, as_texture

_IDENTITY = ((1.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 0.0), (0.0, 0.0, 1.0, 0.0), (0.0, 0.0, 0.0, 1.0))


@dataclass(frozen=True, repr=False)
class Scatter(Value):
    """A rule that grows copies on an object, round the camera. They are never stored.

    A spot always grows the same plant. They reach as far as the thing's `range`: 100 m if it has none.

    Attributes:
        on: The key of the object that they grow on.
        density: Copies for each square metre.
        height: Scales the model to about this many metres tall. None keeps its size.
        size_variation: The share by which a copy may be smaller or larger.
        turn_variation: The radians over which their headings spread.
        slope: The least and greatest slope that they grow on, in radians.
        altitude: The least and greatest height that they grow at, in metres.
        align: 0 stands them upright, and 1 square to the ground.
        mask: An image stretched over the ground, with its top at -Z. Red is the share that grows.
        seed: Another gives another arrangement.
        own_ids: Whether each copy has an ID of its own, which is the same in every frame.
    """

    on: Key
    _: KW_ONLY
    density: Annotated[float, _checks.not_negative] = 1.0
    height: Annotated[float | None, optional(_checks.positive)] = None
    size_variation: Annotated[float, _checks.share] = 0.25
    turn_variation: float = 6.2831855
    slope: Annotated[Numbers, each(_checks.between(0, 3.1416, "in radians, from 0 to pi"), 2)] = (
        0.0,
        3.1415927,
    )
    altitude: Annotated[Numbers, each(_checks.limit, 2)] = (-math.inf, math.inf)
    align: Annotated[float, _checks.share] = 0.0
    mask: Annotated[TextureLike | None, optional(as_texture)] = None
    seed: Annotated[int, _checks.word] = 0
    own_ids: bool = False


def _offset(value: Any, name: str) -> tuple[tuple[float, ...], ...]:
    return _checks.matrix(4, 4)((value if isinstance(value, Instance) else Instance(value)).matrix, name)


@dataclass(frozen=True, repr=False)
class Socket(Value):
    """A copy on a joint of each instance of another thing: a sword in every hand.

    Attributes:
        on: The key of the object or batch that holds it.
        joint: The name of a node of that one's model.
        offset: Its place in the joint's own space: an `Instance`, a point or a matrix.
        hidden_with: It is left out wherever its holder's `hidden` has any of these bits.
    """

    on: Key
    joint: Annotated[str, _checks.of_type(str)]
    _: KW_ONLY
    offset: Annotated[Instance | Numbers | Rows, _offset] = _IDENTITY
    hidden_with: Annotated[int, _checks.word] = 0

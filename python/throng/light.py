"""The sun, lamps, and rigs of them."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from . import _checks
from ._checks import Color, Numbers, each, of_type, optional
from ._value import Value, both_spellings
from .batch import Batch, Instance

_angle = optional(_checks.between(0, 3.1416, "in radians, from 0 to pi"))


@both_spellings
@dataclass(frozen=True, repr=False)
class Sun(Value):
    """The one directional light that can cast shadows.

    Attributes:
        direction: The way the light travels.
        color: A warm white.
        intensity: Lux, on a scale where daylight is 3.
        shadow_distance: How many metres from the camera shadows reach. None casts none.
    """

    direction: Annotated[Numbers, _checks.heading] = (-0.5, -0.8, -0.3)
    _: KW_ONLY
    color: Color = (1.0, 0.96, 0.88)
    intensity: Annotated[float, _checks.not_negative] = 3.0
    shadow_distance: Annotated[float | None, optional(_checks.not_negative)] = None
    if TYPE_CHECKING:
        colour: Color = (1.0, 0.96, 0.88)


@both_spellings
@dataclass(frozen=True, repr=False, kw_only=True)
class Light(Value):
    """A point light if it has a position, a directional one if it has a direction, and a spot if it has both.

    Attributes:
        position: In metres.
        direction: The way the light travels.
        angle: Radians from a spot's axis to its edge.
        inner_angle: Radians from its axis to where it starts to fade. None is four fifths of `angle`.
        color: White.
        intensity: Candela, or lux for a directional light. None is 100 candela, or 3 lux.
        range: The metres by which a lamp has faded to nothing.
    """

    position: Annotated[Numbers | None, optional(_checks.vector)] = None
    direction: Annotated[Numbers | None, optional(_checks.heading)] = None
    angle: Annotated[float | None, _angle] = None
    inner_angle: Annotated[float | None, _angle] = None
    color: Color = (1.0, 1.0, 1.0)
    intensity: Annotated[float | None, optional(_checks.not_negative)] = None
    range: Annotated[float, _checks.between(0, math.inf, "0 or more")] = math.inf
    if TYPE_CHECKING:
        colour: Color = (1.0, 1.0, 1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        stated = [value is not None for value in (self.position, self.direction, self.angle)]
        if sum(stated) not in (1, 3) or stated == [False, False, True]:
            raise TypeError("a light needs a `position`, or a `direction`, or both and an `angle`")
        if self.intensity is None:
            object.__setattr__(self, "intensity", 3.0 if self.position is None else 100.0)

    def carried_by(self, instances: Batch | Instance) -> "tuple[Light, ...]":
        """One of a model's `lights`, as each of these copies of the model carries it."""
        carried: tuple[Light, ...] = instances._native.carry(self)
        return carried


def _lights(value: Any, name: str) -> tuple[Light, ...]:
    return each(of_type(Light))([value] if isinstance(value, Light) else value, name)


@dataclass(frozen=True, repr=False)
class Rig(Value):
    """Lighting that replaces a scene's `sun`, or a thing's share of the scene's lighting.

    Attributes:
        lights: Any number, though a thing's own rig shades only 128.
        sun: Its sun.
        shadows: How many of the scene's lamps cast shadows: up to 16.
    """

    lights: Annotated[Sequence[Light], _lights] = ()
    _: KW_ONLY
    sun: Annotated[Sun | None, optional(of_type(Sun))] = None
    shadows: Annotated[int, _checks.word] = 0

    def __repr__(self) -> str:
        return f"<Rig of {len(self.lights):,} lights, sun={self.sun!r}, shadows={self.shadows}>"

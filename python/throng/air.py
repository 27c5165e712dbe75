"""The sky, the surroundings, fog and wind."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _native
from ._arrays import colors, shaped
from ._checks import Color, Numbers
from ._value import Value


@dataclass(frozen=True, repr=False, kw_only=True)
class Sky(Value):
    """The background, and the ambient light that comes from it.

    Attributes:
        zenith, horizon, ground: The background straight up, level, and straight down.
        light_above, light_below: Ambient light on surfaces that face up, and down.
        occlusion: Whether things hide the sky from each other, and bounce light.
        physical: Whether it is the Earth's air, lit by the sun, in place of these colours.
        haze: The dust and damp in a physical sky: 0 is pure air, 1 a clear day and 10 a murky one.
    """

    zenith: Color = (0.13, 0.3, 0.72)
    horizon: Color = (0.62, 0.74, 0.88)
    ground: Color = (0.3, 0.33, 0.36)
    light_above: Color = (0.4, 0.48, 0.62)
    light_below: Color = (0.17, 0.16, 0.12)
    occlusion: bool = False
    physical: bool = False
    haze: Annotated[float, _checks.not_negative] = 1.0

    @classmethod
    def plain(cls, background: Color, ambient: Color = (0.4, 0.4, 0.4)) -> "Sky":
        """One background colour, and the same ambient light from every side."""
        return cls(
            zenith=background, horizon=background, ground=background, light_above=ambient, light_below=ambient
        )


@dataclass(frozen=True, repr=False)
class Environment(Value):
    """An equirectangular panorama that takes the place of the sky's colours. Make one with `load` or `from_array`.

    It is filtered when it is first drawn, and the copies that `replace` makes share that work.

    Attributes:
        intensity: Multiplies its light.
        rotation: Radians by which it is turned, anticlockwise from above.
    """

    panorama: Annotated[_native.Panorama, _checks.of_type(_native.Panorama)] = field(repr=False, hash=False)
    _: KW_ONLY
    intensity: Annotated[float, _checks.not_negative] = 1.0
    rotation: float = 0.0

    @classmethod
    def load(cls, path: _checks.PathLike, *, intensity: float = 1.0, rotation: float = 0.0) -> "Environment":
        """Reads an `.hdr`, an `.exr` or an sRGB image."""
        return cls(_native.Panorama.load(_checks.path(path, "path")), intensity=intensity, rotation=rotation)

    @classmethod
    def from_array(cls, light: ArrayLike, *, intensity: float = 1.0, rotation: float = 0.0) -> "Environment":
        """From H × W × 3 colours, from the zenith down, with -Z in the middle and +X to its right."""
        pixels = np.ascontiguousarray(shaped(colors(light, "light"), "light", (None, None, 3)), np.float32)
        return cls(_native.Panorama.of(pixels), intensity=intensity, rotation=rotation)


@dataclass(frozen=True, repr=False)
class Fog(Value):
    """Haze that takes distant things towards the colour of the sky behind them.

    Attributes:
        distance: The metres in which 95% of a surface's colour is lost.
        base: The height at which it is that thick, in metres.
        half_height: The metres of height over which it thins to half.
    """

    distance: Annotated[float, _checks.positive]
    _: KW_ONLY
    base: float = 0.0
    half_height: Annotated[float, _checks.positive] = math.inf


@dataclass(frozen=True, repr=False)
class Wind(Value):
    """Wind, which moves whatever has a `sway` as the scene's time passes.

    Attributes:
        direction: The way it blows.
        strength: Metres of sway at the top of a model.
    """

    direction: Annotated[Numbers, _checks.vector] = (1.0, 0.0, 0.0)
    strength: float = 0.3

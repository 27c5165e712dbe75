"""How a renderer works, as opposed to what a scene shows."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from . import _checks
from ._checks import choice, optional
from ._value import Value

_bytes = _checks.whole(0, 2**63)


def _lod(value: Any, name: str) -> str | int:
    return choice("auto", "off")(value, name) if isinstance(value, str) else _checks.word(value, name)


@dataclass(frozen=True, repr=False, kw_only=True)
class Settings(Value):
    """A renderer's settings. The defaults are the fastest that leave the picture unchanged.

    Attributes:
        cull: Where instances are culled.
        occlusion: Whether what is hidden is skipped. It changes the speed, never the picture.
        repeatable: Whether each picture has the very bytes that a new renderer would give it. False is a little
            faster, and lets the picture before decide between surfaces at exactly the same depth.
        lod: "auto", "off" for the full mesh everywhere, or a level to force.
        raster: Which rasteriser draws.
        show: What `color` shows. A "mask" is the share of each pixel that geometry covers.
        timing: Whether reports have GPU times, where the device can give them.
        memory_budget: Bytes of GPU memory past which things are left out, with a note.
        shadow_size: The side of each of the sun's three shadow maps, in texels.
        temporal: Whether each picture builds on the last, so that only the first takes all its samples.
        impostor_budget: Bytes of GPU memory that impostors share.
        compress_textures: Whether textures are kept at a byte a texel, with a small loss of quality.
    """

    cull: Annotated[Literal["auto", "gpu", "cpu", "off"], choice("auto", "gpu", "cpu", "off")] = "auto"
    occlusion: bool = True
    repeatable: bool = True
    lod: Annotated[Literal["auto", "off"] | int, _lod] = "auto"
    raster: Annotated[Literal["auto", "hardware", "compute"], choice("auto", "hardware", "compute")] = "auto"
    show: Annotated[
        Literal["color", "colour", "levels", "wireframe", "mask"],
        choice("color", "levels", "wireframe", "mask"),
    ] = "color"
    timing: bool = False
    memory_budget: Annotated[int | None, optional(_bytes)] = None
    shadow_size: Annotated[int, _checks.whole(1, 2**16)] = 2048
    temporal: bool = False
    impostor_budget: Annotated[int, _bytes] = 256 << 20
    compress_textures: bool = False

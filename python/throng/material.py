"""How surfaces look."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from . import _checks
from ._arrays import colors, reals, shaped
from ._checks import Color, Numbers, Rows, choice, each, optional
from ._value import Value, both_spellings
from .texture import TextureLike, as_texture


def _wraps(value: Any, name: str) -> tuple[str, ...]:
    return each(choice("repeat", "clamp", "mirror"), 2)(
        [value] * 2 if isinstance(value, str) else value, name
    )


@dataclass(frozen=True, repr=False)
class Map(Value):
    """A texture, and the way it is laid on a surface. A material takes a bare image too.

    Attributes:
        texture: The image.
        uv_set: Which of the mesh's UV sets it reads: 0 or 1.
        transform: Two rows of an affine matrix, applied to the UVs first.
        wrap: What lies beyond its edges: "repeat", "clamp" or "mirror"; or one for U and one for V.
        nearest: Whether to magnify without filtering.
        shrink_nearest: Whether to shrink without filtering within a mip.
        mipmaps: How its mips are read.
        border: For a colour map: the colour beyond its edges, in place of any wrapping.
    """

    texture: Annotated[TextureLike, as_texture]
    _: KW_ONLY
    uv_set: Annotated[int, _checks.whole(0, 1)] = 0
    transform: Annotated[Rows, _checks.matrix(2, 3)] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    wrap: Annotated[str | Sequence[str], _wraps] = ("repeat", "repeat")
    nearest: bool = False
    shrink_nearest: bool = False
    mipmaps: Annotated[Literal["linear", "nearest", "off"], choice("linear", "nearest", "off")] = "linear"
    border: Annotated[Numbers | str | None, optional(_checks.color)] = None


def _map(value: Any, name: str) -> Map:
    return value if isinstance(value, Map) else Map(value, uv_set=int(name == "lightmap"))


def _rgba(value: Any, name: str) -> tuple[float, ...]:
    return (*shaped(colors(value, name), name, (3,), (4,)).tolist(), 1.0)[:4]


def _emission(value: Any, name: str) -> tuple[float, ...]:
    """Light may well be brighter than 1, so only uint8 is taken for bytes."""
    is_bytes = isinstance(value, str) or reals(value, name).dtype == "uint8"
    return (_checks.color if is_bytes else _checks.vector)(value, name)


_AnyMap: TypeAlias = Map | TextureLike | None


@both_spellings
@dataclass(frozen=True, repr=False)
class Material(Value):
    """glTF's metallic-roughness model, with additions for plants. Shares run from 0 to 1.

    A map is a `Map`, a `Texture`, an image's path or an array.

    Attributes:
        color: The base colour, with or without alpha.
        name: What its slot is called.
        metallic, roughness: Shares.
        emissive: The light that it gives off.
        color_map, emissive_map: They multiply those colours.
        metallic_roughness_map: Roughness in green, metallic in blue.
        normal_map, normal_scale: Tangent-space normals, and their strength.
        occlusion_map, occlusion_strength: Ambient occlusion in red, and its strength.
        lightmap: It replaces ambient light, and reads the second UV set.
        cutoff: Makes it a cut-out: wherever alpha is less than this is a hole.
        double_sided: Whether back faces are drawn.
        keep_normals: Whether back faces keep their normals, as leaves with the crown's normals should.
        vertex_colors: Whether the mesh's colours multiply the base colour.
        unlit: Whether it shows its base colour whatever the light.
        specular: The strength of non-metallic reflection.
        translucency: The share of light that passes through, as through leaves.
        tint: Two colours. Each instance's `tint` mixes them, and that multiplies the base colour.
        transparent: Whether alpha blends it with what is behind it.
        transmission, transmission_map: The share that is glass, and a factor on it in red.
        clearcoat, clearcoat_roughness: A layer of varnish.
        sheen, sheen_roughness: A cloth's sheen. Black is none.
    """

    _checks_by_type = Value._checks_by_type | {_AnyMap: optional(_map)}

    color: Annotated[Color, _rgba] = (1.0, 1.0, 1.0, 1.0)
    _: KW_ONLY
    name: Annotated[str, _checks.of_type(str)] = ""
    metallic: float = 0.0
    roughness: float = 0.8
    emissive: Annotated[Numbers | str, _emission] = (0.0, 0.0, 0.0)
    color_map: _AnyMap = None
    metallic_roughness_map: _AnyMap = None
    normal_map: _AnyMap = None
    normal_scale: float = 1.0
    occlusion_map: _AnyMap = None
    occlusion_strength: float = 1.0
    emissive_map: _AnyMap = None
    lightmap: _AnyMap = None
    cutoff: Annotated[float | None, optional(_checks.number)] = None
    double_sided: bool = False
    keep_normals: bool = False
    vertex_colors: bool = True
    unlit: bool = False
    specular: float = 1.0
    translucency: float = 0.0
    tint: Annotated[Sequence[Numbers | str], each(_checks.color, 2)] = ((1.0, 1.0, 1.0), (1.15, 1.0, 0.6))
    transparent: bool = False
    transmission: float = 0.0
    transmission_map: _AnyMap = None
    clearcoat: float = 0.0
    clearcoat_roughness: float = 0.0
    sheen: Color = (0.0, 0.0, 0.0)
    sheen_roughness: float = 0.5
    if TYPE_CHECKING:
        colour: Color = (1.0, 1.0, 1.0, 1.0)
        colour_map: _AnyMap = None
        vertex_colours: bool = True

"""Your own WGSL."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _native
from ._arrays import floats
from ._checks import each, optional
from ._value import Value
from .texture import TextureLike, as_texture

_MOST_UNIFORM_BYTES = 1024


def _uniforms(value: Any, name: str) -> bytes:
    data = value if isinstance(value, bytes) else floats(value, name).astype(np.float32).tobytes()
    if len(data) > _MOST_UNIFORM_BYTES:
        raise ValueError(
            f"{name} has {len(data):,} bytes, and the most is {_MOST_UNIFORM_BYTES:,}; use a texture"
        )
    return data.ljust(_MOST_UNIFORM_BYTES, b"\0")


@dataclass(frozen=True, repr=False)
class Shader(Value):
    """WGSL that defines any of the hooks `vertex`, `world_vertex`, `surface` and `lighting`.

    It is compiled when it is first drawn, and a mistake comes back as a note.

    Attributes:
        source: The WGSL.
        name: What notes call it.
        uniforms: The value of its `struct Uniforms`: up to 256 floats, or bytes.
        textures: Up to four images, which `sample_texture` finds by their order.
        linear: The indices of the textures that hold numbers, and not sRGB colours.
        padding: The farthest that `vertex` moves a vertex, in model units.
        world_padding: The farthest that `world_vertex` moves one, in metres.
        detail: The size of the finest thing that `vertex` makes, in model units. Infinity if it makes none.
    """

    source: Annotated[str, _checks.of_type(str)] = field(repr=False)
    _: KW_ONLY
    name: Annotated[str | None, optional(_checks.of_type(str))] = None
    uniforms: Annotated[ArrayLike | None, optional(_uniforms)] = field(default=None, repr=False)
    textures: Annotated[Sequence[TextureLike], each(as_texture)] = ()
    linear: Annotated[Sequence[int], each(_checks.word)] = ()
    padding: Annotated[float, _checks.not_negative] = 0.0
    world_padding: Annotated[float, _checks.not_negative] = 0.0
    detail: Annotated[float | None, optional(_checks.positive)] = None

    @classmethod
    def load(cls, path: _checks.PathLike, **fields: Any) -> "Shader":
        """Reads the source from a file, and is named after it."""
        file = _checks.path(path, "path")
        return cls(_native.read_shader(file), **{"name": file, **fields})

"""Images."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _native
from ._arrays import floats, reals, shaped, whole_numbers


def rgba(image: ArrayLike, name: str) -> NDArray[np.uint8]:
    """Contiguous RGBA bytes, from grey, RGB or RGBA: integers to 255, or floats and booleans to 1."""
    array = shaped(reals(image, name), name, (None, None), (None, None, 1), (None, None, 3), (None, None, 4))
    if array.dtype.kind in "bf":
        array = floats(array, name)
        if array.size and not 0 <= array.min() <= array.max() <= 1:
            raise ValueError(f"{name} holds floats outside 0 to 1; divide it by 255, or make it uint8")
        array = np.rint(array * 255)
    elif array.dtype != np.uint8:
        whole_numbers(array, name, 0, 255)
    array = np.atleast_3d(array)
    pixels = np.full((*array.shape[:2], 4), 255, np.uint8)
    pixels[..., : max(array.shape[2], 3)] = array
    return pixels


class Texture:
    """An image that never changes, with its top row first.

    Args:
        image: The path of a PNG, JPEG, WebP, BMP, TGA or KTX2 file; a Pillow image; or an array of
            H × W, H × W × 3 or H × W × 4, with integers to 255 or floats to 1.
    """

    def __init__(self, image: "TextureLike | _native.Texture") -> None:
        self._native: _native.Texture
        if isinstance(image, _native.Texture):
            self._native = image
        elif isinstance(image, Texture):
            self._native = image._native
        elif isinstance(image, (str, os.PathLike)):
            self._native = _native.Texture.load(_checks.path(image, "image"))
        else:
            convert = getattr(image, "convert", None)
            self._native = _native.Texture.of(rgba(convert("RGBA") if convert else image, "the image"))

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height, in texels."""
        return self._native.size()

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """A copy of its texels: H × W × 4."""
        return self._native.pixels()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Texture) and self._native == other._native

    def __hash__(self) -> int:
        return hash(self.size)

    def __repr__(self) -> str:
        return "<Texture of {}×{}>".format(*self.size)

    def _repr_png_(self) -> bytes:
        return self._native.to_png()


TextureLike: TypeAlias = Texture | _checks.PathLike | ArrayLike


def as_texture(value: Any, name: str) -> Texture:
    return value if isinstance(value, Texture) else Texture(value)

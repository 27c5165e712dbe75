#!/usr/bin/env python3
"""Write the scenes of huge meshes and real land: make_lands.py FOLDER [SCENE ...]

The output is the same on every run, and up to 1 GB. Needs numpy and Pillow, and for `land`, THRONG_MODELS.
"""

import struct
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from make_scenes import batch, copy_model, on_hills, terrain, view, write_scenes
from make_worlds import Array, lump, mottle, ripples, write_surface
from PIL import Image

# The north-west corner of `land`, in UTM zone 17 north, and its side in metres.
WEST, NORTH, SIDE = 740_000, 4_310_000, 8192
UTM_17_NORTH = 32617
STRIP_ROWS = 64


def scans(folder: Path) -> str:
    """100,000 copies of a million triangles, seen from among them."""
    rng = np.random.default_rng(1)
    write_surface(folder / "scan.glb", lump(rng, 500, 7), [mottle(rng, 1024)])
    rocks = batch(folder, "scans", "scan.glb", on_hills(100_000, 4000, 4, 6))
    return view((0, 22, 0), (200, 0, -300), 150) + terrain(folder, 4000) + rocks


def canyon(folder: Path) -> str:
    """One mesh of 33.5 million triangles, 2 km across, seen from 25 m above it."""
    rng, line = np.random.default_rng(2), np.linspace(-1000, 1000, 4097)
    points = np.stack(np.broadcast_arrays(line[None, :], 0.0, line[:, None]), axis=2)
    points[..., 1] = 70 * ripples(points / 260, rng, 9)
    write_surface(folder / "canyon.glb", points, [mottle(rng, 1024)], repeats=40)
    eye = round(float(points[2032:2064, 2032:2064, 1].max())) + 25
    return view((0, eye, 0), (200, eye - 50, -300), 400) + '[[object]]\nmodel = "canyon.glb"\n'


def write_geotiff(path: Path, pixels: Array) -> None:
    """Write float32 heights or RGB bytes over the square of `land`, as Deflate strips."""
    (rows, columns), is_heights = pixels.shape[:2], pixels.ndim == 2
    with ThreadPoolExecutor() as pool:
        parts = np.split(pixels, range(STRIP_ROWS, rows, STRIP_ROWS))
        strips = list(pool.map(lambda part: zlib.compress(part.tobytes(), 1), parts))
    starts = np.cumsum([8, *map(len, strips)]).tolist()
    bands = 1 if is_heights else 3
    tags: list[tuple[int, str, list[float]]] = [
        (256, "I", [columns]),
        (257, "I", [rows]),
        (258, "H", [8 * pixels.itemsize] * bands),
        (259, "H", [8]),
        (262, "H", [1 if is_heights else 2]),
        (273, "I", starts[:-1]),
        (277, "H", [bands]),
        (278, "I", [STRIP_ROWS]),
        (279, "I", [len(strip) for strip in strips]),
        (339, "H", [3 if is_heights else 1] * bands),
        (33550, "d", [SIDE / columns, SIDE / rows, 0]),
        (33922, "d", [0, 0, 0, WEST, NORTH, 0]),
        (34735, "H", [1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, UTM_17_NORTH]),
    ]
    values, entries = bytes(starts[-1] % 2), b""
    for tag, kind, numbers in tags:
        packed = struct.pack(f"<{len(numbers)}{kind}", *numbers)
        if len(packed) > 4:
            values, packed = values + packed, struct.pack("<I", starts[-1] + len(values))
        entries += struct.pack("<HHI4s", tag, {"H": 3, "I": 4, "d": 12}[kind], len(numbers), packed)
    header = struct.pack("<2sHI", b"II", 42, starts[-1] + len(values))
    path.write_bytes(b"".join([header, *strips, values, struct.pack("<H", len(tags)), entries, bytes(4)]))


def noise(rng: np.random.Generator, side: int, cells: int, gain: float) -> Array:
    """Smooth noise of about unit height, from `cells` bumps across down to one every few pixels."""
    field, height = rng.standard_normal((cells, cells), dtype=np.float32), 1.0
    while len(field) < side:
        size, height = min(2 * len(field), side), height * gain
        field = np.array(Image.fromarray(field).resize((size, size), Image.Resampling.BICUBIC))
        if size < side:
            field += height * rng.standard_normal(field.shape, dtype=np.float32)
    return field


def land(folder: Path) -> str:
    """A height map of 8,192 x 8,192 metres, a photograph of 16,384 x 16,384 pixels, and a million trees."""
    rng = np.random.default_rng(3)
    heights = 600 + 110 * noise(rng, SIDE, 8, 0.45)
    write_geotiff(folder / "dem.tif", heights)
    dryness = np.clip(128 + 30 * noise(rng, 2 * SIDE, 32, 0.8), 0, 255).astype(np.uint8)
    shades = [
        np.interp(range(256), [0, 128, 255], channel)
        for channel in ([40, 96, 190], [70, 112, 170], [30, 58, 130])
    ]
    write_geotiff(folder / "ortho.tif", np.stack(shades, axis=1).astype(np.uint8)[dryness])
    places = rng.uniform(0, SIDE, (1_000_000, 2)) * (1, -1) + (WEST, NORTH)
    rows = (
        f"{x:.2f},{y:.2f},{'maple' if row % 10 < 7 else 'beech'}\n"
        for row, (x, y) in enumerate(places.tolist())
    )
    (folder / "survey.csv").write_text("x,y,species\n" + "".join(rows))
    maple, beech = copy_model(folder, "tree_maple.glb"), copy_model(folder, "tree_beech.glb")
    x, z, eye = WEST + 2048, 6144 - NORTH, round(float(heights[6112:6176, 2016:2080].max())) + 160
    return (
        view((x, eye, z), (x + 200, eye - 90, z - 300), 400)
        + '[[object]]\nmodel = "dem.tif"\ndrape = "ortho.tif"\n\n'
        + '[[batch]]\nplacements = "survey.csv"\nyaw = "random"\nmodel_by = "species"\n'
        + f'models = {{ maple = "{maple}", beech = "{beech}" }}\n'
    )


SCENES: dict[str, Callable[[Path], str]] = {"scans": scans, "canyon": canyon, "land": land}


if __name__ == "__main__":
    write_scenes(SCENES, __doc__)

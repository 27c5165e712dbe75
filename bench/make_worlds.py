#!/usr/bin/env python3
"""Write the scenes that have variety: make_worlds.py FOLDER [SCENE ...]

make_scenes.py repeats one or two models. These hold up to a thousand.
The output is the same on every run. Needs numpy and Pillow, and for `species`, THRONG_MODELS.
"""

import io
import itertools
import json
import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np
from make_scenes import batch, on_hills, real_model, terrain, view, write_glb, write_scenes
from PIL import Image

Array = np.ndarray


def write_surface(path: Path, points: Array, textures: list[Array], repeats: float = 1) -> None:
    """Write a grid of points as one mesh, cut into a band of rows for each texture."""
    rows, columns = points.shape[:2]
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-30)
    uvs = np.stack(np.meshgrid(np.linspace(0, repeats, columns), np.linspace(0, repeats, rows)), axis=2)
    at = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[:-1, 1:], at[1:, 1:]
    bands = np.array_split(np.stack([a, b, c, c, b, d], axis=2), len(textures))
    blobs: list[bytes] = []
    accessors: list[dict[str, object]] = []

    def store(data: bytes) -> int:
        blobs.append(data)
        return len(blobs) - 1

    def accessor(values: Array, kind: str, **more: object) -> int:
        component = 5125 if kind == "SCALAR" else 5126
        entry = {"bufferView": store(values.tobytes()), "componentType": component, "count": len(values)}
        accessors.append({**entry, "type": kind, **more})
        return len(accessors) - 1

    def png(pixels: Array) -> bytes:
        out = io.BytesIO()
        Image.fromarray(pixels).save(out, "png", compress_level=1)
        return out.getvalue()

    flat = points.reshape(-1, 3).astype("<f4")
    attributes = {
        "POSITION": accessor(flat, "VEC3", min=flat.min(0).tolist(), max=flat.max(0).tolist()),
        "NORMAL": accessor(normals.reshape(-1, 3).astype("<f4"), "VEC3"),
        "TEXCOORD_0": accessor(uvs.reshape(-1, 2).astype("<f4"), "VEC2"),
    }
    slots = range(len(textures))
    primitives = [
        {"attributes": attributes, "indices": accessor(bands[i].ravel(), "SCALAR"), "material": i}
        for i in slots
    ]
    images = [{"bufferView": store(png(pixels)), "mimeType": "image/png"} for pixels in textures]
    padded = [blob + b"\0" * (-len(blob) % 4) for blob in blobs]
    starts = np.cumsum([0, *map(len, padded)]).tolist()
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": primitives}],
        "materials": [
            {"pbrMetallicRoughness": {"baseColorTexture": {"index": i}, "metallicFactor": 0}} for i in slots
        ],
        "textures": [{"source": i} for i in slots],
        "images": images,
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteOffset": s, "byteLength": len(b)} for s, b in zip(starts, blobs)],
        "buffers": [{"byteLength": starts[-1]}],
    }
    write_glb(path, document, b"".join(padded))


def ripples(points: Array, rng: np.random.Generator, octaves: int) -> Array:
    """Noise of about unit height and wavelength, with detail at every scale down to 2^-octaves."""
    total = np.zeros(points.shape[:2])
    for octave in range(octaves):
        u, v = (points @ rng.normal(size=3) * 2**octave + rng.uniform(0, 6.3) for _ in "uv")
        total += np.sin(u) * np.sin(v) * 0.5**octave
    return total


def lump(rng: np.random.Generator, rows: int, octaves: int) -> Array:
    """A rock of 4 x rows^2 triangles, about 2 m across."""
    around, down = np.meshgrid(
        np.linspace(0, -2 * np.pi, 2 * rows + 1), np.linspace(1e-3, np.pi - 1e-3, rows + 1)
    )
    ball = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], axis=2)
    radii = 1 + 0.2 * ripples(ball * 1.5, rng, octaves)
    return np.asarray(ball * radii[..., None] * rng.uniform(0.7, 1.3, 3))


def mottle(rng: np.random.Generator, side: int) -> Array:
    """A texture of its own colour, with blotches."""
    blotches = Image.fromarray(rng.integers(150, 256, (16, 16), dtype=np.uint8)).resize((side, side))
    return np.asarray(np.asarray(blotches)[..., None] * rng.uniform(0.35, 0.9, 3), dtype=np.uint8)


def write_kind(folder: Path, kind: int) -> str:
    """Write a prop of 2,304 triangles and two textures, and return its name."""
    rng, name = np.random.default_rng(kind), f"kind-{kind}.glb"
    write_surface(folder / name, lump(rng, 24, 3), [mottle(rng, 256), mottle(rng, 256)])
    return name


def hills(folder: Path) -> str:
    """The ground, camera and sun of the scenes of props."""
    return view((0, 45, 0), (200, 0, -300), 150) + terrain(folder, 2000)


def kinds(folder: Path, count: int) -> str:
    """200,000 props, shared out among `count` models."""
    text = hills(folder)
    for kind in range(count):
        placements = on_hills(200_000 // count, 2000, 1, kind)
        text += batch(folder, f"kind-{kind}-of-{count}", write_kind(folder, kind), placements)
    return text


def species(folder: Path) -> str:
    """The `forest` scene's 100,000 trees as 100 models, each with a shape and a colour of its own."""
    text = view((0, 110, 0), (200, 40, -300), 150) + terrain(folder, 3200)
    for kind in range(100):
        rng = np.random.default_rng(kind)
        data = real_model("tree_maple.glb" if kind < 70 else "tree_beech.glb").read_bytes()
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        document = json.loads(data[20:end])
        document["nodes"].append(
            {"children": document["scenes"][0]["nodes"], "scale": rng.uniform(0.8, 1.2, 3).tolist()}
        )
        document["scenes"][0]["nodes"] = [len(document["nodes"]) - 1]
        for material in document["materials"]:
            material["pbrMetallicRoughness"]["baseColorFactor"] = [*rng.uniform(0.6, 1, 3), 1]
        write_glb(folder / f"species-{kind}.glb", document, data[end + 8 :])
        text += batch(folder, f"species-{kind}", f"species-{kind}.glb", on_hills(1000, 3200, 1, kind))
    return text


def objects(folder: Path) -> str:
    """10,000 objects, each stated alone, of the 1,000 models of `kinds-1000`."""
    models = [write_kind(folder, kind) for kind in range(1000)]
    entries = (
        f'[[object]]\nmodel = "{model}"\nposition = [{x:.2f}, {y:.2f}, {z:.2f}]\n'
        f"rotation = [0, {yaw:.0f}, 0]\nscale = {scale:.4g}\n\n"
        for model, (x, y, z, yaw, scale) in zip(itertools.cycle(models), on_hills(10_000, 2000, 1, 0))
    )
    return hills(folder) + "".join(entries)


SCENES: dict[str, Callable[[Path], str]] = {
    "kinds-10": lambda folder: kinds(folder, 10),
    "kinds-100": lambda folder: kinds(folder, 100),
    "kinds-1000": lambda folder: kinds(folder, 1000),
    "species": species,
    "objects": objects,
}


if __name__ == "__main__":
    write_scenes(SCENES, __doc__)

#!/usr/bin/env python3
"""Time pictures as NumPy arrays, from Throng's Python package and from pyrender: python_frames.py SCENE.toml

Each figure is frames a second, over cameras that fly on from the scene's own, with every array read back. It prints a
line of JSON for each. `--pyrender` times that instead; README.md
says what it is given.
"""

import argparse
import io
import json
import os
import sys
import tempfile
import time
import types
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import throng

SIZES = [(1920, 1080), (256, 256)]
LABELS: dict[str, Any] = {"depth": True, "ids": True}


def flight(scene: throng.Scene, frames: int) -> list[throng.Camera]:
    """Half a metre on for each frame, back and forth over 60 m."""
    start, level = scene.camera, scene.camera.forward * (1, 0, 1)
    return [start.moved_to(start.position + level * abs(frame % 240 - 120) / 2) for frame in range(frames)]


def rate(draw: Callable[[int], Iterable[object]], seconds: float) -> float:
    """`draw(n)` gives n pictures. The first is not timed, and the next say how many fit."""
    timed = 1
    for _ in draw(1):
        pass
    while True:
        started = time.perf_counter()
        for _ in draw(timed):
            pass
        elapsed = time.perf_counter() - started
        if elapsed > seconds / 2:
            return timed / elapsed
        timed *= 2


def say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def thinned(scene: throng.Scene, count: int | None) -> throng.Scene:
    batches = [it for key in scene if isinstance(it := scene[key].placement, throng.Batch)]
    total = sum(map(len, batches))
    for batch in batches if count else []:
        batch.remove(slice(len(batch) * (count or total) // total, None))
    return scene


def time_batch() -> None:
    rng = np.random.default_rng(0)
    positions, yaw, scale = rng.random((10**6, 3)), rng.random(10**6), rng.random(10**6)
    times = []
    for _ in range(7):
        started = time.perf_counter()
        throng.Batch(positions, yaw=yaw, scale=scale)
        times.append(round(1e3 * (time.perf_counter() - started), 1))
    # The first batch has to get its memory from the system, and this is what that alone costs.
    started = time.perf_counter()
    np.ones(152 * 10**6, np.uint8)
    say(batch_of_a_million_ms=times, as_much_new_memory_ms=round(1e3 * (time.perf_counter() - started), 1))


def time_throng(scene: throng.Scene, size: tuple[int, int], args: argparse.Namespace) -> None:
    renderer = throng.Renderer(*size)

    def one_by_one(frames: int) -> Iterable[throng.Picture]:
        moved = scene.copy()
        for moved.camera in flight(scene, frames):
            yield renderer.render(moved, samples=1, **LABELS)

    def many(**options: Any) -> Callable[[int], Iterable[throng.Picture]]:
        cameras = flight(scene, 240)
        return lambda frames: renderer.render_many(
            scene, (cameras[n % 240] for n in range(frames)), **LABELS | options
        )

    ways = {
        "render_many": many(samples=1),
        "render": one_by_one,
        "render_many, boxes": many(samples=1, boxes=True),
        "render_many, every label": many(samples=1, boxes=True, classes=True, normals=True, motion=True),
        "render_many, 8 samples": many(samples=8),
    }
    for name, draw in ways.items():
        say(
            throng=name,
            adapter=renderer.adapter,
            size=size,
            count=args.count,
            fps=round(rate(draw, args.seconds), 1),
        )
    renderer.settings = renderer.settings.replace(repeatable=False)
    say(throng="render_many, not repeatable", size=size, fps=round(rate(many(samples=1), args.seconds), 1))
    if args.pictures:
        renderer.render(scene, samples=1).save(args.pictures / f"throng-{size[0]}.png")


def plain_meshes(model: throng.Model) -> list[Any]:
    """The full model, as trimesh reads it once it has been saved with PNG textures and float vertices."""
    import trimesh

    for slot, material in enumerate(model.materials):
        model = model.with_material(material, slot)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.glb"))
        return list(trimesh.load_scene(io.BytesIO(Path(folder, "model.glb").read_bytes()), "glb").dump())


def time_pyrender(scene: throng.Scene, size: tuple[int, int], args: argparse.Namespace) -> None:
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    # pyrender's last release is older than NumPy 2.
    vars(np).setdefault("infty", np.inf)
    # Its viewer cannot be imported without X11's libraries.
    sys.modules["pyrender.viewer"] = types.SimpleNamespace(Viewer=None)  # type: ignore[assignment]
    import pyrender  # type: ignore[import-not-found,import-untyped,unused-ignore]
    from OpenGL import GL  # type: ignore[import-not-found,import-untyped,unused-ignore]

    peer = pyrender.Scene(ambient_light=(0.3, 0.3, 0.3), bg_color=(0.6, 0.7, 0.9))
    colours: dict[Any, list[int]] = {}
    for key in scene:
        meshes, placement = plain_meshes(scene[key].model), scene[key].placement
        assert isinstance(placement, (throng.Batch, throng.Instance))
        poses = placement.matrices if isinstance(placement, throng.Batch) else placement.matrix[None]
        if args.instanced:
            peer.add(pyrender.Mesh.from_trimesh(meshes, poses=poses))
            continue
        mesh = pyrender.Mesh.from_trimesh(meshes)
        for pose in poses:
            colours[peer.add(mesh, pose=pose.copy())] = list((len(colours) + 1).to_bytes(3, "little"))
    upright = np.diag([1, -1, -1, 1])
    sun = throng.Camera.look_at((0, 0, 0), (scene.sun or throng.Sun()).direction)
    peer.add(pyrender.DirectionalLight(intensity=3), pose=np.linalg.inv(sun.to_opencv(size)[1]) @ upright)
    eye = peer.add(
        pyrender.PerspectiveCamera(
            2 * np.arctan(size[1] / 2 / scene.camera.to_opencv(size)[0][1, 1]), 0.5, 1e4
        )
    )
    renderer = pyrender.OffscreenRenderer(*size)

    def draw(frames: int) -> Iterable[Any]:
        for camera in flight(scene, frames):
            peer.set_pose(eye, np.linalg.inv(camera.to_opencv(size)[1]) @ upright)
            ids = None if args.instanced else renderer.render(peer, pyrender.RenderFlags.SEG, colours)[0]
            yield *renderer.render(peer), ids

    way = "instanced, no IDs" if args.instanced else "a node each, with IDs"
    fps = round(rate(draw, args.seconds), 3)
    say(pyrender=way, adapter=GL.glGetString(GL.GL_RENDERER).decode(), size=size, count=args.count, fps=fps)
    if args.pictures:
        Image.fromarray(next(iter(draw(1)))[0]).save(args.pictures / f"pyrender-{size[0]}.png")
    renderer.delete()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, nargs="?", help="left out, only the making of a batch is timed")
    parser.add_argument("--count", type=int, help="keep only this many of the scene's instances")
    parser.add_argument("--pyrender", action="store_true")
    parser.add_argument(
        "--instanced", action="store_true", help="for pyrender: one draw a model, which gives no IDs"
    )
    parser.add_argument("--seconds", type=float, default=2, help="for each figure")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    if args.scene is None:
        return time_batch()
    scene = thinned(throng.Scene.load(args.scene, levels=not args.pyrender), args.count)
    for size in SIZES:
        (time_pyrender if args.pyrender else time_throng)(scene, size, args)


if __name__ == "__main__":
    main()

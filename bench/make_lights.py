#!/usr/bin/env python3
"""Write the scenes that ask for more light: make_lights.py FOLDER [SCENE ...]

Each is a scene of make_scenes.py with something added, so the difference in time is that thing's cost.
The output is the same on every run. The forests need THRONG_MODELS.
"""

import random
from collections.abc import Callable
from pathlib import Path

from make_scenes import SCENES as PLAIN
from make_scenes import batch, height, on_hills, write_scenes

OCCLUSION = "[sky]\nocclusion = true\n\n"
# Anything that moves near the camera has the whole field worked out again in each frame.
MOVER = '[[object]]\nname = "mover"\nmodel = "cube"\nposition = [5, 14, -10]\nspin = 1.0\n\n'


def lamps(folder: Path, shadows: int) -> str:
    """The forest floor at night, with 2,000 lamps."""
    rng = random.Random(3)
    text = PLAIN["forest-floor"](folder).replace("shadow_distance = 150", "intensity = 0.05")
    for _ in range(2000):
        x, z = rng.uniform(-100, 400), rng.uniform(-400, 100)
        colour = [round(rng.uniform(0.3, 1), 2) for _ in "rgb"]
        text += f"[[light]]\nposition = [{x:.2f}, {height(x, z) + 3:.2f}, {z:.2f}]\n"
        text += f"colour = {colour}\nintensity = 30\nrange = 15\n\n"
    return text + f"[lamps]\nshadows = {shadows}\n"


def glass(folder: Path) -> str:
    """100,000 transparent spheres, 3 m across, over the boulders."""
    spheres = ((x, y + 6, z, yaw, scale) for x, y, z, yaw, scale in on_hills(100_000, 2000, 3, 9))
    look = 'blend = "transparent"\nopacity = 0.35\ncolour = [0.3, 0.6, 1]\n'
    return PLAIN["boulders"](folder) + batch(folder, "glass", "sphere", spheres, look)


SCENES: dict[str, Callable[[Path], str]] = {
    "forest-occluded": lambda folder: PLAIN["forest"](folder) + OCCLUSION,
    "forest-floor-occluded": lambda folder: PLAIN["forest-floor"](folder) + OCCLUSION,
    "forest-1m-occluded": lambda folder: PLAIN["forest-1m"](folder) + OCCLUSION,
    "forest-floor-busy": lambda folder: PLAIN["forest-floor"](folder) + OCCLUSION + MOVER,
    "forest-physical": lambda folder: PLAIN["forest"](folder) + "[sky]\nphysical = true\n",
    "lamps": lambda folder: lamps(folder, 0),
    "lamps-shadowed": lambda folder: lamps(folder, 4),
    "glass": glass,
}


if __name__ == "__main__":
    write_scenes(SCENES, __doc__)

#!/usr/bin/env python3
"""Time Throng, and optionally Bevy and three.js, on the benchmark scenes, and check Throng's pictures.

Prints a Markdown table, and leaves the pictures and full reports in the folder.
Exits with 1 if a picture fails its check.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import make_lands
import make_scenes
import make_worlds
from compare import MEAN_LIMIT, P99_LIMIT, difference

SCENES = make_scenes.SCENES | make_worlds.SCENES | make_lands.SCENES

# For each scene Bevy can draw: the fastest flags found whose picture is right.
PEER_FLAGS = {
    "cubes": [],
    "cubes-moving": [],
    "shell": [],
    "boulders": ["--lod"],
    "forest": ["--lod", "--cpu-culling"],
    "forest-floor": ["--lod", "--occlusion"],
    "kinds-10": ["--lod"],
    "kinds-100": ["--lod"],
    "kinds-1000": ["--lod"],
    "species": ["--lod", "--cpu-culling"],
}
# The same for three.js. Its forests fail the picture check, against its own full detail, with these flags.
THREE_FOREST = ["--leaf-mips", "--lod", "--impostors", "24", "--occlusion"]
THREE_FLAGS = {
    "cubes": ["--compute-raster"],
    "cubes-moving": ["--compute-raster"],
    "boulders": ["--lod", "--compute-raster"],
    "forest": THREE_FOREST,
    "forest-floor": THREE_FOREST,
    "kinds-10": ["--lod", "--compute-raster"],
    "kinds-100": ["--lod", "--compute-raster"],
}
# Throng's columns: a name for its files, and its switches.
WAYS = {
    "auto": [],
    "portable": ["--tier", "portable", "--raster", "compute"],
    "hardware": ["--raster", "hardware"],
}
FULL_DETAIL = ["--samples", "1", "--lod", "off", "--occlusion", "off", "--raster", "hardware"]
# Full detail would be 100,000 million triangles.
FINEST_DETAIL = {"scans": ["--samples", "1", "--tolerance", "0.25"]}


def run(report: Path, *command: object) -> dict[str, Any]:
    """Run a command that prints JSON, and keep what it printed."""
    words = [str(word) for word in command]
    print(*words, file=sys.stderr)
    finished = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{words[0]} failed with status {finished.returncode}")
    report.write_text(finished.stdout)
    return dict(json.loads(finished.stdout))


def check(full: Path, fast: Path) -> tuple[str, bool]:
    """A picture's cell of the table, and whether it passed."""
    mean, p99 = difference(str(full), str(fast))
    alike = mean <= MEAN_LIMIT and p99 <= P99_LIMIT
    return f"{mean:.2f}, {p99:.1f}{'' if alike else ' FAILED'}", alike


def time_three(name: str, scene: Path, options: argparse.Namespace) -> str:
    """The three.js cell of a scene's row, which is empty if it is not run on that scene."""
    if name not in THREE_FLAGS:
        return ""
    picture = scene.with_name(f"{name}-three.png")
    switches = ["--size", options.size, "--png", picture, *THREE_FLAGS[name]]
    report = run(picture.with_suffix(".json"), "node", options.three / "peer.mjs", scene, *switches)
    return f"{report['frame_ms']:.1f}"


def measure(name: str, options: argparse.Namespace) -> tuple[str, str, bool]:
    """One scene's row of the table, the adapter's name, and whether its pictures passed."""
    folder: Path = options.folder
    scene, full = folder / f"{name}.toml", folder / f"{name}-full.png"
    scene.write_text(SCENES[name](folder))
    shared = [scene, "--json", "--size", options.size]
    moment = ["--time", options.frames / 60]
    detail = FINEST_DETAIL.get(name, FULL_DETAIL)
    reference = run(
        full.with_suffix(".json"), options.throng, "render", *shared, "-o", full, *moment, *detail
    )
    peer_ms = None
    if options.peer and name in PEER_FLAGS:
        picture = folder / f"{name}-bevy.png"
        peer = run(picture.with_suffix(".json"), options.peer, scene, "--png", picture, *PEER_FLAGS[name])
        peer_ms = peer["frame_ms"]
    cells, passed = [f"`{name}`", f"{peer_ms:.1f}" if peer_ms else ""], True
    if options.three:
        cells.append(time_three(name, scene, options))
    for way, flags in WAYS.items():
        picture = folder / f"{name}-{way}.png"
        switches = ["--frames", options.frames, *flags, "--png", picture]
        frame_ms = run(picture.with_suffix(".json"), options.throng, "bench", *shared, *switches)["frame_ms"]
        scores, alike = check(full, picture)
        passed &= alike
        ratio = f" ({peer_ms / frame_ms:.1f}×)" if peer_ms and alike else ""
        cells += [f"{frame_ms:.2f}{ratio}", scores]
    return f"| {' | '.join(cells)} |", reference["adapter"], passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help=f"any of {', '.join(SCENES)}; all if left out")
    parser.add_argument("--folder", type=Path, required=True, help="where scenes, pictures and reports go")
    parser.add_argument("--throng", default="throng", help="the throng binary")
    parser.add_argument("--peer", help="the bevy-peer binary; left out, Bevy is not timed")
    parser.add_argument("--three", type=Path, metavar="FOLDER", help="three-peer, after `npm install` in it")
    parser.add_argument("--frames", type=int, default=120, help="timed frames for Throng")
    parser.add_argument("--size", default="1920x1080", help="Throng's picture size")
    options = parser.parse_args()
    if unknown := set(options.scenes) - set(SCENES):
        parser.error(f"no such scene: {', '.join(sorted(unknown))}")
    if options.peer and options.size != "1920x1080":
        parser.error("Bevy draws only at 1920x1080")
    if options.three and not (options.three / "node_modules").is_dir():
        parser.error(f"{options.three} has no node_modules: run `npm install` there")
    options.folder.mkdir(parents=True, exist_ok=True)

    peers = ["Bevy, ms", "three.js, ms"] if options.three else ["Bevy, ms"]
    names = [f"`{' '.join(flags)}`" if flags else "Throng" for flags in WAYS.values()]
    headings = [*peers, *(heading for name in names for heading in (f"{name}, ms", "Picture"))]
    print(f"| Scene | {' | '.join(headings)} |")
    print("|---|" + "--:|" * len(headings))
    all_passed = True
    for name in options.scenes or SCENES:
        row, adapter, passed = measure(name, options)
        all_passed &= passed
        print(row, flush=True)
    print(f"\nOn {adapter} at {options.size}. A picture passes at or under {MEAN_LIMIT}, {P99_LIMIT}.")
    sys.exit(not all_passed)


if __name__ == "__main__":
    main()

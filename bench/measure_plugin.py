#!/usr/bin/env python3
"""Time whole Bevy frames with and without bevy_throng, and check the plugin's pictures.

Prints a Markdown table, and leaves the pictures and reports in the folder.
Exits with 1 if a picture fails its check.
"""

import argparse
import sys
from pathlib import Path

from measure import PEER_FLAGS, SCENES, check, run

USUAL = ["forest", "forest-floor", "species", "cubes-moving", "kinds-1000"]
FRAMES = 300
# Bevy alone takes half a second over a frame of these.
SLOW_FRAMES = {"forest": 6, "forest-floor": 20, "species": 6}


def measure(name: str, peer: str, folder: Path) -> tuple[str, bool]:
    """One scene's row of the table, and whether the plugin's picture passed."""
    scene = folder / f"{name}.toml"
    scene.write_text(SCENES[name](folder))

    def frame_ms(way: str, frames: int, *flags: str) -> float:
        picture = folder / f"{name}-{way}.png"
        report = run(picture.with_suffix(".json"), peer, scene, "--frames", frames, "--png", picture, *flags)
        return float(report["frame_ms"])

    empty = frame_ms("empty", FRAMES, "--empty")
    alone = frame_ms("bevy", SLOW_FRAMES.get(name, 60), *PEER_FLAGS[name])
    plugin = frame_ms("plugin", FRAMES, "--throng")
    frame_ms("plugin-full", 1, "--throng", "--full")
    scores, alike = check(folder / f"{name}-plugin-full.png", folder / f"{name}-plugin.png")
    return f"| `{name}` | {empty:.2f} | {alone:.1f} | {plugin:.2f} | {alone / plugin:.1f} | {scores} |", alike


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help=f"any of {', '.join(PEER_FLAGS)}; five of them if left out")
    parser.add_argument("--folder", type=Path, required=True, help="where scenes, pictures and reports go")
    parser.add_argument("--peer", default="bevy-peer", help="the bevy-peer binary")
    options = parser.parse_args()
    if unknown := set(options.scenes) - set(PEER_FLAGS):
        parser.error(f"Bevy cannot draw: {', '.join(sorted(unknown))}")
    options.folder.mkdir(parents=True, exist_ok=True)

    print("| Scene | Empty frame, ms | Bevy alone, ms | With the plugin, ms | Times faster | Picture |")
    print("|---|" + "--:|" * 5)
    all_passed = True
    for name in options.scenes or USUAL:
        row, passed = measure(name, options.peer, options.folder)
        all_passed &= passed
        print(row, flush=True)
    sys.exit(not all_passed)


if __name__ == "__main__":
    main()

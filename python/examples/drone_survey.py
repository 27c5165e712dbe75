"""Makes a labelled drone data set from a tree survey: drone_survey.py SURVEY.csv FOLDER

The survey has a row for each tree, with `easting`, `northing` and `height` in metres, and `species`. With `--invent N`,
a survey of N trees is made up and written there first. The drone flies over it in strips, looking ahead and down.
FOLDER gets images, depth, instance and class masks, OpenCV cameras and COCO annotations, with a category a species.
Needs pandas.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import throng

CONIFERS = ("abies", "larix", "picea", "pinus")


def invent_survey(count: int) -> pd.DataFrame:
    """Stands of three species, at about 120 trees a hectare."""
    rng = np.random.default_rng(1)
    east, north = rng.uniform(0, np.sqrt(count * 80), (2, count))
    stand = np.sin(east / 37) * np.cos(north / 43) + rng.normal(0, 0.25, count)
    species = np.select([stand > 0.25, stand < -0.25], ["Picea abies", "Fagus sylvatica"], "Quercus robur")
    heights = rng.uniform(9, 20, count)
    return pd.DataFrame(
        {"easting": 512_000 + east, "northing": 5_403_000 + north, "height": heights, "species": species}
    )


def plant(survey: pd.DataFrame) -> throng.Scene:
    """Throng has Y up, so east is +X and north is -Z. Map coordinates keep their precision."""
    scene = throng.Scene(
        sun=throng.Sun((-0.5, -0.7, -0.4), shadow_distance=250), sky=throng.Sky(physical=True, occlusion=True)
    )
    floor = throng.Instance((survey.easting.mean(), -0.5, -survey.northing.mean()), scale=(2e4, 1, 2e4))
    scene.place("ground", throng.Model.builtin("cube"), floor, color=(0.13, 0.15, 0.06))
    rng = np.random.default_rng(2)
    for species, trees in survey.groupby("species"):
        model = throng.Model.builtin("conifer" if str(species).lower().startswith(CONIFERS) else "tree")
        batch = throng.Batch(
            x=trees.easting,
            z=-trees.northing,
            scale=trees.height / model.height,
            yaw=rng.uniform(0, 2 * np.pi, len(trees)),
            tint=rng.uniform(0, 0.3, len(trees)) + rng.uniform(0, 0.7),
        )
        scene.place(str(species), model, batch)
    return scene


def fly(
    survey: pd.DataFrame, size: tuple[int, int], altitude: float, strips: int, frames: int
) -> list[throng.Camera]:
    """A calibrated camera, flown north and south in turn."""
    width, height = size
    K = np.array([[0.72 * width, 0, 0.503 * width], [0, 0.72 * width, 0.494 * height], [0, 0, 1]])
    across = np.linspace(survey.easting.min(), survey.easting.max(), strips + 2)[1:-1]
    along = np.linspace(survey.northing.min(), survey.northing.max(), frames + 2)[1:-1]
    cameras = []
    for strip, east in enumerate(across):
        way = -1 if strip % 2 else 1
        for north in along[::way]:
            pose = throng.Camera.look_at((east, altitude, -north), (east, 0, -north - way * altitude / 2))
            cameras.append(throng.Camera.from_opencv(K, pose.to_opencv(size)[1], size))
    return cameras


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("survey", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--invent", type=int, metavar="N", help="make up a survey of N trees, unless the file exists"
    )
    parser.add_argument("--size", type=int, nargs=2, default=(1280, 960), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--altitude", type=float, default=70, help="in metres")
    parser.add_argument("--strips", type=int, default=3)
    parser.add_argument("--frames", type=int, default=8, help="in each strip")
    args = parser.parse_args()

    if args.invent and not args.survey.exists():
        invent_survey(args.invent).to_csv(args.survey, index=False)
    survey = pd.read_csv(args.survey)
    cameras = fly(survey, tuple(args.size), args.altitude, args.strips, args.frames)
    drawn = throng.write_dataset(
        plant(survey), cameras, args.folder, args.size, depth=True, ids=True, classes=True, progress=True
    )
    print(f"Drew {drawn} of {len(cameras)} frames into {args.folder}")


if __name__ == "__main__":
    main()

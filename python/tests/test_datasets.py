import json
import runpy
import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from conftest import SIZE, files_in
from numpy.testing import assert_array_equal
from PIL import Image
from pycocotools.coco import COCO

import throng

OPTIONS = {"samples": 2, "depth": True, "motion": True, "fps": 30}


def test_a_data_set_holds_the_pictures_and_resumes_to_the_same_files(renderer, yard, orbit, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    assert throng.write_dataset(yard, orbit, whole, SIZE, **OPTIONS) == 12
    for number, picture in enumerate(renderer.render_many(yard, orbit, **OPTIONS)):
        assert_array_equal(np.asarray(Image.open(whole / f"images/{number:06}.png"))[..., :3], picture.color)
        assert_array_equal(np.load(whole / f"motion/{number:06}.npy"), picture.motion)
    assert throng.write_dataset(yard, orbit[:7], parts, SIZE, **OPTIONS) == 7
    (parts / "depth/000003.npy").unlink()
    (parts / "images/.throng-abc.tmp").touch()
    assert throng.write_dataset(yard, iter(orbit), parts, SIZE, **OPTIONS) == 6
    assert throng.write_dataset(yard, orbit, parts, SIZE, **OPTIONS) == 0
    assert files_in(parts) == files_in(whole)


def test_a_folder_of_anything_else_is_left_alone(yard, orbit, tmp_path):
    throng.write_dataset(yard, orbit[:2], tmp_path, SIZE, samples=1)
    before, other = files_in(tmp_path), yard.copy()
    other["crates"].placement.update(0, scale=2)
    for scene, cameras, samples, words in [
        (other, orbit[:2], 1, "another scene"),
        (yard, orbit[1:], 1, "other cameras"),
        (yard, orbit[:2], 2, "samples=1, not 2"),
    ]:
        with pytest.raises(FileExistsError, match=words):
            throng.write_dataset(scene, cameras, tmp_path, SIZE, samples=samples)
        assert files_in(tmp_path) == before
    for text, words in [('{"version": 2}', "version 2"), ("[", "cannot be read")]:
        (tmp_path / "dataset.json").write_text(text)
        with pytest.raises(FileExistsError, match=words):
            throng.write_dataset(yard, orbit[:2], tmp_path, SIZE, samples=1)
    (tmp_path / "dataset.json").unlink()
    with pytest.raises(FileExistsError, match="no dataset.json"):
        throng.write_dataset(yard, orbit[:2], tmp_path, SIZE, samples=1)


def test_the_drone_example_labels_each_tree_where_the_survey_has_it(tmp_path, monkeypatch):
    arguments = [
        "survey.csv",
        "set",
        "--invent",
        "150",
        "--size",
        "128",
        "96",
        "--strips",
        "2",
        "--frames",
        "1",
    ]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["drone_survey.py", *arguments])
    runpy.run_path(str(Path(__file__).parents[1] / "examples/drone_survey.py"), run_name="__main__")
    survey, coco = pd.read_csv("survey.csv"), COCO("set/coco.json")
    names = ["ground", *sorted(set(survey.species))]
    assert [it["name"] for it in coco.cats.values()] == names
    assert [it["category"] for it in json.loads(Path("set/labels.json").read_text())] == names
    for camera in json.loads(Path("set/cameras.json").read_text()):
        pose, ids = np.array(camera["world_to_camera"]), np.load(f"set/ids/{camera['frame']:06}.npy")
        assert Image.open(Path("set", coco.imgs[camera["frame"]]["file_name"])).size == (128, 96)
        trees = [it for it in coco.imgToAnns[camera["frame"]] if it["key"] != "ground"]
        assert len(trees) > 30
        for annotation in trees:
            tree = survey[survey.species == annotation["key"]].iloc[annotation["instance"]]
            crown = pose @ (tree.easting, tree.height * 0.6, -tree.northing, 1)
            [[pixel]] = cv2.projectPoints(
                crown[None, :3], np.zeros(3), np.zeros(3), np.array(camera["K"]), None
            )[0]
            own = np.argwhere(ids == annotation["instance_id"])[:, ::-1]
            assert (
                np.linalg.norm(own - pixel, axis=1).min() < 0.7 * tree.height * camera["K"][0][0] / crown[2]
            )

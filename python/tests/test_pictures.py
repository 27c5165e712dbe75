import gc
import io
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import SIZE
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pycocotools import mask as masks
from pycocotools.coco import COCO

import throng

ALL = dict.fromkeys(["depth", "ids", "classes", "normals", "motion", "boxes"], True)


def assert_same(one, other):
    for name in ["color", *ALL]:
        assert_array_equal(getattr(one, name), getattr(other, name), name)


def test_arrays_have_their_promised_form_and_outlive_the_renderer(yard):
    with throng.Renderer(*SIZE) as renderer:
        picture = renderer.render(yard, samples=1, **ALL)
        kept = pickle.loads(pickle.dumps(picture))
        plain = renderer.render(throng.Scene(), samples=1)
    with pytest.raises(RuntimeError, match="closed"):
        renderer.render(yard)
    del renderer
    gc.collect()
    assert_same(picture, kept)
    forms = {
        "colour": ("u1", 3),
        "depth": ("f4",),
        "ids": ("u4",),
        "classes": ("u4",),
        "normals": ("f4", 3),
        "motion": ("f4", 2),
    }
    for name, (dtype, *channels) in forms.items():
        array = getattr(picture, name)
        assert (type(array), array.dtype, array.shape) == (np.ndarray, dtype, (64, 96, *channels))
        assert array.flags.c_contiguous and array.flags.writeable
    assert (kept.lookup(kept.ids[24, 48]), kept.lookup(kept.ids[0, 0]), kept.lookup(-1)) == (
        (7, 0),
        None,
        None,
    )
    assert (picture.depth[0, 0], plain.depth, plain.boxes) == (np.inf, None, None)
    assert_array_equal(np.asarray(Image.open(io.BytesIO(picture._repr_png_())))[..., :3], picture.color)
    with pytest.raises(ValueError, match="ids=True"):
        plain.lookup(1)


def test_many_cameras_give_the_pictures_of_one_at_a_time(renderer, yard, orbit, capsys):
    pictures = list(renderer.render_many(yard, orbit, samples=2, progress=True, **ALL))
    assert "12/12" in capsys.readouterr().err
    for picture, earlier, yard.camera in zip(pictures, [orbit[0], *orbit], orbit):
        assert_same(picture, renderer.render(yard, samples=2, earlier=earlier, **ALL))
        assert picture.camera == yard.camera
    assert np.abs(pictures[0].motion).max() < 1e-3
    assert np.abs(pictures[1].motion).max() > 5


def test_ties_in_depth_do_not_depend_on_the_picture_before(renderer, cube, orbit):
    rng, scene = np.random.default_rng(0), throng.Scene()
    scene.place(
        "overlapping", cube, throng.Batch(x=rng.uniform(-9, 9, 600), z=rng.uniform(-9, 9, 600), scale=2)
    )
    onwards, back = (
        list(renderer.render_many(scene, it, samples=2, ids=True)) for it in (orbit, orbit[::-1])
    )
    for one, other in zip(onwards, back[::-1]):
        assert_same(one, other)


def test_cameras_are_taken_as_they_are_needed_and_may_move_things(renderer, cube):
    scene, batch = throng.Scene(), throng.Batch([(0, 0, 0)])
    scene.place("it", cube, batch)

    def cameras():
        for frame in itertools.count():
            batch.update(positions=(frame, 0, 0))
            yield throng.Camera.look_at((0, 0, 9), (0, 0, 0), ortho_height=16)

    pictures = list(itertools.islice(renderer.render_many(scene, cameras(), samples=1, fps=10, **ALL), 6))
    assert [it.boxes["x"].item() for it in pictures] == list(range(46, 70, 4))
    assert_allclose([it.time for it in pictures], np.arange(6) / 10)
    assert_allclose(pictures[3].motion[pictures[3].ids > 0], [(4, 0)] * 16, atol=0.01)
    before = scene.copy()
    batch.update(positions=batch.positions - (0.5, 0, 0))
    before.camera = scene.camera = pictures[0].camera
    moved = renderer.render(scene, samples=1, ids=True, earlier=before)
    assert_allclose(moved.motion[moved.ids > 0], [(-2, 0)] * 16, atol=0.01)


def test_threads_share_a_renderer(renderer, yard, orbit):
    def draw(camera):
        return next(renderer.render_many(yard, [camera], samples=1, ids=True))

    with ThreadPoolExecutor(4) as pool:
        for together, alone in zip(list(pool.map(draw, orbit)), map(draw, orbit)):
            assert_same(together, alone)


def test_pycocotools_finds_each_instances_pixels_box_and_class(renderer, yard, orbit, tmp_path):
    yard["crates"].category = yard[7].category = "thing"
    pictures = list(renderer.render_many(yard, orbit[:3], samples=1, **ALL))
    throng.save_coco(tmp_path / "coco.json", ((f"{n}.png", it) for n, it in enumerate(pictures)))
    coco = COCO(tmp_path / "coco.json")
    assert (
        {id: it["name"] for id, it in coco.cats.items()} == pictures[0].categories == {1: "floor", 2: "thing"}
    )
    for number, picture in enumerate(pictures):
        annotations = coco.imgToAnns[number]
        assert [it["instance_id"] for it in annotations] == np.unique(picture.ids)[1:].tolist()
        assert len(annotations) > 30
        for annotation, box in zip(annotations, picture.boxes, strict=True):
            own = picture.ids == annotation["instance_id"]
            encoded = masks.encode(np.asfortranarray(own, np.uint8))
            assert annotation["segmentation"]["counts"] == encoded["counts"].decode()
            assert_array_equal(coco.annToMask(annotation), own)
            assert (
                annotation["bbox"]
                == masks.toBbox(encoded).tolist()
                == list(box[["x", "y", "width", "height"]].item())
            )
            assert annotation["area"] == own.sum() == box["area"]
            assert {annotation["category_id"], box["class_id"]} == set(picture.classes[own])
            assert picture.lookup(box["id"])[1] == annotation["instance"] == box["row"]


def test_settings_reach_the_picture(yard):
    renderer = throng.Renderer(*SIZE, tier="portable", show="mask")
    picture = renderer.render(yard, samples=1, ids=True)
    assert picture.report.tier == "portable"
    assert_array_equal(picture.color[..., 0], 255 * (picture.ids > 0))
    renderer.settings = renderer.settings.replace(show="colour")
    assert len(np.unique(renderer.render(yard, samples=1).color)) > 50


@pytest.mark.parametrize(
    ("act", "error", "words"),
    [
        (lambda it: throng.Renderer(0, 5), ValueError, "width is 0"),
        (lambda it: throng.Renderer(10**6, 5), ValueError, "each side"),
        (lambda it: throng.Renderer(64.5, 5), TypeError, "whole number"),
        (lambda it: throng.Renderer(8, 8, adapter="abacus"), throng.NoAdapterError, "abacus.*diagnose"),
        (lambda it: throng.Renderer(8, 8, rastr="compute"), TypeError, "did you mean 'raster'"),
        (lambda it: it.render(None), TypeError, "must be a Scene"),
        (lambda it: it.render(throng.Scene(), samples=0), ValueError, "samples"),
        (lambda it: it.render(throng.Scene(), normal=True), TypeError, "did you mean 'normals'"),
        (lambda it: it.render_many(throng.Scene(), throng.Scene().camera), TypeError, "list"),
        (lambda it: list(it.render_many(throng.Scene(), [np.eye(4)])), TypeError, r"cameras\[0\]"),
        (lambda it: pickle.dumps(it), TypeError, "each process"),
    ],
)
def test_a_mistake_names_its_cause(renderer, act, error, words):
    with pytest.raises(error, match=words):
        act(renderer)

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import throng
from throng import Batch

POINTS = np.arange(15.0).reshape(5, 3)
COLUMNS = dict(zip("xyz", POINTS.T.copy()))
SIZES = np.arange(1.0, 6.0)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g", ">f4", ">f8", "i1", "u1", ">i2", "i4", "u8", "O"])
@pytest.mark.parametrize(
    "arrange",
    [
        np.asarray,
        np.asfortranarray,
        lambda it: it[::-1].copy()[::-1],
        lambda it: np.repeat(it, 2, -1)[..., ::2],
        np.ma.array,
    ],
)
def test_any_dtype_order_and_strides_give_the_same_batch(dtype, arrange):
    stated = {"scale": SIZES, "yaw": SIZES, "data": POINTS}
    batch = Batch(
        arrange(POINTS.astype(dtype)), **{name: arrange(it.astype(dtype)) for name, it in stated.items()}
    )
    assert batch == Batch(POINTS, **stated)
    assert batch != Batch(POINTS)
    assert_array_equal(batch.positions, POINTS)


@pytest.mark.parametrize(
    "positions",
    [
        POINTS.tolist(),
        unaligned(POINTS),
        np.rec.fromarrays(POINTS.T, names="x,y,z"),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS)[["z", "x", "y"]],
        pd.DataFrame(POINTS, index=[9, 7, 5, 3, 1]),
        pd.DataFrame(COLUMNS).astype("Int64"),
        pd.DataFrame(COLUMNS).astype("float32[pyarrow]"),
        pd.Series(list(POINTS)),
        [pd.Series(it) for it in POINTS.T],
        pl.DataFrame(COLUMNS),
        pl.Series(POINTS),
        pl.Series(POINTS.tolist()),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        pa.array(POINTS.tolist()),
        pa.array([[0, 0, 0], *POINTS.tolist()], pa.list_(pa.float32(), 3))[1:],
        pa.chunked_array([POINTS[:2].tolist(), POINTS[2:].tolist()]),
    ],
    ids=lambda it: type(it).__name__,
)
def test_positions_from_any_library(positions):
    assert_array_equal(Batch(positions).positions, POINTS)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_is_read_by_its_headings(make):
    table = make(
        {
            "X": COLUMNS["x"],
            "y": COLUMNS["y"],
            "south": COLUMNS["z"],
            "Yaw": SIZES,
            "size": SIZES,
            "name": list("abcde"),
        }
    )
    expected = Batch(POINTS, yaw=SIZES, scale=SIZES)
    assert Batch.from_table(table, z="south", scale="size") == expected
    assert Batch.from_table(table, positions=["X", "y", "south"], scale=table["size"]) == expected
    assert Batch.from_table(table, z="south", yaw=None) == Batch(POINTS)
    with pytest.raises(KeyError, match="did you mean 'south'"):
        Batch.from_table(table, z="sooth")
    with pytest.raises(TypeError, match="column 'name' must be real numbers"):
        Batch.from_table(table, z="name")


def test_every_way_to_turn_agrees_with_scipy():
    angles = np.random.default_rng(0).uniform(-1.5, 1.5, (5, 3))
    turn = Rotation.from_euler("YXZ", angles)
    expected = np.tile(np.eye(4), (5, 1, 1))
    expected[:, :3, :3], expected[:, :3, 3] = turn.as_matrix() * [1, 2, 3], POINTS
    ways = [dict(zip(["yaw", "pitch", "roll"], angles.T))]
    ways += [{"rotation": it} for it in (turn, 3 * turn.as_quat(), turn.as_matrix())]
    for batch in [*(Batch(POINTS, scale=(1, 2, 3), **way) for way in ways), Batch(expected)]:
        assert_allclose(batch.matrices, expected, atol=1e-5)
        assert_allclose(batch.scale, [[1, 2, 3]] * 5, atol=1e-5)
        assert_allclose(Rotation.from_quat(batch.rotation.copy()).as_matrix(), turn.as_matrix(), atol=1e-5)


def test_three_scales_for_three_instances_are_one_each():
    assert_array_equal(Batch(POINTS[:3], scale=[1, 2, 3]).scale, [[1] * 3, [2] * 3, [3] * 3])
    assert_array_equal(Batch(POINTS[:3], scale=[[1, 2, 3]]).scale, [[1, 2, 3]] * 3)


def test_bytes_are_srgb_and_floats_are_linear():
    for stated in ["#ff8000", (255, 128, 0), np.array([[255, 128, 0, 255]] * 5, np.uint8), (1, 0.21586, 0)]:
        assert_allclose(Batch(POINTS, colour=stated).color, [[1, 0.21586, 0]] * 5, atol=1e-5)
    assert_array_equal(Batch(POINTS, color=(1, 0, 0)).colour[0], (1, 0, 0))


def test_survey_coordinates_keep_their_precision_and_the_batch_keeps_a_copy():
    far = POINTS / 1000 + (512_345.678, 0, -5_403_210.987)
    batch, kept = Batch(far), far.copy()
    far[:] = 0
    assert_array_equal(batch.positions, kept)
    with pytest.raises(ValueError, match="read-only"):
        batch.positions[0] = 0


def with_value(value):
    points = POINTS.copy()
    points[3, 1] = value
    return points


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"positions": POINTS[:, :2]}, ValueError, r"\(5, 2\).*\(N, 3\).*x="),
        ({"positions": POINTS.T}, ValueError, "transpose"),
        ({"positions": [[1, 2, 3], [4, 5]]}, ValueError, "one length"),
        ({"positions": with_value(np.nan)}, ValueError, r"positions\[3, 1\] is nan.*drop"),
        ({"positions": with_value(np.inf)}, ValueError, r"positions\[3, 1\] is inf"),
        ({"positions": np.ma.masked_equal(POINTS, 4)}, ValueError, r"positions\[1, 1\]"),
        ({"positions": POINTS * 1j}, TypeError, "real numbers"),
        ({"positions": POINTS.astype(str)}, TypeError, "real numbers"),
        ({"positions": np.broadcast_to(POINTS[0], (10**12, 3))}, ValueError, "at most"),
        ({"positions": np.ones((2, 4, 4))}, ValueError, "transpose"),
        ({"positions": pd.DataFrame({**COLUMNS, "w": SIZES})}, ValueError, "from_table"),
        ({"positions": None}, TypeError, "need `positions`"),
        ({"positions": None, "x": SIZES, "z": SIZES[1:]}, ValueError, "equally long"),
        ({"yaw": SIZES[:4]}, ValueError, r"yaw has shape \(4,\).*\(5,\)"),
        ({"yaw": pd.Series([1, 2, None, 4, 5], dtype="Int64")}, ValueError, r"yaw\[2\]"),
        ({"yaw": pl.Series([1, 2, None, 4, 5])}, ValueError, r"yaw\[2\]"),
        ({"yaw": pa.array([1, 2, None, 4, 5])}, ValueError, r"yaw\[2\]"),
        ({"yaw": 1, "rotation": (0, 0, 0, 1)}, TypeError, "not both"),
        ({"rotation": (0, 0, 0, 0)}, ValueError, "no length"),
        ({"rotation": POINTS}, ValueError, "angles go in"),
        ({"color": (300, 0, 0)}, ValueError, "0 to 255"),
        ({"color": "red"}, ValueError, "#rrggbb"),
        ({"color": (1, 1, 1), "colour": (1, 1, 1)}, TypeError, "not both"),
        ({"clip": "Walk"}, TypeError, "clips.index"),
        ({"scales": 2}, TypeError, "did you mean 'scale'"),
    ],
)
def test_a_mistake_names_its_cause(arguments, error, words):
    with pytest.raises(error, match=words):
        Batch(**{"positions": POINTS} | arguments)


def test_an_edit_keeps_whatever_it_does_not_name():
    batch = Batch(POINTS, yaw=SIZES, scale=(1, 2, 3), color=(0.5, 0.5, 0.5))
    before = batch.copy()
    batch.update([1, -1], yaw=0.25)
    batch.update(slice(0, 2), scale=[4, 5])
    batch.update(SIZES == 3, positions=(9, 9, 9))
    points = POINTS.copy()
    points[2] = 9
    expected = Batch(points, yaw=[1, 0.25, 3, 4, 0.25], scale=[[4] * 3, [5] * 3, *[[1, 2, 3]] * 3])
    assert_allclose(batch.matrices, expected.matrices, atol=1e-5)
    assert_array_equal(batch.color, before.color)
    assert_array_equal(before.positions, POINTS)
    with pytest.raises(IndexError, match="no row 5"):
        batch.update([0, 5], positions=(0, 0, 1))
    assert_array_equal(batch.positions, points)


def test_rows_keep_their_numbers_as_others_come_and_go():
    batch = Batch(POINTS)
    batch.remove([1, 3])
    assert batch.rows.tolist() == [0, 2, 4]
    batch.update(positions=POINTS[:3])
    assert_array_equal(batch.positions, POINTS[:3])
    assert sorted(batch.append(POINTS[:3])) == [1, 3, 5]
    assert (len(batch), len(Batch([])), len(Batch(np.empty((0, 3)), yaw=[]))) == (6, 0, 0)


def test_a_scene_follows_a_batch_and_uploads_only_what_changed(renderer, cube):
    rng = np.random.default_rng(0)
    points, yaws = rng.uniform(-40, 40, (20_000, 3)), rng.uniform(0, 6, 20_000)
    batch, scene = Batch(points, yaw=yaws, scale=0.2), throng.Scene()
    scene.place("dust", cube, batch)

    def uploaded():
        return renderer.render(scene, samples=1).report.bytes_uploaded

    whole = uploaded()
    assert uploaded() == 0
    batch.update(positions=points, yaw=yaws)
    assert uploaded() == 0
    batch.update(77, positions=(0, 0, 4))
    picture = renderer.render(scene, samples=1, ids=True)
    assert 0 < picture.report.bytes_uploaded < whole / 50
    assert picture.lookup(picture.ids[32, 48]) == ("dust", 77)

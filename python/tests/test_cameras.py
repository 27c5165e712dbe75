import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import throng
from throng import Camera

SIZE = (320, 200)
K = np.array([[290.0, 0, 121.3], [0, 245.0, 133.6], [0, 0, 1]])
TURN = np.array([2.6, 0.4, -0.5])


def pose_at(eye):
    rotation = cv2.Rodrigues(TURN)[0]
    return np.vstack([np.column_stack([rotation, -rotation @ eye]), (0, 0, 0, 1)])


@pytest.mark.parametrize("eye", [(3.0, 8.0, -2.0), (512_345.6, 300.0, -5_403_210.9)])
@pytest.mark.parametrize("tier", [None, "portable", "downlevel"])
def test_a_point_is_drawn_where_opencv_projects_it(eye, tier):
    pose, rng = pose_at(np.array(eye)), np.random.default_rng(0)
    pixels = np.mgrid[20:310:40, 20:190:40].reshape(2, -1).T + rng.uniform(-5, 5, (40, 2))
    depths = rng.uniform(5, 50, 40)
    points = (np.column_stack([pixels, np.ones(40)]) * depths[:, None]) @ np.linalg.inv(K).T @ pose[
        :3, :3
    ] + eye
    scene = throng.Scene(Camera.from_opencv(K, pose, SIZE))
    scene.place("marks", throng.Model.builtin("sphere"), throng.Batch(points, scale=depths / 30), level=0)
    picture = throng.Renderer(*SIZE, tier=tier).render(scene, samples=1, depth=True, ids=True)
    projected = cv2.projectPoints(points, TURN, pose[:3, 3], K, None)[0][:, 0]
    drawn = np.array([np.argwhere(picture.ids == id).mean(axis=0)[::-1] for id in picture.id_ranges["marks"]])
    assert np.abs(drawn - projected).max() < 0.5
    assert np.abs((drawn - projected).mean(axis=0)).max() < 0.06
    columns, rows = projected.round().astype(int).T
    assert_allclose(picture.depth[rows, columns], depths * (1 - 1 / 60), rtol=0.006)


def test_intrinsics_come_back_and_scale_with_the_picture():
    skewed, pose = K + [[0, 7, 0], [0, 0, 0], [0, 0, 0]], pose_at(np.array([1.0, 2, 3]))
    camera = Camera.from_opencv(skewed, pose[:3], SIZE)
    assert_allclose(camera.to_opencv()[0], skewed, atol=1e-4)
    assert_allclose(camera.to_opencv()[1], pose, atol=1e-6)
    assert_allclose(
        camera.to_opencv((640, 400))[0], [[580, 14, 243.1], [0, 490, 267.7], [0, 0, 1]], atol=1e-3
    )
    origin, direction = camera.ray((30, 170), SIZE)
    seen = skewed @ (pose @ [*(origin + direction), 1])[:3]
    assert_allclose(seen[:2] / seen[2], (30, 170), atol=1e-3)


def test_every_way_to_state_a_camera_draws_the_same(renderer, yard):
    first = renderer.render(yard, samples=1, ids=True)
    intrinsics, pose = yard.camera.to_opencv(renderer.size)
    assert_allclose(intrinsics, [[32 * 3**0.5, 0, 47.5], [0, 32 * 3**0.5, 31.5], [0, 0, 1]], atol=1e-4)
    for yard.camera in [
        Camera.from_opencv(intrinsics, pose, renderer.size),
        Camera.from_pose(np.linalg.inv(pose) @ np.diag([1, -1, -1, 1])),
        Camera.look_at((0, 9, 16), (0, 0, 0), up=(0, 5, -1)),
    ]:
        assert (renderer.render(yard, samples=1, ids=True).ids != first.ids).mean() < 0.002


def test_a_camera_for_another_shape_of_picture_warns(renderer, yard):
    yard.camera = Camera.from_opencv(K, np.eye(4), (64, 96))
    with pytest.warns(throng.NoteWarning, match="stretched"):
        renderer.render(yard, samples=1)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Camera.from_opencv(K.T, np.eye(4), SIZE), "transpose"),
        (lambda: Camera.from_opencv(K, pose_at(np.ones(3)).T, SIZE), "transpose"),
        (lambda: Camera.from_opencv(K, np.diag([1, 1, -1, 1]), SIZE), "mirrors"),
        (lambda: Camera.from_opencv(K, np.diag([2, 2, 2, 1]), SIZE), "no scale"),
        (lambda: Camera.from_opencv(K * [[-1], [1], [1]], np.eye(4), SIZE), "focal"),
        (lambda: Camera.from_opencv(K * np.nan, np.eye(4), SIZE), "K.*nan"),
        (lambda: Camera.from_opencv(K[:2], np.eye(4), SIZE), r"K has shape \(2, 3\)"),
        (lambda: Camera.from_opencv(K, np.eye(4), (0, 5)), "size"),
        (lambda: Camera.look_at((1, 2, 3), (1, 2, 3)), "differ"),
        (lambda: Camera.look_at((0, np.nan, 0), (1, 2, 3)), r"eye\[1\]"),
        (lambda: Camera.look_at((0, 0, 0), (0, 1, 0), up=(0, 2, 0)), "line of sight"),
        (lambda: Camera.look_at((0, 0, 0), (0, 1, 0), fov=180), "degrees"),
        (lambda: Camera.look_at((0, 0, 0), (0, 1, 0), ortho_height=5).to_opencv(SIZE), "orthographic"),
    ],
)
def test_a_mistake_names_its_cause(make, words):
    with pytest.raises(ValueError, match=words):
        make()

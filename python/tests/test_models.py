import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import throng
from throng import Material, Model

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
UV = [[0, 1], [1, 1], [1, 0], [0, 0]]
CORNERS = (
    np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8).repeat(8, 0).repeat(8, 1)
)


def face_on(renderer, model, at=(0, 0, 0), **labels):
    """Under even light, so that it shows about its own colours."""
    camera = throng.Camera.look_at(np.add(at, (0, 0, 5)), at, ortho_height=4)
    scene = throng.Scene(camera, sun=None, sky=throng.Sky.plain((0, 0, 0), (1, 1, 1)), tone_mapping="none")
    scene.place("it", model)
    return renderer.render(scene, samples=1, **labels)


def corners(picture):
    return picture.color[24::16, 40::16][:2, :2] > 127


@pytest.mark.parametrize(
    "faces", [[[0, 1, 2, 3]], [0, 1, 2, 0, 2, 3], np.asfortranarray([[0.0, 1, 2], [0, 2, 3]])]
)
def test_arrays_make_a_textured_mesh(renderer, faces):
    model = Model.from_arrays(SQUARE, faces, uv=UV, material=Material(colour_map=CORNERS, unlit=True))
    picture = face_on(renderer, model, normals=True, boxes=True)
    assert_array_equal(corners(picture), CORNERS[::8, ::8] > 0)
    assert_allclose(picture.normals[32, 48], (0, 0, 1), atol=1e-3)
    assert picture.boxes[["x", "y", "width", "height", "area"]].tolist() == [(32, 16, 32, 32, 1024)]


def test_a_mesh_at_survey_coordinates_is_drawn_as_one_at_the_origin(renderer):
    far = np.array([512_345.25, 10, -5_403_210.5])
    near, moved = (
        face_on(renderer, Model.from_arrays(SQUARE * 0.9 + at, [[0, 1, 2, 3]]), at) for at in (0 * far, far)
    )
    assert near.color.any()
    assert_array_equal(near.color, moved.color)


def test_a_trimesh_keeps_its_colours_and_its_texture(renderer):
    def square(**visual):
        return trimesh.Trimesh(SQUARE, [[0, 1, 2], [0, 2, 3]], process=False, **visual)

    by_vertex = face_on(renderer, Model.from_trimesh(square(vertex_colors=[[200, 150, 100]] * 4)))
    assert_allclose(by_vertex.color[32, 48], (200, 150, 100), atol=20)
    by_face = face_on(renderer, Model.from_trimesh(square(face_colors=[[255, 0, 0], [0, 0, 255]])))
    assert corners(by_face)[[1, 0], [1, 0]].tolist() == [[True, False, False], [False, False, True]]
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=Image.fromarray(CORNERS), metallicFactor=0
    )
    textured = square(visual=trimesh.visual.TextureVisuals(np.abs(np.subtract(UV, (0, 1))), material))
    for mesh in (textured, trimesh.Scene(textured)):
        assert_array_equal(corners(face_on(renderer, Model.from_trimesh(mesh))), CORNERS[::8, ::8] > 0)


def test_levels_are_built_and_saved(tmp_path):
    ball = trimesh.creation.icosphere(3)
    model = Model.from_arrays(ball.vertices, ball.faces, smooth=True)
    assert model.triangles == 1280 > 4 * model.levels[-1]
    assert Model.from_trimesh(ball, levels=False).levels == (1280,)
    model.save(tmp_path / "ball.glb")
    for source in (tmp_path / "ball.glb", (tmp_path / "ball.glb").read_bytes()):
        assert Model.load(source, levels=False).levels == model.levels
    assert_allclose(model.with_foot_at_origin().bounds, [[-1, 0, -1], [1, 2, 1]], atol=1e-5)


def test_things_stand_on_land_from_heights():
    scene = throng.Scene()
    scene.place("land", Model.from_heights([[0, 2, 4], [0, 2, 4], [0, 2, np.nan]], 10), (100, 5, 0))
    assert_allclose(scene.height_at("land", [95, 105, 109, 500], [0, -5, 9, 0]), [6, 8, np.nan, np.nan])


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: Model.load("no such.glb"), FileNotFoundError, "no such.glb"),
        (lambda: Model.load(b"glTF" + bytes(30)), ValueError, "."),
        (lambda: Model.load(3), TypeError, "Path"),
        (lambda: Model.builtin("oak"), ValueError, "conifer"),
        (lambda: Model.from_arrays(SQUARE, [[1, 2, 4]]), ValueError, "from 0.*0 to 3"),
        (lambda: Model.from_arrays(SQUARE, [[0, 1, -1]]), ValueError, "0 to 3"),
        (lambda: Model.from_arrays(SQUARE, [[0, 1, 2.5]]), ValueError, "whole"),
        (lambda: Model.from_arrays(SQUARE, []), ValueError, "Batch"),
        (lambda: Model.from_arrays(SQUARE[:, :2], [[0, 1, 2]]), ValueError, "vertices has shape"),
        (lambda: Model.from_arrays(SQUARE * np.nan, [[0, 1, 2]]), ValueError, "vertices.*nan"),
        (lambda: Model.from_arrays(SQUARE, [[0, 1, 2]], uv=UV[:3]), ValueError, r"uv.*\(4, 2\)"),
        (lambda: Model.from_trimesh(SQUARE), TypeError, "Trimesh"),
        (lambda: Model.from_heights([[1.0]]), ValueError, "."),
        (lambda: Model.builtin("cube").with_material(Material(), "bark"), ValueError, "no material 'bark'"),
        (lambda: throng.Texture(CORNERS * 1.0), ValueError, "divide it by 255"),
        (lambda: throng.Texture(np.zeros((0, 4, 3))), ValueError, "no texels"),
        (lambda: throng.Texture("no such.png"), FileNotFoundError, "no such.png"),
        (lambda: throng.Environment.load("no such.hdr"), FileNotFoundError, "no such.hdr"),
    ],
)
def test_a_mistake_names_its_cause(make, error, words):
    with pytest.raises(error, match=words):
        make()

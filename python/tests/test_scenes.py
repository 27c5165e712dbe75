"""A scene from Python is the scene that a file states, and survives pickling."""

import copy
import dataclasses
import json
import pickle

import numpy as np
import pytest
from conftest import SIZE
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import throng
from throng import Batch, Instance, Light, Material, Model, Scene

HOOK = """struct Uniforms { tint: vec4f }
fn surface(s: Surface) -> Surface { var t = s; t.colour = uniforms.tint.rgb * sample_texture(0u, s.uv).rgb; return t; }"""
PATTERN = np.random.default_rng(0).integers(0, 256, (8, 16, 3), np.uint8)
PARK = """
[camera]
position = [1, 4, 11]
target = [0, 1, 0]
fov = 50
exposure = 1.2
[sun]
direction = [-1, -2, -1]
shadow_distance = 30
[[light]]
position = [0, 5, 3]
direction = [0, -1, 0]
angle = 45
colour = [1, 0.5, 0.25]
[sky]
environment = "pattern.png"
environment_intensity = 0.5
[fog]
distance = 90
half_height = 6
[wind]
strength = 0.5
[lod]
tolerance = 2
[[object]]
name = "ground"
model = "cube"
position = [0, -0.5, 0]
scale = [30, 1, 30]
material = { roughness = 0.5, colour_map = "pattern.png" }
[[object]]
name = "guard"
model = "soldier"
position = [0, 0, 6]
clip = "March"
speed = 2
category = "people"
[[object]]
name = "glass"
model = "sphere"
position = [2, 2, 6]
opacity = 0.5
shader = "hook.wgsl"
shader_uniforms = [1, 0.5, 0, 1]
shader_textures = ["pattern.png"]
[[batch]]
name = "trees"
model = "tree"
placements = "trees.csv"
colour = [1, 1, 0.5]
[[scatter]]
name = "grass"
model = "grass"
on = "ground"
density = 2
range = 15
own_ids = true
[[socket]]
name = "sword"
model = "sword"
on = "guard"
joint = "right hand"
position = [0, 0.25, 0]
"""
MOVING = """
[camera]
position = [0, 3, 9]
target = [0, 0, 0]
velocity = [1, 0, 0]
above = "ground"
[[object]]
name = "ground"
model = "cube"
position = [0, -2, 0]
scale = [30, 1, 30]
rotation = [0, 0, 5]
[[batch]]
name = "tops"
model = "cube"
placements = "trees.csv"
spin = 1
"""
TREES = np.array([[-5, 0, -3, 30, 0.5], [4.5, 0, -6, 200, 0.75], [0.3, 0, -9, 77, 0.6]])


@pytest.fixture
def folder(tmp_path):
    for name, text in {"park.toml": PARK, "moving.toml": MOVING, "hook.wgsl": HOOK}.items():
        (tmp_path / name).write_text(text)
    np.savetxt(tmp_path / "trees.csv", TREES, delimiter=",", header="x,y,z,yaw,scale", comments="")
    Image.fromarray(PATTERN).save(tmp_path / "pattern.png")
    return tmp_path


def park(folder):
    sun = throng.Sun((-1, -2, -1), shadow_distance=30)
    spot = Light(position=(0, 5, 3), direction=(0, -1, 0), angle=0.7853982, colour=(1, 0.5, 0.25))
    scene = Scene(
        throng.Camera.look_at((1, 4, 11), (0, 1, 0), fov=50),
        exposure=1.2,
        rig=throng.Rig([spot], sun=sun),
        environment=throng.Environment.load(folder / "pattern.png", intensity=0.5),
        fog=throng.Fog(90, half_height=6),
        wind=throng.Wind(strength=0.5),
        tolerance=2,
    )
    cube = Model.builtin("cube")
    patterned = cube.materials[0].replace(roughness=0.5, colour_map=PATTERN)
    scene.place("ground", cube, Instance((0, -0.5, 0), scale=(30, 1, 30)), material=patterned)
    scene.place(
        "guard",
        Model.builtin("soldier"),
        (0, 0, 6),
        clip=throng.Playback("March", speed=2),
        category="people",
    )
    hook = throng.Shader.load(
        folder / "hook.wgsl", uniforms=[1, 0.5, 0, 1], textures=[folder / "pattern.png"]
    )
    scene.place("glass", Model.builtin("sphere"), (2, 2, 6), opacity=0.5, shader=hook)
    trees = Batch(TREES[:, :3], yaw=np.radians(TREES[:, 3]), scale=TREES[:, 4])
    scene.place("trees", Model.builtin("tree"), trees, colour=(1, 1, 0.5))
    scene.place("grass", Model.builtin("grass"), throng.Scatter("ground", density=2, own_ids=True), range=15)
    scene.place("sword", Model.builtin("sword"), throng.Socket("guard", "right hand", offset=(0, 0.25, 0)))
    return scene


def assert_is_the_commands(renderer, scenes, command, folder, arguments):
    arrays = ["depth", "ids", "classes", "normals", "motion"]
    outputs = " ".join(f"--{name} {name}.npy" for name in arrays)
    command(
        f"render {arguments} --size {SIZE[0]}x{SIZE[1]} -o out.png {outputs} --coco coco.json --cameras cameras.json"
    )
    for scene in scenes:
        picture = renderer.render(scene, boxes=True, **dict.fromkeys(arrays, True))
        picture.save(folder / "own.png")
        assert (folder / "own.png").read_bytes() == (folder / "out.png").read_bytes()
        for name in arrays:
            assert getattr(picture, name).tobytes() == np.load(folder / f"{name}.npy").tobytes(), name
        throng.save_coco(folder / "own.json", {"out.png": picture})
        assert (folder / "own.json").read_text() == (folder / "coco.json").read_text()
        [camera] = json.loads((folder / "cameras.json").read_text())
        assert [it.tolist() for it in picture.camera.to_opencv(SIZE)] == [
            camera["K"],
            camera["world_to_camera"],
        ]


def test_stated_loaded_and_pickled_scenes_equal_the_commands_byte_for_byte(renderer, folder, command):
    scenes = [park(folder), Scene.load(folder / "park.toml"), Scene.from_toml(PARK, folder)]
    for scene in scenes:
        scene.time = 0.7
    scenes += pickle.loads(pickle.dumps(scenes[:2]))
    assert_is_the_commands(renderer, scenes, command, folder, "park.toml --time 0.7")


def test_a_files_camera_and_spin_follow_the_time(renderer, folder, command):
    loaded = Scene.load(folder / "moving.toml")
    scenes = [loaded, pickle.loads(pickle.dumps(loaded)), copy.copy(loaded)]
    for scene in scenes:
        scene.time = 1.5
    assert_is_the_commands(renderer, scenes, command, folder, "moving.toml --time 1.5")
    tops = loaded["tops"].placement
    tops.update(yaw=0)
    loaded.camera = throng.Camera.look_at((0, 9, 0), (0, 0, 0))
    loaded.time = 3
    assert_allclose(loaded["tops"].placement.rotation, [[0, 0, 0, 1]] * 3, atol=1e-6)
    assert_array_equal(loaded.camera.position, (0, 9, 0))


def test_a_model_alone_is_framed_for_the_picture(command, tmp_path):
    command("render boulder --size 40x90 --samples 1 -o out.png")
    picture = throng.Renderer(40, 90).render(Scene.load("boulder"), samples=1)
    assert_array_equal(picture, np.asarray(Image.open(tmp_path / "out.png"))[..., :3])


def test_what_was_stated_reads_back(folder):
    stated, loaded = park(folder), Scene.load(folder / "park.toml")
    assert list(stated) == list(loaded)
    assert (stated.rig.lights, stated.rig.sun.shadow_distance) == (loaded.rig.lights, 30)
    for name in ["sky", "fog", "wind", "exposure", "tolerance", "camera", "tone_mapping"]:
        assert getattr(stated, name) == getattr(loaded, name), name
    for key in stated:
        for name in [
            "model",
            "placement",
            "colour",
            "category",
            "material",
            "clip",
            "opacity",
            "blend",
            "range",
            "shader",
        ]:
            assert getattr(stated[key], name) == getattr(loaded[key], name), (key, name)
    assert (loaded["guard"].clip, loaded["glass"].blend, loaded["grass"].placement.density) == (
        "March",
        "transparent",
        2,
    )
    assert loaded.table_rows("trees").tolist() == [0, 1, 2]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_shader_file_is_read_however_it_was_saved(tmp_path, encoding):
    source = "// Été: la forêt à côté.\n" + HOOK
    (tmp_path / "hook.wgsl").write_text(source, encoding, newline="\r\n")
    assert throng.Shader.load(tmp_path / "hook.wgsl").source == source


def test_defaults_are_the_librarys():
    text = "[wind]\n[[object]]\nname = 'a'\nmodel = 'cube'\n[[scatter]]\nname = 'b'\nmodel = 'cube'\non = 'a'"
    scene = Scene.from_toml(text)
    assert (scene.sun, scene.sky, scene.wind) == (throng.Sun(), throng.Sky(), throng.Wind())
    assert scene["b"].placement == throng.Scatter("a")
    assert (
        Model.load(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3").materials[0].replace(name="", double_sided=False)
        == Material()
    )


def test_values_answer_to_both_spellings_and_never_change():
    sun = throng.Sun(colour="#ffffff")
    assert sun.color == sun.colour == (1, 1, 1)
    assert (
        sun.replace(colour=(0, 0, 1))
        == dataclasses.replace(sun, color=(0, 0, 1))
        == throng.Sun(color=(0, 0, 1))
    )
    assert repr(sun) == "Sun(color=(1.0, 1.0, 1.0))"
    with pytest.raises(AttributeError):
        sun.intensity = 5


def test_things_are_edited_replaced_and_removed(renderer, yard, cube):
    def shown():
        picture = renderer.render(yard, samples=1, boxes=True)
        return {picture.lookup(id)[0] for id in picture.boxes["id"]}

    yard[7].visible = False
    assert shown() == {"floor", "crates"}
    yard[7].update(light=Light(direction=(0, -1, 0)), visible=True)
    yard[7].light = None
    assert (yard[7].visible, yard[7].light) == (True, None)
    old = yard["crates"].placement
    yard.place("crates", cube, (0, 0, 9))
    old.update(positions=(0, 0, 0))
    assert list(yard) == ["floor", "crates", 7]
    assert yard.within((0, 0, 9), 1) == [("crates", 0)]
    assert yard.pick((0, 9, 9), (0, -1, 0)).distance == pytest.approx(8.5)
    del yard["floor"]
    yard["crates"].placement = (3, 0, 5)
    assert shown() == {"crates", 7}
    assert "floor" not in yard
    yard.clear()
    assert (len(yard), shown()) == (0, set())


def test_instances_play_clips_as_things_and_poses_do(renderer):
    soldier = Model.builtin("soldier")

    def drawn(placement=None, **look):
        scene = Scene(throng.Camera.look_at((2, 1, 2), (0, 0.9, 0)), time=5)
        scene.place("it", soldier, placement, **look)
        return renderer.render(scene, samples=1, ids=True).ids > 0

    fallen = drawn(clip=throng.Playback("Death", loop=False))
    moved = (fallen != drawn()).sum()
    assert moved > 100
    death = soldier.clips.index("Death")
    for other in [
        drawn(Batch([(0, 0, 0)], clip=death, loop=False)),
        drawn(clip=throng.Playback("March", next_clip="Death", next_start=1, loop=False)),
        drawn(pose=soldier.pose("Death", soldier.durations[death] - 1e-4)),
    ]:
        # A clip's pose is rounded by less than a pixel, and a held one is not.
        assert (fallen != other).sum() < moved / 25


def test_a_pickle_holds_a_shared_model_once_and_a_damaged_one_is_refused():
    tree, scene = Model.builtin("tree"), Scene()
    for key in range(20):
        scene.place(key, tree, (key, 0, 0))
    data = pickle.dumps(scene)
    assert len(data) < 1.1 * len(pickle.dumps(tree))
    values = [tree, Batch(TREES[:, :3], yaw=1), scene.camera, Material(color_map=PATTERN), tree.pose()]
    assert pickle.loads(pickle.dumps(values)) == values
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(data[:5000] + bytes([data[5000] ^ 1]) + data[5001:])


def test_notes_are_warnings_from_the_callers_line_and_stay_on_the_report(renderer, cube, orbit):
    with pytest.warns(throng.NotDrawnWarning, match="gone.glb"):
        scene = Scene.from_toml("[[object]]\nmodel = 'gone.glb'\n[[object]]\nmodel = 'cube'")
    scene.place("odd", cube, shader=throng.Shader("fn surface("))
    with pytest.warns(throng.NoteWarning) as caught:
        report = renderer.render(scene, samples=1).report
    assert [(it.filename, it.message.note.kind) for it in caught] == [(__file__, "shader")]
    assert {"file", "shader"} <= {note.kind for note in report.notes}
    with pytest.warns(throng.NoteWarning) as caught:
        assert all(it.report.notes for it in renderer.render_many(scene, orbit, samples=1))
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("act", "error", "words"),
    [
        (lambda it: Scene.load("no such.toml"), FileNotFoundError, "no such.toml"),
        (lambda it: Scene.from_toml("[camera]\npostion = 1"), ValueError, "did you mean `position`"),
        (lambda it: it["crate"], KeyError, "did you mean 'crates'"),
        (lambda it: it.place("a", "tree"), TypeError, "Model.builtin"),
        (lambda it: it.place("a", it[7].model, np.zeros((5, 3))), ValueError, "use `Batch`"),
        (lambda it: it.place("a", it[7].model, clip="Walk"), ValueError, "no clip 'Walk'"),
        (lambda it: it.place("a", it[7].model, opacity=np.nan), ValueError, "opacity is NaN"),
        (lambda it: it.place("a", it[7].model, blend="add"), ValueError, "'additive'"),
        (lambda it: it.place(1.5, it[7].model), TypeError, "key"),
        (lambda it: it.height_at("crates", 0, 0), ValueError, "single object"),
        (lambda it: setattr(it[7], "visble", False), AttributeError, "did you mean 'visible'"),
        (lambda it: setattr(it, "expsure", 2), AttributeError, "expsure"),
        (lambda it: setattr(it, "sun", (0, -1, 0)), TypeError, "must be a Sun"),
        (lambda it: setattr(it, "time", np.inf), ValueError, "finite"),
        (lambda it: throng.Sun((0, 0, 0)), ValueError, "no length"),
        (lambda it: Light(position=(0, 0, 0), direction=(0, 1, 0), angle=45), ValueError, "radians"),
        (lambda it: Light(), TypeError, "position"),
    ],
)
def test_a_mistake_names_its_cause_and_changes_nothing(yard, act, error, words):
    before = pickle.dumps(yard)
    with pytest.raises(error, match=words):
        act(yard)
    assert pickle.dumps(yard) == before

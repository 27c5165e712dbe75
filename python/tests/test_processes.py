"""Signals, forks, exits and missing drivers, each in an interpreter of its own."""

import pytest

START = """
    import multiprocessing, os, signal, sys, threading
    import numpy as np
    import throng

    def scene_of(count):
        scene = throng.Scene()
        scene.place("it", throng.Model.builtin("cube"), throng.Batch(np.random.default_rng(0).normal(0, 9, (count, 3))))
        return scene

    def fork(work):
        if os.fork() == 0:
            work()
            sys.exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
"""


@pytest.mark.parametrize(
    "endless",
    [
        "renderer.render(scene, samples=4096)",
        "list(renderer.render_many(scene, [scene.camera] * 10**6))",
        "throng.Model.load('heap.glb')",
        "throng.Scene.load('heap.glb')",
    ],
)
def test_ctrl_c_stops_what_has_released_the_gil(python, endless):
    """The signal comes from a Python thread, which could not run if the GIL were held."""
    program = f"""
    scene, renderer = scene_of(20_000), throng.Renderer(1024, 1024)
    first = renderer.render(scene, samples=1)
    if "heap" in {endless!r}:
        points = np.random.default_rng(0).normal(0, 0.01, (300_000, 3)).cumsum(axis=0)
        throng.Model.from_arrays(points, levels=False).save("heap.glb")
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        {endless}
    except KeyboardInterrupt:
        print((renderer.render(scene, samples=1).color == first.color).all())
    """
    assert python(START + program) == "True\n"


def test_a_fork_before_any_renderer_can_do_everything(python):
    program = """
    scene = scene_of(50_000)
    scene.density_scale = 0.01

    def draw():
        scene.place("more", throng.Model.builtin("boulder"), scene_of(50_000)["it"].placement)
        print(throng.Renderer(48, 32).render(scene, samples=1).color.sum(), flush=True)

    fork(draw)
    fork(lambda: fork(draw))
    draw()
    """
    first, *others = python(START + program).split()
    assert others == [first] * 2


def test_a_fork_after_a_renderer_says_what_to_do_and_harms_nothing(python):
    program = """
    scene, renderer = scene_of(500), throng.Renderer(48, 32)
    pictures = renderer.render_many(scene, [scene.camera] * 20, samples=1)
    first = next(pictures)

    def child():
        for attempt in [lambda: renderer.render(scene), lambda: next(pictures), lambda: throng.Renderer(8, 8)]:
            try:
                attempt()
            except throng.DeviceError as error:
                print("spawn" in str(error))
        print(len(scene_of(50_000)["it"].placement))

    fork(child)
    print([(it.color == first.color).all() for it in pictures] == [True] * 19)
    """
    assert python(START + program).split() == ["True"] * 3 + ["50000", "True"]


def test_the_interpreter_ends_cleanly_with_pictures_in_flight(python):
    program = """
    scene = scene_of(5000)
    pictures = throng.Renderer(256, 256).render_many(scene, [scene.camera] * 1000)
    print(next(pictures))
    """
    assert python(START + program) == "<Picture of 256×256: color>\n"


def test_with_no_adapter_the_error_and_the_diagnosis_give_the_cure(python):
    program = """
    try:
        throng.Renderer(8, 8)
    except throng.NoAdapterError as error:
        print(error)
    throng.diagnose()
    """
    error, diagnosis = python(START + program, VK_DRIVER_FILES="none.json", WGPU_BACKEND="vulkan").split(
        "\n", 1
    )
    assert "mesa-vulkan-drivers" in error and "throng.diagnose()" in error
    assert "No adapter was found" in diagnosis and "VK_DRIVER_FILES=none.json" in diagnosis


def test_the_diagnosis_lists_each_adapter_and_its_driver(python):
    diagnosis, driver = (
        python(START + "\n    throng.diagnose()\n    print(throng.adapters()[0].driver)")
        .strip()
        .rsplit("\n", 1)
    )
    assert "Adapter 0: " in diagnosis and driver in diagnosis

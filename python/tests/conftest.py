import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import throng

SIZE = (96, 64)


@pytest.fixture(scope="session")
def renderer():
    with throng.Renderer(*SIZE) as shared:
        yield shared


@pytest.fixture(scope="session")
def cube():
    return throng.Model.builtin("cube")


@pytest.fixture
def yard(cube):
    """A floor, 60 crates and a ball."""
    rng = np.random.default_rng(0)
    scene = throng.Scene(throng.Camera.look_at((0, 9, 16), (0, 0, 0)))
    scene.place("floor", cube, throng.Instance((0, -1, 0), scale=(24, 1, 24)))
    crates = throng.Batch(
        x=rng.uniform(-9, 9, 60), z=rng.uniform(-9, 9, 60), yaw=rng.random(60), color=rng.random((60, 3))
    )
    scene.place("crates", cube, crates)
    scene.place(7, throng.Model.builtin("sphere"), throng.Instance((0, 3, 0), scale=3))
    return scene


@pytest.fixture
def orbit():
    return [
        throng.Camera.look_at((16 * np.sin(turn), 9, 16 * np.cos(turn)), (0, 0, 0))
        for turn in np.arange(12) / 2
    ]


@pytest.fixture
def command(tmp_path):
    """Runs the `throng` command, which THRONG_COMMAND names."""

    def run(arguments):
        subprocess.run([os.environ["THRONG_COMMAND"], *arguments.split()], cwd=tmp_path, check=True)

    return run


@pytest.fixture
def python(tmp_path):
    """Runs a program in a fresh interpreter, which must end well, and returns what it printed."""

    def run(program, **environment):
        arguments = [sys.executable, "-c", textwrap.dedent(program)]
        done = subprocess.run(
            arguments,
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=240,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }

"""On a real local cluster."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import ray
from conftest import SIZE, files_in

import throng
import throng.ray

OPTIONS = {"samples": 2, "depth": True, "ids": True, "motion": True, "fps": 30}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=200 << 20)
    yield
    ray.shutdown()


def drawing_workers():
    def title(process):
        try:
            return " ".join(process.cmdline())
        except psutil.Error:
            return ""

    return [it for it in psutil.Process().children(recursive=True) if "_Worker.draw" in title(it)]


def test_two_workers_write_the_files_of_one_process_though_one_is_killed(yard, orbit, tmp_path):
    yard.place("tree", throng.Model.builtin("tree"), throng.Batch([(-6, 0, -6), (6, 0, 3)], scale=0.5))
    yard.wind = throng.Wind()
    cameras, alone, shared = orbit * 8, tmp_path / "alone", tmp_path / "shared"
    with ThreadPoolExecutor() as pool:
        drawn = pool.submit(throng.ray.write_dataset, yard, cameras, shared, SIZE, workers=2, **OPTIONS)
        while len(workers := drawing_workers()) < 2 or not any(shared.glob("images/*.png")):
            assert not drawn.done(), drawn.result()
            time.sleep(0.01)
        workers[0].send_signal(signal.SIGKILL)
        assert drawn.result() == len(cameras)
    throng.write_dataset(yard, cameras, alone, SIZE, **OPTIONS)
    assert files_in(shared) == files_in(alone)

    untouched = (shared / "images/000004.png").stat().st_ino
    for name in ["images/000005.png", "ids/000050.npy", "coco.json"]:
        (shared / name).unlink()
    assert throng.ray.write_dataset(yard, cameras, shared, SIZE, workers=3, **OPTIONS) == 2
    assert (shared / "images/000004.png").stat().st_ino == untouched
    assert files_in(shared) == files_in(alone)


def test_a_workers_notes_and_errors_reach_the_caller(yard, orbit, tmp_path):
    yard[7].shader = throng.Shader("fn surface(")
    with pytest.warns(throng.NoteWarning) as caught:
        throng.ray.write_dataset(yard, orbit, tmp_path / "a", SIZE, samples=1)
    assert [it.message.note.kind for it in caught if isinstance(it.message, throng.NoteWarning)] == ["shader"]
    with pytest.raises(ValueError, match="each side"):
        throng.ray.write_dataset(yard, orbit, tmp_path / "b", (10**6, 8))

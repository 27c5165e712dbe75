"""A data set's folder: which frames it is to hold, which it has, and how they are written."""

from __future__ import annotations

import hashlib
import io
import json
import os
import pickle
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _checks, _native
from .camera import Camera
from .picture import Picture
from .renderer import Labels, Renderer, Shot, Wishes, shots_of
from .scene import Scene
from .settings import Settings

VERSION = 1
MANIFEST = "dataset.json"
_ARRAYS = ["depth", "ids", "classes", "normals", "motion"]
# Encoding takes many times longer than drawing.
_MOST_WRITERS = 8


def _digest(*parts: bytes) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def _write_json(path: Path, value: Any) -> None:
    _native.write_atomically(path, (json.dumps(value, indent=1) + "\n").encode())


@dataclass
class Job:
    """It pickles, so that any process can draw any of its frames."""

    scene: Scene
    shots: list[Shot]
    folder: Path
    size: tuple[int, int]
    wishes: Wishes
    image_format: str
    tier: Any
    settings: Settings

    @classmethod
    def of(
        cls,
        scene: Scene,
        cameras: Iterable[Camera],
        folder: _checks.PathLike,
        size: Any,
        samples: int,
        fps: float | None,
        image_format: str,
        options: dict[str, Any],
    ) -> Job:
        given = _checks.keywords(options, [*Labels.__annotations__, "tier", *vars(Settings())])
        labels = {"boxes": True} | {name: given.pop(name) for name in Labels.__annotations__ if name in given}
        tier, settings = given.pop("tier", None), Settings(**given)
        if settings.temporal:
            raise ValueError(
                "a data set cannot be `temporal`, since each frame must depend on nothing but its number"
            )
        return cls(
            # As another process would have it: a batch that has been drawn and edited is sorted a little differently.
            pickle.loads(pickle.dumps(_checks.of_type(Scene)(scene, "scene"))),
            list(shots_of(cameras, scene, fps)),
            Path(_checks.path(folder, "folder")).absolute(),
            _checks.size(size, "size"),
            Wishes.of(samples, labels),
            _checks.choice("png", "jpg")(image_format, "image_format"),
            tier,
            settings,
        )

    def _names(self, number: int) -> dict[str, str]:
        """A frame's files. The image is last, so one that is there has all its labels."""
        names = {label: f"{label}/{number:06}.npy" for label in _ARRAYS if getattr(self.wishes, label)}
        if self.wishes.boxes:
            names["annotations"] = f"annotations/{number:06}.json"
        return names | {"image": f"images/{number:06}.{self.image_format}"}

    def _manifest(self) -> dict[str, Any]:
        def bytes_of(shot: Shot) -> Iterator[bytes]:
            for view in shot if self.wishes.motion else [shot.now]:
                yield from (pickle.dumps(view.camera._native, 4), view.time.hex().encode())

        anywhere = Camera.look_at((0, 0, 1), (0, 0, 0))._native
        return {
            "version": VERSION,
            "options": {
                "size": list(self.size),
                **vars(self.wishes),
                "image_format": self.image_format,
                "tier": self.tier,
            }
            | vars(self.settings),
            "scene": _digest(self.scene._native.snapshot(anywhere, self.scene.time).packed()),
            "frames": [_digest(*bytes_of(shot)) for shot in self.shots],
        }

    def _difference(self, manifest: dict[str, Any]) -> str | None:
        """Why the frames that the folder may hold are not this job's."""
        path = self.folder / MANIFEST
        if not path.exists():
            written = [
                "cameras.json",
                "coco.json",
                *(name for number in range(len(self.shots)) for name in self._names(number).values()),
            ]
            return next(
                (f"it holds {name}, but no {MANIFEST}" for name in written if (self.folder / name).exists()),
                None,
            )
        try:
            old = json.loads(path.read_bytes())
            if old["version"] != VERSION:
                return f"it is of version {old['version']}, and this Throng writes version {VERSION}"
            for name, value in manifest["options"].items():
                if old["options"][name] != value:
                    return f"it was drawn with {name}={old['options'][name]!r}, not {value!r}"
            if old["scene"] != manifest["scene"]:
                return "it was drawn from another scene, or by another version of Throng"
            if old["frames"] != manifest["frames"][: len(old["frames"])]:
                return "it was drawn from other cameras, or at other times; more may only be added at the end"
        except (ValueError, KeyError, TypeError) as error:
            return f"its {MANIFEST} cannot be read ({error!r})"
        return None

    def begin(self) -> list[int]:
        """Claims the folder, and returns the frames that are still to be drawn."""
        manifest = self._manifest()
        if difference := self._difference(manifest):
            raise FileExistsError(
                f"{self.folder} is not this data set: {difference}. Choose another folder, or empty it"
            )
        _write_json(self.folder / MANIFEST, manifest)
        is_whole = (
            all((self.folder / name).exists() for name in self._names(number).values())
            for number in range(len(self.shots))
        )
        return [number for number, whole in enumerate(is_whole) if not whole]

    def renderer(self, adapter: str | int | None) -> Renderer:
        if not (self.folder / MANIFEST).exists():
            raise FileNotFoundError(
                f"{self.folder} cannot be seen from this machine; use a folder that all of them share"
            )
        return Renderer(*self.size, adapter=adapter, tier=self.tier, **vars(self.settings))

    def draw(self, renderer: Renderer, numbers: Sequence[int]) -> Iterator[int]:
        """Draws and writes these frames, and gives each one's number once it is on disk."""
        writers = min(os.cpu_count() or 1, _MOST_WRITERS)
        writing: list[Future[int]] = []
        with ThreadPoolExecutor(writers) as pool:
            pictures = renderer._stream(self.scene, (self.shots[number] for number in numbers), self.wishes)
            for number, picture in zip(numbers, pictures):
                writing.append(pool.submit(self._write, number, picture))
                while len(writing) > writers or (writing and writing[0].done()):
                    yield writing.pop(0).result()
            yield from (future.result() for future in writing)

    def _write(self, number: int, picture: Picture) -> int:
        names = self._names(number)
        for label, name in names.items():
            if label == "image":
                picture.save(self.folder / name)
            elif label == "annotations":
                _native.save_coco(self.folder / name, [picture._annotate(number, names["image"])])
            else:
                np.save(data := io.BytesIO(), getattr(picture, label))
                _native.write_atomically(self.folder / name, data.getvalue())
        return number

    def _camera_entry(self, number: int) -> dict[str, Any]:
        camera, time = self.shots[number].now
        K, world_to_camera = camera._native.to_opencv(self.size) or (None, None)
        named = {"frame": number, "file_name": self._names(number)["image"], "time": time}
        return named | {
            "width": self.size[0],
            "height": self.size[1],
            "K": K,
            "world_to_camera": world_to_camera,
        }

    def finish(self) -> None:
        """Writes the files that cover every frame, and clears what killed writers left."""
        numbers = range(len(self.shots))
        _write_json(self.folder / "cameras.json", [self._camera_entry(number) for number in numbers])
        if self.wishes.labelled:
            _write_json(self.folder / "labels.json", self.scene._snapshot().id_table())
        if self.wishes.boxes:
            _native.join_coco(
                self.folder / "coco.json", [self.folder / self._names(it)["annotations"] for it in numbers]
            )
        for name in self._names(0).values():
            for abandoned in (self.folder / name).parent.glob(".throng-*.tmp"):
                abandoned.unlink(missing_ok=True)

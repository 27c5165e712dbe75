"""Everything that a picture shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypedDict, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _look, _native
from ._arrays import floats
from ._checks import PathLike, not_negative, of_type, optional
from .air import Environment, Fog, Sky, Wind
from .camera import Camera
from .light import Rig, Sun
from .model import Model
from .notes import Note, warn_of
from .thing import Placement, Thing

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


class Surroundings(TypedDict, total=False):
    """`Scene` says what each is."""

    time: float
    sun: Sun | None
    rig: Rig | None
    sky: Sky
    environment: Environment | None
    fog: Fog | None
    wind: Wind | None
    exposure: float
    tone_mapping: Literal["soft", "none"]
    tolerance: float | None
    fade: float
    density_scale: float


class _Setting(Generic[T]):
    """An attribute that the native scene holds."""

    def __init__(self, check: _checks.Check[T], doc: str) -> None:
        self.check, self.__doc__ = check, doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, scene: None, owner: type) -> _Setting[T]: ...
    @overload
    def __get__(self, scene: Scene, owner: type) -> T: ...
    def __get__(self, scene: Scene | None, owner: type) -> Any:
        return self if scene is None else scene._native.setting(self.name)

    def __set__(self, scene: Scene, value: T) -> None:
        scene._native.configure({self.name: self.check(value, self.name)})


@dataclass(frozen=True)
class Hit:
    """The nearest surface along a ray.

    Attributes:
        key, row: The thing, and which of its instances.
        distance: Metres along the ray.
        point: Where, in metres.
        normal: The surface's unit normal, on the ray's side.
    """

    key: str | int
    row: int
    distance: float
    point: tuple[float, float, float]
    normal: tuple[float, float, float]


class Scene:
    """A camera, light and air, and things under keys. Edit it between pictures: only what changed is uploaded.

    Like a dictionary, it has `scene[key]`, `del`, `in`, `len` and a loop over its keys.

    Args:
        camera: Left out, it is at (0, 0, 5) and looks at the origin.
        surroundings: Any of the attributes below, such as `sun=Sun(shadow_distance=150)`.
    """

    # Without these, a misspelt attribute could be set and would do nothing.
    __slots__ = ("__weakref__", "_camera", "_native", "_notes")

    sun = _Setting(optional(of_type(Sun)), "The single light, unless there is a rig. None is no sun.")
    rig = _Setting(optional(of_type(Rig)), "Lights that replace `sun`. A rig can hold a sun of its own.")
    sky = _Setting(of_type(Sky), "The background and ambient light.")
    environment = _Setting(optional(of_type(Environment)), "A panorama in place of the sky's colours.")
    fog = _Setting(optional(of_type(Fog)), "None is clear air.")
    wind = _Setting(optional(of_type(Wind)), "None is still air.")
    exposure = _Setting(not_negative, "Multiplies all light.")
    tone_mapping = _Setting(
        _checks.choice("soft", "none"), 'How bright light is brought into range: "soft" or "none".'
    )
    tolerance = _Setting(
        optional(not_negative), "Pixels of error allowed. None is each model's own, usually 1."
    )
    fade = _Setting(not_negative, "The width of a cross-fade between levels, as a share of its distance.")
    density_scale = _Setting(_checks.share, "The share of batch and scatter instances that are kept.")

    def __init__(self, camera: Camera | None = None, **surroundings: Unpack[Surroundings]) -> None:
        self._native = _native.Scene()
        self._camera = optional(of_type(Camera))(camera, "camera")
        self._notes: tuple[Note, ...] = ()
        for name, value in _checks.keywords(dict(surroundings), Surroundings.__annotations__).items():
            setattr(self, name, value)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        levels: bool = True,
        asset_root: PathLike | None = None,
        clip: str | None = None,
    ) -> Scene:
        """Reads a scene file, or shows a model file alone, as `throng render` does.

        A mistake in the file raises. A model or table that will not load is left out, with a `NotDrawnWarning`.
        Its camera and spinning things follow `time` until you replace them.

        Args:
            levels: Whether to build levels of detail for models whose files have none.
            asset_root: A folder that models may read textures and buffers from, besides their own.
            clip: For a model that is shown alone: the clip that it plays.
        """
        return cls._read(
            _checks.path(path, "path"), None, levels, asset_root, optional(of_type(str))(clip, "clip")
        )

    @classmethod
    def from_toml(
        cls, text: str, folder: PathLike = ".", *, levels: bool = True, asset_root: PathLike | None = None
    ) -> Scene:
        """As `load`, from the text of a scene file whose paths start at `folder`."""
        return cls._read(_checks.path(folder, "folder"), of_type(str)(text, "text"), levels, asset_root, None)

    @classmethod
    def _read(
        cls, path: str, text: str | None, levels: bool, asset_root: PathLike | None, clip: str | None
    ) -> Scene:
        scene, root = cls(), optional(_checks.path)(asset_root, "asset_root")
        scene._native = _native.Scene.load(path, text, _checks.flag(levels, "levels"), root, clip)
        scene._notes = tuple(Note(*note) for note in scene._native.notes())
        warn_of(scene._notes)
        return scene

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was left out of its file, or is in doubt there."""
        return self._notes

    @property
    def camera(self) -> Camera:
        """Where it is seen from. A file's camera with no position frames the scene for the last picture's shape."""
        return self._camera_at(None, self.time)

    @camera.setter
    def camera(self, camera: Camera) -> None:
        self._camera = of_type(Camera)(camera, "camera")

    def _camera_at(self, size: tuple[int, int] | None, time: float) -> Camera:
        return self._camera or Camera(self._native.camera(size, time))

    @property
    def time(self) -> float:
        """Seconds. Wind, clips and shaders follow it."""
        return self._native.time()

    @time.setter
    def time(self, seconds: float) -> None:
        self._native.set_time(_checks.number(seconds, "time"))

    def place(
        self, key: str | int, model: Model, placement: Placement | None = None, **look: Unpack[_look.Look]
    ) -> Thing:
        """Puts copies of a model in the scene, in place of whatever had that key.

        Args:
            key: Its name in the scene, in notes and in labels.
            placement: A `Batch`, a `Scatter`, a `Socket`, or one copy: an `Instance`, a point or a 4 × 4 matrix.
                Left out, one copy at the origin.

        Keyword Args:
            color: Multiplies every copy's colour.
            category: What it is, in class masks and COCO files. Left out: its key.
            visible, casts_shadows, receives_shadows, hides_sky: Each True if it is left out.
            casts_only: Keeps it out of the picture, but not out of shadows.
            range: The metres by which copies have faded out.
            tolerance, fade: Its own, in place of the scene's.
            level: A level of detail to draw at every distance. 0 is the full mesh.
            blend: "opaque", "transparent" or "additive".
            opacity: A factor on its alpha. Under 1, it makes an opaque thing transparent.
            billboard: "facing" turns it to the camera, and "upright" does so about Y only.
            sway: How much wind moves it. Left out: 1 for many copies of a model with leaves, and otherwise 0.
            light, rig: Lighting in place of the scene's.
            shader: Your own WGSL.
            material: One for every slot, or a dictionary by the slots' names or indices.
            clip: A clip's name or index, or a `Playback`, for copies that have none of their own.
            pose: From `Model.pose`, in place of any clip.
            hide: The names of nodes or meshes to leave out.
        """
        own = _checks.key(key, "key")
        _look.state(self._native, own, model, placement, look, afresh=True)
        return Thing(self._native, own)

    def clear(self) -> None:
        """Takes out every thing, and keeps the camera, light and air."""
        self._native.clear()
        self._notes = ()

    def copy(self) -> Scene:
        """A scene that edits to this one, or to its batches, do not reach. They share their data."""
        scene = Scene(self._camera)
        scene._native, scene._notes = self._native.copy(), self._notes
        return scene

    def table_rows(self, key: str | int) -> NDArray[np.int64] | None:
        """For a batch that a scene file read from a table: the table's row for each of the batch's. Otherwise None.

        They differ where rows were skipped, or shared out by `model_by`.
        """
        return self._native.table_rows(self[key].key)

    def height_at(self, key: str | int, x: ArrayLike, z: ArrayLike) -> NDArray[np.float64]:
        """The height in metres of an object's top at each (x, z), for standing things on it. NaN where it is not."""
        points = np.stack(np.broadcast_arrays(floats(x, "x"), floats(z, "z")), axis=-1)
        flat = np.ascontiguousarray(points.reshape(-1, 2), np.float64)
        return self._snapshot().heights(self[key].key, flat).reshape(points.shape[:-1])

    def pick(self, origin: ArrayLike, direction: ArrayLike) -> Hit | None:
        """What a ray hits first, with no GPU. `Camera.ray` gives a pixel's. Scatters are not hit."""
        hit = self._snapshot().pick(_checks.vector(origin, "origin"), _checks.heading(direction, "direction"))
        return None if hit is None else Hit(**hit)

    def within(self, center: ArrayLike, radius: float) -> list[tuple[str | int, int]]:
        """The key and row of each object and batch instance that stands within `radius` metres of a point."""
        return list(self._snapshot().within(_checks.vector(center, "center"), not_negative(radius, "radius")))

    def _snapshot(self) -> _native.Snapshot:
        return self._native.snapshot(self.camera._native, self.time)

    def __getitem__(self, key: str | int) -> Thing:
        if key not in self:
            raise KeyError(f"the scene has no {key!r}{_checks.suggestion(key, self)}")
        return Thing(self._native, _checks.key(key, "key"))

    def __delitem__(self, key: str | int) -> None:
        self._native.remove(self[key].key)

    def __contains__(self, key: object) -> bool:
        return self._native.holds(_checks.key(key, "key"))

    def __iter__(self) -> Iterator[str | int]:
        return iter(self._native.keys())

    def __len__(self) -> int:
        return len(self._native)

    def __copy__(self) -> Scene:
        return self.copy()

    def __getstate__(self) -> tuple[Any, ...]:
        return self._native, self._camera, self._notes

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._native, self._camera, self._notes = state

    def __repr__(self) -> str:
        keys = self._native.keys()
        return f"<Scene of [{', '.join(map(repr, keys[:6]))}{f' and {len(keys) - 6:,} more' * (len(keys) > 6)}] at {self.time:g} s>"

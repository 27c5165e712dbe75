"""What is drawn."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _native
from ._arrays import floats, reals, shaped
from ._checks import PathLike, each, flag, index_among, of_type, optional
from ._meshes import model_of
from .light import Light
from .material import Material
from .notes import Note, warn_of


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return each(of_type(str))([names] if isinstance(names, str) else names, "names")


def _material(material: Material | None) -> Material:
    return Material() if material is None else of_type(Material)(material, "material")


class Model:
    """Meshes, materials, clips and levels of detail. It never changes: each `with_` method gives another.

    Make one with `load`, `builtin`, `from_arrays`, `from_trimesh` or `from_heights`. They build its levels of detail,
    which takes up to a few seconds. `save` keeps those in a file that loads at once.

    Attributes:
        lights: The lights of its glTF file, in its own space. `Light.carried_by` places one.
    """

    def __init__(self, native: _native.Model, lights: tuple[Light, ...] = ()) -> None:
        if not isinstance(native, _native.Model):
            raise TypeError("make a model with `Model.load`, `Model.builtin` or `Model.from_arrays`")
        self._native, self.lights = native, lights

    @classmethod
    def load(
        cls, path: PathLike | bytes, *, levels: bool = True, asset_root: PathLike | None = None
    ) -> Model:
        """Reads a glTF, GLB, OBJ, PLY or STL file, or a GeoTIFF of heights.

        Args:
            path: The file, or its bytes.
            levels: Whether to build levels of detail if the file has none.
            asset_root: A folder that it may read textures and buffers from, besides its own.
        """
        source = path if isinstance(path, bytes) else _checks.path(path, "path")
        root = optional(_checks.path)(asset_root, "asset_root")
        model = cls(*_native.Model.load(source, flag(levels, "levels"), root))
        warn_of(Note(model.name, "model", "warning", message) for message in model._facts["warnings"])
        return model

    @classmethod
    def builtin(cls, name: str) -> Model:
        """One of cube, sphere, quad, boulder, tree, conifer, grass, flower, figure, soldier and sword."""
        native = _native.Model.builtin(of_type(str)(name, "name"))
        if native is None:
            raise ValueError(f"there is no built-in model {name!r}; there are {', '.join(_native.BUILTINS)}")
        return cls(native)

    @classmethod
    def from_arrays(
        cls,
        vertices: ArrayLike,
        faces: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uv: ArrayLike | None = None,
        color: ArrayLike | None = None,
        colour: ArrayLike | None = None,
        material: Material | None = None,
        smooth: bool = False,
        levels: bool = True,
        name: str = "mesh",
    ) -> Model:
        """A model of one mesh. One at survey coordinates keeps the precision that it is given.

        Args:
            vertices: N × 3, in metres.
            faces: M × 3 or M × 4 indices, anticlockwise from the front. Left out, each three vertices are a triangle.
            normals: N × 3. Left out, the faces are flat, unless they are to be `smooth`.
            uv: N × 2, with (0, 0) at the top left of an image.
            color: N × 3 or N × 4, or one for all.
            material: Matt white if it is left out.
            levels: Whether to build levels of detail.
            name: What notes call it.
        """
        if color is not None and colour is not None:
            raise TypeError("give `color` or `colour`, not both")
        stated = colour if color is None else color
        model = cls(model_of(vertices, faces, normals, uv, stated, _material(material), smooth, str(name)))
        return model.with_levels() if levels else model

    @classmethod
    def from_trimesh(cls, mesh: Any, *, smooth: bool = False, levels: bool = True) -> Model:
        """From a `trimesh.Trimesh` or a `trimesh.Scene`, with its colours, materials and textures.

        Args:
            smooth: Whether to shade it by its vertex normals. Otherwise the faces are flat.
            levels: Whether to build levels of detail.
        """
        if not hasattr(mesh, "geometry") and not (hasattr(mesh, "faces") and hasattr(mesh, "visual")):
            raise TypeError(f"mesh must be a Trimesh or a trimesh Scene, not {type(mesh).__name__}")
        if hasattr(mesh, "geometry") or mesh.visual.kind == "texture":
            return cls.load(mesh.export(file_type="glb", include_normals=smooth), levels=levels)
        vertices, faces, normals = mesh.vertices, mesh.faces, mesh.vertex_normals if smooth else None
        color = mesh.visual.vertex_colors if mesh.visual.kind == "vertex" else None
        if mesh.visual.kind == "face":
            corners, faces, color = faces.ravel(), None, np.repeat(mesh.visual.face_colors, 3, axis=0)
            vertices, normals = vertices[corners], None if normals is None else normals[corners]
        material = Material(transparent=color is not None and bool((color[:, 3] < 255).any()))
        name = mesh.metadata.get("file_name", "trimesh")
        return cls.from_arrays(
            vertices, faces, normals=normals, color=color, material=material, levels=levels, name=name
        )

    @classmethod
    def from_heights(
        cls, heights: ArrayLike, spacing: ArrayLike = 1.0, *, material: Material | None = None
    ) -> Model:
        """Land from a grid of heights in metres, centred on the origin.

        Args:
            heights: Rows from -Z to +Z, each from -X to +X. One that is NaN or masked is a hole.
            spacing: Metres between points: one number, or one for X and one for Z.
            material: Its colour map is draped over the land, with its top at -Z.
        """
        grid = np.ascontiguousarray(shaped(reals(heights, "heights"), "heights", (None, None)), np.float32)
        steps = np.broadcast_to(shaped(floats(spacing, "spacing"), "spacing", (), (2,)), 2)
        return cls(_native.Model.of_heights(grid, steps.tolist(), _material(material)))

    def with_levels(
        self,
        levels: int = 0,
        *,
        tolerance: float | None = None,
        keep_leaves: bool = False,
        lock_borders: bool = False,
    ) -> Model:
        """The model with levels of detail. Asking again for the same ones is free.

        Args:
            levels: The most simpler versions to make. 0 goes as deep as pays.
            tolerance: The pixels of error at which a level takes over: usually 1.
            keep_leaves: Thins no leaves and refits nothing, so that no vertex moves.
            lock_borders: Keeps every vertex of open edges, so that tiles meet with no cracks.
        """
        most, pixels = _checks.word(levels, "levels"), optional(_checks.not_negative)(tolerance, "tolerance")
        return Model(
            self._native.with_levels(most, pixels, bool(keep_leaves), bool(lock_borders)), self.lights
        )

    def with_material(self, material: Material, slot: str | int | None = None) -> Model:
        """The model with another material in the slot with this name or index. Left out, in every slot."""
        native = self._native
        for index in range(len(self._facts["slots"])) if slot is None else [self._slot(slot)]:
            native = native.with_material(index, of_type(Material)(material, "material"))
        return Model(native, self.lights)

    def with_foot_at_origin(self) -> Model:
        """The model, moved so that the middle of the bottom of its bounds is where an instance's position puts it."""
        moved = Model(self._native.with_foot_at_origin())
        shift = moved.bounds[0] - self.bounds[0]
        moved.lights = tuple(
            it if it.position is None else it.replace(position=shift + it.position) for it in self.lights
        )
        return moved

    def without(self, names: str | Iterable[str]) -> Model:
        """The model without the nodes or meshes that have these names."""
        return Model(self._native.without(_names(names)), self.lights)

    def part_mask(self, names: str | Iterable[str]) -> int:
        """The bits that hide these nodes or meshes, for a batch's `hidden`."""
        return self._native.part_mask(_names(names))

    def pose(
        self,
        clip: str | int | None = None,
        time: float = 0.0,
        *,
        translations: Mapping[Any, ArrayLike] | None = None,
        rotations: Mapping[Any, ArrayLike] | None = None,
        scales: Mapping[Any, ArrayLike] | None = None,
        weights: Mapping[Any, ArrayLike] | None = None,
    ) -> _native.Pose:
        """A pose for a thing to hold: a clip at `time` seconds, or else the rest pose, with some nodes changed.

        Args:
            translations, rotations, scales, weights: By a node's name or index: three numbers, a quaternion
                (x, y, z, w), three numbers, and its morph targets' weights.
        """
        parts = [
            ("translations", translations, 3),
            ("rotations", rotations, 4),
            ("scales", scales, 3),
            ("weights", weights, None),
        ]
        nodes: dict[int, list[Any]] = {}
        for place, (name, values, length) in enumerate(parts):
            for node, value in (values or {}).items():
                numbers = shaped(floats(value, f"{name}[{node!r}]"), f"{name}[{node!r}]", (length,))
                if length == 4 and not numbers.any():
                    raise ValueError(f"rotations[{node!r}] has no length; (0, 0, 0, 1) is no turn")
                nodes.setdefault(index_among(self.nodes, node, "node"), [None] * 4)[place] = numbers.tolist()
        index = None if clip is None else index_among(self.clips, clip, "clip")
        return self._native.pose(
            index, _checks.number(time, "time"), [(node, *it) for node, it in nodes.items()]
        )

    def save(self, path: PathLike) -> None:
        """Writes a `.glb` with the model and its levels. The file is replaced whole or not at all."""
        self._native.save(_checks.path(path, "path"))

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return self._native.facts()

    def _slot(self, slot: Any) -> int:
        return index_among(self._facts["slots"], slot, "material")

    @property
    def name(self) -> str:
        """What notes call it."""
        return str(self._facts["name"])

    @property
    def triangles(self) -> int:
        """How many it has at full detail."""
        return self.levels[0]

    @property
    def levels(self) -> tuple[int, ...]:
        """The triangles of each level, the full mesh first."""
        return tuple(self._facts["levels"])

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The least and greatest corner of its box at rest: 2 × 3."""
        return np.array(self._native.bounds())

    @property
    def height(self) -> float:
        """Its size along Y. A `scale` of `metres / model.height` makes copies that tall."""
        return float(np.ptp(self.bounds[:, 1]))

    @property
    def materials(self) -> tuple[Material, ...]:
        """Its materials, by slot."""
        return self._native.materials()

    @property
    def clips(self) -> tuple[str, ...]:
        """The names of its clips, by index."""
        return tuple(self._facts["clips"])

    @property
    def durations(self) -> tuple[float, ...]:
        """The seconds that each clip lasts."""
        return tuple(self._facts["durations"])

    @property
    def nodes(self) -> tuple[str, ...]:
        """The names of its nodes, by index."""
        return tuple(self._facts["nodes"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._native == other._native

    def __hash__(self) -> int:
        return hash(self.levels)

    def __repr__(self) -> str:
        return f"<Model {self.name!r} of {self.triangles:,} triangles, in {len(self.levels)} level{'s' * (len(self.levels) > 1)}>"

"""Where copies of a model go: many, or one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _checks, _native
from ._arrays import column_names, reals, shaped, whole_numbers
from ._columns import NAMES, Columns, arrays_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _read(native: _native.Batch, column: str) -> NDArray[np.float64]:
    array = native.read(column)
    # Writing to a copy would do nothing, and say nothing.
    array.flags.writeable = False
    return array


class Batch:
    """Many instances of one model. A scene that it is placed in follows its edits, and uploads only those.

    Each argument is an array with a row for each instance, or one value for all. Any real dtype, order and strides
    will do, as will lists and pandas, Polars or Arrow columns. The batch keeps a copy.

    Args:
        positions: N × 3, in metres. Or N × 4 × 4 affine matrices, with the translation in the last column.
        dynamic: Whether most of it will be rewritten every frame. It changes only the speed.

    Keyword Args:
        x, y, z: The positions as separate columns. `y` is the height, and 0 if it is left out.
        scale: N sizes, or N × 3 along the model's own axes.
        yaw, pitch, roll: Radians about Y, X and Z. The roll is made first, and the yaw last.
        rotation: Instead, N × 4 quaternions (x, y, z, w), N × 3 × 3 matrices, or SciPy's `Rotation`.
        color: N × 3. It multiplies the materials' colours.
        tint: 0 to 1, between a material's two tints.
        wind_phase: Radians into the wind's cycle. Left out: a hash of its row, as in a table of placements.
        fade: The share of it that is drawn. 0 hides it.
        data: Up to four numbers, for a shader's `instance_data()`.
        hidden: The parts that it leaves out, as bits from `Model.part_mask`.
        clip: The index of a clip in `Model.clips`, or -1 for the thing's own. It resets the rest of these.
        clip_time, speed, clip_start, loop, blend_clip, blend_weight, next_clip, next_start, next_fade:
            As in a `Playback`.
    """

    def __init__(
        self, positions: ArrayLike | None = None, *, dynamic: bool = False, **columns: Unpack[Columns]
    ) -> None:
        self._native = _native.Batch.of(*arrays_of(positions, columns), _checks.flag(dynamic, "dynamic"))

    @classmethod
    def _of(cls, native: _native.Batch) -> Batch:
        batch = cls.__new__(cls)
        batch._native = native
        return batch

    @classmethod
    def from_table(cls, table: Any, *, dynamic: bool = False, **columns: Any) -> Batch:
        """From a pandas or Polars data frame, an Arrow table, a structured array or a dictionary.

        It reads each column that is named as one of `Batch`'s keywords is, in any letter case. A keyword here gives
        another heading, a list of headings, the values themselves, or None to leave that column out.

        >>> Batch.from_table({"east": [1, 2], "south": [5, 8], "yaw": [0.0, 1.5]}, x="east", z="south", scale=2)
        <Batch of 2>
        """
        headings = column_names(table)
        if headings is None:
            raise TypeError(
                f"table must have named columns, and a {type(table).__name__} has none; use `Batch`"
            )

        def values(wanted: Any) -> Any:
            if isinstance(wanted, (list, tuple)) and wanted and isinstance(wanted[0], str):
                return np.column_stack([values(heading) for heading in wanted])
            if not isinstance(wanted, str) or (wanted.startswith("#") and wanted not in headings):
                return wanted
            if wanted not in headings:
                raise KeyError(f"the table has no column {wanted!r}{_checks.suggestion(wanted, headings)}")
            return reals(table[wanted], f"column {wanted!r}")

        known = [*NAMES, "positions"]
        found = {str(heading).lower().replace("colour", "color"): heading for heading in headings}
        stated = _checks.keywords(columns, known)
        unwanted = "xyz" if "positions" in stated else ""
        chosen = {
            name: found[name] for name in known if name in found and name not in list(unwanted)
        } | stated
        return cls(dynamic=dynamic, **{name: values(wanted) for name, wanted in chosen.items()})

    def update(
        self,
        rows: ArrayLike | slice | None = None,
        positions: ArrayLike | None = None,
        **columns: Unpack[Columns],
    ) -> None:
        """Changes some columns of some rows. The rest stay as they are, and after an error all do.

        Args:
            rows: Row numbers, a slice, or a boolean for each of `rows`. None is all of them.
            positions, columns: As for `Batch`, with a row for each of those. Any of `yaw`, `pitch`, `roll` and
                `rotation` replaces the whole turn.
        """
        chosen = None if rows is None else self._chosen(rows)
        _, arrays = arrays_of(positions, columns, len(self) if chosen is None else len(chosen))
        self._native.update(chosen, arrays)

    def append(self, positions: ArrayLike | None = None, **columns: Unpack[Columns]) -> NDArray[np.int64]:
        """Adds instances, given as for `Batch`, and returns their rows. Those of removed ones are used again."""
        return self._native.append(*arrays_of(positions, columns))

    def remove(self, rows: ArrayLike | slice) -> None:
        """Takes out the rows that `update` would choose. Every other instance keeps its row number."""
        self._native.remove(self._chosen(rows))

    def _chosen(self, rows: ArrayLike | slice) -> NDArray[np.uintp]:
        if isinstance(rows, slice):
            return self.rows[rows].astype(np.uintp)
        array = shaped(np.atleast_1d(reals(rows, "rows")), "rows", (None,))
        if array.dtype == bool:
            array = self.rows[shaped(array, "a mask of rows", (len(self),))]
        array = whole_numbers(array, "rows", -(2**62), 2**62).astype(np.int64)
        if (is_from_end := array < 0).any():
            array[is_from_end] = self.rows[array[is_from_end]]
        return array.astype(np.uintp)

    def copy(self) -> Batch:
        """A batch that edits to this one do not reach. It costs nothing until either is edited."""
        return self._of(self._native.copy())

    @property
    def dynamic(self) -> bool:
        """Whether it is built to be rewritten every frame."""
        return self._native.is_dynamic()

    @property
    def rows(self) -> NDArray[np.int64]:
        """The row numbers, in the order of the arrays below: 0 to N - 1, until some are removed."""
        return self._native.rows()

    @property
    def positions(self) -> NDArray[np.float64]:
        """N × 3, in metres. Like the arrays below it is a read-only copy: use `update`."""
        return _read(self._native, "position")

    @property
    def scale(self) -> NDArray[np.float64]:
        """N × 3. A mirrored instance is negative in X."""
        return _read(self._native, "scale")

    @property
    def rotation(self) -> NDArray[np.float64]:
        """N × 4 quaternions: x, y, z, w."""
        return _read(self._native, "quaternion")

    @property
    def matrices(self) -> NDArray[np.float64]:
        """N × 4 × 4, from the model to the world."""
        return _read(self._native, "matrix").reshape(-1, 4, 4)

    @property
    def color(self) -> NDArray[np.float64]:
        """N × 3, in linear RGB."""
        return _read(self._native, "color")

    colour = color

    def __len__(self) -> int:
        return len(self._native)

    def __copy__(self) -> Batch:
        return self.copy()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Batch) and self._native.equals(other._native)

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,}>"


class Instance:
    """One copy of a model, which never changes.

    Args:
        position: Three numbers, in metres, or a 4 × 4 affine matrix.
        columns: Any keyword of `Batch`, with one value.
    """

    def __init__(self, position: ArrayLike | None = None, **columns: Unpack[Columns]) -> None:
        if position is not None or "x" not in columns:
            place = reals((0, 0, 0) if position is None else position, "position")
            position = shaped(place, "position", (3,), (4, 4), advice="; for many copies, use `Batch`")[None]
        self._native = _native.Batch.of(*arrays_of(position, {"wind_phase": 0} | dict(columns), 1), False)

    @classmethod
    def _of(cls, native: _native.Batch) -> Instance:
        instance = cls.__new__(cls)
        instance._native = native
        return instance

    @property
    def position(self) -> NDArray[np.float64]:
        """In metres."""
        return _read(self._native, "position").reshape(3)

    @property
    def matrix(self) -> NDArray[np.float64]:
        """4 × 4, from the model to the world."""
        return _read(self._native, "matrix").reshape(4, 4)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and self._native.equals(other._native)

    def __hash__(self) -> int:
        return hash(tuple(self.position))

    def __repr__(self) -> str:
        return "<Instance at ({:.10g}, {:.10g}, {:.10g})>".format(*self.position)

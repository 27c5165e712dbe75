"""What Throng could not do, and the warnings that say so."""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from types import FrameType


@dataclass(frozen=True)
class Note:
    """One thing that was wrong.

    Attributes:
        subject: What was asked for: a key, a file's path, or a part of the scene such as "camera".
        kind: A stable word to match on, such as "missing_clip".
        severity: "warning" if it is drawn all the same, or "error" if it is not in the picture.
        message: The cause, and what to do about it.
    """

    subject: str
    kind: str
    severity: str
    message: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.message}"


class NoteWarning(UserWarning):
    """A note, as a warning."""

    @property
    def note(self) -> Note:
        """The note itself."""
        note: Note = self.args[0]
        return note


class NotDrawnWarning(NoteWarning):
    """Something that was asked for is not in the picture."""


def warn_of(notes: Iterable[Note]) -> None:
    """Warns from the nearest line outside this package."""
    for note in notes:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        kind = NotDrawnWarning if note.severity == "error" else NoteWarning
        warnings.warn(kind(note), stacklevel=level)

"""Which clips a thing plays, and when."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from . import _checks
from ._checks import Key, optional
from ._value import Value


@dataclass(frozen=True, repr=False)
class Playback(Value):
    """A clip stands at `clip_time + speed * (scene.time - clip_start)` seconds, so playing uploads nothing.

    Attributes:
        clip: Its name or index.
        clip_time: Seconds into it at its start.
        speed: Seconds of clip for each second of the scene's time.
        clip_start: The scene's time at its start.
        loop: If False, the last clip plays once and holds its last pose.
        blend_clip, blend_weight: A second clip on the same clock, and its share.
        next_clip, next_start, next_fade: A clip to fade to, the scene's time when that begins, and its seconds.
    """

    clip: Key
    _: KW_ONLY
    clip_time: float = 0.0
    speed: float = 1.0
    clip_start: float = 0.0
    loop: bool = True
    blend_clip: Annotated[str | int | None, optional(_checks.key)] = None
    blend_weight: Annotated[float, _checks.share] = 0.5
    next_clip: Annotated[str | int | None, optional(_checks.key)] = None
    next_start: float = 0.0
    next_fade: Annotated[float, _checks.not_negative] = 0.2

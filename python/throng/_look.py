"""The keyword arguments of a placed thing, as the native module takes them."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from . import _checks, _native
from ._checks import choice, flag, index_among, not_negative, of_type, optional
from .batch import Batch, Instance
from .light import Light, Rig
from .material import Material
from .model import Model
from .playback import Playback
from .rules import Scatter, Socket
from .shader import Shader


class Look(TypedDict, total=False):
    """`Scene.place` says what each is."""

    color: _checks.Color
    colour: _checks.Color
    category: str | int | None
    visible: bool
    casts_shadows: bool
    casts_only: bool
    receives_shadows: bool
    hides_sky: bool
    range: float | None
    tolerance: float | None
    fade: float | None
    level: int | None
    blend: Literal["opaque", "transparent", "additive"]
    opacity: float
    billboard: Literal["facing", "upright"] | bool | None
    sway: float | None
    light: Light | None
    rig: Rig | None
    shader: Shader | None
    pose: _native.Pose | None
    material: Material | Mapping[Any, Material] | None
    clip: str | int | Playback | None
    hide: str | Iterable[str]


def _billboard(value: Any, name: str) -> str | None:
    return (
        None
        if value in (None, False)
        else choice("facing", "upright")("facing" if value is True else value, name)
    )


CHECKS: dict[str, _checks.Check[Any]] = {
    "color": _checks.color,
    "category": optional(_checks.key),
    "visible": flag,
    "casts_shadows": flag,
    "casts_only": flag,
    "receives_shadows": flag,
    "hides_sky": flag,
    "range": optional(_checks.positive),
    "tolerance": optional(not_negative),
    "fade": optional(not_negative),
    "level": optional(lambda value, name: min(_checks.word(value, name), 255)),
    "blend": choice("opaque", "transparent", "additive"),
    "opacity": _checks.share,
    "billboard": _billboard,
    "sway": optional(not_negative),
    "light": optional(of_type(Light)),
    "rig": optional(of_type(Rig)),
    "shader": optional(of_type(Shader)),
    "pose": optional(of_type(_native.Pose)),
}
NAMES = [*CHECKS, "material", "clip", "hide"]


def _materials(value: Any, model: Model) -> list[tuple[int, Material]]:
    if not isinstance(value, Mapping):
        value = {} if value is None else dict.fromkeys(range(len(model._facts["slots"])), value)
    return [(model._slot(slot), of_type(Material)(material, "material")) for slot, material in value.items()]


def _player(value: Any, model: Model) -> Instance:
    """An instance that plays it."""
    if value is None:
        return Instance()
    columns = dict(vars(value if isinstance(value, Playback) else Playback(value)))
    for name in ("clip", "blend_clip", "next_clip"):
        columns[name] = -1 if columns[name] is None else index_among(model.clips, columns[name], "clip")
    return Instance(**columns)


def _placement(value: Any) -> tuple[str, Any]:
    if isinstance(value, (Scatter, Socket)):
        return type(value).__name__.lower(), value
    if isinstance(value, Batch):
        return "batch", value._native
    return "one", (value if isinstance(value, Instance) else Instance(value))._native


def state(
    scene: _native.Scene, key: str | int, model: Model, placement: Any, look: Any, *, afresh: bool
) -> None:
    """Places a thing, or changes one. Nothing changes unless all of it is sound."""
    if not isinstance(model, Model):
        raise TypeError(
            f"model must be a Model, not {type(model).__name__}; see `Model.load` and `Model.builtin`"
        )
    given = _checks.keywords(look, NAMES)
    changes = {name: CHECKS[name](value, name) for name, value in given.items() if name in CHECKS}
    if "material" in given:
        changes["material"] = _materials(given["material"], model)
    player = _player(given["clip"], model)._native if "clip" in given else None
    shown = model.without(given["hide"]) if "hide" in given else model
    where = _placement(placement) if afresh or placement is not None else None
    scene.state(key, shown._native, where, changes, player, afresh)

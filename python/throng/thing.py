"""One entry of a scene."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from . import _checks, _look, _native
from .batch import Batch, Instance
from .model import Model
from .rules import Scatter, Socket

if TYPE_CHECKING:
    from typing_extensions import Unpack

Placement: TypeAlias = Batch | Instance | Scatter | Socket | ArrayLike


class Thing:
    """A view of what a scene holds under one key, from `Scene.place` or `scene[key]`.

    Each keyword of `Scene.place` but `hide` is an attribute, to read or to set: `scene["forest"].visible = False`.
    Reading `clip` gives the clip's name, and `material` a dictionary by slot.
    """

    _scene: _native.Scene
    _key: str | int

    def __init__(self, scene: _native.Scene, key: str | int) -> None:
        vars(self).update(_scene=scene, _key=key)

    @property
    def key(self) -> str | int:
        """Its name in the scene, in notes and in labels."""
        return self._key

    @property
    def model(self) -> Model:
        """What is drawn."""
        return Model(self._scene.model(self._key))

    @model.setter
    def model(self, model: Model) -> None:
        self.update(model=model)

    @property
    def placement(self) -> Batch | Instance | Scatter | Socket:
        """Where its copies go. The scene follows edits to a batch that is got from here."""
        kind, value = self._scene.placement(self._key)
        placement: Batch | Instance | Scatter | Socket
        placement = Batch._of(value) if kind == "batch" else Instance._of(value) if kind == "one" else value
        return placement

    @placement.setter
    def placement(self, placement: Placement) -> None:
        self.update(placement=placement)

    def update(
        self, *, model: Model | None = None, placement: Placement | None = None, **look: Unpack[_look.Look]
    ) -> None:
        """Changes any of the arguments of `Scene.place`, and keeps the rest."""
        _look.state(
            self._scene, self._key, self.model if model is None else model, placement, look, afresh=False
        )

    def __getattr__(self, name: str) -> Any:
        spelt = name.replace("colour", "color")
        if spelt not in _look.NAMES or spelt == "hide":
            raise AttributeError(f"a thing has no attribute {name!r}{_checks.suggestion(name, _look.NAMES)}")
        value = self._scene.look(self._key)[spelt]
        if spelt == "clip" and value is not None:
            return dict(enumerate(self.model.clips)).get(value) or value
        return dict(value) if spelt == "material" else value

    def __setattr__(self, name: str, value: Any) -> None:
        if name.replace("colour", "color") not in ("model", "placement", *_look.NAMES):
            raise AttributeError(f"a thing has no {name!r} to set{_checks.suggestion(name, _look.NAMES)}")
        self.update(**{name: value})

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_look.CHECKS, "material", "clip"]

    def __repr__(self) -> str:
        if not self._scene.holds(self._key):
            return f"<Thing {self._key!r}, removed>"
        return f"<Thing {self._key!r}: {self.model!r} at {self.placement!r}>"

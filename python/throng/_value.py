"""Frozen dataclasses whose fields are checked by their annotations, and answer to both spellings of colour."""

import dataclasses
import functools
import inspect
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ._checks import Check, Color, Key, color, flag, key, keywords, number

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")


class Value:
    """Something that is stated whole and never changes."""

    # For the fields that are not `Annotated` with a check of their own.
    _checks_by_type: ClassVar[dict[Any, Check[Any]]] = {bool: flag, float: number, Color: color, Key: key}

    if TYPE_CHECKING:
        __dataclass_fields__: "ClassVar[dict[str, dataclasses.Field[Any]]]"

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            own = getattr(field.type, "__metadata__", None)
            check = own[-1] if own else self._checks_by_type[field.type]
            object.__setattr__(self, field.name, check(getattr(self, field.name), field.name))

    def replace(self, **changes: Any) -> "Self":
        """A copy with other values for some of its fields."""
        return dataclasses.replace(self, **keywords(changes, vars(self)))

    def __repr__(self) -> str:
        shown = (field for field in dataclasses.fields(self) if field.repr)
        stated = (field.name for field in shown if not _is_default(field, getattr(self, field.name)))
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in stated)})"


def _is_default(field: "dataclasses.Field[Any]", value: Any) -> bool:
    return field.default is not dataclasses.MISSING and bool(value == field.default)


def both_spellings(cls: type[T]) -> type[T]:
    """Lets a dataclass be given, and asked for, `colour` wherever it has `color`."""
    init: Callable[..., None] = cls.__init__
    signature = inspect.signature(init)
    names = list(signature.parameters)

    @functools.wraps(init)
    def spelt(self: T, /, *arguments: Any, **given: Any) -> None:
        init(self, *arguments, **keywords(given, names))

    aliases = []
    for name in (name for name in names if "color" in name):
        alias = name.replace("color", "colour")
        setattr(cls, alias, property(operator.attrgetter(name), doc=f"The same as `{name}`."))
        aliases.append(signature.parameters[name].replace(name=alias, kind=inspect.Parameter.KEYWORD_ONLY))
    spelt.__signature__ = signature.replace(parameters=[*signature.parameters.values(), *aliases])  # type: ignore[attr-defined]
    cls.__init__ = spelt  # type: ignore[method-assign,assignment]
    return cls

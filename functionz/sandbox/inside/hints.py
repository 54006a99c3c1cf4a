"""Reading live annotations. This imports neither pydantic, NumPy nor pandas."""

from __future__ import annotations

import sys
import types
import typing
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, get_args, get_origin

_WRAPPERS = (Annotated, typing.Required, typing.NotRequired, typing.Final)


def resolved(annotation: Any, scope: dict[str, Any]) -> Any:
    """With what is written as text looked up. One that cannot be, or is missing, allows anything."""
    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    try:
        return typing.get_type_hints(holder, scope)["it"]
    except Exception:
        return Any


def members(annotation: Any) -> list[Any]:
    """The types that an annotation allows, without the unions, aliases and notes around them."""
    origin = get_origin(annotation)
    if origin in (typing.Union, types.UnionType):
        return [member for item in get_args(annotation) for member in members(item)]
    if origin in _WRAPPERS:
        return members(get_args(annotation)[0])
    if not isinstance(annotation, type):
        meant = getattr(annotation, "__supertype__", None) or getattr(annotation, "__value__", None)
        return members(meant) if meant else [annotation]
    return [annotation]


def class_of(member: Any) -> type:
    kind = get_origin(member) or member
    return kind if isinstance(kind, type) and kind is not Any else object


def classes_in(annotation: Any, depth: int = 0) -> Iterator[type]:
    """At any level of its collections, but not in the fields of a record."""
    for member in members(annotation) if depth < 10 else ():
        yield (kind := class_of(member))
        for part in fields_of(kind).values() if is_typed_dict(kind) else get_args(member):
            yield from classes_in(part, depth + 1)


def fields_of(kind: type) -> dict[str, Any]:
    if is_a(kind, "pydantic", "BaseModel"):
        return {name: field.annotation for name, field in kind.model_fields.items()}  # type: ignore[attr-defined]
    try:
        return typing.get_type_hints(kind)
    except NameError:
        return {}


def is_a(kind: type, module: str, name: str) -> bool:
    """`issubclass` without the import: no annotation names a class whose module is not loaded."""
    return issubclass(kind, getattr(sys.modules.get(module), name, ()))


def is_typed_dict(kind: type) -> bool:
    return hasattr(kind, "__required_keys__")


def is_record(kind: type) -> bool:
    return hasattr(kind, "__dataclass_fields__") or is_a(kind, "pydantic", "BaseModel")


def is_array(kind: type) -> bool:
    return is_a(kind, "numpy", "ndarray") or any(
        is_a(kind, "pandas", name) for name in ("DataFrame", "Series")
    )


def plain_forms(kind: type) -> tuple[type, ...]:
    """What JSON has in place of this class. Empty for one that is not rebuilt."""
    if issubclass(kind, Enum):
        return tuple({type(member.value) for member in kind})
    if is_record(kind):
        return (dict,)
    if is_array(kind):
        return (list,) if is_a(kind, "numpy", "ndarray") else (list, dict)
    if issubclass(kind, (tuple, set, frozenset)):
        return (list,)
    if issubclass(kind, (Decimal, timedelta)):
        return (float, str)
    as_text = is_a(kind, "pathlib", "PurePath") or is_a(kind, "uuid", "UUID")
    return (str,) if as_text or issubclass(kind, (date, time)) else ()

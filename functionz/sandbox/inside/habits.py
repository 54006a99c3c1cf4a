"""Whether code was written for a class that it annotates, or for the plain data that stands for it.

The annotation is followed unless the code's own use contradicts it. `p["x"]` works only on a dataclass's
dict, so that code gets the dict. This goes by the code alone, never by an argument's value.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, get_args

from functionz.sandbox.inside import hints

if TYPE_CHECKING:
    from functionz.core.source.trails import Path, Use


class _Own:
    """An object that the code made itself, such as an enum's member."""


_WRITTEN = {f"={kind.__name__}": kind for kind in (str, int, float, list, type(None))} | {"=object": _Own}


class Habit(Enum):
    PLAIN = auto()
    """It works on the plain data, and on the class fails or is never true."""
    TYPED = auto()
    """The other way round."""
    EITHER = auto()
    """It works on both, perhaps with different results."""


def habits(annotations: Mapping[str, Any], uses: Iterable[Use]) -> dict[type, set[Habit]]:
    """What the uses show of each class. One decision serves a class, since its values meet each other."""
    found: dict[type, set[Habit]] = {}
    for path, what, detail in uses:
        members = _at(path, annotations)
        kinds = [hints.class_of(member) for member in members]
        others = list(map(hints.class_of, _at(detail, annotations))) if isinstance(detail, tuple) else []
        shown = {kind: _habit(kind, what, str(detail), others) for kind in kinds if hints.plain_forms(kind)}
        if what == "json":
            inner = (kind for member in members for kind in hints.classes_in(member))
            shown = {kind: Habit.PLAIN for kind in inner if not issubclass(kind, (str, int, tuple))}
        elif len(set(kinds) - {type(None)}) > 1:  # it may be meant for another member of the union
            continue
        elif not members and (rows := _rows_at(path, annotations)) and _needs_a_dict(what, str(detail)):
            shown = {rows: Habit.PLAIN}
        for kind, habit in shown.items():
            found.setdefault(kind, set()).update([habit] if habit else [])
    return found


def left_plain(found: Mapping[type, set[Habit]]) -> set[type]:
    return {kind for kind, shown in found.items() if Habit.PLAIN in shown or shown == {Habit.EITHER}}


def _habit(kind: type, what: str, detail: str, others: list[type]) -> Habit | None:
    forms = hints.plain_forms(kind)
    if what in ("has", "calls"):
        typed, plain = _offers(kind, detail, what), any(hasattr(form, detail) for form in forms)
        return None if typed == plain else Habit.TYPED if typed else Habit.PLAIN
    if what == "subscript":
        if hints.is_a(kind, "pandas", "DataFrame"):
            return {"int": Habit.PLAIN, "str": Habit.TYPED}.get(detail)
        return None if hasattr(kind, "__getitem__") and not _is_bare_enum(kind) else Habit.PLAIN
    if what in ("is", "type"):
        if what == "type" or detail == kind.__name__:
            return Habit.TYPED
        return Habit.EITHER if issubclass(kind, forms) else _if(detail in [form.__name__ for form in forms])
    if what == "truth":
        return _if(hints.is_array(kind))
    if what == "order":
        return _if(issubclass(kind, Enum) and not issubclass(kind, forms))
    if what == "joins":
        return Habit.EITHER if hints.is_array(kind) else None
    if what == "pandas":
        return Habit.TYPED if hints.is_array(kind) else None
    if what == "text":  # or handed to code that knows nothing of the enum
        return Habit.EITHER if issubclass(kind, Enum) else None
    if what == "handed":  # to a stored function, which gets a Decimal as it is
        return Habit.EITHER if kind is Decimal else None
    return _beside(kind, forms, others, in_arithmetic=what == "sums")


def _beside(kind: type, forms: tuple[type, ...], others: list[type], *, in_arithmetic: bool) -> Habit | None:
    """What comparing or combining it with one of `others` shows. With none, that could be anything."""
    unknown = not others or object in others
    if _Own in others:
        return Habit.TYPED
    if kind is Decimal:
        if float in others:
            return Habit.PLAIN if in_arithmetic else Habit.EITHER
        return Habit.EITHER if unknown and in_arithmetic else None
    if hints.is_array(kind) or issubclass(kind, forms):
        return None
    if issubclass(kind, Enum) and (unknown or in_arithmetic):
        return Habit.EITHER
    return _if(any(form in others for form in forms))


def _if(plain: bool) -> Habit | None:
    return Habit.PLAIN if plain else None


def _offers(kind: type, name: str, how: str) -> bool:
    if hints.is_record(kind) and (name in hints.fields_of(kind) or name == "__iter__"):
        return how == "has" and name != "__iter__"  # a pydantic model iterates, but not as its dict does
    # Not `getattr`, which also finds what an enum's metaclass offers.
    found = [vars(base)[name] for base in kind.__mro__ if name in vars(base)]
    return bool(found) and (how == "has" or callable(found[0]) or isinstance(found[0], classmethod))


def _is_bare_enum(kind: type) -> bool:
    return issubclass(kind, Enum) and not issubclass(kind, str)


def _needs_a_dict(what: str, detail: str) -> bool:
    return (what, detail) == ("subscript", "str") or detail in ("get", "items", "keys", "values")


def _rows_at(path: Path, annotations: Mapping[str, Any]) -> type | None:
    """The frame that `path` iterates over. That gives its columns' names, where plain data gives rows."""
    kinds = map(hints.class_of, _at(path[:-1], annotations) if path[1:] and path[-1] == "*" else ())
    return next((kind for kind in kinds if hints.is_a(kind, "pandas", "DataFrame")), None)


def _at(path: Path, annotations: Mapping[str, Any]) -> list[Any]:
    """The types that the value at `path` may have. Empty when nothing says."""
    root = _WRITTEN.get(path[0]) or annotations.get(path[0])
    members = hints.members(root) if root is not None else []
    for step in path[1:]:
        members = [
            inner for member in members for part in _parts(member, step) for inner in hints.members(part)
        ]
    return members


def _parts(member: Any, step: str) -> Iterable[Any]:
    kind, arguments = hints.class_of(member), [item for item in get_args(member) if item is not ...]
    if step == "/":
        return [float if kind is int else member]
    if step.startswith("+") or hints.is_array(kind):
        return ()
    if hints.is_typed_dict(kind):
        return [field for name, field in hints.fields_of(kind).items() if step in ("[]", f"[{name}")]
    if issubclass(kind, Mapping):
        return arguments[:1] if step == "*" else arguments[1:]
    return arguments[int(step[1:]) :][:1] if step[1:].isdigit() and arguments[1:] else arguments

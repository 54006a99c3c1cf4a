"""Walking and rewriting a term tree. A term's parts are found through its dataclass fields."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import Any

from functionz.core import limits
from functionz.core.errors import TooLarge
from functionz.core.grants import Grants
from functionz.core.term import Ref, Term


class Shared:
    """State that several parts of a term may hold, such as a channel. It stays one object when stored."""


def children(term: Term) -> list[Term]:
    """The terms directly inside `term`."""
    found: list[Term] = []
    seen: set[int] = set()
    waiting = _parts(term)[::-1]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Term):
            found.append(part)
        elif id(part) not in seen:
            seen.add(id(part))
            waiting += _parts(part)[::-1]
    return found


def walk(term: Term) -> Iterator[Term]:
    """`term` and every term inside it, once each, parents first."""
    return (part for part in _everything(term) if isinstance(part, Term))


def references(term: Term) -> tuple[str, ...]:
    """The records that `term` calls, as it names them."""
    return tuple(sorted({node.name for node in walk(term) if isinstance(node, Ref)}))


def reach(term: Term) -> Grants:
    """The files, hosts, commands and variables that `term` uses itself, and not through a record.

    Any part may have a `reaches` method, a term or not: a model's settings do, and a folder of documents.
    """
    reaching = (part for part in _everything(term) if hasattr(type(part), "reaches"))
    return Grants(frozenset(item for part in reaching for item in part.reaches().items))


def rewrite(term: Term, change: Callable[[Term], Term]) -> Term:
    """`term` with `change` applied to every node, children first. What does not change is not copied."""
    done: dict[int, Any] = {}

    def visit(value: Any, depth: int) -> Any:
        if id(value) not in done:
            if depth > 4 * limits.TERM_DEPTH:  # a term's level is a few levels of fields and containers
                raise too_deep()
            old = _parts(value)
            new = [visit(part, depth + 1) for part in old]
            rebuilt = value if all(a is b for a, b in zip(old, new, strict=True)) else _rebuilt(value, new)
            done[id(value)] = change(rebuilt) if isinstance(rebuilt, Term) else rebuilt
        return done[id(value)]

    result: Term = visit(term, 0)
    return result


def too_deep() -> TooLarge:
    return TooLarge(
        f"The term is nested more than {limits.TERM_DEPTH} levels deep, or contains itself.",
        hint="Save a part of it under a name, and refer to that.",
    )


def _everything(term: Term) -> Iterator[Any]:
    seen: dict[int, Any] = {}  # which holds each part, so that its id stays taken
    waiting: list[Any] = [term]
    while waiting:
        if id(part := waiting.pop()) not in seen:
            seen[id(part)] = part
            yield part
            waiting += _parts(part)[::-1]


def _parts(value: Any) -> list[Any]:
    if isinstance(value, (Shared, type)):
        return []
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value) if field.init]
    if isinstance(value, Mapping):
        return list(value.values())
    return list(value) if isinstance(value, (tuple, list)) else []


def _rebuilt(value: Any, parts: list[Any]) -> Any:
    if isinstance(value, Mapping):
        return dict(zip(value, parts, strict=True))
    if isinstance(value, (tuple, list)):
        return tuple(parts) if isinstance(value, tuple) else parts
    twin = copy.copy(value)
    for name in list(getattr(twin, "__dict__", ())):
        if isinstance(getattr(type(twin), name, None), cached_property):
            del twin.__dict__[name]
    for field, part in zip((field for field in fields(value) if field.init), parts, strict=True):
        object.__setattr__(twin, field.name, part)
    return twin

"""How one result differs from another, in a line."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.files.kept import OUTPUTS
from functionz.registry.agreement import agrees

_SHOWN = 6
_ABSENT: Any = object()
_Table = list[dict[Any, Any]]


def what_changed(before: Any, after: Any) -> str:
    if _are_alike(before, after):
        return "This answer is the same as before."
    changes = list(_differences("", before, after)) or ["the order of the rows"]
    more = f"; and {len(changes) - _SHOWN:,} more" if len(changes) > _SHOWN else ""
    return f"Changed: {'; '.join(changes[:_SHOWN])}{more}."


def _differences(place: str, before: Any, after: Any) -> Iterator[str]:
    if _is_table(before) and _is_table(after):
        yield from _table_differences(place, before, after)
    elif isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences(f"{place}{key} ", before.get(key, _ABSENT), after.get(key, _ABSENT))
    elif before is _ABSENT or after is _ABSENT:
        yield f"{place}is {'new' if before is _ABSENT else 'gone'}"
    elif _are_alike(before, after):
        return
    elif (name := _written_name(before)) and name == _written_name(after):
        yield f"{name} is written anew"
    elif isinstance(before, list) and isinstance(after, list) and _shown(before) == _shown(after):
        yield from _differences(place, _numbered("item", before), _numbered("item", after))
    else:
        yield f"{place}{_shown(before)} → {_shown(after)}"


def _table_differences(place: str, before: _Table, after: _Table) -> Iterator[str]:
    """A column that came or went is named once. Rows go by the first that stayed, if it tells them apart."""
    old, new = ({column: None for row in table for column in row} for table in (before, after))
    yield from _differences(f"{place}column ", old, new)
    if not (shared := [column for column in old if column in new]):
        return
    tables = [[{name: row.get(name) for name in shared} for row in table] for table in (before, after)]
    keyed = [{as_text(row[shared[0]]): row for row in table} for table in tables]
    if list(map(len, keyed)) != list(map(len, tables)):
        keyed = [_numbered("row", table) for table in tables]
    yield from _differences(place, *keyed)


def _are_alike(one: Any, other: Any) -> bool:
    return agrees(one, other) and agrees(other, one)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) and row for row in value)


def _numbered(noun: str, items: list[Any]) -> dict[str, Any]:
    return {f"{noun} {number}": item for number, item in enumerate(items, 1)}


def _written_name(value: Any) -> str:
    """Of a file that a function wrote. Its folder is named after its content, which tells nobody anything."""
    parts = PurePath(value).parts if isinstance(value, str) else ()
    return parts[-1] if parts[-3:-2] == (OUTPUTS,) else ""


def _shown(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else shorten(as_text(value), 60)

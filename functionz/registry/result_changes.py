"""How one result differs from another, in a line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.registry.agreement import agrees

_SHOWN = 6
_ABSENT: Any = object()


def what_changed(before: Any, after: Any) -> str:
    if agrees(before, after) and agrees(after, before):
        return "This answer is the same as before."
    changes = list(_differences("", before, after)) or ["the order of the rows"]
    more = f"; and {len(changes) - _SHOWN:,} more" if len(changes) > _SHOWN else ""
    return f"Changed: {'; '.join(changes[:_SHOWN])}{more}."


def _differences(place: str, before: Any, after: Any) -> Iterator[str]:
    old, new = _by_key(before), _by_key(after)
    if old is not None and new is not None:
        for key in old | new:
            yield from _differences(f"{place}{key} ", old.get(key, _ABSENT), new.get(key, _ABSENT))
    elif before is _ABSENT or after is _ABSENT:
        yield f"{place}is {'new' if before is _ABSENT else 'gone'}"
    elif not (agrees(before, after) and agrees(after, before)):
        yield f"{place}{_shown(before)} → {_shown(after)}"


def _by_key(value: Any) -> dict[Any, Any] | None:
    """A dict, or a table by its first column where that tells its rows apart."""
    if isinstance(value, list) and value and all(isinstance(row, dict) and row for row in value):
        rows = {as_text(next(iter(row.values()))): row for row in value}
        return rows if len(rows) == len(value) else {f"row {n}": row for n, row in enumerate(value, 1)}
    return value if isinstance(value, dict) else None


def _shown(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else shorten(as_text(value), 60)

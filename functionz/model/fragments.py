"""Putting together the streamed pieces of fields that we do not know. A signature covers the whole."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any

_LABELS = frozenset({"type", "id", "format", "role", "name", "status"})
_PROSE = frozenset({"text", "summary", "thinking", "content"})


def gather(whole: dict[str, Any], piece: Mapping[str, Any], known: Container[str] = ()) -> None:
    """Add to `whole` the fields of `piece` that hold something and are not `known`."""
    for key, value in piece.items():
        if key not in known and value not in (None, "", [], {}):
            whole[key] = _merged(key, whole.get(key), value)


def _merged(key: str, old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        gather(old, new)
        return old
    if isinstance(new, list):
        items = old if isinstance(old, list) else []
        for place, item in enumerate(new):
            if place == 0 and items and _continues(items[-1], item):
                gather(items[-1], item)
            else:
                items.append(item)
        return items
    # Some servers send a value again with every chunk. Only in prose is a repeat a further piece.
    if isinstance(old, str) and isinstance(new, str) and key not in _LABELS and (key in _PROSE or new != old):
        return old + new
    return new


def _continues(last: Any, item: Any) -> bool:
    if not (isinstance(last, dict) and isinstance(item, dict)):
        return False
    if any(
        last.get(key) != item[key]
        for key in ("index", "type", "id")
        if None not in (last.get(key), item.get(key))
    ):
        return False
    if last.get("signature") and any(map(item.get, _PROSE)):  # a signature closes its block
        return False
    return last == item or not _PROSE.isdisjoint(last)

"""Observing JSON: the values that lie inside its objects, and whether it is only one page of a list."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from functionz.files.columns import Meaning
from functionz.files.observe.columns import seen_column
from functionz.files.observe.observations import SeenColumn
from functionz.files.rows import fold

_LEAVES, _COLUMNS, _FEWEST = 200_000, 30, 3
_TYPES = {int: "float", float: "float", bool: "bool", str: "text"}
_MORE = re.compile(r"(?:.*odata)?(?:has(?:more|next)|next)(?:page|records)?(?:token|cursor|link|ur[il])?")


def nested_columns(document: Any, named: Collection[str], path: tuple[str, ...] = ()) -> Iterator[SeenColumn]:
    """One for each key that the code names and that recurs, such as plan.amount."""
    found: dict[tuple[str, ...], list[Any]] = defaultdict(list)
    for place, value in islice(_leaves(document, named, path), _LEAVES):
        found[place].append(value)
    for place, values in islice(found.items(), _COLUMNS):
        if len(values) >= _FEWEST and place != path:
            filled = [value for value in values if value not in (None, "")]
            kind, *others = {_TYPES.get(type(value), "json") for value in filled} or {""}
            meaning = Meaning("json" if others else kind)
            yield seen_column(".".join(place), meaning, Counter(filled), len(filled), len(values))


def next_page(document: Any, depth: int = 2) -> str:
    """The key, outside any list, by which an API says that it has more to give."""
    for key, value in document.items() if isinstance(document, dict) and depth else ():
        if value and _MORE.fullmatch(re.sub(r"[\W_]", "", key).lower()):
            return str(key)
        if inner := next_page(value, depth - 1):
            return inner
    return ""


def _leaves(
    value: Any, named: Collection[str], path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """A key that the code does not name, such as an id, is no part of a path."""
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, named, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            if fold(str(key)) in named:
                yield from _leaves(item, named, (*path, str(key)))
            elif isinstance(item, dict) or (isinstance(item, list) and item and isinstance(item[0], dict)):
                yield from _leaves(item, named, path)
    else:
        yield path, value

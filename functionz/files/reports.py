"""A result that is several things by name, such as two tables, a total and the path of a chart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from functionz.files.rows import distinct_names

_MOST_TABLES = 12  # past which the names are data, such as one list for each customer


def without_paths(value: Any, files: Sequence[str]) -> Any:
    """A path is into the run's own folder, so it says nothing to whoever gets a copy of the file."""
    if not (files and isinstance(value, Mapping)):
        return value
    return {name: item for name, item in value.items() if not (isinstance(item, str) and item in files)}


def tables_in(value: Any) -> dict[str, Any]:
    """Its lists of rows by name, and all the rest as `summary`. Empty, unless it is such a report."""
    if not isinstance(value, Mapping):
        return {}
    tables = {name: item for name, item in value.items() if _is_rows(item)}
    rest = {name: item for name, item in value.items() if name not in tables}
    is_flat = not any(isinstance(item, (Mapping, list, tuple, set)) for item in rest.values())
    if not (is_flat and 0 < len(tables) <= _MOST_TABLES):
        return {}
    names = distinct_names([*map(str, tables), "summary"])
    return dict(zip(names, [*tables.values(), *filter(None, [rest])], strict=False))


def _is_rows(item: Any) -> bool:
    return isinstance(item, list) and all(isinstance(row, Mapping) for row in item)

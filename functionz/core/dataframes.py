"""pandas and NumPy objects as the data that they stand for, and back. Only the way back imports pandas."""

from __future__ import annotations

import datetime as dt
import sys
from collections.abc import Iterable
from typing import Any


class NoRows(list[Any]):
    """An empty frame's rows. They keep its columns, so that it can be rebuilt."""

    def __init__(self, columns: Iterable[str] = ()) -> None:
        self.columns = list(columns)


def to_frame(data: Any) -> Any:
    """From rows, or from a dict of columns."""
    import pandas as pd

    frame = pd.DataFrame(data, columns=data.columns if isinstance(data, NoRows) and not data else None)
    return frame.apply(_with_dates) if len(frame) else frame


def to_series(data: Any) -> Any:
    import pandas as pd

    return _with_dates(pd.Series(data))


def _with_dates(column: Any) -> Any:
    pd = sys.modules["pandas"]
    return pd.to_datetime(column) if pd.api.types.infer_dtype(column) == "date" else column


def from_numpy(value: Any) -> Any:
    """An array as lists, and a scalar as Python's own."""
    if value.dtype.kind in "mM" and value.dtype.name.endswith(("[ns]", "[ps]", "[fs]", "[as]")):
        value = value.astype(f"{value.dtype.kind}8[us]")  # finer times would become bare integers
    return value.astype(float).tolist() if value.dtype.char == "g" else value.tolist()


def from_pandas(value: Any) -> Any:
    """A frame as rows, a series as a dict or a list, and so on. What has no such form comes back as it is."""
    pd = sys.modules["pandas"]
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, pd.DataFrame):
        return _rows(value)
    if isinstance(value, pd.Series):
        return _by_label(value)
    if isinstance(value, pd.MultiIndex):
        return list(zip(*(_cells(value.get_level_values(n)) for n in range(value.nlevels)), strict=True))
    if isinstance(value, (pd.Index, pd.api.extensions.ExtensionArray)):
        return _cells(value)
    return str(value) if isinstance(value, (pd.Period, pd.Interval)) else value


def _rows(frame: Any) -> list[dict[str, Any]]:
    columns = [(_heading(name), _cells(column)) for name, column in frame.items()]
    labels = [(_heading(level.name, "index"), _cells(level)) for level in _labels(frame.index)]
    columns[:0] = [label for label in labels if label not in columns]
    names = _distinct(name for name, _ in columns)
    rows = zip(*(cells for _, cells in columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows] or NoRows(names)


def _by_label(series: Any) -> Any:
    labels, cells = [_cells(level) for level in _labels(series.index)], _cells(series)
    if not labels:
        return cells
    found = dict(zip(labels[0] if len(labels) == 1 else zip(*labels, strict=True), cells, strict=True))
    if len(found) == len(cells):
        return found
    return _rows(series.to_frame("value" if series.name is None else series.name))  # labels repeat


def _labels(index: Any) -> list[Any]:
    """The levels that mean something. Integers with no name are row numbers, left by a filter or a sort."""
    levels = map(index.get_level_values, range(index.nlevels))
    return [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]


def _cells(column: Any) -> list[Any]:
    column = sys.modules["pandas"].Series(column, copy=False)
    if column.dtype == "category":
        column = column.astype(object).infer_objects()
    missing = column.isna()
    if column.dtype.kind == "M" and hasattr(column.dt, "normalize"):
        days = (missing | (column == column.dt.normalize())).all()
        column = column.dt.date if days else column.dt.to_pydatetime()
    cells: list[Any] = column.tolist()
    for place in missing.to_numpy().nonzero()[0].tolist():
        cells[place] = None
    return cells


def _heading(name: Any, otherwise: str = "") -> str:
    if isinstance(name, tuple):
        return "_".join(filter(None, map(_heading, name)))
    if isinstance(name, dt.datetime):
        return str(name).removesuffix(" 00:00:00")
    return otherwise if name is None else str(name)


def _distinct(names: Iterable[str]) -> list[str]:
    """A name that comes again gets `_2`, `_3` and so on, but never another column's name."""
    given = list(names)
    taken, result = set(given), dict[str, None]()
    for name in given:
        new, number = name, 1
        while new in result or (number > 1 and new in taken):
            number += 1
            new = f"{name}_{number}"
        result[new] = None
    return list(result)

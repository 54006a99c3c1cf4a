"""A table in some order, or a long text, one page at a time."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any

from flask import request

from functionz.core.errors import InputError, did_you_mean
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.dashboard.inputs import queries

Rows = Sequence[Mapping[str, Any]]

_PLACES = 4


class Direction(StrEnum):
    UP = "asc"
    DOWN = "desc"


@dataclass(frozen=True)
class RowOrder:
    """By default, as the function gave them."""

    column: str | None = None
    direction: Direction = Direction.UP

    @classmethod
    def asked(cls) -> RowOrder:
        return cls(request.args.get("sort") or None, queries.choice("order", Direction) or Direction.UP)

    def applied(self, rows: Rows) -> Rows:
        """Numbers come before text, and blanks last in either direction. Equal rows keep their order."""
        if (column := self.column) is None or not rows:
            return rows
        if column not in rows[0]:
            hint = did_you_mean(column, rows[0])
            raise InputError(f"The result has no column {shorten(column, 60)!r}.", hint=hint)
        filled = [row for row in rows if not _is_blank(row[column])]
        filled.sort(key=lambda row: _rank(row[column]), reverse=self.direction is Direction.DOWN)
        return filled + [row for row in rows if _is_blank(row[column])]


@dataclass(frozen=True)
class Leaf:
    """One page of rows, or of characters."""

    items: Sequence[Any]
    number: int
    pages: int
    start: int
    total: int

    @classmethod
    def of(cls, items: Sequence[Any], number: int, size: int) -> Leaf:
        """A number past the end gives the last page."""
        pages = max(1, math.ceil(len(items) / size))
        start = (min(number, pages) - 1) * size
        return cls(items[start : start + size], min(number, pages), pages, start, len(items))


def is_number(cell: Any) -> bool:
    return type(cell) in (int, float, Decimal)


def figures(cells: Sequence[Any]) -> list[str] | None:
    """A column of numbers as text, or None for any other column.

    Whole numbers stay bare, since they may be years or codes. Amounts get separators, and their points
    stand in line where they have few places.
    """
    filled = [cell for cell in cells if not _is_blank(cell)]
    if not (filled and all(map(is_number, filled))):
        return None
    if all(type(cell) is int for cell in filled) or not all(map(_is_everyday, filled)):
        return ["" if _is_blank(cell) else as_text(without_noise(cell)) for cell in cells]
    exact = [None if _is_blank(cell) else Decimal(str(without_noise(cell))) for cell in cells]
    places = max(len(f"{number.normalize():f}".partition(".")[2]) for number in exact if number is not None)
    if places == 0 and all(number is None or abs(number) < 10_000 for number in exact):
        return ["" if number is None else f"{number:.0f}" for number in exact]  # years, in a column with gaps
    form = f",.{places}f" if places <= _PLACES else ",f"
    return ["" if number is None else format(number, form) for number in exact]


def without_noise(data: Any) -> Any:
    """10.4, not 10.399999999999999. A long sum is off before its 15th digit, so only a vast one keeps 15."""
    if isinstance(data, dict):
        return {key: without_noise(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(without_noise, data))
    return float(f"{data:.{12 if abs(data) < 1e9 else 15}g}") if isinstance(data, float) else data


def _is_everyday(number: Any) -> bool:
    return bool(number == 0 or 1e-9 < abs(number) < 1e15)


def _is_blank(cell: Any) -> bool:
    return bool(cell.is_nan() if isinstance(cell, Decimal) else cell is None or cell == "" or cell != cell)


def _rank(cell: Any) -> tuple[bool, Any]:
    if is_number(cell):
        return (False, cell)
    return (True, (cell if isinstance(cell, str) else as_text(cell)).casefold())

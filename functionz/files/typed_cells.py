"""The table in a sheet, a database or a document, whose cells may have their types already."""

from __future__ import annotations

import datetime as dt
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import Any

from functionz.core.errors import InputError
from functionz.files import formats
from functionz.files.columns import kind_of
from functionz.files.delimited import Line
from functionz.files.documents import NotATable
from functionz.files.layout import lay_out
from functionz.files.options import TableOptions
from functionz.files.remarks import Offer
from functionz.files.rows import Grid, distinct_names, fold, listed, tidy

_COVER_LINES = 5
_POINT_OR_THOUSAND = re.compile(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}\b")


def sheet_grid(member: formats.Member, options: TableOptions, most_rows: int | None = None) -> Grid:
    """That of `options.sheet`, or else of the first sheet that holds data, or anything."""
    sheets, wanted, is_printed = formats.sheet_names(member), options.sheet, member.kind in ("pdf", "docx")
    best = None
    for sheet in sheets if wanted is None else [choose_sheet(member.name, sheets, wanted)]:
        rows = formats.sheet_cells(member, sheet)
        lines = list(islice(_lines(rows), most_rows))
        if _holds_data(lines):
            best = sheet, rows, lines
            break
        if lines and not best:
            best = sheet, rows, lines
    if not best:
        where = member.name if wanted is None else f"{member.name}, sheet {wanted!r},"
        raise NotATable(f"{where} holds no table.", hint="Read it with read_text." * is_printed)
    sheet, rows, lines = best
    name = f"{member.name}, sheet {sheet!r}" if len(sheets) > 1 else member.name
    grid = _database_grid(name, rows) if member.kind == "sqlite" else lay_out(lines, name, options)
    if wanted is None and (others := [other for other in sheets if other != sheet]):
        note = f"{member.name}: read the sheet {sheet!r}. It also has {listed(others)}."
        grid = replace(grid, notes=[_other_sheets(note, others, member.name).worded(), *grid.notes])
    cells = (cell for column in grid.columns for cell in column)
    if is_printed:  # print is for people, to many of whom 1.234 is over a thousand
        return replace(grid, points_expected=not any(_POINT_OR_THOUSAND.search(str(cell)) for cell in cells))
    return replace(grid, knows_numbers=any(type(cell) in (int, float) for cell in cells))


def as_cell(value: Any) -> Any:
    """A value as the rules take it. A date becomes ISO text, which has only one reading."""
    if isinstance(value, str):
        return tidy(str(value))
    if isinstance(value, (float, Decimal)):
        return "" if math.isnan(value) else float(value)
    if isinstance(value, (dt.date, dt.time)):
        return value.isoformat()
    if type(value).__module__ == "numpy" and not value.ndim:
        return as_cell(value.item())
    return "" if value is None else value


def as_json(value: Any) -> Any:
    """A value of DuckDB's as a row holds it."""
    match value:
        case None | str() | int():
            return value
        case float() | Decimal():
            return None if math.isnan(value) else float(value)
        case dt.date() | dt.time():
            return value.isoformat()
        case list() | tuple():
            return list(map(as_json, value))
        case dict():
            return {key: as_json(item) for key, item in value.items()}
    return value.hex() if isinstance(value, bytes) else str(value)


def choose_sheet(source: str, sheets: Sequence[str], wanted: str | int) -> str:
    """The sheet of that name, whatever its case and padding, or else of that index."""
    if alike := [sheet for sheet in sheets if isinstance(wanted, str) and fold(sheet) == fold(wanted)]:
        return str(wanted) if wanted in alike else alike[0]
    with suppress(ValueError, IndexError):
        return sheets[int(wanted)]
    offer = _other_sheets(f"{source} has no sheet {wanted!r}.", sheets, source)
    raise InputError(offer.finding, hint=f"It has {listed(sheets) or 'none'}.", offer=offer.facts)


def _other_sheets(finding: str, sheets: Sequence[str], source: str) -> Offer:
    return Offer.of(finding, (f"sheet={sheet}" for sheet in sheets), source)


def _lines(rows: Sequence[Sequence[Any]]) -> Iterator[Line]:
    """The rows that are not empty, from the first column that is not."""
    used = (at for at in range(len(rows[0]) if rows else 0) if any(row[at] is not None for row in rows))
    margin, after_gap = next(used, 0), False
    for number, row in enumerate(rows, 1):
        values = list(map(as_cell, row[margin:]))
        if filled := any(cells := list(map(str, values))):
            yield Line(number, cells, after_gap, values=values)
        after_gap = not filled


def _holds_data(lines: Sequence[Line]) -> bool:
    """Whether there is more than a header alone, or the few lines of text on a cover sheet."""
    return len(lines) > _COVER_LINES or any(
        line.filled > 1 or kind_of(line.cells[0]) in ("number", "date") for line in lines[1:]
    )


def _database_grid(name: str, rows: Sequence[Sequence[Any]]) -> Grid:
    """A database has no titles or totals to look for."""
    columns = [list(map(as_cell, column[1:])) for column in zip(*rows, strict=True)]
    return Grid(name, distinct_names(rows[0]), columns, lambda row: f"{name}, row {row + 1}")

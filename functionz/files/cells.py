"""An input as it is laid out, for what is not one table under one row of names."""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.files import formats, remarks
from functionz.files.dates import Date, read_date
from functionz.files.formats.surveys import address
from functionz.files.numbers import Number, is_identifier, read_number
from functionz.files.options import PathLike, TableOptions, settle_with, split_options
from functionz.files.rows import same_spelling, tidy
from functionz.files.sheets import Sheet
from functionz.files.views import look

__all__ = ["holds", "look", "read_cells"]

_BLOCK = 2**20


def read_cells(location: PathLike, sheet: str | int | None = None) -> list[list[Any]]:
    """A sheet or a CSV file as a rectangle from A1, empty rows and columns included: `rows[2][6]` is G3.

    Numbers are numbers, dates are ISO text and an empty cell is `None`. A cell that could mean two
    things, where no other cell settles it, stays as written, with a warning.
    """
    path, options = split_options(location)
    found = Sheet.find(
        formats.members(path),
        sheet if options.sheet is None else options.sheet,
        options,
    )
    rows: list[list[Any]] = []
    width = 0
    for row in found.rows():
        rows.append(row)
        width = max(width, len(row))
        limits.check(found.title, len(rows) * width, limits.TABLE_CELLS, "cells or more")
    is_typed = found.member.kind in ("workbook", "sqlite", "parquet")
    for row in rows:
        row[:] = [_plain(cell, is_typed) for cell in row] + [None] * (width - len(row))
    _settle(rows, found, is_typed)
    return rows


def holds(location: PathLike, texts: Iterable[str]) -> list[str]:
    """Those of `texts` that occur anywhere in the input, ignoring case."""
    path, options = split_options(location)
    texts = list(texts)
    missing = {text: _spellings(text) for text in texts}
    overlap = max((len(spelling) for spellings in missing.values() for spelling in spellings), default=0)
    found, tail = formats.members(path), ""
    for member in found:
        with suppress(*[InputError] * (len(found) > 1)):  # a picture among the files holds no text
            for piece in _pieces(member, options):
                seen = _folded(tail + piece)
                missing = {
                    text: ways for text, ways in missing.items() if not any(way in seen for way in ways)
                }
                if not missing:
                    return texts
                tail = piece[-2 * overlap :]
    return [text for text in texts if text not in missing]


def _plain(cell: Any, is_typed: bool) -> Any:
    if isinstance(cell, str):
        return (cell if is_typed else tidy(cell)) or None
    return cell.isoformat() if isinstance(cell, (dt.date, dt.time)) else cell


def _settle(rows: list[list[Any]], sheet: Sheet, is_typed: bool) -> None:
    """Type the text. What a cell leaves open, the user settles, then its column, then the sheet."""
    columns = [_readings(column, is_typed) for column in zip(*rows, strict=True)]
    in_sheet = {reading.shows for column in columns for reading in column.values()}
    for across, readings in enumerate(columns):
        in_column = {reading.shows for reading in readings.values()}
        values = {
            cell: _value(cell, reading, sheet, (in_column, in_sheet)) for cell, reading in readings.items()
        }
        has_warned = False
        for down, row in enumerate(rows):
            if type(cell := row[across]) is not str or cell not in values:
                continue
            if values[cell] is not None:
                row[across] = values[cell]
            elif not has_warned:
                has_warned = True
                _warn(f"{sheet.title}, {address(down, across)}: {cell!r}", readings[cell])


def _readings(column: Iterable[Any], is_typed: bool) -> dict[str, Number | Date]:
    readings: dict[str, Number | Date] = {}
    for cell in {cell for cell in column if type(cell) is str}:
        reading = None if is_identifier(text := tidy(cell)) else read_number(text) or read_date(text)
        # Where numbers can be saved as such, "5 kg" was meant as text.
        if reading and not (is_typed and isinstance(reading, Number) and reading.unit):
            readings[cell] = reading
    return readings


def _value(cell: str, reading: Number | Date, sheet: Sheet, shown: Iterable[set[Any]]) -> Any:
    """None where it stays in doubt."""
    first, second = reading[:2]
    if first == second or first is None or second is None:
        return second if first is None else first
    is_number = isinstance(reading, Number)
    ways: tuple[Any, Any] = (".", ",") if is_number else (True, False)
    given = sheet.options.decimal if is_number else sheet.options.dayfirst
    for evidence in ({given}, *shown):
        if evidence.intersection(ways):
            return None if evidence.issuperset(ways) else first if ways[0] in evidence else second
    is_usual = "." in cell and sheet.delimiter != ";" if is_number else "." in cell[:3]
    return first if is_usual else None


def _warn(cited: str, reading: Number | Date) -> None:
    is_number = isinstance(reading, Number)
    choices = ("decimal=point", "decimal=comma") if is_number else ("dayfirst=true", "dayfirst=false")
    doubt = f"{cited} could be {reading[0]} or {reading[1]}. Such cells are left as text."
    remarks.current.get().hear(
        "warning", remarks.Offer.of(doubt, choices, cited).worded(settle_with(*choices))
    )


def _spellings(text: str) -> set[str]:
    """As it stands, as CSV quotes it and as JSON escapes it."""
    escaped = (json.dumps(cased)[1:-1] for cased in (text, text.lower(), text.upper(), text.title()))
    return set(map(_folded, (text, text.replace('"', '""'), *escaped)))


def _folded(text: str) -> str:
    return same_spelling(text).casefold()


def _pieces(member: formats.Member, options: TableOptions) -> Iterator[str]:
    yield f"\n{member.name}\n"
    if member.kind == "text":
        with formats.as_utf8(member, options.encoding).open(encoding="utf-8") as file:
            yield from iter(lambda: file.read(_BLOCK), "")
    elif member.kind in ("pdf", "docx", "other"):
        yield " ".join(formats.document_text(member).split())
    else:
        for name in formats.sheet_names(member) or [""]:
            yield f"\n{name}\n"
            for row in Sheet(member, name, options).rows():
                yield "\n" + "\t".join(str(_plain(cell, True)) for cell in row if cell is not None)

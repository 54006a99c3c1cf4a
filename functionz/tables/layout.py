"""Finding the table among a file's lines: below titles, above footers, without its totals."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from functionz import limits
from functionz.errors import InputError
from functionz.tables.columns import MISSING
from functionz.tables.dates import read_date
from functionz.tables.delimited import Line, split
from functionz.tables.numbers import UNIT, read_number
from functionz.tables.options import TableOptions, settle_with
from functionz.tables.rows import Grid, distinct_names, fold
from functionz.text import shorten

_REACH = 50  # how far down a header is looked for
_TOTAL_WORD = (
    r"(?:grand |sub-? ?|sous-)?tota(?:ls?|le|al)|sum|(?:gesamt|zwischen)?summe|gesamt"
    r"|итого|всего|[合总總小][计計]|합계"
)
_TOTAL = re.compile(rf"(?:{_TOTAL_WORD}) ?:?", re.IGNORECASE)
_NAMED_TOTAL = re.compile(rf"(?:{_TOTAL_WORD})\b.{{0,60}}|.{{1,60}} (?:{_TOTAL_WORD}):?", re.IGNORECASE)
_FOOTER = re.compile(
    r"[#*©] |(?:sources?|notes?|quelle):|(?:generated|exported|printed)(?::| on| by| at| \d)|page \d"
    r"|end of (?:report|file|data)|\(?\d+ (?:rows?|records?)\b",
    re.IGNORECASE,
)
_DETAIL = re.compile(r"# [^:]*:.*|.*:")
_UNIT_CELL = re.compile(rf"\(.{{1,20}}\)|\[.{{1,20}}\]|{UNIT}|[mhs-]|units?")


def delimited_grid(text: str, source: str, options: TableOptions) -> Grid:
    lines, delimiter = split(text, source, options.delimiter)
    if not lines:
        raise InputError(f"{source} is empty.")
    if options.header == 0:
        header, body = [""] * max(len(line.cells) for line in lines), lines
    else:
        start = _find_header(lines, source) if options.header is None else _at(lines, options.header, source)
        header, body = lines[start].cells, lines[start + 1 :]
        body = _without_repeats(header, _without_units(body))
    width = len(header)
    body = _without_footer(body, width)
    limits.check(source, width * len(body), limits.TABLE_CELLS, "cells")
    for line in body:
        _fit(line, width, source, delimiter)
    if options.totals != "keep":
        body = _without_totals(body, source, sure=options.totals == "drop")
    columns = list(zip(*(line.cells for line in body), strict=True)) or [()] * width
    kept = [index for index in range(width) if header[index] or any(columns[index])]
    return Grid(
        source,
        distinct_names(header[index] for index in kept),
        [columns[index] for index in kept],
        [line.number for line in body],
        points_expected=delimiter == ",",
    )


def _kind(cell: str) -> str:
    if cell.casefold() in MISSING:
        return "gap"
    return "number" if read_number(cell) else "date" if read_date(cell) else "text"


def _kinds(line: Line) -> list[str]:
    return [_kind(cell) for cell in line.cells]


def _at(lines: Sequence[Line], number: int, source: str) -> int:
    for index, line in enumerate(lines):
        if line.number == number:
            return index
    raise InputError(f"{source} has no column names on line {number}: no row starts there.")


def _find_header(lines: Sequence[Line], source: str) -> int:
    head = lines[:_REACH]
    start = next((index for index in range(len(head)) if not _is_preamble(head[index:])), 0)
    if start + 1 < len(lines) and _is_data(lines[start], lines[start + 1]):
        number, shown = lines[start].number, shorten(", ".join(lines[start].cells), 60)
        raise InputError(
            f"{source}, line {number}: {shown!r} looks like data, not like column names.",
            hint=settle_with("header=0", f"header={number}"),
        )
    return start


def _is_preamble(lines: Sequence[Line]) -> bool:
    """Whether the first of these is a title, a detail of the export, or a row of group names."""
    line, *below = lines
    if not below:
        return False
    if line.filled <= 2 and _DETAIL.fullmatch(line.cells[0]) and not "".join(line.cells[1:]).endswith(":"):
        return True
    if line.filled == 1 and below[0].after_gap and _is_over_values(below[0], below[1:4]):
        return True
    if not any(other.filled > 1 for other in below):
        return False
    if line.filled == 1 and (len(line.cells) == 1 or max(other.filled for other in below) > 2):
        return True
    for index, other in enumerate(below):
        if other.filled > line.filled:
            # It names the columns, or else it is only the first row of data that has no empty cell.
            return _are_names(other) and (other.after_gap or _is_over_values(other, below[index + 1 :][:3]))
    return False


def _is_over_values(line: Line, below: Sequence[Line]) -> bool:
    """Whether a word of this line stands above a number or a date."""
    return any(
        own == "text" and kind in ("number", "date")
        for other in below
        for own, kind in zip(_kinds(line), _kinds(other), strict=False)
    )


def _are_names(line: Line) -> bool:
    """Text, but for the years, dates or steps that head the columns of a cross table."""
    numbers = [cell for cell in line.cells if _kind(cell) == "number"]
    if not all(cell.isdecimal() for cell in numbers):
        return False
    steps = [int(cell) for cell in numbers]
    counted = len(steps) > 2 and all(after == before + 1 for before, after in pairwise(steps))
    return counted or all(1900 <= step <= 2100 for step in steps)


def _is_data(line: Line, following: Line) -> bool:
    both_dated = ("date", "date") in zip(_kinds(line), _kinds(following), strict=False)
    return (both_dated or not _are_names(line)) and not _is_over_values(line, [following])


def _without_units(body: list[Line]) -> list[Line]:
    if len(body) < 2 or not all(_UNIT_CELL.fullmatch(cell) for cell in body[0].cells if cell):
        return body
    only_dashes = all(cell in ("", "-") for cell in body[0].cells)
    return body[1:] if only_dashes or _is_over_values(body[0], body[1:4]) else body


def _without_repeats(header: list[str], body: list[Line]) -> list[Line]:
    """Exports that were joined, or printed in pages, repeat their header."""
    if len(header) == 1:
        return body
    first, names = header[0].casefold(), list(map(fold, header))
    return [
        line for line in body if line.cells[0].casefold() != first or list(map(fold, line.cells)) != names
    ]


def _without_footer(body: list[Line], width: int) -> list[Line]:
    end = len(body)
    for index in reversed(range(len(body) if width > 1 else 0)):
        line = body[index]
        note = line.cells[0]
        if not note or line.filled > (2 if note.endswith(":") else 1) or _TOTAL.fullmatch(note):
            break
        # A row that has only its first cell is still a row, unless it reads as a remark.
        set_apart = line.after_gap + (len(line.cells) == 1)
        if _FOOTER.match(note) or (set_apart and len(note.split()) + set_apart > 3):
            end = index
    return body[:end]


def _fit(line: Line, width: int, source: str, delimiter: str) -> None:
    cells = line.cells
    if len(cells) == width:
        return
    if any(cells[width:]):
        raise InputError(
            f"{source}, line {line.number}: {shorten(delimiter.join(cells), 60)!r} has {len(cells)} cells, "
            f"but the header has {width}.",
            hint=f"Put quotes around a cell that holds {delimiter!r}, "
            "or add ::header=LINE or ::delimiter=CHARACTER to the end of the file's name.",
        )
    cells[:] = cells[:width] + [""] * (width - len(cells))


def _without_totals(body: list[Line], source: str, sure: bool) -> list[Line]:
    """Drop rows that are labelled as totals and add up. Total is also a company, so a label is not enough."""
    labels = {line.number: label for line in body if (label := _total_label(line))}
    if len(body) > 2 and _is_unlabelled_total(body):
        labels[body[-1].number] = ""
    if not labels or len(body[0].cells) == 1:
        return body
    kept: list[Line] = []
    whole, part = _Sums(), _Sums()
    for line in body:
        label = labels.get(line.number)
        if label is not None and kept:
            plainly = _TOTAL.fullmatch(label)
            if (sure and label) or any(sums.match(line, not plainly) for sums in (whole, part)):
                part = _Sums()
                continue
            if plainly and (line is body[-1] or "" in line.cells):
                raise InputError(
                    f"{source}, line {line.number}: {label!r} looks like a row of totals, "
                    "but is not the sum of the rows above it.",
                    hint=settle_with("totals=drop", "totals=keep"),
                )
        kept.append(line)
        whole.add(line, part)
    return kept


def _total_label(line: Line) -> str | None:
    label = next(filter(None, line.cells))
    if not _NAMED_TOTAL.fullmatch(label) and not _TOTAL.fullmatch(label):
        # A subtotal may follow its group's name: North, Total, 120.
        label = line.cells[1] if len(line.cells) > 2 and line.cells[0] else ""
        if not _TOTAL.fullmatch(label):
            return None
    after = line.cells[line.cells.index(label) + 1 :]
    return (
        label if all(_kind(cell) in ("gap", "number") or _TOTAL.fullmatch(cell) for cell in after) else None
    )


def _is_unlabelled_total(body: Sequence[Line]) -> bool:
    last = body[-1]
    only_numbers = set(_kinds(last)) == {"gap", "number"}
    return only_numbers and not last.cells[0] and all(line.cells[0] for line in body[:-1])


class _Sums:
    """Running sums of each column, under both decimal marks, since the mark is not settled yet."""

    def __init__(self) -> None:
        self._sums: dict[tuple[int, str], float] = {}

    def add(self, line: Line, also: _Sums) -> None:
        for key, value in self._values(line).items():
            for sums in (self._sums, also._sums):
                sums[key] = sums.get(key, 0) + value

    def match(self, line: Line, every_column: bool) -> bool:
        values = {key: value for key, value in self._values(line).items() if value}
        agreeing = {
            key[0]
            for key, value in values.items()
            if math.isclose(value, self._sums.get(key, math.inf), abs_tol=0.011)  # a cent of rounding
        }
        return bool(agreeing) and (not every_column or agreeing == {column for column, _ in values})

    @staticmethod
    def _values(line: Line) -> dict[tuple[int, str], float]:
        return {
            (column, mark): value
            for column, number in enumerate(map(read_number, line.cells))
            if number is not None
            for mark in ".,"
            if (value := number.value(mark)) is not None
        }

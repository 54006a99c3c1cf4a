"""Finding the table among a file's lines: below titles, above footers, without its totals."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.text import shorten
from functionz.files.columns import kind_of
from functionz.files.delimited import Line
from functionz.files.numbers import UNIT
from functionz.files.options import TableOptions
from functionz.files.remarks import Offer
from functionz.files.rows import Grid, distinct_names, fold
from functionz.files.totals import TOTAL, Totals, could_be_unlabelled_total, find_totals

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
_REACH = 50  # how far down a header is looked for
_FOOTER = re.compile(
    r"[#*©] |(?:sources?|notes?|quelle):|(?:generated|exported|printed)(?::| on| by| at| \d)|page \d"
    r"|```$|end of (?:report|file|data)|\(?\d+ (?:rows?|records?)\b",
    re.IGNORECASE,
)
_DETAIL = re.compile(r"# [^:]*:.*|.*:")
_UNIT_CELL = re.compile(rf"\(.{{1,20}}\)|\[.{{1,20}}\]|{UNIT}|[mhs-]|units?")


def lay_out(lines: Sequence[Line], source: str, options: TableOptions, delimiter: str = "") -> Grid:
    """The table among a text's lines, or among a sheet's, which has no `delimiter`."""
    top = Top.of(lines, source, options)
    body = [line for line in lines[top.body :] if not top.is_repeated(line)]
    end = footer_start(body, top.width)
    body, footer = body[:end], body[end:]
    limits.check(source, top.width * len(body), limits.TABLE_CELLS, "cells")
    for line in body:
        fit(line, top.width, source, delimiter)
    unlabelled = len(body) > 2 and could_be_unlabelled_total(body[-1])
    totals = find_totals(body, options, unlabelled and all(line.cells[0] for line in body[:-1]))
    body = [line for line in body if line.number not in totals.rows]
    columns = list(zip(*(line.values or line.cells for line in body), strict=True)) or [()] * top.width
    kept = [index for index, name in enumerate(top.header) if name or set(columns[index]) - {""}]
    names, unit = top.names(kept), "line" if delimiter else "row"
    numbers = [line.number for line in body]
    return Grid(
        source,
        list(names.values()),
        [columns[index] for index in kept],
        lambda row: f"{source}, {unit} {numbers[row]}",
        points_expected=delimiter in ("", ","),
        notes=left_out(source, top, totals, footer),
        doubts=totals.doubts(names, f"{source}, {unit}"),
        positions=kept,
        is_plain=top.is_plain(kept) and not _has_second_table(body),
    )


@dataclass(frozen=True)
class Top:
    """What stands above a table's first row."""

    header: list[str]
    """All blank where there is none."""
    body: int
    """The index of the first line of data."""
    titles: Sequence[Line] = ()
    units: Line | None = None
    guess: str = ""
    """Why there is taken to be no header, unless the user said so."""

    @classmethod
    def of(cls, lines: Sequence[Line], source: str, options: TableOptions) -> Top:
        if not lines:
            raise InputError(f"{source} is empty.")
        if options.header is None:
            start = _find_header(lines[:_REACH])
        else:
            start = _at(lines, options.header, source) if options.header else 0
        first, below, guess = lines[start], lines[start + 1 : start + 5], ""
        if options.header is None and below and _is_data(first, below[0]):
            finding = (
                f"{source}: {_quoted(first)} looks like data, so the columns are named column_1, column_2 "
                "and so on."
            )
            offer = Offer.of(finding, [f"header={first.number}"], source)
            guess = offer.worded(f"If it holds their names, add ::header={first.number} to the file's name.")
        if guess or options.header == 0:
            return cls(
                [""] * max(len(line.cells) for line in lines[start:]), start, lines[:start], guess=guess
            )
        units = below[0] if _starts_with_units(below) else None
        return cls(first.cells, start + 1 + bool(units), lines[:start], units)

    @property
    def width(self) -> int:
        return len(self.header)

    def names(self, kept: Sequence[int]) -> dict[int, str]:
        return dict(zip(kept, distinct_names(self.header[index] for index in kept), strict=True))

    def is_repeated(self, line: Line) -> bool:
        """Exports that were joined, or printed in pages, repeat their header."""
        return (
            line.cells[0].casefold() == self.header[0].casefold()
            and self.width > 1
            and list(map(fold, line.cells)) == list(map(fold, self.header))
        )

    def is_plain(self, kept: Sequence[int]) -> bool:
        """Whether it names one block of columns. Programs leave the first, an index, without a name."""
        side_by_side = any(after > before + 1 for before, after in pairwise(kept))
        unnamed = sum(not self.header[index] for index in kept[1:])
        above = any(line.filled > 2 for line in self.titles)
        return any(self.header) and not side_by_side and not above and unnamed * 4 < len(kept)


def left_out(source: str, top: Top, totals: Totals, footer: Sequence[Line]) -> list[str]:
    """The notes that tell a user which lines were not taken for data."""
    groups = {
        "above the table": top.titles,
        "of units": [top.units] if top.units else [],
        "of totals": list(totals.rows.values()),
        "below the table": footer,
    }
    parts = [
        f"{len(lines):,} {'row' if len(lines) == 1 else 'rows'} {what} ({_quoted(lines[0])})"
        for what, lines in groups.items()
        if lines
    ]
    return [note for note in (top.guess, parts and f"{source}: left out {'; '.join(parts)}.") if note]


def _quoted(line: Line) -> str:
    return repr(shorten(", ".join(filter(None, line.cells)), 40))


def _kinds(line: Line) -> list[str]:
    return [kind_of(cell) for cell in line.cells]


def _at(lines: Sequence[Line], number: int, source: str) -> int:
    for index, line in enumerate(lines):
        if line.number == number:
            return index
    raise InputError(f"{source} has no column names on line {number}: no row starts there.")


def _find_header(head: Sequence[Line]) -> int:
    start = next(index for index in range(len(head)) if not _is_preamble(head[index:]))
    heading = next((index for index in range(start, len(head)) if _heads_rows(head[index:])), start)
    return heading if heading > start and _are_details(head[start:heading], head[heading:]) else start


def _value_columns(rows: Sequence[Line]) -> set[int]:
    kinds = zip(*map(_kinds, rows), strict=False)
    return {index for index, own in enumerate(kinds) if "text" not in own and set(own) != {"gap"}}


def _heads_rows(lines: Sequence[Line]) -> bool:
    """Whether the first of these is a full row of words, with one above each column of values."""
    line, rows = lines[0], lines[1:4]
    if not rows or line.filled < max(2, rows[0].filled) or len(line.cells) < len(rows[0].cells):
        return False
    kinds, values = _kinds(line), _value_columns(rows)
    return bool(values) and set(kinds) <= {"text", "gap"} and all(kinds[index] == "text" for index in values)


def _are_details(lines: Sequence[Line], table: Sequence[Line]) -> bool:
    """Whether lines such as an account's name, number and balance are no part of the table below them."""
    header, values = table[0], _value_columns(table[1:4])
    for line in lines:
        own = {index for index, kind in enumerate(_kinds(line)) if kind in ("number", "date")}
        if len(line.cells) == len(header.cells) and own >= values:
            return False  # a row of the same table
    first = lines[0]
    fits = len(first.cells) == len(header.cells) or set(_kinds(first)) <= {"text", "gap"}
    could_head = fits and _are_names(first) and first.filled >= header.filled
    uneven = any(len(line.cells) != len(header.cells) for line in lines[1:])
    return header.after_gap or uneven or not could_head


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
    numbers = [cell for cell in line.cells if kind_of(cell) == "number"]
    if not all(cell.isdecimal() for cell in numbers):
        return False
    steps = [int(cell) for cell in numbers]
    counted = len(steps) > 2 and all(after == before + 1 for before, after in pairwise(steps))
    return counted or all(1900 <= step <= 2100 for step in steps)


def _is_data(line: Line, following: Line) -> bool:
    both_dated = ("date", "date") in zip(_kinds(line), _kinds(following), strict=False)
    return (both_dated or not _are_names(line)) and not _is_over_values(line, [following])


def _starts_with_units(body: Sequence[Line]) -> bool:
    if len(body) < 2 or not all(_UNIT_CELL.fullmatch(cell) for cell in body[0].cells if cell):
        return False
    return all(cell in ("", "-") for cell in body[0].cells) or _is_over_values(body[0], body[1:4])


def _has_second_table(body: Sequence[Line]) -> bool:
    return any(line.after_gap and _heads_rows(body[at : at + 4]) for at, line in enumerate(body) if at)


def footer_start(body: Sequence[Line], width: int) -> int:
    end = len(body)
    for index in reversed(range(len(body) if width > 1 else 0)):
        line = body[index]
        note = line.cells[0]
        if not note or line.filled > (2 if note.endswith(":") else 1) or TOTAL.fullmatch(note):
            break
        # A row that has only its first cell is still a row, unless it reads as a remark.
        set_apart = line.after_gap + (len(line.cells) == 1)
        if _FOOTER.match(note) or (set_apart and len(note.split()) + set_apart > 3):
            end = index
    return end


def fit(line: Line, width: int, source: str, delimiter: str) -> None:
    """Give the line as many cells as the header has, if that loses none."""
    cells = line.cells
    if len(cells) == width:
        return
    if any(cells[width:]):
        problem = (
            f"{source}, line {line.number}: {shorten(delimiter.join(cells), 60)!r} has {len(cells)} cells, "
            f"but the header has {width}."
        )
        mend = f"Put quotes around a cell that holds {delimiter!r}."
        others = (f"delimiter={name}" for name, mark in _DELIMITERS.items() if mark != delimiter)
        raise InputError(
            problem,
            hint=f"{mend} Or add ::header=LINE or ::delimiter=CHARACTER to the end of the file's name.",
            offer=Offer.of(f"{problem} {mend}", others, source).facts,
        )
    cells[:] = cells[:width] + [""] * (width - len(cells))

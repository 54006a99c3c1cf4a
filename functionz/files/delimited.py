"""Splitting CSV and its relatives into lines of cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from functionz.core import limits
from functionz.core.errors import InputError

_DELIMITERS = "\t;|,"  # a tie goes to the first: commas are the likeliest to be part of a cell
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_ESCAPED = re.compile(r'\\(["\\])')
_STOPS = (".", "?", "!")
_SAMPLE_CHARS = 200_000


class Line(NamedTuple):
    number: int
    cells: list[str]
    after_gap: bool = False
    """Whether an empty row comes just before it."""
    record: int = 0
    """How many rows come before it, empty ones too. A row may take up several lines."""
    values: list[Any] | None = None
    """The same cells as a sheet holds them, where a number is not text."""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Dialect(NamedTuple):
    delimiter: str
    escape: str = '"'
    """What comes before a quote inside a quoted cell, or "" where cells are never quoted."""


def split(text: str, source: str, delimiter: str | None, cut: bool = False) -> tuple[list[Line], Dialect]:
    """The rows that are not empty, with padding removed. Text that was `cut` may end inside a row."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DATA_FILE_BYTES))
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    delimiter = delimiter or find_delimiter(text) or ","
    refusals = []
    for spelling, dialect in _readings(text, delimiter):
        try:
            return list(_lines(spelling, source, dialect, cut)), dialect
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[1]


def _readings(text: str, delimiter: str) -> Iterator[tuple[str, Dialect]]:
    """The ways that quotes are used, the usual one first, each with the text as the csv module needs it."""
    yield text, Dialect(delimiter)
    unpadded = re.sub(rf'" ++(?={re.escape(delimiter)}|\n|\Z)', '"', text)
    yield unpadded, Dialect(delimiter)
    if '\\"' in text:
        yield _ESCAPED.sub(lambda found: found[1].replace('"', '""'), unpadded), Dialect(delimiter, "\\")
    if delimiter == "\t":  # most programs that write tabs never quote, so a quote is only a character
        yield text, Dialect(delimiter, "")


def is_delimited(head: str) -> bool:
    """Whether a text starts as a table. Prose and logs have commas too, but no row of short names."""
    if find_delimiter(head) is None:
        return False
    try:
        lines, _ = split(head, "", None, cut=True)
    except InputError:
        return False
    rows = [line.cells for line in lines if len(line.cells) > 1]
    if len(rows) < 2 or len(rows) * 2 <= len(lines) or len(set(map(len, rows))) > 1:
        return False
    return not any(len(name.split()) > 4 or name[:1].isdigit() or name.endswith(_STOPS) for name in rows[0])


def find_delimiter(text: str) -> str | None:
    """The delimiter that gives the most rows of one width, or `None` for a single column."""
    sample = _LINE.findall(text[:_SAMPLE_CHARS])[:200]

    def agreement(delimiter: str) -> tuple[int, bool]:
        rows = [row for row in csv.reader(sample, delimiter=delimiter, skipinitialspace=True) if any(row)]
        parted = [len(row) for row in rows if len(row) > 1]
        if not parted or (len(rows[0]) == 1 and len(parted) < 2):
            return 0, False
        # Quotes that survive splitting were not around whole cells: the sign of a wrong delimiter.
        clean = not any('"' in cell for row in rows for cell in row)
        return Counter(parted).most_common(1)[0][1] + (len(rows[0]) > 1), clean

    csv.field_size_limit(max(csv.field_size_limit(), _SAMPLE_CHARS))
    scores = {delimiter: agreement(delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] else None


def _lines(text: str, source: str, dialect: Dialect, cut: bool) -> Iterator[Line]:
    reader = csv.reader(
        (line[0] for line in _LINE.finditer(text)),
        delimiter=dialect.delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if dialect.escape else csv.QUOTE_NONE,
    )
    number, after_gap = 1, False
    try:
        for record, row in enumerate(reader):
            cells = list(map(str.strip, row))
            if filled := any(cells):
                yield Line(number, cells, after_gap, record)
            number, after_gap = reader.line_num + 1, not filled
    except csv.Error as error:
        if cut and "end of data" in str(error):
            return
        raise InputError(
            f"{source}, line {number}: a quoted cell is not closed where it ends.",
            hint='Close the quote, and write a quote inside a cell as "".',
        ) from error

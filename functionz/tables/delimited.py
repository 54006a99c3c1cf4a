"""Splitting CSV and its relatives into lines of cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from functionz import limits
from functionz.errors import InputError

_DELIMITERS = "\t;|,"  # a tie goes to the first: commas are the likeliest to be part of a cell
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_SAMPLE_CHARS = 200_000


class Line(NamedTuple):
    number: int
    cells: list[str]
    after_gap: bool
    """Whether an empty row comes just before it."""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def split(text: str, source: str, delimiter: str | None) -> tuple[list[Line], str]:
    """The rows that are not empty, with padding removed, and the delimiter that parted them."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DATA_FILE_BYTES))
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    delimiter = delimiter or find_delimiter(text) or ","
    try:
        return list(_lines(text, source, delimiter)), delimiter
    except InputError:  # the csv module takes padding after a closing quote for a broken quote
        unpadded = re.sub(rf'" ++(?={re.escape(delimiter)}|\n|\Z)', '"', text)
    try:
        return list(_lines(unpadded, source, delimiter)), delimiter
    except InputError:
        if delimiter != "\t":
            raise
    # Most programs that write tabs never quote, so a quote there is only a character.
    return list(_lines(text, source, delimiter, quoted=False)), delimiter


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


def _lines(text: str, source: str, delimiter: str, quoted: bool = True) -> Iterator[Line]:
    reader = csv.reader(
        (line[0] for line in _LINE.finditer(text)),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    number, after_gap = 1, False
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if filled := any(cells):
                yield Line(number, cells, after_gap)
            number, after_gap = reader.line_num + 1, not filled
    except csv.Error as error:
        raise InputError(
            f"{source}, line {number}: a quoted cell is not closed where it ends.",
            hint='Close the quote, and write a quote inside a cell as "".',
        ) from error

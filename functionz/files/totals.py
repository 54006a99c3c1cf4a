"""Telling rows of totals from rows of data. Total is also a company, so a label is not enough."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from functionz.files.columns import kind_of
from functionz.files.delimited import Line
from functionz.files.numbers import read_number
from functionz.files.options import TableOptions, settle_with
from functionz.files.remarks import Doubt

TOTAL_WORD = (
    r"(?:grand |sub-? ?|sous-)?tota(?:ls?|le|al)|sum|(?:gesamt|zwischen)?summe|gesamt"
    r"|итого|всего|[合总總小][计計]|합계"
)
TOTAL = re.compile(rf"(?:{TOTAL_WORD}) ?:?", re.IGNORECASE)
_NAMED_TOTAL = re.compile(rf"(?:{TOTAL_WORD})\b.{{0,60}}|.{{1,60}} (?:{TOTAL_WORD}):?", re.IGNORECASE)
_HAS_WORD = re.compile(TOTAL_WORD, re.IGNORECASE)


class Sums:
    """The sum of each column over some rows, under both decimal marks, since the mark is not settled yet."""

    def __init__(self, cells: Sequence[str] = ()) -> None:
        self.values: dict[tuple[int, str], float] = defaultdict(float)
        for column, cell in enumerate(cells):
            self.count(column, cell)

    def count(self, column: int, cell: str, times: int = 1) -> None:
        if number := read_number(cell):
            for mark in ".,":
                self.values[column, mark] += (number.value(mark) or 0) * times

    def add(self, other: Sums) -> None:
        for key, value in other.values.items():
            self.values[key] += value

    @property
    def columns(self) -> set[int]:
        return {column for (column, _), value in self.values.items() if value}

    def agreeing(self, other: Sums) -> set[int]:
        return {
            key[0]
            for key, value in self.values.items()
            if value and math.isclose(value, other.values[key], abs_tol=0.011)  # a cent of rounding
        }


@dataclass
class Totals:
    rows: dict[int, Line] = field(default_factory=dict)
    """Those to leave out, by their numbers."""
    wrong: dict[int, tuple[int, str]] = field(default_factory=dict)
    """For each column that does not add up, the number and the label of the first such row."""

    def doubts(self, names: Mapping[int, str], where: str) -> list[Doubt]:
        choices = ("totals=drop", "totals=keep")
        return [
            Doubt(
                names[column],
                f"{where} {number}: {label!r} looks like a row of totals, "
                f"but in column {names[column]!r} it is not the sum of the rows above it.",
                settle_with(*choices),
                safe="totals=drop",
                choices=choices,
                source=where,
            )
            for column, (number, label) in self.wrong.items()
            if column in names
        ]


def find_totals(body: Sequence[Line | Sums], options: TableOptions, ends_unlabelled: bool) -> Totals:
    """The totals among a table's rows. In a large file, `Sums` stand for the stretches that have no label."""
    labels = {at: label for at, row in enumerate(body) if isinstance(row, Line) and (label := label_of(row))}
    if ends_unlabelled:
        labels[len(body) - 1] = ""
    totals, whole, part = Totals(), Sums(), Sums()
    if options.totals == "keep" or not labels:
        return totals
    for at, row in enumerate(body):
        own = Sums(row.cells) if isinstance(row, Line) else row
        if at and at in labels and isinstance(row, Line):
            label, plainly = labels[at], TOTAL.fullmatch(labels[at])
            agreeing = (own.agreeing(whole), own.agreeing(part))
            adds_up = any(columns and (plainly or columns == own.columns) for columns in agreeing)
            settled = adds_up or (label and options.totals == "drop")
            if settled or (plainly and (row is body[-1] or "" in row.cells)):
                if not settled:
                    totals.wrong = dict.fromkeys(sorted(own.columns), (row.number, label)) | totals.wrong
                totals.rows[row.number], part = row, Sums()
                continue
        whole.add(own)
        part.add(own)
    return totals


def label_of(line: Line) -> str | None:
    """The words that mark this line as one of totals. Where they are doubtful, they are the whole line."""
    cells = line.cells
    if len(cells) == 1 or not _HAS_WORD.search("\n".join(cells)):
        return None
    first = next(filter(None, cells))
    texts = [cell for cell in cells if kind_of(cell) not in ("gap", "number")]
    words = [text for text in texts if TOTAL.fullmatch(text)]
    others = [text for text in texts if text not in words]
    if others in ([], [first]):
        if first in words or _NAMED_TOTAL.fullmatch(first):
            return first
        if len(cells) > 2 and cells[0] and cells[1] in words:  # after its group's name: North, Total, 120
            return cells[1]
    if not words or (others and "" not in cells):
        return None
    # In a later column, or beside a remark.
    return words[0] if "" in cells and not others else ", ".join(filter(None, cells))


def could_be_unlabelled_total(last: Line) -> bool:
    """It is one if it adds up, and every other row has a first cell."""
    return not last.cells[0] and set(map(kind_of, last.cells)) == {"gap", "number"}

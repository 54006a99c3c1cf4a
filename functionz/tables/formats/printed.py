"""The tables on a printed page, where there are no cells: only words, and perhaps rules between them."""

from __future__ import annotations

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pdfplumber.page import Page
    from pdfplumber.table import Table as Ruled

WORD_GAP = 0.15
"""The least gap between words, as a share of their height."""
_CELL_GAP = 0.8
_ROW_GAP = 3
_SLACK = 3  # points


class Words(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def is_in(self, box: Sequence[float]) -> bool:
        return box[0] <= self.middle < box[2] and box[1] <= (self.top + self.bottom) / 2 < box[3]


Line = list[Words]


@dataclass
class Table:
    top: float
    columns: list[tuple[float, float]]
    """The left and right edge of each."""
    rows: list[list[str]]

    def take(self, following: Table) -> bool:
        """Add the rows of the next page's first table, if it is the rest of this one."""
        if len(self.columns) != len(following.columns):
            return False
        repeats = following.rows[0] == self.rows[0]
        pairs = zip(self.columns, following.columns, strict=True)
        in_line = all(min(abs(own[0] - other[0]), abs(own[1] - other[1])) < _SLACK for own, other in pairs)
        is_new_header = _has_figures(self.rows[-1]) and not _has_figures(following.rows[0])
        if goes_on := repeats or (in_line and not is_new_header):
            self.rows += following.rows[repeats:]
        return goes_on


def tables_on(page: Page) -> list[Table]:
    """From the top down: those that are ruled, and those that only line up."""
    words = [_words(word) for word in page.extract_words(x_tolerance_ratio=WORD_GAP) if word["upright"]]
    tables = []
    for ruled in sorted(
        page.find_tables(), key=lambda found: found.bbox[3] - found.bbox[1]
    ):  # inner ones first
        inside = [word for word in words if word.is_in(ruled.bbox)]
        if len(ruled.columns) < 2 or not inside:
            continue
        words = [word for word in words if not word.is_in(ruled.bbox)]
        edges = [*(column.bbox[0] for column in ruled.columns), ruled.bbox[2]]
        panels = [[word for word in inside if left <= word.middle < right] for left, right in pairwise(edges)]
        within = [table for panel in panels for table in _lined_up(panel) if len(table.columns) > 2]
        tables += within or [_ruled(ruled, edges, inside)]  # rules may only frame a page's panels
    return sorted([*tables, *_lined_up(words)], key=lambda table: table.top)


def _words(word: dict[str, Any]) -> Words:
    return Words(word["text"], word["x0"], word["top"], word["x1"], word["bottom"])


def _ruled(ruled: Ruled, edges: list[float], words: list[Words]) -> Table:
    columns, rows = list(pairwise(edges)), []
    tops = [*(row.bbox[1] for row in ruled.rows), ruled.bbox[3]]
    for row, (top, bottom) in zip(ruled.rows, pairwise(tops), strict=True):
        rules = [cell[0] for cell in row.cells if cell]
        band = [word for word in words if word.is_in((edges[0], top, edges[-1], bottom))]
        lines = [_in_columns(_phrases(line, rules), columns) for line in _lines(band)]
        # Several lines between two rules are one row whose text wraps, unless each has its own figures.
        figures = [sum(map(_is_figure, line)) for line in lines]
        if len(lines) > 1 and all(line[0] for line in lines) and min(figures) * 2 > max(figures):
            rows += lines
        elif lines:
            rows.append([" ".join(filter(None, parts)) for parts in zip(*lines, strict=True)])
    return Table(ruled.bbox[1], columns, rows)


def _lined_up(words: list[Words]) -> Iterator[Table]:
    for lines in _runs([_phrases(line) for line in _lines(words)]):
        counts = Counter(len(line) for line in lines if len(line) > 1)
        # The fullest lines show the columns, if they are not one odd line.
        width = max((count for count, times in counts.items() if times > 1), default=0)
        columns = _spans([phrase for line in lines if len(line) == width for phrase in line])
        columns = _spans(
            [
                *(
                    phrase
                    for line in lines
                    if len(line) > 1
                    for phrase in line
                    if not _overlaps(phrase, columns)
                ),
                *(Words("", left, 0, right, 0) for left, right in columns),
            ]
        )
        if counts.total() < 3 or len(columns) < 2:
            continue
        rows = [_in_columns(line, columns) for line in lines]
        # Prose in two columns lines up too, but has no figures.
        if sum(any(map(_is_figure, row)) for row in rows) * 2 >= len(rows):
            yield Table(lines[0][0].top, columns, rows)


def _runs(lines: list[Line]) -> Iterator[list[Line]]:
    """Neighbouring lines of several phrases, with any single line between them, such as a group's name."""
    run: list[int] = []
    for index, line in enumerate(lines):
        if len(line) < 2:
            continue
        reach = _ROW_GAP * (line[0].bottom - line[0].top)
        if run and (index - run[-1] > 2 or line[0].top - lines[index - 1][0].bottom > reach):
            yield lines[run[0] : run[-1] + 1]
            run = []
        run.append(index)
    if run:
        yield lines[run[0] : run[-1] + 1]


def _lines(words: list[Words]) -> list[Line]:
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.top):
        if lines and word.top < (lines[-1][0].top + lines[-1][0].bottom) / 2:
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.left) for line in lines]


def _phrases(line: Line, rules: Sequence[float] = ()) -> Line:
    """Words joined where neither a wide gap nor a rule parts them."""
    phrases = line[:1]
    for before, word in pairwise(line):
        is_near = word.left - before.right < _CELL_GAP * (word.bottom - word.top)
        if is_near and bisect(rules, before.middle) == bisect(rules, word.middle):
            phrases[-1] = phrases[-1]._replace(text=f"{phrases[-1].text} {word.text}", right=word.right)
        else:
            phrases.append(word)
    return phrases


def _spans(phrases: list[Words]) -> list[tuple[float, float]]:
    """The stretches of the page's width that these cover."""
    spans: list[tuple[float, float]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.left):
        if spans and phrase.left <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], phrase.right)
        else:
            spans.append((phrase.left, phrase.right))
    return spans


def _overlaps(phrase: Words, columns: list[tuple[float, float]]) -> bool:
    return any(phrase.left <= right and left <= phrase.right for left, right in columns)


def _in_columns(line: Line, columns: list[tuple[float, float]]) -> list[str]:
    """Each phrase goes to the column that it covers most, or else to the nearest."""
    cells = [""] * len(columns)
    for phrase in line:
        shared = [min(right, phrase.right) - max(left, phrase.left) for left, right in columns]
        index = shared.index(max(shared))
        cells[index] = f"{cells[index]} {phrase.text}".lstrip()
    return cells


def _is_figure(cell: str) -> bool:
    return sum(map(str.isdigit, cell)) > sum(map(str.isalpha, cell))


def _has_figures(row: list[str]) -> bool:
    return any(map(_is_figure, row))

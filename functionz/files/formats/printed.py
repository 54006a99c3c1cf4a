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
_STAND_OFF = 1.3  # times the usual step from line to line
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


Phrases = list[Words]
Columns = list[tuple[float, float]]
"""The left and right edge of each."""


@dataclass
class Printed:
    top: float
    columns: Columns
    rows: list[list[str]]

    def take(self, following: Printed) -> bool:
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


def tables_on(page: Page, before: Columns) -> list[Printed]:
    """From the top down, ruled or only lined up. `before` is of the table that ended the page before."""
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
        within = [table for panel in panels for table in _lined_up(panel, []) if len(table.columns) > 2]
        tables += within or [_ruled(ruled, edges, inside)]  # rules may only frame a page's panels
    return sorted([*tables, *_lined_up(words, before)], key=lambda table: table.top)


def _words(word: dict[str, Any]) -> Words:
    return Words(word["text"], word["x0"], word["top"], word["x1"], word["bottom"])


def _ruled(ruled: Ruled, edges: list[float], words: list[Words]) -> Printed:
    columns = list(pairwise(edges))
    rows: list[list[str]] = []
    tops = [*(row.bbox[1] for row in ruled.rows), ruled.bbox[3]]
    for row, (top, bottom) in zip(ruled.rows, pairwise(tops), strict=True):
        rules = [cell[0] for cell in row.cells if cell]
        band = [word for word in words if word.is_in((edges[0], top, edges[-1], bottom))]
        lines = [_in_columns(_phrases(line, rules), columns) for line in _lines(band)]
        # Several lines between two rules are one row whose text wraps, unless each has its own figures.
        figures = [sum(map(_is_figure, line)) for line in lines]
        if len(rules) == 1 and lines and all(line.count("") * 2 > len(line) for line in lines):
            # A title or notes, right across. An empty row sets a block of notes apart from the data.
            rows += [[""] * len(columns)] * (bool(rows) and len(lines) > 1)
            remark = " ".join(word.text for line in _lines(band) for word in line)
            rows.append([remark, *[""] * (len(columns) - 1)])
        elif len(lines) > 1 and all(line[0] for line in lines) and min(figures) * 2 > max(figures):
            rows += lines
        elif lines:
            rows.append([" ".join(filter(None, parts)) for parts in zip(*lines, strict=True)])
    return Printed(ruled.bbox[1], columns, rows)


def _lined_up(words: list[Words], before: Columns) -> Iterator[Printed]:
    for run in _runs([_phrases(line) for line in _lines(words)]):
        lines = _trimmed(run)
        # The rest of a table may be too short to show its columns, or leave one of them empty.
        columns = before if _fit(lines, before) else _columns(lines)
        rows = [_in_columns(line, columns) for line in lines if len(columns) > 1]
        if sum(map(_has_figures, rows)) * 2 >= len(lines):  # prose in two columns lines up too
            yield Printed(lines[0][0].top, columns, rows)


def _columns(lines: list[Phrases]) -> Columns:
    """Those of the fullest lines, unless that is one odd line, and any more that the others show."""
    counts = Counter(len(line) for line in lines if len(line) > 1)
    width = max((count for count, times in counts.items() if times > 1), default=0)
    if not width or counts.total() < 3:
        return []
    columns = _spans([phrase for line in lines if len(line) == width for phrase in line])
    others = [phrase for line in lines if len(line) > 1 for phrase in line if not _under(phrase, columns)]
    return sorted(columns + _spans(others))


def _fit(lines: list[Phrases], columns: Columns) -> bool:
    """Whether these fill most of the columns, with each phrase under one of its own."""
    places = [[_under(phrase, columns) for phrase in line] for line in lines if len(line) > 1]
    apart = all(all(map(len, line)) and len(set(line)) == len(line) for line in places)
    return apart and max(map(len, places), default=0) * 2 > len(columns)


def _trimmed(lines: list[Phrases]) -> list[Phrases]:
    """Without a page's header or footer: a short line at either end that stands off from the rest."""
    steps = [after[0].top - line[0].top for line, after in pairwise(lines)]
    if not steps:
        return lines
    usual = sorted(steps)[(len(steps) - 1) // 2]
    first, last = (
        len(lines[end]) * 2 <= max(map(len, lines)) and steps[end] > _STAND_OFF * usual for end in (0, -1)
    )
    return lines[first : len(lines) - last]


def _runs(lines: list[Phrases]) -> Iterator[list[Phrases]]:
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


def _lines(words: list[Words]) -> list[Phrases]:
    lines: list[Phrases] = []
    for word in sorted(words, key=lambda word: word.top):
        if lines and word.top < (lines[-1][0].top + lines[-1][0].bottom) / 2:
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.left) for line in lines]


def _phrases(line: Phrases, rules: Sequence[float] = ()) -> Phrases:
    """Words joined where neither a wide gap nor a rule parts them."""
    phrases = line[:1]
    for before, word in pairwise(line):
        is_near = word.left - before.right < _CELL_GAP * (word.bottom - word.top)
        if is_near and bisect(rules, before.middle) == bisect(rules, word.middle):
            phrases[-1] = phrases[-1]._replace(text=f"{phrases[-1].text} {word.text}", right=word.right)
        else:
            phrases.append(word)
    return phrases


def _spans(phrases: list[Words]) -> Columns:
    """The stretches of the page's width that these cover."""
    spans: Columns = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.left):
        if spans and phrase.left <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], phrase.right)
        else:
            spans.append((phrase.left, phrase.right))
    return spans


def _under(phrase: Words, columns: Columns) -> tuple[int, ...]:
    return tuple(
        at for at, (left, right) in enumerate(columns) if phrase.left <= right and left <= phrase.right
    )


def _in_columns(line: Phrases, columns: Columns) -> list[str]:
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

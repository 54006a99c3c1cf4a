"""Drawing a few dozen linked names left to right: columns by longest path, rows by their neighbours' mean."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean

from functionz.storage.shelves import Edge

WIDTH, HEIGHT = 188, 34
_COLUMN, _ROW, _MARGIN = 252, 46, 4
_SWEEPS = 4

Slot = str | tuple[Edge, int]
"""A name, or the place that a long link keeps free in a column that it crosses."""


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    nodes: dict[str, tuple[float, float]]
    """Each name's top left corner."""
    paths: dict[Edge, str]
    """SVG path data."""


def groups(links: Iterable[Edge]) -> list[list[Edge]]:
    """The connected parts, largest first."""
    touching: dict[str, list[Edge]] = defaultdict(list)
    for link in links:
        touching[link.start].append(link)
        touching[link.end].append(link)
    parts = []
    while touching:
        part, names = set(), [next(iter(touching))]
        for name in names:
            for link in touching.pop(name, ()):
                part.add(link)
                names += (link.start, link.end)
        parts.append(sorted(part))
    return sorted(parts, key=len, reverse=True)


def draw(links: Sequence[Edge]) -> Drawing:
    column = _columns(links)
    chains = {link: list(_chain(link, column)) for link in links if link.start != link.end}
    columns: list[list[Slot]] = [[] for _ in range(max(column.values()) + 1)]
    for name in sorted(column):
        columns[column[name]].append(name)
    beside: dict[Slot, list[Slot]] = defaultdict(list)
    for chain in chains.values():
        for slot in chain[1:-1]:
            columns[int(slot[1])].append(slot)
        for one, other in pairwise(chain):
            beside[one].append(other)
            beside[other].append(one)
    tallest = max(map(len, columns))
    rows = _rows(columns, beside, tallest)
    corner = {
        slot: (_MARGIN + number * _COLUMN, _MARGIN + rows[slot] * _ROW)
        for number, slots in enumerate(columns)
        for slot in slots
    }
    return Drawing(
        2 * _MARGIN + (len(columns) - 1) * _COLUMN + WIDTH,
        2 * _MARGIN + (tallest - 1) * _ROW + HEIGHT,
        {name: corner[name] for name in sorted(column, key=corner.__getitem__)},
        {link: _path([corner[slot] for slot in chain]) for link, chain in chains.items()},
    )


def _columns(links: Sequence[Edge]) -> dict[str, int]:
    before: dict[str, list[str]] = {name: [] for link in links for name in (link.start, link.end)}
    for link in links:
        before[link.end].append(link.start)
    while True:
        try:
            order = list(TopologicalSorter(before).static_order())
            break
        except CycleError as error:  # one link of the cycle is drawn right to left
            *_, start, end = error.args[1]
            before[end].remove(start)
    column: dict[str, int] = {}
    for name in order:
        column[name] = max((column[earlier] + 1 for earlier in before[name]), default=0)
    for name in reversed(order):  # what nothing leads to goes next to what it leads to
        if not before[name] and (later := [column[other] for other in order if name in before[other]]):
            column[name] = min(later) - 1
    return column


def _chain(link: Edge, column: dict[str, int]) -> Iterator[Slot]:
    first, last = column[link.start], column[link.end]
    step = 1 if first < last else -1
    yield link.start
    yield from ((link, number) for number in range(first + step, last, step))
    yield link.end


def _rows(columns: list[list[Slot]], beside: dict[Slot, list[Slot]], tallest: int) -> dict[Slot, float]:
    rows: dict[Slot, float] = {}

    def centre(slots: list[Slot]) -> None:
        rows.update({slot: place + (tallest - len(slots)) / 2 for place, slot in enumerate(slots)})

    for slots in columns:
        centre(slots)
    for slots in (columns + columns[::-1]) * _SWEEPS:
        slots.sort(key=lambda slot: fmean(rows[other] for other in beside[slot] or [slot]))
        centre(slots)
    return rows


def _path(corners: list[tuple[float, float]]) -> str:
    parts = []
    for (x, y), (to_x, to_y) in pairwise(corners):
        # A link that runs backwards goes lower, clear of the one that it answers.
        start, end, down = (x + WIDTH, to_x, HEIGHT / 2) if x < to_x else (x, to_x + WIDTH, HEIGHT * 0.8)
        middle, y, to_y = (start + end) / 2, y + down, to_y + down
        parts.append(f"{start:g},{y:g} C{middle:g},{y:g} {middle:g},{to_y:g} {end:g},{to_y:g}")
    return "M" + " L".join(parts)

"""Several files as one table, with their columns matched by name."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain

from functionz.core.errors import InputError
from functionz.core.text import shorten
from functionz.files.rows import Grid, fold

_NOTES = 6


def align(headers: Sequence[Sequence[str]]) -> tuple[list[str], list[dict[int, int]]]:
    """Every column's name as it is first spelled, and for each file, where it has which of them."""
    found: dict[tuple[str, int], tuple[int, str]] = {}
    places = []
    for header in headers:
        uses: Counter[str] = Counter()
        own = {}
        for at, name in enumerate(header):
            uses[fold(name)] += 1
            own[found.setdefault((fold(name), uses[fold(name)]), (len(found), name))[0]] = at
        places.append(own)
    return [name for _, name in found.values()], places


def stack(grids: Sequence[Grid], files: Sequence[str], source: str, file_column: str | None) -> Grid:
    """The rows of each grid in turn. Types come after, so what one file shows settles the others."""
    if len(grids) == 1 and not file_column:
        return grids[0]
    names, places = align([grid.names for grid in grids])
    parts = list(zip(grids, files, places, strict=True))
    columns = [
        list(
            chain.from_iterable(g.columns[own[at]] if at in own else [None] * g.length for g, _, own in parts)
        )
        for at in range(len(names))
    ]
    notes = gaps(files, names, places) + [note for grid in grids for note in grid.notes]
    if file_column:
        check_free(file_column, names, source)
        names.append(file_column)
        columns.append([file for grid, file, _ in parts for _ in range(grid.length)])
    starts = [0, *accumulate(grid.length for grid in grids)]

    def place(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return grids[part].place(row - starts[part])

    return Grid(
        source,
        names,
        columns,
        place,
        points_expected=all(grid.points_expected for grid in grids),
        is_json=any(grid.is_json for grid in grids),
        knows_numbers=all(grid.knows_numbers for grid in grids),
        notes=briefly(notes),
        doubts=[doubt for grid in grids for doubt in grid.doubts],
        is_plain=all(grid.is_plain for grid in grids),
    )


def gaps(files: Sequence[str], names: Sequence[str], places: Sequence[dict[int, int]]) -> list[str]:
    """A note for each set of columns that some of the files lack."""
    lacking: dict[str, list[str]] = {}
    for file, own in zip(files, places, strict=True):
        if absent := [repr(name) for at, name in enumerate(names) if at not in own]:
            lacking.setdefault(shorten(", ".join(absent), 200), []).append(file)
    return [
        f"{shorten(', '.join(own), 200)} have no column {absent}, so their rows are blank there."
        if len(own) > 1
        else f"{own[0]} has no column {absent}, so its rows are blank there."
        for absent, own in lacking.items()
    ]


def briefly(notes: Sequence[str]) -> list[str]:
    more = [f"There are {len(notes) - _NOTES:,} more notes on the other files."] * (len(notes) > _NOTES)
    return [*notes[:_NOTES], *more]


def check_free(file_column: str, names: Sequence[str], source: str) -> None:
    if fold(file_column) in map(fold, names):
        raise InputError(f"{source} already has a column {file_column!r}.", hint="Give source another name.")

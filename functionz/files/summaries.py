"""Counting what is in each column of a table."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from functionz.core.text import shorten
from functionz.files.documents import outline
from functionz.files.facts import ColumnProfile, TableProfile
from functionz.files.table import Loaded, Table
from functionz.files.typed_cells import as_json

if TYPE_CHECKING:
    from functionz.files.database import Engine

_COLUMNS, _ROWS, _FEW, _COMMONEST, _NAME_CHARS = 60, 3, 20, 4, 200
_ORDERED = ("int", "float", "date")


class _Tally(NamedTuple):
    filled: int
    distinct: int
    low: Any
    high: Any
    counts: Iterable[tuple[Any, int]]
    """Of the commonest values at least."""


_Counted = tuple[int, list[_Tally], Sequence[Sequence[Any]]]
"""How many rows, each column's tally, and the first rows."""


def summarise(table: Table, sheet: str | None) -> TableProfile:
    if isinstance(table, Loaded):
        rows, tallies, first = _count_loaded(table)
    else:
        from functionz.files.queries import over_whole

        table, (rows, tallies, first) = over_whole(table, _count_large)
    columns = []
    for name, meaning, tally in zip(table.names, table.meanings, tallies, strict=False):
        counts = sorted(tally.counts, key=lambda pair: (-pair[1], str(pair[0])))
        shown = counts if tally.distinct <= _FEW else counts[:_COMMONEST]
        low, high = (tally.low, tally.high) if meaning.type in _ORDERED else (None, None)
        values = tuple((outline(value, 2), count) for value, count in shown)
        facts = (meaning.type, meaning.unit, rows - tally.filled, tally.distinct, low, high, values)
        columns.append(ColumnProfile(shorten(name, _NAME_CHARS), *facts))
    return TableProfile(
        sheet,
        rows,
        tuple(columns),
        more_columns=len(table.names) - len(columns),
        first_rows=tuple(tuple(outline(cell, 2) for cell in row[:_COLUMNS]) for row in first),
        doubts=tuple(islice(table.doubts.values(), _COLUMNS)),
        remarks=tuple(table.notes),
        is_plain=table.is_plain,
    )


def _count_loaded(table: Loaded) -> _Counted:
    columns = [table.values(at) for at in range(min(len(table.names), _COLUMNS))]
    tallies = []
    for meaning, values in zip(table.meanings, columns, strict=False):
        filled = [value for value in values if value is not None]
        counts = Counter(
            json.dumps(v, ensure_ascii=False) if isinstance(v, (list, dict)) else v for v in filled
        )
        low, high = (min(counts), max(counts)) if counts and meaning.type in _ORDERED else (None, None)
        tallies.append(_Tally(len(filled), len(counts), low, high, counts.items()))
    return table.grid.length, tallies, list(islice(zip(*columns, strict=True), _ROWS))


def _count_large(database: Engine, table: Table) -> _Counted:
    """In bounded memory, so where values are many, their number and which are commonest are estimates."""
    if isinstance(table, Loaded):
        return _count_loaded(table)
    kinds = [meaning.type for meaning in table.meanings[:_COLUMNS]]
    cells = [f"c{at}{'::varchar' * (kind in ('json', 'text'))} c{at}" for at, kind in enumerate(kinds)]
    database.rows(
        f"create or replace temp view t as select {', '.join(cells)} from ({table.select(database)})"
    )
    measures = "count({0}), approx_count_distinct({0}), min({0}), max({0}), approx_top_k({0}, {1})::varchar[]"
    each = ", ".join(f"({measures.format(f'c{at}', _FEW + 1)})" for at in range(len(kinds)))
    [(rows, *found)] = database.rows(f"select count(*), {each} from t")
    tallied = ", ".join(_histogram(at, own[-1] or []) for at, own in enumerate(found))
    [histograms] = database.rows(f"select {tallied} from t")
    tallies = []
    for (filled, estimate, low, high, _), histogram in zip(found, histograms, strict=True):
        counts = [(as_json(entry["key"]), entry["value"]) for entry in histogram or ()]
        exact = sum(count for _, count in counts) == filled
        distinct = len(counts) if exact else min(max(estimate, _FEW + 1), filled)
        tallies.append(_Tally(filled, distinct, as_json(low), as_json(high), counts))
    return rows, tallies, as_json(database.rows(f"from t limit {_ROWS}"))


def _histogram(at: int, values: Sequence[str]) -> str:
    from functionz.files.database import literal

    return f"map_entries(histogram(c{at}) filter (c{at} in ({', '.join(map(literal, values)) or 'null'})))"

"""Counting a large table's observed columns, without a second pass over the file."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

from functionz.files.database import Engine, Misfit, literal, misfit
from functionz.files.observe.columns import MANY_VALUES, Counts
from functionz.files.table import Table
from functionz.files.typed_cells import as_json

if TYPE_CHECKING:
    import pandas as pd

WHOLE_BYTES, FIRST_ROWS = 2**29, 1_000_000
"""Of a larger table, only these rows are observed."""
KEYED_BYTES = 2**25
"""Past here, a key is not worth parsing only to see that it is unique."""
_COMPARED_ROWS = 200_000


class Held(Table):
    """Some columns, kept in DuckDB. It stands in for their table, until a query turns out to read another."""

    def __init__(self, database: Engine, table: Table, kept: Collection[int], most_rows: int | None) -> None:
        self._table, self._kept, self._most_rows, self._name = table, kept, most_rows, f"held{id(self)}"
        self.names, self.meanings, self.notes = table.names, table.meanings, table.notes
        self.layout_doubts, self.is_plain, self.files = table.layout_doubts, table.is_plain, table.files
        rows = table.fingerprinted(database)
        self._types = [kind for _, kind, *_ in database.rows(f"describe {rows}")][:-1]
        columns, limit = "".join(f"c{at}, " for at in kept), f"limit {most_rows}" if most_rows else ""
        database.rows(
            f"create or replace temp table {self._name} as select {columns}whole from ({rows}) {limit}"
        )

    def select(self, database: Engine) -> str:
        columns = (
            f"c{at}" if at in self._kept else f"{misfit(self._name)}::{kind} c{at}"
            for at, kind in enumerate(self._types)
        )
        return f"select {', '.join(columns)} from {self._name}"

    def corrected(self, database: Engine, misfit: Misfit) -> Table | None:
        return self._table if misfit.table == self._name else None

    def counts(self, database: Engine, _: Table, columns: Collection[int], sought: Sequence[str]) -> Counts:
        """Where rows or values are many, a hash picks some, which keeps all the copies of each."""
        columns = [at for at in columns if at in self._kept]
        each = "".join(f", (count(c{at}), approx_count_distinct(c{at}))" for at in columns)
        [(rows, *found)] = database.rows(f"select count(*){each} from {self._name}")
        step = ceil(rows / _COMPARED_ROWS) or 1
        [(repeats,)] = database.rows(
            f"select count(*) - count(distinct whole) from {self._name} where whole % {step} = 0"
        )
        filled, values = {}, {}
        for at, (count, distinct) in zip(columns, found, strict=True):
            filled[at], values[at] = count, self._values(database, at, ceil(distinct / MANY_VALUES), sought)
        return Counts(rows, min(repeats * step, rows), filled, values, is_partial=rows == self._most_rows)

    def _values(self, database: Engine, at: int, step: int, sought: Sequence[str]) -> dict[Any, int]:
        kind = self.meanings[at].type
        cell = f"c{at}::varchar" if kind in ("json", "text") else f"c{at}"
        tests = [f"hash({cell}) % {step} = 0" if step > 1 else "true"]
        if step > 1 and kind == "text":
            holding = (f"contains(lower({cell}), lower({literal(text)}))" for text in sought)
            tests += [f"{cell} = {literal(text)}" for text in sought]
            tests += [f"{cell} = (select min({cell}) from {self._name} where {test})" for test in holding]
        elif step > 1:
            tests += [f"{cell} = (select {end}({cell}) from {self._name})" for end in ("min", "max")]
        found = database.rows(
            f"select {cell}, count(*) from {self._name} where {' or '.join(tests)} group by 1 order by 1"
        )
        return {own: count for value, count in found if (own := as_json(value)) is not None}


def counts_in(frame: pd.DataFrame, table: Table, columns: Collection[int], sought: Sequence[str]) -> Counts:
    """Of a table that is in memory as a frame already."""
    import pandas as pd

    flat = [at for at, meaning in enumerate(table.meanings) if meaning.type != "json"]
    step, compared = ceil(len(frame) / _COMPARED_ROWS) or 1, frame.iloc[:, flat]
    if step > 1:  # text is slow to hash
        figures = compared.select_dtypes(["number", "datetime"])
        hashes = pd.util.hash_pandas_object(figures if figures.size else compared, index=False)
        compared = compared[hashes % step == 0]
    repeats = int(compared.duplicated().sum()) * step if len(flat) == len(table.names) else 0
    filled, values = {}, {}
    for at in set(columns).intersection(flat):
        counts = _value_counts(frame.iloc[:, at])
        filled[at], some = int(counts.sum()), counts.iloc[:: ceil(len(counts) / MANY_VALUES) or 1]
        if len(some) < len(counts):
            wanted: list[Any] = [counts.idxmax(), counts.index.min(), counts.index.max()]
            for text in sought if table.meanings[at].type == "text" else ():
                holding = counts.index[counts.index.str.contains(text, case=False, regex=False)]
                wanted += [*holding[:1], *[text] * (text in holding)]
            some = pd.concat([some, counts.loc[wanted]])
        values[at] = {as_json(value): int(count) for value, count in some.items()}
    return Counts(len(frame), min(repeats, len(frame)), filled, values)


def _value_counts(column: pd.Series[Any]) -> pd.Series[int]:
    """Serial numbers are the slowest column to count, and the easiest to know."""
    import pandas as pd

    if (
        column.dtype.kind == "i"
        and (serials := pd.Index(column)).is_monotonic_increasing
        and serials.is_unique
    ):
        return pd.Series(1, serials)
    return column.value_counts(sort=False)

"""Getting a table's rows, or the answer to SQL about it, out of DuckDB."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from functionz.core import limits
from functionz.core.text import shorten
from functionz.files import remarks
from functionz.files.columns import Meaning
from functionz.files.database import Engine, Misfit, SQLError, connect, identifier, named
from functionz.files.observe import witness
from functionz.files.observe.columns import Counts
from functionz.files.observe.holding import FIRST_ROWS, KEYED_BYTES, WHOLE_BYTES, Held, counts_in
from functionz.files.observe.watching import checking
from functionz.files.parquet import Parquet
from functionz.files.rows import distinct_names, respelled
from functionz.files.table import Loaded, Table
from functionz.files.typed_cells import as_json
from functionz.files.usage import names_in_sql, spelling_among

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


class Frame(Table):
    """What code has made is taken as it is. A named index, as after `groupby`, counts as columns."""

    def __init__(self, given: pd.DataFrame | pd.Series[Any]) -> None:
        import pandas as pd

        frame = pd.DataFrame(given)
        keys = [key for key in frame.index.names if key is not None and key not in frame.columns]
        self._frame = frame.reset_index(keys) if keys else frame
        self.names = distinct_names(map(str, self._frame.columns))
        self.meanings = [Meaning("json")] * len(self.names)

    def select(self, database: Engine) -> str:
        numbered = self._frame.set_axis([f"c{at}" for at in range(len(self.names))], axis="columns")
        return f"select * from {database.hold(numbered)}"


def over_whole(table: Table, work: Callable[[Engine, Table], T]) -> tuple[Table, T]:
    """The result of `work` on every column, and the table as it turned out to be."""
    tables = {"": table}
    with connect(table.files) as database:
        result = _settle(database, tables, {"": table.names}, lambda: work(database, tables[""]))
    return tables[""], result


def all_rows(table: Table, name: str) -> tuple[Table, Iterable[Sequence[Any]]]:
    def fetch(database: Engine, table: Table) -> Iterable[Sequence[Any]]:
        if isinstance(table, Loaded):
            return table.rows()
        width = len(table.names)
        rows = database.rows(f"from ({table.select(database)}) limit {limits.TABLE_CELLS // width + 1}")
        limits.check(name, len(rows) * width, limits.TABLE_CELLS, "cells or more")
        return map(as_json, rows) if isinstance(table, Parquet) else rows

    return over_whole(table, fetch)


def whole_frame(table: Table) -> tuple[Table, pd.DataFrame]:
    watch = witness.waiting.pop(table, None)
    table, frame = over_whole(table, lambda database, own: own.frame_from(database))
    if watch:
        watch.look(table, partial(counts_in, frame))
    return table, frame


def run_query(sql: str, tables: dict[str, Table]) -> pd.DataFrame:
    in_sql, in_code = partial(spelling_among, names_in_sql(sql)), remarks.current.get().spelling

    def answer() -> pd.DataFrame:
        for name, table in tables.items():
            if any(map(in_sql, table.doubts)):
                table.report(in_sql)
            # SQL ignores case by itself, and its result keeps the file's.
            spelled = zip(table.names, respelled(table.names, in_sql), strict=True)
            names = [own if own.lower() == other.lower() else other for own, other in spelled]
            select = named(table.select(database), names)
            database.rows(f"create or replace temp view {identifier(name)} as {select}")
        try:
            return database.frame(sql)
        except SQLError as error:
            error.hint = error.hint or " ".join(_described(name, table) for name, table in tables.items())
            raise

    used = {name: list(filter(in_sql, table.names)) for name, table in tables.items()}
    with connect(file for table in tables.values() for file in table.files) as database:
        frame = _settle(database, tables, used, answer)
    for table in tables.values():  # `select *` hands columns on to the code
        table.report(lambda name: (in_code(name) and name in frame) or in_sql(name))
    return frame.set_axis(respelled(list(frame.columns), in_code), axis="columns")


def _described(name: str, table: Table) -> str:
    return f"The table {name} has {shorten(', '.join(map(identifier, table.names)), 600)}."


def observe_alone(table: Table) -> None:
    """Observe a table that is `waiting` for it, though nothing else is wanted of it."""
    with connect(table.files) as database:
        _observed(database, table, (), is_alone=True)


def _observed(database: Engine, table: Table, used: Collection[str], is_alone: bool = False) -> Table:
    """The table to select from, once it has been observed if it was `waiting` for that."""
    if (watch := witness.waiting.pop(table, None)) is None:
        return table
    watched = [at for at, role in watch.roles(table).items() if role != "key" or watch.size <= KEYED_BYTES]
    tables: dict[str, Table] = {"": table}
    is_whole = watch.size <= WHOLE_BYTES and not is_alone
    serves = is_whole and not isinstance(table, Parquet)  # which is as quick to read again
    kept = [at for at, name in enumerate(table.names) if at in watched or (serves and name in used)]

    def hold() -> Table:
        own = tables[""]
        if isinstance(own, Loaded):
            watch.look(own, Counts.of)
            return own
        held = Held(database, own, kept, None if is_whole else FIRST_ROWS)
        watch.look(own, partial(held.counts, database))
        return held if serves else own

    with checking(watch.start.name):  # the work itself may not need the column that is at fault
        return _settle(database, tables, {"": [table.names[at] for at in kept]}, hold)
    return tables[""]


def _settle(
    database: Engine, tables: dict[str, Table], used: Mapping[str, Collection[str]], work: Callable[[], T]
) -> T:
    """Do the `work`, and again whenever a cell turns up that the sample did not foretell.

    `tables` is updated with what was learned.
    """
    tables.update({name: _observed(database, table, used[name]) for name, table in tables.items()})
    tables.update({name: table.prepared(database, used[name]) for name, table in tables.items()})
    while True:
        try:
            return work()
        except Misfit as found:
            corrected = {name: new for name, old in tables.items() if (new := old.corrected(database, found))}
            if not corrected:
                raise
            tables.update(corrected)

"""Parquet, whose columns have their types already."""

from __future__ import annotations

from collections.abc import Sequence

from functionz import limits
from functionz.tables.columns import Meaning
from functionz.tables.database import Database, SQLError, connect, literal
from functionz.tables.formats.member import damaged
from functionz.tables.rows import Grid, distinct_names, fold
from functionz.tables.sources import Source
from functionz.tables.stacking import align, briefly, check_free, gaps
from functionz.tables.table import Table, shared_options
from functionz.tables.typed_cells import as_json

_TYPES = {"BOOLEAN": "bool", "DATE": "date", "TIMESTAMP": "date", "DOUBLE": "float", "FLOAT": "float"}


class Parquet(Table):
    def __init__(self, sources: Sequence[Source], name: str) -> None:
        self._sources, self._options = sources, shared_options(sources)
        self.files = [source.member.path for source in sources]
        with connect(self.files) as database:
            self._schemas = [_schema(database, source) for source in sources]
            names, self._places = align(
                [distinct_names(own for own, _ in schema) for schema in self._schemas]
            )
            self.notes = briefly(gaps([source.name for source in sources], names, self._places))
            if column := self._options.source:
                check_free(column, names, name)
            self.names = [*names, column] if column else names
            described = database.rows(f"describe {self.select(database)}")
        self.meanings = [Meaning(_type(kind)) for _, kind, *_ in described]

    def select(self, database: Database) -> str:
        selects = []
        as_text = set(map(fold, self._options.text))
        for source, schema, own in zip(self._sources, self._schemas, self._places, strict=True):
            cells = [_plain(own[at], schema) if at in own else "null" for at in range(len(self.names))]
            if self._options.source:
                cells[-1] = literal(source.name)
            casts = ["::varchar" * (fold(name) in as_text) for name in self.names]
            columns = ", ".join(f"{cell}{casts[at]} c{at}" for at, cell in enumerate(cells))
            selects.append(f"select {columns} from {_file(database, source)}")
        return " union all ".join(selects)


def parquet_grid(source: Source) -> Grid:
    """Its cells, to be stacked with those of other formats."""
    with connect([source.member.path]) as database:
        schema, file = _schema(database, source), _file(database, source)
        [(length,)] = database.rows(f"select count(*) from {file}")
        limits.check(source.name, length * len(schema), limits.TABLE_CELLS, "cells")
        rows = database.rows(
            f"select {', '.join(_plain(at, schema) for at in range(len(schema)))} from {file}"
        )
    columns = [[as_json(row[at]) for row in rows] for at in range(len(schema))]
    names = distinct_names(name for name, _ in schema)
    return Grid(source.name, names, columns, lambda row: f"{source.name}, row {row + 1}", knows_numbers=True)


def _file(database: Database, source: Source) -> str:
    return f"read_parquet({database.path(source.member.path)}, hive_partitioning = false)"


def _schema(database: Database, source: Source) -> list[tuple[str, str]]:
    try:
        return [(name, kind) for name, kind, *_ in database.rows(f"describe from {_file(database, source)}")]
    except SQLError as error:
        raise damaged(source.name, error.message) from error


def _plain(at: int, schema: Sequence[tuple[str, str]]) -> str:
    """A time with a zone is in UTC, as in every other table."""
    kind = schema[at][1]
    return f"#{at + 1}{'::timestamp' * (kind.startswith('TIMESTAMP') and not kind.endswith(']'))}"


def _type(kind: str) -> str:
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "JSON")):
        return "json"
    if kind.startswith("DECIMAL"):
        return "float"
    return "int" if kind.endswith(("INT", "INTEGER")) else _TYPES.get(kind, "text")

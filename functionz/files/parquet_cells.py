"""One Parquet file, through DuckDB."""

from __future__ import annotations

from collections.abc import Sequence

from functionz.core import limits
from functionz.core.errors import explain
from functionz.files.database import Engine, SQLError, connect
from functionz.files.formats.member import Member, damaged
from functionz.files.rows import Grid, distinct_names
from functionz.files.typed_cells import as_json


def parquet_grid(member: Member) -> Grid:
    """Its cells, to be stacked with those of other formats."""
    with connect([member.path]) as database:
        schema, file = schema_of(database, member), rows_of(database, member)
        [(length,)] = database.rows(f"select count(*) from {file}")
        limits.check(member.name, length * len(schema), limits.TABLE_CELLS, "cells")
        rows = database.rows(
            f"select {', '.join(cell_at(at, schema) for at in range(len(schema)))} from {file}"
        )
    columns = [[as_json(row[at]) for row in rows] for at in range(len(schema))]
    names = distinct_names(name for name, _ in schema)
    return Grid(member.name, names, columns, lambda row: f"{member.name}, row {row + 1}", knows_numbers=True)


def rows_of(database: Engine, member: Member) -> str:
    return f"read_parquet({database.path(member.path)}, hive_partitioning = false)"


def schema_of(database: Engine, member: Member) -> list[tuple[str, str]]:
    try:
        described = database.rows(f"describe from {rows_of(database, member)}")
    except (SQLError, RuntimeError) as error:  # the latter where a column's name is not text
        raise damaged(member.name, explain(error)) from error
    return [(name, kind) for name, kind, *_ in described]


def cell_at(at: int, schema: Sequence[tuple[str, str]]) -> str:
    """A time with a zone is in UTC, as in every other table."""
    kind = schema[at][1]
    return f"#{at + 1}{'::timestamp' * (kind.startswith('TIMESTAMP') and not kind.endswith(']'))}"

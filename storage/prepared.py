"""An INSERT for SQLite that is compiled once. On a hot path, binding takes longer than the write itself."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from functionz.storage.columns import AnyText, escaped


class Prepared:
    """For a table of numbers and text. A row gives every column but the one that numbers itself."""

    def __init__(self, insert: Any, dialect: sa.Dialect) -> None:
        table = insert.table
        names = [column.name for column in table.c if column is not table.autoincrement_column]
        compiled = insert.compile(dialect=dialect, column_keys=names)
        texts = {column.name for column in table.c if isinstance(column.type, AnyText)}
        self._sql = str(compiled)
        self._slots = [(name, name in texts, compiled.binds[name].value) for name in compiled.positiontup]

    def execute(self, connection: sa.Connection, rows: Iterable[Mapping[str, Any]]) -> None:
        bound = [
            tuple(
                escaped(row[name]) if is_text else row.get(name, fixed)
                for name, is_text, fixed in self._slots
            )
            for row in rows
        ]
        connection.exec_driver_sql(self._sql, bound)

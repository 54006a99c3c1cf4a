"""Copying a whole library to another database, and backing up a SQLite one. Both work while it is in use."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from functionz.core.errors import Conflict, InputError, StorageError
from functionz.core.records import BUILTIN
from functionz.library.queue.jobs import count_unfinished
from functionz.storage import tables
from functionz.storage.database import Database

_BATCH = 500
_OF_A_FRESH_LIBRARY = {
    "library",
    "records",
    "versions",
    "dependencies",
    "triggers",
    "tags",
    "examples",
    "embeddings",
    "search_snapshots",
    "credentials",  # someone may have signed in to look
}

Progress = Callable[[int, int], object]
"""Gets the rows that are done, and the rows in all."""


def copy_library(source: Database, url: str, progress: Progress = lambda *_: None) -> dict[str, int]:
    """Copy one moment of `source` to an empty database, and give the number of rows in each table.

    Every row is read back and compared before anything is committed, so the target gets all or nothing.
    """
    with closing(Database(url)) as target:
        if target.location == source.location:
            raise InputError(f"{target.location} is this very library.", hint="Name another database.")
        ordered = tables.metadata.sorted_tables
        with _snapshot(source) as old, target.change() as (new, generation):
            _check_nothing_queued(old)
            _check_unused(new, target)
            counts = {table.name: _count(old, table) for table in ordered}
            for table in reversed(ordered):
                new.execute(table.delete())
            done = 0
            for table in map(_as_stored, ordered):
                written = 0
                for rows in _batches(old, table):
                    new.execute(table.insert(), [row._asdict() for row in rows])
                    written += _digest(rows)
                    progress(done := done + len(rows), sum(counts.values()))
                if written != sum(map(_digest, _batches(new, table))):
                    raise StorageError(
                        f"The table {table.name} reads back differently from {target.location}.",
                        hint="Nothing was copied. Look for a trigger there, or an encoding other than UTF8.",
                    )
            # Past both, so that a process that already has the target open drops what it has cached.
            new.execute(tables.library.update().values(generation=tables.library.c.generation + generation))
            new.execute(tables.records.update().values(changed=tables.records.c.changed + generation))
            if not target.is_sqlite:
                _continue_numbering(new, ordered)
    return counts


def back_up(database: Database, destination: str | os.PathLike[str]) -> Path:
    """Write one moment of a SQLite library to a new file. It appears only once it is whole and checked."""
    if not database.is_sqlite:
        raise InputError(
            "Only a SQLite library is backed up this way.",
            hint="Use pg_dump, or write it to a SQLite file with: functionz copy FILE",
        )
    path = Path(destination).expanduser().absolute()
    try:
        if path.exists():
            raise Conflict(f"{path} exists already.", hint="Name a new file: a backup replaces nothing.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".functionz-") as folder:
            (draft := Path(folder, "library.db")).touch(mode=0o600)
            with closing(database.engine.raw_connection()) as live, closing(sqlite3.connect(draft)) as copy:
                live.backup(copy)
                if (verdict := copy.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
                    raise StorageError(
                        f"{database.location} is damaged: {verdict}", hint="Keep older backups."
                    )
            draft.rename(path)
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.") from error
    return path


@contextmanager
def _snapshot(database: Database) -> Iterator[sa.Connection]:
    with database.read() as connection:
        connection.exec_driver_sql("BEGIN" if database.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        yield connection


def _check_nothing_queued(source: sa.Connection) -> None:
    if count := count_unfinished(source):
        raise Conflict(
            f"The queue is not copied, and {count:,} of its runs are not over.",
            hint="Let the workers finish them, or cancel them. See: functionz runs",
        )


def _check_unused(connection: sa.Connection, target: Database) -> None:
    own = _count(connection, tables.records, ~tables.records.c.ref.startswith(BUILTIN))
    others = (table for table in tables.metadata.sorted_tables if table.name not in _OF_A_FRESH_LIBRARY)
    if own or any(_count(connection, table) for table in others):
        raise Conflict(
            f"The library at {target.location} is in use already, and has not been changed.",
            hint="Copy to an empty database. To merge two, use `functionz export` and `functionz add`.",
        )


def _count(connection: sa.Connection, table: sa.Table, *conditions: Any) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table).where(*conditions)).scalar_one()


def _as_stored(table: sa.Table) -> sa.TableClause:
    """The table without our column types, so that text is moved as it is and never decoded."""
    columns = (sa.column(item.name, getattr(item.type, "impl_instance", item.type)) for item in table.c)
    return sa.table(table.name, *columns)


def _batches(connection: sa.Connection, table: sa.TableClause) -> Iterator[Sequence[sa.Row[Any]]]:
    with connection.execute(sa.select(table).execution_options(yield_per=_BATCH)) as result:
        yield from result.partitions(_BATCH)


def _digest(rows: Iterable[sa.Row[Any]]) -> int:
    """A sum, since two databases need not give rows in one order."""
    return sum(int.from_bytes(hashlib.sha256(ascii(tuple(row)).encode()).digest()) for row in rows)


def _continue_numbering(connection: sa.Connection, ordered: Iterable[sa.Table]) -> None:
    for table in ordered:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))

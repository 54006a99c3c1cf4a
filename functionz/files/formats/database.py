"""SQLite, read without writing anything beside it."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.text import sqlite_uri
from functionz.files.formats.kinds import SQLITE, first_bytes
from functionz.files.formats.member import Cells, Member, scratch_file, stamp

if TYPE_CHECKING:
    import sqlite3

TABLES = "from sqlite_master where type in ('table', 'view') and name not glob 'sqlite_*'"
_WAL_MODE = b"\x02"  # at byte 18 of the header


def names(member: Member) -> list[str]:
    with connected(member) as database:
        return [name for (name,) in database.execute(f"select name {TABLES}")]


def cells(member: Member, name: str) -> Cells:
    found: Cells = []
    for row in rows(member, name):
        found.append(row)
        limits.check(member.name, len(found) * len(row), limits.TABLE_CELLS, "cells or more")
    return found


def rows(member: Member, name: str) -> Iterator[list[Any]]:
    """The column names, then each row. A blob is hexadecimal text."""
    with connected(member) as database:
        cursor = database.execute(f"select * from {quoted(name)}")
        yield [column[0] for column in cursor.description]
        for row in cursor:
            yield [cell.hex() if type(cell) is bytes else None if cell == "" else cell for cell in row]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def connected(member: Member) -> Iterator[sqlite3.Connection]:
    import sqlite3

    try:
        with closing(sqlite3.connect(_address(member), uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("pragma trusted_schema = off")
            yield database
    except sqlite3.OperationalError as error:
        hint = "Close the program that is using it, or export the table as CSV."
        raise InputError(f"Cannot read {member.name}: {error}.", hint=hint) from error


def _address(member: Member) -> str:
    path, head = member.path.resolve(), first_bytes(member.path, 19)
    if not head.startswith(SQLITE):
        raise InputError(
            f"{member.name} is encrypted, damaged or not a SQLite database.", hint="Export its tables as CSV."
        )
    if not head.endswith(_WAL_MODE):
        return sqlite_uri(path, "mode=ro")
    # Even to read in WAL mode, SQLite writes an index beside the file, unless told that nothing can change.
    if not (log := Path(f"{path}-wal")).exists() or not log.stat().st_size:
        return sqlite_uri(path, "immutable=1")
    return sqlite_uri(_copied(path, log, (stamp(path), stamp(log))), "mode=ro")


@lru_cache(maxsize=16)
def _copied(path: Path, log: Path, version: object) -> Path:
    """The newest rows are only in the log, so to go without it would give an old answer."""
    copy = scratch_file()
    try:
        shutil.copyfile(log, f"{copy}-wal")
    except PermissionError as error:
        hint = "Close the program that is using the database, or give its folder."
        raise InputError(
            f"The newest rows of {path.name} are in {log.name}, which cannot be read.", hint=hint
        ) from error
    return shutil.copyfile(path, copy)

"""Shrinking a SQLite library whose disk is full. SQLite needs room even to delete."""

from __future__ import annotations

import logging
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from functionz.core.errors import StorageError
from functionz.storage.database import Database
from functionz.storage.pruning import file_bytes

_MARGIN = 8 * 2**20
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
logger = logging.getLogger("functionz")


def wants_room(error: StorageError) -> bool:
    """Whether this is how SQLite fails on a full disk, on a system where `elsewhere` works."""
    code = getattr(getattr(error.__cause__, "orig", None), "sqlite_errorcode", 0)
    return code & 0xFF in _NO_ROOM and os.name == "posix"


@contextmanager
def elsewhere(path: Path) -> Iterator[Database]:
    """A copy on a disk that has room, which is then written over the library. Nobody may have that open.

    The file is written in place, under its lock, so a process that is waiting for it finds it whole.
    """
    path = path.resolve()
    log = Path(f"{path}-wal")
    try:
        with path.open("r+b") as original:
            _lock(original, path)
            with tempfile.TemporaryDirectory(prefix="functionz-", dir=_roomy_folder(path)) as folder:
                with (copy := Path(folder, "copy.db")).open("wb") as file:
                    shutil.copyfileobj(original, file)  # to open and close it again would drop the lock
                if log.exists():
                    shutil.copyfile(log, f"{copy}-wal")
                with closing(Database(copy)) as database:
                    yield database
                result = _compacted(copy)
            if result.stat().st_size > file_bytes(path) + shutil.disk_usage(path).free:
                result.unlink()
                raise StorageError(f"What is left still does not fit at {path}.", hint="Prune more.")
            logger.warning("The disk is full. Should this be cut short, copy %s to %s", result, path)
            for stale in (log, Path(f"{path}-shm")):
                stale.unlink(missing_ok=True)
            with result.open("rb") as file:
                original.seek(0)
                shutil.copyfileobj(file, original)
            original.truncate()
            original.flush()
            os.fsync(original.fileno())
            result.unlink()
    except (OSError, sqlite3.Error) as error:
        raise StorageError(
            f"Cannot prune {path} through a temporary copy: {getattr(error, 'strerror', None) or error}.",
            hint="Free some disk space, or set TMPDIR to a folder on a disk that has room.",
        ) from error


def _lock(file: BinaryIO, path: Path) -> None:
    """Every connection to a file with a write-ahead log holds a lock in it for as long as it is open."""
    import fcntl

    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        raise StorageError(
            f"The disk is too full to prune {path} while another program has it open.",
            hint="Stop that program, or free a few megabytes, and prune again.",
        ) from error


def _roomy_folder(path: Path) -> str:
    needed = 2 * file_bytes(path) + _MARGIN
    for folder in filter(None, (os.environ.get("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm")):
        with suppress(OSError):
            if os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > needed:
                return folder
    raise StorageError(
        f"The disk is too full to prune {path}, and no other has room for a copy.",
        hint=f"Set TMPDIR to a folder with {needed / 1e6:,.0f} MB free, or free some space here.",
    )


def _compacted(copy: Path) -> Path:
    """A checked file with no unused page, which outlasts the folder of `copy`."""
    with closing(sqlite3.connect(copy)) as source:
        source.execute("PRAGMA auto_vacuum=INCREMENTAL")
        source.execute("VACUUM INTO ?", [str(compact := copy.with_name("compact.db"))])
    compact.chmod(0o600)
    with closing(sqlite3.connect(compact)) as result:
        result.execute("PRAGMA journal_mode=WAL")
        if (verdict := result.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
            raise StorageError(f"The library is damaged: {verdict}", hint="Restore it from a backup.")
    return compact.rename(copy.parent.with_suffix(".db"))

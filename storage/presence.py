"""Whether the process that has a run is still there.

On one machine a lock says so. The system drops it however the process ends, and keeps it through any pause,
so neither a process id nor a clock comes into it. Another machine has only a heartbeat to go by.
"""

from __future__ import annotations

import math
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa

from functionz.core.errors import StorageError
from functionz.core.text import sqlite_uri
from functionz.storage.database import Database
from functionz.storage.tables import heartbeats

_BEAT_SECONDS = 5
_SILENCE_SECONDS = 30
_LOCKING_SECONDS = 60  # a file that is younger may be about to be locked
_FORGET_SECONDS = 86_400
# The server's clock, the one that all machines share. While the server was down, nobody could beat.
_NOW = sa.extract("epoch", sa.func.now())
_HEARD = sa.func.greatest(heartbeats.c.time, sa.extract("epoch", sa.func.pg_postmaster_start_time()))


class Presence:
    """This process's sign of life. Nothing is written for it until a run is logged as running."""

    def __init__(self, database: Database) -> None:
        self.process = os.urandom(8).hex()
        self._database = database
        self._open: set[str] = set()
        self._lock: sqlite3.Connection | None = None
        self._beating: threading.Thread | None = None
        self._beaten = -math.inf
        self._leave: Callable[[], object] | None = None

    def show(self, running: Mapping[str, bool]) -> None:
        """Call it before these runs are logged, each as running or as over."""
        self._open.difference_update(running)
        self._open.update(run_id for run_id, is_running in running.items() if is_running)
        if not self._open:
            return
        if self._lock is None:
            self._take_lock()
        if not self._database.is_sqlite and time.monotonic() - self._beaten > _SILENCE_SECONDS / 2:
            self._beat()
            if self._beating is None:
                self._beating = threading.Thread(
                    target=_keep_beating, args=[weakref.ref(self)], name="functionz-heartbeat", daemon=True
                )
                self._beating.start()

    def close(self) -> None:
        """Count as gone from here on."""
        self._open.clear()
        if self._leave is not None:
            self._leave()
        self._lock = None

    def let_go(self) -> None:
        """Close the lock's file, unless a run needs it. On Windows it keeps its folder from being removed."""
        if not self._open:
            self.close()

    def _take_lock(self) -> None:
        """SQLite's lock works on every system, and a forked child does not inherit it."""
        if (folder := self._database.lock_folder) is None:
            return
        try:
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
            _sweep(folder)
            lock = sqlite3.connect(folder / self.process, check_same_thread=False)
            lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            if self._database.is_sqlite:  # on a server, the heartbeat stands in
                raise StorageError(f"Cannot write in {folder}: {error}.") from error
        else:
            self._lock = lock
            self._leave = weakref.finalize(self, _release, lock, folder / self.process, os.getpid())

    def _beat(self) -> None:
        insert = self._database.insert(heartbeats).values(process=self.process, time=_NOW)
        with self._database.read() as connection:
            if self._beating is None:
                connection.execute(heartbeats.delete().where(heartbeats.c.time < _NOW - _FORGET_SECONDS))
            connection.execute(insert.on_conflict_do_update(index_elements=["process"], set_={"time": _NOW}))
        self._beaten = time.monotonic()


def gone(database: Database, connection: sa.Connection, processes: Collection[str]) -> list[str]:
    """Those of these processes that have ended. "" is one of a release that gave no sign of life."""
    folder = database.lock_folder
    held = {name: _is_held(folder / name) if folder and name.isalnum() else None for name in processes}
    if not database.is_sqlite and None in held.values():
        heard = connection.scalars(sa.select(heartbeats.c.process).where(_HEARD > _NOW - _SILENCE_SECONDS))
        held |= {name: True for name in heard if held.get(name) is None}
    return [name for name in processes if not held[name]]


def _is_held(path: Path) -> bool | None:
    """`None` if there is no such lock here."""
    try:
        with closing(sqlite3.connect(sqlite_uri(path, "mode=ro"), timeout=0, uri=True)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return True if error.sqlite_errorcode == sqlite3.SQLITE_BUSY else None
    return False


def _keep_beating(presence: weakref.ref[Presence]) -> None:
    while True:
        time.sleep(_BEAT_SECONDS)
        if (ours := presence()) is None:
            return
        if ours._open:
            with suppress(StorageError):  # the log's writer says that the server is down
                ours._beat()
        del ours


def _sweep(folder: Path) -> None:
    """Remove what killed processes left."""
    for path in folder.iterdir():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _LOCKING_SECONDS and _is_held(path) is False:
                path.unlink()


def _release(lock: sqlite3.Connection, path: Path, pid: int) -> None:
    if os.getpid() == pid:
        lock.close()
        with suppress(OSError):
            path.unlink()

"""SQLite in a child, which may have a grant on the file alone, and ends without closing anything."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterable

_lent_to_sqlite: list[object] = []  # it keeps a pointer to each, which must not be collected


def empty_instead_of_removing(journals: list[str]) -> None:
    """To remove a file takes a right to its whole folder. To SQLite, an empty journal is no journal.

    So every journal mode, other programs, and recovery after a crash work as usual.
    """
    import ctypes

    pointer, text = ctypes.c_void_p, ctypes.c_char_p

    class Vfs(ctypes.Structure):  # sqlite3_vfs, as far as xSetSystemCall
        _fields_ = (
            ("sizes", ctypes.c_int * 3),
            ("others", pointer * 16),
            ("set_system_call", ctypes.CFUNCTYPE(ctypes.c_int, pointer, text, pointer)),
        )

    def unlink(path: bytes) -> int:
        try:
            if os.fsdecode(path) in journals:
                with open(path, "wb") as journal:
                    os.fsync(journal.fileno())
            else:
                os.unlink(path)
        except OSError as error:
            ctypes.set_errno(error.errno or 0)
            return -1
        return 0

    _lent_to_sqlite.append(stand_in := ctypes.CFUNCTYPE(ctypes.c_int, text, use_errno=True)(unlink))
    # A Python with SQLite built in may hide sqlite3_vfs_find. But a connection starts with its handle,
    # and the handle with its VFS.
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        handle = ctypes.POINTER(ctypes.POINTER(Vfs)).from_address(id(connection) + object.__basicsize__)
        handle[0].contents.set_system_call(handle[0], b"unlink", ctypes.cast(stand_in, pointer))


def settle(databases: Iterable[str]) -> None:
    """Move what is committed from each log into its database, as closing it would have."""
    for path in databases:
        with contextlib.suppress(OSError, sqlite3.Error):  # it is safe in the log too
            if os.path.getsize(f"{path}-wal"):
                with contextlib.closing(sqlite3.connect(path, timeout=0)) as connection:
                    connection.execute("pragma wal_checkpoint(truncate)")

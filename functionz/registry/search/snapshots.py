"""The index of a large library as a file of arrays. It is mapped, not read, so opening it takes no time.

The file is only a cache. Whatever is wrong with it, the index is built from the database again.
"""

from __future__ import annotations

import hashlib
import json
import logging
import mmap
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import Stemmer
from numpy.typing import NDArray

from functionz.core.errors import StorageError
from functionz.storage.database import Database
from functionz.storage.snapshots import knows_snapshot, note_snapshot

Arrays = Mapping[str, NDArray[Any]]

FOLDER = "search"
_ALIGNMENT = 64
_log = logging.getLogger(__name__)


class Snapshots:
    """One library's file: a line of JSON, then the arrays that it lists."""

    def __init__(self, database: Database, home: Path) -> None:
        self._database = database
        self._path = home / FOLDER / hashlib.sha256(os.fsencode(database.location)).hexdigest()[:16]
        self._storing = not database.unwritable

    def open(self) -> Arrays:
        """Empty, unless there is one that this code made from this database."""
        with suppress(OSError, ValueError, LookupError, TypeError), self._path.open("rb") as file:
            head = json.loads(file.readline())
            if head["maker"] == _maker() and knows_snapshot(self._database, str(head["token"])):
                return _mapped(file, head["arrays"])
        return {}

    def save(self, made: Callable[[], Arrays]) -> bool:
        """False if another process is at it, or there is no room. Those that have the old file keep it."""
        from filelock import FileLock, Timeout

        if not self._storing:
            return False
        token, draft = os.urandom(16).hex(), self._path.with_suffix(".part")
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._path.with_suffix(".lock"), blocking=False):
                try:
                    _write(draft, token, made())
                    note_snapshot(self._database, token)
                    draft.replace(self._path)
                finally:
                    draft.unlink(missing_ok=True)
        except Timeout:
            return False
        except (OSError, StorageError) as error:
            self._storing = False
            _log.info("The search index stays in memory. %s", error)
        return self._storing


def _write(path: Path, token: str, arrays: Arrays) -> None:
    listed = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    with path.open("wb") as file:
        file.write(json.dumps({"maker": _maker(), "token": token, "arrays": listed}).encode() + b"\n")
        for array in arrays.values():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(np.ascontiguousarray(array).reshape(-1).data)
        file.flush()
        os.fsync(file.fileno())


def _mapped(file: BinaryIO, listed: Mapping[str, Any]) -> Arrays:
    place, arrays = file.tell(), {}
    whole: bytes | mmap.mmap = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if os.name == "nt":  # where a file that is mapped cannot be replaced
        whole = whole[:]
    for name, (kind, shape) in listed.items():
        place += -place % _ALIGNMENT
        arrays[name] = np.frombuffer(whole, kind, int(np.prod(shape)), place).reshape(shape)
        place += arrays[name].nbytes
    return arrays


@cache
def _maker() -> str:
    """A digest of the code that decides what is in the file."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join([Stemmer.version().encode(), *sources])).hexdigest()[:16]

"""Files that are kept under the home for as long as their runs: what code wrote, and what was piped in.

Each is at `FOLDER/HASH/name`, so that it keeps its name and equal content is kept once.
"""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from functionz.core.errors import StorageError

OUTPUTS, INPUTS = "outputs", "inputs"


class Arriving:
    """A file that comes piece by piece. With `keep` false, nothing is written and its path is the same."""

    def __init__(self, folder: Path, name: str, *, keep: bool = True) -> None:
        self._folder = folder
        self._name = name
        self._digest = hashlib.sha256()
        self._part = folder / f".{os.urandom(8).hex()}" if keep else None

    def write(self, data: bytes) -> None:
        self._digest.update(data)
        if self._part:
            with self._storing():
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with self._part.open("ab") as file:
                    file.write(data)

    def finish(self) -> Path:
        self.write(b"")
        path = self._folder / self._digest.hexdigest()[:24] / self._name
        if self._part:
            with self._storing():
                path.parent.mkdir(exist_ok=True)
                self._part.replace(path)
        return path

    def close(self) -> None:
        """Remove what has come, unless it was finished."""
        if self._part:
            with suppress(OSError):
                self._part.unlink()

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(
                f"Cannot keep {self._name} in {self._folder}: {error.strerror or error}.",
                hint="Files are kept under FUNCTIONZ_HOME, which has to be writable and have room.",
            ) from error


def forget(home: Path, before: float) -> None:
    """Delete what no run has made since this time. Keeping a file again renews its folder's time."""
    for entry in (*home.glob(f"{OUTPUTS}/*"), *home.glob(f"{INPUTS}/*")):
        with suppress(OSError):  # another process may be at it too
            if entry.lstat().st_mtime < before:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

"""Files that are kept under the home for as long as their runs: written by code, piped in or uploaded.

Each is at `FOLDER/HASH/name`, so that it keeps its name and equal content is kept once.
"""

from __future__ import annotations

import filecmp
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from functionz.core.errors import StorageError

OUTPUTS, INPUTS, UPLOADS = FOLDERS = "outputs", "inputs", "uploads"
_OURS = re.compile(r"[0-9a-f]{24}|\.[0-9a-f]{16}")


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
                # A run may be reading the one that is there, and is allowed that very file, not its name.
                if path.is_file() and filecmp.cmp(self._part, path, shallow=False):
                    self._part.unlink()
                    os.utime(path.parent)
                else:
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


@dataclass(frozen=True)
class KeptFile:
    place: Path
    """`FOLDER/HASH`, or what a killed process left of a file that was arriving."""
    time: float
    """When a run last made it."""

    @cached_property
    def size(self) -> int:
        with suppress(OSError):  # another process may be deleting it
            files = self.place.iterdir() if self.place.is_dir() else [self.place]
            return sum(file.lstat().st_size for file in files)
        return 0

    def delete(self) -> bool:
        """False if a run has made it again meanwhile, or another process was first."""
        with suppress(OSError):
            if self.place.lstat().st_mtime == self.time:
                shutil.rmtree(self.place) if self.place.is_dir() else self.place.unlink()
                return True
        return False


def everything(home: Path) -> list[KeptFile]:
    """Only what has a name of ours: the home may be a folder in which the user has an `outputs` too."""
    found = []
    for place in (place for folder in FOLDERS for place in home.glob(f"{folder}/*")):
        if _OURS.fullmatch(place.name):
            with suppress(OSError):
                found.append(KeptFile(place, place.lstat().st_mtime))
    return found

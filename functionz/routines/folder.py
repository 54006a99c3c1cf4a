"""A watched folder: which files count, when one has stopped growing, and what its content is."""

from __future__ import annotations

import hashlib
import os
import time
from fnmatch import fnmatchcase
from pathlib import Path

from functionz.core.text import is_clutter
from functionz.storage.occurrences import Sighting

# Browsers and sync programs write under such a name, some of them beside a stand-in with the real one.
_PARTIAL = (".part", ".partial", ".filepart", ".crdownload", ".download", ".opdownload", ".aria2", ".!qb")
_PASSING = (*_PARTIAL, ".tmp", ".temp", ".lock", ".swp", "~", "-wal", "-shm", "-journal")


def listing(folder: str, pattern: str) -> dict[str, os.stat_result]:
    """The files to work. Subfolders are not entered, and a link is not followed."""
    with os.scandir(folder) as entries:
        files = [entry for entry in entries if entry.is_file(follow_symlinks=False)]
    arriving = {file.name.rpartition(".")[0] for file in files if file.name.lower().endswith(_PARTIAL)}
    found, pattern = {}, pattern.lower()
    for file in files:
        name = file.name.lower()
        if is_clutter(file.name) or name.endswith(_PASSING) or file.name in arriving:
            continue
        try:
            # Not the entry's own `stat`, which on Windows is the folder's copy and may be out of date.
            if (pattern == "*" or fnmatchcase(name, pattern)) and (status := Path(file).stat()).st_size:
                found[file.name] = status
        except FileNotFoundError:
            continue
    return found


def stamp(status: os.stat_result) -> str:
    """Changes with the content. A copy can keep the time of modification, but not that of the inode."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def quiet_for(status: os.stat_result) -> float:
    """Seconds since it last changed. A time in the future, from another machine's clock, says nothing."""
    now = time.time()
    return min((now - at for at in (status.st_mtime, status.st_ctime) if at <= now), default=0)


def sighting(path: Path) -> Sighting | None:
    """None if the file changed while it was read."""
    before = stamp(path.stat())
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Sighting(path, before, digest) if stamp(path.stat()) == before else None


def still_has(seen: Sighting) -> bool | None:
    """Whether the file has the content that was seen, or None if it is gone."""
    try:
        if stamp(seen.path.stat()) == seen.stamp:
            return True
        return (now := sighting(seen.path)) is not None and now.digest == seen.digest
    except OSError:
        return None

"""The plain files behind a path, which may name a file, a folder, a glob or an archive."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, takewhile
from pathlib import Path

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.grants import Grants
from functionz.core.text import is_clutter
from functionz.files import remarks
from functionz.files.formats.archives import (
    Unpacked,
    blocks_of,
    claimed_size,
    gunzipped,
    unzipped,
)
from functionz.files.formats.kinds import kind_of
from functionz.files.formats.member import Member, reading, stamp

_WILD = re.compile(r"[*?[]")
_JOURNAL = re.compile(r"-(?:wal|shm|journal)$")  # of SQLite, beside its database


def members(path: str | os.PathLike[str]) -> list[Member]:
    """In name order, and never none. Archives are unpacked to temporary files, once for each process."""
    given = Path(path)
    with reading(str(path)):
        packed = files(given)
        if not given.is_dir() and given.exists() and not given.is_file():
            with given.open("rb") as pipe:  # it can be read only once
                packed = [(given.name, Unpacked(given.name).keep(blocks_of(pipe)))]
        found = _unpacked(str(path), tuple((name, file.absolute(), stamp(file)) for name, file in packed))
    if not found:
        raise InputError(f"No file matches {path}." if is_glob(given) else f"{path} holds no files.")
    return list(found)


def lent_grants(paths: Sequence[str | os.PathLike[str]]) -> Grants:
    """The least that lets `members` work on each path. Of a glob's folder, that is only the names."""
    readable = [lent for path in paths for lent in lent_paths(path)]
    return Grants.of({"read": readable, "list": map(glob_base, filter(is_glob, map(Path, paths)))})


def lent_paths(path: str | os.PathLike[str]) -> list[Path]:
    """The file, the folder or what the glob matches now, with the journals of any database."""
    given = Path(path)
    with reading(str(path)):  # what is left out is for the reader to say
        found = [file for _, file in files(given, quiet=True)] if is_glob(given) else [given]
    named = [file.absolute() for file in found]
    journals = [Path(f"{file}{end}") for file in named for end in ("-wal", "-journal")]
    return [*named, *(file for file in journals if os.path.isfile(file) and not file.is_symlink())]  # noqa: PTH113


def size_of(path: str | os.PathLike[str]) -> int:
    """Bytes once unpacked, from metadata alone. What is wrong with a file is left for its reader to say."""
    total = 0
    with reading(str(path)):
        packed = files(Path(path))
    for name, file in packed:
        with suppress(InputError), reading(name):
            total += claimed_size(file) if file.is_file() else 0
    return total


def is_glob(path: Path) -> bool:
    return _WILD.search(str(path)) is not None and not os.path.lexists(path)


def glob_base(pattern: Path) -> Path:
    """The folder in which a glob starts to look."""
    return Path(*takewhile(lambda part: not _WILD.search(part), pattern.parts))


def files(path: Path, *, quiet: bool = False) -> list[tuple[str, Path]]:
    """The names and paths of the files as they lie, with archives still packed."""
    found: Iterable[Path]
    if is_glob(path):
        base, found = glob_base(path), map(Path, glob.iglob(str(path), recursive=True))  # noqa: PTH207
    elif path.is_dir():
        base, found = path, _walk(path)
    else:
        return [(path.name, path)]
    wanted = list(islice(_wanted(found, base, quiet), limits.INPUT_FILES + 1))
    limits.check(str(path), len(wanted), limits.INPUT_FILES, "files or more")
    return sorted((file.relative_to(base).as_posix(), file) for file in wanted)


def _walk(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(root, onerror=fail):
        folders[:] = [name for name in folders if not is_clutter(name)]
        yield from (Path(folder, name) for name in names)


def _wanted(found: Iterable[Path], base: Path, quiet: bool) -> Iterator[Path]:
    root = base.resolve()
    for file in found:
        is_journal = _JOURNAL.search(file.name) and Path(_JOURNAL.sub("", str(file))).is_file()
        if is_journal or any(map(is_clutter, file.relative_to(base).parts)) or not file.is_file():
            continue
        if file.resolve().is_relative_to(root):
            yield file
        elif not quiet:
            remarks.current.get().hear("warning", f"{file.name} is left out: it links to outside {base}.")


@lru_cache(maxsize=16)
def _unpacked(source: str, packed: tuple[tuple[str, Path, object], ...]) -> tuple[Member, ...]:
    tally = Unpacked(source)

    def opened(name: str, path: Path, depth: int, alone: bool = False) -> Iterator[Member]:
        with reading(name):
            kind = kind_of(path, name)
            if kind != "zip" and kind != "gzip":
                yield Member(name, path, kind)
                return
            limits.check(source, depth + 1, limits.ARCHIVE_DEPTH, "archives inside one another")
            if kind == "gzip":
                yield from opened(re.sub(r"(?i)\.gz$", "", name), gunzipped(path, tally), depth + 1, alone)
                return
            for inner, file in unzipped(path, name, tally):
                yield from opened(inner if alone else f"{name}/{inner}", file, depth + 1)

    found = (member for name, path, _ in packed for member in opened(name, path, 0, len(packed) == 1))
    return tuple(sorted(found, key=lambda member: member.name))

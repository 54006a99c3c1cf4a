"""Putting results in a user's folder: each whole or not at all, and never in the place of another file."""

from __future__ import annotations

import filecmp
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from functionz.core.errors import InputError
from functionz.files.reports import tables_in, without_paths
from functionz.files.saving import as_rows, save_value

DRAFTS = ".functionz-"
_UNFIT = re.compile(r"[^\w -]")
_STEM_BYTES = 240  # leaves room for a number and a suffix

NewFile = tuple[str, Callable[[Path], object]]
"""A name, and what writes the content to a path."""


def place_files(folder: Path, files: Sequence[NewFile], *, mark: str = "") -> list[Path]:
    """Write all of them aside, then give each its name, or the first free one of `name-2`, `name-3`...

    A file that has the same content already counts as placed, so this bears repeating. With a `mark`, the
    drafts that a killed process left under that mark are removed.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        aside = folder / f"{DRAFTS}{mark or os.urandom(8).hex()}"
        aside.mkdir(mode=0o700, exist_ok=True)
        try:
            drafts = [Path(tempfile.mkdtemp(dir=aside), name) for name, _ in files]
            for draft, (_, write) in zip(drafts, files, strict=True):
                write(draft)
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            return [
                next(place for place in _numbered(folder / draft.name) if _placed(draft, place))
                for draft in drafts
            ]
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot save in {folder}: {error.strerror or error}.") from error


def copies(files: Sequence[str], source: str = "") -> list[NewFile]:
    """The files that a run wrote. With a `source`, `chart.png` becomes `SOURCE-chart.png`."""
    if absent := [file for file in files if not Path(file).is_file()]:
        raise InputError(f"{absent[0]} is not on this machine.", hint="Fetch it from the worker's.")
    return [(_named_after(source, Path(file)), partial(shutil.copyfile, file)) for file in files]


def results(value: Any, files: Sequence[str], source: str, suffix: str | None = None) -> list[NewFile]:
    """All that a run gave, named after `source`."""
    return [*value_files(value, files, source, suffix), *copies(files, source)]


def value_files(value: Any, files: Sequence[str], source: str, suffix: str | None = None) -> list[NewFile]:
    """By default a table is CSV, as is each table of a report, and the rest text or JSON."""
    if value is None or only_names(value, files):
        return []
    value = without_paths(value, files)
    if (tables := tables_in(value)) and suffix in (None, "csv", "tsv"):
        stems = [source] if len(tables) == 1 else [f"{source}-{_UNFIT.sub('_', name)}" for name in tables]
        return [
            (f"{_fitting(stem)}.{suffix or 'csv'}", partial(save_value, table))
            for stem, table in zip(stems, tables.values(), strict=True)
        ]
    suffix = suffix or ("csv" if as_rows(value) is not None else "txt" if isinstance(value, str) else "json")
    return [(f"{_fitting(source)}.{suffix}", partial(save_value, value))]


def only_names(value: Any, files: Sequence[str]) -> bool:
    """Whether the value is nothing but the paths of the files."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return bool(files) and all(item is None or str(item) in files for item in items)


def _named_after(source: str, file: Path) -> str:
    if not source or file.stem == source or file.stem.startswith((f"{source}-", f"{source}_")):
        return file.name
    return _fitting(f"{source}-{file.stem}") + file.suffix


def _fitting(stem: str) -> str:
    while len(os.fsencode(stem)) > _STEM_BYTES:
        stem = stem[:-1]
    return stem


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def _placed(draft: Path, place: Path) -> bool:
    """Whether `place` now has the draft's content: it was free, or it had that already."""
    try:
        _take(draft, place)
    except FileExistsError:
        return place.is_file() and filecmp.cmp(draft, place, shallow=False)
    return True


def _take(draft: Path, place: Path) -> None:
    """A rename that fails where the name is taken."""
    try:
        os.link(draft, place)
    except FileExistsError:
        raise
    except OSError:  # FAT and some network disks have no links. There the file is empty for a moment.
        place.touch(exist_ok=False)
        draft.replace(place)

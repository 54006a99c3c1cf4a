"""The files of an exported folder.

functionz.json             the format's number
NAME/active.py             the version in use (.json for a term): the only file that is ever rewritten
NAME/history/KIND-ID.json  an entry of the function's ledger
NAME/files/DIGEST.b64      a file that an example rests on
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import unicodedata
from base64 import b64decode, encodebytes
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from functionz.core import limits
from functionz.core.errors import FunctionzError, InputError
from functionz.core.records import BodyKind
from functionz.core.text import is_clutter, read_text, trying_to
from functionz.library.transfer.sharing import format1
from functionz.library.transfer.sharing.forms import ACTIVE, Form, check
from functionz.library.transfer.sharing.ledger import Ledger, LedgerEntry
from functionz.registry.example_files import file_digest
from functionz.registry.registry import check_name

FORMAT = 2
MARKER = "functionz.json"
SOURCES = {BodyKind.CODE: "active.py", BodyKind.TERM: "active.json"}

_PORTABLE = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d|readme|license)$)[\w-]{1,60}")
_MARKERS = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
_RESTORE = "History is never edited: restore it with git, and edit the function's active file."


@dataclass(frozen=True)
class SourceFile:
    path: Path
    kind: BodyKind
    text: str


@dataclass(frozen=True)
class Place:
    """What a folder holds of one function."""

    path: Path
    ledger: Ledger
    source: SourceFile | None = None
    written: frozenset[LedgerEntry] = frozenset()
    """The entries that are files. Any others were read from format 1."""
    old: format1.OldPlace | None = None

    @property
    def name(self) -> str:
        return self.ledger.function

    def example_file(self, digest: str) -> bytes:
        path = self.path / "files" / f"{digest}.b64"
        with located(path):
            inline = self.old.files.get(digest) if self.old else None
            content = b64decode(read_text(path, 2 * limits.EXAMPLE_FILE_BYTES) if inline is None else inline)
            if file_digest(content) != digest:
                raise InputError("An example's file is not what its digest says.", hint="Export it again.")
        return content


class _EntryFile(Form):
    function: str
    key: str
    parents: tuple[str, ...] = ()
    value: Any


def is_export(path: Path) -> bool:
    return os.path.isfile(path / MARKER)  # noqa: PTH113 - never raises


def read_folder(folder: Path) -> dict[str, Place]:
    """By name. A function is known by what its history says, whatever its folder is called."""
    if _read_json(folder / MARKER) not in ({"format": 1}, {"format": FORMAT}):
        raise InputError(
            f"{folder} is not in export format 1 or {FORMAT}.", hint="Upgrade functionz to read it."
        )
    places: dict[str, Place] = {}
    with trying_to(f"read {folder}"):
        for path in sorted(folder.iterdir()):
            place = _read_place(path) if path.is_dir() and not is_clutter(path.name) else None
            if place and (first := places.setdefault(place.name, place)) is not place:
                raise InputError(
                    f"{first.path} and {path} both hold {place.name}.", hint="Remove one of them."
                )
    return dict(sorted(places.items()))


def new_place(folder: Path, name: str, taken: Collection[str]) -> Place:
    """Its folder depends on the name alone, so two people's `Echo` and `echo` differ on any file system."""
    plain = name == unicodedata.normalize("NFKC", name).casefold() and name not in taken
    tag = hashlib.sha256(name.encode()).hexdigest()[:8]
    own = name if plain and _PORTABLE.fullmatch(name) else f"{name[:40].replace('.', '_')}~{tag}"
    return Place(folder / own, Ledger(name))


def marker_file(folder: Path) -> dict[Path, str]:
    path, marker = folder / MARKER, {"format": FORMAT}
    return {} if path.exists() and _read_json(path) == marker else {path: json.dumps(marker) + "\n"}


def entry_file(place: Path, entry: LedgerEntry) -> tuple[Path, str]:
    form = _EntryFile(function=entry.function, key=entry.key, parents=entry.parents, value=entry.value)
    text = json.dumps(form.data(), indent=2, ensure_ascii=False)
    return place / "history" / f"{entry.kind}-{entry.id}.json", text + "\n"


def example_file(place: Path, digest: str, content: bytes) -> tuple[Path, str]:
    """As text, which no setting of git's can spoil."""
    return place / "files" / f"{digest}.b64", encodebytes(content).decode()


def check_resolved(path: Path, text: str) -> None:
    if found := _MARKERS.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(
            f"{path} has an unresolved merge conflict at line {line}.",
            hint="Edit it to what it should be, without the <<<<<<<, ======= and >>>>>>> lines.",
        )


@contextmanager
def located(path: Path) -> Iterator[None]:
    """Makes any complaint about what was read name `path`."""
    try:
        yield
    except FunctionzError as error:
        error.message = error.message if str(path) in error.message else f"{path}: {error.message}"
        raise
    except ValidationError as error:
        first = error.errors()[0]
        part = ".".join(map(str, first["loc"])) or "the value"
        raise InputError(f"{path}: {part}: {first['msg']}.") from error
    except ValueError as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}.") from error


def _read_place(path: Path) -> Place | None:
    history = [file for file in sorted(path.glob("history/*.json")) if not is_clutter(file.name)]
    sources = {kind: path / name for kind, name in SOURCES.items() if (path / name).exists()}
    manifest = path / format1.MANIFEST
    if not (history or sources or manifest.exists()):
        return None
    if link := next((item for item in (path, *path.iterdir()) if item.is_symlink()), None):
        raise InputError(f"{link} is a link, which could lead out of the folder.", hint="Put a copy there.")
    if len(sources) > 1:
        raise InputError(f"{path} has both {' and '.join(SOURCES.values())}.", hint="Remove one of them.")
    written, old = frozenset(map(_read_entry, history)), None
    with located(path):
        if manifest.exists():
            old = format1.read(path, _read_json(manifest))
        entries = [*sorted(written, key=lambda entry: entry.id), *(old.ledger if old else ())]
        name, *others = sorted({entry.function for entry in entries}) or [path.name]
        if others:
            raise InputError(f"Its history is of both {name} and {others[0]}.", hint=_RESTORE)
        check_name(name, BodyKind.TERM)
    source = next((SourceFile(file, kind, read_text(file)) for kind, file in sources.items()), None)
    place = Place(path, Ledger(name, entries), source, written, old)
    needed = [f"version:{head.value['version']}" for head in place.ledger.heads(ACTIVE)]
    if not ((needed or source) and all(map(place.ledger.knows, needed))):
        raise InputError(f"{path / 'history'} lacks the version that is in use.", hint=_RESTORE)
    return place


def _read_entry(path: Path) -> LedgerEntry:
    with located(path):
        form = _EntryFile.model_validate(_read_json(path))
        entry = LedgerEntry(form.function, form.key, form.value, form.parents)
        if entry.id not in path.name:
            raise InputError(f"{path} was changed after it was written.", hint=_RESTORE)
        check(entry)
    return entry


def _read_json(path: Path) -> object:
    check_resolved(path, text := read_text(path))
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error

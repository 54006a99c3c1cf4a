"""A library as files that diff well, and back.

functionz.json        the format's number
NAME/active.py        the active version: a new one shows as a diff here, and an edit here makes one
NAME/versions/3.py    each version, never changed (.json for a term)
NAME/record.json      everything else: see `manifest`
"""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from shlex import quote

from pydantic import ValidationError

from functionz.core.errors import Conflict, FunctionzError, InputError
from functionz.core.grants import Grants
from functionz.core.masking import MASK
from functionz.core.records import BodyKind, Definition, Evidence, Provenance, Record
from functionz.core.source.analysis import analyse
from functionz.core.text import read_text, write_whole
from functionz.library import Functionz
from functionz.library.transfer.adding import Additions, Choices
from functionz.library.transfer.histories import History, history_of, merge, without_secrets
from functionz.library.transfer.manifest import Manifest, VersionEntry
from functionz.registry.drafts import kept_declarations
from functionz.registry.registry import check_compiles, check_name
from functionz.storage.changes import limits_only

FORMAT = 1
_MARKER, _MANIFEST = "functionz.json", "record.json"
_SUFFIXES = {BodyKind.CODE: ".py", BodyKind.TERM: ".json"}
_PORTABLE = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[\w-]{1,60}", re.IGNORECASE)


@dataclass(frozen=True)
class Exported:
    functions: list[str]
    notes: list[str]


def export_folder(
    library: Functionz, folder: Path, *, force: bool = False, with_files: bool = False
) -> Exported:
    """Write all of the user's records to a new folder or an earlier export. No secret's value is written.

    Without `force`, code in the folder that the library does not have is never overwritten.
    """
    store = library.host.registry.store
    names = sorted(
        record.name for flag in (False, True) for record in store.active(builtin=False, archived=flag)
    )
    places, files, exported, notes = _places(names), {}, [], []
    for name in names:
        history = history_of(library, name, with_files=with_files)
        if any(record.kind is BodyKind.NATIVE for record in history.versions):
            notes.append(f"{name} runs in a host program, so it was left out.")
            continue
        exported.append(name)
        if (clean := without_secrets(history, library.host.masker(name))) != history:
            notes.append(f"{name} holds a secret's value: it became {MASK}, or its example was left out.")
        files[folder / places[name]] = {folder / places[name] / path: text for path, text in _files(clean)}
    try:
        _check_target(folder, {} if force else files)
        _write(folder / _MARKER, json.dumps({"format": FORMAT}) + "\n")
        for place, own in files.items():
            for path, text in own.items():
                _write(path, text)
            for stale in set(_bodies_in(place)) - own.keys():
                stale.unlink()
        if others := sorted(
            path.parent.name for path in folder.glob(f"*/{_MANIFEST}") if path.parent not in files
        ):
            notes.append(f"Not in this library, and left as they are: {', '.join(others)}.")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}.") from error
    return Exported(exported, notes)


def add_folder(library: Functionz, folder: Path, choices: Choices) -> Additions:
    """Merge an exported folder into the library. What it was granted elsewhere is only a request here."""
    marker = _read_json(folder / _MARKER)
    if marker != {"format": FORMAT}:
        raise InputError(f"{folder} is not in export format {FORMAT}.", hint="Upgrade functionz to read it.")
    histories = [_read(path.parent) for path in sorted(folder.glob(f"*/{_MANIFEST}"))]
    for name, times in Counter(history.active.name for history in histories).items():
        if times > 1:
            raise InputError(
                f"{folder} holds {name} {times} times.", hint="Remove all but one of its folders."
            )
    if not choices.approve:
        histories = [_as_requests(library, history) for history in histories]
    return Additions(merge(library, histories, force=choices.force))


def _places(names: list[str]) -> dict[str, str]:
    """A folder for each name, also where file names ignore case or some are reserved."""
    spellings = Counter(name.casefold() for name in names)
    return {
        name: name
        if _PORTABLE.fullmatch(name) and (spellings[name.casefold()] == 1 or name == name.casefold())
        else f"{name[:40].replace('.', '_')}~{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        for name in names
    }


def _files(history: History) -> Iterator[tuple[str, str]]:
    for record in history.versions:
        text, suffix = _with_newline(record.definition.body), _SUFFIXES[record.kind]
        yield f"versions/{record.version}{suffix}", text
        if record.active:
            yield f"active{suffix}", text
    data = Manifest.of(history).model_dump(exclude_defaults=True)
    yield _MANIFEST, json.dumps(data, indent=2, ensure_ascii=False, default=datetime.isoformat) + "\n"


def _with_newline(body: str) -> str:
    return body if body.endswith("\n") else body + "\n"


def _bodies_in(place: Path) -> list[Path]:
    paths = [*place.glob("active.*"), *(path for path in place.glob("versions/*") if path.stem.isdigit())]
    return [path for path in paths if path.suffix in _SUFFIXES.values()]


def _check_target(folder: Path, files: dict[Path, dict[Path, str]]) -> None:
    if folder.exists() and not (folder / _MARKER).exists():
        taken = [
            path.name for path in folder.iterdir() if not path.name.startswith((".", "README", "LICENSE"))
        ]
        if taken:
            raise InputError(
                f"{folder} holds other files, such as {taken[0]}.", hint="Name a new or empty folder."
            )
    for place, own in files.items():
        known = {text.rstrip("\n") for text in own.values()}
        for path in _bodies_in(place):
            if read_text(path).rstrip("\n") not in known:
                raise Conflict(
                    f"{path} holds code that this library does not have. Nothing was written.",
                    hint=f"Overwrite it with --force, or first run: functionz add {quote(str(folder))}",
                )


def _write(path: Path, text: str) -> None:
    data = text.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape
    if not (path.is_file() and path.read_bytes() == data):
        write_whole(path, data)


def _read_json(path: Path) -> object:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "Resolve its merge conflict." if "\n<<<<<<<" in text else ""
        raise InputError(f"{path} is not valid JSON: {error}.", hint=hint) from error


def _read(place: Path) -> History:
    data = _read_json(place / _MANIFEST)
    try:
        manifest = Manifest.model_validate(data)
        check_name(manifest.name, BodyKind.TERM)
        versions = [_version(manifest, entry, place) for entry in manifest.versions]
        hashes = {entry.hash for entry in manifest.versions}
        notes = [
            f"version {record.version} was changed after the export, so it counts as untested"
            for record in versions
            if record.definition.hash not in hashes
        ]
        history = manifest.history(versions, notes)
        if not history.active.archived:
            check_compiles(history.active)
        return _with_edit(history, place / f"active{_SUFFIXES[history.active.kind]}")
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the record"
        raise InputError(f"{place / _MANIFEST}: {field}: {first['msg']}.") from error
    except FunctionzError as error:
        error.message = error.message if str(place) in error.message else f"{place}: {error.message}"
        raise


def _version(manifest: Manifest, entry: VersionEntry, place: Path) -> Record:
    text = read_text(place / "versions" / f"{entry.number}{_SUFFIXES[entry.kind]}")
    for body in (text, text.rstrip("\n"), _with_newline(text.rstrip("\n"))):
        if (definition := entry.definition(body)).hash == entry.hash:
            return manifest.record(entry, definition)
    return _edited(manifest.record(entry, entry.definition(text)), text)


def _with_edit(history: History, path: Path) -> History:
    """An edit of the active file is a new version. A copy of an older one there is a rollback."""
    active, text = history.active, read_text(path) if path.exists() else None
    if text is None or text.rstrip("\n") == active.definition.body.rstrip("\n"):
        return history
    older = [item for item in history.versions if item.definition.body.rstrip("\n") == text.rstrip("\n")]
    number = older[0].version if older else max(item.version for item in history.versions) + 1
    new = []
    if not older:
        new.append(replace(_edited(active, text), version=number, created=None, provenance=Provenance()))
    versions = tuple(replace(item, active=item.version == number) for item in (*history.versions, *new))
    return replace(history, versions=versions, notes=(*history.notes, f"{path.name} was edited"))


def _edited(record: Record, body: str) -> Record:
    """Neither evidence nor approval carries over to other content."""
    definition: Definition
    if record.kind is BodyKind.CODE:
        kept = kept_declarations(record, body)
        secrets, needs = kept.pop("key_dependencies"), kept.pop("grants")
        definition = analyse(record.name, body, secrets=secrets, needs=needs, **kept).definition
        if definition.packages.declared == record.definition.packages.declared:
            definition = replace(definition, packages=record.definition.packages)
    else:
        definition = _term_definition(record.definition, body)
    return replace(
        record,
        definition=definition,
        evidence=Evidence.UNTESTED,
        granted=Grants(),
        policy=limits_only(record.policy),
    )


def _term_definition(old: Definition, body: str) -> Definition:
    from functionz.runtime.terms.codec import load_term
    from functionz.runtime.terms.tree import reach

    term = load_term(body)
    return replace(old, body=body, parameters=term.signature().parameters, needs=tuple(reach(term)))


def _as_requests(library: Functionz, history: History) -> History:
    active, store = history.active, library.host.registry.store
    here = [old for old in store.versions(active.name) if old.definition.hash == active.definition.hash]
    asked = active.granted - active.definition.wanted - (here[0].granted if here else Grants())
    words = [quote(grant) for grant in asked]
    words += [
        f"--{access}"
        for access in ("network", "subprocess")
        if getattr(active.policy, access) and not (here and getattr(here[0].policy, access))
    ]
    notes = [f"had more access where it came from: functionz grant {quote(active.name)} {' '.join(words)}"]
    versions = [replace(item, granted=Grants(), policy=limits_only(item.policy)) for item in history.versions]
    return replace(history, versions=tuple(versions), notes=(*history.notes, *(notes if words else ())))

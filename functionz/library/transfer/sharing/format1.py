"""Reading what releases 0.1 and 0.2 exported: NAME/record.json, and each body in NAME/versions/3.py."""

# ruff: noqa: RUF012 - pydantic copies a default
from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from functionz.core import values
from functionz.core.errors import InputError
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.masking import Masker
from functionz.core.records import BodyKind, Evidence, Record
from functionz.core.text import read_text
from functionz.library.transfer.histories import History
from functionz.library.transfer.sharing.facts import facts_of, note_changes
from functionz.library.transfer.sharing.forms import Declarations, ExampleForm, Form, WordingForm
from functionz.library.transfer.sharing.ledger import Ledger
from functionz.library.transfer.sharing.sources import as_file, definition_of

MANIFEST = "record.json"


@dataclass(frozen=True)
class OldPlace:
    ledger: Ledger
    """As if the versions had been saved in order, and all else had been said once."""
    files: dict[str, str]
    """The examples' files in Base64, by digest."""
    paths: list[Path]
    notes: list[str]


class _OldVersion(Declarations):
    number: int
    hash: str
    evidence: Evidence = Evidence.UNTESTED
    granted: list[str] = []
    metadata: Any = None


class _OldExample(ExampleForm):
    files: dict[str, str] = {}


class _Manifest(Form):
    name: str
    active: int
    archived: bool = False
    provisional: bool = False
    declared: str = ""
    tags: list[str] = []
    triggers: list[str] = []
    examples: list[_OldExample] = []
    wordings: list[WordingForm] = []
    versions: list[_OldVersion]


def read(place: Path, data: object) -> OldPlace:
    manifest = _Manifest.model_validate(data)
    if [entry.number for entry in manifest.versions].count(manifest.active) != 1:
        raise InputError(f"The active version, {manifest.active}, must be listed once.")
    paths, notes, versions = [place / MANIFEST], [], []
    for entry in manifest.versions:
        paths.append(place / "versions" / f"{entry.number}.{'py' if entry.kind is BodyKind.CODE else 'json'}")
        record = _record(manifest, entry, read_text(paths[-1]))
        if record.definition.hash != entry.hash:
            notes.append(f"version {entry.number} was changed after the export, so it counts as untested")
        versions.append(record)
    history = History(
        tuple(versions),
        tuple(item.example() for item in manifest.examples),
        tuple(item.wording(manifest.name) for item in manifest.wordings),
        manifest.declared,
    )
    note_changes(ledger := Ledger(manifest.name), facts_of(history, Masker()), {})
    files = {digest: text for item in manifest.examples for digest, text in item.files.items()}
    return OldPlace(ledger, files, paths, notes)


def _record(manifest: _Manifest, entry: _OldVersion, text: str) -> Record:
    if not isinstance(metadata := values.decode(entry.metadata or {}), dict):
        raise InputError("Metadata must be an object.")
    granted, policy = Grants.of(entry.granted), SandboxPolicy.of(entry.policy)
    for body in (text, text.rstrip("\n"), as_file(text)):
        if (record := entry.record_with(manifest.name, body)).definition.hash == entry.hash:
            record = replace(record, evidence=entry.evidence, granted=granted, policy=policy)
            break
    else:  # neither evidence nor approval carries over to other content
        before = replace(record, definition=replace(record.definition, body=""))
        definition = definition_of(record.name, record.kind, text, [before], None, lambda _: False)
        record = replace(record, definition=definition)
    return replace(
        record,
        metadata=metadata,
        active=entry.number == manifest.active,
        tags=tuple(manifest.tags),
        triggers=tuple(manifest.triggers),
        archived=manifest.archived,
        provisional=manifest.provisional,
    )

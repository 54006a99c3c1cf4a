"""`record.json`: all that an exported name holds, apart from its bodies. Later releases must read this."""

from __future__ import annotations

from base64 import b64decode, b64encode
from dataclasses import asdict
from typing import Any, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from functionz.core import values
from functionz.core.errors import InputError
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.packages import Requirements
from functionz.core.records import BodyKind, Definition, Evidence, Example, Import, Origin, Provenance, Record
from functionz.core.term import Args
from functionz.library.transfer.histories import History
from functionz.registry.example_files import file_digest
from functionz.storage.wordings import Wording


class _Part(BaseModel):
    """A field that is `Any` holds tagged JSON. One at its default is not written."""

    model_config = ConfigDict(extra="forbid")


class VersionEntry(_Part):
    number: int = Field(ge=1)
    kind: BodyKind
    hash: str
    created: AwareDatetime | None = None
    description: str = ""
    evidence: Evidence = Evidence.UNTESTED
    origin: Origin = Origin.USER
    author: str = ""
    request: str = ""
    run_id: str = ""
    dependencies: list[str] = []
    imports: dict[str, str] = {}
    """Each module, and its package where that has another name."""
    secrets: list[str] = []
    needs: list[str] = []
    pure: bool = False
    packages: list[str] = []
    lock: list[str] = []
    granted: list[str] = []
    policy: dict[str, Any] = {}
    metadata: Any = None
    parameters: dict[str, Any] = {}

    @classmethod
    def of(cls, record: Record) -> Self:
        definition, usual = record.definition, asdict(SandboxPolicy())
        return cls(
            number=record.version,
            kind=definition.kind,
            hash=definition.hash,
            created=record.created,
            description=record.description,
            evidence=record.evidence,
            **asdict(record.provenance),
            dependencies=list(definition.dependencies),
            imports={item.name: item.lib for item in definition.imports},
            secrets=list(definition.secrets),
            needs=list(definition.needs),
            pure=definition.pure,
            packages=list(definition.packages.declared),
            lock=list(definition.packages.lock),
            granted=list(record.granted),
            policy={key: value for key, value in asdict(record.policy).items() if value != usual[key]},
            metadata=values.encode(record.metadata) or None,
            parameters=dict(definition.parameters),
        )

    def definition(self, body: str) -> Definition:
        Grants.of(self.needs)  # checked, but kept as written, since the hash covers them
        return Definition(
            self.kind,
            body,
            self.parameters,
            tuple(self.dependencies),
            tuple(Import(*item) for item in self.imports.items()),
            tuple(self.secrets),
            tuple(self.needs),
            self.pure,
            Requirements(tuple(self.packages), tuple(self.lock)),
        )


class ExampleEntry(_Part):
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    expected: Any
    binding: bool
    files: dict[str, str] = {}
    """In Base64, by digest."""

    def contents(self) -> dict[str, bytes]:
        contents = {digest: b64decode(text) for digest, text in self.files.items()}
        if any(file_digest(content) != digest for digest, content in contents.items()):
            raise InputError("An example's file is not what its digest says.", hint="Export it again.")
        return contents


class WordingEntry(_Part):
    request: str
    key: str
    shape: str
    pattern: Any


class Manifest(_Part):
    name: str
    active: int
    archived: bool = False
    provisional: bool = False
    declared: str = ""
    tags: list[str] = []
    triggers: list[str] = []
    examples: list[ExampleEntry] = []
    wordings: list[WordingEntry] = []
    versions: list[VersionEntry]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if [entry.number for entry in self.versions].count(self.active) != 1:
            raise ValueError(f"the active version, {self.active}, must be listed once")
        if any(entry.origin is Origin.BUILTIN or entry.kind is BodyKind.NATIVE for entry in self.versions):
            raise ValueError("built-in and host functions come with a program, not from a folder")
        if any(not isinstance(values.decode(entry.metadata or {}), dict) for entry in self.versions):
            raise ValueError("metadata must be an object")
        return self

    @classmethod
    def of(cls, history: History) -> Self:
        active = history.active
        return cls(
            name=active.name,
            active=active.version,
            archived=active.archived,
            provisional=active.provisional,
            declared=history.declared,
            tags=list(active.tags),
            triggers=list(active.triggers),
            examples=[
                ExampleEntry(
                    args=values.encode(list(item.call.args)),
                    kwargs={name: values.encode(value) for name, value in item.call.kwargs.items()},
                    expected=values.encode(item.expected),
                    binding=item.binding,
                    files={digest: b64encode(content).decode() for digest, content in item.contents.items()},
                )
                for item in history.examples
            ],
            wordings=[
                WordingEntry(
                    request=item.request, key=item.key, shape=item.shape, pattern=values.encode(item.pattern)
                )
                for item in history.wordings
            ],
            versions=[VersionEntry.of(record) for record in history.versions],
        )

    def record(self, entry: VersionEntry, definition: Definition) -> Record:
        return Record(
            self.name,
            entry.number,
            definition,
            entry.description,
            values.decode(entry.metadata or {}),
            entry.evidence,
            Provenance(entry.origin, entry.author, entry.request, entry.run_id),
            Grants.of(entry.granted),
            SandboxPolicy.of(entry.policy),
            entry.created,
            active=entry.number == self.active,
            tags=tuple(self.tags),
            triggers=tuple(self.triggers),
            archived=self.archived,
            provisional=self.provisional,
        )

    def history(self, versions: list[Record], notes: list[str]) -> History:
        examples = [
            Example(
                Args(
                    tuple(values.decode(item.args)),
                    {key: values.decode(arg) for key, arg in item.kwargs.items()},
                ),
                values.decode(item.expected),
                item.binding,
                item.contents(),
            )
            for item in self.examples
        ]
        wordings = [
            Wording(item.key, item.shape, self.name, item.request, values.decode(item.pattern))
            for item in self.wordings
        ]
        return History(tuple(versions), tuple(examples), tuple(wordings), self.declared, tuple(notes))

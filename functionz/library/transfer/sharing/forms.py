"""How each kind of fact is written in JSON. Later releases must read this."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, TypeAdapter

from functionz.core import values
from functionz.core.errors import InputError
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.packages import Requirements
from functionz.core.records import BodyKind, Definition, Evidence, Example, Import, Origin, Provenance, Record
from functionz.core.term import Args
from functionz.files.observe.observations import observations_in
from functionz.library.transfer.sharing.ledger import ID_CHARS, LedgerEntry
from functionz.storage.changes import limits_only
from functionz.storage.wordings import Wording

ACTIVE = "active"
SWITCHES = {"--network": "network", "--subprocess": "subprocess"}
"""The access that is part of a policy, as `functionz grant` spells it."""


class Form(BaseModel):
    """A field that is `Any` holds tagged JSON. One at its default is not written."""

    model_config = ConfigDict(extra="forbid")

    def data(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class Standing(Form):
    """Which version is in use. Archiving is a part of it, so that it cannot pass an edit unnoticed."""

    version: str
    archived: bool = False


class Declarations(Form):
    """A version without its body. Format 1 has these fields too."""

    kind: BodyKind
    created: AwareDatetime | None = None
    description: str = ""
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
    policy: dict[str, Any] = {}
    parameters: dict[str, Any] = {}

    def record_with(self, name: str, body: str) -> Record:
        if self.origin is Origin.BUILTIN or self.kind is BodyKind.NATIVE:
            raise InputError("Built-in and host functions come with a program, not from a folder.")
        Grants.of(self.needs)  # checked, but kept as written, since the hash covers them
        definition = Definition(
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
        made = Provenance(self.origin, self.author, self.request, self.run_id)
        policy = limits_only(SandboxPolicy.of(self.policy))
        return Record(
            name, 0, definition, self.description, provenance=made, policy=policy, created=self.created
        )


class VersionForm(Declarations):
    pins: dict[str, str] = {}
    """The version that each dependency such as `area@2` meant, since numbers differ between libraries."""
    lines: list[str]

    @classmethod
    def of(cls, record: Record, pins: dict[str, str]) -> Self:
        definition = record.definition
        return cls(
            kind=definition.kind,
            created=record.created,
            description=record.description,
            **asdict(record.provenance),
            dependencies=list(definition.dependencies),
            imports={item.name: item.lib for item in definition.imports},
            secrets=list(definition.secrets),
            needs=list(definition.needs),
            pure=definition.pure,
            packages=list(definition.packages.declared),
            lock=list(definition.packages.lock),
            policy=limits_of(record.policy),
            parameters=dict(definition.parameters),
            pins=pins,
            lines=definition.body.split("\n"),
        )

    def data(self) -> dict[str, Any]:
        return super().data() | ({"created": self.created.isoformat()} if self.created else {})

    def record(self, name: str) -> Record:
        return self.record_with(name, "\n".join(self.lines))


class ExampleForm(Form):
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    expected: Any
    binding: bool

    @classmethod
    def of(cls, example: Example) -> Self:
        return cls(
            args=values.encode(list(example.call.args)),
            kwargs={name: values.encode(value) for name, value in sorted(example.call.kwargs.items())},
            expected=values.encode(example.expected),
            binding=example.binding,
        )

    def example(self) -> Example:
        kwargs = {name: values.decode(value) for name, value in self.kwargs.items()}
        call = Args(tuple(values.decode(self.args)), kwargs)
        return Example(call, values.decode(self.expected), self.binding)


class WordingForm(Form):
    request: str
    key: str
    shape: str
    pattern: Any

    @classmethod
    def of(cls, wording: Wording) -> Self:
        pattern = values.encode(wording.pattern)
        return cls(request=wording.request, key=wording.key, shape=wording.shape, pattern=pattern)

    def wording(self, name: str) -> Wording:
        return Wording(self.key, self.shape, name, self.request, values.decode(self.pattern))


def version_id(definition: Definition) -> str:
    return definition.hash[:ID_CHARS]


def limits_of(policy: SandboxPolicy) -> dict[str, Any]:
    usual = asdict(SandboxPolicy())
    return {key: value for key, value in asdict(limits_only(policy)).items() if value != usual[key]}


def example_in(value: Any) -> Example:
    return ExampleForm.model_validate(value).example()


def check(entry: LedgerEntry) -> None:
    """Raises `ValueError` or a `FunctionzError` unless the entry's value has the form of its kind."""
    if entry.kind not in _CHECKS:
        raise InputError(
            f"It is about {entry.kind!r}, which is unknown.", hint="Upgrade functionz to read it."
        )
    if entry.value is not None or entry.kind in (ACTIVE, "version"):
        _CHECKS[entry.kind](entry.value)
    if entry.kind == "version":
        record = VersionForm.model_validate(entry.value).record(entry.function)
        if not entry.key.startswith(f"version:{version_id(record.definition)}"):
            raise InputError("Its code is not the version that it names.")


def _check_metadata(value: Any) -> None:
    if not isinstance(values.decode(value), dict):
        raise InputError("Metadata must be an object.")


_text = TypeAdapter(str).validate_python
_CHECKS: dict[str, Callable[[Any], object]] = {
    ACTIVE: Standing.model_validate,
    "version": VersionForm.model_validate,
    **dict.fromkeys(("description", "declared", "tag", "trigger"), _text),
    "limits": lambda value: SandboxPolicy.of(TypeAdapter(dict[str, Any]).validate_python(value)),
    "provisional": TypeAdapter(Literal[True]).validate_python,
    "example": example_in,
    "wording": lambda value: WordingForm.model_validate(value).wording(""),
    "evidence": Evidence,
    "metadata": _check_metadata,
    "access": lambda value: _text(value) in SWITCHES or Grants.of([value]),
    "expectation": lambda value: observations_in([value]),
}

"""Records: what a library stores. Data only; the registry acts on it."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.messages import Schema, Signature
from functionz.core.packages import Requirements
from functionz.core.term import Args

BUILTIN = "builtin."
"""The namespace of what ships with functionz. A user's name shadows the short form."""

PART = "part"
"""The tag of a function that was stored only as a part of a term."""

MCP_TOOL = "mcp"
"""The tag of a tool that was imported from an MCP server."""

EXPECTATIONS = "expectations"
"""The item of a version's metadata that holds what it has learned of its input, and so some user data."""

KEPT_FILE = re.compile(r"kept:([0-9a-f]{32})/(?!\.\.?(?:::|/|$))([^/\\\x00]+?)(/)?(::.*)?", re.S)
"""In an example's arguments, a file that the library keeps: its digest, its name, and any options.

A slash after the name marks a folder, which is kept as a zip.
"""

_HASH_VERSION = 1


class BodyKind(StrEnum):
    CODE = "code"
    """Python source, run only in the sandbox."""
    TERM = "term"
    """Tagged JSON, loaded through an allow-list."""
    NATIVE = "native"
    """A key that the host program registered. Never an import path."""


class Evidence(StrEnum):
    """Why a version may be believed, weakest first."""

    UNTESTED = "untested"
    """A person's own code that has no examples. Generated code is never stored at this level."""
    CHECKED = "checked"
    TESTED = "tested"
    CONFIRMED = "confirmed"

    @property
    def rank(self) -> int:
        return list(Evidence).index(self)


class Origin(StrEnum):
    USER = "user"
    GENERATED = "generated"
    """Written by a model or by stored code: it gets nothing that the user has not granted."""
    REMOTE = "remote"
    """Saved over REST with the library's token. It may replace the user's code, but runs as generated."""
    BUILTIN = "builtin"


@dataclass(frozen=True, order=True)
class Import:
    """A module that code needs. `lib` is the package that provides it, when that has another name."""

    name: str
    lib: str = ""


@dataclass(frozen=True)
class Definition:
    """All that decides a record's behaviour, and so all that its hash covers."""

    kind: BodyKind
    body: str
    parameters: Schema
    dependencies: tuple[str, ...] = ()
    imports: tuple[Import, ...] = ()
    secrets: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    """Grants that it asks for. Asking gives nothing: see `Record.granted`."""
    pure: bool = False
    packages: Requirements = Requirements()  # noqa: RUF009 - frozen

    @cached_property
    def hash(self) -> str:
        content = [
            _HASH_VERSION,
            self.kind.value,
            self.body,
            self.parameters,
            sorted(self.dependencies),
            sorted([item.name, item.lib] for item in self.imports),
            sorted(self.secrets),
            sorted(self.needs),
            self.pure,
            *([self.packages.declared, self.packages.lock] if self.packages else ()),
        ]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    @property
    def wanted(self) -> Grants:
        """Everything that it asks for, secrets and packages included."""
        secrets = (f"secret:{name}" for name in self.secrets)
        return Grants(frozenset((*self.needs, *secrets, *self.packages.grants.items)))


@dataclass(frozen=True)
class Provenance:
    origin: Origin = Origin.USER
    author: str = ""
    """The model, client or file that it came from."""
    request: str = ""
    run_id: str = ""


@dataclass(frozen=True)
class Example:
    """A call and its result. A user's example binds every later version; a model's is only evidence."""

    call: Args
    expected: Any
    binding: bool = True
    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False, compare=False)
    """Those of its files that are on their way into or out of a library, by digest."""

    @property
    def files(self) -> list[str]:
        """The digests of the files that it rests on."""
        given = (
            part for item in self.call.kwargs.values() for part in (item if type(item) is list else [item])
        )
        return [kept[1] for item in given if isinstance(item, str) and (kept := KEPT_FILE.fullmatch(item))]


@dataclass(frozen=True)
class Draft:
    """What to save. A field left `None` keeps what the record has."""

    name: str
    definition: Definition
    description: str | None = None
    metadata: Mapping[str, Any] | None = None
    tags: tuple[str, ...] | None = None
    triggers: tuple[str, ...] | None = None
    examples: tuple[Example, ...] = ()
    """Added to those that the record has."""
    evidence: Evidence = Evidence.UNTESTED
    provenance: Provenance = Provenance()
    granted: Grants = Grants()
    policy: SandboxPolicy | None = None
    provisional: bool | None = None
    parent: int | None = None
    """The active version that this is based on, or 0 for "the name is free". Otherwise: `Conflict`."""
    declared: bool = False
    """From a script that may run again. If it says what it said last time, a rollback since then stands."""

    @property
    def ref(self) -> str:
        return BUILTIN + self.name if self.provenance.origin is Origin.BUILTIN else self.name


@dataclass(frozen=True)
class Record:
    """One version of a name. Tags, triggers and the two flags belong to the name."""

    name: str
    version: int
    definition: Definition
    description: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    evidence: Evidence = Evidence.UNTESTED
    provenance: Provenance = Provenance()
    granted: Grants = Grants()
    """What the user allowed this version. No other version inherits it."""
    policy: SandboxPolicy = SandboxPolicy()  # noqa: RUF009 - frozen
    created: datetime | None = None
    active: bool = True
    tags: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    """It runs after each of these succeeds."""
    archived: bool = False
    provisional: bool = False
    """Built for an imagined request, and not yet used by a real one."""

    @property
    def builtin(self) -> bool:
        return self.provenance.origin is Origin.BUILTIN

    @property
    def ref(self) -> str:
        """The name that nothing shadows."""
        return BUILTIN + self.name if self.builtin else self.name

    @property
    def kind(self) -> BodyKind:
        return self.definition.kind

    @property
    def has_access(self) -> bool:
        """Whether it is allowed anything outside the sandbox."""
        return bool(self.granted.access or self.policy.network or self.policy.subprocess)

    @property
    def stated_metadata(self) -> dict[str, Any]:
        """Without what it has learned of the user's files, which stays in this library."""
        return {key: item for key, item in self.metadata.items() if key != EXPECTATIONS}

    def signature(self) -> Signature:
        return Signature(self.name, self.description, self.definition.parameters, self.definition.pure)

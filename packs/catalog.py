"""The built-in records, and keeping a library's copy of them current.

A code pack is an ordinary Python file: each public function becomes a sandboxed code record, and the host
never imports it. A native pack's `@native` functions run in the host.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

import sqlalchemy as sa

from functionz.core.errors import NotFound, did_you_mean
from functionz.core.records import BUILTIN, BodyKind, Definition, Draft, Evidence, Origin, Provenance
from functionz.registry.natives import Native
from functionz.registry.registry import Registry
from functionz.storage.changes import changing
from functionz.storage.tables import library

CODE_PACKS: tuple[str, ...] = ("lent", "text", "dates", "data")
NATIVE_PACKS: tuple[str, ...] = (
    "building",
    "records",
    "ai",
    "judging",
    "workspace",
    "web",
    "shell",
    "constructs",
)

# What these hold is built in here, so loading one has nothing left to do.
_BABYAGI_PACKS = (
    *("default/default_functions", "default/ai_functions", "default/function_calling_chat"),
    *("drafts/code_writing_functions", "drafts/self_build"),
)

_FOLDER = Path(__file__).parent


def check_built_in(pack: str) -> None:
    """Raise `NotFound` unless the functions of `pack` are built in."""
    known = (*_BABYAGI_PACKS, *CODE_PACKS, *NATIVE_PACKS)
    if pack not in known:
        raise NotFound(
            f"There is no pack {pack!r}.",
            hint=f"{did_you_mean(pack, known)} To load a file, BabyAGI's own included, "
            f"give its path: {Path(pack).name}.py".strip(),
        )


def native_of(key: str) -> Native:
    """The function of a key, `pack:name`. Only the packs listed here are ever imported."""
    pack, _, name = key.partition(":")
    found = _natives(pack).get(name) if pack in NATIVE_PACKS else None
    if found is None:
        raise NotFound(f"This release of functionz has no host function {key!r}.", hint="Upgrade functionz.")
    return found


def install(registry: Registry) -> None:
    """Store the built-ins, unless the library already has this release's, or can only be read."""
    if registry.database.unwritable:
        return
    with registry.database.read() as connection:
        if connection.scalar(sa.select(library.c.builtins)) == _digest():
            return
    drafts, stored = _drafts(), {ref for ref in registry.store.refs() if ref.startswith(BUILTIN)}
    with changing(registry.database) as change:
        for draft in drafts:
            change.save(draft, change.current(draft.ref))
        for ref in stored - {draft.ref for draft in drafts}:
            change.mark(ref, archived=True)
        change.connection.execute(library.update().values(builtins=_digest()))


@cache
def _digest() -> str:
    digest = hashlib.sha256()
    for pack in (*CODE_PACKS, *NATIVE_PACKS):
        digest.update((_FOLDER / f"{pack}.py").read_bytes())
    return digest.hexdigest()


@cache
def _natives(pack: str) -> dict[str, Native]:
    members = vars(import_module(f"functionz.packs.{pack}"))
    return {name: member for name, member in members.items() if isinstance(member, Native)}


@cache
def _drafts() -> list[Draft]:
    return [
        Draft(
            name,
            definition,
            description,
            tags=(pack,),
            evidence=Evidence.TESTED,
            provenance=Provenance(Origin.BUILTIN, author=pack),
        )
        for pack in (*CODE_PACKS, *NATIVE_PACKS)
        for name, definition, description in (_code(pack) if pack in CODE_PACKS else _host_functions(pack))
    ]


def _code(pack: str) -> Iterator[tuple[str, Definition, str]]:
    from functionz.core.source.analysis import analyse
    from functionz.core.source.extraction import split_module

    for part in split_module((_FOLDER / f"{pack}.py").read_text("utf-8")):
        # A reader's result depends on the file, not only on its arguments.
        analysis = analyse(part.name, part.code, dependencies=part.dependencies, pure=pack != "lent")
        yield part.name, analysis.definition, analysis.description


def _host_functions(pack: str) -> Iterator[tuple[str, Definition, str]]:
    for name, function in _natives(pack).items():
        signature = function.signature(name)
        definition = Definition(BodyKind.NATIVE, f"{pack}:{name}", signature.parameters, pure=function.pure)
        yield name, definition, signature.description

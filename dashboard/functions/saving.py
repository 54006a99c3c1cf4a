"""Saving code that came over HTTP."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from functionz.core.errors import Conflict
from functionz.core.grants import Grants
from functionz.core.records import BodyKind, Draft, Origin, Provenance, Record
from functionz.library import Functionz
from functionz.registry.admission import save_drafts
from functionz.registry.drafts import code_draft, revised_draft

PAGE = Provenance(Origin.USER, "the dashboard")
CLIENT = Provenance(Origin.REMOTE, "a REST client")


def create(
    library: Functionz, name: str, code: str, by: Provenance, *, force: bool = False, **declared: Any
) -> Record:
    """Store a new function. A name that is taken is a `Conflict`."""
    registry = library.host.registry
    if by.origin is Origin.REMOTE and (taken := registry.find(name)) and taken.builtin:
        # Or the user's own code would call it in the built-in's place.
        raise Conflict(f"{name} is built in, and a REST client cannot shadow it.", hint="Use another name.")
    draft = code_draft(registry, name, code, provenance=by, parent=0, **declared)
    return save_drafts(library, [draft], force=force)[0]


def revise(
    library: Functionz,
    name: str,
    code: str | None,
    by: Provenance,
    parent: int | None,
    *,
    force: bool = False,
    **declared: Any,
) -> Record:
    """Store the next version, keeping whatever is not given. `parent` is the version that was edited."""
    old = editable(library, name)
    if code is not None and old.kind is not BodyKind.CODE:
        raise Conflict(f"{old.name} is an agent, not Python code.", hint="Change it with: functionz add FILE")
    if code == library.host.masker(old.ref)(old.definition.body):  # sent back as it was shown
        code = None
    parent = old.version if parent is None else parent
    draft = revised_draft(library.host.registry, old.name, code, provenance=by, parent=parent, **declared)
    draft = replace(draft, granted=draft.granted | _kept(library, old, draft))
    return save_drafts(library, [draft], force=force)[0]


def editable(library: Functionz, name: str) -> Record:
    record = library.host.registry.get(name)
    if record.builtin:
        raise Conflict(
            f"{record.name} is built in, so it cannot be changed.",
            hint="Add a function of the same name to shadow it.",
        )
    return record


def _kept(library: Functionz, old: Record, draft: Draft) -> Grants:
    """An edit keeps the access that was approved, and that it still has a use for. It gains none."""
    unused = old.definition.wanted - draft.definition.wanted
    kept = old.granted - unused
    if old.provenance.origin is Origin.USER and draft.provenance.origin is Origin.REMOTE:
        # The user's own code needed no grant to call these.
        shared = set(old.definition.dependencies) & set(draft.definition.dependencies)
        called = filter(None, map(library.host.registry.find, shared))
        host = [record for record in called if record.kind is BodyKind.NATIVE]
        guarded = [item.name for item in host if library.host.executor.native(item.definition.body).guarded]
        kept |= Grants.of({"call": guarded})
    return kept

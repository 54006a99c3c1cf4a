"""When a client may change which code a name runs, by a new version or by going back to an old one."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Collection
from pathlib import Path

from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import Conflict, Denied, InputError
from functionz.core.records import Draft, Origin, Record
from functionz.registry.example_files import content_to_keep, file_digest
from functionz.registry.examples import try_examples
from functionz.registry.ports import Stores, library_of
from functionz.servers.mcp_lending import Lender, Loan

SOURCES = "example_sources"
"""In a version's metadata: where each file of a client's examples was, by its digest."""

_RESERVED = frozenset({*vars(builtins), *sys.stdlib_module_names, "func"})


def replaced(host: Stores, new: Draft | Record) -> Record | None:
    """The active version of the name, if any. Raises where the name is not a client's to take."""
    registry, name = host.registry, new.name
    old = registry.store.get(name) or registry.find(name)
    # Whatever calls it would hand the new code its secrets, or act on its word with its own grants.
    users = [*registry.dependents(name), *map(registry.get, registry.store.triggered_by(name))]
    trusting = [user for user in users if user.has_access]
    if name in _RESERVED:
        reason = "is a name of Python's own"
    elif old is not None and (old.provenance.origin is not Origin.GENERATED or old.archived):
        reason = "is built in" if old.builtin else "belongs to the library's owner"
    elif trusting:
        reason = f"is used by {trusting[0].name}, which holds grants"
    elif old is not None and host.wordings.of(name) and _takes(old) != _takes(new):
        reason = (
            f"answers known requests with the parameters {', '.join(_takes(old))}, which this one changes"
        )
    else:
        return old
    raise _not_its_own(name, reason)


async def example_sources(
    host: Stores, name: str, lender: Lender, at_hand: Collection[str]
) -> dict[str, str]:
    """Where its examples' files were. New code gets to read them, so the client has to be allowed to as well.

    `at_hand` are the digests of files that it has lent just now.
    """
    store = host.registry.store
    known = {key: path for old in store.versions(name) for key, path in old.metadata.get(SOURCES, {}).items()}
    needed = {digest for example in store.examples(name) for digest in example.files}.difference(at_hand)
    if needed - known.keys():
        reason = "has examples on the owner's files, which new code would get to read"
        raise _not_its_own(name, reason, "Add an example on each of those files, or save under another name.")
    for digest in sorted(needed):
        try:
            await lender.allow(known[digest])
        except Denied:
            raise _not_its_own(name, "has an example on a file that is out of this client's reach") from None
    return {digest: known[digest] for digest in needed}


def remember_sources(host: Stores, name: str, loan: Loan) -> None:
    """So that whoever lent the files that `name` was built on can mend it later. Blocks."""
    kept = {digest for example in host.registry.store.examples(name) for digest in example.files}
    lent = map(Path, loan.grants.targets("read") if kept else ())
    found = {
        file_digest(content): str(path) for path in lent if (content := content_to_keep(path)) is not None
    }
    if sources := {digest: found[digest] for digest in kept & found.keys()}:
        host.registry.annotate(name, SOURCES, sources)


async def activate(ctx: Context, name: str, version: int | None) -> Record:
    """A client's own examples do not stand in the way, since the later version may be the mistake."""
    host = library_of(ctx).host
    active = host.registry.get(host.registry.get(name).ref)
    replaced(host, active)
    if version is None and active.version == 1:
        raise InputError(f"{active.name} is at its first version.")
    reference = f"{active.ref}@{active.version - 1 if version is None else version}"
    replaced(host, target := host.registry.get(reference))
    if target.provenance.origin is not Origin.GENERATED:
        raise Conflict(f"{reference} is not generated code, so only the library's owner can go back to it.")
    binding = [example for example in host.registry.examples(active.ref) if example.binding]
    if not all(result.passed for result in await try_examples(ctx, reference, binding)):
        raise Conflict(f"{reference} fails an example of the library's owner, so it was not made active.")
    return await in_thread(host.registry.activate, active.ref, target.version)


def _takes(function: Record | Draft) -> list[str]:
    return list(function.definition.parameters.get("properties", ()))


def _not_its_own(name: str, reason: str, hint: str = "Save under another name.") -> Conflict:
    return Conflict(f"{name} {reason}, so a client cannot change it.", hint=hint)

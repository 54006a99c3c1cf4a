"""A function that a client sends. It is generated code: the same checks, the same lack of access."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from functionz.builder.check.checks import check_code, check_names, check_not_memorised
from functionz.builder.write.replies import Objection
from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import Conflict, FunctionzError, InputError, NotAdmitted
from functionz.core.records import Draft, Evidence, Example, Origin, Provenance, Record
from functionz.core.term import Args
from functionz.library import Functionz
from functionz.registry.admission import admit
from functionz.registry.drafts import code_draft
from functionz.registry.examples import call_text, try_examples, trying
from functionz.registry.supplying import with_lock
from functionz.servers.clients import REMEDY

_RESERVED = frozenset({*vars(builtins), *sys.stdlib_module_names, "func"})
_UNSTATED: Any = object()


async def submit(
    ctx: Context, library: Functionz, name: str, code: str, examples: Sequence[Mapping[str, Any]], about: str
) -> Record:
    """Check, run and store `code`, or raise with the reason and store nothing."""
    executor = library.host.executor
    limits.check("The list of examples", len(examples), limits.SUBMITTED_EXAMPLES, "items")
    cases = list(map(_example, examples))
    stated = tuple(case for case in cases if case.expected is not _UNSTATED)
    provenance = Provenance(Origin.GENERATED, ctx.caller.name if ctx.caller else "", run_id=ctx.run_id)
    draft = await in_thread(_checked_draft, library, name, code, about, provenance, stated)
    draft = await with_lock(ctx, executor.registry, draft, ask=True)

    trial = trying(ctx, executor, [draft])
    for result in await try_examples(trial, name, cases):
        call = call_text(name, result.example.call)
        if result.error is not None:
            raise _failed(name, call, result.error)
        if result.example.expected is not _UNSTATED and not result.passed:
            raise _refused(name, str(result))
        if result.example.expected is _UNSTATED and result.actual is None:
            raise _refused(name, f"{call} returned None")

    [record] = await admit(ctx, executor, [replace(draft, examples=stated, evidence=Evidence.CHECKED)])
    return record


def _example(given: Mapping[str, Any]) -> Example:
    if not isinstance(given.get("arguments"), dict) or not given.keys() <= {"arguments", "expected"}:
        raise InputError(
            "An example has its arguments by name, and what is expected.",
            hint='Write {"arguments": {"radius": 2}, "expected": 12.57}.',
        )
    example = Example(Args(kwargs=given["arguments"]), given.get("expected", _UNSTATED), binding=False)
    if example.files:
        raise InputError("A client's example cannot use a file that the library keeps for its owner.")
    return example


def _checked_draft(
    library: Functionz, name: str, code: str, about: str, provenance: Provenance, stated: Sequence[Example]
) -> Draft:
    registry = library.host.registry
    draft = code_draft(
        registry, name, code, metadata={"description": about} if about else None, provenance=provenance
    )
    parent = _replaced_version(library, draft)
    try:
        check_names(draft, lambda other: registry.find(other) is not None, secrets=())
        check_code(draft)
    except Objection as objection:
        raise _refused(name, str(objection)) from None
    if secrets := draft.definition.secrets:
        raise _refused(name, f"it reads {secrets[0]}, but a client's code gets no secret")
    if not draft.description:
        raise _refused(name, "it needs a docstring or a description, by which search will find it")
    if stated and all(_is_recited(draft, example) for example in stated):
        raise _refused(name, "the code holds every example as constants. Add one that it has to work out")
    return replace(draft, parent=parent)


def _is_recited(draft: Draft, example: Example) -> bool:
    """One such example proves nothing against the code: a boundary case looks the same."""
    try:
        check_not_memorised(draft, "", [example])
    except Objection:
        return True
    return False


def _replaced_version(library: Functionz, draft: Draft) -> int:
    """The active version of the name, or 0. Raises where the name is not a client's to take."""
    registry, name = library.host.registry, draft.name
    old = registry.store.get(name) or registry.find(name)
    # Whatever calls it would hand the new code its secrets, or act on its word with its own grants.
    users = [*registry.dependents(name), *map(registry.get, registry.store.triggered_by(name))]
    trusting = [user for user in users if user.has_access]
    if name in _RESERVED:
        reason = "is a name of Python's own"
    elif old is not None and (old.provenance.origin is not Origin.GENERATED or old.archived):
        reason = "is built in" if old.builtin else "belongs to the library's owner"
    elif any(example.files for example in registry.store.examples(name)):
        reason = "has examples on the owner's files, which new code would get to read"
    elif trusting:
        reason = f"is used by {trusting[0].name}, which holds grants"
    elif old is not None and library.host.wordings.of(name) and _takes(old) != _takes(draft):
        reason = (
            f"answers known requests with the parameters {', '.join(_takes(old))}, which this one changes"
        )
    else:
        return old.version if old else 0
    raise Conflict(f"{name} {reason}, so a client cannot save it.", hint="Use another name.")


def _takes(function: Record | Draft) -> list[str]:
    return list(function.definition.parameters.get("properties", ()))


def _refused(name: str, reason: str, hint: str = "", **facts: Any) -> NotAdmitted:
    return NotAdmitted(f"{name} was not saved: {reason.rstrip('.')}.", hint=hint, function=name, **facts)


def _failed(name: str, call: str, error: FunctionzError) -> NotAdmitted:
    grant = error.context.get("grant")
    hint = REMEDY.format(grant=grant) if grant else error.hint  # there is no record yet to grant it to
    return _refused(
        name, f"{call} failed: {error.message}", hint, traceback=error.context.get("traceback", "")
    )

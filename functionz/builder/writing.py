"""The write loop: ask for code, judge it, and ask again with the failure in hand, within a bound."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from shlex import quote
from typing import Any, TypeVar

from functionz import limits
from functionz.builder import models
from functionz.builder.attachments import columns_used
from functionz.builder.checks import check_code, may_find_nothing
from functionz.builder.comparing import reaches_outside
from functionz.builder.question import Job
from functionz.builder.replies import Objection, Written
from functionz.builder.workshop import announce, workshop
from functionz.core.context import Context
from functionz.core.gate import Decision, Verdict
from functionz.core.grants import Grants
from functionz.core.messages import Message, Request, ToolCall, assistant, user
from functionz.core.prompts import conversation, prompt
from functionz.core.records import Draft, Evidence, Origin, Provenance
from functionz.core.term import Args
from functionz.errors import (
    BudgetSpent,
    BuildError,
    Denied,
    FunctionError,
    FunctionzError,
    InputError,
    NotAdmitted,
    SandboxViolation,
    StorageError,
)
from functionz.events import Event
from functionz.model.calls import ask_model
from functionz.registry.admission import call_text, trying
from functionz.registry.drafts import code_draft
from functionz.source.extraction import split_module
from functionz.text import shorten

T = TypeVar("T")

ATTEMPTS = 4
GIVING_UP = "Nothing was stored. Reword the request, give an --example, or use a stronger model."
_REPLY_TOKENS = 600
_OBJECTION_CHARS = 600


@dataclass(frozen=True)
class Candidate:
    """Code that has passed its checks, and is not stored yet."""

    drafts: tuple[Draft, ...]
    """The entry is last."""
    arguments: Mapping[str, Any]
    value: Any
    was_reviewed: bool = False

    @property
    def entry(self) -> Draft:
        return self.drafts[-1]

    @property
    def code(self) -> str:
        return code_of(self.drafts)

    def with_entry(self, **changes: Any) -> Candidate:
        return replace(self, drafts=(*self.drafts[:-1], replace(self.entry, **changes)))


async def write(
    ctx: Context,
    job: Job,
    task: str,
    judge: Callable[[Context, str], Awaitable[T]],
    *,
    attempts: int = ATTEMPTS,
    temperature: float = 0,
    seed: int = 0,
) -> T:
    """What `judge` makes of the first reply that it has no `Objection` to. Otherwise `BuildError`."""
    model = models.maker(ctx)
    opening = conversation("write_for_file" if job.reading.files else "write", task=task)
    follow_up: list[Message] = []
    tried: set[str] = set()
    for attempt in count(1):
        sampling = models.sampling(model, _REPLY_TOKENS, temperature, seed=seed + attempt)
        reply = await ask_model(ctx, Request([*opening, *follow_up], sampling=sampling), model)
        try:
            async with ctx.span("check", op="check", input=f"attempt {attempt}") as step:
                return await judge(step, reply.text)
        except Objection as objection:
            reason = shorten(str(objection), _OBJECTION_CHARS)
        if attempt >= attempts:
            break
        announce(ctx, "repair", f"That will not do: {reason}")
        # A model that has failed twice is anchored on its own code, so it starts again without seeing it.
        afresh = attempt % 2 == 0 or reply.text in tried or reply.finish_reason == "length"
        if afresh:
            temperature = max(temperature, 0.7)
            opening[-1] = user(prompt("write_again", task=task, objection=reason))
        follow_up = [] if afresh else [assistant(reply.text), user(prompt("write_fix", objection=reason))]
        tried.add(reply.text)
    raise BuildError(
        f"{model.name} wrote no working code in {attempts} tries. The last failure: {reason}",
        hint=GIVING_UP,
        objection=reason,
    )


def draft(
    ctx: Context, job: Job, written: Written, *, name: str | None = None, pending: Sequence[Draft] = ()
) -> tuple[Draft, ...]:
    """The entry and the helpers that it reaches, as checked drafts. Each takes a free name, or `name`."""
    shop, known = workshop(ctx), {item.name: item for item in pending}

    def exists(name: str) -> bool:
        return name in known or bool(shop.registry.find(name))

    written = written.without_imports_of(exists)
    names = {written.entry: name} if name else {}
    for own in written.functions:
        if own not in names and own not in known:
            names[own] = free_name(ctx, own, {*known, *names.values(), *written.functions} - {own})
    written = written.renamed({old: new for old, new in names.items() if old != new})
    provenance = Provenance(Origin.GENERATED, models.maker(ctx).name, job.question.text, ctx.run_id)
    try:
        for part in split_module(written.code, "The code"):
            if part.name in written.functions:
                made = code_draft(
                    shop.registry, part.name, part.code, dependencies=part.dependencies, provenance=provenance
                )
                known[part.name] = _described(made, job)
    except (NotAdmitted, InputError) as error:
        raise Objection(error.message) from None
    if written.entry not in known:
        raise Objection(f"{written.entry} must be a plain function, with no decorator.")
    drafts = _reached(written.entry, known)
    for item in drafts:
        check_code(item, job.reading, exists, shop.vault.names())
    return drafts


def free_name(ctx: Context, wish: str, taken: set[str]) -> str:
    """`wish`, numbered if need be. It may hide nothing: no record, no Python built-in and no module."""
    registry, base = workshop(ctx).registry, wish[: limits.NAME_CHARS - 8]
    names = (base if number == 1 else f"{base}_{number}" for number in count(1))
    reserved = {*taken, *vars(builtins), *sys.stdlib_module_names, "func"}
    return next(name for name in names if name not in reserved and registry.is_free(name))


async def try_out(
    ctx: Context, job: Job, drafts: Sequence[Draft], arguments: Mapping[str, Any], entry: str = ""
) -> Candidate:
    """Run the drafts in the sandbox. What the user allows on the way is approved for the stored version."""
    entry, call, approved = entry or drafts[-1].name, Args(kwargs=arguments), set(job.question.grants)

    def note_approval(event: Event) -> None:
        if event.kind == "gate" and event["allowed"] and "grant" in event:
            approved.add(event["grant"])

    acts = (
        job.question.grants or any(item.definition.wanted for item in drafts) or reaches_outside(ctx, drafts)
    )
    if review_first := bool(job.question.review and acts):
        await _put_to_the_user(ctx, drafts, job.question.grants)
    announce(ctx, "code", f"Trying {call_text(entry, call)} in the sandbox", code=code_of(drafts))
    trial = trying(ctx.watched_by(note_approval), workshop(ctx).executor, drafts)
    try:
        value = await trial.call(trial.resolve(entry), call)
    except (BudgetSpent, StorageError):
        raise
    except FunctionzError as error:
        raise _refusal(error, job) or Objection(
            f"{call_text(entry, call)} failed: {failure_text(error)}"
        ) from None
    if value is None and not may_find_nothing(drafts[-1]):
        raise Objection(f"{call_text(entry, call)} returned None. It must return the answer.")
    return Candidate(_granting(drafts, Grants(frozenset(approved))), arguments, value, review_first)


def _granting(drafts: Sequence[Draft], approved: Grants) -> tuple[Draft, ...]:
    """The drafts with what was approved. A helper that only computes gets nothing."""
    if not approved:
        return tuple(drafts)
    own, on_files = {item.name for item in drafts}, approved.targets("read") + approved.targets("write")
    holders = {drafts[-1].name} | {
        item.name
        for item in drafts
        if on_files or item.definition.wanted or not own.issuperset(item.definition.dependencies)
    }
    for _ in drafts:  # and whatever calls a holder, however indirectly
        holders |= {item.name for item in drafts if holders.intersection(item.definition.dependencies)}

    def grants_of(item: Draft) -> Grants:
        # Generated code needs leave to call a function that holds a grant, even its own helper.
        return approved | Grants.of({"call": holders.intersection(item.definition.dependencies)})

    return tuple(replace(item, granted=grants_of(item)) if item.name in holders else item for item in drafts)


async def reviewed(ctx: Context, job: Job, candidate: Candidate) -> Candidate:
    """In review mode, the candidate as `confirmed` by the user, or else `Denied`."""
    if not job.question.review:
        return candidate
    if not candidate.was_reviewed:
        await _put_to_the_user(ctx, candidate.drafts, candidate.entry.granted)
    return candidate.with_entry(evidence=Evidence.CONFIRMED)


async def _put_to_the_user(ctx: Context, drafts: Sequence[Draft], granted: Grants) -> None:
    grants = sorted({*granted, *(grant for item in drafts for grant in item.definition.wanted)})
    hint = "Nothing was stored. A review needs a yes, at a terminal or from `confirm`."
    decision = Decision(Verdict.ASK, "new code is under review", hint, {"review": True})
    await ctx.gate.enforce(
        ToolCall(drafts[-1].name, {"code": code_of(drafts), "grants": grants}), decision, ctx.emit
    )


def failure_text(error: FunctionzError) -> str:
    """An error for the model: with the line that raised it, and without our advice to the user."""
    if not isinstance(error, FunctionError):
        return error.message
    line = failing_line(error)
    return f"{error.type_name}: {error.context['detail']}" + (f", at `{line}`" if line else "")


def failing_line(error: FunctionError) -> str:
    """The deepest line of the record's own code in the traceback."""
    lines = error.traceback.splitlines()
    own = [number for number, line in enumerate(lines[:-1]) if line.startswith('  File "<function ')]
    return lines[own[-1] + 1].strip() if own else ""


def code_of(drafts: Sequence[Draft]) -> str:
    return "\n\n\n".join(item.definition.body.strip() for item in drafts)


def _refusal(error: FunctionzError, job: Job) -> FunctionzError | None:
    """The user's to settle, rather than the model's to repair. So is a sandbox that cannot start."""
    grant = str(error.context.get("grant", ""))
    asked_for = (
        isinstance(error, SandboxViolation) and grant and grant.rpartition("/")[2] in job.question.text
    )
    if grant and (isinstance(error, Denied) or asked_for):
        flag = f"--file {quote(grant[5:])}" if grant.startswith("read:") else f"--grant {quote(grant)}"
        hint = f"Nothing was stored. To allow it, ask again with {flag}"
        return Denied(f"The new code needs the grant {grant}.", hint=hint, grant=grant)
    return error if error.code.name in ("SANDBOX_UNAVAILABLE", "CANNOT_RESUME") else None


def _described(made: Draft, job: Job) -> Draft:
    columns = columns_used(made.definition.body, job.reading.files)
    return replace(
        made,
        description=made.description or shorten(job.question.text, 200),
        metadata={"columns": columns} if columns else None,
        evidence=Evidence.CHECKED,
        provisional=job.question.imagined,
        parent=0,
    )


def _reached(entry: str, known: Mapping[str, Draft]) -> tuple[Draft, ...]:
    order = [entry]
    for name in order:
        order += [item for item in known[name].definition.dependencies if item in known and item not in order]
    return tuple(known[name] for name in reversed(order))

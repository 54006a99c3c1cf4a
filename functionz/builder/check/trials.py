"""Running code that is not stored, and telling the model's mistakes from what only the user can settle."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from shlex import quote
from typing import Any

from functionz.builder import models
from functionz.builder.accounts import Account
from functionz.builder.check.approvals import granting, put_to_the_user
from functionz.builder.check.checks import may_find_nothing
from functionz.builder.check.comparing import reaches_outside
from functionz.builder.question import Job
from functionz.builder.request.attachments import as_refusal, by_name
from functionz.builder.workshop import announce, workshop
from functionz.builder.write.candidates import Candidate, code_of
from functionz.builder.write.replies import Objection
from functionz.core.advice import Advice
from functionz.core.context import Context
from functionz.core.errors import (
    BudgetSpent,
    Denied,
    ErrorCode,
    FunctionError,
    FunctionzError,
    SandboxViolation,
    StorageError,
)
from functionz.core.events import Event
from functionz.core.grants import Grants
from functionz.core.packages import HOW_TO_DECLARE
from functionz.core.records import Draft
from functionz.core.term import Args
from functionz.registry.admission import Unfit, vet
from functionz.registry.examples import Result, call_text, trying
from functionz.registry.supplying import with_lock
from functionz.sandbox.allowances import Trial

_CANNOT_GO_ON = (ErrorCode.SANDBOX_UNAVAILABLE, ErrorCode.PACKAGES_UNAVAILABLE, ErrorCode.CANNOT_RESUME)


async def try_out(
    ctx: Context, job: Job, drafts: Sequence[Draft], arguments: Mapping[str, Any], entry: str = ""
) -> Candidate:
    """Run the drafts on the request's arguments. What the user allows on the way goes with the candidate."""
    entry, approved, account = entry or drafts[-1].name, set(job.question.grants), Account()
    shown = call_text(entry, Args(kwargs=by_name(arguments, job.reading.files)))

    def note_approval(event: Event) -> None:
        if event.kind == "gate" and event["allowed"] and "grant" in event:
            approved.add(event["grant"])

    was_reviewed = await review_if_it_acts(ctx, job, drafts)
    drafts = await supplied(ctx, job, drafts)
    announce(ctx, "code", f"Trying {shown} in the sandbox", code=code_of(drafts))
    try:
        value = await run_drafts(
            ctx.watched_by(note_approval, account), job, drafts, entry, arguments, observes=True
        )
    except Objection as objection:
        raise Objection(f"{shown} failed: {objection}") from None
    if value is None and not (account.files or may_find_nothing(drafts[-1])):
        advice = " Perhaps no row meets all its conditions: use fewer." if job.reading.files else ""
        raise Objection(f"{shown} returned None. It must return the answer.{advice}")
    return Candidate(granting(drafts, Grants(frozenset(approved))), arguments, value, account, was_reviewed)


async def review_if_it_acts(ctx: Context, job: Job, drafts: Sequence[Draft]) -> bool:
    """In review mode, code that can act outside the sandbox is approved before it runs."""
    if needed := job.question.review and _acts(ctx, job, drafts):
        await put_to_the_user(ctx, drafts, job.question.grants)
    return needed


async def supplied(ctx: Context, job: Job, drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts with their packages granted, locked and installed."""
    try:
        return [await with_lock(ctx, workshop(ctx).registry, item, ask=True) for item in drafts]
    except FunctionzError as error:
        raise _for_the_user(ctx, job, error) or Objection(error.message) from None


async def run_drafts(
    ctx: Context,
    job: Job,
    drafts: Sequence[Draft],
    entry: str,
    arguments: Mapping[str, Any],
    observes: bool = False,
) -> Any:
    """The value, or an `Objection`. Any other error is the user's to settle."""
    trial = trying(ctx, workshop(ctx).executor, drafts).providing(Trial(_acts(ctx, job, drafts), observes))
    try:
        return await trial.call(trial.resolve(entry), Args(kwargs=arguments))
    except FunctionzError as error:
        raise _for_the_user(ctx, job, error) or Objection(failure_text(error, job)) from None


def failure_text(error: FunctionzError, job: Job) -> str:
    """An error for the model: with the line that raised it, and without our advice to the user."""
    if not isinstance(error, FunctionError):
        return error.message
    text = (
        error.explain() if error.context.get("of_input") else f"{error.type_name}: {error.context['detail']}"
    )
    line = failing_line(error)
    text = (error.type_name if job.reading.is_private else text) + (f", at `{line}`" if line else "")
    missing = "module" in error.context
    return f"{text}. Do without it, or if you know its package, {HOW_TO_DECLARE}" if missing else text


async def vetted(
    ctx: Context, job: Job, candidate: Candidate, overruled: Sequence[Args] = ()
) -> tuple[Candidate, Sequence[Result]]:
    """The candidate with the evidence that examples give it, and the models' examples that it fails."""
    try:
        passed = await vet(ctx, workshop(ctx).executor, candidate.drafts, overruled)
    except Unfit as error:
        raise Objection(result_text(error.result, job)) from None
    return replace(candidate, drafts=passed.drafts), passed.outdated


def result_text(result: Result, job: Job) -> str:
    """A failed example for the model, which may not always see what was computed from a file."""
    if job.reading.is_private:
        which = "an earlier" if result.example.files else "this"
        return f"{result.name} does not give the right answer on {which} input."
    shown = Args(result.example.call.args, by_name(result.example.call.kwargs, job.reading.files))
    return f"{replace(result, example=replace(result.example, call=shown))}."


def failing_line(error: FunctionError) -> str:
    """The deepest line of the record's own code in the traceback."""
    lines = error.traceback.splitlines()
    own = [number for number, line in enumerate(lines[:-1]) if line.startswith('  File "<function ')]
    return lines[own[-1] + 1].strip() if own else ""


def _acts(ctx: Context, job: Job, drafts: Sequence[Draft]) -> bool:
    asks = job.question.grants.access or any(item.definition.wanted.access for item in drafts)
    return bool(asks) or reaches_outside(ctx, drafts)


def _for_the_user(ctx: Context, job: Job, error: FunctionzError) -> FunctionzError | None:
    grant = str(error.context.get("grant", ""))
    name = grant[5:].rpartition(":")[0] if grant.startswith("host:") else grant.rpartition(os.sep)[2]
    asked_for = isinstance(error, SandboxViolation) and name in job.question.text
    if grant and (isinstance(error, Denied) or asked_for):
        flag = f"--file {quote(grant[5:])}" if grant.startswith("read:") else f"--grant {quote(grant)}"
        several = error.context.get("grants", ())
        flag = " ".join(f"--grant {item}" for item in several) or flag
        hint = f"Nothing was stored. To allow it, ask again with {flag}"
        return Denied(
            f"The new code needs the grant {grant}.",
            hint=hint,
            advice=Advice.ASK_WITH_GRANT,
            grant=grant,
            grants=several or [grant],
        )
    # Whether the day or the month comes first is nothing for a small model, or a blind one, to guess.
    if error.context.get("column") and (job.reading.is_private or models.maker_is_small(ctx)):
        return as_refusal(error)
    return error if error.code in _CANNOT_GO_ON or isinstance(error, (BudgetSpent, StorageError)) else None

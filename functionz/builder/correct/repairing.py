"""Repair: a new version of a generated function, which still passes what the old one passed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from functionz.builder import models
from functionz.builder.check.approvals import reviewed
from functionz.builder.check.checks import check_not_memorised
from functionz.builder.check.trials import failing_line, failure_text, result_text, try_out, vetted
from functionz.builder.question import Job
from functionz.builder.request.attachments import by_name
from functionz.builder.request.looking import looked_at
from functionz.builder.reuse.wordings import Match
from functionz.builder.workshop import announce, workshop
from functionz.builder.write.candidates import Candidate
from functionz.builder.write.drafting import draft
from functionz.builder.write.replies import Objection, read_reply
from functionz.builder.write.tasks import Task
from functionz.builder.write.writing import write
from functionz.core.context import Context
from functionz.core.errors import BuildError, ConfigError, FunctionError, ModelError
from functionz.core.prompts import prompt
from functionz.core.records import BodyKind, Example, Origin, Record
from functionz.core.source.analysis import def_line
from functionz.core.term import Args
from functionz.registry.admission import Vetted, enter
from functionz.registry.examples import Result, call_text

_GUESSES = 6
_GUESSING = 0.7


async def recover(ctx: Context, job: Job, match: Match, error: FunctionError) -> Candidate:
    """A repaired version, after a stored function broke on a new input. Or else `error`.

    Left alone: a person's function, one that refused its input on purpose, and one that acts on the world.
    Nor is a file that is in doubt any fault of the function's.
    """
    registry = workshop(ctx).registry
    broken = registry.find(error.context["function"])
    deliberate = error.context.get("of_input") or failing_line(error).startswith("raise ")
    if not (broken and is_repairable(broken)) or deliberate or registry.reaches_outside(match.record.ref):
        raise error
    call = call_text(match.record.name, Args(kwargs=by_name(match.arguments, job.reading.files)))
    complaint = f"{call} failed: {failure_text(error, job)}"
    try:
        return await repair(ctx, job, broken, match, complaint)
    except (BuildError, ConfigError, ModelError) as failure:
        error.hint = f"It could not be repaired: {failure.message}"
        raise error from None


def is_repairable(record: Record) -> bool:
    return record.kind is BodyKind.CODE and record.provenance.origin is Origin.GENERATED


async def repair(
    ctx: Context,
    job: Job,
    broken: Record,
    match: Match,
    complaint: str,
    *,
    correction: Example | None = None,
    may_outdate: bool = False,
) -> Candidate:
    """Store a version of `broken` with which `match` runs, and which passes `correction` and its examples.

    With `may_outdate`, it need not pass those that only models stand behind.

    `broken` is the matched function or one that it calls. Raises `BuildError`, and then nothing has changed.
    """
    shop, job = workshop(ctx), await looked_at(ctx, job)
    announce(ctx, "repair", f"Repairing {broken.name}: {complaint}")

    async def judge(ctx: Context, reply: str) -> tuple[Candidate, Sequence[Result]]:
        *helpers, fixed = draft(ctx, job, read_reply(reply, broken.name), name=broken.name)
        before, after = broken.definition.parameters, fixed.definition.parameters
        if list(after["properties"])[: len(before["properties"])] != list(before["properties"]):
            raise Objection(f"It must keep its parameters: {', '.join(before['properties'])}.")
        if fixed.definition.hash in {old.definition.hash for old in shop.registry.versions(broken.ref)}:
            raise Objection(f"That is code that it has had before. {complaint}")
        kept = (correction,) if correction else ()
        fixed = replace(fixed, parent=broken.version, description=None, provisional=None, examples=kept)

        check_not_memorised(fixed, broken.definition.body, [correction] if correction else [])
        candidate = await try_out(ctx, job, [*helpers, fixed], match.arguments, match.record.name)
        candidate, outdated = await vetted(ctx, job, candidate)
        if outdated and not may_outdate:
            raise Objection(result_text(outdated[0], job))
        return candidate.with_entry(examples=()) if job.reading.files else candidate, outdated

    in_sql = (
        f"\nAn earlier query was wrong: {complaint}" if "query" in broken.definition.dependencies else None
    )
    after = prompt("repair", code=broken.definition.body.strip(), complaint=complaint)
    would_copy = correction is not None and models.maker_is_small(ctx)
    try:
        candidate, outdated = await write(
            ctx, job, Task(judge, after=after, for_sql=in_sql, attempts=1 if would_copy else 3)
        )
    except BuildError:
        if not would_copy:
            raise
        # Shown its faulty code, a small model writes it again. With the right value known, guesses are safe.
        announce(ctx, "repair", f"Writing {broken.name} afresh")
        after = prompt(
            "repair_afresh", signature=def_line(broken.name, broken.definition.body), complaint=complaint
        )
        afresh = Task(judge, after=after, for_sql=in_sql, attempts=_GUESSES, temperature=_GUESSING)
        candidate, outdated = await write(ctx, job, afresh)
    candidate = await reviewed(ctx, job, candidate)
    await enter(ctx, shop.executor, Vetted(candidate.drafts, tuple(outdated)))
    return candidate

"""Answering with a stored function."""

from __future__ import annotations

from dataclasses import replace

from functionz.builder.accounts import Account
from functionz.builder.question import Answer, Job, Outcome
from functionz.builder.request.attachments import by_name
from functionz.builder.request.cases import as_calls, kept
from functionz.builder.reuse.valued import learn_values
from functionz.builder.reuse.wordings import Match, learn
from functionz.builder.workshop import announce, workshop
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import FunctionError
from functionz.core.records import Evidence, Example, Record
from functionz.core.term import Args
from functionz.registry.agreement import agrees
from functionz.registry.examples import call_text, try_examples


async def still_holds(ctx: Context, match: Match) -> bool:
    """Whether a wording can be trusted on a function that was rewritten: both versions answer it alike."""
    if not match.learned_on:
        return True
    record, registry = match.record, workshop(ctx).registry
    versions = [
        old.version for old in registry.versions(record.ref) if old.definition.hash == match.learned_on
    ]
    names = [f"{record.ref}@{version}" for version in (*versions[:1], record.version)]
    if not versions or any(map(registry.reaches_outside, names)):
        return False
    call = [Example(Args(kwargs=match.arguments), None)]
    before, now = [(await try_examples(ctx, name, call))[0] for name in names]
    return bool(now.error if before.error else not now.error and agrees(now.actual, before.actual))


async def passes_cases(ctx: Context, job: Job, match: Match) -> bool:
    """Whether the function passes the user's examples. If it does, they bind it from now on."""
    record, registry = match.record, workshop(ctx).registry
    if not job.question.cases:
        return True
    examples = as_calls(job.question.cases, record.definition.parameters, match.arguments, job.reading)
    for result in await try_examples(ctx, record.ref, examples):
        if not result.passed:
            announce(ctx, "choose", f"Not using {record.name}: {result}")
            return False
    await in_thread(
        registry.vouch, f"{record.ref}@{record.version}", Evidence.CONFIRMED, await kept(job, examples)
    )
    return True


async def reuse(ctx: Context, job: Job, match: Match) -> Answer:
    """Run the function, repairing it if it breaks on this input, and learn the request's wording."""
    shop, record, call = workshop(ctx), match.record, Args(kwargs=match.arguments)
    value, version, can_learn = None, record.version, not shop.registry.database.unwritable
    account = Account()
    if not job.question.for_function:
        announce(
            ctx,
            "run",
            f"Reusing {call_text(record.name, Args(kwargs=by_name(match.arguments, job.reading.files)))}",
        )
        ctx.note(function=record.name, version=version, arguments=match.arguments)  # for a fix, if it fails
        try:
            value = await ctx.watched_by(account).invoke(shop.executor.term(record), call)
        except FunctionError as error:
            from functionz.builder.correct.repairing import recover

            repaired = await recover(ctx, job, match, error)
            repaired.account.remarks |= dict.fromkeys(account.said("change"), "change")
            value, account = repaired.value, repaired.account
            version = shop.registry.get(record.ref).version
        if match.by != "wording" and can_learn:
            await in_thread(shop.wordings.keep, learn(match, job.reading))
            await learn_values(ctx, match, job.reading)
    if record.provisional and can_learn and not job.question.imagined:
        for name in (record.ref, *record.definition.dependencies):
            if (part := shop.registry.find(name)) and part.provisional:
                await in_thread(shop.registry.settle, part.ref)
    used = shop.registry.get(f"{record.ref}@{version}")
    caveat = await _known_fault(ctx, used)
    answer = Answer(
        value, Outcome.REUSED, used.name, version, used.evidence, match.arguments, match.by, caveat
    )
    return account.added_to(replace(answer, notes=match.notes), used)


async def _known_fault(ctx: Context, record: Record) -> str:
    """A correction that no repair could meet. Release 0.1 kept it as an example, which this version fails."""
    if disputed := record.metadata.get("disputed"):
        return f"you marked an answer wrong, and no repair met it: {disputed.rstrip('.')}"
    registry, reference = workshop(ctx).registry, f"{record.ref}@{record.version}"
    if record.evidence is not Evidence.CHECKED:
        return ""
    binding = [example for example in registry.examples(record.ref) if example.binding]
    if not binding or registry.reaches_outside(reference):
        return ""
    failed = [result for result in await try_examples(ctx, reference, binding) if not result.passed]
    return f"it fails an example of yours, where {failed[0]}" if failed else ""

"""Answering with a stored function."""

from __future__ import annotations

from functionz.builder.arguments import options_of
from functionz.builder.cases import as_calls
from functionz.builder.question import Answer, Job, Outcome
from functionz.builder.wordings import Match, learn
from functionz.builder.workshop import announce, workshop
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.records import Evidence
from functionz.core.term import Args
from functionz.errors import FunctionError
from functionz.registry.admission import call_text, try_examples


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
    kept = () if job.reading.files else examples
    await in_thread(registry.vouch, f"{record.ref}@{record.version}", Evidence.CONFIRMED, kept)
    return True


async def reuse(ctx: Context, job: Job, match: Match) -> Answer:
    """Run the function, repairing it if it breaks on this input, and learn the request's wording."""
    shop, record, call = workshop(ctx), match.record, Args(kwargs=match.arguments)
    value, version = None, record.version
    if not job.question.for_function:
        announce(ctx, "run", f"Reusing {call_text(record.name, call)}")
        try:
            value = await ctx.invoke(shop.executor.term(record), call)
        except FunctionError as error:
            from functionz.builder.repairing import recover

            value = await recover(ctx, job, match, error)
            version = shop.registry.get(record.ref).version
        if match.by != "wording":
            wording = learn(
                record.ref, job.reading, match.arguments, options_of(record.definition) | match.vetted
            )
            await in_thread(shop.wordings.keep, wording)
    if record.provisional and not job.question.imagined:
        for name in (record.ref, *record.definition.dependencies):
            if (used := shop.registry.find(name)) and used.provisional:
                await in_thread(shop.registry.settle, used.ref)
    evidence = shop.registry.get(f"{record.ref}@{version}").evidence
    return Answer(value, Outcome.REUSED, record.name, version, evidence, match.arguments, match.by)

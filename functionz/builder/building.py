"""Writing a new function for a request, in dependency order, up to the evidence level `checked`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from functionz.builder import models, planning
from functionz.builder.arguments import (
    complete,
    options_of,
    request_text,
    with_paths,
    with_sole_value,
)
from functionz.builder.cases import as_calls, cases_text
from functionz.builder.checks import check_generality, check_not_memorised
from functionz.builder.choosing import describe, extract_arguments
from functionz.builder.grounding import Grounding
from functionz.builder.likeness import Acquaintance
from functionz.builder.percentages import rescaled, scale_in
from functionz.builder.question import Job
from functionz.builder.replies import Objection, read_reply
from functionz.builder.workshop import announce, workshop
from functionz.builder.writing import Candidate, code_of, draft, free_name, try_out, write
from functionz.core.context import Context
from functionz.core.prompts import prompt
from functionz.core.records import MCP_TOOL, BodyKind, Draft, Evidence, Record
from functionz.core.term import Args
from functionz.errors import BuildError
from functionz.registry.admission import try_examples, trying
from functionz.source.analysis import stub

_MOST_STORED = 4
_WEB = "http_get"
_NOW = frozenset({"today", "tomorrow", "yesterday", "now", "今"})


async def build(ctx: Context, job: Job, found: Sequence[Acquaintance], warning: str = "") -> Candidate:
    """Code that answers the request. Nothing is stored here."""
    small = planning.is_one_step(job.reading)
    stored = _dependencies_on_offer(ctx, job, found, small)
    helpers: tuple[Draft, ...] = ()
    steps = [] if small else await planning.plan(ctx, job.reading, stored)
    if len(steps) > 1:
        announce(ctx, "plan", f"Plan: {', '.join(step.name for step in steps)}")
    for step in steps[:-1]:
        try:
            helpers = await write_helper(ctx, job, step, stored, helpers)
        except BuildError:  # the entry can still do that part itself
            announce(ctx, "plan", f"Leaving out {step.name}, which could not be written")
    name = free_name(ctx, steps[-1].name, {item.name for item in helpers}) if steps else None
    announce(ctx, "write", f"Writing {name or 'a function'}")
    task = _available(stored, helpers) + request_text(job.reading) + cases_text(job.question.cases) + warning

    async def judge(ctx: Context, reply: str) -> Candidate:
        written = read_reply(reply, name)
        drafts = draft(ctx, job, written, name=name, pending=helpers)
        arguments = await _arguments(ctx, job, drafts, written.call)
        return await with_cases(ctx, job, await try_out(ctx, job, drafts, arguments))

    return await write(ctx, job, task + (prompt("write_entry", name=name) if name else ""), judge)


async def with_cases(ctx: Context, job: Job, candidate: Candidate) -> Candidate:
    """The candidate as `confirmed` by the user's examples, or an `Objection`."""
    if not job.question.cases:
        return candidate
    entry = candidate.entry
    examples = as_calls(job.question.cases, entry.definition.parameters, candidate.arguments, job.reading)
    check_not_memorised(entry, "", examples)
    trial = trying(ctx, workshop(ctx).executor, candidate.drafts)
    for result in await try_examples(trial, entry.name, examples):
        if not result.passed:
            raise Objection(f"{result}.")
    kept = () if job.reading.files else tuple(examples)  # a file may change or go, so no example rests on one
    return candidate.with_entry(evidence=Evidence.CONFIRMED, examples=kept)


async def write_helper(
    ctx: Context, job: Job, step: planning.Step, stored: Sequence[Record], helpers: tuple[Draft, ...]
) -> tuple[Draft, ...]:
    """`helpers`, and after them the function of one step, tried on values that the model makes up."""
    name = free_name(ctx, step.name, {item.name for item in helpers})
    announce(ctx, "write", f"Writing {name}")
    job = Job(job.question, replace(job.reading, files=()))  # it works on values; the entry reads any file

    async def judge(ctx: Context, reply: str) -> tuple[Draft, ...]:
        written = read_reply(reply, name)
        drafts = draft(ctx, job, written, name=name, pending=helpers)
        return (await try_out(ctx, job, drafts, _named(drafts[-1], written.call))).drafts

    task = _available(stored, helpers) + prompt(
        "write_helper", name=name, purpose=step.purpose, request=job.reading.text
    )
    made = await write(ctx, job, task, judge, attempts=3)
    return tuple({item.name: item for item in (*helpers, *made)}.values())


async def _arguments(ctx: Context, job: Job, drafts: Sequence[Draft], call: Args | None) -> dict[str, Any]:
    entry, reading = drafts[-1], job.reading
    parameters, options = entry.definition.parameters, options_of(entry.definition)
    called = call.named(parameters) if call else {}
    given = with_sole_value(called, parameters, reading)
    if not given and call is None and parameters.get("required"):  # cheaper than having it all written again
        given = await extract_arguments(
            ctx, reading, Record(entry.name, 0, entry.definition, entry.description or "")
        )
    given = given or with_paths(_named(entry, call), reading)
    grounding = Grounding.of(given, reading, options)
    check_generality(drafts, grounding)
    scaled = rescaled(given, grounding, partial(scale_in, code_of(drafts)))
    if job.question.for_function or job.question.imagined:  # made-up values serve to try it
        return scaled
    if grounding.invented and not _NOW.isdisjoint(reading.words):
        raise Objection(
            f"The request does not give {grounding.invented[0]}. Read the clock inside the function."
        )
    if grounding.invented and grounding.unused:
        raise Objection(
            f"The request does not say that {grounding.invented[0]} is {given[grounding.invented[0]]!r}. "
            f"Pass {grounding.unused[0].text} just as it is, and convert it inside the function."
        )
    grounded = {name: value for name, value in scaled.items() if name not in grounding.invented}
    return await complete(ctx, entry.name, parameters, grounded)


def _named(entry: Draft, call: Args | None) -> dict[str, Any]:
    parameters = entry.definition.parameters
    names = parameters.get("properties", {})
    if call is None and parameters.get("required"):
        raise Objection(f"The last line must call {entry.name} with plain values.")
    named = (call or Args()).named(parameters)
    if not named.keys() <= names.keys():
        raise Objection(
            f"The call must pass only {entry.name}'s named parameters: {', '.join(names)}. Use no *args."
        )
    return named


def _dependencies_on_offer(
    ctx: Context, job: Job, found: Sequence[Acquaintance], small: bool
) -> list[Record]:
    """A small task is shown only what it names, since a model will call whatever it is shown."""
    reading = job.reading
    would_copy = small and models.is_small(models.maker(ctx))  # rather than write the one step itself
    related = [] if would_copy or reading.files else [known for known in found if _is_function(known.record)]
    records = [known.record for known in related if not small or known.is_part_of(reading)][:_MOST_STORED]
    online = any(literal.kind == "url" for literal in reading.literals) or job.question.grants.targets("host")
    web = workshop(ctx).registry.find(_WEB) if online else None
    return [*records, *([web] if web else [])]


def _is_function(record: Record) -> bool:
    return record.kind is BodyKind.CODE or MCP_TOOL in record.tags


def _available(stored: Sequence[Record], helpers: Sequence[Draft]) -> str:
    shown = [*map(describe, stored), *(stub(item.name, item.definition.body) for item in helpers)]
    return prompt("write_available", functions="\n\n".join(shown)) + "\n\n" if shown else ""

"""Answering a request with new code, up to the evidence level `checked`. Nothing is stored here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from functionz.builder import models
from functionz.builder.check.checks import check_generality, check_not_memorised
from functionz.builder.check.keywords import may_take_judgement
from functionz.builder.check.trials import try_out, vetted
from functionz.builder.question import Job
from functionz.builder.request.arguments import with_paths, with_sole_value
from functionz.builder.request.cases import as_calls, cases_text, kept
from functionz.builder.request.percentages import scale_in
from functionz.builder.reuse.choosing import as_match, extract_arguments, scale_of
from functionz.builder.reuse.likeness import Acquaintance
from functionz.builder.reuse.offering import as_offered, describe
from functionz.builder.reuse.reusing import passes_cases
from functionz.builder.reuse.wordings import Match, suits_files
from functionz.builder.workshop import announce, workshop
from functionz.builder.write import planning
from functionz.builder.write.calling import CallChecker, named
from functionz.builder.write.candidates import Candidate, code_of
from functionz.builder.write.drafting import draft, free_name
from functionz.builder.write.replies import Objection, Written, is_code, read_call, read_reply
from functionz.builder.write.tasks import Task
from functionz.builder.write.writing import write
from functionz.core.context import Context
from functionz.core.errors import BuildError
from functionz.core.prompts import prompt
from functionz.core.records import MCP_TOOL, BodyKind, Draft, Record
from functionz.core.source.analysis import stub

_MOST_STORED = 4
_WEB, _MODEL_STEP = "http_get", "ask_each"


async def build(
    ctx: Context, job: Job, found: Sequence[Acquaintance], warning: str = ""
) -> Candidate | Match | str:
    """New code for the request. The agent may instead call a stored function, or reply in words."""
    after = cases_text(job.question.cases) + warning
    if models.maker_is_small(ctx):
        return await _in_steps(ctx, job, found, after)
    announce(ctx, "write", "Working on it")
    shown = "\n\n".join(as_offered(ctx, known) for known in found[:_MOST_STORED])
    before = prompt("agent_stored", functions=shown) + "\n\n" if shown else ""
    after += prompt("agent_function_wanted") if job.question.for_function else ""
    return await write(ctx, job, Task(_Judge(job, CallChecker(job)).any_reply, before, after))


async def _in_steps(ctx: Context, job: Job, found: Sequence[Acquaintance], after: str) -> Candidate:
    """A small model writes one function a reply, so a larger task is planned first."""
    one_step = job.reading.is_on_tables or planning.is_one_step(job.reading)
    stored = _on_offer(ctx, job, found, one_step)
    helpers: tuple[Draft, ...] = ()
    steps = [] if one_step else await planning.plan(ctx, job.reading, stored)
    if len(steps) > 1:
        announce(ctx, "plan", f"Plan: {', '.join(step.name for step in steps)}")
    for step in steps[:-1]:
        try:
            helpers = await write_helper(ctx, job, step, stored, helpers)
        except BuildError:  # the entry can still do that part itself
            announce(ctx, "plan", f"Leaving out {step.name}, which could not be written")
    name = free_name(ctx, steps[-1].name, {item.name for item in helpers}) if steps else None
    announce(ctx, "write", f"Writing {name or 'a function'}")
    task = Task(
        _Judge(job, CallChecker(job), name, helpers).code,
        _available(stored, helpers),
        after + (prompt("write_entry", name=name) if name else ""),
        for_sql=None if stored or job.question.grants else after,
    )
    return await write(ctx, job, task)


async def write_helper(
    ctx: Context, job: Job, step: planning.Step, stored: Sequence[Record], helpers: tuple[Draft, ...]
) -> tuple[Draft, ...]:
    """`helpers`, and after them the function of one step, tried on values that the model makes up."""
    name = free_name(ctx, step.name, {item.name for item in helpers})
    announce(ctx, "write", f"Writing {name}")

    async def judge(ctx: Context, reply: str) -> tuple[Draft, ...]:
        written = read_reply(reply, name)
        drafts = draft(ctx, job, written, name=name, pending=helpers)
        return (
            await try_out(ctx, job, drafts, with_paths(named(drafts[-1], written.call), job.reading))
        ).drafts

    after = prompt("write_helper", name=name, purpose=step.purpose)
    made = await write(ctx, job, Task(judge, _available(stored, helpers), after, attempts=3))
    return tuple({item.name: item for item in (*helpers, *made)}.values())


@dataclass(frozen=True)
class _Judge:
    job: Job
    calls: CallChecker
    name: str | None = None
    helpers: tuple[Draft, ...] = ()

    async def any_reply(self, ctx: Context, reply: str) -> Candidate | Match | str:
        question = self.job.question
        if reply.strip() and not (
            is_code(reply) or question.cases or question.for_function or question.imagined
        ):
            return reply.strip()
        called = read_call(reply)
        record = called and workshop(ctx).registry.find(called.entry)
        if called and record and not record.builtin:
            return await self._stored(ctx, record, called)
        return await self.code(ctx, reply)

    async def code(self, ctx: Context, reply: str) -> Candidate:
        job, written = self.job, read_reply(reply, self.name)
        drafts = draft(ctx, job, written, name=self.name, pending=self.helpers)
        entry, parameters = drafts[-1], drafts[-1].definition.parameters
        if written.call is None and parameters.get("required"):  # cheaper than having it all written again
            record = Record(entry.name, 0, entry.definition, entry.description or "")
            given = with_sole_value({}, parameters, job.reading) or await extract_arguments(
                ctx, job.reading, record
            )
            given = given or named(entry, None)
        else:
            given = named(entry, written.call)
        call = self.calls.grounded(ctx, entry, given)
        check_generality(drafts, call.grounding)
        call = await self.calls.checked(ctx, entry, call, partial(scale_in, code_of(drafts)), written.quotes)
        candidate = await try_out(ctx, job, drafts, call.arguments)
        return await _with_cases(
            ctx, job, replace(candidate, derived=call.derived, notes=call.notes, written=written)
        )

    async def _stored(self, ctx: Context, record: Record, called: Written) -> Match:
        job = self.job
        if not suits_files(record, job.reading):
            needed = ", ".join(record.metadata["columns"])
            raise Objection(
                f"{record.name} needs a file with the columns {needed}. Write a function for this one."
            )
        known = Acquaintance(record, workshop(ctx).wordings.of(record.ref))
        call = self.calls.grounded(ctx, record, named(record, called.call))
        if job.question.for_function:
            return Match(record, {}, "model")
        call = await self.calls.checked(ctx, record, call, partial(scale_of, known), called.quotes)
        match = replace(as_match(known, call.arguments), derived=call.derived, notes=call.notes)
        if not await passes_cases(ctx, job, match):
            raise Objection(f"{record.name} fails the user's examples. Write a function that passes them.")
        return match


async def _with_cases(ctx: Context, job: Job, candidate: Candidate) -> Candidate:
    """The candidate as `confirmed` by the user's examples, or an `Objection`."""
    if not job.question.cases:
        return candidate
    entry = candidate.entry
    examples = as_calls(job.question.cases, entry.definition.parameters, candidate.arguments, job.reading)
    check_not_memorised(entry, "", examples)
    candidate, _ = await vetted(ctx, job, candidate.with_entry(examples=tuple(examples)))
    return candidate.with_entry(examples=tuple(await kept(job, examples)))


def _on_offer(ctx: Context, job: Job, found: Sequence[Acquaintance], one_step: bool) -> list[Record]:
    """A small model calls whatever it is shown, so for one step it sees only the helpers that are named."""
    reading = job.reading
    functions = [
        known for known in found if known.record.kind is BodyKind.CODE or MCP_TOOL in known.record.tags
    ]
    records = [known.record for known in functions if not one_step or known.is_a_step_of(reading)]
    online = any(literal.kind == "url" for literal in reading.literals) or job.question.grants.targets("host")
    judges = may_take_judgement(job.question.text) or job.question.grants.covers(f"call:{_MODEL_STEP}")
    built_in = [name for name, wanted in ((_WEB, online), (_MODEL_STEP, judges)) if wanted]
    return [*records[:_MOST_STORED], *filter(None, map(workshop(ctx).registry.find, built_in))]


def _available(stored: Sequence[Record], helpers: Sequence[Draft]) -> str:
    shown = [*map(describe, stored), *(stub(item.name, item.definition.body) for item in helpers)]
    return prompt("write_available", functions="\n\n".join(shown)) + "\n\n" if shown else ""

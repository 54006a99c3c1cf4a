"""A request that no wording matched: use a stored function, answer in words, or build."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from functionz.builder import models
from functionz.builder.accounts import Account
from functionz.builder.check.approvals import reviewed
from functionz.builder.check.comparing import bench, reaches_outside, same
from functionz.builder.check.guesses import guess_in
from functionz.builder.check.registering import register
from functionz.builder.check.testing import cross_check
from functionz.builder.check.widening import widened
from functionz.builder.question import Answer, Effort, Job, Outcome
from functionz.builder.request.looking import looked_at
from functionz.builder.reuse.choosing import choose, chooses_first
from functionz.builder.reuse.likeness import Acquaintance
from functionz.builder.reuse.offering import search
from functionz.builder.reuse.reusing import passes_cases, reuse
from functionz.builder.reuse.twins import find_copy, find_twin, may_be_twin
from functionz.builder.reuse.wordings import Match, recall
from functionz.builder.workshop import announce, workshop
from functionz.builder.write import planning
from functionz.builder.write.building import build
from functionz.builder.write.candidates import Candidate
from functionz.builder.write.tasks import giving_up
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.prompts import prompt
from functionz.core.records import Evidence, Record
from functionz.core.term import Args
from functionz.registry.expectations.keeping import hand_down
from functionz.runtime.turn.lam import Lam


async def solve(ctx: Context, job: Job) -> Answer:
    job, question = await looked_at(ctx, job), job.question
    found = await search(ctx, job.reading.topic)
    if earlier := job.follows_function and workshop(ctx).registry.find(job.follows_function):
        others = [known for known in found if known.record.ref != earlier.ref]
        found = [Acquaintance(earlier, workshop(ctx).wordings.of(earlier.ref)), *others]
    if chooses_first(ctx) and not question.follows:
        match = await choose(ctx, job.reading, found, need_values=not question.for_function)
        if match and await passes_cases(ctx, job, match):
            return await reuse(ctx, job, match)
    surely_code = question.files or question.cases or question.for_function or question.grants
    if models.maker_is_small(ctx) and not (surely_code or await planning.needs_code(ctx, job.reading)):
        return _in_words(ctx, await ctx.call(Lam("answer", prompt("answer")), question.text))
    return await make(ctx, job, found)


async def make(ctx: Context, job: Job, found: Sequence[Acquaintance], warning: str = "") -> Answer:
    """Build, gather evidence, register and run. `warning` says what an earlier build got wrong."""
    known = recall(workshop(ctx), job.reading) if job.question.cases else None
    async with ctx.span("build", op="build", input=job.question.text) as step:
        made = await build(step, job, found, warning)
        step.note(result=made.entry.name if isinstance(made, Candidate) else None)
    if isinstance(made, str):
        return _in_words(ctx, made)
    if isinstance(made, Match):
        return await reuse(ctx, job, made)

    if reaches_outside(ctx, made.drafts):
        careful = models.effort_for(ctx, job.question) is Effort.CAREFUL
        caveat = "it acts outside the sandbox, so it was not run on other inputs" if careful else ""
        return await _keep(ctx, job, made, known, caveat)

    async with ctx.span("test", op="test", input=made.entry.name) as step:
        tried, caveat = await _compare(step, job, made, found)
    if isinstance(tried, Candidate):
        tried = tried if models.maker_is_small(ctx) else await widened(ctx, job, tried, found)
        return await _keep(ctx, job, tried, known, caveat)
    if not (models.maker_is_small(ctx) and _solved_another_task(job, made, tried, found)):
        return await reuse(ctx, job, tried)

    twin = tried.record.name
    if warning:
        raise giving_up(f"The model kept writing {twin}, which does something else.")
    announce(ctx, "repair", f"That is only {twin} again, which does something else")
    return await make(ctx, job, found, prompt("write_other_task", topic=job.reading.topic))


def _in_words(ctx: Context, text: str) -> Answer:
    announce(ctx, "run", "This needs no code, so nothing is stored")
    return Answer(text, Outcome.ANSWERED)


async def _keep(ctx: Context, job: Job, candidate: Candidate, known: Match | None, caveat: str) -> Answer:
    """Register the candidate and answer with it, unless someone else has just solved this wording."""
    shop, outside = workshop(ctx), reaches_outside(ctx, candidate.drafts)
    candidate = await reviewed(ctx, job, candidate)
    while True:
        entry = await register(ctx, job, candidate, known=known)
        if isinstance(entry, Record):
            break
        if await passes_cases(ctx, job, entry):
            return await reuse(ctx, job, entry)
        known = entry
    announce(ctx, "register", f"Registered {entry.name}, version {entry.version}, evidence: {entry.evidence}")
    value, account = candidate.value, candidate.account
    if not outside:  # the stored version gives the answer, and so is logged and fires its triggers
        account = Account()
        value = await ctx.watched_by(account).call(
            shop.executor.term(entry), Args(kwargs=candidate.arguments)
        )
    elif account.observed:
        await in_thread(partial(hand_down, shop.registry, entry, (), account.observed, accepts=False))
    answer = Answer(value, Outcome.BUILT, entry.name, entry.version, entry.evidence, candidate.arguments)
    caveat = "" if entry.evidence is Evidence.CONFIRMED else caveat
    return account.added_to(replace(answer, caveat=caveat, notes=candidate.notes), entry)


def _solved_another_task(job: Job, candidate: Candidate, twin: Match, found: Sequence[Acquaintance]) -> bool:
    """Whether the model wrote the near miss that was ruled out, rather than a synonym of it.

    Code for "average" that equals `mean` is named for the request. Code that slid into the neighbouring task
    is named for that task.
    """
    known = next(known for known in found if known.record.ref == twin.record.ref)
    written = Acquaintance(Record(candidate.entry.name, 0, candidate.entry.definition), [])
    suspect = known.is_near_miss(job.reading) and not job.question.cases
    return suspect and not written.is_part_of(job.reading)


async def _compare(
    ctx: Context, job: Job, candidate: Candidate, found: Sequence[Acquaintance]
) -> tuple[Candidate | Match, str]:
    """Set the new code against stored functions, then, at careful effort, against another version."""
    careful = (
        models.effort_for(ctx, job.question) is Effort.CAREFUL
        and candidate.entry.evidence is Evidence.CHECKED
    )
    rivals = [known for known in found if may_be_twin(ctx, known, job.reading)]
    copied = find_copy(candidate, rivals)
    if copied and await passes_cases(ctx, job, copied):
        announce(ctx, "test", f"That is the code of the stored {copied.record.name}")
        return copied, ""
    if not (rivals or careful):
        return candidate, await guess_in(ctx, job, candidate)
    async with bench(ctx, job.reading, candidate.arguments) as varied:
        if not (varied.is_enough or job.reading.files):
            return candidate, "the request has no values to vary" if careful else ""
        results = await varied.results_of(candidate.entry.name, candidate.drafts)
        twin = await find_twin(varied, job.reading, results, rivals, candidate.entry.name, candidate.drafts)
        if twin and await passes_cases(ctx, job, twin):
            announce(ctx, "test", f"It behaves just like the stored {twin.record.name}")
            return twin, ""
        if not careful:
            return candidate, await guess_in(ctx, job, candidate)
        if not same(results[0], candidate.value):
            of_file = "it writes a file, which cannot be compared with another version's"
            return candidate, of_file if candidate.account.files else "it gives another result each time"
        return await cross_check(varied, job, candidate, results)

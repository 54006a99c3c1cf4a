"""From `checked` to `tested`: agreeing, on varied inputs, with a version that was written without seeing it.

Expected values are never asked of the model, whose arithmetic is worse than its code.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from functionz.builder.check.checks import check_generality
from functionz.builder.check.comparing import Bench, behave_alike, same
from functionz.builder.check.guesses import guess_in
from functionz.builder.check.trials import try_out
from functionz.builder.question import Job
from functionz.builder.request.attachments import by_name
from functionz.builder.request.describing import form_of
from functionz.builder.request.grounding import Grounding
from functionz.builder.workshop import announce
from functionz.builder.write.candidates import Candidate
from functionz.builder.write.drafting import draft
from functionz.builder.write.replies import Objection, read_reply
from functionz.builder.write.tasks import Task
from functionz.builder.write.writing import write
from functionz.core.context import Context
from functionz.core.errors import BuildError, Denied, InputError
from functionz.core.prompts import prompt
from functionz.core.records import Evidence
from functionz.core.source.analysis import def_line
from functionz.core.term import Args
from functionz.core.text import shorten
from functionz.registry.examples import call_text

_SEEDS = (10, 20)  # the second version, and a third to settle a difference
_TEMPERATURE = 0.7  # at 0 a model writes its first version again, which is no evidence

_Version = tuple[Candidate, Sequence[Any]]
"""With its results on the bench."""


async def cross_check(
    bench: Bench, job: Job, first: Candidate, results: Sequence[Any]
) -> tuple[Candidate, str]:
    """The earliest version that another agrees with. It is `tested`, or comes with the reason why not."""
    versions: list[_Version] = [(first, results)]
    for seed in _SEEDS:
        announce(bench.ctx, "test", "Writing an independent version to compare it with")
        try:
            rival = await _independent(bench.asker, job, first, seed)
        except (BuildError, Denied, InputError):
            continue
        theirs = await bench.results_of(rival.entry.name, rival.drafts)
        for candidate, ours in versions:
            if all(map(same, ours, theirs)):
                return await _agreed(bench, job, candidate, ours)
        announce(bench.ctx, "test", f"Not settled: {_difference(bench, job, versions[0], theirs)}")
        versions.append((rival, theirs))
    if len(versions) == 1:
        return first, "no second version could be written to compare it with"
    # They differ somewhere, but two may still outvote the first on the request itself.
    best = max(versions, key=lambda version: sum(same(version[1][0], other[0]) for _, other in versions))
    other = next(version for version in reversed(versions) if version is not best)
    return best[0], _difference(bench, job, best, other[1])


async def _agreed(
    bench: Bench, job: Job, candidate: Candidate, results: Sequence[Any]
) -> tuple[Candidate, str]:
    if guess := await guess_in(bench.asker, job, candidate):
        return candidate, guess
    if not behave_alike(results, results):
        return candidate, "another version agrees, but the inputs gave too few different results to tell much"
    announce(bench.ctx, "test", f"Two versions agree on {len(results)} inputs")
    examples = () if job.reading.files else bench.examples(results)
    return candidate.with_entry(evidence=Evidence.TESTED, examples=examples), ""


async def _independent(ctx: Context, job: Job, first: Candidate, seed: int) -> Candidate:
    entry = first.entry
    signature = def_line(entry.name, entry.definition.body)

    async def judge(ctx: Context, reply: str) -> Candidate:
        written = read_reply(reply, entry.name)
        drafts = draft(ctx, job, written, name=entry.name)
        theirs, ours = (list(item.definition.parameters["properties"]) for item in (drafts[-1], entry))
        if theirs != ours:
            raise Objection(f"It must begin: {signature}")
        check_generality(drafts, Grounding.of(first.arguments, job.reading))
        rival = await try_out(ctx, job, drafts, first.arguments)
        as_first = first.written and written.renamed({written.entry: first.written.entry})
        return replace(rival, derived=first.derived, notes=first.notes, written=as_first)

    after = prompt(
        "write_second",
        signature=signature,
        call=call_text(entry.name, Args(kwargs=by_name(first.arguments, job.reading.files))),
        form=form_of(first.value, keys=not job.reading.is_private),
    )
    in_sql = "" if "query" in entry.definition.dependencies else None
    task = Task(judge, after=after, for_sql=in_sql, attempts=2, temperature=_TEMPERATURE, seed=seed)
    return await write(ctx, job, task)


def _difference(bench: Bench, job: Job, version: _Version, theirs: Sequence[Any]) -> str:
    candidate, ours = version
    place = next(place for place, pair in enumerate(zip(ours, theirs, strict=True)) if not same(*pair))
    call = call_text(candidate.entry.name, Args(kwargs=by_name(bench.calls[place], job.reading.files)))
    one, another = (shorten(repr(results[place]), 80) for results in (ours, theirs))
    where = "on a part of the input" if place and job.reading.files else f"for {call}"
    return f"{where} it gives {one}, and another version {another}"

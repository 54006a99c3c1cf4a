"""From `checked` to `tested`: agreeing, on varied inputs, with a version that was written without seeing it.

Expected values are never asked of the model, whose arithmetic is worse than its code.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from functionz.builder.arguments import request_text
from functionz.builder.checks import check_generality
from functionz.builder.comparing import Bench, behave_alike, same
from functionz.builder.grounding import Grounding
from functionz.builder.question import Job
from functionz.builder.replies import Objection, read_reply
from functionz.builder.workshop import announce
from functionz.builder.writing import Candidate, draft, try_out, write
from functionz.core.context import Context
from functionz.core.prompts import prompt
from functionz.core.records import Evidence
from functionz.core.term import Args
from functionz.errors import BuildError, Denied
from functionz.registry.admission import call_text
from functionz.source.analysis import def_line
from functionz.text import shorten

_SEEDS = (10, 20)  # the second version, and a third to settle a difference
_TEMPERATURE = 0.7  # at 0 a model writes its first version again, which is no evidence


async def cross_check(
    bench: Bench, job: Job, first: Candidate, results: Sequence[Any]
) -> tuple[Candidate, str]:
    """The earliest version that another agrees with, as `tested`. Or else `first`, with the reason."""
    ctx, versions = bench.ctx, [(first, results)]
    caveat = "no second version could be written to compare it with"
    for seed in _SEEDS:
        announce(ctx, "test", "Writing an independent version to compare it with")
        try:
            rival = await _independent(ctx, job, first, seed)
        except (BuildError, Denied):
            continue
        theirs = await bench.results_of(rival.entry.name, rival.drafts)
        for candidate, ours in versions:
            if behave_alike(ours, theirs):
                announce(ctx, "test", f"Two versions agree on {len(ours)} inputs")
                examples = () if job.reading.files else bench.examples(ours)
                return candidate.with_entry(evidence=Evidence.TESTED, examples=examples), ""
        caveat = _difference(bench, first, results, theirs)
        announce(ctx, "test", f"Not settled: {caveat}")
        versions.append((rival, theirs))
    return first, caveat


async def _independent(ctx: Context, job: Job, first: Candidate, seed: int) -> Candidate:
    entry = first.entry
    signature = def_line(entry.name, entry.definition.body)
    call = call_text(entry.name, Args(kwargs=_as_the_model_knows(first, job)))

    async def judge(ctx: Context, reply: str) -> Candidate:
        drafts = draft(ctx, job, read_reply(reply, entry.name), name=entry.name)
        if list(drafts[-1].definition.parameters["properties"]) != list(
            entry.definition.parameters["properties"]
        ):
            raise Objection(f"It must begin: {signature}")
        check_generality(drafts, Grounding.of(first.arguments, job.reading))
        return await try_out(ctx, job, drafts, first.arguments)

    task = prompt("write_second", request=request_text(job.reading), signature=signature, call=call)
    return await write(ctx, job, task, judge, attempts=2, temperature=_TEMPERATURE, seed=seed)


def _as_the_model_knows(candidate: Candidate, job: Job) -> dict[str, Any]:
    names = {file.location: file.name for file in job.reading.files}
    return {
        key: names.get(value, value) if isinstance(value, str) else value
        for key, value in candidate.arguments.items()
    }


def _difference(bench: Bench, first: Candidate, ours: Sequence[Any], theirs: Sequence[Any]) -> str:
    for call, mine, other in zip(bench.calls, ours, theirs, strict=True):
        if not same(mine, other):
            shown = call_text(first.entry.name, Args(kwargs=call))
            one, another = (shorten(repr(result), 80) for result in (mine, other))
            return f"for {shown} it gives {one}, and another version {another}"
    return "the varied inputs gave too few different results to tell anything"

"""A user's word on an answer: that it is right, or what it should have been."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from functionz.builder.ask import begin, finish
from functionz.builder.check.comparing import varies
from functionz.builder.check.trials import result_text
from functionz.builder.correct.repairing import is_repairable, repair
from functionz.builder.question import Answer, Case, Job, Outcome, Question
from functionz.builder.request.looking import looked_at
from functionz.builder.reuse.wordings import Match, learn
from functionz.builder.solving import make
from functionz.builder.workshop import announce, workshop
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import BuildError, InputError
from functionz.core.events import END
from functionz.core.grants import Grants
from functionz.core.records import Evidence, Example, Record
from functionz.core.term import Args, Term
from functionz.registry.examples import Result, try_examples
from functionz.registry.ports import Stores


@dataclass(frozen=True)
class Answered:
    """A finished request, read back from the log."""

    question: Question
    function: str
    version: int
    arguments: dict[str, Any]
    value: Any


def answered(shop: Stores, run_id: str | None) -> Answered:
    """The run of this id, or the latest request that a function answered."""
    if run_id is None:
        latest = next((run for run in shop.runs.recent(50, op="ask", status="ok") if run.record), None)
        if latest is None:
            raise InputError("No request has been answered by a function yet.", hint="Use: functionz ask")
        run_id = latest.id
    root = next((event for event in shop.runs.events(shop.runs.get(run_id).id) if not event.path), None)
    if root is None or root.kind != END or root.get("op") != "ask" or not root["result"]["function"]:
        raise InputError(
            f"Run {run_id} is not a request that a function answered.",
            hint='To get a function for it, ask again with --example "VALUES => ANSWER".',
        )
    result = root["result"]
    question = Question(root["input"], root.get("files", ()))
    return Answered(question, result["function"], result["version"], result["arguments"], result["value"])


def confirm(shop: Stores, run_id: str | None) -> Record:
    """Keep an answer as an example that every later version has to pass, unless it may rightly change."""
    past = answered(shop, run_id)
    reference = f"{past.function}@{past.version}"
    passing = past.question.files or varies(shop.registry, [shop.registry.get(reference).definition])
    examples = [] if passing else [Example(Args(kwargs=past.arguments), past.value)]
    record = shop.registry.vouch(reference, Evidence.CONFIRMED, examples)
    if record.provisional:
        shop.registry.settle(record.ref)
    return record


@dataclass(frozen=True)
class Correct(Term):
    """Takes a run's id and the value that it should have given. Gives the `Answer` of the mended function."""

    grants: Grants = Grants()
    """For the new version, which inherits none."""
    name = "correct"

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "correct", "input": x}

    async def apply(self, x: tuple[str | None, Any], ctx: Context) -> Answer:
        shop, (run_id, expected) = workshop(ctx), x
        past = answered(shop, run_id)
        if isinstance(past.value, str) and isinstance(expected, (int, float)):
            expected = str(expected)  # typed as 1010 for the text "1010"
        ctx, job = await begin(ctx, replace(past.question, grants=self.grants))
        match = Match(shop.registry.get(past.function), past.arguments, "wording")
        correction = Example(Args(kwargs=past.arguments), expected)
        (now,) = await try_examples(ctx, match.record.ref, [correction])
        if now.passed:
            kept = () if job.reading.files else [correction]
            await in_thread(shop.registry.vouch, match.record.ref, Evidence.CONFIRMED, kept)
            return finish(ctx, _answer(shop, match, now.actual, Outcome.REUSED))
        return finish(ctx, await _mend(ctx, job, match, now))


async def _mend(ctx: Context, job: Job, match: Match, wrong: Result) -> Answer:
    shop, record, correction = workshop(ctx), match.record, wrong.example
    wording = learn(match, job.reading)
    made_for_this = any(known.shape == wording.shape for known in shop.wordings.of(record.ref)[:1])
    if is_repairable(record) and made_for_this:
        # A model's examples may only repeat the fault, so if they cannot be kept, the user's alone are.
        guessed = [item for item in shop.registry.examples(record.ref) if not item.binding]
        for may_outdate in [False, True] if any(item.call != correction.call for item in guessed) else [True]:
            try:
                candidate = await repair(
                    ctx,
                    job,
                    record,
                    match,
                    result_text(wrong, job),
                    correction=correction,
                    may_outdate=may_outdate,
                )
            except BuildError as error:
                failure = error
            else:
                answer = _answer(shop, match, candidate.value, Outcome.BUILT)
                return candidate.account.added_to(answer, shop.registry.get(record.ref))
        kept = () if job.reading.files else [correction]
        await in_thread(shop.registry.vouch, f"{record.ref}@{record.version}", Evidence.CHECKED, kept)
        warning = ", with a warning that it fails your example" if kept else ""
        failure.hint = (
            f"{record.name} is still used{warning}. Try again with a stronger --model, add your own "
            f"version, or run: functionz archive {record.name}"
        )
        raise failure
    # It was a person's function, or one made for another task. It stays as it is, and this task gets its own.
    announce(ctx, "repair", f"{record.name} was the wrong function for this request")
    await in_thread(shop.wordings.forget, wording)
    case = Case(tuple(literal.value for literal in job.reading.literals), correction.expected)
    return await make(
        ctx, await looked_at(ctx, replace(job, question=replace(job.question, cases=[case]))), []
    )


def _answer(shop: Stores, match: Match, value: Any, outcome: Outcome) -> Answer:
    record = shop.registry.get(match.record.ref)
    return Answer(value, outcome, record.name, record.version, record.evidence, match.arguments)

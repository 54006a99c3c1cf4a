"""A user's word on an answer: that it is right, what it should have been, or what is wrong with it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from functionz.builder.ask import begin, finish
from functionz.builder.check.approvals import granted_again
from functionz.builder.check.comparing import varies
from functionz.builder.check.trials import result_text
from functionz.builder.correct.past import Past, check_unmasked, past_change, past_request
from functionz.builder.correct.repairing import Fault, is_repairable, repair
from functionz.builder.correct.typed import Complaint, read_typed
from functionz.builder.question import Answer, Case, Job, Outcome
from functionz.builder.request.cases import kept
from functionz.builder.request.looking import looked_at
from functionz.builder.reuse.wordings import Match, learn
from functionz.builder.solving import make
from functionz.builder.workshop import announce, workshop
from functionz.core import limits
from functionz.core.advice import Advice
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import BuildError, InputError
from functionz.core.grants import Grants
from functionz.core.masking import MASK
from functionz.core.prompts import prompt
from functionz.core.records import Evidence, Example, Record
from functionz.core.term import Args, Term
from functionz.core.text import shorten
from functionz.core.values import dumps
from functionz.registry.examples import Result, try_examples
from functionz.registry.result_changes import what_changed


@dataclass(frozen=True)
class MarkRight(Term):
    """Takes a run's id. Keeps its answer as an example that every later version has to pass."""

    name = "mark_right"

    async def apply(self, x: str | None, ctx: Context) -> Record:
        past = past_request(workshop(ctx), x)
        if not past.has_answer:
            raise InputError(
                f"Run {past.run_id} gave no answer.", hint="Name another with --run.", advice=Advice.ASK_AGAIN
            )
        ctx, job, match = await _taken_up(ctx, past, Grants())
        registry, record = workshop(ctx).registry, match.record
        example = Example(Args(kwargs=past.arguments), past.value)
        if varies(registry, [record.definition]) or registry.reaches_outside(record.ref):
            unchanged = record.version == past.version and not job.reading.files
            lasting = example if unchanged and not varies(registry, [record.definition]) else None
            return await _vouch(ctx, job, registry.get(f"{record.ref}@{past.version}"), lasting)
        # A correction may have come since, or the file may have been saved over.
        if record.version != past.version or job.reading.files:
            (now,) = await try_examples(ctx, record.ref, [example])
            if not (now.passed or past.wrote_files):
                back = f"To go back to that answer: functionz activate {record.name} {past.version}"
                is_same = record.version == past.version
                raise InputError(
                    f"That is no longer the answer: {now}.",
                    hint="Ask again, then mark it." if is_same else back,
                    advice=Advice.ASK_AGAIN if is_same else Advice.ACTIVATE,
                    function=record.name,
                    version=past.version,
                ) from now.error
        return await _vouch(ctx, job, record, None if past.wrote_files else example)


@dataclass(frozen=True)
class Correct(Term):
    """Takes a run's id and the value that it should have given. Gives the `Answer` of the mended function."""

    grants: Grants = Grants()
    """For the new version, which inherits none."""
    typed: bool = False
    """The value is text as a person typed it, which may also say in words what is wrong."""
    name = "correct"

    def span_data(self, x: Any) -> dict[str, Any]:
        how = "words" if isinstance(self, Fix) else "typed" if self.typed else "value"
        return {"op": "correct", "input": x, "how": how, "grants": list(self.grants)}

    async def apply(self, x: tuple[str | None, Any], ctx: Context) -> Answer:
        past, expected = past_request(workshop(ctx), x[0]), x[1]
        if self.typed:
            expected = read_typed(expected, past.value)
        elif isinstance(past.value, str) and isinstance(expected, (int, float)):
            expected = str(expected)
        ctx, job, match = await _taken_up(ctx, past, self.grants)
        if isinstance(expected, Complaint):
            return finish(ctx, await _by_words(ctx, job, match, past, expected.text))
        (now,) = await try_examples(ctx, match.record.ref, [Example(Args(kwargs=past.arguments), expected)])
        if not now.passed:
            return finish(ctx, await _by_value(ctx, job, match, now))
        record = await _vouch(ctx, job, match.record, now.example)
        return finish(ctx, _answer(record, match, now.actual, Outcome.REUSED))


@dataclass(frozen=True)
class Fix(Correct):
    """Takes a run's id and a correction in words. With no words, adapts the function to that run's input."""

    async def apply(self, x: tuple[str | None, Any], ctx: Context) -> Answer:
        past = past_request(workshop(ctx), x[0]) if x[1].strip() else past_change(workshop(ctx), x[0])
        limits.check("The correction", len(x[1]), limits.REQUEST_CHARS, "characters")
        if not (x[1].strip() or past.troubles):
            raise InputError(
                "There is nothing to correct.", hint='Say what is wrong, such as "leave out refunds".'
            )
        ctx, job, match = await _taken_up(ctx, past, self.grants)
        return finish(ctx, await _by_words(ctx, job, match, past, ctx.run.mask(x[1].strip())))


async def _taken_up(ctx: Context, past: Past, grants: Grants) -> tuple[Context, Job, Match]:
    ctx.emit("sequel", of=past.run_id)
    check_unmasked(past.arguments)
    ctx, job = await begin(ctx, replace(past.question, grants=grants))
    ctx.note(request=past.question.text)
    ctx.run.mask.add(workshop(ctx).vault.held_by(past.function or ""))  # a model may be shown its code
    return ctx, job, Match(workshop(ctx).registry.get(past.function or ""), past.arguments, "wording")


async def _vouch(ctx: Context, job: Job, record: Record, example: Example | None) -> Record:
    registry = workshop(ctx).registry
    # It was read from the log, and a mask there is not what the function gives.
    examples = await kept(job, [example] if example and MASK not in dumps(example) else [])
    await in_thread(registry.annotate, f"{record.ref}@{record.version}", "disputed", None)
    if record.provisional:
        await in_thread(registry.settle, record.ref)
    return await in_thread(registry.vouch, f"{record.ref}@{record.version}", Evidence.CONFIRMED, examples)


async def _by_words(ctx: Context, job: Job, match: Match, past: Past, rule: str) -> Answer:
    record = match.record
    if not is_repairable(record):
        raise InputError(
            f"{record.name} is not the builder's code, so the builder does not change it.",
            hint="Edit it, or have another function made with: functionz ask --continue TEXT",
            advice=Advice.EDIT,
            function=record.name,
        )
    ctx, job = await granted_again(ctx, job, record)
    # Warnings quote the data.
    troubles = [] if job.reading.is_private else past.troubles
    said = [prompt("repair_troubles", troubles="\n".join(troubles))] if troubles else []
    complaint = "\n".join([*said, prompt("repair_rule", rule=rule) if rule else prompt("repair_adapt")])
    candidate = await repair(ctx, job, record, match, Fault(complaint, rule=rule, may_outdate=bool(rule)))
    new = workshop(ctx).registry.get(record.ref)
    notes = [what_changed(past.value, candidate.value)] if past.has_answer else []
    return candidate.account.added_to(replace(_answer(new, match, candidate.value), notes=notes), new)


async def _by_value(ctx: Context, job: Job, match: Match, wrong: Result) -> Answer:
    shop, record, correction = workshop(ctx), match.record, wrong.example
    wording = learn(match, job.reading)
    if not (
        is_repairable(record) and wording.shape in [old.shape for old in shop.wordings.of(record.ref)[:1]]
    ):
        # A person's function, or one made for another task, stays as it is. This task gets its own.
        announce(ctx, "repair", f"{record.name} was the wrong function for this request")
        case = Case(tuple(literal.value for literal in job.reading.literals), correction.expected)
        answer = await make(
            ctx, await looked_at(ctx, replace(job, question=replace(job.question, cases=[case]))), []
        )
        if wording.key in [old.key for old in shop.wordings.of(record.ref)]:
            await in_thread(shop.wordings.forget, wording)
        return answer
    # A model's examples may only repeat the fault, so if they cannot be kept, the user's alone are.
    same = [example.call for example in await kept(job, [correction])]
    others = any(not (old.binding or old.call in same) for old in shop.registry.examples(record.ref))
    for may_outdate in [False, True] if others else [True]:
        try:
            fault = Fault(result_text(wrong, job), correction, may_outdate=may_outdate)
            candidate = await repair(ctx, job, record, match, fault)
        except BuildError as error:
            failure = error
        else:
            new = shop.registry.get(record.ref)
            return candidate.account.added_to(_answer(new, match, candidate.value), new)
    await in_thread(shop.registry.annotate, record.ref, "disputed", shorten(result_text(wrong, job), 500))
    failure.hint = (
        f"{record.name} is still used, with a warning. Say what is wrong with: functionz fix TEXT. "
        "Or try a stronger --model, or add your own version."
    )
    failure.context.update(advice=Advice.SAY_WHAT_IS_WRONG, function=record.name)
    raise failure


def _answer(record: Record, match: Match, value: Any, outcome: Outcome = Outcome.BUILT) -> Answer:
    return Answer(value, outcome, record.name, record.version, record.evidence, match.arguments)

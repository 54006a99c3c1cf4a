"""Repair: a new version of a generated function, which still passes what the old one passed."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from functionz.builder import models
from functionz.builder.accounts import Account
from functionz.builder.check.approvals import reviewed
from functionz.builder.check.checks import check_not_memorised
from functionz.builder.check.registering import first_answer
from functionz.builder.check.trials import failing_line, failure_text, result_text, try_out, vetted
from functionz.builder.question import Job
from functionz.builder.request.attachments import by_name
from functionz.builder.request.cases import kept
from functionz.builder.request.looking import looked_at
from functionz.builder.reuse.wordings import Match
from functionz.builder.workshop import announce, workshop
from functionz.builder.write.candidates import Candidate
from functionz.builder.write.drafting import draft
from functionz.builder.write.replies import Objection, read_reply
from functionz.builder.write.tasks import T, Task
from functionz.builder.write.writing import write
from functionz.core.advice import Advice
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import BuildError, ConfigError, FunctionError, ModelError
from functionz.core.prompts import prompt
from functionz.core.records import BodyKind, Draft, Evidence, Example, Origin, Record
from functionz.core.source.analysis import def_line
from functionz.core.term import Args
from functionz.registry.admission import Vetted, enter
from functionz.registry.examples import Result, call_text
from functionz.registry.expectations.keeping import hand_down

_GUESSES = 6
_GUESSING = 0.7


@dataclass(frozen=True)
class Fault:
    complaint: str
    """For the model."""
    correction: Example | None = None
    """What the user says that the call should give."""
    rule: str = ""
    """The user's words, which stay with the function and bind later repairs."""
    may_outdate: bool = False
    """Whether the new version may give other answers than those that only models stand behind."""
    is_reported: bool = True
    """Whether the user, who has seen its warnings, asked for this. If so, the input's form is accepted."""


async def recover(ctx: Context, job: Job, match: Match, error: FunctionError) -> Candidate:
    """A repaired version, after a stored function broke on a new input. Or else `error`.

    Left alone: a person's function, one that refused its input on purpose, and one that acts on the world.
    Nor is a file that is in doubt any fault of the function's.
    """
    registry = workshop(ctx).registry
    broken = registry.find(error.context["function"])
    if not (broken and is_repairable(broken)) or error.context.get("of_input"):
        raise error
    if (deliberate := failing_line(error).startswith("raise ")) and job.reading.files:
        error.hint = "If the files are right, have the function rewritten for them: functionz adapt"
        error.context.update(advice=Advice.EDIT)
    if deliberate or registry.reaches_outside(match.record.ref):
        raise error
    call = call_text(match.record.name, Args(kwargs=by_name(match.arguments, job.reading.files)))
    complaint = f"{call} failed: {failure_text(error, job)}"
    try:
        return await repair(ctx, job, broken, match, Fault(complaint, is_reported=False))
    except (BuildError, ConfigError, ModelError) as failure:
        error.hint = f"It could not be repaired: {failure.message}"
        raise error from None


def is_repairable(record: Record) -> bool:
    return record.kind is BodyKind.CODE and record.provenance.origin is Origin.GENERATED


def as_next_version(new: Draft, old: Record, rule: str = "") -> Draft:
    """Raises `Objection` unless the old version's calls still fit it."""
    before, after = old.definition.parameters, new.definition.parameters
    names = list(before["properties"])
    if list(after["properties"])[: len(names)] != names or not {*after.get("required", ())} <= {*names}:
        raise Objection(f"It must keep its parameters: {', '.join(names)}. A new one needs a default.")
    rules = [*old.metadata.get("rules", ()), *filter(None, [rule])]
    metadata = {**(new.metadata or {}), **({"rules": rules} if rules else {})}
    # It still serves the earlier form of its files, which lacks any column that only the new code names.
    earlier = [*old.metadata.get("earlier_columns", ()), old.metadata.get("columns")]
    if earlier := [columns for columns in earlier if columns and columns != metadata.get("columns")]:
        metadata["earlier_columns"] = earlier
    # An old docstring would state assumptions that the repair has dropped. The user's own words stay.
    is_docstring = all(line.strip() in old.definition.body for line in old.description.splitlines())
    description = new.description if is_docstring else None
    return replace(new, parent=old.version, description=description, provisional=None, metadata=metadata)


async def repair(ctx: Context, job: Job, broken: Record, match: Match, fault: Fault) -> Candidate:
    """Store a version of `broken` that mends the fault, runs `match`, and still passes its examples.

    `broken` is the matched function or one that it calls. Raises `BuildError`, and then nothing has changed.
    """
    shop, job, complaint = workshop(ctx), await looked_at(ctx, job), fault.complaint
    said = fault.rule or next((line for line in complaint.split("\n") if not line.endswith(":")), "")
    announce(ctx, "repair", f"Repairing {broken.name}: {said}".partition("\n")[0])
    corrections = [fault.correction] if fault.correction else []
    lasting = await kept(job, corrections)

    async def judge(ctx: Context, reply: str) -> tuple[Candidate, Sequence[Result]]:
        *helpers, fixed = draft(ctx, job, read_reply(reply, broken.name), name=broken.name)
        fixed = as_next_version(fixed, broken, fault.rule)
        if fixed.definition.hash in {old.definition.hash for old in shop.registry.versions(broken.ref)}:
            raise Objection("That is code that it has had before, so the fault is still there.")
        check_not_memorised(fixed, broken.definition.body, corrections)
        candidate = await try_out(ctx, job, [*helpers, fixed], match.arguments, match.record.name)
        for correction in corrections:
            if not (result := Result(broken.name, correction, candidate.value)).passed:
                raise Objection(result_text(result, job))
        own = await first_answer(ctx, job, candidate) if match.record.ref == broken.ref else []
        # A rule replaces what the user said before of the very same call.
        overruled = [example.call for example in own] if fault.rule else []
        candidate, outdated = await vetted(
            ctx, job, candidate.with_entry(examples=(*lasting, *own)), overruled
        )
        for result in outdated:  # a rule may change an old answer, but must not break the function on it
            if not fault.may_outdate or (fault.rule and result.error):
                raise Objection(result_text(result, job))
        return candidate.with_entry(evidence=Evidence.CONFIRMED) if corrections else candidate, outdated

    candidate, outdated = await _rewritten(ctx, job, broken, fault, judge)
    candidate = await reviewed(ctx, job, candidate)
    renewed = [replace(old.example, expected=old.actual) for old in outdated if fault.rule]
    drafts = candidate.with_entry(examples=(*renewed, *candidate.entry.examples)).drafts
    before = list(shop.registry.with_callees(broken.ref))
    await enter(ctx, shop.executor, Vetted(drafts, tuple(outdated)))
    new, observed = shop.registry.get(broken.ref), candidate.account.observed
    await in_thread(partial(hand_down, shop.registry, new, before, observed, accepts=fault.is_reported))
    if all(Path(file).is_file() for file in candidate.account.files):
        return candidate
    # A trial keeps no files, unless its code acts on the world and so must not run again.
    account, stored = Account(), shop.executor.term(shop.registry.get(match.record.ref))
    value = await ctx.watched_by(account).call(stored, Args(kwargs=match.arguments))
    return replace(candidate, value=value, account=account)


async def _rewritten(
    ctx: Context, job: Job, broken: Record, fault: Fault, judge: Callable[[Context, str], Awaitable[T]]
) -> T:
    rules = broken.metadata.get("rules", ())
    complaint = fault.complaint + (prompt("repair_rules", rules="\n".join(rules)) if rules else "")
    in_sql = f"\n{complaint}" if "query" in broken.definition.dependencies else None
    after = prompt("repair", code=broken.definition.body.strip(), complaint=complaint)
    would_copy = fault.correction is not None and models.maker_is_small(ctx)
    try:
        return await write(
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
    return await write(ctx, job, afresh)

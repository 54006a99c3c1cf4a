"""The user's word on new code: a review of it, and the grants that it keeps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from shlex import quote

from functionz.builder.question import Job
from functionz.builder.workshop import workshop
from functionz.builder.write.candidates import Candidate, code_of
from functionz.core.advice import Advice
from functionz.core.context import Context
from functionz.core.errors import Denied
from functionz.core.gate import Decision, Verdict
from functionz.core.grants import Grants
from functionz.core.messages import ToolCall
from functionz.core.records import Definition, Draft, Evidence, Origin, Record


async def reviewed(ctx: Context, job: Job, candidate: Candidate) -> Candidate:
    """In review mode, the candidate as `confirmed` by the user, or else `Denied`."""
    if not job.question.review:
        return candidate
    if not candidate.was_reviewed:
        await put_to_the_user(ctx, candidate.drafts, candidate.entry.granted)
    return candidate.with_entry(evidence=Evidence.CONFIRMED)


async def put_to_the_user(ctx: Context, drafts: Sequence[Draft], granted: Grants) -> None:
    grants = sorted({*granted, *(grant for item in drafts for grant in item.definition.wanted)})
    hint = "Nothing was stored. A review needs a yes, at a terminal or from `confirm`."
    decision = Decision(Verdict.ASK, "new code is under review", hint, {"review": True})
    await ctx.gate.enforce(
        ToolCall(drafts[-1].name, {"code": code_of(drafts), "grants": grants}), decision, ctx.emit
    )


async def granted_again(ctx: Context, job: Job, old: Record) -> tuple[Context, Job]:
    """Ask for what the old version holds, so that no model is paid for code that may not run.

    Not before a correction by value, which since 0.1.0 succeeds with no grant if the new code needs none.
    """
    if job.question.review:  # which shows the code first
        return ctx, job
    callees = workshop(ctx).registry.with_callees(old.ref)
    helpers = {f"call:{own.name}" for own in callees if own.provenance.origin is Origin.GENERATED}
    missing = sorted(
        grant for grant in old.granted.access if not (grant in helpers or ctx.grants.covers(grant))
    )
    hint = f"Nothing was changed. To allow it, add {' '.join(f'--grant {quote(one)}' for one in missing)}"
    for grant in missing:
        reason = f"its new version needs the grant {grant} anew"
        try:
            decision = Decision(Verdict.ASK, reason, hint, {"grant": grant})
            await ctx.gate.enforce(ToolCall(old.name, {}), decision, ctx.emit)
        except Denied as error:
            error.context.update(advice=Advice.ASK_WITH_GRANT, grants=missing)
            raise
    grants = job.question.grants | Grants.of(missing)
    return ctx.lending(grants), replace(job, question=replace(job.question, grants=grants))


def granting(drafts: Sequence[Draft], approved: Grants) -> tuple[Draft, ...]:
    """The drafts with what was approved. A helper that only computes gets nothing."""
    if not (approved := approved.access):
        return tuple(drafts)
    own, on_files = {item.name for item in drafts}, approved.targets("read") + approved.targets("write")

    def may_use_them(helper: Definition) -> bool:
        if approved.targets("host") and (helper.imports or "import " in helper.body):  # a library may connect
            return True
        return bool(on_files or helper.wanted.access or not own.issuperset(helper.dependencies))

    holders = {drafts[-1].name} | {item.name for item in drafts if may_use_them(item.definition)}
    for _ in drafts:  # and whatever calls a holder, however indirectly
        holders |= {item.name for item in drafts if holders.intersection(item.definition.dependencies)}

    def grants_of(item: Draft) -> Grants:
        # Generated code needs leave to call a function that holds a grant, even its own helper.
        calls = Grants.of({"call": holders.intersection(item.definition.dependencies)})
        return item.granted | approved | calls

    return tuple(replace(item, granted=grants_of(item)) if item.name in holders else item for item in drafts)

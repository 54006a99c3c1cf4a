"""New code that takes a stored function's name is its next version, if it still does all that one did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from functionz.builder.check.trials import vetted
from functionz.builder.correct.repairing import as_next_version, is_repairable
from functionz.builder.question import Job
from functionz.builder.reuse.likeness import Acquaintance
from functionz.builder.workshop import announce, workshop
from functionz.builder.write.candidates import Candidate
from functionz.builder.write.drafting import draft
from functionz.builder.write.replies import Objection
from functionz.core.context import Context


async def widened(ctx: Context, job: Job, candidate: Candidate, found: Sequence[Acquaintance]) -> Candidate:
    """The candidate as a new version where it can be one, or else as it is, under a name of its own."""
    registry, written = workshop(ctx).registry, candidate.written
    old = next((known.record for known in found if written and known.record.name == written.entry), None)
    if not (written and old and is_repairable(old)) or registry.reaches_outside(old.ref):
        return candidate
    if not registry.examples(old.ref):  # nothing could show that it still does the old job
        return candidate
    try:
        *helpers, entry = draft(ctx, job, written, name=old.name)
        entry = replace(as_next_version(entry, old), description=entry.description)
        entry = replace(entry, evidence=candidate.entry.evidence, examples=candidate.entry.examples)
        wider, outdated = await vetted(ctx, job, replace(candidate, drafts=(*helpers, entry)))
    except Objection:
        return candidate
    if outdated:
        return candidate
    announce(ctx, "test", f"It does all that {old.name} did, so it becomes its next version")
    return wider

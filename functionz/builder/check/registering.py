"""Storing a build: all of its functions and the request's wording, in one transaction or not at all."""

from __future__ import annotations

from dataclasses import replace

from functionz.builder.check.comparing import varies
from functionz.builder.question import Job
from functionz.builder.reuse.wordings import Match, learn, recall
from functionz.builder.workshop import workshop
from functionz.builder.write.candidates import Candidate
from functionz.builder.write.drafting import free_name
from functionz.builder.write.replies import Written
from functionz.core.context import Context
from functionz.core.grants import Grants
from functionz.core.records import Draft, Example, Record
from functionz.core.term import Args
from functionz.core.values import dumps
from functionz.registry.admission import Vetted, enter
from functionz.registry.drafts import code_draft
from functionz.storage.changes import Change
from functionz.storage.wordings import keep_wording

_EXAMPLE_BYTES = 10_000


async def register(
    ctx: Context, job: Job, candidate: Candidate, *, outside: bool, known: Match | None
) -> Record | Match:
    """Gives the new entry, or the function that someone else stored for this wording meanwhile.

    `known` is a match of this wording that fails the user's examples, and so is no rival.
    """
    shop, rivals = workshop(ctx), list[Match]()
    drafts = candidate.with_entry(examples=_examples(ctx, job, candidate, outside)).drafts

    def save(change: Change) -> list[Record]:
        rival = recall(shop, job.reading)
        if rival and not rival.learned_on and not (known and known.record.ref == rival.record.ref):
            rivals.append(rival)
            return []
        saved = Vetted(tuple(_with_free_names(ctx, drafts))).save(change)
        match = Match(saved[-1], candidate.arguments, "wording", derived=candidate.derived)
        keep_wording(change, learn(match, job.reading))
        return saved

    saved = await enter(ctx, shop.executor, Vetted(drafts), save)
    return saved[-1] if saved else rivals[0]


def _examples(ctx: Context, job: Job, candidate: Candidate, outside: bool) -> tuple[Example, ...]:
    """The entry's examples and this first answer, for a repair to keep. None that would fail tomorrow."""
    examples = candidate.entry.examples
    if varies(workshop(ctx).registry, [item.definition for item in candidate.drafts]):
        return tuple(example for example in examples if example.binding)
    lasts = not (outside or job.reading.files or candidate.account.files)
    if not lasts or len(dumps([candidate.arguments, candidate.value])) > _EXAMPLE_BYTES:
        return examples
    return (Example(Args(kwargs=candidate.arguments), candidate.value, binding=False), *examples)


def _with_free_names(ctx: Context, drafts: tuple[Draft, ...]) -> list[Draft]:
    """Names that were free when the code was written may have been taken since."""
    registry, own = workshop(ctx).registry, {item.name for item in drafts}
    names = {name: free_name(ctx, name, own) for name in own if not registry.is_free(name)}
    if not names:
        return list(drafts)
    renamed = []
    for item in drafts:
        written = Written(item.definition.body, (), item.name, None).renamed(names)
        needed = [names.get(name, name) for name in item.definition.dependencies]
        fresh = code_draft(
            registry, written.entry, written.code, dependencies=needed, provenance=item.provenance
        )
        calls = {f"call:{old}": f"call:{new}" for old, new in names.items()}
        granted = Grants(frozenset(calls.get(grant, grant) for grant in item.granted))
        renamed.append(replace(item, name=fresh.name, definition=fresh.definition, granted=granted))
    return renamed

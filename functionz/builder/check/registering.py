"""Storing a build: all of its functions and the request's wording, in one transaction or not at all."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from functionz.builder.accounts import Account
from functionz.builder.check.comparing import reaches_outside, varies
from functionz.builder.question import Job
from functionz.builder.request.cases import kept
from functionz.builder.reuse.valued import learn_values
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

_EXAMPLE_BYTES = 100_000


async def register(ctx: Context, job: Job, candidate: Candidate, *, known: Match | None) -> Record | Match:
    """Gives the new entry, or the function that someone else stored for this wording meanwhile.

    `known` is a match of this wording that fails the user's examples, and so is no rival.
    """
    shop, rivals = workshop(ctx), list[Match]()
    examples = [item for item in candidate.entry.examples if item.binding or not _varies(ctx, candidate)]
    drafts = candidate.with_entry(examples=(*await first_answer(ctx, job, candidate), *examples)).drafts

    def solved(entry: Record) -> Match:
        return Match(entry, candidate.arguments, "wording", derived=candidate.derived)

    def save(change: Change) -> list[Record]:
        rival = recall(shop, job.reading)
        if rival and not rival.learned_on and not (known and known.record.ref == rival.record.ref):
            rivals.append(rival)
            return []
        saved = Vetted(tuple(_with_free_names(ctx, drafts))).save(change)
        keep_wording(change, learn(solved(saved[-1]), job.reading))
        return saved

    saved = await enter(ctx, shop.executor, Vetted(drafts), save)
    if not saved:
        return rivals[0]
    await learn_values(ctx, solved(saved[-1]), job.reading)
    return saved[-1]


async def first_answer(ctx: Context, job: Job, candidate: Candidate) -> list[Example]:
    """What it gave for the request, as a model's example, if that is small and would be given again."""
    if not is_worth_keeping(candidate.arguments, candidate.value, candidate.account):
        return []
    if _varies(ctx, candidate) or reaches_outside(ctx, candidate.drafts):
        return []
    return await kept(job, [Example(Args(kwargs=candidate.arguments), candidate.value, binding=False)])


def is_worth_keeping(arguments: Mapping[str, Any], value: Any, account: Account) -> bool:
    """Whether an answer is small, and names no file that its run wrote."""
    text = dumps([arguments, value])
    return len(text) <= _EXAMPLE_BYTES and not any(dumps(path)[1:-1] in text for path in account.files)


def _varies(ctx: Context, candidate: Candidate) -> bool:
    return varies(workshop(ctx).registry, [item.definition for item in candidate.drafts])


def _with_free_names(ctx: Context, drafts: tuple[Draft, ...]) -> list[Draft]:
    """Names that were free when the code was written may have been taken since."""
    registry, own = workshop(ctx).registry, {item.name for item in drafts}
    taken = [item.name for item in drafts if not (item.parent or registry.is_free(item.name))]
    names = {name: free_name(ctx, name, own) for name in taken}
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
        definition = replace(fresh.definition, packages=item.definition.packages)
        renamed.append(replace(item, name=fresh.name, definition=definition, granted=granted))
    return renamed

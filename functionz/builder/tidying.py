"""Finding what a library would be better without. Nothing is changed here."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

from functionz.builder.check.comparing import bench
from functionz.builder.request.literals import Reading, read_request
from functionz.builder.reuse.likeness import Acquaintance
from functionz.builder.reuse.twins import find_twin
from functionz.builder.reuse.wordings import arguments_from
from functionz.builder.workshop import workshop
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.records import BodyKind, Origin, Record
from functionz.core.term import Term
from functionz.registry.examples import try_examples
from functionz.registry.ports import Stores
from functionz.registry.search.duplicates import lookalikes
from functionz.storage.runs import Tally

_FEWEST_CALLS = 4  # before a share of failures means anything
_ALL_PAIRS_UP_TO = 40  # in a larger library, only functions that are described alike are compared
_LIKENESS = 0.35


@dataclass(frozen=True)
class Clutter:
    name: str
    kind: Literal["duplicate", "failing", "unused"]
    reason: str
    needed_by: tuple[str, ...] = ()
    """While anything calls it, it should stay."""


@dataclass(frozen=True)
class Tidy(Term):
    """Gives a list of `Clutter`. Only functions that cannot act outside the sandbox are run."""

    unused_days: float = 30
    name = "tidy"

    async def apply(self, x: Any, ctx: Context) -> list[Clutter]:
        shop = workshop(ctx)
        records, tallies = shop.registry.all(builtin=False), shop.runs.tallies()
        harmless = {item.name: item for item in records if not shop.registry.reaches_outside(item.ref)}
        found: dict[str, tuple[Literal["duplicate", "failing", "unused"], str]] = {}
        for record in records:
            if reason := await _failure(
                ctx, record, tallies.get(record.ref, Tally()), record.name in harmless
            ):
                found[record.name] = ("failing", reason)
        for pair in await in_thread(_pairs, ctx, harmless):
            spare, kept = sorted(pair, key=lambda record: _worth(record, tallies))
            if found.keys().isdisjoint((spare.name, kept.name)) and (
                inputs := await _compared(ctx, spare, kept) or await _compared(ctx, kept, spare)
            ):
                found[spare.name] = ("duplicate", f"gives what {kept.name} gives on {inputs} inputs")
        for record in records:
            if reason := self._disuse(record, tallies.get(record.ref, Tally())):
                found.setdefault(record.name, ("unused", reason))
        callers = shop.registry.store.dependents
        return [
            Clutter(name, kind, reason, tuple(callers(name, pinned=True)))
            for name, (kind, reason) in sorted(found.items())
        ]

    def _disuse(self, record: Record, tally: Tally) -> str:
        if record.provisional:
            return "was built for an imagined request, and no real one has used it"
        idle = (
            time.time() - (tally.last_used or (record.created.timestamp() if record.created else 0))
        ) / 86400
        if record.triggers or idle < self.unused_days:
            return ""
        return f"has not run for {idle:.0f} days" if tally.calls else "has never run"


async def _failure(ctx: Context, record: Record, tally: Tally, harmless: bool) -> str:
    examples = workshop(ctx).registry.store.examples(record.ref) if harmless else []
    for result in await try_examples(ctx, record.ref, examples):
        if not result.passed:
            return str(result)
    mostly = tally.calls >= _FEWEST_CALLS and tally.failures * 2 > tally.calls
    return f"failed in {tally.failures} of its {tally.calls} calls" if mostly else ""


def _pairs(ctx: Context, harmless: dict[str, Record]) -> list[tuple[Record, Record]]:
    if len(harmless) <= _ALL_PAIRS_UP_TO:
        return list(combinations(harmless.values(), 2))
    alike = lookalikes(workshop(ctx).index, at_least=_LIKENESS, emit=ctx.emit)
    names = [(pair.first.ref, pair.second.ref) for pair in alike]
    return [(harmless[one], harmless[other]) for one, other in names if one in harmless and other in harmless]


def _worth(record: Record, tallies: dict[str, Tally]) -> tuple[Any, ...]:
    """Of two duplicates, the one to keep ranks higher."""
    own = record.provenance.origin is Origin.USER
    age = -record.created.timestamp() if record.created else 0
    return (own, record.evidence.rank, tallies.get(record.ref, Tally()).calls, age)


async def _compared(ctx: Context, one: Record, other: Record) -> int:
    """On how many of `one`'s inputs they agree, if they do on all."""
    shop = workshop(ctx)
    if len({len(record.definition.parameters.get("required", ())) for record in (one, other)}) > 1:
        return 0
    for reading, arguments in _known_call(shop, one):
        async with bench(ctx, reading, arguments) as varied:
            results = await varied.results_of(one.ref)
            known = Acquaintance(other, shop.wordings.of(other.ref))
            twin = await find_twin(varied, reading, results, [known], one.ref)
            # A request can reuse `multiply` by passing 18% as 0.18, but that makes a tip no duplicate of it.
            unchanged = twin and all(value in arguments.values() for value in twin.arguments.values())
            return len(results) if unchanged else 0
    return 0


def _known_call(shop: Stores, record: Record) -> Iterator[tuple[Reading, dict[str, Any]]]:
    """Inputs that the function is meant for: from a request that it solved, an example, or its log."""
    if record.kind is not BodyKind.CODE or record.metadata.get("columns"):
        return
    for wording in shop.wordings.of(record.ref):
        reading = read_request(wording.request)
        if reading.shape == wording.shape and (arguments := arguments_from(wording, reading)):
            yield reading, arguments
    parameters = record.definition.parameters
    calls = [example.call.named(parameters) for example in shop.registry.store.examples(record.ref)]
    calls += [
        call.event["input"] for call in shop.runs.calls(record.ref, limit=5) if call.event.kind == "end"
    ]
    for arguments in filter(None, calls):
        yield read_request(" with ".join(map(repr, arguments.values()))), arguments

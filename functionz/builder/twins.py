"""New code that behaves just like a stored function is not stored: the stored one is used."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product
from typing import Any

from functionz.builder.comparing import Bench, behave_alike, outcome, same
from functionz.builder.grounding import Grounding
from functionz.builder.likeness import Acquaintance
from functionz.builder.literals import Reading
from functionz.builder.wordings import Match, suits_files
from functionz.builder.workshop import workshop
from functionz.core.records import BodyKind
from functionz.core.term import Args

_MOST_ARGUMENTS = 4  # every order of them is tried

Wiring = Mapping[str, tuple[str, float]]
"""For each parameter of the stored function: the new function's argument that it gets, and a factor."""


async def find_twin(
    bench: Bench, reading: Reading, results: Sequence[Any], found: Sequence[Acquaintance]
) -> Match | None:
    """The stored function that gives `results` on the bench's calls, with its arguments for the first."""
    registry = workshop(bench.ctx).registry
    for known in found:
        record = known.record
        if (
            record.kind is not BodyKind.CODE
            or registry.reaches_outside(record.ref)
            or not suits_files(record, reading)
        ):
            continue
        for wiring in _wirings(known, Grounding.of(bench.calls[0], reading)):
            calls = [_constants(known) | _wired(call, wiring) for call in bench.calls]
            theirs: list[Any] = []
            for call, ours in zip(calls, results, strict=True):
                theirs.append(await outcome(bench.ctx, record.ref, Args(kwargs=call)))
                if not same(theirs[-1], ours):
                    break
            else:
                if behave_alike(results, theirs):
                    return Match(record, calls[0], "agreement", frozenset(_constants(known).values()))
    return None


def _wirings(known: Acquaintance, grounding: Grounding) -> Iterator[Wiring]:
    parameters = known.record.definition.parameters
    given = [name for name, template in grounding.templates.items() if "constant" not in template]
    fixed = _constants(known)
    takers = [name for name in parameters.get("properties", ()) if name not in fixed][: len(given)]
    if not 0 < len(takers) == len(given) <= _MOST_ARGUMENTS:
        return
    if not set(parameters.get("required", ())) <= {*takers, *fixed}:
        return
    for order in permutations(given):
        for factors in product(*(_factors(grounding, name) for name in order)):
            yield dict(zip(takers, zip(order, factors, strict=True), strict=True))


def _factors(grounding: Grounding, name: str) -> tuple[float, ...]:
    """One function may take 4% as 4 and the other as 0.04."""
    template = grounding.templates[name]
    if "slot" not in template or not grounding.reading.literals[template["slot"]].percent:
        return (1,)
    return {"percent": (1, 100), "itself": (1, 0.01)}.get(template["as"], (1,))


def _constants(known: Acquaintance) -> dict[str, Any]:
    """What the stored function's first request gave in words, such as 1 for "yearly"."""
    templates = known.wordings[0].pattern["arguments"] if known.wordings else {}
    return {name: part["constant"] for name, part in templates.items() if "constant" in part}


def _wired(call: Mapping[str, Any], wiring: Wiring) -> dict[str, Any]:
    return {
        name: call[source] if factor == 1 else round(call[source] * factor, 12)
        for name, (source, factor) in wiring.items()
    }

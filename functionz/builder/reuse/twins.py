"""New code that behaves just like a stored function is not stored: the stored one is used."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any

from functionz.builder.check.comparing import Bench, NoResult, behave_alike, outcome, same
from functionz.builder.request.grounding import Grounding
from functionz.builder.request.literals import Reading
from functionz.builder.reuse.likeness import Acquaintance
from functionz.builder.reuse.wordings import Match, suits_files
from functionz.builder.workshop import workshop
from functionz.builder.write.candidates import Candidate
from functionz.builder.write.replies import Written
from functionz.core.context import Context
from functionz.core.records import BodyKind, Draft
from functionz.core.term import Args

_MOST_ARGUMENTS = 4  # every order of them is tried

Wiring = Mapping[str, tuple[str, float]]
"""For each parameter of the stored function: the new function's argument that it gets, and a factor."""


async def find_twin(
    bench: Bench,
    reading: Reading,
    results: Sequence[Any],
    found: Sequence[Acquaintance],
    name: str,
    drafts: Sequence[Draft] = (),
) -> Match | None:
    """The stored function that behaves like `name`, which gave `results`, with the request's arguments."""
    if not behave_alike(results, results):  # too few results, or always the same one
        return None
    for known in found:
        record = known.record
        if not may_be_twin(bench.ctx, known, reading):
            continue
        for wiring in _wirings(known, Grounding.of(bench.calls[0], reading)):
            if await _gives(bench, known, wiring, results):
                far = replace(bench, calls=list(_far_from(bench.calls[0])))
                if await _gives(far, known, wiring, await far.results_of(name, drafts), or_fails=True):
                    arguments = _constants(known) | _wired(bench.calls[0], wiring)
                    return Match(record, arguments, "agreement", frozenset(_constants(known).items()))
    return None


def find_copy(candidate: Candidate, found: Sequence[Acquaintance]) -> Match | None:
    """The stored function whose code is the candidate's, but for its name and docstring."""
    ours = _bare(candidate.entry.name, candidate.entry.definition.body)
    for known in found:
        if _bare(known.record.name, known.record.definition.body) == ours:
            return Match(known.record, candidate.arguments, "agreement", derived=candidate.derived)
    return None


def _bare(name: str, code: str) -> str:
    tree = ast.parse(Written(code, (), name, None).renamed({name: "_"}).code)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.dump(tree)


def may_be_twin(ctx: Context, known: Acquaintance, reading: Reading) -> bool:
    """Whether it can be run on the request's input, and harmlessly."""
    record = known.record
    if record.kind is not BodyKind.CODE or workshop(ctx).registry.reaches_outside(record.ref):
        return False
    return suits_files(record, reading)


async def _gives(
    bench: Bench, known: Acquaintance, wiring: Wiring, results: Sequence[Any], *, or_fails: bool = False
) -> bool:
    for call, ours in zip(bench.calls, results, strict=True):
        if or_fails and ours == NoResult():
            continue
        theirs = await outcome(
            bench.ctx, known.record.ref, Args(kwargs=_constants(known) | _wired(call, wiring))
        )
        if not (same(theirs, ours) or (or_fails and theirs == NoResult())):
            return False
    return True


def _far_from(call: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Inputs that tell neighbours apart: floor from truncation, a leap year from a multiple of four.

    The wording is about to be learned, and would send them to the stored function unseen.
    """
    for name, value in call.items():
        if type(value) in (int, float):
            yield {**call, name: -value}
            if 1000 <= value < 10_000:
                yield {**call, name: value // 400 * 400 + 100}
        elif isinstance(value, list) and value and all(type(item) in (int, float) for item in value):
            yield {**call, name: [*value, value[0], -value[-1]]}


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

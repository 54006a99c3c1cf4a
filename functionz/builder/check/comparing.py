"""Whether two functions behave alike on varied inputs."""

from __future__ import annotations

import re
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from functionz.builder.check.variation import on_parts_of_files, varied
from functionz.builder.request.literals import Reading
from functionz.builder.workshop import workshop
from functionz.core.context import Context
from functionz.core.errors import FunctionError, InvalidArguments, SandboxViolation, TooLarge
from functionz.core.grants import Grants
from functionz.core.records import Definition, Draft, Example
from functionz.core.term import Args
from functionz.core.values import dumps
from functionz.registry.agreement import agrees
from functionz.registry.examples import trying
from functionz.registry.registry import Registry
from functionz.sandbox.allowances import Allowance, Trial

_FEWEST_INPUTS = 4
_SECONDS = 5  # a varied input can be far dearer than the request's own
_KEPT_EXAMPLES = 4
_KEPT_BYTES = 10_000
_UNSTEADY = re.compile(
    r"\b(?:import|from) (?:random|secrets)\b|\btime\.time(?:_ns)?\("
    r"|\b(?:uuid[14]|urandom|today|now|utcnow|http_get|http_request)\("
)


@dataclass(frozen=True)
class NoResult:
    """In place of a result."""

    def __repr__(self) -> str:
        return "an error"


@dataclass(frozen=True)
class Bench:
    """The request's own call, then varied ones, with a context to run them in."""

    ctx: Context
    calls: Sequence[dict[str, Any]]
    asker: Context
    """The request's own context, with its usual limits."""

    @property
    def is_enough(self) -> bool:
        return len(self.calls) >= _FEWEST_INPUTS

    async def results_of(self, name: str, drafts: Sequence[Draft] = ()) -> list[Any]:
        trial = trying(self.ctx, workshop(self.ctx).executor, drafts)
        return [await outcome(trial, name, Args(kwargs=call)) for call in self.calls]

    def examples(self, results: Sequence[Any]) -> tuple[Example, ...]:
        pairs = [
            (call, result) for call, result in zip(self.calls, results, strict=True) if result != NoResult()
        ]
        small = [pair for pair in pairs if len(dumps(pair, lenient=True)) <= _KEPT_BYTES]
        return tuple(
            Example(Args(kwargs=call), result, binding=False) for call, result in small[:_KEPT_EXAMPLES]
        )


@asynccontextmanager
async def bench(ctx: Context, reading: Reading, arguments: Mapping[str, Any]) -> AsyncIterator[Bench]:
    trial = ctx.providing(Trial())
    if not reading.files:
        yield Bench(trial.providing(Allowance(_SECONDS)), [dict(arguments), *varied(arguments, reading)], ctx)
        return
    with tempfile.TemporaryDirectory(prefix="functionz-") as folder:
        calls = await on_parts_of_files(ctx, arguments, reading, Path(folder))
        yield Bench(trial.lending(Grants.of(f"read:{folder}")), [dict(arguments), *calls], ctx)


async def outcome(ctx: Context, name: str, call: Args) -> Any:
    try:
        return await ctx.call(ctx.resolve(name), call)
    except (FunctionError, InvalidArguments, SandboxViolation, TooLarge):
        return NoResult()


def same(one: Any, other: Any) -> bool:
    """Either may have rounded, and a table's rows may come in any order."""
    if NoResult() in (one, other):
        return bool(one == other)
    pairs = ((one, other), (_in_order(one), _in_order(other)))
    return any(agrees(this, that) or agrees(that, this) for this, that in pairs)


def _in_order(value: Any) -> Any:
    if not (isinstance(value, list) and all(isinstance(row, dict) for row in value)):
        return value
    return sorted(
        value, key=lambda row: sorted(str(cell) for cell in row.values() if type(cell) not in (int, float))
    )


def behave_alike(these: Sequence[Any], those: Sequence[Any]) -> bool:
    """Alike on every input, over enough inputs, with more than one result among them."""
    values = [dumps(result, lenient=True) for result in these if result != NoResult()]
    return len(values) >= _FEWEST_INPUTS and len(set(values)) > 1 and all(map(same, these, those))


def varies(registry: Registry, definitions: Sequence[Definition]) -> bool:
    """Whether this code, or what it calls, uses chance, the clock or the web, so that no answer lasts."""
    found, seen = list(definitions), set[str]()
    for definition in found:
        names = set(definition.dependencies) - seen
        seen |= names
        found += [record.definition for record in map(registry.find, names) if record and not record.builtin]
    return any(_UNSTEADY.search(definition.body) for definition in found)


def reaches_outside(ctx: Context, drafts: Sequence[Draft]) -> bool:
    """Whether running these might act on the world, which must happen once, and only on the real input."""
    registry, own = workshop(ctx).registry, {item.name for item in drafts}
    names = [name for item in drafts for name in item.definition.dependencies if name not in own]
    return any(item.granted.access for item in drafts) or any(map(registry.reaches_outside, names))

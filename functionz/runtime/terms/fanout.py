"""One fan-out, under the names `Par`, `AsyncPar`, `Pair` and `Map`, and the projections of its result."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from functionz.core.blocking import together
from functionz.core.context import Context
from functionz.core.errors import ConfigError, InputError, TimedOut
from functionz.core.term import Term
from functionz.runtime.terms.fields import assign, check_count, check_seconds
from functionz.runtime.terms.tool import TermLike, as_term

WORKERS = 64
"""How many branches run at once, unless a fan-out says otherwise."""


async def fan_out(
    ctx: Context, calls: Sequence[tuple[Term, Any]], workers: int = WORKERS, timeout: float | None = None
) -> tuple[Any, ...]:
    """Each call's result, in order. The first failure cancels the other calls and is raised."""
    waiting = iter(enumerate(calls))
    results: dict[int, Any] = {}
    failed = False

    async def work() -> None:
        nonlocal failed
        for number, (term, x) in waiting:
            if failed:  # cancellation arrives a moment later: start nothing meanwhile
                return
            try:
                results[number] = await ctx.call(term, x, f"{number}:{term.label}")
            except Exception:
                failed = True
                raise

    try:
        async with asyncio.timeout(timeout) as limit:
            await together(*(work() for _ in range(min(workers, len(calls)))))
    except TimeoutError:
        if not limit.expired():
            raise
        late = [term.label for number, (term, _) in enumerate(calls) if number not in results]
        raise TimedOut(
            f"{len(late)} of {len(calls)} branches had not finished after {timeout:g} s:"
            f" {', '.join(list(dict.fromkeys(late))[:5])}.",
            hint="Raise the timeout to wait longer.",
        ) from None
    return tuple(results[number] for number in range(len(calls)))


@dataclass(frozen=True, init=False)
class Par(Term):
    """Run branches at the same time on one input, and return their results as a tuple. Also written `f | g`.

    At most `max_workers` run at once. A failure, or `timeout` seconds passing, cancels the rest.
    """

    branches: tuple[Term, ...]
    max_workers: int = WORKERS
    timeout: float | None = None

    def __init__(self, *branches: TermLike, max_workers: int = WORKERS, timeout: float | None = None) -> None:
        if not branches:
            raise ConfigError(f"{type(self).__name__} needs at least one branch.")
        assign(self, branches=tuple(map(as_term, branches)), max_workers=max_workers, timeout=timeout)
        check_count(self, "max_workers", 1)
        check_seconds(self, "timeout")

    @classmethod
    def joining(cls, left: TermLike, right: TermLike) -> Par:
        """`a | b | c` has three branches. A side with a cap or a timeout of its own stays one branch."""
        branches: list[TermLike] = []
        for side in (left, right):
            plain = type(side) is Par and (side.max_workers, side.timeout) == (WORKERS, None)
            branches += side.branches if plain and isinstance(side, Par) else [side]
        return cls(*branches)

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await fan_out(ctx, [(branch, x) for branch in self.branches], self.max_workers, self.timeout)


class AsyncPar(Par):
    """Run agents concurrently on one input, with a cap and a timeout: another name for `Par`."""


@dataclass(frozen=True, init=False)
class Pair(Term):
    """Run two terms at the same time on one input, and return both results as a pair."""

    first: Term
    second: Term

    def __init__(self, first: TermLike, second: TermLike) -> None:
        assign(self, first=as_term(first), second=as_term(second))

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await fan_out(ctx, [(self.first, x), (self.second, x)])


@dataclass(frozen=True, init=False)
class Map(Term):
    """Run one term on every item of a list at the same time, and return the results as a tuple.

    Text counts as the list of its lines that are not blank.
    """

    body: Term
    max_workers: int = WORKERS
    timeout: float | None = None

    def __init__(self, body: TermLike, max_workers: int = WORKERS, timeout: float | None = None) -> None:
        assign(self, body=as_term(body), max_workers=max_workers, timeout=timeout)
        check_count(self, "max_workers", 1)
        check_seconds(self, "timeout")

    async def apply(self, x: Any, ctx: Context) -> Any:
        if isinstance(x, str):
            x = [line.strip() for line in x.splitlines() if line.strip()]
        if not isinstance(x, Sequence):
            hint = "Give it the mapping's keys, values or items as a list." if isinstance(x, Mapping) else ""
            raise InputError(f"Map needs a list or lines of text, not {type(x).__name__}.", hint=hint)
        return await fan_out(ctx, [(self.body, item) for item in x], self.max_workers, self.timeout)


@dataclass(frozen=True)
class Fst(Term):
    """Take the first item of a pair."""

    async def apply(self, x: Any, ctx: Context) -> Any:
        return _item(self, x, 0)


@dataclass(frozen=True)
class Snd(Term):
    """Take the second item of a pair."""

    async def apply(self, x: Any, ctx: Context) -> Any:
        return _item(self, x, 1)


def _item(projection: Term, pair: Any, index: int) -> Any:
    if not isinstance(pair, (tuple, list)) or len(pair) <= index:
        raise InputError(
            f"{projection.label} needs a pair, not {pair!r:.80}.", hint="Put Pair(f, g) before it."
        )
    return pair[index]

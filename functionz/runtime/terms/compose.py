"""Composition and its identity."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from functionz.core.context import Context
from functionz.core.term import Term
from functionz.runtime.terms.fields import assign
from functionz.runtime.terms.tool import TermLike, as_term


@dataclass(frozen=True)
class Identity(Term):
    """Return the input as it is."""

    async def apply(self, x: Any, ctx: Context) -> Any:
        return x


@dataclass(frozen=True, init=False)
class Compose(Term):
    """Run steps in order, each on the result of the one before. Also written `f >> g`."""

    steps: tuple[Term, ...]

    def __init__(self, *steps: TermLike) -> None:
        # Flat, so that grouping makes no difference and a long chain is not a deep one.
        flat: list[Term] = []
        for step in map(as_term, steps):
            flat += step.steps if type(step) is Compose else [step]
        assign(self, steps=tuple(flat))

    @classmethod
    def joining(cls, left: TermLike, right: TermLike) -> Compose:
        return cls(left, right)

    async def apply(self, x: Any, ctx: Context) -> Any:
        for number, step in enumerate(self.steps):
            x = await ctx.call(step, x, f"{number}:{step.label}")
        return x

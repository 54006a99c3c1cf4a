"""Two small terms that compiled agents are made with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from functionz.core.context import Context
from functionz.core.term import Term
from functionz.core.values import as_text


@dataclass(frozen=True)
class Agent(Term):
    """A composition under the name and description that its config gives it."""

    name: str
    body: Term
    description: str = ""

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await ctx.call(self.body, x)


@dataclass(frozen=True)
class Join(Term):
    """A fan-out's results as one text, with a blank line between them, each under its heading if given."""

    headings: tuple[str, ...] = ()

    async def apply(self, x: Any, ctx: Context) -> Any:
        texts = [as_text(result) for result in x]
        if self.headings:
            texts = [f"## {heading}\n{text}" for heading, text in zip(self.headings, texts, strict=True)]
        return "\n\n".join(texts)

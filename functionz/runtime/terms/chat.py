"""Several agents in one conversation."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from functionz.core.briefing import brief
from functionz.core.context import Context
from functionz.core.errors import ConfigError
from functionz.core.prompts import prompt
from functionz.core.term import Term
from functionz.core.values import as_text
from functionz.runtime.terms.answers import choose, says
from functionz.runtime.terms.fields import assign, check_choice, check_count, check_type
from functionz.runtime.terms.loop import ON_LIMIT, holds, reach_limit
from functionz.runtime.terms.tool import TermLike, as_optional_term, as_term


@dataclass(frozen=True, init=False)
class GroupChat(Term):
    """Let agents speak in turn about the input, and return the last reply or a summary.

    A round is one speaker. The first gets the input, and each later one the transcript so far.

    Args:
        scheduler: "round_robin", "random", or a term that reads the transcript and names who speaks next.
            When it names nobody, the turn goes round.
        termination: A word that ends the chat when a reply holds it, or a condition on the latest reply
            and the round, as a `Loop` has.
        summary_agent: Gets the transcript, and gives the result. `Identity()` returns it as it is.
        on_limit: After `max_rounds`, "last" goes on to the result and "error" raises `StepLimit`.
    """

    agents: tuple[Term, ...]
    max_rounds: int = 10
    scheduler: Term | str = "round_robin"
    termination: Term | str = "DONE"
    summary_agent: Term | None = None
    on_limit: str = "last"

    def __init__(
        self,
        agents: Iterable[TermLike],
        max_rounds: int = 10,
        scheduler: TermLike = "round_robin",
        termination: TermLike | None = None,
        summary_agent: TermLike | None = None,
        on_limit: str = "last",
    ) -> None:
        if isinstance(agents, str) or not isinstance(agents, Iterable) or not (agents := tuple(agents)):
            raise ConfigError("GroupChat needs a list of at least one agent.")
        assign(
            self,
            agents=tuple(map(as_term, agents)),
            max_rounds=max_rounds,
            scheduler=as_term(scheduler) if callable(scheduler) else scheduler,
            termination=as_term(termination) if callable(termination) else termination or "DONE",
            summary_agent=as_optional_term(summary_agent),
            on_limit=on_limit,
        )
        check_count(self, "max_rounds", 1)
        check_choice(self, "on_limit", ON_LIMIT)
        if not isinstance(self.scheduler, Term):
            check_choice(self, "scheduler", ("round_robin", "random"))
        if not isinstance(self.termination, Term):
            check_type(self, "termination", str, "a word or a condition")

    async def apply(self, x: Any, ctx: Context) -> Any:
        names, transcript, speaker = self._names(), as_text(x), -1
        for turn in range(self.max_rounds):
            speaker = await self._next_speaker(ctx, names, transcript, speaker, turn)
            reply = await ctx.call(
                self.agents[speaker], transcript if turn else x, f"{turn}:{names[speaker]}"
            )
            transcript += f"\n\n[{names[speaker]}]: {as_text(reply)}"
            if await self._is_over(ctx, reply, turn):
                ctx.note(steps=turn + 1, stopped="condition")
                break
        else:
            reach_limit(ctx, self, self.max_rounds, reply, self.on_limit, expected=False)
        return (
            reply if self.summary_agent is None else await ctx.call(self.summary_agent, transcript, "summary")
        )

    def _names(self) -> list[str]:
        seen: Counter[str] = Counter()
        names = []
        for agent in self.agents:
            seen[agent.label] += 1
            names.append(agent.label if seen[agent.label] == 1 else f"{agent.label}_{seen[agent.label]}")
        return names

    async def _next_speaker(
        self, ctx: Context, names: list[str], transcript: str, last: int, turn: int
    ) -> int:
        async def draw() -> int:
            return random.randrange(len(names))

        if self.scheduler == "random":
            return await ctx.effect(draw, {"draw": names}, repeatable=True)
        if isinstance(self.scheduler, Term):
            briefed = brief(ctx, notes=[prompt("next_speaker", names=", ".join(names))])
            for name in choose(await briefed.call(self.scheduler, transcript, f"{turn}:next"), names):
                return names.index(name)
        return (last + 1) % len(names)

    async def _is_over(self, ctx: Context, reply: Any, turn: int) -> bool:
        if isinstance(self.termination, str):
            return says(as_text(reply), self.termination)
        return await holds(ctx, self.termination, reply, turn)

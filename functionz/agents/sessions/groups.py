"""`SessionGroup`: agents wired together. Each run builds a `Compose`, a `Par` or a `Loop` of them."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, Self, TypeVar

from functionz.agents.sessions.llm_config import AnyConfig
from functionz.agents.sessions.runnable import Inherited, Response, Runnable, checked_trace, elapsed_ms
from functionz.agents.sessions.scope import entered
from functionz.agents.sessions.styles import InputStyle, Merge, OutputStyle, Style, invalid_group
from functionz.agents.sessions.tracing import Trace
from functionz.core.blocking import settle
from functionz.core.context import Context
from functionz.core.term import Term
from functionz.core.values import as_text
from functionz.runtime.terms import Compose, Loop, Par, TermLike, as_term
from functionz.runtime.terms.answers import is_yes

T = TypeVar("T")


class SessionGroup(Runnable):
    """Members that run as one: sessions, groups, any other terms, functions, or names of stored functions.

    It is sequential unless `group_style` says otherwise. The modifiers change the group and return it; a
    combination that makes no sense is refused when it runs, before any member does.
    """

    def __init__(self, *members: TermLike) -> None:
        super().__init__()
        if not members:
            raise invalid_group("A group needs at least one member.")
        self.members = members
        self._terms = tuple(map(as_term, members))
        self._style = Style.sequential
        self._input: InputStyle | None = None
        self._output: OutputStyle | None = None
        self._llm_config: AnyConfig = None
        self._trace: Trace | None = None

    def group_style(self, style: Style) -> Self:
        self._style = _checked(style, Style)
        return self

    def input_style(self, style: InputStyle) -> Self:
        """By default broadcast in a parallel group, and pipe in any other."""
        self._input = _checked(style, InputStyle)
        return self

    def output_style(self, style: OutputStyle) -> Self:
        """By default merge in a parallel group, and last in any other."""
        self._output = _checked(style, OutputStyle)
        return self

    def llm_config(self, config: AnyConfig) -> Self:
        """The model of every member, however deep, that has none of its own."""
        self._llm_config = config
        return self

    def trace(self, trace: Trace | None) -> Self:
        """The trace of the group, and of every member that has none of its own."""
        self._trace = checked_trace(trace)
        return self

    @property
    def label(self) -> str:
        return self.name or self._style.kind

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "group", "input": x}

    def _own(self) -> Inherited:
        return Inherited(self._llm_config, self._trace)

    async def _answer(self, x: Any, ctx: Context) -> Response:
        style, began = self._style, time.perf_counter()
        term: Term = self._pass(ctx)
        if style.kind == "loop":
            term = Loop(term, _Until(style.until) if style.until else None, style.max_iters)
        facts = {"group": self.label, "style": style.kind}
        ctx.emit("milestone", type="group_start", **facts, members=[member.label for member in self._terms])
        with entered(ctx):
            result = await term.apply(x, ctx)
        usage = ctx.usage
        ctx.emit("milestone", type="group_end", **facts, usage=usage.to_dict(), elapsed_ms=elapsed_ms(began))
        reason = result.finish_reason if isinstance(result, Response) else "stop"
        return Response(as_text(result), usage=usage, finish_reason=reason, run_id=ctx.run_id)

    def _pass(self, ctx: Context) -> _Pass:
        at_once = self._style.kind == "parallel"
        if at_once and self._input is InputStyle.pipe:
            raise invalid_group(
                "A parallel group cannot pipe: no member comes before another.",
                "Use InputStyle.broadcast, or Style.sequential.",
            )
        output = self._output or (OutputStyle.merge() if at_once else OutputStyle.last)
        return _Pass(
            self._terms,
            ctx,
            at_once,
            self._input is InputStyle.broadcast,
            output.join or output.place_in(self.members),
            count() if self._style.kind == "loop" else None,
        )


def sequential(*members: TermLike) -> SessionGroup:
    """Each member gets the output of the one before. The last one's is the result."""
    return SessionGroup(*members)


def parallel(*members: TermLike, merge: Merge | None = None) -> SessionGroup:
    """All members get the input at once. Their outputs are merged, by default with a blank line."""
    return SessionGroup(*members).group_style(Style.parallel).output_style(OutputStyle.merge(merge))


def loop(*members: TermLike, until: Callable[[str], Any] | None = None, max_iters: int = 5) -> SessionGroup:
    """A sequence that runs again on its own output, until `until(output)` is true or the limit is reached."""
    return SessionGroup(*members).group_style(Style.loop(until, max_iters))


@dataclass(frozen=True)
class _Pass(Term):
    """Every member once."""

    members: tuple[Term, ...]
    group: Context
    at_once: bool
    broadcast: bool
    output: Merge | int
    iterations: count[int] | None

    name = "pass"

    async def apply(self, x: Any, ctx: Context) -> Any:
        facts = {}
        if self.iterations is not None:
            facts["iteration"] = number = next(self.iterations)
            self.group.emit("milestone", type="iteration", index=number)
        results: list[Any] = [None] * len(self.members)
        seats = [_Seat(member, index, self, x, facts, results) for index, member in enumerate(self.members)]
        await (Par if self.at_once else Compose)(*seats).apply(x, ctx)
        if isinstance(self.output, int):
            return results[self.output]
        return await settle(self.output([as_text(result) for result in results]))


@dataclass(frozen=True)
class _Seat(Term):
    """A member in one pass. It stands in for the member, so the log shows one span for the two."""

    member: Term
    index: int
    part_of: _Pass
    opening: Any
    """The input of the pass."""
    facts: dict[str, int]
    results: list[Any]

    @property
    def label(self) -> str:
        return self.member.label

    def span_data(self, x: Any) -> dict[str, Any]:
        return self.member.span_data(self._input(x))

    async def apply(self, x: Any, ctx: Context) -> Any:
        group, facts = self.part_of.group, {"member": self.label, "index": self.index, **self.facts}
        group.emit("milestone", type="member_start", **facts)
        with entered(ctx):
            result = self.results[self.index] = await self.member.apply(self._input(x), ctx)
        group.emit("milestone", type="member_end", **facts)
        return result

    def _input(self, piped: Any) -> Any:
        return self.opening if self.part_of.broadcast else piped


@dataclass(frozen=True)
class _Until(Term):
    """A user's stop condition. Its answer is read as Python would; a term's, as a yes or a no."""

    condition: Callable[[str], Any]

    name = "until"

    async def apply(self, x: Any, ctx: Context) -> bool:
        if isinstance(self.condition, Term):
            return is_yes(await ctx.call(self.condition, x))
        return bool(await settle(self.condition(x if isinstance(x, str) else as_text(x))))


def _checked(style: T, kind: type[T]) -> T:
    if not isinstance(style, kind):
        raise invalid_group(f"{style!r:.80} is not one of the {kind.__name__} values.")
    return style

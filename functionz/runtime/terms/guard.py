"""Checking a term's result, and asking again."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import Any

from functionz.core.briefing import brief
from functionz.core.context import Context
from functionz.core.errors import FunctionError, FunctionzError, explain
from functionz.core.prompts import prompt
from functionz.core.term import Term
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.runtime.terms.answers import is_yes
from functionz.runtime.terms.fields import assign, check_choice, check_count
from functionz.runtime.terms.tool import TermLike, Tool, as_optional_term, as_term

_QUOTED_CHARS = 2000


class Rejected(FunctionzError):
    """No try passed a guard. `context["last"]` is the last result, and `context["objection"]` its fault."""


@dataclass(frozen=True, init=False)
class Guard(Term):
    """Check an agent's result with a validator, and retry with the objection, up to `retry` more times.

    Args:
        validator: Passes a result by returning true or "Yes". It objects by returning false, other text or
            `(False, reason)`, or by raising. Every model under the agent is told the objection.
        on_fail: When no try passes: "error" (the default) raises `Rejected`, "empty" gives "", "last" gives
            the last result, and a term or a function is run on the last result.
        max_length: Longer text is retried too. If length is still its only fault, it is cut to fit.
    """

    agent: Term
    validator: Term | None = None
    retry: int = 0
    on_fail: Term | str = "error"
    max_length: int | None = None

    def __init__(
        self,
        agent: TermLike,
        validator: TermLike | None = None,
        retry: int = 0,
        on_fail: TermLike | None = None,
        max_length: int | None = None,
    ) -> None:
        assign(self, agent=as_term(agent), validator=as_optional_term(validator), retry=retry)
        assign(
            self, on_fail=as_term(on_fail) if callable(on_fail) else on_fail or "error", max_length=max_length
        )
        check_count(self, "retry", 0)
        if max_length is not None:
            check_count(self, "max_length", 1)
        if not isinstance(self.on_fail, Term):
            check_choice(self, "on_fail", ("error", "empty", "last"))

    async def apply(self, x: Any, ctx: Context) -> Any:
        briefed = ctx
        for attempt in range(self.retry + 1):
            result = await briefed.call(self.agent, x, f"{attempt}:{self.agent.label}")
            objection = await self._objection(ctx, result, f"{attempt}:check")
            fitted = result[: self.max_length] if isinstance(result, str) else result
            if not objection and isinstance(result, str) and fitted != result:
                objection = f"It has {len(result)} characters, and the limit is {self.max_length}."
                if attempt == self.retry and not await self._objection(ctx, fitted, "cut:check"):
                    result, objection = fitted, ""
            ctx.note(tries=attempt + 1)
            if not objection:
                return result
            ctx.note(objection=objection)
            answer = shorten(as_text(result), _QUOTED_CHARS)
            briefed = brief(ctx, notes=[prompt("guard_retry", answer=answer, objection=objection)])
        if isinstance(self.on_fail, Term):
            return await ctx.call(self.on_fail, result, "on_fail")
        if self.on_fail == "error":
            raise Rejected(
                f"{self.agent.label} gave no acceptable result in {self.retry + 1}"
                f" {'tries' if self.retry else 'try'}. {objection}",
                hint="Allow more retries, or give the guard a fallback.",
                last=result,
                objection=objection,
            )
        return fitted if self.on_fail == "last" else ""

    async def _objection(self, ctx: Context, result: Any, key: str) -> str:
        """What is wrong with `result`, or "" when nothing is."""
        if self.validator is None:
            return ""
        try:
            verdict = await ctx.call(self.validator, result, key)
        except Exception as error:
            # A spent budget or a dead server says nothing about the result.
            if isinstance(error, FunctionzError) and not isinstance(error, FunctionError):
                raise
            return explain(error)
        reason = verdict
        if isinstance(verdict, tuple) and len(verdict) == 2 and isinstance(verdict[0], bool):
            verdict, reason = verdict
        if is_yes(verdict):
            return ""
        if isinstance(reason, str) and reason.strip():
            return shorten(reason.strip(), _QUOTED_CHARS)
        return f"It failed this check: {_requirement(self.validator)}"


def _requirement(validator: Term) -> str:
    """The best words there are for what a validator wants."""
    if stated := getattr(validator, "description", "") or getattr(validator, "text", ""):
        return str(stated)
    if isinstance(validator, Tool) and inspect.isroutine(validator.fn):
        return inspect.getdoc(validator.fn) or _lambda_source(validator.fn) or validator.label
    return validator.label


def _lambda_source(function: Any) -> str:
    """A lambda's body. It has neither a name nor a docstring to tell a model what it wants."""
    import linecache

    if function.__name__ != "<lambda>":
        return ""
    code = function.__code__
    spans = [span for span in code.co_positions() if None not in span and span[2:] != (0, 0)]
    if not spans:
        return ""
    (first, start), (last, end) = min((s[0], s[2]) for s in spans), max((s[1], s[3]) for s in spans)
    lines = [linecache.getline(code.co_filename, number).encode() for number in range(first, last + 1)]
    lines[-1] = lines[-1][:end]
    return " ".join(b"".join(lines)[start:].decode(errors="replace").split())

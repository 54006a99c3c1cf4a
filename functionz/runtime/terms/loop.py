"""Bounded repetition."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from typing import Any

from functionz.core.context import Context
from functionz.core.errors import ErrorCode, FunctionzError
from functionz.core.term import Args, Term, resolved
from functionz.runtime.terms.answers import is_yes
from functionz.runtime.terms.fields import assign, check_choice, check_count
from functionz.runtime.terms.tool import TermLike, Tool, as_optional_term, as_term

ON_LIMIT = ("last", "error")


class StepLimit(FunctionzError):
    """A loop or a chat with `on_limit="error"` ran out of steps. `context["last"]` is its last value."""

    code = ErrorCode.TOO_MANY_ROUNDS


@dataclass
class BaseCase:
    """In the environment of a loop's body. A route labelled `terminate` reaches it, which ends the loop."""

    reached: bool = False


@dataclass(frozen=True, init=False)
class Loop(Term):
    """Feed a term its own result until a condition holds, at most `max_steps` times.

    The body runs first. Then `condition(result, step)`, with `step` counted from 0, stops the loop if it is
    true; a condition of one parameter gets only the result. Taking a route labelled `terminate` stops it too.

    At the limit the loop returns its last value, and its span says `stopped="limit"`. With
    `on_limit="error"` it raises `StepLimit` instead.
    """

    body: Term
    condition: Term | None = None
    max_steps: int = 10
    on_limit: str = "last"

    def __init__(
        self, body: TermLike, condition: TermLike | None = None, max_steps: int = 10, on_limit: str = "last"
    ) -> None:
        assign(self, body=as_term(body), condition=as_optional_term(condition))
        assign(self, max_steps=max_steps, on_limit=on_limit)
        check_count(self, "max_steps", 0)
        check_choice(self, "on_limit", ON_LIMIT)

    async def apply(self, x: Any, ctx: Context) -> Any:
        base_case = BaseCase()
        inside = ctx.providing(base_case)
        for step in range(self.max_steps):
            x = await inside.call(self.body, x, f"{step}:{self.body.label}")
            if base_case.reached or (self.condition and await holds(ctx, self.condition, x, step)):
                ctx.note(steps=step + 1, stopped="condition")
                return x
            await asyncio.sleep(0)  # a body that never waits would shut out timeouts and other branches
        reach_limit(ctx, self, self.max_steps, x, self.on_limit, expected=self.condition is None)
        return x


async def holds(ctx: Context, condition: Term, result: Any, step: int) -> bool:
    """Ask a stop condition, which is told the step if it has a second parameter for it."""
    asked = resolved(condition, ctx)
    parameters = asked.outline if isinstance(asked, Tool) else asked.signature().parameters
    wants_step = (
        len(parameters.get("required", ())) > 1 or "step" in list(parameters.get("properties", ()))[1:2]
    )
    x = condition.accept(Args((result, step))) if wants_step else result
    return is_yes(await ctx.call(condition, x, f"{step}:until"))


def reach_limit(ctx: Context, term: Term, steps: int, last: Any, on_limit: str, *, expected: bool) -> None:
    """Show the caller that `term` used all its steps, as is `expected` when nothing else could stop it."""
    ctx.note(steps=steps, stopped="limit")
    message = f"{term.label} reached its limit of {steps} steps."
    if on_limit == "error":
        raise StepLimit(message, hint="Raise the limit, or loosen what stops it.", last=last)
    if not expected:
        ctx.emit("notice", message=f"{message} Its last value is the result.")

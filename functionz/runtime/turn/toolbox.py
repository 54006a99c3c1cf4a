"""One turn's tools: offering them to the model, and carrying a call from its name to its result."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import Any

from functionz.core import values
from functionz.core.blocking import settle
from functionz.core.context import Context
from functionz.core.errors import (
    BudgetSpent,
    ConfigError,
    Denied,
    ErrorCode,
    FunctionzError,
    InvalidArguments,
    TimedOut,
    ToolError,
    did_you_mean,
    explain,
)
from functionz.core.messages import Signature, ToolCall, wire_name
from functionz.core.schemas import checked_arguments
from functionz.core.term import Args, Ref, Term, resolved
from functionz.core.text import shorten
from functionz.runtime.turn.growth import BuildFunction, FindFunctions
from functionz.runtime.turn.profile import Observation, Terminate, TurnProfile
from functionz.runtime.turn.results import Leavings, as_shown


class Toolbox:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._profile = TurnProfile()
        self._tools: dict[str, Term] = {}
        self._acquired: list[str] = []
        self._cache: dict[tuple[str, str], Any] = {}

    def offer(self, profile: TurnProfile) -> list[Signature]:
        """Take up this round's profile, and give its tools as the model sees them."""
        self._profile, self._tools = profile, {}
        tools = [*profile.tools, *map(Ref, self._acquired)]
        tools += [FindFunctions(self._acquired.append)] if profile.can_search else []
        tools += [BuildFunction(self._acquired.append)] if profile.can_build else []
        offered: dict[str, Signature] = {}
        for item in tools:
            tool = resolved(item, self._ctx)
            signature = tool.signature()
            if signature.name not in offered:  # the first of a name wins
                offered[signature.name] = replace(signature, name=wire_name(signature.name, self._tools))
                self._tools[offered[signature.name].name] = tool
        return list(offered.values())

    async def use(self, call: ToolCall, key: str, *, cut: bool = False) -> Observation:
        """Never raises for the model's own mistakes: it is told of those, and may try again.

        `cut` says that the reply ended at the token limit.
        """
        self._ctx.emit("tool_call", id=call.id, tool=call.name, arguments=call.arguments)
        try:
            tool, call = self._checked(call, cut)
        except ToolError as mistake:
            self._ctx.emit("notice", message=mistake.explain(), code=mistake.code.value)
            return await self._observed(call, _failure(mistake))
        left = Leavings()
        try:
            value = await self._call(self._ctx.watched_by(left).providing(left), tool, call, key)
        except Exception as error:
            if self._ends_the_turn(error):
                if isinstance(error, (ToolError, BudgetSpent, ConfigError)) or _cannot_resume(error):
                    raise
                raise ToolError(f"The tool {call.name} failed: {explain(error)}", tool=call.name) from error
            return await self._observed(call, _failure(error))
        if isinstance(tool, Terminate):
            return await self._observed(call, Observation(values.as_text(value), value, final=True))
        text, pictures = await as_shown(value, self._ctx.host.settings, left)
        return await self._observed(call, Observation(text, value, pictures=pictures))

    def _checked(self, call: ToolCall, cut: bool) -> tuple[Term, ToolCall]:
        if cut and call.malformed is not None:
            raise InvalidArguments(
                f"The call of {shorten(call.name, 80)} was cut off at the token limit, and did not run.",
                hint="Make it shorter.",
            )
        if (tool := self._tools.get(call.name)) is None:
            raise ToolError(
                f"There is no tool {shorten(call.name, 80)!r}.",
                hint=did_you_mean(call.name, self._tools)
                or f"The tools are: {', '.join(self._tools) or 'none'}.",
                code=ErrorCode.UNKNOWN_TOOL,
            )
        if call.malformed is not None:
            raise InvalidArguments(
                f"The arguments for {call.name} are not a valid JSON object: {shorten(call.malformed, 200)}"
            )
        signature = tool.signature()
        return tool, ToolCall(signature.name, checked_arguments(call.arguments, signature), call.id)

    async def _call(self, ctx: Context, tool: Term, call: ToolCall, key: str) -> Any:
        profile, arguments = self._profile, Args(kwargs=call.arguments)
        gated = ctx.narrowed(profile.rule) if profile.rule else ctx
        await gated.pass_gate(tool, arguments, call.id)
        if not tool.signature().pure:
            return await self._attempt(ctx, tool, arguments, key, profile.tool_retries)
        same = (call.name, values.dumps(sorted(call.arguments.items()), lenient=True))
        if same not in self._cache:
            self._cache[same] = await self._attempt(ctx, tool, arguments, key, profile.tool_retries)
        return self._cache[same]

    async def _attempt(self, ctx: Context, tool: Term, arguments: Args, key: str, retries: int) -> Any:
        for _ in range(retries):
            try:
                return await self._attempt(ctx, tool, arguments, key, 0)
            except Exception as error:
                if isinstance(error, (Denied, InvalidArguments, BudgetSpent)) or _cannot_resume(error):
                    raise
        # A build is several model requests, with bounds of its own.
        seconds = None if isinstance(tool, BuildFunction) else self._profile.tool_timeout
        try:
            async with asyncio.timeout(seconds) as limit:
                return await ctx.call(tool, tool.accept(arguments), key)
        except TimeoutError:
            if limit.expired():
                raise TimedOut(f"{tool.label} did not finish within {seconds:g} s.") from None
            raise

    def _ends_the_turn(self, error: Exception) -> bool:
        if isinstance(error, BudgetSpent) or _cannot_resume(error):
            return True
        if isinstance(error, InvalidArguments):
            return False
        return (self._profile.on_denial if isinstance(error, Denied) else self._profile.on_failure) == "raise"

    async def _observed(self, call: ToolCall, seen: Observation) -> Observation:
        # Masked before it is cut, or the cut could leave half a secret that no mask would know.
        whole, limit = self._ctx.run.mask(seen.text), self._profile.observation_chars
        seen = replace(seen, text=whole)
        if limit is not None and len(whole) > limit:
            seen = replace(seen, text=f"{whole[:limit]}… [{len(whole) - limit:,} more characters]")
        if self._profile.on_observation:
            await settle(self._profile.on_observation(call, seen))
        self._ctx.emit("tool_output", id=call.id, tool=call.name, output=whole)
        return seen


def _failure(error: Exception) -> Observation:
    return Observation(f"Error: {explain(error)}", failed=True)


def _cannot_resume(error: Exception) -> bool:
    return isinstance(error, FunctionzError) and error.code is ErrorCode.CANNOT_RESUME

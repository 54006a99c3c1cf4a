"""The tool loop: resolve the profile, ask the model, call the tools that it names, and repeat."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import count

from functionz.core.blocking import settle, together
from functionz.core.briefing import Briefing
from functionz.core.context import Context
from functionz.core.messages import Message, Reply, Request, showing, system
from functionz.model.calls import ask_model
from functionz.runtime.turn.profile import Ending, Observation, TurnProfile, TurnResult
from functionz.runtime.turn.toolbox import Toolbox

UNFINISHED = "Error: this call did not finish."


async def take_turn(
    ctx: Context, history: list[Message], profile: TurnProfile | Callable[[], Awaitable[TurnProfile]]
) -> TurnResult:
    """Carry `history` on to an answer. A `profile` that is a function is called before every request.

    `history` grows in place and holds no instructions. However the turn ends, even by an error or a
    cancellation, every tool call in it has its result, so a provider will accept it again.
    """
    briefing = ctx.find(Briefing) or Briefing()
    toolbox = Toolbox(ctx.providing(Briefing()))
    for number in count(1):
        current = profile if isinstance(profile, TurnProfile) else await profile()
        if current.tools:
            current = replace(current, tools=[await tool.as_tool(ctx) for tool in current.tools])
        request = Request(
            await _messages(current, briefing, history),
            toolbox.offer(current),
            current.tool_choice,
            sampling=current.sampling,
        )
        reply = await ask_model(ctx, request, current.model, partial=current.partial)
        history.append(reply.message())
        if not reply.tool_calls:
            return TurnResult(Ending.ANSWERED, reply.text, reply, number)
        for seen in await _act(toolbox, reply, number, history):
            if seen.final:
                return TurnResult(
                    Ending.TERMINATED, reply.text if seen.value == "" else seen.value, reply, number
                )
        if number >= current.max_rounds:
            break
    return TurnResult(Ending.OUT_OF_ROUNDS, reply.text, reply, number)


async def _messages(profile: TurnProfile, briefing: Briefing, history: list[Message]) -> list[Message]:
    shown = await settle(profile.view(list(history))) if profile.view else history
    instructions = "\n\n".join(part for part in (profile.instructions, *briefing.notes) if part)
    return [*([system(instructions)] if instructions else []), *briefing.history, *shown]


async def _act(toolbox: Toolbox, reply: Reply, number: int, history: list[Message]) -> list[Observation]:
    """Run one reply's calls side by side."""
    results: list[Message] = [
        {"role": "tool", "tool_call_id": call.id, "content": UNFINISHED} for call in reply.tool_calls
    ]
    history.extend(results)

    async def one(index: int) -> Observation:
        seen = await toolbox.use(
            reply.tool_calls[index], f"{number}.{index}", cut=reply.finish_reason == "length"
        )
        results[index].update(showing({"content": seen.text}, seen.pictures))
        return seen

    return await together(*map(one, range(len(results))))

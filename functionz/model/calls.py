"""The one way to a model: within the budget, masked, journalled, counted and logged."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from functionz.core.context import Context
from functionz.core.errors import UnusableReply
from functionz.core.messages import Reply, Request, masked
from functionz.core.ports import ModelLike
from functionz.core.text import shorten


async def ask_model(
    ctx: Context, request: Request, model: ModelLike = None, *, partial: bool = False
) -> Reply:
    """One request to `model`, or to the context's, as a span whose `op` is "model".

    A filtered reply is an `UnusableReply`. So is text that was cut at the token limit, unless the caller
    says with `partial` that it looks at the `finish_reason`. A call that was cut is `malformed`.
    """
    chosen, run = ctx.model(model), ctx.run
    run.budget.check(run.root.model_calls, run.root.usage)
    logged, messages = masked(request.messages, run.mask)
    request = replace(request, messages=messages)
    sampling = {name: value for name, value in vars(request.sampling).items() if value not in (None, ())}
    asked = {"input": logged, "tools": [tool.name for tool in request.tools]}
    async with ctx.span(chosen.name, "model", op="model", sampling=sampling, **asked) as step:

        async def respond() -> dict[str, Any]:
            step.charge(calls=1)  # before the wait, so that parallel branches cannot all take the last call
            fresh = await chosen.respond(request, step.emit)
            step.charge(fresh.usage)
            # Raised in here, so that a resumed run asks again.
            if fresh.finish_reason == "content_filter":
                written = f" It wrote: {shorten(fresh.text, 200)!r}." if fresh.text else ""
                raise UnusableReply(
                    f"{chosen.name} refused, or its content filter stopped the reply.{written}",
                    hint="Reword the request.",
                    reply=fresh.text,
                )
            if fresh.finish_reason == "length" and not (partial or fresh.tool_calls):
                raise cut_short(chosen.name, fresh.text)
            return asdict(fresh)

        reply = Reply.from_dict(await step.effect(respond, asked, repeatable=True))
        step.note(result=reply.text, usage=reply.usage, finish_reason=reply.finish_reason)
        if reply.tool_calls:
            step.note(tool_calls=reply.tool_calls)
        return reply


def cut_short(speaker: str, text: str) -> UnusableReply:
    return UnusableReply(
        f"The reply of {speaker} was cut short at its token limit, after {text[-60:]!r}.",
        hint="Raise max_tokens (maxTokens in a config) or the model's context, or ask for less.",
        reply=text,
    )

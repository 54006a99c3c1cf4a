"""The one way to a model: within the budget, masked, journalled, counted and logged."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from functionz.core.context import Context
from functionz.core.messages import Reply, Request
from functionz.core.ports import ModelLike


async def ask_model(ctx: Context, request: Request, model: ModelLike = None) -> Reply:
    """One request to `model`, or to the context's, as a span whose `op` is "model"."""
    chosen, run = ctx.model(model), ctx.run
    run.budget.check(run.root.model_calls, run.root.usage)
    request = replace(request, messages=run.mask(list(request.messages)))
    sampling = {name: value for name, value in vars(request.sampling).items() if value not in (None, ())}
    asked = {"input": request.messages, "tools": [tool.name for tool in request.tools]}
    async with ctx.span(chosen.name, "model", op="model", sampling=sampling, **asked) as step:

        async def respond() -> dict[str, Any]:
            step.charge(calls=1)  # before the wait, so that parallel branches cannot all take the last call
            fresh = await chosen.respond(request, step.emit)
            step.charge(fresh.usage)
            return asdict(fresh)

        reply = Reply.from_dict(await step.effect(respond, asked, repeatable=True))
        step.note(result=reply.text, usage=reply.usage, finish_reason=reply.finish_reason)
        if reply.tool_calls:
            step.note(tool_calls=reply.tool_calls)
        return reply

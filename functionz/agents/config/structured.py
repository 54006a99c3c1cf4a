"""`outputSchema`: an agent whose result is data of a stated shape."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, dataclass
from typing import Any

from functionz.core.briefing import Briefing
from functionz.core.context import Context
from functionz.core.messages import Sampling, Schema, assistant, system, user
from functionz.core.ports import ModelLike
from functionz.core.prompts import prompt
from functionz.core.schemas import json_or, objections
from functionz.core.term import Term
from functionz.core.values import as_text, plain
from functionz.model.request_body import schema_in_words
from functionz.model.structured import ask_json

_FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")


@dataclass(frozen=True)
class Structured(Term):
    """Gives a value that fits `schema`, or raises `UnusableReply`.

    With no `agent`, the model answers in that shape. With one, the model is asked only to restate a result
    that does not fit, so no tool runs twice.
    """

    name: str
    schema: Schema
    agent: Term | None = None
    _: KW_ONLY
    prompt: str = ""
    description: str = ""
    model: ModelLike = None
    sampling: Sampling = Sampling()

    async def apply(self, x: Any, ctx: Context) -> Any:
        briefing = ctx.find(Briefing) or Briefing()
        # In words too: a server that enforces a schema may not show the model its descriptions.
        instructions = filter(None, (self.prompt, *briefing.notes, schema_in_words(self.schema)))
        messages = [system("\n\n".join(instructions)), *briefing.history, user(as_text(x))]
        if self.agent is not None:
            result = await ctx.call(self.agent, x)
            spelled = json_or(_FENCE.sub("", result), result) if isinstance(result, str) else result
            for value in (plain(spelled), plain(result)):
                if not objections(value, self.schema):
                    return value
            messages += [assistant(as_text(result).strip() or '""'), user(prompt("output_restate"))]
        return await ask_json(ctx, messages, self.schema, model=self.model, sampling=self.sampling)

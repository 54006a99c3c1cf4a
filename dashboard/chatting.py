"""One message of a chat, as a run. The conversation so far is part of its input, so the log is its store."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from functionz.agents.config.memory import ConversationId
from functionz.core import limits
from functionz.core.briefing import brief
from functionz.core.context import Context
from functionz.core.events import END, Event
from functionz.core.messages import Message, user
from functionz.core.term import Args, Ref, Term, resolved
from functionz.core.values import as_text
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import TurnProfile

_REMEMBERED = 40  # messages
_OBSERVATION_CHARS = 8000


@dataclass(frozen=True)
class Chat(Term):
    """Takes a message and gives the reply: of a stored agent, or of the model with some functions to call."""

    functions: Sequence[str] = ()
    agent: str | None = None
    history: Sequence[Message] = ()
    name = "chat"

    @classmethod
    def after(cls, root: Event) -> Chat:
        """The chat that goes on from a logged one. A message that got no reply is left out."""
        chat = cls(root.get("functions", ()), root.get("agent"), root.get("history", ()))
        if root.kind != END:
            return chat
        reply = {"role": "assistant", "content": as_text(root.get("result"))}
        return replace(chat, history=[*chat.history, user(root["input"]), reply][-_REMEMBERED:])

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "chat", "input": x, **vars(self)}

    async def apply(self, x: str, ctx: Context) -> Any:
        limits.check("The message", len(x), limits.REQUEST_CHARS, "characters")
        if self.agent:
            # Or an agent's memory would add other chats to it.
            ctx = ctx.providing(ConversationId(ctx.run_id))
            return await brief(ctx, history=self.history).invoke(self.agent, Args((x,)))
        profile = TurnProfile(
            tools=[resolved(Ref(name), ctx) for name in self.functions], observation_chars=_OBSERVATION_CHARS
        )
        return (await take_turn(ctx, [*self.history, user(x)], profile)).answer()

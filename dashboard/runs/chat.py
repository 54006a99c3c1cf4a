"""One message of a chat, as a run. The conversation so far is part of its input, so the log is its store."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from functionz.agents.config.memory import ConversationId
from functionz.builder.request.attachments import read_grants
from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.briefing import brief
from functionz.core.context import Context
from functionz.core.events import END, Event
from functionz.core.messages import Message, user
from functionz.core.prompts import prompt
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
    first: str | None = None
    """The run of the chat's first message, unless this is that one."""
    files: Sequence[str] = ()
    """Those that come with this message."""
    earlier_files: Sequence[str] = ()
    name = "chat"

    @classmethod
    def of(cls, root: Event) -> Chat:
        """As it was for a logged message."""
        logged = {item.name: root[item.name] for item in fields(cls) if item.name in root}
        return cls(**logged, first=root.get("chat"))

    @classmethod
    def after(cls, root: Event) -> Chat:
        """The chat that goes on from a logged message. One that got no reply is left out."""
        chat = cls.of(root)
        if root.kind != END:
            return replace(chat, files=())
        reply = {"role": "assistant", "content": as_text(root.get("result"))}
        history = [*chat.history, user(chat.message(root["input"])), reply][-_REMEMBERED:]
        return replace(chat, history=history, files=(), earlier_files=[*chat.earlier_files, *chat.files])

    def message(self, text: str) -> str:
        return prompt("chat_files", text=text, files="\n".join(self.files)) if self.files else text

    def span_data(self, x: Any) -> dict[str, Any]:
        own = {key: value for key, value in vars(self).items() if key != "first"}
        return {"op": "chat", "input": x, "chat": self.first, **own}

    async def apply(self, x: str, ctx: Context) -> Any:
        limits.check("The message", len(x), limits.REQUEST_CHARS, "characters")
        x = self.message(x)
        if files := [*self.earlier_files, *self.files]:
            ctx = ctx.lending(await in_thread(read_grants, files))
        if self.agent:
            # Or an agent's memory would add other chats to it.
            ctx = ctx.providing(ConversationId(ctx.run_id))
            return await brief(ctx, history=self.history).invoke(self.agent, Args((x,)))
        profile = TurnProfile(
            tools=[resolved(Ref(name), ctx) for name in self.functions], observation_chars=_OBSERVATION_CHARS
        )
        return (await take_turn(ctx, [*self.history, user(x)], profile)).answer()

"""The gate's "ask" during one tool call, answered by the client's user."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from functionz.core.errors import Denied
from functionz.core.events import Event
from functionz.core.gate import Decision
from functionz.core.masking import Masker
from functionz.core.messages import ToolCall
from functionz.core.text import printable, shorten
from functionz.core.values import as_text
from functionz.servers.mcp_questions import ClientLine

_SHOWN_CHARS = 2000
_MODEL_CALLS = ("call:ask_each", "call:gpt_call")


@dataclass
class Consent:
    line: ClientLine
    tool: str
    arguments: Mapping[str, Any]
    masker: Callable[[], Masker]
    is_local: bool
    """On HTTP, whoever answers is not the library's owner, and cannot open this machine."""
    answers: dict[str, bool] = field(default_factory=dict)
    """By grant or download. Each lasts for the call."""
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    @property
    def declined(self) -> list[str]:
        return [grant for grant, allowed in self.answers.items() if not allowed]

    async def confirm(self, call: ToolCall, decision: Decision) -> bool:
        grant = str(decision.details.get("grant", ""))
        if not self._may_ask(grant):
            return False
        if not grant:
            shown = self._shown(call.name, call.arguments)
            return await self._agrees(f"Allow this call? {decision.reason}\n\n{shown}")
        return await self._once(grant, self._question(grant))

    def before_download(self, event: Event) -> None:
        """A sink. The model announces a download from a thread of its own, which can wait for the answer."""
        if event.kind != "notice" or "download" not in event:
            return
        question = self._once(event["message"], f"Download a model?\n{event['message']}")
        if not asyncio.run_coroutine_threadsafe(question, self._loop).result():
            raise Denied(f"This needs a model, and none was downloaded. {event['message']}", download=True)

    def _may_ask(self, grant: str) -> bool:
        kind = grant.partition(":")[0]
        return self.line.has_user and (kind == "package" or (self.is_local and kind != "secret"))

    def _question(self, grant: str) -> str:
        kind, _, target = grant.partition(":")
        wishes = {
            "read": f"read {target}",
            "write": f"change {target}",
            "host": f"connect to {target}",
            "call": f"call {target}, which acts outside the sandbox",
            "package": f"install the Python package {target}, for use in the sandbox",
        }
        kept = self.tool == "ask" or (self.tool == "save_function" and kind == "package")
        scope = "this call, and for a function that it stores" if kept else "this call"
        wish = wishes.get(kind, f"use {grant}")
        if grant in _MODEL_CALLS:
            wish = f"send data to its model, through {target}"
        return f"Allow functionz to {wish}? It is for {scope}.\n\n{self._shown(self.tool, self.arguments)}"

    def _shown(self, tool: str, arguments: Mapping[str, Any]) -> str:
        lines = [tool, *(f"{name}: {as_text(value)}" for name, value in arguments.items())]
        return shorten(self.masker()("\n".join(lines)), _SHOWN_CHARS)

    async def _once(self, subject: str, message: str) -> bool:
        async with self._turn:
            if subject not in self.answers:
                self.answers[subject] = await self._agrees(message)
        return self.answers[subject]

    async def _agrees(self, message: str) -> bool:
        return await self.line.agrees(printable(self.masker()(message)))

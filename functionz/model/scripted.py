"""A model that says what a test tells it to."""

from __future__ import annotations

import json
import re
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from functionz.core.blocking import call_user
from functionz.core.errors import ConfigError, ModelError
from functionz.core.messages import Reply, Request, ToolCall, Usage
from functionz.core.ports import Emit
from functionz.core.text import shorten
from functionz.model.usage import estimate_usage

Line = str | Reply | ToolCall | Sequence[ToolCall] | Mapping[str, Any] | BaseException | type[BaseException]
Script = Line | Callable[[Request], Line | Awaitable[Line]]

_WORD = re.compile(r"\s*\S+|\s+")


class ScriptedModel:
    """Gives `replies` in order, one a request: `Functionz(model=ScriptedModel("Paris"))`.

    A reply is text, a `Reply`, a `ToolCall` or a list of them, a dict (sent as JSON text), an exception to
    raise, or a plain or async function of the `Request` that gives one of those. `default` serves once the
    script has run out; without it, that is a `ModelError`. `requests` holds all that it was asked.
    """

    def __init__(self, *replies: Script, default: Script | None = None, name: str = "scripted/model") -> None:
        self.name = name
        self.default = default
        self.requests: list[Request] = []
        self._replies = deque(replies)
        self._lock = threading.Lock()

    def add(self, *replies: Script) -> ScriptedModel:
        """Put more replies at the end of the script."""
        with self._lock:
            self._replies.extend(replies)
        return self

    @property
    def remaining(self) -> int:
        """How many replies have not been asked for."""
        return len(self._replies)

    async def respond(self, request: Request, emit: Emit) -> Reply:
        with self._lock:
            self.requests.append(replace(request, messages=[dict(message) for message in request.messages]))
            number = len(self.requests)
            script = self._replies.popleft() if self._replies else self.default
        if script is None:
            last = request.messages[-1].get("content") if request.messages else None
            raise ModelError(
                f"The scripted model has no reply for request {number}: {shorten(repr(last), 500)}.",
                hint="Add one with .add(...), or give it default=.",
            )
        is_function = callable(script) and not isinstance(script, type)
        reply = _as_reply(await call_user(script, request) if is_function else script)  # type: ignore[arg-type]
        for kind, text in (("reasoning", reply.reasoning), ("text", reply.text)):
            for word in _WORD.findall(text):
                emit(kind, delta=word)
        calls = (
            replace(call, id=call.id or f"call_{number}_{place}")
            for place, call in enumerate(reply.tool_calls, 1)
        )
        usage = estimate_usage(request, reply) if reply.usage == Usage() else reply.usage
        return replace(reply, tool_calls=tuple(calls), usage=usage)


def _as_reply(line: object) -> Reply:
    if isinstance(line, BaseException) or (isinstance(line, type) and issubclass(line, BaseException)):
        raise line
    if isinstance(line, Reply):
        return line
    if isinstance(line, str):
        return Reply(line)
    if isinstance(line, Mapping):
        return Reply(json.dumps(dict(line), ensure_ascii=False))
    calls = tuple(line) if isinstance(line, Sequence) else (line,)
    if not all(isinstance(call, ToolCall) for call in calls):
        raise ConfigError(
            f"A scripted reply cannot be {shorten(repr(line), 80)}.",
            hint="Give text, a dict, a Reply, a ToolCall or a list of them, an exception or a function.",
        )
    return Reply(tool_calls=calls, finish_reason="tool_calls")

"""Where a profile's hooks can send things: a port for developers, one for users, one for programs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from functionz.core.messages import ToolCall


def _discard(event: dict[str, Any]) -> None:
    pass


@dataclass(frozen=True)
class Handler:
    """Methods shaped like the hooks. Each gives `sink`, plain or async, a dict whose `type` names it."""

    sink: Callable[[dict[str, Any]], object] = _discard

    def prompt(self, prompt: str) -> object:
        return self._send("prompt", text=str(prompt))

    def response(self, text: str) -> object:
        return self._send("response", text=str(text))

    def tool_call(self, call: ToolCall) -> object:
        return self._send("tool_call", name=call.name, arguments=dict(call.arguments))

    def tool_output(self, call: ToolCall, output: str) -> object:
        return self._send("tool_output", name=call.name, output=output)

    def response_stream(self, chunk: str) -> object:
        return self._send("response_stream", chunk=chunk)

    def reasoning_stream(self, chunk: str) -> object:
        return self._send("reasoning_stream", chunk=chunk)

    def activate(self) -> object:
        return self._send("activate")

    def deactivate(self) -> object:
        return self._send("deactivate")

    def _send(self, kind: str, **facts: Any) -> object:
        return self.sink({"type": kind, **facts})


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """Three handlers, by audience. One that is not given discards what it gets."""

    log: Handler = Handler()
    stream: Handler = Handler()
    output: Handler = Handler()


_runtime: ContextVar[Runtime] = ContextVar("runtime", default=Runtime())  # noqa: B039 - frozen


def current_runtime() -> Runtime:
    """The innermost `use_runtime`, or else one that discards everything."""
    return _runtime.get()


@contextmanager
def use_runtime(runtime: Runtime) -> Iterator[Runtime]:
    """Make `runtime` the `session.runtime` of whatever runs in the block, in this task alone."""
    token = _runtime.set(runtime)
    try:
        yield runtime
    finally:
        _runtime.reset(token)

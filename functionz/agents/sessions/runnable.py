"""What sessions and groups share: text in, a `Response` out, and what they hand down to whatever they run."""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from functionz.agents.sessions.llm_config import AnyConfig, serving
from functionz.agents.sessions.scope import calling_context
from functionz.agents.sessions.tools import StateLock
from functionz.agents.sessions.tracing import Trace
from functionz.core.context import Context
from functionz.core.errors import ConfigError, FunctionzError, explain
from functionz.core.messages import Usage
from functionz.core.ports import Library
from functionz.core.term import Term


class Prompt(str):
    """Text with `metadata` for hooks to read. Pictures among the `attachments` go to the model."""

    metadata: dict[str, Any]
    attachments: tuple[Any, ...]

    def __new__(
        cls, text: str, *, metadata: Mapping[str, Any] | None = None, attachments: Iterable[Any] = ()
    ) -> Self:
        self = super().__new__(cls, text)
        self.metadata, self.attachments = dict(metadata or {}), tuple(attachments)
        return self


class Response(str):
    """An answer. `usage` covers every request behind it; `run_id` finds it in the library's log."""

    usage: Usage
    finish_reason: str
    run_id: str

    def __new__(
        cls, text: str, *, usage: Usage = Usage(), finish_reason: str = "stop", run_id: str = ""
    ) -> Self:
        self = super().__new__(cls, text)
        self.usage, self.finish_reason, self.run_id = usage, finish_reason, run_id
        return self


@dataclass(frozen=True)
class Inherited:
    """In the environment: what a session with none of its own takes from the group or session around it."""

    llm_config: AnyConfig = None
    trace: Trace | None = None
    detailed: bool = False
    """Whether anyone will read a snapshot of each request, which takes time to make."""


@dataclass(frozen=True)
class Outermost:
    """In the environment: the span whose `Response` the program itself gets, with its `finish_reason`."""

    path: str | None = ""


class Runnable(Term):
    """A session or a group. It is a term, so it can be a step, a branch or another agent's tool."""

    def __init__(self) -> None:
        self.name = ""
        self.description = ""
        self._objects: dict[type, object] = {}
        self._context: Context | None = None

    def named(self, name: str, description: str = "") -> Self:
        """Its name in traces and, with `description`, how a model is offered it as a tool."""
        self.name, self.description = name, description
        return self

    def environment(self, *objects: object) -> Self:
        """Share objects, one a type, with all that runs inside. They beat those from further out."""
        for item in objects:
            if isinstance(item, type):
                raise ConfigError(f"The environment takes an instance: {item.__name__}().")
            self._objects[type(item)] = item
        return self

    def within(self, place: Library | Context) -> Self:
        """Start its runs in this library, or from a `Context` that sets a budget, grants or `confirm`."""
        self._context = place if isinstance(place, Context) else Context(place, trace=False)
        return self.bound_to(self._context.library)

    async def run(self, input: str) -> Response:
        """Answer `input`. Called from a session's hook or tool, this is part of that session's run."""
        response: Response = await self._caller().call(self, input)
        return response

    async def apply(self, x: Any, ctx: Context) -> Response:
        ctx = self._prepared(ctx)
        try:
            return await self._answer(x, ctx.using(serving(self._own().llm_config, None, ctx.host.settings)))
        except Exception as error:
            ctx.emit("milestone", type="error", source=self.label, error=error_facts(error))
            raise

    @abstractmethod
    async def _answer(self, x: Any, ctx: Context) -> Response: ...

    @abstractmethod
    def _own(self) -> Inherited: ...

    def _caller(self) -> Context:
        return calling_context(self._context)

    def _prepared(self, ctx: Context) -> Context:
        own, outer = self._own(), ctx.find(Inherited) or Inherited()
        if (library := self.own_library) is not None:
            ctx = ctx.within(library)
        trace, path = own.trace or outer.trace, ctx.path
        detailed = outer.detailed or (trace is not None and trace.level == "debug")
        handed_down = Inherited(own.llm_config or outer.llm_config, trace, detailed)
        ctx = ctx.providing(*self._objects.values(), handed_down, ctx.find(StateLock) or StateLock())
        if trace is not None:  # its own events alone, since a member may have a trace of its own
            ctx = ctx.watched_by(lambda event: trace(event) if event.path == path else None)
        return ctx


def checked_trace(trace: object) -> Trace | None:
    if trace is None or isinstance(trace, Trace):
        return trace
    raise ConfigError(f"A trace cannot be {trace!r:.80}.", hint="Wrap sinks in one: Trace(console).")


def error_facts(error: Exception) -> dict[str, Any]:
    """Any exception in the shape of `FunctionzError.to_dict`."""
    return (error if isinstance(error, FunctionzError) else FunctionzError(explain(error))).to_dict()


def elapsed_ms(began: float) -> float:
    """Since `began`, a reading of `time.perf_counter`."""
    return round((time.perf_counter() - began) * 1000, 1)

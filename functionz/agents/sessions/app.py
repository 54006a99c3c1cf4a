"""`App`: the shell that joins a session or a group to the outside world."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from functionz.agents.sessions.instructions import evaluating
from functionz.agents.sessions.runnable import (
    Inherited,
    Outermost,
    Response,
    Runnable,
    elapsed_ms,
    error_facts,
)
from functionz.agents.sessions.runtime import Handler, Runtime, use_runtime
from functionz.agents.sessions.scope import calling_context, entered, run_scope
from functionz.agents.sessions.streams import Deltas, Feed
from functionz.agents.sessions.tracing import Trace
from functionz.core.blocking import settle
from functionz.core.context import Context
from functionz.core.errors import ResolveError, explain
from functionz.core.events import Sink
from functionz.core.term import Term
from functionz.core.values import as_text, plain

Json = dict[str, Any]
Port = Callable[[Json], object]

_PROGRESS = {"group_start", "group_end", "member_start", "member_end", "iteration", "activate", "deactivate"}


class App(ABC):
    """Subclass it and write `body`. Each call builds its own body, runtime and run, so calls share nothing.

    The `on_*` methods may be plain or async.
    """

    log_level = "info"
    """Which trace events reach `on_log` and the envelope."""

    @abstractmethod
    def body(self) -> Term:
        """A new session or group, or any other term."""

    def on_log(self, event: Json) -> Any:  # noqa: B027 - optional
        """Gets the trace's events, and what profiles send to `session.runtime.log`."""

    def on_stream(self, event: Json) -> Any:  # noqa: B027
        """Gets what profiles send to `session.runtime.stream`."""

    def on_output(self, event: Json) -> Any:  # noqa: B027
        """Gets what profiles send to `session.runtime.output`."""

    async def run(self, input: str) -> Json:
        """The envelope, as JSON: `run_id`, `output`, `usage`, `finish_reason`, `elapsed_ms`, `events`."""
        call = _Call(self, input, live=False)
        async with aclosing(call.events()) as events:
            async for _ in events:
                pass
        return {**call.result, "events": call.logged}

    async def stream(self, input: str) -> AsyncGenerator[Json, None]:
        """Events for a front end, by `type`: text, reasoning, tool_call, tool_output and progress.

        The last is done or error. Only a body that is one agent streams text and reasoning.
        """
        call = _Call(self, input, live=True)
        try:
            async with aclosing(call.events()) as events:
                async for event in events:
                    yield event
        except Exception as error:
            facts = {"message": explain(error), "error": error_facts(error)}
            yield {"type": "error", "run_id": call.run_id, **plain(call.mask(facts))}
        else:
            yield {"type": "done", **call.result}


class _Call:
    """One call of an app. Whatever happens in its run is queued, then delivered in the caller's task."""

    def __init__(self, app: App, input: str, *, live: bool) -> None:
        self.run_id = ""
        self.result: Json = {}
        self.logged: list[Json] = []
        self.mask: Callable[[Any], Any] = plain
        self._app = app
        self._input = input
        self._live = live
        self._feed: Feed[tuple[Port | None, Json]] = Feed()

    async def events(self) -> AsyncGenerator[Json, None]:
        """Run, serve the app's ports, and yield what is meant for a front end."""
        async with aclosing(self._feed.during(self._work())) as items:
            async for port, event in items:
                if port is None:
                    yield {**event, "run_id": self.run_id}
                else:
                    await settle(port(event))

    async def _work(self) -> None:
        app, began = self._app, time.perf_counter()
        runtime = Runtime(
            log=Handler(self._to(self._log)),
            stream=Handler(self._to(app.on_stream)),
            output=Handler(self._to(app.on_output)),
        )
        with use_runtime(runtime):
            body = self._body()
            caller = body._caller() if isinstance(body, Runnable) else calling_context()
            async with caller.span(type(app).__name__, op="app", input=self._input) as ctx:
                self.run_id, self.mask = ctx.run_id, ctx.run.mask
                with run_scope(ctx.run_id), entered(ctx := self._watched(ctx)):
                    output = await self._answer(body, ctx)
                ctx.note(result=output)
        self.result = {
            "run_id": self.run_id,
            "output": as_text(output),
            "usage": ctx.usage.to_dict(),
            "finish_reason": output.finish_reason if isinstance(output, Response) else "stop",
            "elapsed_ms": elapsed_ms(began),
        }

    def _body(self) -> Term:
        with evaluating(self._app):
            body = self._app.body()
        if not isinstance(body, Term):
            raise ResolveError(
                f"{type(self._app).__name__}.body gave {body!r:.80}.", hint="Return a session or a group."
            )
        return body

    def _watched(self, ctx: Context) -> Context:
        sinks: list[Sink] = [Trace(self._to(self._log), level=self._app.log_level)]
        if self._live:
            sinks.append(Trace(self._show, level="debug"))
        if self._app.log_level == "debug":
            ctx = ctx.providing(replace(ctx.find(Inherited) or Inherited(), detailed=True))
        return ctx.watched_by(*sinks)

    async def _answer(self, body: Term, ctx: Context) -> Any:
        async with ctx.span(body.label, **body.span_data(self._input)) as step:
            sinks = [Deltas(step.path, self._say)] if self._live else []
            output = await body.apply(self._input, step.watched_by(*sinks).providing(Outermost(step.path)))
            step.note(result=output)
            return output

    def _to(self, port: Port) -> Port:
        return lambda event: self._feed.put((port, event))

    def _log(self, event: Json) -> object:
        self.logged.append(event := {"run_id": self.run_id, **plain(event)})
        return self._app.on_log(event)

    def _say(self, kind: str, delta: str) -> None:
        self._feed.put((None, {"type": kind, "chunk": delta}))

    def _show(self, event: Json) -> None:
        shown = {key: value for key, value in event.items() if key not in ("level", "ts")}
        if event["type"] in _PROGRESS:
            self._feed.put((None, {**shown, "type": "progress", "phase": event["type"]}))
        elif event["type"] in ("tool_call", "tool_output"):
            self._feed.put((None, shown))

"""Starting, approving and cancelling runs. Whatever the pages or REST run goes through here."""

from __future__ import annotations

import asyncio
import concurrent.futures
import itertools
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from functionz.builder.request.attachments import read_grants
from functionz.core.blocking import background_loop
from functionz.core.context import Caller, Context
from functionz.core.errors import Conflict, ErrorCode, FunctionzError
from functionz.core.events import START, Event
from functionz.core.gate import Decision
from functionz.core.messages import ToolCall
from functionz.core.run import new_run_id
from functionz.core.term import Term
from functionz.dashboard.visitors import Visitor
from functionz.library import Functionz
from functionz.library.asking import File
from functionz.library.queue.client import QueuedRun
from functionz.library.queue.jobs import unfinished
from functionz.sandbox.allowances import Strict

_MOST_RUNS = 256
_APPROVAL_SECONDS = 1800
_CLEANUP_SECONDS = 5
_REMEDY = "It needs {grant}. Run it from the dashboard, which asks you, or from the command line."


class Busy(FunctionzError):
    code = ErrorCode.BUDGET_SPENT


@dataclass(frozen=True)
class Approval:
    """A question that the gate has put, and that a run is waiting on."""

    number: int
    call: ToolCall
    decision: Decision
    input: Any
    """What the call was given, so that the user knows what they allow."""
    answer: concurrent.futures.Future[bool] = field(default_factory=concurrent.futures.Future)


class LiveRun:
    """A run that this process is executing. Unlike the log, it has streamed text and open approvals."""

    ctx: Context

    def __init__(self) -> None:
        self.id = new_run_id()
        self.events: list[Event] = []
        self.approvals: dict[int, Approval] = {}
        self.task: concurrent.futures.Future[Any] = concurrent.futures.Future()
        self._numbers = itertools.count(1)
        self._changed = threading.Condition()
        self._finished = threading.Event()

    def __call__(self, event: Event) -> None:
        with self._changed:
            self.events.append(event)
            self._changed.notify_all()

    def wait_for_more(self, seen: int, seconds: float | None) -> None:
        """Return once there are more than `seen` events, the run is over, or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: len(self.events) > seen or self._finished.is_set(), seconds)

    def wait(self, seconds: float | None) -> None:
        """Return once the run is over and logged, or the time is up."""
        self._finished.wait(seconds)

    def result(self) -> Any:
        """Wait for the value, or raise what the run raised."""
        try:
            return self.task.result()
        except concurrent.futures.CancelledError:
            raise Conflict("The run was cancelled.", code=ErrorCode.CANCELLED) from None

    async def confirm(self, call: ToolCall, decision: Decision) -> bool:
        approval = Approval(next(self._numbers), call, decision, call.arguments or self._inputs_of(call.name))
        self.approvals[approval.number] = approval
        self(Event("approval", self.id, "", call.name, time.time(), {"reason": decision.reason}))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(approval.answer), _APPROVAL_SECONDS)
        except TimeoutError:
            return False
        finally:
            self.approvals.pop(approval.number, None)

    def _inputs_of(self, name: str) -> Any:
        """The gate names only the function. Where several calls of it are open, any may be the one asking."""
        spans = {event.path: event for event in self.events if event.is_span and event.name == name}
        inputs = [span.get("input") for span in spans.values() if span.kind == START]
        return inputs[0] if len(inputs) == 1 else inputs

    def finish(self) -> None:
        with self._changed:
            self._finished.set()
            self._changed.notify_all()


class Launcher:
    """Runs terms on the background loop as a remote caller, whom the gate refuses host functions."""

    def __init__(self, library: Functionz) -> None:
        self._library = library
        self._live: dict[str, LiveRun] = {}

    def live(self, run_id: str) -> LiveRun | None:
        """`None` for a run that is over, or that another process is executing: read those from the log."""
        return self._live.get(run_id)

    def launch(
        self, term: Term, x: Any, *, files: Sequence[str] = (), attended: bool = False, strict: bool = False
    ) -> LiveRun:
        """Begin a run that is lent `files`. Only an `attended` one has a person to approve anything more."""
        if len(self._live) >= _MOST_RUNS:
            raise Busy(f"{_MOST_RUNS} runs are under way here.", hint="Wait for some, or cancel some.")
        run, visitor = LiveRun(), Visitor.current()
        ctx = run.ctx = Context(
            self._library,
            caller=Caller("the dashboard" if attended else "a REST client", remedy=_REMEDY, kind="remote"),
            confirm=run.confirm if attended else None,
            grants=read_grants(files) if files else None,
            sinks=[run],
            environment=[*[Strict()] * strict, *visitor.environment()],
            run_id=run.id,
            trace=False,
        )

        async def work() -> Any:
            try:
                return await ctx.call(term, x)
            finally:
                del self._live[run.id]
                run.finish()

        visitor.owns(run.id)
        self._live[run.id] = run
        run.task = asyncio.run_coroutine_threadsafe(work(), background_loop())
        return run

    def start(self, term: Term, x: Any, *, patience: float = 0, **how: Any) -> str:
        """`launch`, and give the run's id once the log has it. A run shorter than `patience` is then over."""
        run = self.launch(term, x, **how)
        run.wait_for_more(0, None)
        if not run.events:
            run.result()  # it failed before it began, and this says why
        run.wait(patience)
        self._library.host.log.drain()
        return run.id

    def enqueue(self, term: Term, x: Any, files: Iterable[File] = (), *, strict: bool = False) -> QueuedRun:
        """Hand a run to the workers, where nobody can approve anything."""
        caller = Caller("a queued run", remedy=_REMEDY, kind="remote")
        visitor = Visitor.current()
        run = self._library.queue.submit(
            term, x, files=files, caller=caller, strict=strict, conversation=visitor.conversation
        )
        visitor.owns(run.id)
        return run

    def stage(self, run_id: str) -> str | None:
        """`queued` or `running` for a run that is on the queue, whatever its log says between two workers."""
        return unfinished(self._library.host.database, [run_id]).get(run_id) if run_id.isprintable() else None

    def cancel(self, run_id: str) -> None:
        if (run := self.live(run_id)) is None:
            if self.stage(run_id):
                return self._library.queue.get(run_id).cancel()
            if self._library.host.runs.abandon(run_id):
                return None
            if (status := self._library.host.runs.get(run_id).status) == "running":
                raise Conflict("This server did not start that run.", hint="Stop it where it was started.")
            raise Conflict(f"The run is over: it ended as {status}.")
        run.task.cancel()
        run.wait(_CLEANUP_SECONDS)

    def answer(self, run_id: str, number: int, allowed: bool) -> None:
        """Give the user's word on an approval."""
        run = self.live(run_id)
        approval = run.approvals.pop(number, None) if run else None
        if approval is None or not approval.answer.set_running_or_notify_cancel():
            raise Conflict("The run is no longer waiting for that answer.")
        approval.answer.set_result(allowed)

    def stop(self) -> None:
        """Cancel every run, so that none is left in the log as running."""
        runs = list(self._live.values())
        for run in runs:
            run.task.cancel()
        deadline = time.monotonic() + _CLEANUP_SECONDS
        for run in runs:
            run.wait(max(0, deadline - time.monotonic()))

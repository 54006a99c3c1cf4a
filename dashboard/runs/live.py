"""A run that this process is executing, and the questions that it is waiting on."""

from __future__ import annotations

import asyncio
import concurrent.futures
import itertools
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from functionz.core.context import Context
from functionz.core.errors import Conflict, ErrorCode
from functionz.core.events import START, Event
from functionz.core.gate import Decision
from functionz.core.messages import ToolCall

_APPROVAL_SECONDS = 1800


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
    """Unlike the log, it has streamed text and open approvals."""

    ctx: Context

    def __init__(self, run_id: str) -> None:
        self.id = run_id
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

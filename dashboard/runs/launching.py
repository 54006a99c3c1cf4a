"""Starting, approving and cancelling runs. Whatever the pages or REST run goes through here."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from functionz.builder.request.attachments import read_grants
from functionz.core.blocking import background_loop
from functionz.core.context import Caller, Context
from functionz.core.errors import Conflict, ErrorCode, FunctionzError, explain
from functionz.core.run import new_run_id
from functionz.core.term import Term
from functionz.dashboard.guards.visitors import Visitor
from functionz.dashboard.runs.live import LiveRun
from functionz.library import Functionz
from functionz.library.asking import File
from functionz.library.queue.client import QueuedRun
from functionz.library.queue.jobs import unfinished
from functionz.library.resuming import resume_run
from functionz.routines.ticking import see_through
from functionz.sandbox.allowances import Strict

_MOST_RUNS = 256
_CLEANUP_SECONDS = 5
_ROUTINE_PATIENCE = 1.0  # seconds. A quick routine's page comes with its result
_REMEDY = "It needs {grant}, which the dashboard asks you for when you run it there, and not on a worker."


class Busy(FunctionzError):
    code = ErrorCode.BUDGET_SPENT


class Launcher:
    """Runs terms on the background loop as a remote caller, whom the gate refuses host functions."""

    def __init__(self, library: Functionz) -> None:
        self._library = library
        self._live: dict[str, LiveRun] = {}
        self._routines: list[threading.Thread] = []

    def live(self, run_id: str) -> LiveRun | None:
        """`None` for a run that is over, or that another process is executing: read those from the log."""
        return self._live.get(run_id)

    def launch(
        self, term: Term, x: Any, *, files: Sequence[str] = (), attended: bool = False, strict: bool = False
    ) -> LiveRun:
        """Begin a run that is lent `files`. Only an `attended` one has a person to approve anything more."""
        run, visitor = LiveRun(new_run_id()), Visitor.current()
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
        visitor.owns(run.id)
        return self._begin(run, lambda: ctx.call(term, x))

    def start(self, term: Term, x: Any, *, patience: float = 0, **how: Any) -> str:
        """`launch`, and give the run's id once the log has it. A run shorter than `patience` is then over."""
        return self._logged(self.launch(term, x, **how), patience)

    def resume(self, run_id: str) -> None:
        """Go on with an interrupted run from its journal, with a person there to approve things."""
        if self.live(run_id) or self._library.host.runs.get(run_id).status != "interrupted":
            raise Conflict("That run is not interrupted.")
        run = LiveRun(run_id)
        how: dict[str, Any] = {"sinks": [run], "confirm": run.confirm}
        self._logged(self._begin(run, lambda: resume_run(self._library, run_id, **how)), 0)

    def see_through(self, routine: str) -> None:
        """Work what a routine has claimed. That goes on after this returns, if it takes long."""

        def work() -> None:
            try:
                see_through(self._library, routine)
            except Exception as error:  # what is claimed stays so, for the next tick
                logging.getLogger("functionz").warning("%s is held up: %s", routine, explain(error))

        thread = threading.Thread(target=work, name="functionz-routine", daemon=True)
        thread.start()
        self._routines = [*filter(threading.Thread.is_alive, self._routines), thread]
        thread.join(_ROUTINE_PATIENCE)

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
        for thread in self._routines:
            thread.join(max(0, deadline - time.monotonic()))

    def _begin(self, run: LiveRun, action: Callable[[], Awaitable[Any]]) -> LiveRun:
        if len(self._live) >= _MOST_RUNS:
            raise Busy(f"{_MOST_RUNS} runs are under way here.", hint="Wait for some, or cancel some.")

        async def work() -> Any:
            try:
                return await action()
            finally:
                del self._live[run.id]
                run.finish()

        if self._live.setdefault(run.id, run) is not run:
            raise Conflict("That run is under way already.")
        run.task = asyncio.run_coroutine_threadsafe(work(), background_loop())
        return run

    def _logged(self, run: LiveRun, patience: float) -> str:
        run.wait_for_more(0, None)
        if not run.events:
            run.result()  # it failed before it began, and this says why
        run.wait(patience)
        self._library.host.log.drain()
        return run.id

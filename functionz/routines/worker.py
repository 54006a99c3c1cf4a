"""A worker: takes jobs from Procrastinate, and goes on with each one's run from its journal."""

from __future__ import annotations

import asyncio
import logging
import math
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from functionz.core.blocking import in_thread
from functionz.core.errors import FunctionzError, StorageError, explain
from functionz.core.events import Event
from functionz.core.journal import CannotResume, Journal
from functionz.core.text import shorten
from functionz.library.queue.client import OUTAGE_SECONDS
from functionz.library.queue.jobs import QUEUE, ROUTINES, TASK, Order, takeover_seconds
from functionz.library.resuming import resume_run
from functionz.registry.execution import Allowance, Strict
from functionz.routines.working import work_queued
from functionz.storage.journal import JournalStore

if TYPE_CHECKING:
    import procrastinate
    from procrastinate.worker import Worker as Fetcher

    from functionz.library import Functionz

MOST_SETBACKS = 5
_BEATS = 6  # in the time after which a silent worker is taken for dead
_FORGET_SECONDS = 86_400
_POLL_SECONDS = 1  # for a notification that was missed, or that a pooler cannot pass on

logger = logging.getLogger("functionz")


class Worker:
    """`await run()` until `drain()`. `say` gets a line for each thing that an operator would want to know.

    With `routines_only` it is a guest in a process that has other work, and leaves that one's settings alone.
    """

    def __init__(
        self,
        library: Functionz,
        concurrency: int = 4,
        say: Callable[[str], None] = logger.info,
        *,
        routines_only: bool = False,
    ) -> None:
        self._library, self._concurrency, self._say = library, concurrency, say
        self._jobs = library.queue.jobs
        self._database = library.host.database
        self._queues = [ROUTINES] if routines_only else [QUEUE, ROUTINES]
        if not routines_only:
            self._database.patience = OUTAGE_SECONDS
            library.host.log.durable = True  # or a crash could leave a finished run listed as running
        self._silence = takeover_seconds(library.host.settings)
        self._running: dict[int, asyncio.Task[object]] = {}
        self._fetcher: Fetcher | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._draining = False

    async def run(self, *, until_empty: bool = False) -> None:
        if sys.platform == "win32":
            running = asyncio.run_coroutine_threadsafe(self._run(until_empty), _selector_loop())
            await asyncio.wrap_future(running)
        else:
            await self._run(until_empty)

    async def _run(self, until_empty: bool) -> None:
        from procrastinate import App
        from procrastinate.exceptions import ConnectorException
        from procrastinate.worker import Worker as Fetcher

        from functionz.library.queue.connector import PatientConnector

        self._loop = asyncio.get_running_loop()
        connector = await in_thread(PatientConnector, self._database)
        app = App(connector=connector)
        app.task(name=TASK, queue=QUEUE, pass_context=True)(self._take)
        self._fetcher = Fetcher(
            app,
            self._queues,
            concurrency=self._concurrency,
            wait=not until_empty,
            listen_notify=not connector.pooled,
            fetch_job_polling_interval=_POLL_SECONDS,
            abort_job_polling_interval=_POLL_SECONDS,
            delete_jobs="always",
            install_signal_handlers=False,
            update_heartbeat_interval=_FORGET_SECONDS,
            stalled_worker_timeout=_FORGET_SECONDS,
        )
        ended = threading.Event()
        threading.Thread(target=self._keep_watch, args=[ended], name="functionz-watch", daemon=True).start()
        try:
            async with app.open_async():
                self._say(f"Taking runs from {self._database.location}, {self._concurrency} at a time.")
                if not self._draining:
                    await self._fetcher.run()
        except ConnectorException as error:
            raise StorageError(f"The queue cannot be used: {explain(error.__cause__ or error)}") from error
        finally:
            ended.set()

    def drain(self) -> None:
        """Take no more runs, and stop once those in hand are over."""
        self._draining = True
        self._say(f"Draining: {len(self._running)} in hand.")
        if self._fetcher is not None:
            self._on_loop(self._fetcher.stop)

    def hand_back(self) -> None:
        """Interrupt the runs in hand, for other workers to go on with."""
        self._on_loop(lambda: [task.cancel() for task in self._running.values()])

    def _on_loop(self, action: Callable[[], object]) -> None:
        if self._loop is not None:
            with suppress(RuntimeError):  # the loop has just closed
                self._loop.call_soon_threadsafe(action)

    async def _take(self, context: procrastinate.JobContext, order: str) -> None:
        """Whatever happens, the run is either over or back on the queue when this returns."""
        job_id, wanted, began = context.job.id, Order.from_text(order), time.monotonic()
        assert job_id is not None
        self._running[job_id] = attempt = asyncio.create_task(self._attempt(wanted))
        try:
            ending = str(await attempt)
        except (Exception, asyncio.CancelledError) as error:
            setback = isinstance(error, Exception)
            again = await self._put_back(job_id, setback=setback)
            ending = ("put back" if again else "stopped") + (f" ({explain(error)})" if setback else "")
        finally:
            del self._running[job_id]
        self._say(f"{wanted.run_id} {ending} after {time.monotonic() - began:.2f} s")

    async def _attempt(self, order: Order) -> str:
        """Says how the run ended. Raises only if it is not over."""
        if order.routine:
            return await work_queued(self._library, order)
        events: set[str] = set()

        def note(event: Event) -> None:
            events.add(event.kind)

        environment: list[object] = [Allowance(order.sandbox_seconds), *[Strict()] * order.strict]
        if order.conversation is not None:
            from functionz.agents.config.memory import ConversationId

            environment.append(ConversationId(order.conversation))
        try:
            if order.setbacks >= MOST_SETBACKS:
                raise FunctionzError(
                    f"The run was given up: {order.setbacks} times, its worker died or lost the database.",
                    hint=f"See the workers' output. To try once more: functionz resume {order.run_id}",
                )
            await resume_run(
                self._library, order.run_id, budget=order.budget, environment=environment, sinks=[note]
            )
        except StorageError:
            raise
        except Exception as error:
            if isinstance(error, CannotResume) and "overtaken" in error.context:
                raise
            if isinstance(error, CannotResume) or not events:  # which the run could not record itself
                await self._record_failure(order.run_id, error)
            return (
                f"failed ({shorten(explain(error), 200)})" if isinstance(error, FunctionzError) else "failed"
            )
        return "ok"

    async def _record_failure(self, run_id: str, error: Exception) -> None:
        if claimed := await in_thread(JournalStore(self._database).claim, run_id, lambda _: None):
            await Journal(versions=claimed[0].versions, keep=claimed[1]).close(None, error)
        await in_thread(self._jobs.mark_failed, run_id, shorten(explain(error), 200))

    async def _put_back(self, job_id: int, *, setback: bool) -> Order | None:
        """Neither an outage nor a cancellation stops this: the job is deleted as soon as `_take` returns."""
        action = partial(self._jobs.put_back, job_id, setback=setback)
        task = asyncio.create_task(in_thread(self._database.insist, action, math.inf))
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.shield(task)
        return task.result()

    def _keep_watch(self, ended: threading.Event) -> None:
        """Beat, and put back what dead workers left.

        Procrastinate's own heartbeat stops during a drain and while the event loop is busy, either of which
        would pass for a death.
        """
        steady_since, strays, turning = -math.inf, dict[int, int](), threading.Event()
        while not ended.wait(self._silence / _BEATS):
            if self._fetcher is None or (worker_id := self._fetcher.worker_id) is None:
                continue
            began = time.monotonic()
            try:
                # A job is ours and yet never comes to hand if the connection broke just as it was fetched.
                # Beats during which the event loop was busy say nothing about that.
                unclaimed = self._jobs.beat(worker_id) - self._running.copy().keys()
                strays = {job_id: strays.get(job_id, 0) + turning.is_set() for job_id in unclaimed}
                lost = {job_id for job_id, beats in strays.items() if beats >= _BEATS}
                turning.clear()
                self._on_loop(turning.set)
                if time.monotonic() - began > self._silence / 2:  # others may have been cut off as well
                    steady_since = time.monotonic()
                if time.monotonic() - steady_since > self._silence:
                    lost.update(self._jobs.abandoned(self._silence))
                for job_id in lost:
                    if order := self._jobs.put_back(job_id, setback=True):
                        self._say(f"{order.run_id} had lost its worker, and is back on the queue")
            except StorageError as error:
                steady_since = time.monotonic()
                self._say(error.explain())


@cache
def _selector_loop() -> asyncio.AbstractEventLoop:
    """psycopg refuses Windows' usual loop, which the rest of the process needs to start subprocesses."""
    loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, name="functionz-worker", daemon=True).start()
    return loop

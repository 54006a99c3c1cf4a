"""Handing runs to workers, and waiting for them.

To queue a run is to store its journal, still empty, together with a job. A worker only ever resumes.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from functionz.core.context import Caller
from functionz.core.errors import Conflict, ErrorCode, FunctionzError, TimedOut, explain
from functionz.core.events import START, Event, Sink
from functionz.core.grants import Grants, GrantsLike
from functionz.core.journal import ROOT, Status, error_from
from functionz.core.run import Budget, new_run_id
from functionz.core.term import Args, Term
from functionz.library.asking import File, as_effort, as_persona, as_question
from functionz.library.host import LibraryHost
from functionz.library.journals import Launch
from functionz.library.queue.jobs import (
    USUAL,
    Jobs,
    NewRun,
    Order,
    QueueState,
    queue_state,
    takeover_seconds,
    unfinished,
)
from functionz.library.resuming import result_of
from functionz.library.sent_files import read_for_sending
from functionz.storage.journal import new_journal_row
from functionz.storage.log_writer import run_row

T = TypeVar("T")

OUTAGE_SECONDS = 120
"""How long a worker, or whoever waits for one, sits out a database that is down."""

_NO_WORKER = "No worker is running, so this waits. Start one with: functionz worker"


class Queue:
    """`fz.queue`. Each way to start a run returns at once, with a `QueuedRun`."""

    def __init__(self, host: LibraryHost) -> None:
        self.host = host
        self.jobs = Jobs(self.host.database)

    def ask(
        self,
        text: str,
        *,
        files: File | Iterable[File] | None = None,
        examples: Iterable[Any] | None = None,
        effort: str | None = None,
        grants: GrantsLike = None,
        **options: Any,
    ) -> QueuedRun:
        """`Functionz.ask`. The files' content is sent along. `options` are `submit`'s."""
        from functionz.builder.ask import Ask

        question = as_question(text, files, examples, effort, False, grants)
        return self.submit(Ask(), question, files=question.files, **options)

    def build(
        self,
        persona: str,
        n: int = 3,
        *,
        files: File | Iterable[File] | None = None,
        effort: str | None = None,
        **options: Any,
    ) -> QueuedRun:
        """`Functionz.self_build`. The result is a list of attempts, each with `to_dict()`."""
        from functionz.builder.personas import SelfBuild

        given = as_persona(persona, files)
        sent = () if isinstance(given, str) else given.files
        return self.submit(SelfBuild(n, as_effort(effort)), given, files=sent, **options)

    def run(self, name: str, /, *args: Any, **kwargs: Any) -> QueuedRun:
        """`Functionz.execute_function`, with the version that is active now."""
        term = self.host.resolve(name)
        return self.submit(term, term.accept(Args(args, kwargs)))

    def submit(self, term: Term | str, x: Any, **options: Any) -> QueuedRun:
        """Queue a record, or any term that is data, on the input `x`. `options` are `prepare`'s."""
        run = self.prepare(self.host.resolve(term) if isinstance(term, str) else term, x, **options)
        self.jobs.add([run], USUAL)
        return QueuedRun(run.order.run_id, self)

    def prepare(
        self,
        term: Term,
        x: Any,
        *,
        files: Iterable[File] = (),
        budget: Budget | None = None,
        model: str | None = None,
        grants: GrantsLike = None,
        caller: Caller | None = None,
        sandbox_seconds: float | None = None,
        conversation: str | None = None,
        strict: bool = False,
    ) -> NewRun:
        """A run for `Jobs.add`. Nothing is stored yet.

        Args:
            files: Sent along and lent to the run. Where `x` has their paths, it gets those of the copies.
            model: `provider/name`, in place of the worker's own.
            grants: Lent to the run. A path here is one on the worker's machine.
            sandbox_seconds: In place of each function's own time limit.
            strict: Any change in the data stops the run.
        """
        from functionz.runtime.terms import dump_term

        record, run_id = self.host.journals.version_of(term), new_run_id()
        body = None if record else dump_term(term)
        sent = read_for_sending(files, x)
        launch = Launch(record, body, x, Grants.of(grants), caller, model, sent, conversation)
        mask = self.host.masker(term.label)
        shown = {name: mask(value) for name, value in term.span_data(x).items()}
        return NewRun(
            Order(run_id, budget or Budget(), sandbox_seconds, strict=strict),
            new_journal_row(run_id, self.host.journals.sealed([launch.to_text()])[0]),
            run_row(Event(START, run_id, "", term.label, time.time(), shown)) | {"status": "queued"},
        )

    def get(self, run_id: str) -> QueuedRun:
        """A run that anyone queued, or `NotFound`."""
        return QueuedRun(self.host.runs.get(run_id).id, self)

    def state(self) -> QueueState:
        """How many runs wait, how many are running, and how many workers there are."""
        return queue_state(self.host.database, takeover_seconds(self.host.settings))

    def patiently(self, action: Callable[[], T]) -> T:
        return self.host.database.insist(action, OUTAGE_SECONDS)

    def warn_if_unmanned(self, on_event: Sink, run_id: str = "") -> None:
        if not self.patiently(self.state).workers:
            on_event(Event("notice", run_id, "", "queue", time.time(), {"message": _NO_WORKER}))


@dataclass(frozen=True)
class QueuedRun:
    """A run that a worker has, or will have. It goes on whether or not anyone waits for it."""

    id: str
    queue: Queue = field(repr=False, compare=False)

    @property
    def status(self) -> str:
        """queued, running, ok, failed, cancelled or interrupted."""
        return self._stage() or self.queue.host.runs.get(self.id).status

    def cancel(self) -> None:
        """Take it off the queue, or have its worker stop it. Raises `Conflict` if neither has it."""
        if not (self.queue.jobs.cancel([self.id]) or self.queue.host.runs.abandon(self.id)):
            raise not_cancellable(self.id, self.status)

    def result(self, timeout: float | None = None, *, on_event: Sink | None = None) -> Any:
        """Wait, then return what the run returned or raise what it raised.

        After `timeout` seconds this raises `TimedOut`, and the run goes on. `on_event` gets its stages and
        notices as they are logged.
        """
        deadline, seen = time.monotonic() + (math.inf if timeout is None else timeout), 0
        if on_event and self._stage():
            self.queue.warn_if_unmanned(on_event, self.id)
        for pause in pauses():
            stage = self._stage()
            if on_event and stage != "queued":
                news = self.queue.patiently(partial(self.queue.host.runs.remarks, self.id, after=seen))
                seen = max(news, default=seen)
                for event in news.values():
                    on_event(event)
            if stage is None:
                break
            if time.monotonic() >= deadline:
                raise TimedOut(
                    f"The run {self.id} is still {stage}.", hint="It goes on: wait again, or cancel it."
                )
            time.sleep(min(pause, max(0, deadline - time.monotonic())))
        return self.outcome()

    def outcome(self) -> Any:
        """`result`, for a run that is known to have left the queue."""
        host = self.queue.host
        launch, journal = self.queue.patiently(lambda: host.journals.read(self.id))
        if (end := journal.entries.get(ROOT)) and end.status is Status.DONE:
            return result_of(host, launch, end)
        run = self.queue.patiently(lambda: host.runs.get(self.id))
        if run.status == "cancelled":
            hint = f"To go on from where it was: functionz resume {self.id}"
            raise Conflict(f"The run {self.id} was cancelled.", hint=hint, code=ErrorCode.CANCELLED)
        if end is None:
            raise Conflict(f"The run {self.id} has no result, and is not on the queue.", hint=run.error)
        error = error_from(end.outcome)
        raise error if isinstance(error, FunctionzError) else FunctionzError(explain(error))

    def _stage(self) -> str | None:
        return self.queue.patiently(lambda: unfinished(self.queue.host.database, [self.id])).get(self.id)


def not_cancellable(run_id: str, status: str) -> Conflict:
    if status != "running":
        return Conflict(f"The run {run_id} is over already ({status}).")
    return Conflict(
        f"The run {run_id} was not queued, so no worker can be told to stop it.",
        hint="Interrupt the process that started it, which is still alive.",
    )


def pauses() -> Iterator[float]:
    """Between looks at the queue: short at first for a quick run, then light on the server."""
    pause = 0.01
    while True:
        yield pause
        pause = min(pause * 1.3, 0.5)

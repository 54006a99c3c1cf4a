"""The host's side of one child: send it a job, serve its calls, and stop it on time."""

from __future__ import annotations

import asyncio
import contextlib
import marshal
import socket
import sys
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass, field
from typing import Any

from functionz.core import limits, values
from functionz.core.clock import Clock
from functionz.core.context import Context
from functionz.core.term import Args
from functionz.sandbox import crowds, failures, processes
from functionz.sandbox.access import confinement, order_for, packages_for
from functionz.sandbox.annotated import uses_of
from functionz.sandbox.frames import (
    BadFrame,
    Called,
    Dialled,
    Died,
    Failed,
    Frame,
    FrameReader,
    Led,
    Observed,
    Progressed,
    Remarked,
    Returned,
    Wrote,
)
from functionz.sandbox.hearing import Hearing
from functionz.sandbox.inside.link import framed
from functionz.sandbox.isolation import Level
from functionz.sandbox.placeholders import placeholders
from functionz.sandbox.program import Program
from functionz.sandbox.relay import Relay, Unconnected

_CALLS_AT_ONCE = 16
_CALLS_WAITING = 1024
_CHILDREN_AT_ONCE = 128
_ERRORS_KEPT = 256


@dataclass(eq=False)
class _Job:
    """One program running in a child."""

    number: int
    program: Program
    ctx: Context
    heard: Hearing
    outcome: asyncio.Future[Returned | Failed]
    calls: int = 0
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_CALLS_AT_ONCE))


@dataclass(eq=False)
class _Visit:
    """A call that a child is waiting on. The context carries it to the callee, which may run there."""

    conversation: _Conversation
    job: _Job
    ticket: int
    awaitable: bool = False


class _Vanished(Exception):
    """The child went without a word, even from the zygote. `started` is whether it had read its job."""

    def __init__(self, started: bool) -> None:
        self.started = started


async def converse(program: Program, call: Args, ctx: Context, level: Level) -> Any:
    """Run `program` in its caller's child if it may, or else in a fresh one."""
    with Hearing(ctx) as heard:
        return await _converse(program, call, ctx.providing(heard), level)


async def _converse(program: Program, call: Args, ctx: Context, level: Level) -> Any:
    order, is_async = order_for(program, call, level)
    visit = ctx.find(_Visit)
    # Only a direct callee: code that a host function is testing must be out of its caller's reach.
    if visit and (ctx.run, ctx.path.rpartition("/")[0]) == (visit.job.ctx.run, visit.job.ctx.path):
        visit.awaitable = is_async
        if visit.conversation.has_room(visit.job, program):
            return await visit.conversation.nest(program, order, ctx, visit.ticket)
    family = visit.conversation.family if visit else set()
    if len(family) >= _CHILDREN_AT_ONCE:
        raise failures.too_many_children(program, _CHILDREN_AT_ONCE)
    try:
        async with asyncio.timeout(program.policy.timeout) as clock:
            ctx = ctx.providing(Clock(clock, ctx.find(Clock)))
            with placeholders(program, level):
                return await _in_fresh_child(program, order, ctx, level, family)
    except TimeoutError:
        if not clock.expired():
            raise
        raise failures.out_of_time(program) from None


async def _in_fresh_child(
    program: Program, order: dict[str, Any], ctx: Context, level: Level, family: set[_Conversation]
) -> Any:
    policy = program.policy
    harmless = level is Level.KERNEL and not (program.grants or policy.network or policy.subprocess)
    # A dying zygote can look alive for longer than its spares do. A new child that is asked of it vanishes
    # only once it looks dead, so the third attempt gets its successor.
    for attempt in range(3):
        child = processes.take_child(level, packages_for(program), spare=attempt == 0)
        conversation = _Conversation(child, level, family)
        try:
            return await conversation.lead(program, order, ctx)
        except _Vanished as vanished:  # its zygote died: try another, unless that could repeat an effect
            if vanished.started and (conversation.has_called or not harmless):
                raise failures.died(program, child.status) from None
    raise processes.unavailable(processes.last_words or "its process ended at once")


class _Conversation:
    def __init__(self, child: processes.Child, level: Level, family: set[_Conversation]) -> None:
        self.family = family
        """Every live child under the same top-level call."""
        self.has_called = False
        self._child = child
        self._level = level
        self._loop = asyncio.get_running_loop()
        self._sending = asyncio.Lock()
        self._stack: list[_Job] = []
        self._jobs_begun = 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._errors: dict[str, Exception] = {}
        self._relay = Relay()

    async def lead(self, program: Program, order: dict[str, Any], ctx: Context) -> Any:
        """Run the child's first job. The child ends with it."""
        self.family.add(self)
        try:
            with self._job(program, ctx) as job:
                try:
                    await self._send(confinement(program, self._level), job.number, order)
                    if self._level is Level.KERNEL:
                        processes.keep_spares(packages_for(program))
                    await self._listen(job)
                except ConnectionError:  # what was sent lay unread
                    raise _Vanished(started=self.has_called) from None
                except BadFrame as error:
                    raise failures.broke_protocol(program, str(error)) from None
                self._child.kill()
                await self._relay.flush()
                return self._result(job)
        finally:
            self.family.discard(self)
            for task in self._tasks:
                task.cancel()
            with contextlib.closing(self._child):
                self._child.kill()
                # So that their spans close before this one, and they let go of the link.
                if ending := [*self._tasks, *self._relay.stop()]:
                    await asyncio.wait(ending)

    def has_room(self, caller: _Job, program: Program) -> bool:
        """Whether `program` can run here: its caller is waiting on it alone, and has the same access."""
        return self._stack[-1:] == [caller] and caller.calls == 1 and caller.program.trusts(program)

    async def nest(self, program: Program, order: dict[str, Any], ctx: Context, ticket: int) -> Any:
        """Run a job on the child's thread that waits for `ticket`."""
        with self._job(program, ctx) as job:
            await self._reply(ticket, "run", job.number, order)
            await job.outcome
            return self._result(job)

    @contextlib.contextmanager
    def _job(self, program: Program, ctx: Context) -> Iterator[_Job]:
        self._collect_output()
        self._jobs_begun += 1
        heard = ctx.find(Hearing)
        assert heard is not None
        job = _Job(self._jobs_begun, program, ctx, heard, self._loop.create_future())
        self._stack.append(job)
        try:
            yield job
        finally:
            self._collect_output()
            self._stack.remove(job)

    def _collect_output(self) -> None:
        if self._stack and (printed := self._child.take_output()):
            self._stack[-1].heard.printed(printed)

    def _result(self, job: _Job) -> Any:
        outcome = job.outcome.result()
        if isinstance(outcome, Returned):
            return outcome.value
        if outcome.cause == "nested" and outcome.subject in self._errors:
            raise failures.passed_on(self._errors[outcome.subject], outcome)
        raise failures.failed(job.program, outcome)

    async def _listen(self, first: _Job) -> None:
        reader = FrameReader()
        while not first.outcome.done():
            frame = reader.next()
            if frame is None:
                data = await self._loop.sock_recv(self._child.link, 2**16)
                if not (data or first.outcome.done()):
                    raise _Vanished(started=True)
                reader.feed(data)
                if len(data) == 2**16:  # a child that never stops writing must not hold up the loop
                    await asyncio.sleep(0)
            elif isinstance(frame, Died):
                raise failures.died(self._stack[-1].program, frame.status)
            elif isinstance(frame, Called):
                self._begin_call(frame)
            elif isinstance(frame, Dialled):
                self._begin(self._connect, self._stack[-1], frame)
            elif isinstance(frame, Led):
                if self.has_called or not first.program.policy.subprocess:
                    raise BadFrame("a process group out of turn")
                self._begin(self._count_processes, first, frame)
            elif isinstance(frame, Remarked):
                (self._find(frame.job) or first).heard.remarked(frame)
            elif isinstance(frame, Observed):
                (self._find(frame.job) or first).heard.observed(frame)
            elif isinstance(frame, Progressed):
                (self._find(frame.job) or first).heard.progressed(frame)
            elif isinstance(frame, Wrote):
                if path := first.heard.wrote(frame):
                    await self._reply(frame.ticket, path)
            elif (job := self._find(frame.job)) and not job.outcome.done():
                job.outcome.set_result(frame)
            else:
                raise BadFrame("the result of a job that it was not running")

    def _find(self, number: int) -> _Job | None:
        return next((job for job in self._stack if job.number == number), None)

    def _begin_call(self, frame: Called) -> None:
        job = self._find(frame.job) or self._stack[0]  # a thread may outlive the job that started it
        job.calls += 1
        self._begin(self._serve, job, frame)

    def _begin(self, work: Callable[[_Job, Any], Coroutine[Any, Any, None]], job: _Job, frame: Frame) -> None:
        if len(self._tasks) >= _CALLS_WAITING:
            raise BadFrame(f"more than {_CALLS_WAITING} calls at once")
        self.has_called = True
        task = self._loop.create_task(work(job, frame))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, job: _Job, frame: Called) -> None:
        visit = _Visit(self, job, frame.ticket)
        try:
            limits.check("The function's name", len(frame.name), 2 * limits.NAME_CHARS, "characters")
            async with job.turns:
                result = await job.ctx.providing(visit).invoke(
                    frame.name, Args(tuple(frame.args), frame.kwargs)
                )
            reply: tuple[Any, ...] = ("returned", values.dumps(result), visit.awaitable)
            if table := job.program.table_from(frame.name):
                uses = uses_of(job.program.name, job.program.source, frame.name.partition("@")[0])
                reply = ("table", (reply[1], table, uses), visit.awaitable) if uses else reply
        except Exception as error:
            self._errors[str(frame.ticket)] = error
            if len(self._errors) > _ERRORS_KEPT:
                del self._errors[next(iter(self._errors))]
            reply = ("raised", job.ctx.run.mask(failures.for_code(error)), visit.awaitable)
        finally:
            job.calls -= 1
        await self._reply(frame.ticket, *reply)

    async def _connect(self, job: _Job, frame: Dialled) -> None:
        try:
            with await self._relay.connect(frame, job.program, job.ctx) as end:
                if sys.platform == "win32":
                    await self._reply(frame.ticket, "connected", end.share(self._child.pid))
                else:
                    await self._reply(frame.ticket, "connected", along=end)
        except Unconnected as error:
            await self._reply(frame.ticket, "failed", *error.args)

    async def _count_processes(self, job: _Job, frame: Led) -> None:
        await crowds.outgrown(frame.group, job.program.policy)
        if not job.outcome.done():
            job.outcome.set_exception(failures.too_many_processes(job.program))
            self._child.kill()

    async def _reply(self, ticket: int, *message: Any, along: socket.socket | None = None) -> None:
        with contextlib.suppress(OSError):  # the child is gone, which `_listen` is about to report
            await self._send(ticket, *message, along=along)

    async def _send(self, *message: Any, along: socket.socket | None = None) -> None:
        # marshal is safe in this direction only. What the child sends is JSON.
        data = framed(marshal.dumps(message))
        async with self._sending:
            while along:
                try:
                    data, along = data[socket.send_fds(self._child.link, [data], [along.fileno()]) :], None
                except BlockingIOError:  # asyncio cannot wait to send a descriptor
                    await asyncio.sleep(0.01)
            if data:
                await self._loop.sock_sendall(self._child.link, data)

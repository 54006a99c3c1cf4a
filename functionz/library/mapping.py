"""Running one record over many inputs, in this process or on workers."""

from __future__ import annotations

import asyncio
import concurrent.futures
import json
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from functionz.core.blocking import background_loop, block
from functionz.core.briefing import ConversationId
from functionz.core.context import Context
from functionz.core.errors import FunctionzError, InputError, StorageError, explain
from functionz.core.run import Budget, new_run_id
from functionz.core.term import Args, Term
from functionz.library.file_calls import StandingCall
from functionz.library.queue.client import Queue, QueuedRun, pauses
from functionz.library.queue.jobs import BULK, NewRun, unfinished
from functionz.registry.execution import Allowance, Strict
from functionz.registry.ports import OpenLibrary

MOST_AT_ONCE = 256
_AHEAD = 1000  # inputs that may be under way past the oldest unfinished one


@dataclass(frozen=True)
class Mapped:
    """What one input gave: `result`, or else `error`. One that never started has no `run_id`."""

    result: Any = None
    error: FunctionzError | None = None
    run_id: str | None = None


@dataclass(frozen=True)
class OnFile:
    """An input that is a file, which is lent to its own call and to no other."""

    call: StandingCall
    file: str
    strict: bool = False


def each_file(inputs: Iterable[str]) -> dict[str, str]:
    """The files behind some paths, folders and globs: where each is, by as much of that as tells it apart."""
    from functionz.files import split_options
    from functionz.files.formats.finding import files
    from functionz.files.formats.member import reading

    found: dict[str, None] = {}
    for given in inputs:
        path = split_options(given)[0]
        with reading(path):
            paths = [file.absolute() for _, file in files(Path(path).expanduser())]
        if not (paths and paths[0].exists()):
            raise InputError(f"No file matches {path}.")
        found |= dict.fromkeys(f"{os.path.normpath(file)}{given[len(path) :]}" for file in paths)
    folders = [Path(split_options(location)[0]).parent for location in found]
    shared = os.path.commonpath(folders) if len({folder.drive.lower() for folder in folders}) == 1 else ""
    return {location[len(shared) :].lstrip(os.sep): location for location in found}


def numbered_lines(text: str) -> dict[int, str]:
    """The lines that are not blank, by number."""
    # Not `splitlines`, which also splits at characters that a JSON string may hold.
    return {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}


def parse_input(line: str) -> Any:
    """A line's value, or the error that is then that row's outcome."""
    try:
        return json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        return InputError(f"The line is not valid JSON: {cause}.", hint="Put one JSON value on each line.")


def map_record(
    library: OpenLibrary,
    name: str,
    inputs: Iterable[Any],
    *,
    queue: Callable[[], Queue] | None,
    concurrency: int,
    timeout: float | None,
) -> Generator[Mapped]:
    """`Functionz.map`. `queue` opens the queue to use.

    Every input runs the version that is active now, in a conversation of its own.
    """
    if not isinstance(concurrency, int) or not 1 <= concurrency <= MOST_AT_ONCE:
        raise InputError(f"The concurrency must be from 1 to {MOST_AT_ONCE}, not {concurrency!r}.")
    record = library.host.registry.get(name)
    pinned, budget = f"{record.ref}@{record.version}", Budget(seconds=timeout)
    if queue:
        return _OnWorkers(queue(), pinned, budget).each(iter(inputs))
    return _here(library, pinned, budget, inputs, concurrency)


def _input(term: Term, row: Any) -> Any:
    if isinstance(row, FunctionzError):
        raise row
    if isinstance(row, OnFile):
        return term.accept(row.call.on(row.file)[0])
    if isinstance(row, dict):
        return term.accept(Args(kwargs=row))
    return term.accept(Args(tuple(row) if isinstance(row, (list, tuple)) else (row,)))


def _is_strict(row: Any) -> bool:
    return isinstance(row, OnFile) and row.strict


def _here(
    library: OpenLibrary, name: str, budget: Budget, inputs: Iterable[Any], concurrency: int
) -> Generator[Mapped]:
    slots, tasks = asyncio.Semaphore(concurrency), set[Any]()

    async def one(row: Any) -> Mapped:
        environment = [Allowance(budget.seconds), ConversationId(new_run_id()), *[Strict()] * _is_strict(row)]
        lent = row.call.on(row.file)[1] if isinstance(row, OnFile) else None
        ctx = Context(library, budget=budget, grants=lent, environment=environment, trace=False)
        tasks.add(asyncio.current_task())
        try:
            async with slots:
                term = library.host.resolve(name)
                return Mapped(await ctx.call(term, _input(term, row)), None, ctx.run_id)
        except StorageError:
            raise
        except Exception as error:
            ours = error if isinstance(error, FunctionzError) else FunctionzError(explain(error))
            return Mapped(None, ours, ctx.run_id or None)
        finally:
            tasks.discard(asyncio.current_task())

    async def stop() -> None:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    begun: deque[concurrent.futures.Future[Mapped]] = deque()
    try:
        for row in inputs:
            begun.append(asyncio.run_coroutine_threadsafe(one(row), background_loop()))
            while begun and (len(begun) >= _AHEAD or begun[0].done()):
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        if tasks or begun:
            block(stop())


class _OnWorkers:
    def __init__(self, queue: Queue, name: str, budget: Budget) -> None:
        self._queue, self._term, self._budget = queue, queue.host.resolve(name), budget
        self._begun: deque[str | Mapped] = deque()

    def each(self, inputs: Iterator[Any]) -> Generator[Mapped]:
        begun, waits = self._begun, pauses()
        try:
            while self._top_up(inputs):
                going = self._queue.patiently(partial(unfinished, self._queue.host.database, self._ids()))
                while begun and not (isinstance(begun[0], str) and begun[0] in going):
                    yield self._outcome(begun.popleft())
                    waits = pauses()
                time.sleep(next(waits) + len(begun) / 5_000)
        finally:
            if left := self._ids():
                self._queue.jobs.cancel(left)

    def _ids(self) -> list[str]:
        return [item for item in self._begun if isinstance(item, str)]

    def _top_up(self, inputs: Iterator[Any]) -> bool:
        """Queue inputs until enough are under way. Says whether any is."""
        while made := list(self._batch(islice(inputs, min(100, _AHEAD - len(self._begun))))):
            self._begun.extend(item if isinstance(item, Mapped) else item.order.run_id for item in made)
            if new := [item for item in made if not isinstance(item, Mapped)]:
                self._queue.patiently(partial(self._queue.jobs.add, new, BULK))
        return bool(self._begun)

    def _batch(self, rows: Iterator[Any]) -> Iterator[NewRun | Mapped]:
        """A file ends it, since its content is in memory until it is queued."""
        for row in rows:
            yield self._prepared(row)
            if isinstance(row, OnFile):
                return

    def _prepared(self, row: Any) -> NewRun | Mapped:
        prepare = partial(
            self._queue.prepare, self._term, budget=self._budget, sandbox_seconds=self._budget.seconds
        )
        sent = [row.file, *row.call.lent] if isinstance(row, OnFile) else []
        try:
            return self._queue.patiently(
                partial(
                    prepare,
                    _input(self._term, row),
                    files=sent,
                    strict=_is_strict(row),
                    conversation=new_run_id(),
                )
            )
        except StorageError:
            raise
        except FunctionzError as error:
            return Mapped(error=error)

    def _outcome(self, item: str | Mapped) -> Mapped:
        if isinstance(item, Mapped):
            return item
        try:
            return Mapped(QueuedRun(item, self._queue).outcome(), None, item)
        except StorageError:
            raise
        except FunctionzError as error:
            return Mapped(None, error, item)

"""From sinks, which are called in line and from any thread, to code that has to await."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, Generic, TypeVar

from functionz.core.events import Event

T = TypeVar("T")


class Feed(Generic[T]):
    """Items on their way to one reader, in order. Only `put` is safe from other threads."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queue: asyncio.Queue[tuple[T] | None] = asyncio.Queue()

    def put(self, item: T) -> None:
        if asyncio._get_running_loop() is self._loop:
            self._queue.put_nowait((item,))
        else:
            with contextlib.suppress(RuntimeError):  # the loop has closed, and the reader with it
                self._loop.call_soon_threadsafe(self._queue.put_nowait, (item,))

    async def caught_up(self) -> None:
        """Return once the reader has dealt with every item so far."""
        await self._queue.join()

    async def during(self, work: Coroutine[Any, Any, object]) -> AsyncGenerator[T, None]:
        """Run `work`, yield what is put meanwhile, and raise what it raises. Closing this cancels it."""
        task = self._loop.create_task(work)
        task.add_done_callback(lambda _: self._queue.put_nowait(None))
        try:
            while (entry := await self._queue.get()) is not None:
                yield entry[0]
                self._queue.task_done()
            task.result()
        finally:
            if task.cancel():
                await asyncio.wait([task])
            if not task.cancelled():
                task.exception()  # the reader has left, so a late failure is only the log's business


class Deltas:
    """A sink that passes on the text and reasoning of the turn at `path`, but not those of its tools."""

    def __init__(self, path: str, put: Callable[[str, str], None]) -> None:
        self._path = path
        self._put = put
        self._request: str | None = None

    def __call__(self, event: Event) -> None:
        if event.kind not in ("text", "reasoning") or event.parent_path != self._path:
            return
        if event.kind == "text":
            if self._request not in (None, event.path):  # it said something before it called a tool
                self._put("text", "\n\n")
            self._request = event.path
        self._put(event.kind, event["delta"])

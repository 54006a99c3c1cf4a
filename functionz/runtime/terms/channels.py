"""Queues between agents."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.errors import FunctionzError, TimedOut
from functionz.core.term import Term
from functionz.runtime.terms.fields import assign, check_count, check_seconds, check_type
from functionz.runtime.terms.tool import TermLike, as_optional_term, as_term
from functionz.runtime.terms.tree import Shared


class ChannelClosed(FunctionzError):
    """A send on a closed channel, or a receive on one that is closed and empty."""


@dataclass(eq=False)
class Channel(Shared):
    """A first-in, first-out queue that any thread or event loop may use. A `capacity` of 0 is unbounded."""

    name: str = "channel"
    capacity: int = 0

    def __post_init__(self) -> None:
        check_count(self, "capacity", 0)
        self.closed = False
        # A `Send` files its message under its run and path, so that a resumed run, which sends everything
        # again, can tell which messages were already received.
        self._messages: OrderedDict[Hashable, Any] = OrderedDict()
        self._received: set[Hashable] = set()
        self._waiters: set[asyncio.Future[None]] = set()
        self._lock = threading.Lock()

    def send(self, value: Any, timeout: float | None = None) -> None:
        """Add a message, blocking while the channel is full."""
        block(self._put(object(), value, timeout))

    def receive(self, timeout: float | None = None) -> Any:
        """Take the oldest message, blocking while there is none."""
        return block(self._take(timeout))[1]

    def close(self) -> None:
        """Wake whoever waits, with `ChannelClosed`. Messages already sent can still be received."""
        with self._lock:
            self.closed = True
            self._wake()

    @property
    def pending(self) -> int:
        """How many messages wait to be received."""
        return len(self._messages)

    async def _put(self, ticket: Hashable, value: Any, timeout: float | None) -> None:
        def attempt() -> bool:
            if ticket in self._received:
                self._received.remove(ticket)
            elif self.closed:
                raise ChannelClosed(f"The channel {self.name} is closed.")
            elif 0 < self.capacity <= len(self._messages) and ticket not in self._messages:
                return False
            else:
                self._messages[ticket] = value
            return True

        await self._until(attempt, timeout, "was still full")

    async def _take(self, timeout: float | None) -> tuple[Hashable, Any]:
        taken: list[tuple[Hashable, Any]] = []

        def attempt() -> bool:
            if self._messages:
                taken.append(self._messages.popitem(last=False))
            elif self.closed:
                raise ChannelClosed(f"The channel {self.name} is closed, and has no more messages.")
            return bool(taken)

        await self._until(attempt, timeout, "had no message")
        return taken[0]

    def _withdraw(self, ticket: Hashable) -> None:
        with self._lock:
            if ticket in self._messages:
                del self._messages[ticket]
            else:
                self._received.add(ticket)
            self._wake()

    async def _until(self, attempt: Callable[[], bool], timeout: float | None, complaint: str) -> None:
        try:
            async with asyncio.timeout(timeout):
                while True:
                    with self._lock:
                        if attempt():
                            return self._wake()
                        self._waiters.add(change := asyncio.get_running_loop().create_future())
                    try:
                        await change
                    finally:
                        with self._lock:
                            self._waiters.discard(change)
        except TimeoutError:
            raise TimedOut(f"The channel {self.name} {complaint} after {timeout:g} s.") from None

    def _wake(self) -> None:
        while self._waiters:
            waiter = self._waiters.pop()
            with contextlib.suppress(RuntimeError):  # its loop has closed
                waiter.get_loop().call_soon_threadsafe(_release, waiter)


def _release(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_result(None)


@dataclass(frozen=True, init=False)
class Send(Term):
    """Run an agent, send its result on a channel, and return that result."""

    agent: Term
    channel: Channel
    timeout: float | None = None

    def __init__(self, agent: TermLike, channel: Channel, timeout: float | None = None) -> None:
        assign(self, agent=as_term(agent), channel=channel, timeout=timeout)
        check_type(self, "channel", Channel, "a Channel")
        check_seconds(self, "timeout")

    async def apply(self, x: Any, ctx: Context) -> Any:
        result = await ctx.call(self.agent, x)
        await self.channel._put((ctx.run_id, ctx.path), result, self.timeout)
        return result


@dataclass(frozen=True, init=False)
class Receive(Term):
    """Wait for a message on a channel, and return it or a handler's result on it. The input is ignored."""

    channel: Channel
    handler: Term | None = None
    timeout: float | None = None

    def __init__(
        self, channel: Channel, handler: TermLike | None = None, timeout: float | None = None
    ) -> None:
        assign(self, channel=channel, handler=as_optional_term(handler), timeout=timeout)
        check_type(self, "channel", Channel, "a Channel")
        check_seconds(self, "timeout")

    async def apply(self, x: Any, ctx: Context) -> Any:
        from_journal = True

        async def take() -> tuple[str | None, Any]:
            nonlocal from_journal
            from_journal = False
            ticket, message = await self.channel._take(self.timeout)
            return ticket[1] if isinstance(ticket, tuple) and ticket[0] == ctx.run_id else None, message

        sender, message = await ctx.effect(take, {"receive": self.channel.name}, repeatable=True)
        if from_journal and sender is not None:
            self.channel._withdraw((ctx.run_id, sender))
        return message if self.handler is None else await ctx.call(self.handler, message)

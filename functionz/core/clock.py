"""A sandboxed call's time limit, which stands still while a model step or the user is waited for."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Clock:
    limit: asyncio.Timeout
    outer: Clock | None
    """That of the function which is waiting for this one."""
    _stops: int = 0
    _left: float = 0

    def stop(self) -> None:
        self._stops += 1
        if (deadline := self.limit.when()) is not None and not self.limit.expired():
            self._left = deadline - asyncio.get_running_loop().time()
            self.limit.reschedule(None)

    def start(self) -> None:
        self._stops -= 1
        if not self._stops and not self.limit.expired():
            self.limit.reschedule(asyncio.get_running_loop().time() + self._left)


@contextmanager
def stopped_clocks(clock: Clock | None) -> Iterator[None]:
    """Stop this one, and those of the functions that wait for it. Their limits on CPU time still hold."""
    clocks = []
    while clock is not None:
        clocks.append(clock)
        clock.stop()
        clock = clock.outer
    try:
        yield
    finally:
        for clock in clocks:
            clock.start()

"""Seeing that what was claimed gets worked: in this process on SQLite, and through the queue on PostgreSQL.

The library loads only once there is work.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from functionz.core.blocking import background_loop, block, in_thread, together
from functionz.core.errors import ConfigError, explain
from functionz.core.run import Budget
from functionz.routines.finding import Finder
from functionz.storage.database import Database
from functionz.storage.occurrences import FAILED, OPEN, RUNNING, WAITING, Occurrence, OccurrenceStore
from functionz.storage.presence import Presence, gone

if TYPE_CHECKING:
    import sqlalchemy as sa

    from functionz.library import Functionz

AT_ONCE = 4
"""Routines, that is. Each has one run at a time."""
_POLL_SECONDS = 0.25


def tick(database: Database, library: Callable[[], Functionz], now: float | None = None) -> list[Occurrence]:
    """Do what is due. Gives all that there was to do, as it then stands: another process may have some."""
    store, finder = OccurrenceStore(database), Finder(database)
    finder.claim_due(time.time() if now is None else now)
    if wanted := store.find(status=OPEN, startable=True):
        block(_shift(library()))
    if store.untold():
        _notify_all(library())
    return store.current([*finder.troubles, *(item.id for item in wanted)])


def see_through(library: Functionz, name: str) -> list[Occurrence]:
    """Work what this routine has claimed, and wait for whatever of that other processes have."""
    store = OccurrenceStore(library.host.database)
    unfinished = partial(store.find, routine=[name], status=OPEN, startable=True)
    wanted = unfinished()
    while unfinished():
        block(_shift(library, name))
        time.sleep(_POLL_SECONDS * bool(unfinished()))
    _notify_all(library)
    return store.current([item.id for item in wanted])


@contextmanager
def ticking(library: Functionz, say: Callable[[str], None], *, works: bool) -> Iterator[None]:
    """Tick in the background. A worker, which takes from the queue anyway, needs only `works=False`."""
    seconds = library.host.settings.number("FUNCTIONZ_TICK_SECONDS", 5)
    if seconds > 86_400:
        raise ConfigError(f"FUNCTIONZ_TICK_SECONDS is {seconds:g}, but must be at most 86400.")
    ticker, ended = _Ticker(library, say, works), threading.Event()

    def keep_ticking() -> None:
        while not ended.is_set():
            ticker.tick()
            ended.wait(seconds)

    if seconds and not (library.host.database.unwritable or library.host.database.read_only):
        threading.Thread(target=keep_ticking, name="functionz-ticker", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        ticker.stop()


class _Ticker:
    """It does not wait for runs, so a long one keeps no other routine from its time."""

    def __init__(self, library: Functionz, say: Callable[[str], None], works: bool) -> None:
        self._library, self._say, self._works = library, say, works
        self._store = OccurrenceStore(library.host.database)
        self._shifts: list[concurrent.futures.Future[None]] = []

    def tick(self) -> None:
        try:
            finder = Finder(self._library.host.database)
            finder.claim_due(time.time())
            for trouble in self._store.current(finder.troubles):
                self._say(f"{trouble.routine}: {trouble.reason}")
            self._shifts = [shift for shift in self._shifts if not shift.done()]
            if self._store.find(status=OPEN, startable=True, limit=1):
                if not self._works:
                    _queue_claimed(self._library, rescue=False)
                elif len(self._shifts) < AT_ONCE:
                    self._shifts.append(asyncio.run_coroutine_threadsafe(self._shift(), background_loop()))
            _notify_all(self._library)
        except Exception as error:  # the next tick may well work, and nobody is there to start it again
            self._say(f"Routines are held up: {explain(error)}")

    def stop(self) -> None:
        for shift in self._shifts:
            shift.cancel()

    async def _shift(self) -> None:
        try:
            await _shift(self._library)
        except Exception as error:
            self._say(f"Routines are held up: {explain(error)}")


async def _shift(library: Functionz, name: str | None = None) -> None:
    """Work until nothing waits."""
    if library.host.database.is_sqlite:
        with closing(Presence(library.host.database)) as presence:
            presence.show({"routines": True})
            await together(*(_work_here(library, presence.process, name) for _ in range(AT_ONCE)))
    elif ready := await in_thread(_queue_claimed, library):
        from functionz.routines.worker import Worker

        # One with a slot to spare would stop while a routine's next run was waiting its turn.
        workers = [Worker(library, 1, routines_only=True) for _ in range(min(ready, AT_ONCE))]
        await together(*(worker.run(until_empty=True) for worker in workers))


async def _work_here(library: Functionz, owner: str, name: str | None) -> None:
    from functionz.routines.working import work

    database = library.host.database
    store = OccurrenceStore(database)

    def is_lost(item: Occurrence) -> bool:
        with database.read() as connection:
            return item.owner != owner and bool(gone(database, connection, [item.owner]))

    while item := await in_thread(store.take, owner, is_lost, name):
        try:
            await work(library, item)
        except asyncio.CancelledError:  # handed back, so that Ctrl-C does not count as a death
            store.change(item, status=WAITING)
            raise


def _queue_claimed(library: Functionz, *, rescue: bool = True) -> int:
    """Make the queue agree with what is claimed. Says how many routines a worker could start on.

    A worker needs no `rescue` of dead processes' jobs: it keeps its own watch, which allows for outages.
    """
    from functionz.library.queue.jobs import BULK, Order, takeover_seconds, unfinished

    host, jobs, store = library.host, library.queue.jobs, OccurrenceStore(library.host.database)
    for job_id in jobs.abandoned(takeover_seconds(host.settings), routines_only=True) if rescue else ():
        jobs.put_back(job_id, setback=True)
    taken = store.find(status=[RUNNING])
    on_queue = unfinished(host.database, [item.run_id for item in taken])
    for item in taken:
        if item.run_id in on_queue:
            continue
        if host.runs.recent(1, id=item.run_id, status="cancelled"):
            store.change(item, status=FAILED, reason="Cancelled.", ended=time.time())
        else:  # as when the library was copied here
            store.change(item, status=WAITING)

    def defer(connection: sa.Connection, items: Sequence[Occurrence]) -> None:
        jobs.defer(connection, [Order(item.run_id, Budget(), routine=item.routine) for item in items], BULK)

    store.hand_over(defer)
    taken = store.find(status=[RUNNING])
    on_queue = unfinished(host.database, [item.run_id for item in taken])
    stages = {(item.routine, on_queue.get(item.run_id)) for item in taken}
    return sum(stage == "queued" and (name, "running") not in stages for name, stage in stages)


def _notify_all(library: Functionz) -> None:
    for item in OccurrenceStore(library.host.database).untold():
        from functionz.routines.notifying import notify

        notify(library.host, item)

"""Working one occurrence: an ordinary run with a journal, then its results.

Every step bears repeating, so taking over from a killed process is the same as starting. The journal keeps
the function from running twice, and a result that is in its place already is recognised by its content.
"""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from functionz.builder.accounts import Account
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import DataChanged, NotFound, StorageError, explain
from functionz.core.events import Event
from functionz.core.journal import ROOT, CannotResume, Status, error_from
from functionz.core.run import Budget
from functionz.core.text import shorten
from functionz.files.placing import place_files, results
from functionz.library.file_calls import StandingCall
from functionz.library.queue.jobs import Order
from functionz.library.resuming import resume_run
from functionz.routines.folder import still_has
from functionz.routines.notifying import notify
from functionz.routines.schedule import local
from functionz.sandbox.allowances import Allowance, Strict
from functionz.storage.occurrences import (
    DONE,
    FAILED,
    HELD,
    RUNNING,
    SKIPPED,
    WAITING,
    Occurrence,
    OccurrenceStore,
    Sighting,
)
from functionz.storage.routines import Routine, RoutineStore

if TYPE_CHECKING:
    from functionz.library import Functionz

_MOST_SETBACKS = 25  # generous, since nobody is there to start it again
_REASON_CHARS = 2000
_CHANGED = "The file changed or left before it was worked."


async def work_queued(library: Functionz, order: Order) -> str:
    """`work`, for a worker. Says how it ended."""
    store = OccurrenceStore(library.host.database)
    found = await in_thread(lambda: store.find(run_id=[order.run_id], status=[RUNNING]))
    item = None
    if found:  # a worker that was only slow can then no longer record an outcome
        item = await in_thread(store.change, found[0], owner=str(order.setbacks), setbacks=order.setbacks)
    ended = await work(library, item) if item else None
    return f"of {ended.routine}: {ended.status}" if ended else "is no longer wanted"


async def work(library: Functionz, item: Occurrence) -> Occurrence | None:
    """Gives it as it ended, or None if it is no longer this process's. Raises only if it is not over."""
    try:
        routine = await in_thread(RoutineStore(library.host.database).get, item.routine)
    except NotFound:
        return None
    store = OccurrenceStore(library.host.database)
    if routine.paused and not item.asked:
        return await in_thread(store.change, item, status=WAITING)
    ending = await _Attempt(library, routine, item).ending()
    now = time.time()
    tell_at = now if ending["status"] in routine.notify_on else None
    ended = await in_thread(store.change, item, **ending, made=[], ended=now, tell_at=tell_at)
    if ended and tell_at:
        await in_thread(notify, library.host, ended)
    return ended


class _Attempt:
    def __init__(self, library: Functionz, routine: Routine, item: Occurrence) -> None:
        self._library, self._host, self._routine, self._item = library, library.host, routine, item
        self._store = OccurrenceStore(library.host.database)
        self._written: list[str] = []
        self._account = Account()

    async def ending(self) -> dict[str, Any]:
        if self._item.setbacks >= _MOST_SETBACKS:  # before anything that could be the cause
            return {"status": FAILED, "reason": f"It was given up: {_MOST_SETBACKS} processes died under it."}
        if await self._file_is_same() is False:
            return {"status": SKIPPED, "reason": _CHANGED}
        try:
            value = await self._value()
            if await self._file_is_same() is False:  # it may well be gone: a function can file it away
                return {"status": SKIPPED, "reason": _CHANGED}
            said = " ".join(filter(None, [self._item.reason, *self._account.said("warning")]))
            placed = await in_thread(self._deliver, value)
            return {"status": DONE, "results": placed, "reason": shorten(said, _REASON_CHARS)}
        except StorageError:
            raise
        except Exception as error:
            if isinstance(error, CannotResume) and "overtaken" in error.context:
                raise
            if not await self._file_is_same():
                return {"status": SKIPPED, "reason": _CHANGED}
            return {
                "status": HELD if isinstance(error, DataChanged) else FAILED,
                "reason": self._reason(error),
            }

    async def _file_is_same(self) -> bool | None:
        item = self._item
        if item.file is None:
            return True
        return await in_thread(still_has, Sighting(Path(item.file), item.stamp, item.key))

    async def _value(self) -> Any:
        routine, run_id = self._routine, self._item.run_id
        options: dict[str, Any] = {
            "budget": Budget(seconds=routine.timeout),
            "environment": [Allowance(routine.timeout), Strict()],
            "sinks": [self._note_file, self._account],
        }
        if await in_thread(self._host.journals.has, run_id):
            await in_thread(self._settle_ended_run)
            return await resume_run(self._library, run_id, **options)
        call, lent = StandingCall(**routine.call).on(self._item.file)
        term = self._host.resolve(routine.reference)
        ctx = Context(self._library, grants=lent, journal=True, run_id=run_id, trace=False, **options)
        return await ctx.call(term, term.accept(call))

    def _settle_ended_run(self) -> None:
        """A run that had failed is not tried again, as a resume would."""
        if (end := self._host.journals.read(self._item.run_id)[1].entries.get(ROOT)) is None:
            return
        if end.status is Status.DONE:
            self._store.close_run(self._item.run_id, "ok")
        elif not isinstance(error := error_from(end.outcome), StorageError):
            self._store.close_run(self._item.run_id, "failed")
            raise error

    def _note_file(self, event: Event) -> None:
        """Stored before the journal has the step, since a resumed run does not report its files again."""
        if event.kind == "file" and not event.get("trial") and event["path"] not in self._written:
            self._written.append(event["path"])
            self._store.change(self._item, made=self._made())

    def _made(self) -> list[str]:
        again = {Path(file).name for file in self._written}
        return [*(file for file in self._item.made if Path(file).name not in again), *self._written]

    def _deliver(self, value: Any) -> list[str]:
        routine, item = self._routine, self._item
        if routine.out is None:
            return []
        at = local(item.moment, routine.zone)
        source = Path(item.file).stem if item.file else f"{routine.name}-{at:%Y-%m-%d-%H%M}"
        new = results(value, self._made(), source, routine.format)
        return list(map(str, place_files(Path(routine.out), new, mark=item.run_id)))

    def _reason(self, error: Exception) -> str:
        text = explain(error)
        if isinstance(error, (DataChanged, CannotResume)):  # their hints are for a run by hand
            text = error.message
        return shorten(self._host.masker()(text), _REASON_CHARS)

"""Storing runs as they happen.

One thread writes for all of a library's runs, so concurrent runs share a commit and no event loop waits
on the database. A run is stored before its caller gets the result; a long one also while it goes.
"""

from __future__ import annotations

import asyncio
import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from functionz.core import values
from functionz.core.errors import StorageError
from functionz.core.events import END, ERROR, START, TRANSIENT, Event
from functionz.core.masking import MASK
from functionz.core.text import shorten
from functionz.storage.database import Database
from functionz.storage.large_values import LargeValues
from functionz.storage.postgres import as_json, inserts_from_json
from functionz.storage.prepared import Prepared
from functionz.storage.presence import Presence
from functionz.storage.tables import events, runs, tallies

_TICK_SECONDS = 0.25
_RETRY_SECONDS = 120  # long enough for a database server to restart
_SUMMARY_CHARS = 200
_TABLES = (events, runs, tallies)

Row = dict[str, Any]
logger = logging.getLogger("functionz")


class LogWriter:
    """A sink for the events of any number of runs."""

    def __init__(self, database: Database, tidy: Callable[[], object] | None = None) -> None:
        """`tidy` is called on the writer's thread after each write, one that failed included."""
        self._database = database
        self.durable = False
        """Whether a write to a server waits for its disk."""
        self._tidy = tidy
        self._said_unwritable = False
        self._reset()

    def __call__(self, event: Event) -> None:
        if event.kind in TRANSIENT:
            return
        if self._database.unwritable:
            if not self._said_unwritable:
                self._said_unwritable = True
                logger.warning(
                    "Runs are not logged: the library at %s is read-only.", self._database.location
                )
            return
        # Encoded now, while the values are as the step left them. Most spans close before they are
        # written, so an opening event waits.
        data = None if event.kind == START else values.dumps(event.data, lenient=True)
        self._leave_parent_process()
        with self._lock:
            self._pending[(event.run_id, event.path) if event.is_span else object()] = (event, data)
            self._ensure_thread()

    async def flush(self) -> None:
        await asyncio.wrap_future(self._written())

    def drain(self) -> None:
        """`flush`, for blocking code."""
        self._written().result()

    def close(self) -> None:
        """Store everything, and hold no file open until the next run."""
        self.drain()
        self._presence.let_go()

    def _reset(self) -> None:
        self._pid = os.getpid()
        self._presence = Presence(self._database)
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._pending: dict[object, tuple[Event, str | None]] = {}
        self._waiting: list[Future[None]] = []
        self._stored_open: set[tuple[str, str]] = set()
        self._running = False
        self._failing_since: float | None = None

    def _leave_parent_process(self) -> None:
        if self._pid != os.getpid():
            self._reset()

    def _written(self) -> Future[None]:
        future: Future[None] = Future()
        future.set_running_or_notify_cancel()
        self._leave_parent_process()
        with self._lock:
            self._waiting.append(future)
            self._ensure_thread()
        self._wake.set()
        return future

    def _ensure_thread(self) -> None:
        if not self._running:
            self._running = True
            threading.Thread(target=self._work, name="functionz-log", daemon=True).start()

    def _work(self) -> None:
        while True:
            self._wake.wait(_TICK_SECONDS)
            with self._lock:
                self._wake.clear()
                batch, waiting = self._pending, self._waiting
                self._pending, self._waiting = {}, []
                if not batch and not waiting:
                    self._running = False
                    return
            try:
                if batch:
                    self._store(batch)
            except Exception:
                logger.exception("Part of the log could not be stored.")
            for future in waiting:
                future.set_result(None)

    def _store(self, batch: dict[object, tuple[Event, str | None]]) -> None:
        try:
            self._write(list(batch.values()))
            self._failing_since = None
        except StorageError as error:
            self._keep_for_later(batch, error)
        if self._tidy is not None:
            self._tidy()

    def _keep_for_later(self, batch: dict[object, tuple[Event, str | None]], error: StorageError) -> None:
        """The work was done, so its caller still gets the result."""
        if self._failing_since is None:
            self._failing_since = time.monotonic()
            logger.warning("The run is not logged yet. %s", error.explain())
        if time.monotonic() - self._failing_since < _RETRY_SECONDS:
            with self._lock:
                self._pending = batch | self._pending

    def _write(self, batch: list[tuple[Event, str | None]]) -> None:
        roots = [event for event, _ in batch if event.is_span and not event.path]
        self._presence.show({root.run_id: root.kind == START for root in roots})
        large = LargeValues()
        rows = (
            [_event_row(event, data, large) for event, data in batch],
            [run_row(root, self._presence.process) for root in roots],
            _tally_rows([event for event, _ in batch]),
        )
        if not self._database.is_sqlite:
            texts = {table.name: as_json(table, items) for table, items in zip(_TABLES, rows, strict=True)}
            # One statement alone needs no transaction around it.
            with self._database.write() if large else self._database.read() as connection:
                large.keep(self._database, connection)
                connection.execute(self._one_statement, {**texts, "durable": self.durable})
            return
        with self._database.write() as connection:
            large.keep(self._database, connection)
            for statement, items in zip(self._prepared, rows, strict=True):
                if items:
                    statement.execute(connection, items)
        self._wipe_openings(batch)

    def _wipe_openings(self, batch: list[tuple[Event, str | None]]) -> None:
        """An argument may be stored as a secret while its call runs, after its opening event was written.

        The closing event takes that row's place, masked, but the write-ahead log still has the old one.
        """
        stale = False
        for event, data in batch:
            key = (event.run_id, event.path)
            if event.kind == START:
                self._stored_open.add(key)
            elif event.is_span and key in self._stored_open:
                self._stored_open.remove(key)
                stale |= MASK in (data or "")
        if stale:
            with suppress(StorageError), self._database.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    @cached_property
    def _prepared(self) -> list[Prepared]:
        return [Prepared(statement, self._database.engine.dialect) for statement in self._statements]

    @cached_property
    def _one_statement(self) -> Any:
        return inserts_from_json(self._statements)

    @cached_property
    def _statements(self) -> tuple[Any, Any, Any]:
        event, run, tally = map(self._database.insert, _TABLES)
        totals = {name: tallies.c[name] + tally.excluded[name] for name in ("calls", "failures", "seconds")}
        return (
            # A resumed run passes its finished spans again. The log keeps what really happened in them.
            event.on_conflict_do_update(
                index_elements=["run_id", "span"],
                set_={name: event.excluded[name] for name in ("kind", "record", "time", "data")},
                where=events.c.kind != END,
            ),
            run.on_conflict_do_update(
                index_elements=["id"],
                set_={name: run.excluded[name] for name in runs.c.keys() if name not in ("id", "started")},  # noqa: SIM118
                where=runs.c.status != "ok",  # a process that a resume overtook may still report its stop
            ),
            tally.on_conflict_do_update(
                index_elements=["ref"], set_={**totals, "last_used": tally.excluded.last_used}
            ),
        )


def span_key(path: str) -> str:
    """A span's key in its run. Hashed, since PostgreSQL cannot index a long path."""
    return hashlib.blake2b(path.encode(errors="backslashreplace"), digest_size=10).hexdigest()


def _event_row(event: Event, data: str | None, large: LargeValues) -> Row:
    return {
        "run_id": event.run_id,
        "span": span_key(event.path) if event.is_span else None,
        "path": event.path,
        "kind": event.kind,
        "name": event.name,
        "record": event.data.get("record") if event.is_span else None,
        "time": event.time,
        "data": large.without(event.run_id, data or values.dumps(event.data, lenient=True)),
    }


def run_row(root: Event, process: str = "") -> Row:
    data = root.data
    # A term that reports on several tasks gives its report, and notes a `failure` if all of them failed.
    ended = "failed" if "failure" in data else "ok"
    status = {START: "running", END: ended, ERROR: "cancelled" if data.get("cancelled") else "failed"}
    return {
        "id": root.run_id,
        "op": str(data.get("op", "")),
        "name": shorten(root.name, _SUMMARY_CHARS),  # PostgreSQL cannot index a long one
        "status": status[root.kind],
        "started": root.time - data.get("seconds", 0),
        "seconds": data.get("seconds"),
        "summary": shorten(values.as_text(_beginning(data.get("input", ""))), _SUMMARY_CHARS),
        "error": shorten(data.get("error") or data.get("failure", ""), _SUMMARY_CHARS),
        "model_calls": data.get("model_calls", 0),
        "tokens": data.get("tokens", 0),
        "outcome": data.get("outcome"),
        "record": data.get("record") or data.get("function"),
        "process": process,
        "chat": data.get("chat"),
    }


def _beginning(value: Any, depth: int = 2) -> Any:
    """Enough of a value for a summary, so that a large one is not written out just to be cut."""
    if isinstance(value, str):
        return value[: _SUMMARY_CHARS + 1]
    if depth and type(value) is dict:
        return {key: _beginning(item, depth - 1) for key, item in islice(value.items(), _SUMMARY_CHARS)}
    if depth and type(value) in (list, tuple):
        return [_beginning(item, depth - 1) for item in value[:_SUMMARY_CHARS]]
    return value


def _tally_rows(batch: list[Event]) -> list[Row]:
    totals: dict[str, Row] = {}
    for event in batch:
        ref = event.data.get("record")
        if event.kind in (END, ERROR) and ref and not event.data.keys() & {"cancelled", "trial"}:
            row = totals.setdefault(ref, {"ref": ref, "calls": 0, "failures": 0, "seconds": 0.0})
            row["calls"] += 1
            row["failures"] += event.kind == ERROR
            row["seconds"] += event.data.get("seconds", 0)
            row["last_used"] = event.time
    return [totals[ref] for ref in sorted(totals)]  # one order everywhere, or two writers could deadlock

"""Reading the log: runs, their events, calls of records, and totals."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from functionz.core import values
from functionz.core.errors import NotFound
from functionz.core.events import Event
from functionz.storage.database import Database
from functionz.storage.log_writer import span_key
from functionz.storage.tables import events, journals, runs, tallies


@dataclass(frozen=True)
class RunSummary:
    id: str
    op: str
    name: str
    status: str
    """queued, running, ok, failed or cancelled. A run whose process was killed stays running."""
    started: float
    seconds: float | None
    summary: str
    error: str
    model_calls: int
    tokens: int
    outcome: str | None
    record: str | None


@dataclass(frozen=True)
class LoggedCall:
    """One span of a record, with the ids that place it in its call tree."""

    id: int
    parent_id: int | None
    """The nearest call of a record above it."""
    event: Event


@dataclass(frozen=True)
class Tally:
    calls: int = 0
    failures: int = 0
    seconds: float = 0
    last_used: float | None = None


class RunStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def recent(self, limit: int | None = 20, **equal: str | None) -> list[RunSummary]:
        """Newest first. `equal` filters on fields of `RunSummary`; `None` matches anything."""
        filters = [runs.c[name] == value for name, value in equal.items() if value is not None]
        return self._runs(sa.select(runs).where(*filters).order_by(runs.c.started.desc()).limit(limit))

    def get(self, run_id: str) -> RunSummary:
        found = self._runs(sa.select(runs).where(runs.c.id == run_id)) if run_id.isprintable() else []
        if not found:
            raise NotFound(f"There is no run {run_id!r}.", hint="See recent runs with: functionz logs")
        return found[0]

    def events(self, run_id: str) -> list[Event]:
        """In the order that they began."""
        query = sa.select(events).where(events.c.run_id == run_id).order_by(events.c.id)
        with self._database.read() as connection:
            return [_event(row) for row in connection.execute(query)]

    def remarks(self, run_id: str, after: int = 0) -> dict[int, Event]:
        """A run's events that are not spans, such as its stages, by an id that grows."""
        query = sa.select(events).where(
            events.c.run_id == run_id, events.c.span.is_(None), events.c.id > after
        )
        with self._database.read() as connection:
            return {row.id: _event(row) for row in connection.execute(query.order_by(events.c.id))}

    def calls(
        self,
        ref: str | None = None,
        *,
        run_id: str | None = None,
        kind: str | None = None,
        since: float | None = None,
        until: float | None = None,
        before: int | None = None,
        limit: int | None = None,
    ) -> list[LoggedCall]:
        """Calls of one record or of all, newest first. `before` is a call's id, for the next page."""
        query = sa.select(events).where(
            events.c.record.is_not(None) if ref is None else events.c.record == ref
        )
        if run_id is not None:
            query = query.where(events.c.run_id == run_id)
        if kind is not None:
            query = query.where(events.c.kind == kind)
        if before is not None:
            query = query.where(events.c.id < before)
        if since is not None:
            query = query.where(events.c.time >= since)
        if until is not None:
            query = query.where(events.c.time <= until)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(events.c.id.desc()).limit(limit)).all()
            return [LoggedCall(row.id, _caller_id(connection, row), _event(row)) for row in rows]

    def tallies(self, refs: Iterable[str] | None = None) -> dict[str, Tally]:
        """Totals for `refs`, or for every record. One that never ran is left out."""
        query = (
            sa.select(tallies) if refs is None else sa.select(tallies).where(tallies.c.ref.in_(list(refs)))
        )
        with self._database.read() as connection:
            return {ref: Tally(*totals) for ref, *totals in connection.execute(query)}

    def prune(self, before: float) -> int:
        """Delete the runs that started before this time, but for queued ones, and say how many there were."""
        waiting = runs.c.status == "queued"
        old = (runs.c.started < before) & ~waiting
        kept = journals.c.run_id.in_(sa.select(runs.c.id).where(waiting))
        with self._database.write() as connection:
            connection.execute(events.delete().where(events.c.run_id.in_(sa.select(runs.c.id).where(old))))
            connection.execute(journals.delete().where(journals.c.started < before, ~kept))
            return connection.execute(runs.delete().where(old)).rowcount

    def keep_days(self, days: float) -> int:
        """`prune` what is older than this."""
        return self.prune(time.time() - days * 86_400)

    def _runs(self, query: sa.Select[Any]) -> list[RunSummary]:
        with self._database.read() as connection:
            return [RunSummary(**row._mapping) for row in connection.execute(query)]


def _event(row: sa.Row[Any]) -> Event:
    data = values.loads(row.data)
    # A value too large or too deep to keep leaves only a remark.
    return Event(row.kind, row.run_id, row.path, row.name, row.time, data if isinstance(data, dict) else {})


def _caller_id(connection: sa.Connection, row: sa.Row[Any]) -> int | None:
    parts = row.path.split("/")
    above = [span_key("/".join(parts[:end])) for end in range(1, len(parts))]
    if not above:
        return None
    query = sa.select(sa.func.max(events.c.id)).where(
        events.c.run_id == row.run_id, events.c.span.in_(above), events.c.record.is_not(None)
    )
    found: int | None = connection.scalar(query)
    return found

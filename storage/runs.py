"""Reading the log: runs, their events, calls of records, and totals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import sqlalchemy as sa

from functionz.core import values
from functionz.core.advice import Advice
from functionz.core.errors import NotFound
from functionz.core.events import START, Event
from functionz.storage.database import Database
from functionz.storage.large_values import restored
from functionz.storage.log_writer import span_key
from functionz.storage.presence import gone
from functionz.storage.tables import events, runs, tallies


@dataclass(frozen=True)
class RunSummary:
    id: str
    op: str
    name: str
    status: str
    """A `RunStatus`."""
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
        status = equal.pop("status", None)
        filters = [runs.c[name] == value for name, value in equal.items() if value is not None]
        return summaries(self._database, *filters, status=status, limit=limit)

    def get(self, run_id: str) -> RunSummary:
        found = self.recent(id=run_id) if run_id.isprintable() else []
        if not found:
            raise NotFound(
                f"There is no run {run_id!r}.",
                hint="See recent runs with: functionz logs",
                advice=Advice.SEE_RUNS,
            )
        return found[0]

    def abandon(self, run_id: str) -> bool:
        """Mark a run as cancelled if it is interrupted, and say whether it was."""
        if self.get(run_id).status != "interrupted":
            return False
        with self._database.write() as connection:
            orphaned = _interrupted(self._database, connection, runs.c.id == run_id)
            update = runs.update().where(runs.c.id == run_id, orphaned)
            return bool(connection.execute(update, {"status": "cancelled", "error": "Cancelled."}).rowcount)

    def events(self, run_id: str) -> list[Event]:
        """In the order that they began."""
        query = sa.select(events).where(events.c.run_id == run_id).order_by(events.c.id)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return self._events(rows)

    def spans(self, *filters: sa.ColumnElement[bool]) -> list[Event]:
        """Of any runs, in the order that they began."""
        query = sa.select(events).where(events.c.span.is_not(None), *filters).order_by(events.c.id)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return self._events(rows)

    def remarks(self, run_id: str, after: int = 0) -> dict[int, Event]:
        """A run's events that are not spans, such as its stages, by an id that grows."""
        query = sa.select(events).where(
            events.c.run_id == run_id, events.c.span.is_(None), events.c.id > after
        )
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(events.c.id)).all()
        return dict(zip((row.id for row in rows), self._events(rows), strict=True))

    def latest_with(self, kind: str) -> str | None:
        """The id of the run that last had an event of this kind."""
        query = sa.select(events.c.run_id).where(events.c.kind == kind).order_by(events.c.id.desc()).limit(1)
        with self._database.read() as connection:
            found: str | None = connection.scalar(query)
        return found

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
            callers = [_caller_id(connection, row) for row in rows]
        return list(map(LoggedCall, (row.id for row in rows), callers, self._events(rows)))

    def tallies(self, refs: Iterable[str] | None = None) -> dict[str, Tally]:
        """Totals for `refs`, or for every record. One that never ran is left out."""
        query = (
            sa.select(tallies) if refs is None else sa.select(tallies).where(tallies.c.ref.in_(list(refs)))
        )
        with self._database.read() as connection:
            return {ref: Tally(*totals) for ref, *totals in connection.execute(query)}

    def _events(self, rows: Sequence[sa.Row[Any]]) -> list[Event]:
        """A span that will never close, since its process is gone, has `interrupted` in its data."""
        open_in = {row.run_id for row in rows if row.kind == START}
        found = (run for run_id in open_in for run in self.recent(id=run_id))
        over = {run.id for run in found if run.status in ("interrupted", "cancelled")}
        with self._database.read() as connection:
            texts = restored(connection, [row.data for row in rows])
        return [
            replace(event, data={**event.data, "interrupted": True})
            if event.kind == START and event.run_id in over
            else event
            for event in map(_event, rows, texts)
        ]


def summaries(
    database: Database, *filters: sa.ColumnElement[bool], status: str | None, limit: int | None
) -> list[RunSummary]:
    """Newest first. `interrupted` is never stored, so a process that was only cut off takes its runs back."""
    with database.read() as connection:
        orphaned = _interrupted(database, connection, *filters)
        shown = {"status": sa.case((orphaned, "interrupted"), else_=runs.c.status)}
        query = sa.select(*(shown.get(item.name, runs.c[item.name]) for item in fields(RunSummary)))
        if status == "interrupted":
            query = query.where(orphaned)
        elif status:
            query = query.where(runs.c.status == status, ~orphaned)
        query = query.where(*filters).order_by(runs.c.started.desc(), runs.c.id.desc()).limit(limit)
        return [RunSummary(*row) for row in connection.execute(query)]


def _interrupted(
    database: Database, connection: sa.Connection, *filters: sa.ColumnElement[bool]
) -> sa.ColumnElement[bool]:
    """Processes are looked at before their runs are read, so one that has just ended well is not blamed."""
    running = runs.c.status == "running"
    processes = connection.scalars(sa.select(runs.c.process).where(running, *filters).distinct()).all()
    ended = gone(database, connection, processes)
    return running & runs.c.process.in_(ended) if ended else sa.false()


def _event(row: sa.Row[Any], text: str) -> Event:
    data = values.loads(text)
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

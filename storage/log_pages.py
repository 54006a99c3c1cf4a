"""Reading the log a page at a time. A page starts from a key, never an offset, so a late one is as quick."""

from __future__ import annotations

import sqlalchemy as sa

from functionz.core.errors import NotFound
from functionz.storage.database import Database
from functionz.storage.runs import RunSummary, summaries
from functionz.storage.tables import events, runs


class LogPages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def runs(
        self,
        limit: int,
        *,
        name: str | None = None,
        status: str | None = None,
        until: float | None = None,
        before: str | None = None,
    ) -> list[RunSummary]:
        """Newest first. `before` is the id of the last run on the page before."""
        filters = [runs.c.name == name] if name else []
        if until is not None:
            filters.append(runs.c.started < until)
        if before is not None:
            last = sa.select(runs.c.started).where(runs.c.id == before)
            with self._database.read() as connection:
                if not before.isprintable() or (started := connection.scalar(last)) is None:
                    return []  # it was pruned, and so was all that is older
            filters += [runs.c.started <= started, (runs.c.started < started) | (runs.c.id < before)]
        return summaries(self._database, *filters, status=status, limit=limit)

    def run_of(self, call_id: int) -> str:
        """The id of the run that a call belongs to."""
        query = sa.select(events.c.run_id).where(events.c.id == call_id, events.c.record.is_not(None))
        with self._database.read() as connection:
            run_id: str | None = connection.scalar(query) if call_id < 2**63 else None
        if run_id is None:
            raise NotFound(f"There is no logged call {call_id}.")
        return run_id

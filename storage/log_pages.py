"""Reading the log a page at a time. A page starts from a key, never an offset, so a late one is as quick."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from functionz.core import values
from functionz.core.errors import NotFound
from functionz.core.events import END, ERROR, START, Event
from functionz.storage.database import Database
from functionz.storage.log_writer import span_key
from functionz.storage.runs import RunStore, RunSummary, summaries
from functionz.storage.tables import INNER_CALL, events, runs

Filter = sa.ColumnElement[bool]

_IS_CHAT = (runs.c.name == "chat") & (runs.c.op == "chat")
_WITH_SEQUELS = ("ask", "correct", "mark_right")
_FIRST = sa.func.coalesce(runs.c.chat, runs.c.id)


@dataclass(frozen=True)
class ChatSummary:
    opening: str
    """The earliest of its messages that the log still has."""
    messages: int
    latest: RunSummary


class LogPages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def runs(
        self,
        limit: int,
        *,
        name: str | None = None,
        calling: str | None = None,
        status: str | None = None,
        until: float | None = None,
        before: str | None = None,
    ) -> list[RunSummary]:
        """Newest first. `before` is the id of the last run on the page before.

        `calling` adds the runs that called this record on their way. Those count as failed if that call
        failed, however the run went on.
        """
        filters = [] if until is None else [runs.c.started < until]
        if before is not None:
            last = sa.select(runs.c.started).where(runs.c.id == before)
            with self._database.read() as connection:
                if not before.isprintable() or (started := connection.scalar(last)) is None:
                    return []  # it was pruned, and so was all that is older
            filters += [runs.c.started <= started, (runs.c.started < started) | (runs.c.id < before)]
        named = [runs.c.name == name] if name else []
        found = summaries(self._database, *named, *filters, status=status, limit=limit)
        if calling is not None:
            found += self._callers(calling, filters, status, limit)
        return sorted(set(found), key=lambda run: (run.started, run.id), reverse=True)[:limit]

    def _callers(self, ref: str, filters: list[Filter], status: str | None, limit: int) -> list[RunSummary]:
        """Ids sort by time, so the index gives the latest runs without reading the others."""
        kinds, status = ([ERROR], None) if status == "failed" else ([START, END, ERROR], status)
        if status:
            filters = [*filters, runs.c.status == ("running" if status == "interrupted" else status)]
        fits = sa.exists().where(runs.c.id == events.c.run_id, *filters)
        calls = sa.select(events.c.run_id).where(sa.text(INNER_CALL), events.c.record == ref, fits)
        latest = calls.distinct().order_by(events.c.run_id.desc()).limit(limit)
        with self._database.read() as connection:
            ids = {item for kind in kinds for item in connection.scalars(latest.where(events.c.kind == kind))}
        # A run's status has an index too, which would be the slow way to these few.
        found = summaries(self._database, runs.c.id.in_(ids), status=None, limit=None)
        return [run for run in found if status in (None, run.status)]

    def failures_inside(self, ref: str, run_ids: Collection[str]) -> dict[str, Event]:
        """The last failed call of a record in each of these runs that has one."""
        last = sa.select(sa.func.max(events.c.id)).group_by(events.c.run_id)
        failed = (sa.text(INNER_CALL), events.c.record == ref, events.c.kind == ERROR)
        ids = last.where(*failed, events.c.run_id.in_(run_ids)).correlate(None)
        return {span.run_id: span for span in RunStore(self._database).spans(events.c.id.in_(ids))}

    def roots(self, run_ids: Collection[str]) -> dict[str, Event]:
        """Each run's own span."""
        found = RunStore(self._database).spans(events.c.run_id.in_(run_ids), events.c.span == span_key(""))
        return {span.run_id: span for span in found}

    def sequels(self, earlier: Collection[RunSummary]) -> dict[str, list[RunSummary]]:
        """The runs that followed up, corrected or marked each of these, oldest first."""
        named = {values.dumps({"of": run.id}): run.id for run in earlier}
        since = min((run.started for run in earlier), default=0)
        later = sa.select(runs.c.id).where(runs.c.name.in_(_WITH_SEQUELS), runs.c.started >= since)
        links = sa.select(events.c.run_id, events.c.data).where(
            events.c.run_id.in_(later), events.c.kind == "sequel", events.c.data.in_(named)
        )
        with self._database.read() as connection:
            follows = {run_id: named[data] for run_id, data in connection.execute(links)}
        found: dict[str, list[RunSummary]] = {}
        for run in reversed(summaries(self._database, runs.c.id.in_(follows), status=None, limit=None)):
            found.setdefault(follows[run.id], []).append(run)
        return found

    def chat(self, run_id: str) -> list[RunSummary]:
        """Every message of the chat that this one is in, oldest first."""
        with self._database.read() as connection:
            first = connection.scalar(sa.select(_FIRST).where(runs.c.id == run_id, runs.c.op == "chat"))
        if first is None:
            raise NotFound("That run is not a chat.")
        own = (runs.c.id == first) | (runs.c.chat == first)
        return summaries(self._database, own, status=None, limit=None)[::-1]

    def chats(self, limit: int) -> list[ChatSummary]:
        """Those that were last written in, first."""
        later = runs.alias()
        goes_on = sa.exists().where(later.c.chat == _FIRST, later.c.started > runs.c.started)
        ends = summaries(self._database, _IS_CHAT, ~goes_on, status=None, limit=limit)
        return [ChatSummary(own[0].summary, len(own), own[-1]) for own in (self.chat(end.id) for end in ends)]

    def run_of(self, call_id: int) -> str:
        """The id of the run that a call belongs to."""
        query = sa.select(events.c.run_id).where(events.c.id == call_id, events.c.record.is_not(None))
        with self._database.read() as connection:
            run_id: str | None = connection.scalar(query) if call_id < 2**63 else None
        if run_id is None:
            raise NotFound(f"There is no logged call {call_id}.")
        return run_id

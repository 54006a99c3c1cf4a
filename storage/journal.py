"""Storing journals. Only the process that last began or claimed one can add to it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import sqlalchemy as sa

from functionz.core.errors import Conflict
from functionz.core.journal import CannotResume, Entry, Keep, Status
from functionz.storage.database import Database
from functionz.storage.large_values import LargeValues, restored
from functionz.storage.log_writer import span_key
from functionz.storage.tables import journal_entries, journals


@dataclass(frozen=True)
class StoredJournal:
    launch: str
    """What was run and how, in the library's words."""
    versions: Mapping[str, str]
    entries: Sequence[Entry]
    """In the order that they were first stored."""


class JournalStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, run_id: str, launch: str) -> Keep:
        """Store a new journal, and give the way to add to it."""
        row = new_journal_row(run_id, launch)
        with self._database.write() as connection:
            if not add_journals(self._database, connection, [row]):
                raise Conflict(f"The run {run_id} has begun already.", hint="Resume it instead.")
        return partial(self._keep, run_id, str(row["owner"]))

    def read(self, run_id: str) -> StoredJournal | None:
        with self._database.read() as connection:
            return _read(connection, run_id)

    def claim(
        self, run_id: str, check: Callable[[StoredJournal], object]
    ) -> tuple[StoredJournal, Keep] | None:
        """Take a journal over from whichever process has it, unless `check` raises."""
        owner = _token()
        with self._database.write() as connection:
            # The update comes first: it locks the row, so the old owner can add nothing after the read.
            connection.execute(journals.update().where(journals.c.run_id == run_id), {"owner": owner})
            if (stored := _read(connection, run_id)) is None:
                return None
            check(stored)
        return stored, partial(self._keep, run_id, owner)

    def rewrite(self, prefix: str, edit: Callable[[str], str]) -> None:
        """Pass each launch and each outcome that starts with `prefix` through `edit`."""
        for key, text in (
            (journals.c.run_id, journals.c.launch),
            (journal_entries.c.id, journal_entries.c.outcome),
        ):
            with self._database.read() as connection:
                places = connection.scalars(sa.select(key).where(text.startswith(prefix))).all()
            for place in places:
                found = sa.select(text).where(key == place, text.startswith(prefix)).with_for_update()
                with self._database.write() as connection:
                    if old := connection.scalar(found):
                        connection.execute(key.table.update().where(key == place), {text.name: edit(old)})

    def _keep(self, run_id: str, owner: str, entries: Sequence[Entry], versions: Mapping[str, str]) -> None:
        ours = journals.update().where(journals.c.run_id == run_id, journals.c.owner == owner)
        large = LargeValues()
        rows = [
            {
                **vars(entry),
                "run_id": run_id,
                "key": span_key(entry.path),
                "status": entry.status.value,
                "request": large.without(run_id, entry.request),
                "outcome": large.without(run_id, entry.outcome),
            }
            for entry in entries
        ]

        def write() -> None:
            with self._database.write() as connection:
                if not connection.execute(ours, {"versions": versions}).rowcount:
                    message = f"Another process has resumed the run {run_id}, so this one stops."
                    raise CannotResume(message, overtaken=True)
                large.keep(self._database, connection)
                connection.execute(self._upsert, rows)

        self._database.insist(write)  # a result that is dropped here has to be paid for again

    @cached_property
    def _upsert(self) -> Any:
        insert = self._database.insert(journal_entries)
        changing = ("name", "request", "repeatable", "status", "outcome", "nested")
        return insert.on_conflict_do_update(
            index_elements=["run_id", "key"], set_={name: insert.excluded[name] for name in changing}
        )


def new_journal_row(run_id: str, launch: str) -> dict[str, Any]:
    return {"run_id": run_id, "launch": launch, "versions": {}, "owner": _token(), "started": time.time()}


def add_journals(database: Database, connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> bool:
    """Store these, from `new_journal_row`. False if they are there already."""
    large = LargeValues()
    small = [{**row, "launch": large.without(row["run_id"], row["launch"])} for row in rows]
    insert = database.insert(journals).on_conflict_do_nothing().returning(journals.c.run_id)
    if added := bool(connection.execute(insert, small).all()):
        large.keep(database, connection)
    return added


def _token() -> str:
    return os.urandom(8).hex()


def _read(connection: sa.Connection, run_id: str) -> StoredJournal | None:
    if (head := connection.execute(journals.select().where(journals.c.run_id == run_id)).first()) is None:
        return None
    query = journal_entries.select().where(journal_entries.c.run_id == run_id).order_by(journal_entries.c.id)
    rows = connection.execute(query).all()
    texts = [head.launch, *(text for row in rows for text in (row.request, row.outcome))]
    launch, *texts = restored(connection, texts)
    entries = [
        Entry(row.path, row.name, request, row.repeatable, Status(row.status), outcome, row.nested)
        for row, request, outcome in zip(rows, texts[::2], texts[1::2], strict=True)
    ]
    return StoredJournal(launch, head.versions, entries)

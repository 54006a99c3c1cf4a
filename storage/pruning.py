"""What the log and the journals take, deleting runs from them, and giving the room back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from functionz.core.errors import StorageError
from functionz.storage import tables
from functionz.storage.database import Database
from functionz.storage.large_values import drop_unused
from functionz.storage.tables import events, journal_entries, journals, large_value_uses, large_values, runs

# Small steps, so that others get their turn and a disk that is nearly full has room for each.
_RUNS = 200
_PAGES = 500
_ROW_BYTES = 220  # a row's short columns and its places in the indexes
_INCREMENTAL = 2
_ENDED = runs.c.started + sa.func.coalesce(runs.c.seconds, 0)


@dataclass(frozen=True)
class DatabaseSpace:
    """In bytes. The parts are their rows' lengths, so they are near rather than exact."""

    log: int
    """With the journals and the large values."""
    example_files: int
    embeddings: int
    unused: int
    """Which a prune gives back. A server does not say."""
    rest: int


class LogSpace:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._length = sa.func.length if database.is_sqlite else sa.func.octet_length

    def on_disk(self) -> int:
        """The bytes of the whole database."""
        if self._database.is_sqlite:
            return file_bytes(Path(self._database.location))
        sizes = (sa.func.pg_total_relation_size(sa.func.to_regclass(name)) for name in tables.metadata.tables)
        with self._database.read() as connection:
            return sum(connection.execute(sa.select(*sizes)).one())

    def parts(self) -> DatabaseSpace:
        with self._database.read() as connection:
            named = [
                connection.scalar(sa.select(sa.func.sum(self._length(column)))) or 0
                for column in (tables.example_files.c.content, tables.embeddings.c.vectors)
            ]
            sqlite = self._database.is_sqlite
            unused = _pragma(connection, "freelist_count") * _pragma(connection, "page_size") if sqlite else 0
        log = sum(size for _, size in self.sizes())
        return DatabaseSpace(
            log, named[0], named[1], unused, max(0, self.on_disk() - log - sum(named) - unused)
        )

    def sizes(self) -> list[tuple[float, int]]:
        """When each run ended, and its bytes. A large value counts for the last run that has it."""
        sizes = Counter[str]()
        with self._database.read() as connection:
            ended = _endings(connection)
            for run_id, *texts in (
                runs.c["id", "summary", "error"],
                events.c["run_id", "path", "data"],
                journals.c["run_id", "launch"],
                journal_entries.c["run_id", "path", "request", "outcome"],
            ):
                total = sa.func.sum(sum(map(self._length, texts), sa.literal(_ROW_BYTES)))
                sizes.update(_pairs(connection, sa.select(run_id, total).group_by(run_id)))
            query = sa.select(large_value_uses, large_values.c.size).where(
                large_value_uses.c.digest == large_values.c.digest
            )
            uses = sorted(connection.execute(query), key=lambda use: ended.get(use.run_id, 0))
        for use in {use.digest: use for use in uses}.values():
            sizes[use.run_id] += use.size
        return [(time, sizes[run_id]) for run_id, time in ended.items()]

    def ended_before(self, time: float) -> list[str]:
        """Oldest first. A run that has no end counts from its start."""
        with self._database.read() as connection:
            ended = _endings(connection, time)
        return sorted((run_id for run_id in ended if ended[run_id] < time), key=ended.__getitem__)

    def first_start(self, since: float) -> float:
        """When the earliest began of the runs that ended at or after this time. Never later than that."""
        spanning = sa.select(sa.func.min(runs.c.started)).where(runs.c.started < since, since <= _ENDED)
        with self._database.read() as connection:
            return connection.scalar(spanning) or since

    def delete(self, run_ids: Sequence[str]) -> Iterator[int]:
        """Each run goes whole. Yields how many went in each step."""
        for start in range(0, len(run_ids), _RUNS):
            batch = run_ids[start : start + _RUNS]
            with self._database.write() as connection:
                self._without_wiping(connection)
                for table in (events, journals, large_value_uses, tables.token_runs):
                    connection.execute(table.delete().where(table.c.run_id.in_(batch)))
                count = connection.execute(runs.delete().where(runs.c.id.in_(batch))).rowcount
            yield count
            self._checkpoint()
        dropped = 1
        while dropped:
            with self._database.write() as connection:
                self._without_wiping(connection)
                dropped = drop_unused(connection)

    def give_back(self, deleted: int, *, asked: bool) -> None:
        """Shrink the files. A rewrite holds others up, so it waits until it frees more than it has to copy.

        A SQLite file from before they could shrink in steps needs one rewrite, and gets it when `asked`.
        """
        with self._database.read() as connection:
            if not self._database.is_sqlite:
                left = connection.execute(sa.select(sa.func.count()).select_from(runs)).scalar_one()
                log = (events, runs, journals, journal_entries, large_values, large_value_uses)
                if deleted:
                    names = ", ".join(table.name for table in log)
                    connection.exec_driver_sql(f"VACUUM (SKIP_LOCKED, FULL {deleted >= left}) {names}")
                return
            free = _pragma(connection, "freelist_count")
            if _pragma(connection, "auto_vacuum") == _INCREMENTAL:
                for _ in range(0, free, _PAGES):
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    for _ in range(min(free, _PAGES)):  # the driver runs a pragma for one step, so one page
                        connection.exec_driver_sql("PRAGMA incremental_vacuum(1)").close()
                    connection.commit()
                    self._checkpoint()
            elif free and (asked or 2 * free > _pragma(connection, "page_count")):
                connection.exec_driver_sql("PRAGMA auto_vacuum=INCREMENTAL")
                connection.exec_driver_sql("VACUUM")
            if free or asked:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def _without_wiping(self, connection: sa.Connection) -> None:
        """Some builds of SQLite write zeros over each freed page, which takes as much room again."""
        if self._database.is_sqlite:
            connection.exec_driver_sql("PRAGMA secure_delete=FAST").close()

    def _checkpoint(self) -> None:
        """Lets the write-ahead log start over instead of growing. It may fail until the file has shrunk."""
        if self._database.is_sqlite:
            with suppress(StorageError), self._database.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint").close()


def file_bytes(path: Path) -> int:
    """Of a SQLite file, with its write-ahead log."""
    return sum(file.stat().st_size for file in (path, Path(f"{path}-wal")) if file.exists())


def _endings(connection: sa.Connection, begun_before: float = float("inf")) -> dict[str, float]:
    """A run that was not logged may still have a journal."""
    logged = sa.exists().where(runs.c.id == journals.c.run_id)
    bare = sa.select(journals.c.run_id, journals.c.started).where(journals.c.started < begun_before, ~logged)
    usual = sa.select(runs.c.id, _ENDED).where(runs.c.started < begun_before)
    return _pairs(connection, bare) | _pairs(connection, usual)


def _pairs(connection: sa.Connection, query: sa.Select[str, Any]) -> dict[str, Any]:
    return {row[0]: row[1] for row in connection.execute(query)}


def _pragma(connection: sa.Connection, name: str) -> int:
    return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())

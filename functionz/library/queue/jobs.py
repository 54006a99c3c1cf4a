"""Queued runs as Procrastinate jobs. A job exists for exactly as long as its run is not over.

Procrastinate's statements are run here on the library's own connections, so that a job and its run change
in one transaction.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from functionz.core import values
from functionz.core.errors import ConfigError, missing_extra
from functionz.core.run import Budget
from functionz.core.settings import Settings
from functionz.storage.database import Database
from functionz.storage.journal import add_journals
from functionz.storage.tables import runs

QUEUE, ROUTINES = "functionz", "functionz.routines"
"""Workers take from both. A tick takes only from the second."""
TASK = "functionz.run/1"
BULK, USUAL, AGAIN = -1, 0, 1
"""Priorities: a map's rows give way to a person's run, and all give way to a run that was interrupted."""

_SCHEMA_LOCK = 0x66756E637B
_jobs = sa.table(
    "procrastinate_jobs",
    *map(sa.column, ("id", "queue_name", "queueing_lock", "args", "abort_requested", "worker_id")),
)
_WAITING, _TAKEN = sa.text("status = 'todo'"), sa.text("status = 'doing'")  # spelled as its indexes are
_OURS = _jobs.c.queue_name.in_((QUEUE, ROUTINES))


@dataclass(frozen=True)
class Order:
    """What a job holds. All else that its run needs is in the journal."""

    run_id: str
    budget: Budget
    sandbox_seconds: float | None = None
    conversation: str | None = None
    """Only in a job that release 0.2.0 queued."""
    setbacks: int = 0
    """How often a worker has died or failed under it."""
    strict: bool = False
    routine: str | None = None
    """Whose run it is. That routine says what to start, and has one job at work at a time."""

    def to_text(self) -> str:
        return values.dumps(self)

    @classmethod
    def from_text(cls, text: str) -> Order:
        data = values.loads(text)
        return cls(**{**data, "budget": Budget(**data["budget"])})


@dataclass(frozen=True)
class NewRun:
    """An order, with the rows that its run starts with."""

    order: Order
    journal: dict[str, Any]
    summary: dict[str, Any]


@dataclass(frozen=True)
class QueueState:
    waiting: int = 0
    running: int = 0
    workers: int = 0
    """Those whose heartbeat is recent."""


def takeover_seconds(settings: Settings) -> float:
    """How long a worker may be silent before it is taken for dead."""
    seconds = settings.number("FUNCTIONZ_TAKEOVER_SECONDS", 30)
    if not 1 <= seconds <= 3600:
        raise ConfigError(f"FUNCTIONZ_TAKEOVER_SECONDS is {seconds:g}, but must be from 1 to 3600.")
    return seconds


def is_installed(connection: sa.Connection) -> bool:
    """Whether this database has ever had a queue."""
    if connection.dialect.name != "postgresql":
        return False
    # A query of the catalog, since a lookup by name may not see what a rival has only just committed.
    found = "SELECT 1 FROM pg_class WHERE relname = 'procrastinate_jobs' AND pg_table_is_visible(oid)"
    return connection.exec_driver_sql(found).first() is not None


def unfinished(database: Database, run_ids: Collection[str]) -> dict[str, str]:
    """Those of these runs that are on the queue, each with `queued` or `running`."""
    among = _jobs.c.queueing_lock == sa.any_(sa.bindparam("ids", list(run_ids), sa.ARRAY(sa.Text)))
    stages = (
        sa.select(_jobs.c.queueing_lock, sa.literal(name)).where(among, stage)
        for name, stage in (("queued", _WAITING), ("running", _TAKEN))
    )
    with database.read() as connection:
        rows = connection.execute(sa.union_all(*stages)) if is_installed(connection) else ()
        return {row[0]: row[1] for row in rows}


def on_queue(database: Database) -> set[str]:
    """The ids of all runs that wait or that a worker has, whatever their log says."""
    with database.read() as connection:
        query = sa.select(_jobs.c.queueing_lock).where(_OURS)
        return set(connection.scalars(query)) if is_installed(connection) else set()


def count_unfinished(connection: sa.Connection) -> int:
    count = sa.select(sa.func.count()).select_from(_jobs).where(_OURS)
    return connection.execute(count).scalar_one() if is_installed(connection) else 0


def queue_state(database: Database, silence: float) -> QueueState:
    count = sa.select(sa.func.count()).select_from(_jobs)
    alive = sa.text(
        "SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - make_interval(secs => :s)"
    )
    with database.read() as connection:
        if not is_installed(connection):
            return QueueState()
        waiting, running = (
            connection.execute(count.where(_OURS, stage)).scalar_one() for stage in (_WAITING, _TAKEN)
        )
        return QueueState(waiting, running, connection.execute(alive, {"s": silence}).scalar_one())


class Jobs:
    """Blocking. Procrastinate's tables are made at first use."""

    def __init__(self, database: Database) -> None:
        if database.is_sqlite:
            raise ConfigError(
                f"A queue needs PostgreSQL, and this library is a SQLite file ({database.location}).",
                hint='Install "functionz[postgres]", move the library with `functionz copy'
                " postgresql+psycopg://USER@HOST/NAME`, set FUNCTIONZ_DB to that URL, and start"
                " `functionz worker`.",
            )
        try:
            from procrastinate.schema import SchemaManager
            from procrastinate.sql import queries
        except ImportError as error:
            raise missing_extra("postgres", "A queue") from error
        self._database, self._queries = database, queries
        with database.write() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            if not is_installed(connection):
                connection.exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))

    def add(self, new: Sequence[NewRun], priority: int) -> None:
        """Safe to repeat when it is not known whether it worked."""
        with self._database.write() as connection:
            if add_journals(self._database, connection, [run.journal for run in new]):
                connection.execute(runs.insert(), [run.summary for run in new])
                self.defer(connection, [run.order for run in new], priority)

    def cancel(self, run_ids: Collection[str]) -> list[str]:
        """Drop those that wait, and tell the workers of the others. Gives the ones that were not over."""
        found = sa.select(_jobs.c.id, _jobs.c.queueing_lock, _WAITING).where(
            _OURS, _jobs.c.queueing_lock.in_(run_ids)
        )
        with self._database.write() as connection:
            locking = found.order_by(_jobs.c.id).with_for_update()
            connection.execute(locking)  # this waits out a `put_back`, whose new job only a second look sees
            rows = connection.execute(locking).all()
            for job_id, run_id, waiting in rows:
                self._run(connection, "cancel_job", job_id=job_id, abort=True, delete_job=True)
                if waiting:
                    _set_status(connection, run_id, "cancelled", "Cancelled.")
        return [row.queueing_lock for row in rows]

    def put_back(self, job_id: int, *, setback: bool) -> Order | None:
        """Offer a taken job's run to all workers again, unless someone else has, or it was cancelled.

        It gets a new job: a worker that was only slow, not dead, must not be able to finish this one.
        """
        found = sa.select(_jobs.c.args, _jobs.c.abort_requested).where(_jobs.c.id == job_id, _TAKEN)
        with self._database.write() as connection:
            if (job := connection.execute(found.with_for_update()).first()) is None:
                return None
            order = Order.from_text(job.args["order"])
            self._run(connection, "finish_job", job_id=job_id, status="aborted", delete_job=True)
            if job.abort_requested:
                _set_status(connection, order.run_id, "cancelled", "Cancelled.")
                return None
            _set_status(connection, order.run_id, "queued", "")
            self.defer(connection, [replace(order, setbacks=order.setbacks + setback)], AGAIN)
        return order

    def mark_failed(self, run_id: str, error: str) -> None:
        with self._database.write() as connection:
            _set_status(connection, run_id, "failed", error)

    def beat(self, worker_id: int) -> set[int]:
        """Show that a worker is alive. Gives the jobs that it is down for."""
        with self._database.write() as connection:
            self._run(connection, "update_heartbeat", worker_id=worker_id)
            return set(
                connection.scalars(sa.select(_jobs.c.id).where(_jobs.c.worker_id == worker_id, _TAKEN))
            )

    def abandoned(self, silence: float, *, routines_only: bool = False) -> list[int]:
        """The jobs of dead workers. Nobody is taken for dead while the server has only just come up."""
        settled = sa.text("SELECT pg_postmaster_start_time() < now() - make_interval(secs => :s)")
        with self._database.read() as connection:
            if not connection.scalar(settled, {"s": silence}):
                return []
            queue = ROUTINES if routines_only else None
            about = {"queue": queue, "task_name": TASK, "seconds_since_heartbeat": silence}
            return [job.id for job in self._run(connection, "select_stalled_jobs_by_heartbeat", **about)]

    def _run(self, connection: sa.Connection, query: str, **parameters: Any) -> sa.CursorResult[Any]:
        return connection.exec_driver_sql(self._queries[query], parameters)

    def defer(self, connection: sa.Connection, orders: Sequence[Order], priority: int) -> None:
        from psycopg.types.json import Jsonb

        jobs = []
        for order in orders:
            queue, lock = (ROUTINES, f"{ROUTINES}/{order.routine}") if order.routine else (QUEUE, None)
            jobs.append((queue, TASK, priority, lock, order.run_id, Jsonb({"order": order.to_text()}), None))
        self._run(connection, "defer_jobs", jobs=jobs)


def _set_status(connection: sa.Connection, run_id: str, status: str, error: str) -> None:
    unfinished = runs.update().where(runs.c.id == run_id, runs.c.status != "ok")
    connection.execute(unfinished, {"status": status, "error": error})

"""Each time that a routine has work. A unique key makes it happen once, however many processes look."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from functionz.core.errors import NotFound
from functionz.core.run import new_run_id
from functionz.storage.database import Database
from functionz.storage.tables import occurrences, routines, runs, sightings

WAITING, RUNNING, DONE, HELD, FAILED, SKIPPED = "waiting", "running", "done", "held", "failed", "skipped"
OPEN = (WAITING, RUNNING)

_c = occurrences.c
_UNPAUSED = sa.select(routines.c.name).where(~routines.c.paused)
_MAY_START = _c.asked | _c.routine.in_(_UNPAUSED)


@dataclass(frozen=True)
class Occurrence:
    id: int
    routine: str
    key: str
    """The hash of a file's content, or a time."""
    file: str | None
    stamp: str
    moment: float
    """The time that it was scheduled for, or at which it was found."""
    status: str
    run_id: str
    owner: str
    setbacks: int
    """How often a process has died under it."""
    asked: bool
    """By a person, so it runs even while the routine is paused."""
    reason: str
    made: Sequence[str]
    """The files that its run has written so far, where they are kept."""
    results: Sequence[str]
    ended: float | None
    tell_at: float | None
    """When to try its notification next."""


@dataclass(frozen=True)
class Sighting:
    path: Path
    stamp: str
    digest: str


class OccurrenceStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    # Claiming

    def claim_time(self, name: str, due: float, moment: float, following: float | None, note: str) -> None:
        """Take the time `due`, unless another process has, or the routine's last run is not over."""
        moved = routines.update().where(routines.c.name == name, routines.c.due == due).values(due=following)
        with self._turn(name) as connection:
            if not _is_busy(connection, name) and connection.execute(moved).rowcount:
                self._claim(connection, name, f"at {moment:.0f}", moment=moment, reason=note)

    def claim_files(self, name: str, found: Sequence[Sighting], gone: Collection[str] = ()) -> None:
        """Take each content that is new. One that was held is let go once no file has it."""
        ours = sightings.c.routine == name
        with self._turn(name) as connection:
            forgotten = [
                connection.scalar(
                    sightings.delete().where(ours, sightings.c.name == file).returning(sightings.c.digest)
                )
                for file in (*gone, *(item.path.name for item in found))
            ]
            for item in found:
                row = {"name": item.path.name, "stamp": item.stamp, "digest": item.digest}
                connection.execute(sightings.insert(), {"routine": name, **row})
                self._claim(connection, name, item.digest, file=str(item.path), stamp=item.stamp)
            for digest in filter(None, forgotten):
                left = ~sa.exists().where(ours, sightings.c.digest == digest)
                let_go = occurrences.update().where(_c.routine == name, _c.key == digest, _c.status == HELD)
                connection.execute(let_go.where(left).values(status=SKIPPED))

    def claim_asked(self, name: str, file: Sighting | None) -> None:
        """Work this file once more, or with no file run now, unless that is under way."""
        with self._turn(name) as connection:
            if file is not None:
                about = {"file": str(file.path), "stamp": file.stamp}
                self._claim(connection, name, file.digest, again=(DONE, HELD, FAILED, SKIPPED), **about)
                ours = occurrences.update().where(_c.routine == name, _c.key == file.digest)
                connection.execute(ours.values(asked=True))
            elif not _is_busy(connection, name):
                self._claim(connection, name, f"asked {new_run_id()}", asked=True)

    def claim_trouble(self, name: str, key: str, reason: str, *, tell: bool) -> list[int]:
        """Record a failure that has no run, once for each key. Gives its id, if it is new."""
        now = time.time()
        with self._turn(name) as connection:
            ending: dict[str, Any] = {"status": FAILED, "ended": now, "tell_at": now if tell else None}
            return self._claim(connection, name, key, run_id="", reason=reason, **ending)

    def retry(self, item: Occurrence, *, asked: bool = True) -> None:
        with self._turn(item.routine) as connection:
            if item.file or not _is_busy(connection, item.routine):
                connection.execute(_same(item).where(_c.status == item.status), {**_fresh(), "asked": asked})

    def ask_for(self, name: str) -> None:
        """Let all that this routine has claimed start, though it is paused."""
        with self._database.write() as connection:
            connection.execute(
                occurrences.update().where(_c.status.in_(OPEN), _c.routine == name), {"asked": True}
            )

    # Working

    def take(self, owner: str, is_lost: Callable[[Occurrence], bool], name: str | None) -> Occurrence | None:
        """The oldest of an idle routine, or else one whose process is gone: last, in case it was the cause.

        For SQLite, where one statement at a time writes.
        """
        other = occurrences.alias()
        first = sa.select(sa.func.min(other.c.id)).where(
            other.c.status == WAITING,
            other.c.routine.not_in(sa.select(_c.routine).where(_c.status == RUNNING).correlate(None)),
            other.c.asked | other.c.routine.in_(_UNPAUSED),
            sa.true() if name is None else other.c.routine == name,
        )
        taking = occurrences.update().where(_c.id == first.scalar_subquery()).returning(occurrences)
        with self._database.write() as connection:
            if row := connection.execute(taking.values(status=RUNNING, owner=owner)).first():
                return Occurrence(**row._mapping)
        for item in filter(is_lost, self.find(status=[RUNNING], routine=[name] if name else None)):
            if taken := self.change(item, owner=owner, setbacks=item.setbacks + 1):
                return taken
        return None

    def hand_over(self, queue: Callable[[sa.Connection, Sequence[Occurrence]], object]) -> None:
        """Pass all that wait to `queue`, in the transaction that marks them as taken."""
        waiting = sa.select(_c.id).where(_c.status == WAITING, _MAY_START).with_for_update(skip_locked=True)
        taken = occurrences.update().where(_c.id.in_(waiting)).values(status=RUNNING, owner="")
        with self._database.write() as connection:
            if rows := sorted(connection.execute(taken.returning(occurrences))):
                queue(connection, [Occurrence(**row._mapping) for row in rows])

    def change(self, item: Occurrence, **changes: Any) -> Occurrence | None:
        """`item` as it then is, or None if another process has changed its state first."""
        unchanged = _same(item).where(_c.status == item.status, _c.owner == item.owner)
        with self._database.write() as connection:
            row = connection.execute(unchanged.values(changes).returning(occurrences)).first()
            if row and row.status == SKIPPED:  # another file may have that content by now
                ours = sightings.c.routine == item.routine
                connection.execute(sightings.delete().where(ours, sightings.c.digest == item.key))
        return Occurrence(**row._mapping) if row else None

    def close_run(self, run_id: str, status: str) -> None:
        """For a run that was killed after its journal had the outcome, and before its log did."""
        with self._database.write() as connection:
            unclosed = runs.update().where(runs.c.id == run_id, runs.c.status.not_in(("ok", "failed")))
            connection.execute(unclosed.values(status=status, error=""))

    def put_off_telling(self, item: Occurrence, until: float | None) -> bool:
        """Says whether this process was the one to do so."""
        with self._database.write() as connection:
            untold = _same(item).where(_c.tell_at == item.tell_at)
            return bool(connection.execute(untold.values(tell_at=until)).rowcount)

    # Reading

    def find(
        self,
        *,
        startable: bool = False,
        limit: int | None = None,
        newest: bool = False,
        **among: Collection[Any] | None,
    ) -> list[Occurrence]:
        """Those whose fields are `among` the given values. Oldest first, or else `newest` first."""
        query = occurrences.select().where(
            *(_c[name].in_(values) for name, values in among.items() if values is not None)
        )
        query = query.where(_MAY_START) if startable else query
        return self._rows(query.order_by(_c.id.desc() if newest else _c.id).limit(limit))

    def current(self, ids: Sequence[int]) -> list[Occurrence]:
        """In batches, since a statement takes only so many values."""
        return [item for at in range(0, len(ids), 1000) for item in self.find(id=ids[at : at + 1000])]

    def untold(self) -> list[Occurrence]:
        return self._rows(occurrences.select().where(_c.tell_at <= time.time()).order_by(_c.tell_at))

    def failed_files(self, name: str) -> list[Occurrence]:
        """Those whose content is still in the folder."""
        present = _c.key.in_(sa.select(sightings.c.digest).where(sightings.c.routine == name))
        return self._rows(occurrences.select().where(_c.routine == name, _c.status == FAILED, present))

    def counts(self, name: str) -> dict[str, int]:
        query = sa.select(_c.status, sa.func.count()).where(_c.routine == name).group_by(_c.status)
        with self._database.read() as connection:
            return dict(connection.execute(query).all())

    def _rows(self, query: sa.Select[Any]) -> list[Occurrence]:
        with self._database.read() as connection:
            return [Occurrence(**row._mapping) for row in connection.execute(query)]

    @contextmanager
    def _turn(self, name: str) -> Iterator[sa.Connection]:
        """A transaction that no other one on this routine overlaps. Raises if the routine is gone."""
        with self._database.write() as connection:
            lock = routines.update().where(routines.c.name == name).values(paused=routines.c.paused)
            if not connection.execute(lock).rowcount:
                raise NotFound(f"The routine {name} has been removed.")
            yield connection

    def _claim(
        self, connection: sa.Connection, name: str, key: str, again: Sequence[str] = (SKIPPED,), **about: Any
    ) -> list[int]:
        row = {"file": None, "stamp": "", "moment": time.time(), "asked": False, **_fresh(), **about}
        insert = self._database.insert(occurrences).values(routine=name, key=key, **row)
        upsert = insert.on_conflict_do_update(
            index_elements=["routine", "key"],
            set_={column: insert.excluded[column] for column in row},
            where=_c.status.in_(again),
        )
        return list(connection.scalars(upsert.returning(_c.id)))


def _fresh() -> dict[str, Any]:
    blank = {
        "owner": "",
        "setbacks": 0,
        "reason": "",
        "made": [],
        "results": [],
        "ended": None,
        "tell_at": None,
    }
    return {"status": WAITING, "run_id": new_run_id(), **blank}


def _same(item: Occurrence) -> sa.Update:
    return occurrences.update().where(_c.id == item.id, _c.run_id == item.run_id)


def _is_busy(connection: sa.Connection, name: str) -> bool:
    return (
        connection.scalar(sa.select(_c.id).where(_c.status.in_(OPEN), _c.routine == name).limit(1))
        is not None
    )

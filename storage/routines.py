"""Routines as they are stored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from functionz.core.advice import Advice
from functionz.core.errors import Conflict, NotFound, did_you_mean
from functionz.storage.database import Database
from functionz.storage.tables import routines, sightings


@dataclass(frozen=True)
class Routine:
    name: str
    function: str
    version: int
    call: Mapping[str, Any]
    """The fields of a `StandingCall`."""
    out: str | None = None
    format: str | None = None
    timeout: float | None = None
    cron: str | None = None
    zone: str = "UTC"
    due: float | None = None
    """The first scheduled time that has not been taken."""
    watch: str | None = None
    pattern: str = "*"
    settle: float = 2
    notify: Sequence[str] = ()
    """The names of the secrets that hold its Apprise URLs."""
    notify_on: Sequence[str] = ()
    paused: bool = False

    @property
    def reference(self) -> str:
        return f"{self.function}@{self.version}"


class RoutineStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Routine]:
        with self._database.read() as connection:
            return [Routine(**row._mapping) for row in connection.execute(routines.select().order_by("name"))]

    def get(self, name: str) -> Routine:
        with self._database.read() as connection:
            row = connection.execute(routines.select().where(routines.c.name == name)).first()
        if row is None:
            hint = did_you_mean(name, [routine.name for routine in self.all()])
            raise NotFound(
                f"There is no routine {name!r}.",
                hint=hint or "See them: functionz routine list",
                advice=Advice.SEE_ROUTINES,
            )
        return Routine(**row._mapping)

    def add(self, routine: Routine) -> None:
        insert = self._database.insert(routines).on_conflict_do_nothing().returning(routines.c.name)
        with self._database.write() as connection:
            if connection.scalar(insert, vars(routine)) is None:
                raise Conflict(
                    f"There is a routine {routine.name} already.",
                    hint="Add --replace to change it. It then remembers which files it has worked.",
                    advice=Advice.RENAME_ROUTINE,
                )

    def update(self, name: str, /, **changes: Any) -> Routine:
        with self._database.write() as connection:
            connection.execute(routines.update().where(routines.c.name == name).values(changes))
        return self.get(name)

    def remove(self, name: str) -> None:
        with self._database.write() as connection:
            connection.execute(routines.delete().where(routines.c.name == name))

    def seen(self, name: str) -> dict[str, str]:
        """The stamp that each file of the watched folder had when it was last hashed."""
        query = sa.select(sightings.c.name, sightings.c.stamp).where(sightings.c.routine == name)
        with self._database.read() as connection:
            return dict(connection.execute(query).all())

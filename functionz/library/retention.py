"""Bounding the disk: which runs and kept files go, and when. Nothing goes unless the user set a limit."""

from __future__ import annotations

import logging
import math
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from functionz.core.errors import StorageError
from functionz.core.settings import Settings
from functionz.files import kept
from functionz.library.queue.jobs import on_queue
from functionz.storage.database import Database, release
from functionz.storage.occurrences import OPEN, OccurrenceStore
from functionz.storage.pruning import LogSpace
from functionz.storage.records import RecordStore
from functionz.storage.routines import RoutineStore
from functionz.storage.runs import RunStore

MEGABYTE = 1_000_000

_IN_USE_SECONDS = 60  # a file may be this much older than its run, and a result as long on its way
_AGE_SECONDS, _SIZE_SECONDS = 3600, 60
_HEADROOM = 0.8  # so that the next process finds the size in order without measuring the log
logger = logging.getLogger("functionz")


@dataclass(frozen=True)
class Retention:
    """How much of the log, with its files, stays."""

    days: float = math.inf
    megabytes: float = math.inf


class Pruning:
    """One prune, with what it has deleted. It may be tried again where there is more room."""

    def __init__(self, retention: Retention, home: Path, *, asked: bool = True) -> None:
        self._retention, self._home, self._asked = retention, home, asked
        self._now = time.time()
        self.runs = self.files = 0

    def run(self, settings: Settings) -> None:
        """On the library that the settings name, which on a full disk may not even open."""
        from functionz.storage.full_disk import elsewhere, wants_room

        try:
            with closing(Database(settings.database_url, home=self._home)) as database:
                self.apply(database)
                self.give_back(database)
        except StorageError as error:
            if not wants_room(error):
                raise
            with elsewhere(release(settings.database_url)) as copy:
                self.apply(copy)

    def apply(self, database: Database) -> None:
        """What is queued, under way or owed by a routine stays, as do its files and an example's."""
        space, log, files = LogSpace(database), RunStore(database), kept.everything(self._home)
        too_old = max(0, self._now - self._retention.days * 86_400)
        too_large = self._too_large_before(space, files)
        in_use = math.inf if self._asked else self._now - _IN_USE_SECONDS
        old = space.ended_before(min(max(too_old, too_large), in_use))
        live, chores = log.recent(None, status="running"), OccurrenceStore(database).find(status=OPEN)
        unfinished = {run.id for run in (*live, *log.recent(None, status="queued"))} | on_queue(database)
        unfinished |= {chore.run_id for chore in chores}  # without its journal, a step would run twice
        files_before = min(
            max(space.first_start(too_old), too_large),
            in_use if self._asked else space.first_start(in_use),
            *(run.started - _IN_USE_SECONDS for run in live),
        )
        if files := [file for file in files if file.time < files_before]:
            made = (path for chore in chores for path in chore.made)
            lent = (path for routine in RoutineStore(database).all() for path in routine.call["lent"])
            named = "".join([*made, *lent, *RecordStore(database).examples_naming(kept.FOLDERS)])
            self.files += sum(file.delete() for file in files if file.place.name not in named)
        for count in space.delete([run_id for run_id in old if run_id not in unfinished]):
            self.runs += count

    def give_back(self, database: Database) -> None:
        LogSpace(database).give_back(self.runs, asked=self._asked)

    def _too_large_before(self, space: LogSpace, files: list[kept.KeptFile]) -> float:
        """The time from which on everything fits."""
        room = self._retention.megabytes * MEGABYTE
        if room == math.inf or space.on_disk() + sum(file.size for file in files) <= room:
            return 0
        sizes = sorted([*space.sizes(), *((file.time, file.size) for file in files)], reverse=True)
        if sum(size for _, size in sizes) > room and not self._asked:
            room *= _HEADROOM
        for moment, size in sizes:
            if (room := room - size) < 0:
                return math.nextafter(moment, math.inf)
        return 0


class Tidier:
    """Applies the limits when it is called: at once, and then at intervals. Zero is no limit."""

    def __init__(self, database: Database, home: Path, days: float, megabytes: float) -> None:
        self._database, self._home = database, home
        self._retention = Retention(days or math.inf, megabytes or math.inf)
        self._interval = _SIZE_SECONDS if megabytes else _AGE_SECONDS
        self._due = time.monotonic()

    def __call__(self) -> None:
        if time.monotonic() < self._due:
            return
        pruning = Pruning(self._retention, self._home, asked=False)
        try:
            pruning.apply(self._database)
            pruning.give_back(self._database)
        except StorageError as error:
            logger.warning("Old runs are not deleted yet. %s", error.explain())
        self._due = time.monotonic() + self._interval

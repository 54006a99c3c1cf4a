"""Finding what is due, and claiming it. With nothing due this only reads, and loads little."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from functionz.core.errors import NotFound
from functionz.routines import folder
from functionz.routines.schedule import Schedule, local
from functionz.storage.database import Database
from functionz.storage.occurrences import FAILED, OccurrenceStore
from functionz.storage.routines import Routine, RoutineStore

_MOST_WAIT_SECONDS = 5


@dataclass
class _Look:
    """What is different in a routine's folder."""

    routine: Routine
    changed: dict[Path, str] = field(default_factory=dict)
    """With each one's stamp."""
    gone: list[str] = field(default_factory=list)
    wait: float = 0
    """Until all of `changed` have been quiet for long enough."""


class Finder:
    def __init__(self, database: Database) -> None:
        self._routines, self._occurrences = RoutineStore(database), OccurrenceStore(database)
        self.troubles: list[int] = []
        """The failures that it recorded, such as a folder that cannot be read."""

    def claim_due(self, now: float) -> None:
        """A routine with both a schedule and a folder looks at the folder at its scheduled times."""
        due = [
            routine
            for routine in self._routines.all()
            if not routine.paused
            and (routine.cron is None or (routine.due is not None and routine.due <= now))
        ]
        self.claim_files(routine for routine in due if routine.watch)
        for routine in due:
            with suppress(NotFound):  # it has just been removed
                self._claim_time(routine, now)

    def claim_files(self, routines: Iterable[Routine]) -> None:
        """Waits, once for all folders, to see whether the files that have only just changed are whole."""
        looks = [look for look in map(self._look, routines) if look.changed or look.gone]
        time.sleep(max((look.wait for look in looks), default=0))
        for look in looks:
            found = []
            for path, stamp in look.changed.items():
                try:
                    if folder.stamp(path.stat()) == stamp and (seen := folder.sighting(path)):
                        found.append(seen)
                except FileNotFoundError:
                    continue
                except OSError as error:
                    self._trouble(look.routine, path, error, stamp)
            with suppress(NotFound):
                self._occurrences.claim_files(look.routine.name, found, look.gone)

    def _claim_time(self, routine: Routine, now: float) -> None:
        if routine.cron is None or routine.due is None:
            return
        schedule = Schedule(routine.cron, routine.zone)
        if routine.watch:
            self._routines.update(routine.name, due=schedule.after(now))
            return
        moment = max(routine.due, schedule.latest(now) or 0)
        missed = f"It stands for the times missed since {local(routine.due, routine.zone):%Y-%m-%d %H:%M}."
        note = missed if moment > routine.due else ""
        self._occurrences.claim_time(routine.name, routine.due, moment, schedule.after(now), note)

    def _look(self, routine: Routine) -> _Look:
        assert routine.watch is not None
        look, known = _Look(routine), self._routines.seen(routine.name)
        try:
            files = folder.listing(routine.watch, routine.pattern)
        except OSError as error:
            self._trouble(routine, Path(routine.watch), error, time.strftime("%F"))
            return look
        look.gone = [name for name in known if name not in files]
        changed = [
            (name, status) for name, status in files.items() if folder.stamp(status) != known.get(name)
        ]
        for name, status in sorted(changed, key=lambda file: (file[1].st_mtime, file[0])):
            if (wait := routine.settle - folder.quiet_for(status)) <= _MOST_WAIT_SECONDS:
                look.changed[Path(routine.watch, name)] = folder.stamp(status)
                look.wait = max(look.wait, wait)
        return look

    def _trouble(self, routine: Routine, path: Path, error: OSError, occasion: str) -> None:
        """Reported once for each occasion, and tried again at every tick."""
        key = f"trouble {occasion} {hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"
        reason = f"Cannot read {path}: {error.strerror or error}."
        with suppress(NotFound):
            tell = FAILED in routine.notify_on
            self.troubles += self._occurrences.claim_trouble(routine.name, key, reason, tell=tell)

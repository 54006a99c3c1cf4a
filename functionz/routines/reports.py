"""How a routine stands, for the command line and the dashboard alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from functionz.routines.schedule import local
from functionz.storage.occurrences import HELD, OPEN, Occurrence, OccurrenceStore
from functionz.storage.routines import Routine


@dataclass(frozen=True)
class RoutineSummary:
    routine: Routine
    counts: Mapping[str, int]
    """Of its runs, by status."""

    @classmethod
    def of(cls, routine: Routine, store: OccurrenceStore) -> RoutineSummary:
        return cls(routine, store.counts(routine.name))

    @property
    def next_time(self) -> datetime | None:
        routine = self.routine
        return local(routine.due, routine.zone) if routine.due and not routine.paused else None

    @property
    def times(self) -> str:
        """Its schedule in words, if it has one."""
        from cronsim import CronSim

        cron = self.routine.cron or "@"
        return cron[1:].capitalize() if cron.startswith("@") else CronSim(cron, datetime.now()).explain()

    @property
    def has_work(self) -> bool:
        return any(map(self.counts.get, OPEN))

    def to_dict(self) -> dict[str, Any]:
        routine = self.routine
        return {
            **{name: value for name, value in vars(routine).items() if name not in ("call", "due")},
            **{name: routine.call[name] for name in ("arguments", "parameter", "lent", "options")},
            "next": self.next_time and self.next_time.isoformat(timespec="seconds"),
            "counts": self.counts,
        }


@dataclass(frozen=True)
class RoutineDetail:
    summary: RoutineSummary
    held: Sequence[Occurrence]
    failed: Sequence[Occurrence]
    """Those whose file is still in the folder."""
    runs: Sequence[Occurrence]
    """The latest, newest first."""

    @classmethod
    def of(cls, routine: Routine, store: OccurrenceStore, limit: int) -> RoutineDetail:
        return cls(
            RoutineSummary.of(routine, store),
            store.find(routine=[routine.name], status=[HELD]),
            store.failed_files(routine.name),
            store.find(routine=[routine.name], newest=True, limit=limit),
        )

    def to_dict(self) -> dict[str, Any]:
        zone, found = self.summary.routine.zone, {"held": self.held, "failed": self.failed, "runs": self.runs}
        listed = {name: [occurrence_data(item, zone) for item in items] for name, items in found.items()}
        return self.summary.to_dict() | listed


def occurrence_data(item: Occurrence, zone: str) -> dict[str, Any]:
    fields = {name: getattr(item, name) for name in ("routine", "file", "status", "reason", "results")}
    time = local(item.moment, zone).isoformat(timespec="seconds")
    return {**fields, "time": time, "run_id": item.run_id or None}


def how_to_adapt(routine: str, run_id: str | None) -> str:
    """The other way on from a hold. A routine keeps its version, so it has to be moved as well."""
    commands = f"functionz adapt --run {run_id}, then functionz routine move {routine}"
    return f"To have the function rewritten for it: {commands}" if run_id else ""

"""A routine that would repeat one run, and the form that makes it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from functionz.builder.correct.past import check_unmasked, past_request
from functionz.core.errors import InputError
from functionz.core.records import Record
from functionz.core.term import Args
from functionz.dashboard import queries
from functionz.dashboard.rerunning import call_of, is_a_call, version_called
from functionz.dashboard.results import ANSWERING, logged, span_at
from functionz.dashboard.site import Site
from functionz.library.file_calls import StandingCall, as_asked, standing_call
from functionz.routines.schedule import zone_named
from functionz.storage.routines import Routine

RHYTHMS = {
    "monthly": ("On the first of every month", "1 * *"),
    "weekly": ("Every Monday", "* * MON"),
    "weekdays": ("Every weekday", "* * MON-FRI"),
    "daily": ("Every day", "* * *"),
}
"""Each one's label, and the days of its cron expression."""

FORMATS = {"": "CSV for a table, else text or JSON", "xlsx": "Excel", "json": "JSON"}


@dataclass(frozen=True)
class RoutinePlan:
    record: Record
    call: StandingCall

    @classmethod
    def of(cls, run_id: str) -> RoutinePlan:
        host, events = Site.current().host, logged(run_id)
        root = span_at(events)
        if is_a_call(root):
            return cls(host.registry.get(version_called(root)), StandingCall(*call_of(events)))
        if root.get("op") not in ANSWERING:
            raise InputError("A routine repeats an answer, or a run of a function.")
        past = past_request(host, run_id)
        check_unmasked(past.arguments)
        record = host.registry.get(f"{past.function}@{past.version}")
        return cls(record, as_asked(past, record))

    @property
    def fixed(self) -> Mapping[str, Any]:
        """The arguments that are not files."""
        files = self.call.file_parameters
        return {name: value for name, value in self.call.arguments.items() if name not in files}

    @property
    def zone(self) -> str:
        with suppress(InputError):
            return zone_named(None)
        return "UTC"

    def as_filled_in(self, home: Path) -> Routine:
        """From the request's form. A folder that is left blank is one of the routine's own, under `home`."""
        name, parameters = queries.needed("name", "The name"), self.call.file_parameters
        takes_files, own = bool(parameters), home / "routines" / name
        into = _one_of("into", [None, *parameters]) or next(iter(parameters), None)
        call = standing_call(self.record, self.call, Args(), per_file=takes_files, into=into)
        rhythm = _one_of("when", [None, *RHYTHMS] if takes_files else [*RHYTHMS])
        return Routine(
            name,
            self.record.ref,
            self.record.version,
            vars(call),
            out=queries.text("out") or str(own / "results"),
            format=_one_of("format", [key or None for key in FORMATS]),
            cron=rhythm and _cron(RHYTHMS[rhythm][1]),
            zone=zone_named(queries.text("zone") or self.zone),
            watch=(queries.text("watch") or str(own / "inbox")) if takes_files else None,
        )


def _one_of(field: str, choices: list[str | None]) -> str | None:
    if (given := queries.text(field)) not in choices:
        raise InputError(f"{field} must be one of {', '.join(filter(None, choices))}.")
    return given


def _cron(days: str) -> str:
    try:
        at = dt.time.fromisoformat(queries.text("at") or "07:00")
    except ValueError as error:
        raise InputError("That is not a time of day.", hint="Write it as 07:30.") from error
    return f"{at.minute} {at.hour} {days}"

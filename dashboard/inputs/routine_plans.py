"""A routine that would repeat one run, and the form that makes it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from flask import request

from functionz.builder.correct.past import check_unmasked, past_request
from functionz.core.errors import InputError
from functionz.core.messages import Signature
from functionz.core.records import Record
from functionz.core.term import Args
from functionz.core.values import plain
from functionz.dashboard.inputs import forms, queries
from functionz.dashboard.results.parts import ANSWERING, logged, span_at
from functionz.dashboard.runs.rerunning import call_of, is_a_call, version_called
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

_VALUES = "_values"  # in a form that has the fields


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

    @classmethod
    def behind(cls, routine: Routine) -> RoutinePlan:
        return cls(Site.current().host.registry.get(routine.reference), StandingCall(**routine.call))

    @property
    def fields(self) -> list[tuple[forms.Field, forms.Filling]]:
        """For the arguments that are not files, with what was sent or else what they are."""
        fields, given = forms.fields_of(self._values), self.call.arguments
        if _VALUES in request.form:
            return list(zip(fields, forms.sent(fields).values(), strict=True))
        return [
            (field, field.filling(given[field.name]) if field.name in given else forms.Filling())
            for field in fields
        ]

    def arguments_filled_in(self) -> Mapping[str, Any]:
        if _VALUES not in request.form:
            return self.call.arguments
        signature = self._values
        typed = forms.arguments_from(forms.sent(forms.fields_of(signature)), signature)
        shown = signature.parameters["properties"]
        others = {name: value for name, value in self.call.arguments.items() if name not in shown}
        return others | {name: plain(value) for name, value in typed.items()}

    @property
    def has_many_files(self) -> bool:
        """Whether one parameter had several, so that a run can never be on a single one."""
        return any(map(self._had_many, self.call.file_parameters))

    @property
    def zone(self) -> str:
        with suppress(InputError):
            return zone_named(None)
        return "UTC"

    def as_filled_in(self, home: Path) -> Routine:
        """From the request's form. A folder that is left blank is one of the routine's own, under `home`."""
        name, call = queries.needed("name", "The name"), self._call_filled_in()
        takes_files, own = bool(self.call.file_parameters), home / "routines" / name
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

    def _call_filled_in(self) -> StandingCall:
        call = replace(self.call, arguments=self.arguments_filled_in())
        new = parameters = call.file_parameters
        if len(parameters) > 1:
            new = [name for name in parameters if name in request.form.getlist("into")]
            if not new:
                raise InputError("No file is new each time.", hint="Tick at least one.")
        if len(new) > 1 or any(map(self._had_many, new)):
            return standing_call(self.record, call, Args(), per_file=False).taking_sets(new)
        return standing_call(self.record, call, Args(), per_file=bool(new), into=next(iter(new), None))

    def _had_many(self, parameter: str) -> bool:
        return self.call.takes_many(parameter) and len(self.call.arguments[parameter]) > 1

    @property
    def _values(self) -> Signature:
        """The function's signature without its files."""
        signature, call = self.record.signature(), self.call
        schema, files = signature.parameters, {*call.file_parameters, *call.together, call.parameter}
        properties = {name: part for name, part in schema.get("properties", {}).items() if name not in files}
        required = [name for name in schema.get("required", ()) if name in properties]
        return replace(signature, parameters={**schema, "properties": properties, "required": required})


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

"""The log, and one run as a call tree."""

from __future__ import annotations

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime

from flask import Blueprint, Response

from functionz.core.errors import InputError
from functionz.core.events import START, Event, tree_order
from functionz.core.run import RunStatus
from functionz.dashboard.inputs import queries
from functionz.dashboard.runs.activity import Activity
from functionz.dashboard.runs.summaries import in_words
from functionz.dashboard.showing.rendering import render
from functionz.dashboard.site import Site

routes = Blueprint("runs", __name__)

_PAGE = 50
_SPANS = 300


@dataclass(frozen=True)
class TreeRow:
    span: Event
    left: float
    width: float
    """Its place on the timeline, in percent."""
    notes: list[Event]
    is_leaf: bool


@routes.get("/runs")
def listed() -> Response:
    site, name = Site.current(), queries.text("name")
    record = site.host.registry.find(name) if name else None
    calling = record.ref if record else name  # one that is archived still has its calls in the log
    found = site.log.runs(
        _PAGE + 1,
        name=name,
        calling=calling,
        status=queries.choice("status", RunStatus),
        until=_end_of(queries.text("until")),
        before=queries.text("before"),
    )
    return render("runs", runs=in_words(site, found[:_PAGE], calling), more=len(found) > _PAGE)


@routes.get("/runs/<run_id>")
def one(run_id: str) -> Response:
    activity, start = Activity.of(Site.current(), run_id), queries.number("from", 0)
    spans, run = tree_order(activity.events), activity.run
    parents, notes = {span.parent_path for span in spans}, defaultdict(list)
    for event in activity.events:
        if not event.is_span:
            notes[event.path].append(event)
    # A resumed run's first seconds are long before its last.
    latest = time.time() if activity.is_here else max((event.time for event in activity.events), default=0)
    whole = max(latest - run.started, 1e-6)

    def row(span: Event) -> TreeRow:
        began, ended = (
            (span.time, latest) if span.kind == START else (span.time - span.get("seconds", 0), span.time)
        )
        left = min(max(0, 100 * (began - run.started) / whole), 99)
        width = min(max(100 * (ended - began) / whole, 1), 100 - left)
        return TreeRow(span, round(left, 1), round(width, 1), notes[span.path], span.path not in parents)

    rows = list(map(row, spans[start : start + _SPANS]))
    return render(
        "run",
        activity=activity,
        summary=in_words(Site.current(), [run])[0].summary,
        rows=rows,
        start=start,
        total=len(spans),
    )


def _end_of(day: str | None) -> float | None:
    try:
        return (
            datetime.combine(date.fromisoformat(day), datetime.max.time(), UTC).timestamp() if day else None
        )
    except ValueError as error:
        raise InputError("That is not a date.", hint="Write it as 2026-01-31.") from error

"""Routines and their runs, as data for `--json` and as text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from shlex import quote
from textwrap import indent
from typing import Any

from functionz.cli import console
from functionz.core.values import as_text
from functionz.routines.reports import how_to_adapt, occurrence_data
from functionz.storage.occurrences import FAILED, HELD, Occurrence

Data = Mapping[str, Any]


def print_list(routines: Sequence[Data], as_json: bool) -> None:
    if as_json:
        console.result_json(routines)
    elif routines:
        rows = [
            (item["name"], _function(item), _state(item), _counts(item), _trigger(item)) for item in routines
        ]
        console.table(("NAME", "FUNCTION", "STATE", "RUNS", "WHEN"), rows)
    else:
        console.say("No routines yet. Add one: functionz routine add NAME FUNCTION --watch DIR --out DIR")


def print_routine(routine: Data, as_json: bool) -> None:
    if as_json:
        return console.result_json(routine)
    given = [f"{name}={as_text(value)}" for name, value in routine["arguments"].items()]
    each = [f"{routine['parameter']}=EACH FILE{routine['options']}"] if routine["parameter"] else []
    rows = {
        "Routine": f"{routine['name']} ({_state(routine)})",
        "Calls": f"{_function(routine)}({', '.join([*each, *given])})",
        "When": _trigger(routine),
        "Next": routine["next"],
        "Results": routine["out"] or "only in the log",
        "Notifies": routine["notify"]
        and f"{', '.join(routine['notify'])}, of {', '.join(routine['notify_on'])}",
        "Runs": _counts(routine),
    }
    for label, text in rows.items():
        if text:
            console.result(f"{label:<9} {text}")
    for item in (*routine.get("held", ()), *routine.get("failed", ())):
        console.result(f"\n{item['status'].capitalize()}: {_subject(item)}\n  {item['reason']}")
        console.result(indent(_remedy(item), "  "))
    if runs := routine.get("runs"):
        print()
        table = [
            (item["run_id"] or "", item["time"], item["status"], _name(item), _outcome(item)) for item in runs
        ]
        console.table(("RUN", "TIME", "STATUS", "FILE", "RESULTS OR REASON"), table)


def print_worked(worked: Sequence[Occurrence], as_json: bool) -> None:
    """Results go to stdout, and what needs a person to stderr, which is what cron mails."""
    items = [occurrence_data(item, "UTC") for item in worked]
    if as_json:
        console.result_json(items)
    for item in items:
        line = " ".join(filter(None, [f"{item['routine']}:", _name(item), item["status"]]))
        if item["status"] in (HELD, FAILED):
            console.say(f"{line}. {item['reason']}")
            if item["status"] == HELD:
                console.say(_remedy(item))
        elif not as_json:
            console.result(f"{line}. {_outcome(item)}".rstrip())


def _function(routine: Data) -> str:
    return f"{routine['function']}@{routine['version']}"


def _state(routine: Data) -> str:
    return "paused" if routine["paused"] else "active"


def _counts(routine: Data) -> str:
    return (
        ", ".join(f"{count:,} {status}" for status, count in sorted(routine["counts"].items())) or "none yet"
    )


def _trigger(routine: Data) -> str:
    files = routine["watch"] and f"each new {Path(routine['watch'], routine['pattern'])}"
    times = routine["cron"] and f"at {routine['cron']} ({routine['zone']})"
    return ", ".join(filter(None, (files, times)))


def _name(item: Data) -> str:
    return Path(item["file"] or "").name


def _subject(item: Data) -> str:
    return _name(item) or f"the run of {item['time']}"


def _outcome(item: Data) -> str:
    return " ".join(filter(None, (", ".join(item["results"]), item["reason"])))


def _remedy(item: Data) -> str:
    target = " ".join(map(quote, filter(None, (item["routine"], _name(item)))))
    if item["status"] == HELD:
        accept = f"If that is as it should be: functionz routine accept {target}"
        return f"{accept}\n{how_to_adapt(item['routine'], item['run_id'])}".strip()
    return f"To try again: functionz routine run {target}"

"""`functionz logs`."""

import math
import re
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from functionz.cli import console
from functionz.core.errors import InputError, NotFound
from functionz.core.events import END, ERROR, START, Event, format_tree, tree_order
from functionz.core.settings import Settings
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.registry.shapes import log_shape

if TYPE_CHECKING:
    from functionz.library.host import LibraryHost

_RUN_ID = re.compile(r"[0-9a-f]{21}")
_STATUS = {START: "running", END: "ok", ERROR: "failed"}


def logs(
    name: Annotated[
        str | None, typer.Argument(help="A function, a run's id, or `last` for the newest run.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**9, help="How many to show.")] = 20,
    failed: Annotated[bool, typer.Option("--failed", help="Only failures.")] = False,
    prune: Annotated[
        float | None, typer.Option(metavar="DAYS", min=0, help="Delete every run older than this instead.")
    ] = None,
    prune_to: Annotated[
        float | None,
        typer.Option(
            metavar="MB", min=0, help="Delete the oldest runs, until the log and its files fit in this."
        ),
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Show recent runs, one function's calls, or one run's call tree with its output and traceback.

    functionz logs

    functionz logs area --failed

    functionz logs last
    """
    if prune is not None or prune_to is not None:
        if name or failed:
            raise InputError("A prune goes by age and size alone.", hint="Leave out the name and --failed.")
        return _prune(prune, prune_to, as_json)
    host = console.library().host
    status = "failed" if failed else None
    if name is None:
        _runs(host, limit, status, as_json)
    elif name == "last" and host.registry.find(name) is None:
        if not (newest := host.runs.recent(1, status=status)):
            raise NotFound("No such run is in the log.")
        _one_run(host, newest[0].id, as_json)
    elif host.registry.find(name) is None and _is_run(host, name):
        _one_run(host, name, as_json)
    else:
        _calls(host, name, limit, failed, as_json)


def _prune(days: float | None, megabytes: float | None, as_json: bool) -> None:
    from functionz.library.retention import Pruning, Retention

    limits = [math.inf if limit is None else limit for limit in (days, megabytes)]
    settings = Settings.load(**console.flags)
    pruning = Pruning(Retention(*limits), settings.home)
    pruning.run(settings)
    files = f" and {console.counted(pruning.files, 'file')}" if pruning.files else ""
    console.outcome(
        {"deleted": pruning.runs}, f"Deleted {console.counted(pruning.runs, 'run')}{files}.", as_json
    )


def _is_run(host: "LibraryHost", text: str) -> bool:
    """A program may have chosen an id of another form."""
    return bool(_RUN_ID.fullmatch(text) or (text.isprintable() and host.runs.recent(1, id=text)))


def _runs(host: "LibraryHost", limit: int, status: str | None, as_json: bool) -> None:
    runs = host.runs.recent(limit, status=status)
    if as_json:
        console.result_json(runs)
    elif runs:
        rows = [
            (run.id, _when(run.started), run.status, _took(run.seconds), run.name, run.error or run.summary)
            for run in runs
        ]
        console.table(("RUN", "STARTED", "STATUS", "TOOK", "NAME", "INPUT OR ERROR"), rows)
    else:
        console.say("No such run is in the log." if status else "The log is empty.")


def _calls(host: "LibraryHost", name: str, limit: int, failed: bool, as_json: bool) -> None:
    ref = host.registry.get(name, archived=True).ref
    calls = host.runs.calls(ref, kind=ERROR if failed else None, limit=limit)
    if as_json:
        console.result_json([log_shape(call) for call in calls])
    elif calls:
        rows = [
            (
                event.run_id,
                _when(event.time - event.get("seconds", 0)),
                "interrupted" if event.get("interrupted") else _STATUS[event.kind],
                _took(event.get("seconds")),
                event.get("version", ""),
                f"{_brief(event.get('input'))} → {_brief(event.get('error') or event.get('result'))}",
            )
            for event in (call.event for call in calls)
        ]
        console.table(("RUN", "STARTED", "STATUS", "TOOK", "VERSION", "CALL"), rows)
    else:
        console.say(f"No {'failed ' * failed}call of {name} is in the log.")


def _one_run(host: "LibraryHost", run_id: str, as_json: bool) -> None:
    run, events = host.runs.get(run_id), host.runs.events(run_id)
    if as_json:
        console.result_json({**vars(run), "events": [event.to_dict() for event in events]})
        return
    console.result(f"Run {run.id}, {_when(run.started)}: {run.status}\n\n{format_tree(events)}")
    if run.status == "interrupted" and host.journals.has(run.id):
        console.result(f"\nTo go on from here: functionz resume {run.id}")
    for heading, text in dict.fromkeys(part for event in tree_order(events) for part in _details(event)):
        console.result(f"\n{heading}\n{text.rstrip()}")
    for event in events:
        if event.kind == "notice":
            console.result(f"\nNotice: {event.get('message')}")
        elif event.kind == "remark":
            console.result(f"\n{event['level'].capitalize()}: {event['message']}")
        elif event.kind == "file" and not event.get("trial"):
            console.result(f"\nFile: {event['path']}")


def _details(event: Event) -> list[tuple[str, str]]:
    parts = [(f"{event.name} printed:", event.get("output"))]
    if event.kind == ERROR:
        parts.append(("Error:", event.get("details", {}).get("traceback") or event.get("error")))
    return [(heading, as_text(text)) for heading, text in parts if text]


def _brief(value: object) -> str:
    return shorten(as_text(value), 80)


def _when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M:%S}"


def _took(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"

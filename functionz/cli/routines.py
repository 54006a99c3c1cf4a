"""`functionz routine`. A tick with nothing due must stay quick, so the library loads late."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import closing
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from functionz.cli import console, lending, routine_views as views
from functionz.core.errors import InputError
from functionz.core.settings import Settings
from functionz.routines import ticking
from functionz.routines.reports import RoutineDetail, RoutineSummary
from functionz.routines.schedule import zone_named
from functionz.storage.database import Database
from functionz.storage.occurrences import DONE, FAILED, HELD, Occurrence
from functionz.storage.routines import Routine

if TYPE_CHECKING:
    from functionz.routines.editing import Routines

Name = Annotated[str, typer.Argument(help="The routine.")]
OneFile = Annotated[str | None, typer.Argument(help="Only this file.")]


class ResultFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    JSON = "json"
    TXT = "txt"


def add(
    name: Annotated[str, typer.Argument(help="A name for the routine.")],
    function: Annotated[
        str,
        typer.Argument(help="A function or agent, or NAME@3 for one version.", autocompletion=console.names),
    ],
    cron: Annotated[str | None, typer.Option(metavar="EXPR", help='When, such as "0 7 * * MON".')] = None,
    zone: Annotated[
        str | None,
        typer.Option("--zone", "--timezone", "--tz", metavar="NAME", help="By default, this machine's."),
    ] = None,
    watch: Annotated[str | None, typer.Option(metavar="DIR", help="Work each file in this folder.")] = None,
    match: Annotated[str, typer.Option(metavar="GLOB", help='Only such files, as in "*.xlsx".')] = "*",
    settle: Annotated[
        float, typer.Option(metavar="S", min=0, max=86_400, help="How long a file has to be unchanged.")
    ] = Routine.settle,
    out: Annotated[str | None, typer.Option("--out", "-o", metavar="DIR", help="Where results go.")] = None,
    result_format: Annotated[
        ResultFormat | None, typer.Option("--format", help="By default csv for a table, else txt or json.")
    ] = None,
    args: lending.ArgsFlag = None,
    file: lending.FileFlag = None,
    into: lending.IntoFlag = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", min=0.001, help="For each run.")] = None,
    notify: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="An Apprise URL, or a secret that holds one.")
    ] = None,
    notify_on: Annotated[str, typer.Option(metavar="LIST", help="What to tell of.")] = "done,held,failed",
    replace: Annotated[bool, typer.Option("--replace", help="Change a routine, keeping its past.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Run a function on a schedule, on each file in a folder, or on a folder's new files at set times.

    functionz routine add sales revenue_by_region --watch inbox --out reports

    functionz routine add rates fetch_rates --cron "0 7 * * MON-FRI" --zone Europe/Berlin --out rates
    """
    if not (cron or watch):
        raise typer.BadParameter("say when it runs.", param_hint="--cron or --watch")
    if not watch and (into or match != "*"):
        raise typer.BadParameter("these are for a watched folder.", param_hint="--into and --match")
    if not (events := {word.strip() for word in notify_on.split(",")}) <= {DONE, HELD, FAILED}:
        raise typer.BadParameter("choose among done, held and failed.", param_hint="--notify-on")
    record = console.library().host.registry.get(function)
    call = vars(lending.standing(record, args, file, per_file=bool(watch), into=into))
    pattern, options = _pattern_and_options(match)
    routine = Routine(
        name,
        record.ref,
        record.version,
        {**call, "options": options or call["options"]},
        out=out or None,
        format=result_format and result_format.value,
        timeout=timeout,
        cron=" ".join(cron.split()) if cron else None,
        zone=zone_named(zone),
        watch=watch or None,
        pattern=pattern,
        settle=settle,
        notify=notify or [],
        notify_on=sorted(events),
    )
    _describe(_routines().add(routine, replacing=replace), as_json)
    console.say("It runs while `functionz serve` or `worker` does, and at each `functionz routine tick`.")


def list_routines(as_json: console.AsJson = False) -> None:
    """List the routines, with what each is waiting for.

    functionz routine list
    """
    routines = _routines()
    views.print_list(
        [RoutineSummary.of(routine, routines.occurrences).to_dict() for routine in routines.store.all()],
        as_json,
    )


def show(
    name: Name,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**9, help="How many runs.")] = 20,
    as_json: console.AsJson = False,
) -> None:
    """Show a routine, what it holds and why, and its latest runs.

    functionz routine show sales
    """
    routines = _routines()
    routine = routines.store.get(name)
    views.print_routine(RoutineDetail.of(routine, routines.occurrences, limit).to_dict(), as_json)
    active = console.library().host.registry.find(routine.function)
    if active and active.version != routine.version:
        console.say(
            f"Version {active.version} is now the active one. To use it: functionz routine move {name}"
        )


def tick(as_json: console.AsJson = False) -> None:
    """Do what is due, and exit: for cron or a timer. A file that is held or fails is no failure of the tick.

    functionz routine tick
    """
    settings = Settings.load(**console.flags)
    with closing(Database(settings.database_url, home=settings.home)) as database:
        views.print_worked(ticking.tick(database, console.library), as_json)


def run(name: Name, file: OneFile = None, as_json: console.AsJson = False) -> None:
    """Run a routine now, paused or not. A folder's new and failed files are worked, or FILE once more.

    functionz routine run sales
    """
    routines = _routines()
    _see_through(name, as_json, routines.occurrences.current(routines.run(name, file)))


def accept(name: Name, file: OneFile = None, as_json: console.AsJson = False) -> None:
    """Take the changes in what is held as right, from now on, and work it.

    functionz routine accept sales march.csv
    """
    routines, worked = _routines(), []
    if not routines.accept(name, file):
        worked = ticking.see_through(console.library(), name)
        if any(item.status == HELD for item in worked):
            routines.accept(name, file)
    _see_through(name, as_json, [item for item in worked if item.status != HELD])


def move(
    name: Name,
    function: Annotated[
        str | None, typer.Argument(help="A version's number, or a function. By default, the active version.")
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Move a routine to another version. Files that are held or failed get another try at the next tick.

    functionz routine move sales
    """
    _describe(_routines().move(name, function), as_json)


def pause(name: Name, as_json: console.AsJson = False) -> None:
    """Start no more of its runs. One that is under way finishes.

    functionz routine pause sales
    """
    _describe(_routines().pause(name), as_json)


def resume(name: Name, as_json: console.AsJson = False) -> None:
    """Undo `pause`. Files that came meanwhile are worked, and times that passed are not made up.

    functionz routine resume sales
    """
    _describe(_routines().resume(name), as_json)


def remove(name: Name, as_json: console.AsJson = False) -> None:
    """Remove a routine. Its results, its function and its runs in the log stay.

    functionz routine remove sales
    """
    _routines().remove(name)
    console.outcome({"name": name}, f"Removed the routine {name}.", as_json)


def _routines() -> Routines:
    from functionz.routines.editing import Routines

    return Routines(console.library().host)


def _pattern_and_options(match: str) -> tuple[str, str]:
    from functionz.files import split_options

    pattern = split_options(match)[0]
    if not pattern or {"/", os.sep} & set(pattern):
        raise InputError(
            "--match is for the names of files in the folder itself.", hint='For example: "*.csv"'
        )
    return pattern, match[len(pattern) :]


def _describe(routine: Routine, as_json: bool) -> None:
    views.print_routine(RoutineSummary.of(routine, _routines().occurrences).to_dict(), as_json)


def _see_through(name: str, as_json: bool, earlier: Sequence[Occurrence] = ()) -> None:
    worked = [*earlier, *ticking.see_through(console.library(), name)]
    views.print_worked(worked, as_json)
    if not worked:
        console.say("No file is new or has failed. To work one again, name it.")
    if any(item.status in (HELD, FAILED) for item in worked):
        raise typer.Exit(1)


routine = {
    "": "Run a function unattended: on a schedule, or on each file in a folder.\n\n"
    "functionz routine add sales revenue_by_region --watch inbox --out reports",
    "add": add,
    "list": list_routines,
    "show": show,
    "tick": tick,
    "run": run,
    "accept": accept,
    "move": move,
    "pause": pause,
    "resume": resume,
    "remove": remove,
}

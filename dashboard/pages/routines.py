"""Routines: making one from a run, seeing how each stands, and looking after it."""

from __future__ import annotations

from pathlib import Path

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from functionz.core.errors import InputError, NotFound
from functionz.core.events import END
from functionz.dashboard.inputs import queries, uploads
from functionz.dashboard.inputs.routine_plans import FORMATS, RHYTHMS, RoutinePlan
from functionz.dashboard.results import downloads
from functionz.dashboard.runs.activity import Activity
from functionz.dashboard.showing.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site
from functionz.library.file_calls import StandingCall
from functionz.routines.editing import Routines
from functionz.routines.reports import RoutineDetail, RoutineSummary
from functionz.storage.occurrences import DONE, OPEN, Occurrence
from functionz.storage.routines import Routine

routes = Blueprint("routines", __name__)

_RUNS = 20
_MOST_RUNS = 10_000
_ATTENDED = 20  # held and failed files that are shown at once


@routes.get("/routines")
def listed() -> Response:
    routines = Routines(Site.current().host)
    summaries = [RoutineSummary.of(routine, routines.occurrences) for routine in routines.store.all()]
    latest = {
        item.routine: item
        for summary in summaries
        for item in routines.occurrences.find(routine=[summary.routine.name], newest=True, limit=1)
    }
    return render("routines", summaries=summaries, latest=latest)


@routes.route("/routines/new", methods=["GET", "POST"])
def new() -> ResponseReturnValue:
    host, plan = Site.current().host, RoutinePlan.of(queries.needed("run", "The run to repeat"))
    if request.method == "POST":
        with keeping_the_form():
            routine = plan.as_filled_in(host.settings.home)
            Routines(host).add(routine, makes_watched=queries.text("watch") is None)
            return redirect(link("routines.show", name=routine.name, done="created"), 303)
    return render("new_routine", plan=plan, rhythms=RHYTHMS, formats=FORMATS)


@routes.route("/routine/<name>", methods=["GET", "POST"])
def show(name: str) -> ResponseReturnValue:
    site = Site.current()
    routines = Routines(site.host)
    routine = routines.store.get(name)
    if request.method == "POST":
        with keeping_the_form():
            return _act(site, routines, routine)
    limit = queries.number("runs", _RUNS, 1, _MOST_RUNS)
    detail = RoutineDetail.of(routine, routines.occurrences, limit)
    done = next((item for item in detail.runs if item.status == DONE), None)
    latest = _activity(site, done) if done else None
    call, active = StandingCall(**routine.call), site.host.registry.find(routine.function)
    return render(
        "routine",
        routine=routine,
        detail=detail,
        call=call,
        fields=RoutinePlan.behind(routine).fields if active else [],
        files=_attached(call),
        stopped=[(item, _activity(site, item)) for item in [*detail.held, *detail.failed][:_ATTENDED]],
        last_done=done,
        latest=latest if latest and latest.root.kind == END else None,
        active=active,
        more=min(5 * limit, _MOST_RUNS) if sum(detail.summary.counts.values()) > limit else None,
    )


@routes.get("/routine/<name>/results/<int:occurrence>/<int:number>")
def result(name: str, occurrence: int, number: int) -> Response:
    store = Routines(Site.current().host).occurrences
    found = store.find(routine=[name], id=[occurrence]) if occurrence < 2**31 else []
    if not found or number >= len(found[0].results):
        raise NotFound("That routine has no such result.")
    return downloads.kept_file(Path(found[0].results[number]))


def _act(site: Site, routines: Routines, routine: Routine) -> ResponseReturnValue:
    name, file = routine.name, request.form.get("_file") or None
    match request.form.get("do"):
        case "remove":
            routines.remove(name)
            return redirect(link("routines.listed"), 303)
        case "pause":
            routines.pause(name)
        case "resume":
            routines.resume(name)
        case "move":
            routines.move(name, None)
        case "accept":
            routines.accept(name, file)
        case "aside":
            routines.set_aside(name, queries.needed("_file", "The file"))
        case "run":
            if not (routines.run(name, file) or routines.occurrences.find(routine=[name], status=OPEN)):
                return redirect(link("routines.show", name=name, done="idle"), 303)
        case "drop":
            _drop(routines, routine)
        case "values":
            routines.call_with(name, RoutinePlan.behind(routine).arguments_filled_in())
            return redirect(link("routines.show", name=name, done="values"), 303)
        case "read" if file and StandingCall(**routine.call).together:
            member = queries.needed("_source", "The file")
            routines.read_member_with(name, file, member, queries.needed("option", "The choice"))
            routines.run(name, file)
        case "read":
            routines.read_with(name, [queries.needed("option", "The choice")])
            routines.run(name, file)
        case "unread":
            routines.read_without(name, queries.needed("option", "The choice"), queries.text("_parameter"))
        case _:
            raise InputError("The form does not say what to do.")
    site.launcher.see_through(name)
    return redirect(link("routines.show", name=name), 303)


def _attached(call: StandingCall) -> dict[str | None, list[str]]:
    """By parameter, or under None for a routine that takes one file at a time."""
    if not call.together:
        return {None: uploads.attached("file")}
    return {name: uploads.attached(f"_file.{name}") for name in call.together}


def _drop(routines: Routines, routine: Routine) -> None:
    name, call = routine.name, StandingCall(**routine.call)
    attached = _attached(call)
    if not all(attached.values()):
        raise InputError("A file is missing." if any(attached.values()) else "No file is attached.")
    if call.together:
        routines.receive_set(name, {parameter: attached[parameter] for parameter in call.together})
        return
    files = list(map(uploads.Upload, attached[None]))
    routines.read_with(name, [option for file in files for option in file.options])
    for file in files:
        routines.receive(name, file.path)


def _activity(site: Site, item: Occurrence) -> Activity | None:
    """None once the log has been pruned."""
    return (
        Activity.of(site, item.run_id) if item.run_id and site.host.runs.recent(1, id=item.run_id) else None
    )

"""The user's word on a run: to one that is under way, and on what one that is over has reported."""

from __future__ import annotations

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.builder.correct.feedback import Fix
from functionz.core.errors import Conflict
from functionz.core.grants import Grants
from functionz.dashboard.inputs import queries
from functionz.dashboard.runs.rerunning import CALLS, Rerun
from functionz.dashboard.showing.rendering import link
from functionz.dashboard.site import Site
from functionz.routines.editing import Routines
from functionz.storage.occurrences import HELD

routes = Blueprint("acting", __name__)

_PATIENCE = 0.3  # seconds: enough for a reuse, whose page then comes with its answer


@routes.post("/runs/<run_id>/cancel")
def cancel(run_id: str) -> ResponseReturnValue:
    site = Site.current()
    try:
        site.launcher.cancel(run_id)
    except Conflict:
        if site.host.runs.get(run_id).status == "running":  # otherwise it ended first, which its page shows
            raise
    return to_page_of(run_id)


@routes.post("/runs/<run_id>/approvals/<int:number>")
def approve(run_id: str, number: int) -> ResponseReturnValue:
    Site.current().launcher.answer(run_id, number, "allow" in request.form)
    return to_page_of(run_id)


@routes.post("/runs/<run_id>/resume")
def resume(run_id: str) -> ResponseReturnValue:
    Site.current().launcher.resume(run_id)
    return to_page_of(run_id)


@routes.post("/runs/<run_id>/again")
def again(run_id: str) -> ResponseReturnValue:
    rerun = Rerun.of(run_id)
    if option := request.form.get("option"):
        rerun = rerun.reading(option, queries.text("_source") or "")
    if grants := request.form.getlist("_grant"):
        rerun = rerun.allowing(Grants.of(grants))
    return started(rerun)


@routes.post("/runs/<run_id>/accept")
def accept(run_id: str) -> ResponseReturnValue:
    """A run that the change had stopped is started again. One that gave its result is not."""
    site = Site.current()
    run, routines = site.host.runs.get(run_id), Routines(site.host)
    for item in routines.occurrences.find(run_id=[run.id], status=[HELD]):
        routines.accept(item.routine, item.file)
        site.launcher.see_through(item.routine)
        return redirect(link("routines.show", name=item.routine), 303)
    site.library.accept_data_change(run_id)
    return started(Rerun.of(run_id)) if run.status == "failed" and run.op != "chat" else to_page_of(run_id)


@routes.post("/runs/<run_id>/adapt")
def adapt(run_id: str) -> ResponseReturnValue:
    return started(Rerun(Fix(), (run_id, "")))


def started(run: Rerun) -> ResponseReturnValue:
    launcher = Site.current().launcher
    return to_page_of(launcher.start(run.term, run.x, files=run.files, attended=True, patience=_PATIENCE))


def to_page_of(run_id: str) -> ResponseReturnValue:
    """To the page that is made for this sort of run."""
    run = Site.current().host.runs.get(run_id)
    if run.op in CALLS and run.record:
        return redirect(link("function.show", name=run.record, run=run_id, _anchor="result"), 303)
    return redirect(link("chat.show" if run.op == "chat" else "answers.show", run_id=run_id), 303)

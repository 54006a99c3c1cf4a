"""A result on a page of its own, and as a download."""

from __future__ import annotations

from flask import Blueprint, Response, request

from functionz.dashboard.results import downloads
from functionz.dashboard.results.parts import RunResult
from functionz.dashboard.runs.activity import Activity
from functionz.dashboard.showing.rendering import render
from functionz.dashboard.site import Site

routes = Blueprint("results", __name__)


@routes.get("/runs/<run_id>/result")
def show(run_id: str) -> Response:
    activity = Activity.of(Site.current(), run_id)
    result = RunResult.at(activity.events, request.args.get("step", ""))
    return render("result", activity=activity, result=result)


@routes.get("/runs/<run_id>/result.<suffix>")
def download(run_id: str, suffix: str) -> Response:
    return downloads.result_as(run_id, suffix)


@routes.get("/runs/<run_id>/step.json")
def step(run_id: str) -> Response:
    return downloads.step_of(run_id)


@routes.get("/runs/<run_id>/files/<int:number>")
def file(run_id: str, number: int) -> Response:
    return downloads.file_of(run_id, number)

"""Asking in plain words, and building for a persona."""

from __future__ import annotations

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.builder.ask import Ask
from functionz.builder.correct.feedback import Correct
from functionz.builder.imagining import MOST_REQUESTS
from functionz.builder.personas import SelfBuild
from functionz.builder.question import Effort, Question
from functionz.builder.request.cases import as_case
from functionz.core.errors import InputError
from functionz.core.grants import Grants
from functionz.core.term import Term
from functionz.dashboard import queries, uploads
from functionz.dashboard.activity import Activity
from functionz.dashboard.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site

routes = Blueprint("ask", __name__)

_RECENT = 6
_PATIENCE = 0.3  # seconds: enough for a reuse, whose page then comes with its answer


@routes.route("/ask", methods=["GET", "POST"])
def show() -> ResponseReturnValue:
    site = Site.current()
    if request.method == "POST":
        with keeping_the_form():
            question = Question(
                queries.needed("text", "The request"),
                _with_options(uploads.attached("file")),
                list(map(as_case, _lines("examples"))),
                queries.choice("effort", Effort),
                review="review" in request.form,
                grants=Grants.of(_lines("grants")),
            )
            return _follow(Ask(), question)
    return render(
        "ask", mode="request", files=uploads.attached("file"), recent=site.log.runs(_RECENT, name=Ask.name)
    )


@routes.route("/persona", methods=["GET", "POST"])
def persona() -> ResponseReturnValue:
    if request.method == "POST":
        with keeping_the_form():
            return _follow(
                SelfBuild(queries.number("n", 3, 1, MOST_REQUESTS)), queries.needed("text", "The persona")
            )
    recent = Site.current().log.runs(_RECENT, name=SelfBuild.name)
    return render("ask", mode="persona", recent=recent, most=MOST_REQUESTS)


@routes.route("/ask/<run_id>", methods=["GET", "POST"])
def follow(run_id: str) -> ResponseReturnValue:
    site = Site.current()
    activity = Activity.of(site, run_id)
    if activity.run.op not in ("ask", "correct", "self_build"):
        return redirect(link("runs.one", run_id=run_id))
    text = activity.root.get("request") or activity.root.get("input")
    if not isinstance(text, str):  # a correction names its request only as it ends
        asked = text[0]
        text = next((run.summary for run in site.host.runs.recent(1, id=asked)), "") if asked else ""
    if request.method == "POST":
        with keeping_the_form():
            if "right" not in request.form:
                return _follow(Correct(typed=True), (run_id, queries.needed("value", "The right answer")))
            site.library.mark_right(run_id)
            return redirect(link("ask.follow", run_id=run_id, done="right"), 303)
    result = activity.root.get("result")
    answer = result if isinstance(result, dict) else {}
    record = answer.get("function") and site.host.registry.find(f"{answer['function']}@{answer['version']}")
    return render("answer", activity=activity, text=text, result=result, record=record)


def _with_options(locations: list[str]) -> list[str]:
    options = (queries.text("options") or "").replace("::", " ").split()
    return [location + "".join(f"::{option}" for option in options) for location in locations]


def _lines(field: str) -> list[str]:
    return [line.strip() for line in (queries.text(field) or "").splitlines() if line.strip()]


def _follow(term: Term, x: object) -> ResponseReturnValue:
    launcher = Site.current().launcher
    if "_queue" not in request.form:
        run_id = launcher.start(term, x, attended=True, patience=_PATIENCE)
    elif isinstance(x, Question) and x.review:
        raise InputError("Nobody is at a worker to review code.", hint="Untick one of the two.")
    else:
        run_id = launcher.enqueue(term, x, x.files if isinstance(x, Question) else ()).id
    return redirect(link("ask.follow", run_id=run_id), 303)

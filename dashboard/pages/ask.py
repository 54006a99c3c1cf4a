"""The forms for asking in plain words, and for building for a persona."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.builder.ask import Ask
from functionz.builder.imagining import MOST_REQUESTS
from functionz.builder.personas import SelfBuild
from functionz.builder.question import Effort, Question
from functionz.builder.request.cases import as_case, case_line
from functionz.core.errors import InputError
from functionz.core.grants import Grants
from functionz.core.term import Term
from functionz.dashboard.inputs import queries, uploads
from functionz.dashboard.pages.acting import started
from functionz.dashboard.results.parts import logged, span_at
from functionz.dashboard.runs.rerunning import Rerun, question_of
from functionz.dashboard.showing.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site
from functionz.files.options import with_options

routes = Blueprint("ask", __name__)

_RECENT = 6


@routes.route("/ask", methods=["GET", "POST"])
def show() -> ResponseReturnValue:
    """`again` names a run whose request fills the form: with its files, unless these are to be `new`."""
    log = Site.current().log
    if request.method == "POST":
        with keeping_the_form():
            return _begin(Ask(), _question())
    form: Mapping[str, str] = request.values
    files = uploads.attached("file")
    if earlier := queries.text("again"):
        form, had = _as_form(question_of(logged(earlier)))
        files = [] if "new" in request.args else had
    recent = log.runs(_RECENT, name=Ask.name)
    corrected = {
        run_id
        for run_id, later in log.sequels(recent).items()
        if any(run.op == "correct" and run.outcome == "built" for run in later)
    }
    return _form("request", form=form, files=files, recent=recent, corrected=corrected)


@routes.route("/persona", methods=["GET", "POST"])
def persona() -> ResponseReturnValue:
    site = Site.current()
    if request.method == "POST":
        with keeping_the_form():
            term = SelfBuild(queries.number("n", 3, 1, MOST_REQUESTS))
            return _begin(term, queries.needed("text", "The persona"))
    earlier = queries.text("again")
    form = {"text": span_at(logged(earlier))["input"]} if earlier else request.values
    recent = site.log.runs(_RECENT, name=SelfBuild.name)
    return _form("persona", form=form, recent=recent, corrected=(), most=MOST_REQUESTS)


def _form(mode: str, **context: Any) -> ResponseReturnValue:
    return render("ask", mode=mode, download=Site.current().pending_download(), **context)


def _question() -> Question:
    options = (queries.text("options") or "").replace("::", " ").split()
    files = [with_options(location, options) for location in uploads.attached("file")]
    return Question(
        queries.needed("text", "The request"),
        files,
        list(map(as_case, _lines("examples"))),
        queries.choice("effort", Effort),
        review="review" in request.form,
        grants=Grants.of(_lines("grants")),
        follows=queries.text("_follows") or False,
    )


def _as_form(question: Question) -> tuple[dict[str, Any], list[str]]:
    fields = {
        "text": question.text,
        "examples": "\n".join(map(case_line, question.cases)),
        "grants": "\n".join(question.grants),
        "effort": question.effort,
        "review": question.review,
        "_follows": question.follows,
    }
    return {name: value for name, value in fields.items() if value}, list(map(str, question.files))


def _lines(field: str) -> list[str]:
    return [line.strip() for line in (queries.text(field) or "").splitlines() if line.strip()]


def _begin(term: Term, x: object) -> ResponseReturnValue:
    if "_queue" not in request.form:
        return started(Rerun(term, x))
    if isinstance(x, Question) and x.review:
        raise InputError("Nobody is at a worker to review code.", hint="Untick one of the two.")
    run = Site.current().launcher.enqueue(term, x, x.files if isinstance(x, Question) else ())
    return redirect(link("answers.show", run_id=run.id), 303)

"""A request's own page: following it as it is worked, and then following it up or correcting it."""

from __future__ import annotations

from enum import StrEnum

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.builder.ask import Ask
from functionz.builder.correct.feedback import Correct, Fix
from functionz.builder.question import Question
from functionz.core.errors import InputError
from functionz.dashboard.inputs import queries, uploads
from functionz.dashboard.pages.acting import started
from functionz.dashboard.results.parts import ANSWERING
from functionz.dashboard.runs.activity import Activity
from functionz.dashboard.runs.dialogues import Dialogue
from functionz.dashboard.runs.rerunning import Rerun, earlier_of
from functionz.dashboard.showing.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site

routes = Blueprint("answers", __name__)


class ReplyKind(StrEnum):
    FOLLOW_UP = "follow"
    IN_WORDS = "words"
    RIGHT_VALUE = "typed"


@routes.route("/ask/<run_id>", methods=["GET", "POST"])
def show(run_id: str) -> ResponseReturnValue:
    site = Site.current()
    activity = Activity.of(site, run_id)
    if activity.run.op == "self_build":
        return render("persona", activity=activity)
    if activity.run.op not in ANSWERING:
        return redirect(link("runs.one", run_id=run_id))
    if request.method == "POST":
        with keeping_the_form():
            if "right" in request.form:
                site.library.mark_right(run_id)
                return redirect(link("answers.show", run_id=run_id, done="right"), 303)
            # A correction that failed changed nothing, so what is said here is about the answer before it.
            is_void = activity.run.op == "correct" and activity.status != "ok"
            return started(_reply_to((is_void and earlier_of(activity.events)) or run_id))
    return render(
        "answer",
        activity=activity,
        dialogue=Dialogue.of(site, activity),
        files=uploads.attached("file"),
        download=site.pending_download() if activity.status == "ok" else None,
    )


def _reply_to(run_id: str) -> Rerun:
    files, how = uploads.attached("file"), queries.choice("how", ReplyKind) or ReplyKind.RIGHT_VALUE
    if how is ReplyKind.FOLLOW_UP:
        return Rerun(Ask(), Question(queries.needed("value", "The request"), files, follows=run_id))
    if files:
        hint = "Remove the file, or send it with a follow-up."
        raise InputError("A correction is tried on the files that the answer had.", hint=hint)
    term = Fix() if how is ReplyKind.IN_WORDS else Correct(typed=True)
    return Rerun(term, (run_id, queries.needed("value", "The correction")))

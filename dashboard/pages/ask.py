"""Asking in plain words, building for a persona, and chatting."""

from __future__ import annotations

from dataclasses import replace

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.builder.ask import Ask
from functionz.builder.correct.feedback import Correct
from functionz.builder.imagining import MOST_REQUESTS
from functionz.builder.personas import SelfBuild
from functionz.builder.question import Effort, Question
from functionz.builder.request.cases import as_case
from functionz.core.errors import InputError, NotFound
from functionz.core.grants import Grants
from functionz.core.records import BodyKind
from functionz.core.term import Term
from functionz.dashboard import finding, queries, uploads
from functionz.dashboard.activity import Activity
from functionz.dashboard.chatting import Chat
from functionz.dashboard.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site
from functionz.storage.shelves import Shelf, Sorting

routes = Blueprint("ask", __name__)

_RECENT = 6
_OFFERED = 40
_PATIENCE = 0.3  # seconds: enough for a reuse, whose page then comes with its answer


@routes.route("/ask", methods=["GET", "POST"])
def show() -> ResponseReturnValue:
    site = Site.current()
    if request.method == "POST":
        with keeping_the_form():
            question = Question(
                _needed("text", "The request"),
                uploads.keep(
                    site.host.settings, request.files.getlist("file"), queries.text("options") or ""
                ),
                list(map(as_case, _lines("examples"))),
                queries.choice("effort", Effort),
                review="review" in request.form,
                grants=Grants.of(_lines("grants")),
            )
            return _follow(Ask(), question)
    return render("ask", mode="request", recent=site.log.runs(_RECENT, name=Ask.name))


@routes.route("/persona", methods=["GET", "POST"])
def persona() -> ResponseReturnValue:
    if request.method == "POST":
        with keeping_the_form():
            return _follow(
                SelfBuild(queries.number("n", 3, 1, MOST_REQUESTS)), _needed("text", "The persona")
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
                return _follow(Correct(typed=True), (run_id, _needed("value", "The right answer")))
            site.library.mark_right(run_id)
            return redirect(link("ask.follow", run_id=run_id, done="right"), 303)
    result = activity.root.get("result")
    answer = result if isinstance(result, dict) else {}
    record = answer.get("function") and site.host.registry.find(f"{answer['function']}@{answer['version']}")
    return render("answer", activity=activity, text=text, result=result, record=record)


@routes.route("/chat", methods=["GET", "POST"])
@routes.route("/chat/<run_id>", methods=["GET", "POST"])
def chat(run_id: str | None = None) -> ResponseReturnValue:
    site = Site.current()
    activity = Activity.of(site, run_id) if run_id else None
    if activity and activity.run.op != Chat.name:
        raise NotFound("That run is not a chat.")
    so_far = Chat.after(activity.root) if activity else Chat()
    if not activity:
        named = [*request.values.getlist("function"), *(queries.text("others") or "").split(",")]
        functions = list(dict.fromkeys(filter(None, map(str.strip, named))))
        so_far = replace(so_far, functions=functions, agent=queries.text("agent"))
    if request.method == "POST":
        with keeping_the_form():
            for name in [so_far.agent] if so_far.agent else so_far.functions:
                site.host.registry.get(name)
            started = site.launcher.start(so_far, _needed("text", "The message"), attended=True)
            return redirect(link("ask.chat", run_id=started), 303)
    if activity:
        return render("chat", activity=activity, chat=so_far)
    agents, offered = (
        finding.browse(site, Shelf(kind=kind), order, _OFFERED, 0)
        for kind, order in ((BodyKind.TERM, Sorting.NEWEST), (BodyKind.CODE, Sorting.USED))
    )
    return render(
        "ask",
        mode="chat",
        recent=site.log.runs(_RECENT, name=Chat.name),
        chat=so_far,
        agents=sorted({*agents, *filter(None, [so_far.agent])}),
        offered=sorted({*offered[: _OFFERED // 2], *so_far.functions}),
    )


def _lines(field: str) -> list[str]:
    return [line.strip() for line in (queries.text(field) or "").splitlines() if line.strip()]


def _needed(field: str, what: str) -> str:
    if (text := queries.text(field)) is None:
        raise InputError(f"{what} is empty.")
    return text


def _follow(term: Term, x: object) -> ResponseReturnValue:
    launcher = Site.current().launcher
    if "_queue" not in request.form:
        run_id = launcher.start(term, x, attended=True, patience=_PATIENCE)
    elif isinstance(x, Question) and x.review:
        raise InputError("Nobody is at a worker to review code.", hint="Untick one of the two.")
    else:
        run_id = launcher.enqueue(term, x, x.files if isinstance(x, Question) else ()).id
    return redirect(link("ask.follow", run_id=run_id), 303)

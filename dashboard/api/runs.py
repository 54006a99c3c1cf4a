"""REST for running things, and for the log."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from flask import Blueprint, Response, request, url_for

from functionz.builder.accounts import Account
from functionz.builder.ask import Ask
from functionz.builder.question import Answer, Effort, Question
from functionz.builder.request.arguments import suits
from functionz.builder.request.cases import as_case
from functionz.core.errors import FunctionzError, InputError, explain
from functionz.core.run import RunStatus
from functionz.core.schemas import checked_arguments
from functionz.core.term import Args, Term
from functionz.core.text import shorten
from functionz.dashboard.api.messages import LARGEST_PAGE, body, body_or_form, page, reply
from functionz.dashboard.guards.statuses import status_of
from functionz.dashboard.guards.visitors import Visitor, for_run_tokens
from functionz.dashboard.inputs import queries, uploads
from functionz.dashboard.runs import streams
from functionz.dashboard.runs.live import LiveRun
from functionz.dashboard.site import Site, masked_rows
from functionz.files.remarks import Offer
from functionz.library.queue.client import QueuedRun
from functionz.library.queue.jobs import queue_state, takeover_seconds
from functionz.registry.shapes import log_shape

routes: Blueprint = Blueprint("runs", __name__)


@routes.post("/execute/<name>")
@for_run_tokens
def execute(name: str) -> Response:
    strict = queries.text("strict") not in (None, "false", "0")
    is_form = request.mimetype == "multipart/form-data"
    term, x, files = _call(name, body_or_form("Call").get("arguments", {}) if is_form else body("Arguments"))
    run = Site.current().launcher.launch(term, x, files=files, strict=strict)
    response = _waited(run)
    if changes := Account.of(run.events).said("change"):
        response.headers["X-Warnings"] = json.dumps([shorten(change, 300) for change in changes[:5]])
    return response


@routes.post("/ask")
def ask() -> Response:
    given = body_or_form("Request")
    question = Question(
        given["text"],
        uploads.keep(Site.current().host.settings, request.files.getlist("file")),
        [as_case(example) for example in given.get("examples", ())],
        Effort(given["effort"]) if "effort" in given else None,
        strict=given.get("strict", False),
    )
    launcher, waits = Site.current().launcher, given.get("wait", True)
    if given.get("queue"):
        run = launcher.enqueue(Ask(), question, question.files)
        return _waited(run) if waits else _started(run.id)
    return _waited(launcher.launch(Ask(), question)) if waits else _started(launcher.start(Ask(), question))


@routes.post("/runs")
@for_run_tokens
def start() -> Response:
    given = body_or_form("NewRun")
    term, x, files = _call(given["function"], given.get("arguments", {}))
    launcher, strict = Site.current().launcher, given.get("strict", False)
    if given.get("queue"):
        return _started(launcher.enqueue(term, x, files, strict=strict).id)
    return _started(launcher.start(term, x, files=files, strict=strict))


@routes.get("/health")
def health() -> Response:
    """Answers 503, as any route does, when the database cannot be reached."""
    host = Site.current().host
    host.database.generation()
    state = None if host.database.is_sqlite else queue_state(host.database, takeover_seconds(host.settings))
    return reply(
        {"status": "degraded" if state and state.waiting and not state.workers else "ok", "queue": state}
    )


@routes.get("/runs")
def listed() -> Response:
    limit = queries.number("limit", 100, 1, LARGEST_PAGE)
    found = Site.current().log.runs(
        limit + 1,
        name=queries.text("name"),
        status=queries.choice("status", RunStatus),
        before=queries.text("before"),
    )
    return page(found[:limit], {"before": found[limit - 1].id} if len(found) > limit else None)


@routes.get("/runs/<run_id>")
@for_run_tokens
def one(run_id: str) -> Response:
    site, store = Site.current(), Site.current().host.runs
    stage = site.launcher.stage(run_id)
    run = store.get(run_id)
    if stage:
        return reply({**vars(run), "status": stage, "result": None, "error": ""})
    root = next((event for event in store.events(run_id) if event.is_span and not event.path), None)
    result, error = (root.get("result"), root.get("error", run.error)) if root else (None, run.error)
    if run.op in ("ask", "correct") and isinstance(result, dict):
        result = {"answer": result.pop("value", None), **result}
    return reply({**vars(run), "result": result, "error": error})


@routes.get("/runs/<run_id>/events")
@for_run_tokens
def events(run_id: str) -> Response:
    site = Site.current()
    if not site.launcher.live(run_id):
        site.host.runs.get(run_id)
    stream = streams.event_stream(site, run_id, streams.place_of(request.headers.get("Last-Event-ID")))
    return Response(stream, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})


@routes.post("/runs/<run_id>/cancel")
@for_run_tokens
def cancel(run_id: str) -> Response:
    Site.current().launcher.cancel(run_id)
    return reply({"status": "success"})


@routes.get("/logs")
@routes.get("/logs/<name>")
def logs(name: str | None = None) -> Response:
    site, limit = Site.current(), queries.number("limit", 1000, 1, LARGEST_PAGE)
    ref = None if name is None else site.host.registry.get(name, archived=True).ref
    before = queries.number("before", 0, 1, 10**18 - 1) or None
    found = site.host.runs.calls(ref, before=before, limit=limit + 1)
    shapes = [log_shape(call) for call in reversed(found[:limit]) if not call.event.get("trial")]
    return page(shapes, {"before": found[limit - 1].id} if len(found) > limit else None)


@routes.get("/log_bundle/<int:log_id>")
def log_bundle(log_id: int) -> Response:
    site = Site.current()
    calls = site.host.runs.calls(run_id=site.log.run_of(log_id))
    return reply({"logs": masked_rows([log_shape(call) for call in reversed(calls)])})


def _call(name: str, arguments: Mapping[str, Any]) -> tuple[Term, Any, list[str]]:
    """The term, its input, and the files to lend it: those uploaded just now, never one that is named."""
    Visitor.current().check_call(name, arguments)
    host = Site.current().host
    term, given, lent = host.resolve(name), dict(arguments), list[str]()
    schemas = term.signature().parameters.get("properties", {})
    for parameter, sent in request.files.lists():
        if parameter not in schemas or parameter in given:
            free = ", ".join(one for one in schemas if one not in arguments) or "there is none"
            hint = f"Name each file's field after the parameter that gets it: {free}."
            raise InputError(f"{name} cannot take a file as {shorten(parameter, 60)!r}.", hint=hint)
        files = uploads.keep(host.settings, sent)
        is_list = len(files) != 1 or not suits("", schemas[parameter])
        given[parameter] = files if is_list else files[0]
        lent += files
    return term, term.accept(Args(kwargs=checked_arguments(given, term.signature()))), lent


def _waited(run: LiveRun | QueuedRun) -> Response:
    try:
        value = run.result()
        site = Site.current()
        mask = run.ctx.mask if isinstance(run, LiveRun) else site.host.masker(*site.records_of(run.id))
        response = reply(mask(value.to_dict() if isinstance(value, Answer) else value))
    except FunctionzError as error:
        # What a running function does not find is its own failure: the route's function was found.
        status, offer = status_of(error), Offer.read(error.context.get("offer"))
        choices = {"choices": offer.choices} if offer else {}
        response = reply(
            {"error": explain(error), "code": error.code.value, **choices}, 422 if status == 404 else status
        )
    response.headers["X-Run-Id"] = run.id
    return response


def _started(run_id: str) -> Response:
    response = reply({"run_id": run_id, "events": url_for(".events", run_id=run_id)}, 202)
    response.headers["Location"] = url_for(".one", run_id=run_id)
    return response

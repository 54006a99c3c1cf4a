"""One function or agent: what it is, running it, its examples and its versions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from functionz.builder.workshop import workshop
from functionz.core.context import Context
from functionz.core.masking import MASK
from functionz.core.records import BodyKind, Record
from functionz.core.term import Args, Term
from functionz.core.values import as_text
from functionz.dashboard import display, forms, outlines, queries
from functionz.dashboard.activity import Activity
from functionz.dashboard.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site, masker
from functionz.registry.examples import call_text, try_examples

routes = Blueprint("function", __name__)

_RECENT = 8
_PATIENCE = 1.0  # seconds. A quick run's page comes with its result; a slower one is followed live


@dataclass(frozen=True)
class TryExamples(Term):
    """Takes `name@3`, and gives how each of its examples went, by its call."""

    name: str

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "examples", "input": x}

    async def apply(self, x: str, ctx: Context) -> list[dict[str, Any]]:
        results = await try_examples(ctx, x, workshop(ctx).registry.examples(x))
        return [
            {
                "example": _example_text(result.example.call, result.example.expected),
                "passed": result.passed,
                "gave": result.error.message if result.error else result.actual,
            }
            for result in results
        ]


@routes.route("/function/<name>", methods=["GET", "POST"])
def show(name: str) -> ResponseReturnValue:
    site = Site.current()
    registry = site.host.registry
    record = registry.get(name, archived=True)
    if request.method == "POST":
        with keeping_the_form():
            term = site.host.resolve(name)
            x = term.accept(Args(kwargs=forms.arguments_from(request.form, record.signature())))
            if "_queue" in request.form:
                run_id = site.launcher.enqueue(term, x).id
            else:
                run_id = site.launcher.start(term, x, attended=True, patience=_PATIENCE)
            return redirect(link("function.show", name=name, run=run_id, _anchor="run"), 303)
    shown = queries.text("run") if request.method == "GET" else None
    activity = Activity.of(site, shown) if shown else None
    examples, trial = registry.examples(record.ref), _latest_trial(site, record)
    results = {item["example"]: item for item in trial.root.get("result", ())} if trial else {}
    first = examples[0].call.named(record.definition.parameters) if examples else {}
    given = activity.root.get("input") if activity else first
    calls = site.host.runs.calls(record.ref, limit=5 * _RECENT)  # some will be trials
    return render(
        "function",
        **about(site, record),
        outline=outlines.outline(record) if record.kind is BodyKind.TERM else None,
        fields=forms.fields_of(record.signature()),
        given=_unmasked_only(given if isinstance(given, dict) else {"input": given}),
        activity=activity,
        trial=trial,
        examples=[
            (item, call_text(record.name, item.call), results.get(_example_text(item.call, item.expected)))
            for item in examples
        ],
        calls=[call.event for call in calls if not call.event.get("trial")][:_RECENT],
        tally=site.host.runs.tallies([record.ref]).get(record.ref),
        missing=registry.missing(record),
        dependents=registry.store.dependents(record.name),
        listeners=registry.store.triggered_by(record.name),
        has_run=bool(record.provenance.run_id and site.host.runs.recent(1, id=record.provenance.run_id)),
    )


@routes.post("/function/<name>/examples")
def test(name: str) -> ResponseReturnValue:
    site = Site.current()
    record = site.host.registry.get(name)
    site.launcher.start(TryExamples(_trial_name(record)), _pinned(record), patience=_PATIENCE)
    return redirect(link("function.show", name=name, _anchor="examples"), 303)


@routes.get("/function/<name>/versions")
def versions(name: str) -> Response:
    site = Site.current()
    record = site.host.registry.get(name, archived=True)
    history = site.host.registry.versions(record.ref)
    new = history[queries.number("new", record.version, 1, len(history)) - 1]
    old = history[queries.number("old", max(1, new.version - 1), 1, len(history)) - 1]
    lines = display.changes(old, new)
    return render("versions", **about(site, record), history=history[::-1], old=old, new=new, lines=lines)


def about(site: Site, record: Record) -> dict[str, Any]:
    """What the heading of each of a function's pages shows."""
    name = record.ref if record.active else _pinned(record)
    return {"record": record, "name": name, "versions": len(site.host.registry.versions(record.ref))}


def _unmasked_only(given: dict[str, Any]) -> dict[str, Any]:
    """What may fill the form. A mask would be sent back as the argument."""
    return {name: value for name, value in given.items() if MASK not in as_text(masker()(value))}


def _latest_trial(site: Site, record: Record) -> Activity | None:
    latest = site.log.runs(1, name=_trial_name(record))
    return Activity.of(site, latest[0].id) if latest and latest[0].summary == _pinned(record) else None


def _trial_name(record: Record) -> str:
    return f"examples of {record.name}"


def _pinned(record: Record) -> str:
    return f"{record.ref}@{record.version}"


def _example_text(call: Args, expected: Any) -> str:
    return f"{call_text('', call)} => {expected!r}"

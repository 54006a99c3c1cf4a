"""One function or agent: what it is, running it, its examples and its versions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from functionz.builder.workshop import workshop
from functionz.core.context import Context
from functionz.core.records import BodyKind, Example, Record
from functionz.core.term import Args, Term
from functionz.dashboard.functions import outlines
from functionz.dashboard.inputs import forms, queries
from functionz.dashboard.runs.activity import Activity
from functionz.dashboard.showing import display
from functionz.dashboard.showing.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site
from functionz.library.file_calls import as_built
from functionz.registry.admission import SAVED
from functionz.registry.examples import call_text, try_examples
from functionz.registry.registry import split_reference

routes = Blueprint("function", __name__)

LIMITS = {
    "timeout": "Seconds",
    "memory_mb": "Memory, MB",
    "file_mb": "Largest file, MB",
    "open_files": "Open files",
    "processes": "Processes",
}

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
    built = as_built(site.host, record) if record.provenance.run_id else None
    fields = forms.fields_of(record.signature(), built.file_parameters if built else ())
    examples, trial = registry.examples(record.ref), _latest_trial(site, record)
    results = {item["example"]: item for item in trial.root.get("result", ())} if trial else {}
    activity = None
    if request.method == "POST":
        with keeping_the_form():
            run_id = _run(site, name, record, forms.sent(fields))
            return redirect(link("function.show", name=name, run=run_id, _anchor="result"), 303)
        fillings = forms.sent(fields)
    else:
        activity = Activity.of(site, shown) if (shown := queries.text("run")) else None
        given = _given(record, activity, examples)
        fillings = {field.name: field.filling(given[field.name]) for field in fields if field.name in given}
    calls = site.host.runs.calls(record.ref, limit=5 * _RECENT)  # some will be trials
    return render(
        "function",
        **about(site, record),
        outline=outlines.outline(record) if record.kind is BodyKind.TERM else None,
        fields=[(field, fillings.get(field.name, forms.Filling())) for field in fields],
        limits=LIMITS,
        activity=activity,
        trial=trial,
        examples=[
            (item, call_text(record.name, item.call), results.get(_example_text(item.call, item.expected)))
            for item in examples
        ],
        calls=[call.event for call in calls if not call.event.get("trial")][:_RECENT],
        tally=site.host.runs.tallies([record.ref]).get(record.ref),
        absent=absent(site, [*record.definition.dependencies, *record.triggers]),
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


def absent(site: Site, names: Iterable[str]) -> dict[str, str]:
    """Those of `names` that cannot run, each as `archived` or `missing`."""
    registry, states = site.host.registry, {}
    for name in names:
        if name != SAVED and registry.find(name) is None:
            stored = registry.store.get(split_reference(name)[0])
            states[name] = "archived" if stored and stored.archived else "missing"
    return states


def _run(site: Site, name: str, record: Record, fillings: Mapping[str, forms.Filling]) -> str:
    term = site.host.resolve(name)
    x = term.accept(Args(kwargs=forms.arguments_from(fillings, record.signature())))
    files = [file for filling in fillings.values() for file in filling.files]
    if "_queue" in request.form:
        return site.launcher.enqueue(term, x, files).id
    return site.launcher.start(term, x, files=files, attended=True, patience=_PATIENCE)


def _given(record: Record, activity: Activity | None, examples: Sequence[Example]) -> Mapping[str, Any]:
    """The arguments of the run that is shown, or else of an example that needs no file."""
    parameters = record.definition.parameters
    if activity is None:
        return next((item.call.named(parameters) for item in examples if not item.files), {})
    if activity.root.get("record") != record.ref:  # then its input is only the run's summary, or another's
        return {}
    given = Site.current().host.as_sent(activity.run.id, activity.root.get("input"))
    return given if isinstance(given, dict) else {"input": given}


def _latest_trial(site: Site, record: Record) -> Activity | None:
    latest = site.log.runs(1, name=_trial_name(record))
    return Activity.of(site, latest[0].id) if latest and latest[0].summary == _pinned(record) else None


def _trial_name(record: Record) -> str:
    return f"examples of {record.name}"


def _pinned(record: Record) -> str:
    return f"{record.ref}@{record.version}"


def _example_text(call: Args, expected: Any) -> str:
    return f"{call_text('', call)} => {expected!r}"

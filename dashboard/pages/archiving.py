"""Archiving and restoring. Where that changes what else runs, the user sees what, and chooses."""

from __future__ import annotations

from dataclasses import dataclass

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.core.records import BUILTIN, Record
from functionz.dashboard.pages.function import about
from functionz.dashboard.showing.rendering import link, render
from functionz.dashboard.site import Site
from functionz.storage.routines import RoutineStore

routes = Blueprint("archiving", __name__)


@dataclass(frozen=True)
class Ties:
    """What else is touched when one record goes out of use, or comes back."""

    along: list[str]
    """What could go with it: its callers, or on its way back, the archived records that it calls."""
    triggered: list[str]
    sources: list[str]
    """What triggers it."""
    routines: list[str]
    shadows: bool
    """A built-in has its name."""

    def __bool__(self) -> bool:
        return any(vars(self).values())


@routes.route("/function/<name>/archive", methods=["GET", "POST"])
def archive(name: str) -> ResponseReturnValue:
    return _set(name, archived=True)


@routes.route("/function/<name>/restore", methods=["GET", "POST"])
def restore(name: str) -> ResponseReturnValue:
    return _set(name, archived=False)


def _set(name: str, *, archived: bool) -> ResponseReturnValue:
    site = Site.current()
    registry = site.host.registry
    record = registry.get(name, archived=True)
    if record.archived == archived:  # another tab did it
        return redirect(link("function.show", name=record.ref), 303)
    ties = _ties(site, record)
    if request.method == "GET":
        return render("archiving", **about(site, record), ties=ties)
    if ties and "_choice" not in request.form:
        return redirect(request.script_root + request.path, 303)
    # Only those that the page named: one that has been added since was not agreed to.
    along = request.form.getlist("_along") if request.form.get("_choice") == "all" else []
    for each in (record.ref, *(item for item in ties.along if item in along)):
        registry.set_archived(each, archived)
    return redirect(link("function.show", name=record.ref, done="archived" if archived else "restored"), 303)


def _ties(site: Site, record: Record) -> Ties:
    registry = site.host.registry
    shadows = not record.builtin and registry.store.get(BUILTIN + record.name) is not None
    if record.archived:
        along = _archived_dependencies(site, record)
    else:
        along = [] if shadows else [item.name for item in registry.dependents(record.name, pinned=True)]
    routines = RoutineStore(site.host.database).all()
    return Ties(
        along,
        registry.store.triggered_by(record.name),
        list(record.triggers),
        [item.name for item in routines if item.function in (record.name, *along)],
        shadows,
    )


def _archived_dependencies(site: Site, record: Record) -> list[str]:
    """At any depth, nearest first."""
    reached = [record]
    for caller in reached:
        for name in caller.definition.dependencies:
            called = site.host.registry.find(name) or site.host.registry.store.get(name.partition("@")[0])
            if called and all(called.ref != item.ref for item in reached):
                reached.append(called)
    return [item.name for item in reached[1:] if item.archived]

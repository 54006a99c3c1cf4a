"""A request as its page tells it: what was asked, what it goes on from, and what has come of it since."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from functionz.builder.correct.repairing import is_repairable
from functionz.core.events import END, Event
from functionz.core.records import Record
from functionz.core.values import as_text
from functionz.dashboard.runs.activity import Activity
from functionz.dashboard.runs.rerunning import earlier_of
from functionz.dashboard.site import Site
from functionz.storage.routines import Routine, RoutineStore
from functionz.storage.runs import RunSummary


@dataclass(frozen=True)
class Sequel:
    """A later run that corrected an answer, followed it up, or marked it right."""

    run: RunSummary
    said: str
    replaces: bool
    """It is a correction that gave the request another version, or another function."""


@dataclass(frozen=True)
class Dialogue:
    request: str
    correction: str | None
    """What the user said, if this run is one. Empty where they only had the function adapted."""
    files: Sequence[str]
    earlier: RunSummary | None
    asked_in: str | None
    """The run that has its request: this one, or the one that its corrections go back to."""
    sequels: Sequence[Sequel]
    answer: Mapping[str, Any]
    """Empty until there is one."""
    record: Record | None
    """The version that answered, or that failed."""
    active: Record | None
    routines: Sequence[Routine]
    """Those that run its function."""

    @classmethod
    def of(cls, site: Site, activity: Activity) -> Dialogue:
        host, root, run = site.host, activity.root, activity.run
        earlier_id = earlier_of(activity.events)
        earlier = next(iter(host.runs.recent(1, id=earlier_id)), None) if earlier_id else None
        is_correction = run.op == "correct"
        result = root.get("result") if activity.status == "ok" else None
        answer = result if isinstance(result, Mapping) else {}
        name, version = _maker(root)
        active = host.registry.find(name) if name else None
        return cls(
            _request(site, root, earlier) if is_correction else as_text(root.get("input")),
            _said(root) if is_correction else None,
            host.as_sent(run.id, root.get("files", ())),
            earlier,
            _asked_in(site, run),
            [] if activity.status == "running" else _sequels(site, run, root),
            answer,
            host.registry.find(f"{name}@{version}") if name and version else None,
            active,
            [item for item in RoutineStore(host.database).all() if active and item.function == active.ref],
        )

    @property
    def corrected_by(self) -> Sequel | None:
        return next((sequel for sequel in reversed(self.sequels) if sequel.replaces), None)

    @property
    def is_marked_right(self) -> bool:
        return any(sequel.run.name == "mark_right" and sequel.run.status == "ok" for sequel in self.sequels)

    @property
    def takes_words(self) -> bool:
        """Whether the builder may rewrite its function."""
        return bool(self.active and is_repairable(self.active))


def _maker(root: Event) -> tuple[str | None, int | None]:
    result = root.get("result") if root.kind == END else None
    facts = result if isinstance(result, Mapping) else root.data
    return facts.get("function"), facts.get("version")


def _said(root: Event) -> str:
    given = root.get("input", "")
    return as_text(given if isinstance(given, str) or root.get("op") != "correct" else given[1])


def _request(site: Site, root: Event, earlier: RunSummary | None) -> str:
    """A correction names its request only as it ends."""
    if "request" in root or earlier is None:
        return str(root.get("request", ""))
    before = site.log.roots([earlier.id]).get(earlier.id)
    return str(before.get("request", earlier.summary)) if before else earlier.summary


def _asked_in(site: Site, run: RunSummary) -> str | None:
    found = [run]
    while found and found[0].op == "correct":
        earlier = earlier_of(site.host.runs.events(found[0].id))
        found = site.host.runs.recent(1, id=earlier) if earlier else []
    return found[0].id if found and found[0].op == "ask" else None


def _sequels(site: Site, run: RunSummary, root: Event) -> list[Sequel]:
    later = site.log.sequels([run]).get(run.id, [])
    roots = site.log.roots([item.id for item in later])
    return [
        Sequel(item, _said(own), item.op == "correct" and item.status == "ok" and _maker(own) != _maker(root))
        for item in later
        if (own := roots.get(item.id))
    ]

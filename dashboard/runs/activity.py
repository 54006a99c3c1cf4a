"""A run as a person follows it: its steps so far, what it is waiting for, and how it ended."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from functionz.builder.write.tools import Look, RunPython
from functionz.core.events import END, ERROR, START, Event, Trace
from functionz.core.values import as_text
from functionz.dashboard.results.parts import RunResult
from functionz.dashboard.runs.live import Approval
from functionz.dashboard.runs.remarks import Remarks
from functionz.dashboard.site import Site
from functionz.storage.runs import RunSummary

_LOOKS = (Look.name, RunPython.name)


@dataclass(frozen=True)
class ActivityLine:
    stage: str
    message: str
    seconds: float
    """Since the run began."""
    code: str = ""
    seen: str = ""
    """What the model got back from a look or a script."""


@dataclass(frozen=True)
class Activity:
    run: RunSummary
    root: Event
    events: Sequence[Event]
    """One a span, and the other lasting ones."""
    is_here: bool
    """This process is executing it, and so can cancel it."""
    approvals: Sequence[Approval]
    draft: str
    """What a model is writing just now."""
    progress: Event | None
    stage: str | None
    """`queued` or `running`, while it is on the queue."""
    can_resume: bool
    """It is interrupted, and has a journal."""

    @classmethod
    def of(cls, site: Site, run_id: str) -> Activity:
        live = site.launcher.live(run_id)
        # The queue first: a run that has left it has its end in the log.
        stage = None if live else site.launcher.stage(run_id)
        run, trace = site.host.runs.get(run_id), Trace()
        events = list(live.events) if live else site.host.runs.events(run_id)
        for event in events:
            trace(event)
        unknown = Event(START, run.id, "", run.name, run.started, {"input": run.summary})
        root = next((event for event in trace if event.is_span and not event.path), unknown)
        latest = list(takewhile(lambda event: not event.is_span, reversed(events)))[::-1]
        return cls(
            run,
            root,
            trace,
            live is not None,
            list(live.approvals.values()) if live else [],
            "".join(event["delta"] for event in latest if event.kind == "text"),
            latest[-1] if latest and latest[-1].kind == "progress" else None,
            stage,
            run.status == "interrupted" and site.host.journals.has(run_id),
        )

    @property
    def status(self) -> str:
        """Ahead of the log, for a run that this process is executing."""
        if self.is_here or self.stage:
            return "running"
        if self.run.status in ("failed", "cancelled", "interrupted"):  # its own span may never have closed
            return self.run.status
        return {END: "ok", ERROR: "cancelled" if self.root.get("cancelled") else "failed"}.get(
            self.root.kind, "running"
        )

    @property
    def steps(self) -> list[ActivityLine]:
        return list(self._steps())

    @property
    def calls(self) -> list[Event]:
        """The functions that it called."""
        return [event for event in self.events if event.path and event.get("op") in ("code", "native")]

    @property
    def result(self) -> RunResult:
        """For a run that ended well."""
        return self.result_of(self.root)

    def result_of(self, span: Event) -> RunResult:
        return RunResult.of(span, self.events)

    @cached_property
    def remarks(self) -> Remarks:
        return Remarks.of(self.root, self.events)

    def without_advice(self, text: str) -> str:
        """`text`, which may quote a reader, without the advice to add an option to a file's name."""
        for advice in self._advice:
            text = text.replace(advice, "")
        return text

    @cached_property
    def _advice(self) -> set[str]:
        found = set()
        for event in self.events:
            if offer := event.get("offer") or event.get("details", {}).get("offer"):
                said = event.get("message") or event.get("error", "")
                found.add(said.partition(offer["finding"])[2].rstrip("."))
        return {f".{advice}" for advice in found if advice}

    def _steps(self) -> Iterator[ActivityLine]:
        seen = {
            span.path: span.get("result", "") for span in self.events if span.is_span and span.name in _LOOKS
        }
        for event in self.events:
            at = max(0, event.time - self.run.started)
            if event.kind in ("stage", "notice") and "advice" not in event:
                stage, said = event.get("stage", "note"), self.without_advice(event.get("message", ""))
                got = seen.get(event.path, "") if stage == "look" else ""
                yield ActivityLine(stage, said, at, event.get("code", ""), as_text(got))
            elif event.kind == "gate" and event.get("verdict") != "allow":
                word = "Allowed" if event.get("allowed") else "Refused"
                yield ActivityLine("gate", f"{word}: {event.get('grant') or event.get('tool')}", at)

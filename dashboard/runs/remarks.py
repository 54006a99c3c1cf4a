"""What a run says beside its result, and what a person can do about each thing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from functionz.builder.accounts import Account
from functionz.builder.correct.repairing import is_repairable
from functionz.core.advice import Advice
from functionz.core.errors import Denied, FunctionError
from functionz.core.events import END, Event
from functionz.core.text import texts
from functionz.dashboard.inputs.uploads import Upload
from functionz.dashboard.results.parts import ANSWERING
from functionz.dashboard.runs.rerunning import is_a_call
from functionz.dashboard.site import Site
from functionz.files.remarks import Offer
from functionz.registry.expectations.accepting import is_accepted


@dataclass(frozen=True)
class ShownRemark:
    level: str
    text: str
    """Without any advice that its offer stands for."""
    offer: Offer | None


@dataclass(frozen=True)
class DataChange:
    """How a run's files differed from what its function expects."""

    messages: Sequence[str]
    is_accepted: bool
    can_adapt: bool

    @classmethod
    def of(cls, events: Sequence[Event]) -> DataChange | None:
        changes = [event for event in events if event.kind == "changed"]
        if not changes:
            return None
        registry = Site.current().host.registry
        active = registry.find(changes[0]["record"])
        return cls(
            list(dict.fromkeys(message for event in changes for message in event["messages"])),
            all(is_accepted(registry, event) for event in changes),
            bool(active and active.definition.hash == changes[0]["hash"] and is_repairable(active)),
        )


@dataclass(frozen=True)
class Remarks:
    warnings: Sequence[ShownRemark]
    notes: Sequence[ShownRemark]
    """Assumptions first."""
    change: DataChange | None
    doubt: Offer | None
    """That which stopped the run."""
    lacking: Sequence[str]
    """The grants for want of which new code was not stored."""
    can_reread: bool
    """Whether it can be started again with a file read another way."""
    can_adapt: bool
    """Whether a function that the builder may rewrite has failed on files."""

    @classmethod
    def of(cls, root: Event, events: Sequence[Event]) -> Remarks:
        levels, change = Account.of(events).remarks, DataChange.of(events)
        offers = {event["message"]: event.get("offer") for event in events if event.kind == "remark"}
        answer = root.get("result") if root.kind == END and root.get("op") in ANSWERING else None
        if isinstance(answer, Mapping):  # its trials remarked on code that was not kept, too
            said = {note: levels.get(note, "note") for note in answer.get("notes", ())}
            levels = said | {text: levels.get(text, "warning") for text in answer.get("warnings", ())}
            change = change if "change" in levels.values() else None
        items = [
            ShownRemark(level, offer.finding if (offer := Offer.read(offers.get(text))) else text, offer)
            for text, level in levels.items()
        ]
        details = root.get("details", {})
        is_for_new_code = root.get("code") == Denied.code and details.get("advice") == Advice.ASK_WITH_GRANT
        return cls(
            [item for item in items if item.level == "warning"],
            [item for level in ("assumption", "note") for item in items if item.level == level],
            change,
            Offer.read(details.get("offer")),
            details.get("grants", ()) if is_for_new_code and root.get("op") in ANSWERING else [],
            root.get("op") in ANSWERING or (is_a_call(root) and _has_upload(root)),
            _broke_on_files(root),
        )


def _broke_on_files(root: Event) -> bool:
    name = root.get("details", {}).get("function") if root.get("code") == FunctionError.code else None
    record = Site.current().host.registry.find(name) if name else None
    has_files = root.get("files") if root.get("op") == "ask" else is_a_call(root) and root.get("failed_on")
    is_outdated = (
        record and is_a_call(root) and record.ref == root["record"] and record.version != root["version"]
    )
    return bool(record and has_files and not is_outdated and is_repairable(record))


def _has_upload(root: Event) -> bool:
    given = Site.current().host.as_sent(root.run_id, root.get("input"))
    return any(Upload(text).is_kept for text in texts(given))

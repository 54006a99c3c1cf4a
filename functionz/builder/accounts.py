"""What a function's run says beside its value."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from functionz.builder.question import Answer
from functionz.core.events import Event
from functionz.core.records import Evidence, Record


@dataclass
class Account:
    """A sink for the one run whose value is the answer."""

    files: list[str] = field(default_factory=list)
    remarks: dict[str, str] = field(default_factory=dict)
    """The level of each."""
    observed: dict[str, list[Any]] = field(default_factory=dict)
    """In a trial, what each function read, by its hash."""

    @classmethod
    def of(cls, events: Iterable[Event]) -> Account:
        account = cls()
        for event in events:
            if not event.get("trial"):
                account(event)
        return account

    def __call__(self, event: Event) -> None:
        if event.kind == "file" and event["path"] not in self.files:
            self.files.append(event["path"])
        elif event.kind == "remark":
            self.remarks[event["message"]] = event["level"]
        elif event.kind == "observed":
            self.observed[event["hash"]] = event["inputs"]

    def said(self, *levels: str) -> list[str]:
        return [message for message, level in self.remarks.items() if level in levels]

    def summary(self) -> dict[str, list[str]]:
        return {
            "files": self.files,
            "notes": self.said("note", "assumption"),
            "warnings": self.said("warning", "change"),
        }

    def added_to(self, answer: Answer, record: Record) -> Answer:
        notes = [*answer.notes, *self.said("note", "assumption"), *standing_notes(record)]
        # A version's evidence was earned on other data, and says little of an answer that is in doubt.
        in_doubt = (self.said("change") or answer.caveat) and record.evidence.rank > Evidence.CHECKED.rank
        evidence = Evidence.CHECKED if in_doubt else answer.evidence
        warnings = self.said("warning", "change")
        return replace(answer, evidence=evidence, files=self.files, notes=notes, warnings=warnings)


def standing_notes(record: Record) -> list[str]:
    """What goes with each of its answers."""
    assumed = [f"Assumes: {item}" for item in record.metadata.get("assumptions", ())]
    return [*assumed, *(f"Your rule: {item}" for item in record.metadata.get("rules", ()))]

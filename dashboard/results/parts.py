"""What a run, or one step of it, gave: its value in parts that a page can show, and its files."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from functionz.builder.accounts import Account
from functionz.core.errors import Conflict, NotFound, did_you_mean
from functionz.core.events import END, Event
from functionz.core.text import printable, shorten
from functionz.dashboard.site import Site, masker
from functionz.files.kept import OUTPUTS
from functionz.files.placing import only_names
from functionz.files.rows import distinct_names
from functionz.files.saving import as_rows

ANSWERING = ("ask", "correct")
"""The ops whose result is an `Answer`."""

PICTURES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
_MOST_PARTS = 24


@dataclass(frozen=True)
class ResultFile:
    number: int
    """Its place among all the files of its run."""
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def size(self) -> int | None:
        """None for one that was pruned, or that a worker wrote on another machine."""
        return self.path.stat().st_size if self.path.is_file() else None

    @property
    def is_picture(self) -> bool:
        return self.path.suffix.lower() in PICTURES


@dataclass(frozen=True)
class ResultPart:
    title: str
    value: Any

    @cached_property
    def rows(self) -> list[dict[str, Any]] | None:
        rows = as_rows(self.value)
        if not rows or all(name == printable(name) for name in rows[0]):
            return rows
        return [{printable(name): cell for name, cell in row.items()} for row in rows]  # fit for an address

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0] if self.rows else getattr(self.value, "columns", ()))

    @property
    def formats(self) -> tuple[str, ...]:
        """What it can be downloaded as."""
        if self.rows is not None:
            return ("csv", "xlsx", "json")
        return (
            ("txt",) if isinstance(self.value, str) else ("bin",) if type(self.value) is bytes else ("json",)
        )


@dataclass(frozen=True)
class RunResult:
    run_id: str
    step: str
    """The path of its span, which is empty for the run itself."""
    name: str
    value: Any
    files: Sequence[ResultFile]
    is_only_files: bool

    @classmethod
    def of(cls, span: Event, events: Sequence[Event]) -> RunResult:
        """`events` are all those of the run, and `span` is one of them that ended well."""
        value: Any = span.get("result")
        name = span.name
        if span.get("op") in ANSWERING and isinstance(value, Mapping):
            value, name, own = value.get("value"), value.get("function") or "answer", value.get("files", ())
        else:
            own = Account.of(within(span, events)).files
        files = [file for path, file in files_of(events).items() if path in own]
        return cls(span.run_id, span.path, name, masker()(value), files, only_names(value, own))

    @classmethod
    def at(cls, events: Sequence[Event], step: str) -> RunResult:
        if (span := span_at(events, step)).kind != END:
            raise Conflict("There is no result: it is not over, or it failed.")
        return cls.of(span, events)

    @property
    def key(self) -> str:
        """Tells it from the other results on a page."""
        return hashlib.sha256(f"{self.run_id}{self.step}".encode(errors="replace")).hexdigest()[:8]

    @cached_property
    def whole(self) -> ResultPart:
        return ResultPart("", self.value)

    @property
    def is_report(self) -> bool:
        """Whether it is several things by name, such as a total beside two tables."""
        return isinstance(self.value, Mapping) and self.whole.rows is None and len(self.value) <= _MOST_PARTS

    @cached_property
    def parts(self) -> list[ResultPart]:
        if self.is_only_files:
            return []
        if not self.is_report:
            return [self.whole]
        paths = {str(file.path) for file in self.files}
        return [
            ResultPart(key, item)
            for key, item in self._named.items()
            if not (isinstance(item, str) and item in paths)
        ]

    def part(self, key: str | None) -> ResultPart:
        if not key:
            return self.whole
        if key not in self._named:
            hint = did_you_mean(key, self._named)
            raise NotFound(f"The result has no part {shorten(key, 60)!r}.", hint=hint)
        return ResultPart(key, self._named[key])

    @cached_property
    def _named(self) -> dict[str, Any]:
        items = self.value if isinstance(self.value, Mapping) else {}
        names = distinct_names(printable(str(key)) for key in items)
        return dict(zip(names, items.values(), strict=True))


def logged(run_id: str) -> list[Event]:
    """A run's events so far. A step of one that is still going can have a result already."""
    host = Site.current().host
    host.log.drain()
    return host.runs.events(host.runs.get(run_id).id)


def span_at(events: Iterable[Event], path: str = "") -> Event:
    """By default, the run's own."""
    if span := next((event for event in events if event.is_span and event.path == path), None):
        return span
    raise NotFound("That run has no such step.") if path else Conflict("That run has not begun.")


def within(span: Event, events: Iterable[Event]) -> list[Event]:
    return [event for event in events if f"{event.path}/".startswith(f"{span.path}/")]


def files_of(events: Iterable[Event]) -> dict[str, ResultFile]:
    """By the path that the run knew. They are only ever looked for in this home's own folder."""
    folder = Site.current().host.settings.home / OUTPUTS
    return {
        path: ResultFile(number, folder.joinpath(*PurePath(path).parts[-2:]))
        for number, path in enumerate(Account.of(events).files)
    }

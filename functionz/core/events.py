"""The one event type. Traces, logs, streams, progress bars and the audit trail are all sinks of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from functionz.core.text import printable, shorten
from functionz.core.values import as_text, plain

START, END, ERROR = "start", "end", "error"
TRANSIENT = frozenset({"text", "reasoning", "progress", "tool_call", "tool_output", "milestone"})
"""Kinds that only matter while they happen. No trace or log keeps them."""

_FIELDS = ("kind", "run_id", "path", "name", "time")


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in a run. `event["x"]` reads a field or an item of `data`.

    A span sends `start`, then `end` or `error`. The closing event repeats the opening one's data, so
    whoever keeps events keeps one a span.

    | kind | data |
    |---|---|
    | `start` | `op` (what sort of step), `input`; for a record, `record` and `version` |
    | `end`, `error` | the same, `seconds`, `result` or `error`, and what the step noted, such as `output` |
    | `text`, `reasoning` | `delta`: the next piece of a model's reply |
    | `tool_call`, `tool_output` | `id`, `tool`, and `arguments` or `output`: as a turn's model sees them |
    | `progress` | `task`, `done`, `total`, `unit` |
    | `milestone` | `type`, such as `activate` or `member_start`, and its facts: from a session or group |
    | `notice` | `message`: something that the user should know. Before a download, its bytes as `download` |
    | `remark` | `level` (`note`, `assumption`, `warning` or `change`), `message` about a file, any `offer` |
    | `changed`, `observed` | `record`, `hash`, `inputs`: those that were not as expected, or a trial's |
    | `file` | `name`, `path`: a file that code wrote. With `trial`, it was not kept |
    | `sequel` | `of`: the run that this one follows up, corrects or marks right |
    | `gate` | `tool`, `arguments`, `verdict`, `reason`, `allowed` |
    """

    kind: str
    run_id: str
    path: str
    """The span's place in the term tree: "" for the root, then one `/key` a level."""
    name: str
    time: float
    data: Mapping[str, Any]

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key) if key in _FIELDS and key not in self.data else self.data[key]

    def __contains__(self, key: str) -> bool:
        return key in self.data or key in _FIELDS

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    @property
    def is_span(self) -> bool:
        return self.kind in (START, END, ERROR)

    @property
    def depth(self) -> int:
        return self.path.count("/")

    @property
    def parent_path(self) -> str | None:
        return self.path.rpartition("/")[0] if self.path else None

    def to_dict(self) -> dict[str, Any]:
        """Ordinary JSON data."""
        return {**{field: getattr(self, field) for field in _FIELDS}, **plain(self.data)}


TraceEntry = Event
"""Another name for it, as an item of `ctx.trace`."""

Sink = Callable[[Event], None]
"""Receives events as they happen, possibly on another thread.

It must not block, except at the notice of a download, where it may ask the user and raise to decline.
"""


class Trace(list[Event]):
    """A sink that keeps one event a span, in the order that the spans began, and all other lasting events."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        super().__init__(events)
        self._open: dict[tuple[str, str], int] = {}

    def __call__(self, event: Event) -> None:
        span = (event.run_id, event.path)
        if event.kind in (END, ERROR) and self._open.get(span, len(self)) < len(self):
            self[self._open.pop(span)] = event
        elif event.kind not in TRANSIENT:
            if event.kind == START:
                self._open[span] = len(self)
            self.append(event)


def tree_order(events: Iterable[Event]) -> list[Event]:
    """Spans with each one's children right after it, however parallel branches interleaved."""
    spans = [event for event in events if event.is_span]
    places: dict[tuple[str, str | None], tuple[int, ...]] = {}
    for number, span in enumerate(spans):
        places[span.run_id, span.path] = (*places.get((span.run_id, span.parent_path), ()), number)
    return sorted(spans, key=lambda span: places[span.run_id, span.path])


def format_tree(events: Iterable[Event], width: int = 60) -> str:
    """Spans as an indented call tree, one line each."""

    def brief(value: Any) -> str:
        return printable(shorten(" ".join(as_text(value)[: width * 4].split()), width))

    lines = []
    for span in tree_order(events):
        version = f"@{span['version']}" if span.get("version") else ""
        call = f"{'  ' * span.depth}{printable(span.name)}{version}({brief(span.get('input', ''))})"
        if span.kind == START:
            lines.append(f"{call} unfinished")
            continue
        outcome = f"✗ {brief(span['error'])}" if span.kind == ERROR else f"→ {brief(span.get('result'))}"
        lines.append(f"{call} {outcome}  [{span.get('seconds', 0) * 1000:.0f} ms]")
    return "\n".join(lines)

"""`Trace`: a run's events as plain dicts, for experiment logs."""

from __future__ import annotations

import inspect
import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from functionz.agents.sessions.scope import current_run_id
from functionz.core.errors import ConfigError
from functionz.core.events import Event
from functionz.core.text import printable, shorten, trying_to
from functionz.core.values import as_text, plain

DictSink = Callable[[dict[str, Any]], object]

_LEVELS = ("debug", "info", "warning", "error")
_LEVEL_OF = {
    "request": "debug",
    "tool_call": "debug",
    "tool_output": "debug",
    "notice": "warning",
    "error": "error",
}
_ENVELOPE = ("type", "level", "ts", "run_id", "path")


class Trace:
    """Sends each event at `level` or above to every sink, as a dict of ordinary JSON data.

    Every dict has `type`, `level`, `ts`, `run_id` and `path`. Sinks are called in line, so keep them quick.
    """

    def __init__(self, *sinks: DictSink, level: str = "info") -> None:
        if level not in _LEVELS:
            raise ConfigError(f"A trace's level is one of {', '.join(_LEVELS)}, not {level!r:.80}.")
        for sink in sinks:
            if not callable(sink) or inspect.iscoroutinefunction(sink):
                raise ConfigError(
                    f"A trace's sink is a plain function of one dict, not {sink!r:.80}.",
                    hint="For a file, write jsonl(path).",
                )
        self.sinks = sinks
        self.level = level

    def __call__(self, event: Event) -> None:
        if event.kind not in ("milestone", "tool_call", "tool_output", "notice"):
            return
        kind = event.data.get("type", event.kind)
        level = _LEVEL_OF.get(kind, "info")
        if _LEVELS.index(level) < _LEVELS.index(self.level):
            return
        facts = {"name" if key == "tool" else key: plain(value) for key, value in event.data.items()}
        envelope = (kind, level, event.time, current_run_id() or event.run_id, event.path)
        for sink in self.sinks:
            sink({**dict(zip(_ENVELOPE, envelope, strict=True)), **facts})


def jsonl(path: str | os.PathLike[str]) -> DictSink:
    """A sink that appends one line of JSON an event, in UTF-8. The file and its folder are made at once."""
    file, lock = Path(path).expanduser().absolute(), threading.Lock()

    def append(text: str) -> None:
        with trying_to(f"write the trace to {file}"):
            file.parent.mkdir(parents=True, exist_ok=True)
            with lock, file.open("ab", buffering=0) as opened:
                opened.write(text.encode(errors="backslashreplace"))

    def write(event: dict[str, Any]) -> None:
        line = json.dumps(plain(event), ensure_ascii=False)
        for separator in "\x85\u2028\u2029":  # legal in JSON, but `splitlines` breaks at them
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        append(line + "\n")

    append("")
    return write


def console(event: dict[str, Any]) -> None:
    """A sink that prints one line an event, to stderr."""
    facts = (
        f"{key}={shorten(' '.join(as_text(value).split()), 200)}"
        for key, value in event.items()
        if key not in _ENVELOPE
    )
    line = " ".join([f"[{event.get('run_id', '')[-6:]}]", str(event.get("type", "")), *facts])
    print(printable(line), file=sys.stderr, flush=True)

"""A tool call's result as the client gets it: the value, what the run said and its files, all bounded."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from mcp import types

from functionz.agents.remote.addresses import sendable
from functionz.builder.accounts import Account
from functionz.core.errors import FunctionzError, explain
from functionz.core.events import END, Event
from functionz.core.masking import Masker
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.servers.mcp_resources import OfferedFile, Resources

_WHOLE_CHARS = 50_000  # assistants refuse a result of about 25,000 tokens
_START_CHARS = _SAID_CHARS = 8_000
_INLINE_BYTES = 1024
_IMAGE_BYTES = 750_000  # together, which is a megabyte as Base64
_LINKS = 20
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_LIBRARY_FRAME = re.compile(r'^  File "(?!<function ).*\n', re.M)
_ENDINGS = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"GIF8": ".gif", b"%PDF": ".pdf"}


@dataclass
class CallReport:
    """What goes with a value. `account` and `hear` are sinks."""

    account: Account = field(default_factory=Account)
    printed: str = ""

    def hear(self, event: Event) -> None:
        if event.kind == END and "output" in event:
            self.printed += event["output"]

    def add(self, other: CallReport) -> None:
        self.account.files += other.account.files
        self.account.remarks |= other.account.remarks
        self.printed += other.printed

    def remark(self, level: str, *messages: str) -> None:
        self.account.remarks |= dict.fromkeys(messages, level)


@dataclass
class ToolReply:
    report: CallReport
    resources: Resources
    client: str
    mask: Masker
    has_links: bool
    """Protocols before 2025-06-18 have no resource links."""
    _files: dict[Path, OfferedFile] = field(default_factory=dict)

    def result(
        self, value: Any, *, structured: bool = True, stays_whole: bool = False
    ) -> types.CallToolResult:
        """Its text is bounded, for a model. If it `stays_whole`, a program still finds all of it as data."""
        value = sendable(self._without_bytes(self.mask(value)))
        text, data = as_text(value), value if isinstance(value, dict) else {"result": value}
        if len(text) > _WHOLE_CHARS:
            text, start = self._shortened(value, text)
            data = data if stays_whole else start
        # Some clients show their model only the structured content, and a warning must not be lost there.
        if (warnings := self.report.account.said("warning", "change")) and data.get("warnings") != warnings:
            data = {**data, "_warnings" if "warnings" in data else "warnings": sendable(self.mask(warnings))}
        content = [_text(text), *self._said(), *self._attachments()]
        return types.CallToolResult(content=content, structured_content=data if structured else None)

    def failure(self, error: Exception, remedy: str) -> types.CallToolResult:
        """Where code raised, a client can mend it only with the traceback and what was printed.

        Files are left out: one that a stopped run wrote looks like a result, and is wrong.
        """
        facts = error.context if isinstance(error, FunctionzError) else {}
        message = error.message if isinstance(error, FunctionzError) else explain(error)
        parts = (self.mask(part) for part in (message, _LIBRARY_FRAME.sub("", facts.get("traceback") or "")))
        message, traceback = (shorten(part, 2 * _SAID_CHARS) for part in parts)
        reason = f"{message} {self.mask(remedy)}".replace(" \n", "\n").strip() + f"\n\n{traceback}".rstrip()
        self.report.printed = facts.get("printed") or self.report.printed
        return types.CallToolResult(content=[_text(reason), *self._said()], is_error=True)

    def _shortened(self, value: Any, text: str) -> tuple[str, dict[str, Any]]:
        """It has no `result`, so that no program takes a part for the whole."""
        whole = self._kept("result.txt" if isinstance(value, str) else "result.json", text.encode())
        size = f"{len(value):,} items" if isinstance(value, list) else f"{len(text):,} characters"
        said = f"The result has {size}, so this is only its start. All of it is in {whole.path}"
        start = _start_of(value, _START_CHARS)
        return f"{said}\n{as_text(start)}", {"shortened": said, "resource": whole.uri, "start": start}

    def _without_bytes(self, value: Any) -> Any:
        """With the path of a file in place of any bytes but a few."""
        if isinstance(value, (bytes, bytearray)):
            ending = next((ending for start, ending in _ENDINGS.items() if value.startswith(start)), "")
            if ending or len(value) > _INLINE_BYTES:
                return str(self._kept(f"result{ending or '.bin'}", bytes(value)).path)
        elif type(value) is dict and value:
            return {key: self._without_bytes(item) for key, item in value.items()}
        elif type(value) in (list, tuple) and value:
            return list(map(self._without_bytes, value))
        return value

    def _said(self) -> Iterator[types.TextContent]:
        account = self.report.account
        for label, levels in (("Warning", ("change", "warning")), ("Note", ("note", "assumption"))):
            room = _SAID_CHARS
            for place, message in enumerate(said := account.said(*levels)):
                if room < 0:
                    yield _text(f"{label}: and {len(said) - place} more.")
                    break
                room -= len(message)
                yield _text(f"{label}: {self.mask(message)}")
        if printed := self.mask(self.report.printed).rstrip():
            cut = "…" if len(printed) > _SAID_CHARS else ""
            yield _text(f"Printed:\n{cut}{printed[-_SAID_CHARS:]}")

    def _attachments(self) -> Iterator[types.ContentBlock]:
        for path in self.report.account.files:
            self._offered(Path(path))
        files, room = list(self._files.values()), _IMAGE_BYTES
        if len(files) > _LINKS:
            listing = json.dumps([{"path": str(file.path), "uri": file.uri} for file in files])
            yield _text(f"It made {len(files):,} files. files.json lists them all.")
            files = [*files[:_LINKS], self._kept("files.json", listing.encode())]
        for file in files:
            link = file.link()
            if file.mime_type in _IMAGES and link.size and link.size <= room:
                room -= link.size
                yield types.ImageContent(
                    data=base64.b64encode(file.content()).decode(), mime_type=file.mime_type
                )
            yield link if self.has_links else _text(f"File: {file.path}, which is the resource {file.uri}")

    def _kept(self, name: str, data: bytes) -> OfferedFile:
        return self._offered(self.resources.keep(name, data))

    def _offered(self, path: Path) -> OfferedFile:
        if path not in self._files:
            self._files[path] = self.resources.offer(path, self.client, self.mask)
        return self._files[path]


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=sendable(text))


def _start_of(value: Any, room: int) -> Any:
    """About `room` characters of it: a table's first rows, and some of each part of an object."""
    if isinstance(value, str):
        return shorten(value, max(room, 80))
    if not isinstance(value, (list, dict)) or len(as_text(value)) <= room:
        return value
    if isinstance(value, dict):
        parts = {key: len(as_text(item)) for key, item in islice(value.items(), max(1, room // 100))}
        large = sum(size > 100 for size in parts.values())
        return {shorten(key, 200): _start_of(value[key], room // max(1, large)) for key in parts}
    start = [_start_of(value[0], room)]
    room -= len(as_text(start))
    for item in islice(value, 1, None):
        if (room := room - len(as_text(item)) - 2) < 0:
            break
        start.append(item)
    return start

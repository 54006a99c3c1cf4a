"""A result as the model gets it: text, with any pictures beside it and never in it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from functionz.core import limits, values
from functionz.core.blocking import in_thread
from functionz.core.errors import InputError
from functionz.core.events import Event
from functionz.core.messages import Picture
from functionz.core.settings import Settings
from functionz.model.pictures import SUFFIXES, holds_a_picture, picture

_DEPTH = 3
_ITEMS = 100  # of one list or dict. A longer one is a table, whose cells are not worth a look each


class Leavings:
    """What one call leaves beside its result. It is a sink of the call's events, and in its environment."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self.pictures: list[Any] = []

    def __call__(self, event: Event) -> None:
        if event.kind == "file" and not event.get("trial") and event["path"].lower().endswith(SUFFIXES):
            self.files.append(event["path"])


async def as_shown(
    value: Any, settings: Settings, left: Leavings | None = None
) -> tuple[str, tuple[Picture, ...]]:
    """The only files opened are those that code wrote at `output_path`, whatever other path `value` names."""
    found: dict[str, Any] = {}
    files = list(left.files) if left else []

    def parted(item: Any, depth: int) -> Any:
        if holds_a_picture(item):
            found[name := f"picture {len(found) + 1}"] = item
            return f"[{name}]"
        if isinstance(item, str | Path):
            # A resumed run has the result from its journal, and hears of no file.
            if str(item)[-5:].lower().endswith(SUFFIXES) and _is_an_output(str(item), settings):
                files.append(str(item))
        elif isinstance(item, Mapping) and _is_binary(item):
            return f"[{item.get('uri', 'A file')} ({item.get('mimeType', 'binary')}) is not shown]"
        elif depth < _DEPTH and isinstance(item, list | tuple | dict) and len(item) <= _ITEMS:
            old = list(item.values() if isinstance(item, dict) else item)
            new = [parted(part, depth + 1) for part in old]
            if any(after is not before for after, before in zip(new, old, strict=True)):
                return dict(zip(item, new, strict=True)) if isinstance(item, dict) else new
        return item

    rest = parted(value, 0)
    is_prose = rest is not value and isinstance(rest, list) and all(isinstance(part, str) for part in rest)
    text = "\n".join(rest) if is_prose else values.as_text(rest)
    for source in left.pictures if left else ():
        found[f"picture {len(found) + 1}"] = source
    found |= {Path(path).name: path for path in files}
    pictures = []
    for name, source in list(found.items())[: limits.PICTURES]:
        try:
            pictures.append(await in_thread(picture, source, name))
        except InputError as error:
            text += f"\n[Not shown: {error.message}]"
    if len(found) > limits.PICTURES:
        text += f"\n[Only the first {limits.PICTURES} pictures are shown.]"
    return text, tuple(pictures)


def _is_binary(block: Mapping[str, Any]) -> bool:
    """MCP's sound, or a resource that is not text."""
    return (block.get("type") == "audio" and "data" in block) or ("blob" in block and "uri" in block)


def _is_an_output(path: str, settings: Settings) -> bool:
    from functionz.files.kept import OUTPUTS

    folder = os.path.join(settings.home, OUTPUTS, "")  # noqa: PTH118 - for the last separator
    return path.startswith(folder) and os.pardir not in Path(path).parts

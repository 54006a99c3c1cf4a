"""Two edits of one function, made from the same beginning, as one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import pairwise
from typing import Any

from functionz.core.records import BodyKind, Record


class Clash(StrEnum):
    """How a field stands that both edits changed. Either way, a person has to look at it."""

    JOINED = "joined"
    """It has the lines of both, which nobody has yet seen together."""
    MINE = "mine"


@dataclass(frozen=True)
class Edit:
    """All that the edit form can change."""

    code: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()

    @classmethod
    def of(cls, record: Record, shown: Callable[[str], str]) -> Edit:
        return cls(
            shown(record.definition.body).rstrip() if record.kind is BodyKind.CODE else "",
            " ".join(shown(record.description).split()),
            tuple(map(shown, record.tags)),
            tuple(map(shown, record.triggers)),
        )

    def retyped(self, fields: Mapping[str, str]) -> Edit:
        """With some fields as a form has them."""
        read: dict[str, Any] = {}
        for key, text in fields.items():
            if key in ("tags", "triggers"):
                read[key] = tuple(filter(None, map(str.strip, text.split(","))))
            else:
                text = text.replace("\r\n", "\n")
                read[key] = text.rstrip() if key == "code" else text.strip()
        return replace(self, **read)


def merge(base: Edit, mine: Edit, theirs: Edit) -> tuple[Edit, dict[str, Clash]]:
    """What either changed, and the fields that both changed in different ways."""
    merged: dict[str, Any] = {}
    clashes = {}
    for key, was in vars(base).items():
        my, their = getattr(mine, key), getattr(theirs, key)
        if my == was or their in (was, my):
            merged[key] = their if my == was else my
        elif isinstance(was, tuple):
            kept = (item for item in their if item in my or item not in was)
            merged[key] = tuple(dict.fromkeys([*kept, *(item for item in my if item not in was)]))
        elif key == "code" and (joined := _joined(was, my, their)) is not None:
            merged[key], clashes[key] = joined, Clash.JOINED
        else:
            merged[key], clashes[key] = my, Clash.MINE
    return Edit(**merged), clashes


def _joined(base: str, *edits: str) -> str | None:
    """`base` with the changes of every edit, unless two of them touch."""
    lines = base.split("\n")
    changes = sorted(
        {
            (start, end, tuple(new[new_start:new_end]))
            for new in (edit.split("\n") for edit in edits)
            for kind, start, end, new_start, new_end in SequenceMatcher(None, lines, new).get_opcodes()
            if kind != "equal"
        }
    )
    if any(earlier[1] >= later[0] for earlier, later in pairwise(changes)):
        return None
    for start, end, replacement in reversed(changes):
        lines[start:end] = replacement
    return "\n".join(lines)

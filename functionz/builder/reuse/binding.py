"""Which of several files goes to which parameter: by what each holds, and only then by their order."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

from functionz.builder.request.attachments import Attachment

_MOST_FILES = 6  # every order of them is tried


def as_remembered(files: Sequence[Attachment]) -> list[dict[str, Any]]:
    """What a wording keeps of its files, to know next month's by."""
    return [{"name": _stem(file.name), "columns": sorted(file.columns)} for file in files]


def orders(files: Sequence[Attachment]) -> list[tuple[Attachment, ...]]:
    """The given order first."""
    return list(permutations(files)) if len(files) <= _MOST_FILES else [tuple(files)]


def likest(
    candidates: Sequence[tuple[Attachment, ...]], remembered: Sequence[Mapping[str, Any]] | None
) -> tuple[Attachment, ...]:
    """The order in which the files are most like those that the function was first given."""
    if remembered is None:  # a wording of release 0.1 knows only the order in which they were given
        return min(candidates, key=lambda files: [file.place for file in files])

    def likeness(files: tuple[Attachment, ...]) -> tuple[float, bool]:
        pairs = list(zip(files, remembered, strict=False))
        shared = sum(
            len(file.columns & {*old["columns"]}) / max(1, len(file.columns | {*old["columns"]}))
            for file, old in pairs
        )
        # One name alone may mislead: last month's new file is this month's old one.
        return round(shared, 6), all(_stem(file.name) == old["name"] for file, old in pairs)

    return max(candidates, key=likeness)


def _stem(name: str) -> str:
    """Without the dates and the ending, which change."""
    return re.sub(r"\.\w+$|[\W\d_]", "", name).casefold()

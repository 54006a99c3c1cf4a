"""A job as the readers' audience: its code says which columns matter, and the host hears the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from functionz.files import remarks
from functionz.sandbox.inside.link import REMARK_CHARS


class _JobAudience(remarks.Audience):
    def __init__(self, source: str, arguments: list[Any], tell: Callable[..., None], around: str) -> None:
        self._source = source
        self._around = around
        self._arguments = arguments
        self._tell = tell

    @cached_property
    def _names(self) -> set[str]:
        from functionz.files.usage import names_in_code, texts_among

        return names_in_code(self._source) | set(texts_among(self._arguments))

    @cached_property
    def _names_around(self) -> set[str]:
        from functionz.files.usage import names_in_code

        return names_in_code(self._around)

    def spelling(self, column: str) -> str | None:
        from functionz.files.usage import spelling_among

        # Other code makes a column count as used, but has no say in how this code gets it spelled.
        return spelling_among(self._names, column) or (spelling_among(self._names_around, column) and column)

    def hear(self, level: remarks.Level, text: str) -> None:
        offer = remarks.offer_in(text)
        self._tell("remarked", level, text[: 2 * REMARK_CHARS], offer.facts if offer else {})

    def hear_unused(self, doubt: remarks.Doubt, *, blind: bool) -> None:
        if blind:  # code that names no column may be using them all
            super().hear_unused(doubt, blind=blind)

    def progress(self, task: str, done: int, total: int) -> None:
        self._tell("progressed", task, int(done), int(total))


@contextmanager
def listening(
    source: str, arguments: list[Any], tell: Callable[..., None], around: str = ""
) -> Iterator[None]:
    before = remarks.current.set(_JobAudience(source, arguments, tell, around))
    try:
        yield
    finally:
        remarks.current.reset(before)

"""A job as the readers' audience: its code says which columns matter, and the host hears the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from functionz.sandbox.inside.link import REMARK_CHARS
from functionz.tables import remarks


class _Job(remarks.Audience):
    def __init__(self, source: str, arguments: list[Any], tell: Callable[..., None]) -> None:
        self._source = source
        self._arguments = arguments
        self._tell = tell
        self._knows_a_column = False
        self._unused: dict[remarks.Doubt, None] = {}

    @cached_property
    def _names(self) -> set[str]:
        from functionz.tables.usage import names_in_code

        return names_in_code(self._source) | set(_texts(self._arguments))

    def spelling(self, column: str) -> str | None:
        from functionz.tables.usage import spelling_among

        found = spelling_among(self._names, column)
        self._knows_a_column |= found is not None
        return found

    def hear(self, level: remarks.Level, text: str) -> None:
        self._tell("remarked", level, text[: 2 * REMARK_CHARS])

    def hear_unused(self, doubt: remarks.Doubt) -> None:
        self._unused[doubt] = None

    def progress(self, task: str, done: int, total: int) -> None:
        self._tell("progressed", task, int(done), int(total))

    def finish(self) -> None:
        """Code that names no column may be using them all."""
        for doubt in () if self._knows_a_column else self._unused:
            super().hear_unused(doubt)


@contextmanager
def listening(source: str, arguments: list[Any], tell: Callable[..., None]) -> Iterator[None]:
    audience = _Job(source, arguments, tell)
    before = remarks.current.set(audience)
    try:
        yield
    finally:
        remarks.current.reset(before)
        audience.finish()


def _texts(arguments: list[Any]) -> Iterator[str]:
    """A column may be named by an argument, or in a list or a dict that is one."""
    for argument in arguments:
        items = [*argument, *argument.values()] if isinstance(argument, dict) else argument
        for item in items if isinstance(items, (list, tuple, set)) else [items]:
            if isinstance(item, str):
                yield item

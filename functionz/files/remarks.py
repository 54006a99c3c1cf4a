"""What the readers have to say about a file, and who hears it."""

from __future__ import annotations

import warnings
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from functionz.core.errors import InputError

Level = Literal["note", "assumption", "warning"]
"""What was done, such as a row of totals left out; a choice that the code made where the file could mean two
things; something that may make the answer wrong."""


@dataclass(frozen=True)
class Doubt:
    """Why a column has no one reading. Only code that uses the column is stopped."""

    column: str
    message: str
    hint: str
    safe: str = ""
    """An option that settles it without a guess, such as `text=Ticket`, if there is one."""

    def error(self) -> InputError:
        return InputError(self.message, hint=self.hint, column=self.column)


class Audience:
    """Whoever is reading: here a program of the user's own. A sandbox puts its own in place for each job."""

    def spelling(self, column: str) -> str | None:
        """How the running code writes this column's name, or None if it is not known to use it."""
        return None

    def hear(self, level: Level, text: str) -> None:
        if level == "warning":
            warnings.warn(text, stacklevel=4)

    def hear_unused(self, doubt: Doubt, *, blind: bool) -> None:
        """A doubt about a column that `spelling` does not know; `blind` if it knows none of that table's.

        What a user's program uses cannot be seen.
        """
        self.hear("warning", f"{doubt.message} {doubt.hint}")

    def progress(self, task: str, done: int, total: int) -> None:
        """Told, in bytes, how far the reading of a large file has come."""


current: ContextVar[Audience] = ContextVar("audience", default=Audience())  # noqa: B039 - it has no state

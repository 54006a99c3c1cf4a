"""What the readers have to say about a file, and who hears it."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from functionz.core.errors import InputError

Level = Literal["note", "assumption", "warning"]
"""What was done, such as a row of totals left out; a choice that the code made where the file could mean two
things; something that may make the answer wrong."""

_CHOICES, _CHOICE_CHARS, _FINDING_CHARS = 30, 200, 1000


@dataclass(frozen=True)
class Offer:
    """Other ways to read a file, as data, so that a page can have buttons where a message gives advice."""

    finding: str
    """What the message says before its advice."""
    choices: tuple[str, ...]
    """Each is one option, such as `dayfirst=true`."""
    source: str
    """The file's name, perhaps followed by a sheet or a line."""

    @classmethod
    def of(cls, finding: str, choices: Iterable[str], source: str) -> Offer:
        """Of a bounded size, and without any choice that could not follow a file's name as one option."""
        fit = (one for one in choices if "=" in one and "::" not in one and len(one) <= _CHOICE_CHARS)
        return cls(finding[:_FINDING_CHARS], tuple(islice(fit, _CHOICES)), source[:_FINDING_CHARS])

    @classmethod
    def read(cls, data: Any) -> Offer | None:
        """From `facts`, which may have come from a sandbox, and so may be anything."""
        match data:
            case {"finding": str(finding), "choices": [*choices], "source": str(source)}:
                offer = cls.of(finding, (one for one in choices if isinstance(one, str)), source)
                return offer if offer.choices else None
        return None

    @property
    def facts(self) -> dict[str, Any]:
        """What an error's context and a `remark` event have as `offer`."""
        return {"finding": self.finding, "choices": list(self.choices), "source": self.source}

    def worded(self, advice: str = "") -> str:
        remark = _Offering(f"{self.finding} {advice}".strip())
        remark.offer = self
        return remark


class _Offering(str):
    """Notes travel as text through many hands, none of which has to know that one has an offer."""

    offer: Offer


def offer_in(remark: str) -> Offer | None:
    return remark.offer if isinstance(remark, _Offering) else None


@dataclass(frozen=True)
class Doubt:
    """Why a column has no one reading. Only code that uses the column is stopped."""

    column: str
    message: str
    hint: str
    safe: str = ""
    """An option that settles it without a guess, such as `text=Ticket`, if there is one."""
    choices: tuple[str, ...] = ()
    source: str = ""

    @property
    def offer(self) -> Offer:
        return Offer.of(self.message, self.choices, self.source)

    def error(self) -> InputError:
        return InputError(self.message, hint=self.hint, column=self.column, offer=self.offer.facts)


class Audience:
    """Whoever is reading: here a program of the user's own. A sandbox puts its own in place for each job."""

    def spelling(self, column: str) -> str | None:
        """How the running code writes this column's name, or None if it is not known to use it."""
        return None

    def hear(self, level: Level, text: str) -> None:
        if level == "warning":
            warnings.warn(str(text), stacklevel=4)

    def hear_unused(self, doubt: Doubt, *, blind: bool) -> None:
        """A doubt about a column that `spelling` does not know; `blind` if it knows none of that table's.

        What a user's program uses cannot be seen.
        """
        self.hear("warning", doubt.offer.worded(doubt.hint))

    def progress(self, task: str, done: int, total: int) -> None:
        """Told, in bytes, how far the reading of a large file has come."""


current: ContextVar[Audience] = ContextVar("audience", default=Audience())  # noqa: B039 - it has no state

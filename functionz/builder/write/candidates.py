"""Code on its way into the library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from functionz.builder.accounts import Account
from functionz.builder.write.replies import Written
from functionz.core.records import Draft


@dataclass(frozen=True)
class Candidate:
    """Code that has passed its checks, and is not stored yet."""

    drafts: tuple[Draft, ...]
    """The entry is last."""
    arguments: Mapping[str, Any]
    value: Any
    account: Account
    """Of the run that gave `value`."""
    was_reviewed: bool = False
    derived: frozenset[str] = frozenset()
    """Parameters whose value the model took from the request's words or files, rather than its literals."""
    notes: Sequence[str] = ()
    written: Written | None = None
    """The code under the names that the model gave it."""

    @property
    def entry(self) -> Draft:
        return self.drafts[-1]

    @property
    def code(self) -> str:
        return code_of(self.drafts)

    def with_entry(self, **changes: Any) -> Candidate:
        return replace(self, drafts=(*self.drafts[:-1], replace(self.entry, **changes)))


def code_of(drafts: Sequence[Draft]) -> str:
    return "\n\n\n".join(item.definition.body.strip() for item in drafts)

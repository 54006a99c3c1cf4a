"""The state that the contexts of one run share: its budget, its sinks, and its tree of spans."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from functionz.core import limits
from functionz.core.errors import BudgetSpent, InputError, TooLarge
from functionz.core.journal import Journal
from functionz.core.masking import Masker
from functionz.core.messages import Usage
from functionz.core.ports import Callee


@dataclass(frozen=True)
class Budget:
    """What one run may spend. Calls and tokens are checked before each model call; time stops it anywhere."""

    calls: int | None = None
    tokens: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not value >= 0:
                raise InputError(f"A budget of {value} {name} makes no sense.", hint="Give zero or more.")

    def check(self, calls: int, usage: Usage) -> None:
        if self.calls is not None and calls >= self.calls:
            raise spent(self.calls, "model calls")
        if self.tokens is not None and usage.total_tokens >= self.tokens:
            raise spent(self.tokens, "tokens")


def spent(amount: float, unit: str) -> BudgetSpent:
    return BudgetSpent(
        f"The run used up its budget of {amount:g} {unit}.", hint="Raise it to go further.", unit=unit
    )


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    OK = "ok"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    """Its process ended before it did."""


def new_run_id() -> str:
    """Sorts by time, which keeps inserts at the end of the log's indexes."""
    return f"{time.time_ns() // 1_000_000:011x}{os.urandom(5).hex()}"


@dataclass(eq=False)
class Run:
    id: str
    budget: Budget
    mask: Masker
    journal: Journal | None
    root: Span
    resolved: dict[str, Callee] = field(default_factory=dict)
    """Each name is resolved once, so that a run sees one version of it throughout."""
    packages: set[str] = field(default_factory=set)
    """The `package:` grants that the user has given while it ran."""


@dataclass(eq=False)
class Span:
    name: str
    path: str = ""
    parent: Span | None = None
    depth: int = 0
    notes: dict[str, Any] = field(default_factory=dict)
    usage: Usage = Usage()
    model_calls: int = 0
    _keys: dict[str, int] = field(default_factory=dict)

    def place(self, key: str | int) -> str:
        """The path of the next child under `key`. Concurrent children must each bring a key of their own."""
        segment = str(key)[:80].replace("%", "%25").replace("/", "%2F").replace("#", "%23")
        seen = self._keys[segment] = self._keys.get(segment, 0) + 1
        return f"{self.path}/{segment}" if seen == 1 else f"{self.path}/{segment}#{seen}"

    def child(self, name: str, key: str | int) -> Span:
        if self.depth >= limits.CALL_DEPTH:
            raise TooLarge(
                f"Calls are nested more than {limits.CALL_DEPTH} deep at {name}.",
                hint="Look for functions or agents that call each other without end.",
            )
        return Span(name, self.place(key), self, self.depth + 1)

    def charge(self, usage: Usage, calls: int) -> None:
        """Count model use here and in every span above."""
        span: Span | None = self
        while span is not None:
            span.usage += usage
            span.model_calls += calls
            span = span.parent

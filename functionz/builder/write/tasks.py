"""A piece of code to be written, as both builders take it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from functionz.core.advice import Advice
from functionz.core.context import Context
from functionz.core.errors import BuildError

T = TypeVar("T")


@dataclass(frozen=True)
class Task(Generic[T]):
    judge: Callable[[Context, str], Awaitable[T]]
    """Makes something of a reply, or raises `Objection`. This is host code: no record can replace it."""
    before: str = ""
    """What the model is told before the request and its files, such as the stored functions."""
    after: str = ""
    for_sql: str | None = None
    """What a small model is told after the request, where it may answer with a query rather than Python."""
    attempts: int = 4
    temperature: float = 0
    seed: int = 0

    def failed(self, author: str, reason: str) -> BuildError:
        return giving_up(
            f"{author} wrote no working code in {self.attempts} tries. The last failure: {reason}",
            objection=reason,
        )


def giving_up(message: str, **facts: str) -> BuildError:
    error = BuildError(
        message,
        hint="Nothing was stored. Reword the request, give an --example, or use a stronger model.",
        advice=Advice.REWORD,
    )
    error.context.update(facts)
    return error

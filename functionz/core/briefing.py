"""What the models in a run are told besides their input, and whose conversation it comes from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from functionz.core.context import Context
from functionz.core.messages import Message


@dataclass(frozen=True)
class ConversationId:
    """Says whose conversation a run belongs to: `Context(environment=[ConversationId("alice")])`."""

    id: str


@dataclass(frozen=True)
class Briefing:
    """Every turn reads it from the environment. The tools that the turn calls do not inherit it."""

    notes: tuple[str, ...] = ()
    """Added to the system message."""
    history: tuple[Message, ...] = ()
    """Earlier exchanges, placed before the turn's own messages."""


def brief(ctx: Context, *, notes: Iterable[str] = (), history: Iterable[Message] = ()) -> Context:
    """`ctx` with more in its briefing."""
    outer = ctx.find(Briefing) or Briefing()
    return ctx.providing(Briefing((*outer.notes, *notes), (*outer.history, *history)))

"""What an A2A agent says of itself and of its tasks, as data that needs no SDK."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class CardSkill:
    """One thing that an agent can do. `A2AClient(skill=...)` takes its `id`."""

    id: str
    description: str = ""
    tags: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Card:
    """What an agent says of itself."""

    name: str
    description: str = ""
    url: str = ""
    version: str = "1"
    skills: tuple[CardSkill, ...] = ()
    streaming: bool = True
    needs_token: bool = False


@dataclass(frozen=True)
class A2ATask:
    """A task, as the agent last described it."""

    id: str
    state: str
    """submitted, working, completed, failed, canceled, rejected, input_required or auth_required."""
    result: Any = None
    message: str = ""
    """What the agent said with this state: its progress, its question, or why it failed."""
    context_id: str = ""

    @property
    def running(self) -> bool:
        return self.state in ("submitted", "working")

"""A kernel's nodes, and the state that they share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from functionz.core.errors import ConfigError
from functionz.core.events import Event
from functionz.core.term import Term
from functionz.runtime.terms.fields import assign, check_count, check_type
from functionz.runtime.terms.tool import as_term

EDGES = ("ok", "done", "retry", "error")


class Kind(Enum):
    """What a node is for, which decides the part of the state that it reads and the part that it writes."""

    COLLECT = 0
    REASON = 1
    ACT = 2
    VERIFY = 3

    @property
    def writes(self) -> str:
        return ("collected", "hypotheses", "action_result", "verified")[self.value]

    @property
    def reads(self) -> str | None:
        return Kind(self.value - 1).writes if self.value else None


@dataclass(frozen=True)
class Node:
    """One step of a graph: a turn of the model with these tools, or a term.

    Args:
        prompt: The turn's instructions. A term or a function here runs in the turn's place, on a mapping of
            what the node is shown.
        tools: The only tools that the turn may call, by name.
        edges: The next node after each outcome: "ok" or, for a verifier, "done" and "retry"; and "error".
            `None` or no edge ends the run.
        max_iter: Model requests in one visit.
    """

    id: str
    kind: Kind
    prompt: str | Term = ""
    tools: Sequence[str] = ()
    edges: Mapping[str, str | None] = field(default_factory=dict)
    max_iter: int = 5

    def __post_init__(self) -> None:
        check_type(self, "id", str, "text")
        check_type(self, "edges", Mapping, "a mapping of outcomes to nodes")
        check_count(self, "max_iter", 1)
        if self.kind not in (*Kind, *(kind.value for kind in Kind)):
            raise ConfigError(
                f"The node {self.id} has no kind {self.kind!r:.80}.", hint="Use a member of Kind."
            )
        if isinstance(self.tools, str) or not all(isinstance(name, str) for name in self.tools):
            raise ConfigError(f"The tools of the node {self.id} must be a list of names.")
        for outcome in self.edges:
            if outcome not in EDGES:
                hint = f"The outcomes are: {', '.join(EDGES)}."
                raise ConfigError(f"The node {self.id} has an edge for {outcome!r:.80}.", hint=hint)
        prompt = self.prompt if isinstance(self.prompt, str) else as_term(self.prompt)
        assign(self, kind=Kind(self.kind), prompt=prompt, tools=tuple(self.tools), edges=dict(self.edges))


@dataclass
class State:
    """What one run of a kernel has found."""

    task: str
    data: dict[str, Any] = field(default_factory=dict)
    """What each kind of node last wrote, every tool result under `_scratch`, and a verifier's `objection`."""
    trace: list[Event] = field(default_factory=list)
    """One event a visit, with `step`, `node` and `out`."""
    error: str | None = None
    """Why the run did not succeed: "permission denied", "node_not_converged", "not_verified",
    "max_steps_exceeded", or what a node's term raised."""

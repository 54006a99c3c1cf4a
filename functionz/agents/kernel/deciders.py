"""An object with a `decide` method, in place of a kernel's model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from functionz.agents.kernel.nodes import Node
from functionz.core.blocking import call_user
from functionz.core.errors import UnusableReply
from functionz.core.messages import Reply, Request, Signature, ToolCall
from functionz.core.ports import Emit
from functionz.runtime.turn.profile import Observation, Terminate

DONE = Terminate("node_done")
"""Carries a decider's last word. It is offered first, ahead of the node's tools."""


@runtime_checkable
class Decider(Protocol):
    """A stand-in for a model. `decide` may be a plain or an async method."""

    def decide(self, prompt: str, ctx: dict[str, Any], tools: list[str]) -> Any:
        """Either `{"kind": "tool", "tool": name, "args": {...}}` or `{"kind": "done", "payload": ...}`.

        A verifier adds `"ok"`. `ctx` holds what the node is shown, and this visit's results as `_scratch`.
        """


@dataclass(frozen=True)
class DecidingModel:
    """A `Decider` as a model, so that it runs on the one tool loop and is counted and journalled like one."""

    decider: Decider
    node: Node
    shown: Mapping[str, Any]
    observations: Sequence[Observation]
    """The visit's own list, which grows between requests."""

    @property
    def name(self) -> str:
        return f"decide/{type(self.decider).__name__}"

    async def respond(self, request: Request, emit: Emit) -> Reply:
        node, id = self.node, f"call_{len(request.messages)}"
        scratch = [seen.text if seen.failed else seen.value for seen in self.observations]
        act = await call_user(
            self.decider.decide, node.prompt, {**self.shown, "_scratch": scratch}, list(node.tools)
        )
        if isinstance(act, Mapping) and act.get("kind") == "done":
            return Reply(tool_calls=(ToolCall(DONE.name, {"answer": dict(act)}, id),))
        if isinstance(act, Mapping) and "tool" in act and isinstance(args := act.get("args") or {}, Mapping):
            return Reply(tool_calls=(ToolCall(self._offered(str(act["tool"]), request.tools), args, id),))
        raise UnusableReply(
            f"decide returned {act!r:.200} at the node {node.id}.",
            hint='Return {"kind": "done", "payload": ...} or {"kind": "tool", "tool": ..., "args": {...}}.',
        )

    def _offered(self, name: str, offered: Sequence[Signature]) -> str:
        """A tool's name as the turn spells it for providers, which take only ASCII."""
        names = dict(zip(dict.fromkeys(self.node.tools), offered[1:], strict=False))
        return names[name].name if name in names else name

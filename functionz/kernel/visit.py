"""One visit to a node: a turn or a term, under the kernel's permission."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

from functionz.core.blocking import call_user
from functionz.core.context import Context
from functionz.core.gate import Decision, Rule, Verdict
from functionz.core.messages import Reply, Request, Sampling, Signature, ToolCall, user
from functionz.core.ports import Emit, ModelLike
from functionz.core.prompts import prompt
from functionz.core.term import Args, Term, resolved
from functionz.errors import UnusableReply
from functionz.kernel.nodes import Kind, Node
from functionz.kernel.permission import Permission
from functionz.terms.answers import is_yes
from functionz.turn.loop import take_turn
from functionz.turn.profile import Ending, Terminate, TurnProfile
from functionz.values import as_text

_OBSERVATION_CHARS = 4000


@runtime_checkable
class Decider(Protocol):
    """A stand-in for a model. `decide` may be a plain or an async method."""

    def decide(self, prompt: str, ctx: dict[str, Any], tools: list[str]) -> Any:
        """Either `{"kind": "tool", "tool": name, "args": {...}}` or `{"kind": "done", "payload": ...}`.

        A verifier adds `"ok"`. `ctx` holds what the node is shown, and this visit's results as `_scratch`.
        """


@dataclass(frozen=True)
class Visit:
    node: Node
    shown: Mapping[str, Any]
    llm: ModelLike | Decider
    sampling: Sampling
    tools: Mapping[str, Term]
    permission: Permission
    results: list[Any] = field(default_factory=list)
    """What its tools returned."""

    async def run(self, ctx: Context) -> dict[str, Any]:
        """The node's `out`: `kind`, `payload` and a verifier's `ok`, or else `error`."""
        node = self.node
        if isinstance(node.prompt, Term):
            return self._out(await ctx.narrowed(_rule(self.permission)).call(node.prompt, dict(self.shown)))
        tools: list[Term] = [_NodeTool(name, self._tool(name, ctx), self.permission) for name in node.tools]
        instructions = [node.prompt, prompt("kernel_verify") if node.kind is Kind.VERIFY else ""]
        decided = isinstance(self.llm, Decider)
        profile = TurnProfile(
            "\n\n".join(filter(None, instructions)),
            [Terminate(_DecidingModel.DONE), *tools] if decided else tools,
            _DecidingModel(self.llm, self) if isinstance(self.llm, Decider) else self.llm,
            self.sampling,
            max_rounds=node.max_iter,
            observation_chars=_OBSERVATION_CHARS,
            on_denial="raise",
            rule=_rule(self.permission),
            on_result=self._keep,
        )
        message = "\n\n".join(f"## {name}\n{as_text(value)}" for name, value in self.shown.items())
        outcome = await take_turn(ctx, [user(message)], profile)
        if outcome.ending is Ending.OUT_OF_ROUNDS:
            return {"error": "node_not_converged"}
        return (
            {**self._out(outcome.value.get("payload")), **outcome.value}
            if decided
            else self._out(outcome.value)
        )

    def _tool(self, name: str, ctx: Context) -> Term:
        tool = self.tools[name]
        return resolved(tool, ctx)

    def _keep(self, call: ToolCall, result: Any) -> None:
        if call.name != _DecidingModel.DONE:
            self.results.append(result)

    def _out(self, payload: Any) -> dict[str, Any]:
        verdict = {"ok": _approves(payload)} if self.node.kind is Kind.VERIFY else {}
        return {"kind": "done", "payload": payload, **verdict}


def _approves(verdict: Any) -> bool:
    if isinstance(verdict, str) and "{" in verdict:
        try:
            verdict = json.loads(verdict[verdict.index("{") : verdict.rfind("}") + 1])["ok"]
        except (KeyError, RecursionError, ValueError):
            return is_yes(verdict)
    if isinstance(verdict, Mapping):
        return is_yes(verdict.get("ok"))
    return is_yes(verdict[0] if isinstance(verdict, tuple) and verdict else verdict)


def _rule(permission: Permission) -> Rule:
    def judge(call: ToolCall) -> Decision | None:
        if call.name == _DecidingModel.DONE:
            return None
        if permission.allow(call.name, dict(call.arguments)):
            return Decision(Verdict.ALLOW)
        reason = permission.objection(call.name, call.arguments) if isinstance(permission, Permission) else ""
        return Decision(
            Verdict.DENY, reason or "the permission refuses it", "Give the kernel a wider Permission."
        )

    return judge


@dataclass(frozen=True)
class _NodeTool(Term):
    """A tool under the name that the node gives it, with its relative paths starting from the workspace."""

    name: str
    tool: Term
    permission: Permission

    def signature(self) -> Signature:
        return replace(self.tool.signature(), name=self.name)

    def accept(self, call: Args) -> Any:
        if isinstance(self.permission, Permission):
            call = Args(call.args, self.permission.anchored(call.kwargs))
        return self.tool.accept(call)

    def span_data(self, x: Any) -> dict[str, Any]:
        return self.tool.span_data(x)

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await self.tool.apply(x, ctx)


class _DecidingModel:
    """A `Decider` as a model, so that it runs on the one tool loop and is counted and journalled like one."""

    DONE = "node_done"

    def __init__(self, decider: Decider, visit: Visit) -> None:
        self.name = f"decide/{type(decider).__name__}"
        self._decider, self._visit = decider, visit

    async def respond(self, request: Request, emit: Emit) -> Reply:
        node = self._visit.node
        shown = {**self._visit.shown, "_scratch": self._observations(request)}
        act = await call_user(self._decider.decide, node.prompt, shown, list(node.tools))
        id = f"call_{len(request.messages)}"
        if isinstance(act, Mapping) and act.get("kind") == "done":
            return Reply(tool_calls=(ToolCall(self.DONE, {"answer": dict(act)}, id),))
        if isinstance(act, Mapping) and "tool" in act and isinstance(args := act.get("args") or {}, Mapping):
            return Reply(tool_calls=(ToolCall(self._offered(str(act["tool"]), request.tools), args, id),))
        raise UnusableReply(
            f"decide returned {act!r:.200} at the node {node.id}.",
            hint='Return {"kind": "done", "payload": ...} or {"kind": "tool", "tool": ..., "args": {...}}.',
        )

    def _offered(self, name: str, offered: Sequence[Signature]) -> str:
        """A tool's name as the turn spells it for providers, which take only ASCII."""
        names = dict(zip(dict.fromkeys(self._visit.node.tools), offered[1:], strict=False))
        return names[name].name if name in names else name

    def _observations(self, request: Request) -> list[Any]:
        """Each call's result as the tool returned it, or the text of its error."""
        results = list(self._visit.results)
        told = [message["content"] for message in request.messages if message["role"] == "tool"]
        failed = [text.startswith("Error: ") and text not in map(as_text, results) for text in told]
        return [
            text if bad or not results else results.pop(0) for text, bad in zip(told, failed, strict=True)
        ]

"""One visit to a node: a turn or a term, under the kernel's permission."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from functionz.agents.kernel.deciders import DONE, Decider, DecidingModel
from functionz.agents.kernel.nodes import Kind, Node
from functionz.agents.kernel.permission import Permission
from functionz.core.context import Context
from functionz.core.gate import Decision, Verdict
from functionz.core.messages import Sampling, Signature, ToolCall, user
from functionz.core.ports import ModelLike
from functionz.core.prompts import prompt
from functionz.core.schemas import json_or
from functionz.core.term import Args, Term, resolved
from functionz.core.values import as_text
from functionz.runtime.terms.answers import is_yes
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import Ending, Observation, TurnProfile

_OBSERVATION_CHARS = 4000


@dataclass(frozen=True)
class Visit:
    node: Node
    shown: Mapping[str, Any]
    llm: ModelLike | Decider
    sampling: Sampling
    tools: Mapping[str, Term]
    permission: Permission
    observations: list[Observation] = field(default_factory=list)

    @property
    def results(self) -> list[Any]:
        """What its tools returned."""
        return [seen.value for seen in self.observations if not (seen.failed or seen.final)]

    async def run(self, ctx: Context) -> dict[str, Any]:
        """The node's `out`: `kind`, `payload` and a verifier's `ok`, or else `error`."""
        if isinstance(self.node.prompt, Term):
            return self._out(await ctx.narrowed(self._judge).call(self.node.prompt, dict(self.shown)))
        message = "\n\n".join(f"## {name}\n{as_text(value)}" for name, value in self.shown.items())
        outcome = await take_turn(ctx, [user(message)], self._profile(self.node.prompt, ctx))
        if outcome.ending is Ending.OUT_OF_ROUNDS:
            return {"error": "node_not_converged"}
        if isinstance(self.llm, Decider):
            return {**self._out(outcome.value.get("payload")), **outcome.value}
        return self._out(outcome.value)

    def _profile(self, task: str, ctx: Context) -> TurnProfile:
        node, model = self.node, self.llm
        tools: list[Term] = [
            _NodeTool(name, resolved(self.tools[name], ctx), self.permission) for name in node.tools
        ]
        if isinstance(model, Decider):
            model, tools = DecidingModel(model, node, self.shown, self.observations), [DONE, *tools]
        instructions = (task, prompt("kernel_verify") if node.kind is Kind.VERIFY else "")
        return TurnProfile(
            "\n\n".join(filter(None, instructions)),
            tools,
            model,
            self.sampling,
            max_rounds=node.max_iter,
            observation_chars=_OBSERVATION_CHARS,
            on_denial="raise",
            rule=self._judge,
            on_observation=lambda _, seen: self.observations.append(seen),
        )

    def _judge(self, call: ToolCall) -> Decision | None:
        permission = self.permission  # or any object with `allow`
        if call.name == DONE.name:
            return None
        if permission.allow(call.name, dict(call.arguments)):
            return Decision(Verdict.ALLOW)
        reason = permission.objection(call.name, call.arguments) if isinstance(permission, Permission) else ""
        return Decision(
            Verdict.DENY, reason or "the permission refuses it", "Give the kernel a wider Permission."
        )

    def _out(self, payload: Any) -> dict[str, Any]:
        verdict = {"ok": _approves(payload)} if self.node.kind is Kind.VERIFY else {}
        return {"kind": "done", "payload": payload, **verdict}


def _approves(verdict: Any) -> bool:
    if isinstance(verdict, str) and "{" in verdict:
        found = json_or(verdict[verdict.index("{") : verdict.rfind("}") + 1], {})
        verdict = found.get("ok", verdict)
    if isinstance(verdict, Mapping):
        return is_yes(verdict.get("ok"))
    return is_yes(verdict[0] if isinstance(verdict, tuple) and verdict else verdict)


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

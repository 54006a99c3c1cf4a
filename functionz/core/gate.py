"""The one gate that tool calls pass: allow, ask or deny. A child can only narrow it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from functionz.core.blocking import call_user, settle
from functionz.core.errors import Denied
from functionz.core.messages import ToolCall
from functionz.core.ports import Emit


class Verdict(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str = ""
    hint: str = ""
    """What would allow the call."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Facts for the audit trail and the error, such as `grant` or `risk`."""


Rule = Callable[[ToolCall], Decision | Awaitable[Decision | None] | None]
"""Judges one call. `None` is no opinion, and leaves no `gate` event."""

Confirm = Callable[[ToolCall, Decision], bool | Awaitable[bool]]
"""Asks the user. It may block."""


@dataclass(frozen=True)
class Gate:
    """A chain of rules, every one of which has to let a call through."""

    rule: Rule | None = None
    confirm: Confirm | None = None
    outer: Gate | None = None

    def narrowed(self, rule: Rule, confirm: Confirm | None = None) -> Gate:
        """This gate with one more rule. `confirm` answers for that rule and inner ones, never outer ones."""
        return Gate(rule, confirm or self.confirm, self)

    async def check(self, call: ToolCall, emit: Emit) -> None:
        """Return if the call may go ahead, or raise `Denied`."""
        decisions = await self._decisions(call)
        # Refusals first: nobody should be asked about a call that another rule denies.
        decisions.sort(key=lambda pair: list(Verdict).index(pair[1].verdict), reverse=True)
        for gate, decision in decisions:
            await gate.enforce(call, decision, emit)

    async def enforce(self, call: ToolCall, decision: Decision, emit: Emit) -> None:
        """Act on one decision. With nobody to ask, `ask` is a refusal."""
        allowed = decision.verdict is Verdict.ALLOW
        if decision.verdict is Verdict.ASK and self.confirm is not None:
            allowed = bool(await call_user(self.confirm, call, decision))
        emit(
            "gate",
            tool=call.name,
            arguments=call.arguments,
            verdict=decision.verdict.value,
            reason=decision.reason,
            allowed=allowed,
            **decision.details,
        )
        if not allowed:
            message = f"{call.name} was denied: {decision.reason.rstrip('.')}."
            raise Denied(message, hint=decision.hint, tool=call.name, **decision.details)

    async def _decisions(self, call: ToolCall) -> list[tuple[Gate, Decision]]:
        found = await self.outer._decisions(call) if self.outer else []
        if self.rule and (decision := await settle(self.rule(call))) is not None:
            found.append((self, decision))
        return found

"""`ToolGateway`: risks and approvals as a rule of the gate, and the gate's decisions as an audit log."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from shlex import join
from typing import Any

from functionz.agents.config import tool_name
from functionz.agents.config.commands.rules import Assessment, Risk, assess, assess_path
from functionz.core.context import Context
from functionz.core.errors import ConfigError
from functionz.core.events import Event
from functionz.core.gate import Confirm, Decision, Gate, Verdict
from functionz.core.grants import Grants, reach_of_path
from functionz.core.messages import Signature, ToolCall
from functionz.core.term import Args, Term, resolved
from functionz.core.variables import expand
from functionz.runtime.terms.fields import assign, check_count
from functionz.runtime.terms.tool import TermLike, as_term

_RUNS_COMMANDS = re.compile(r"shell|bash|terminal|exec|command|cmd|subprocess|(^|_)(sh|run|system)$", re.I)
_COMMAND = re.compile(r"command|cmd|argv|script|shell", re.I)
_PATH = re.compile(r"path|file|dir|folder|^(src|dst|source|target|destination)$", re.I)
_PROSE = re.compile(r"answer|body|content|description|message|prompt|query|question|request|text|title", re.I)
_WRITES = re.compile(r"write|save|append|edit|delete|remove|create|move|copy", re.I)
_HARMLESS = frozenset({"terminate", "more_tools", "find_functions"})


@dataclass(frozen=True)
class GatewayPolicy:
    """A gateway's settings by the names that a config's `guard` has for them: `ToolGateway(policy)`."""

    dangerous_command_block: bool = True
    high_risk_confirmation: bool = False
    max_output_length: int = 0
    require_approval: Sequence[str] = ()


@dataclass(frozen=True)
class ToolGateway:
    """Judges each tool call by its risk. A critical one is always refused, and one below high only by name.

    This reads arguments. It cannot know what a tool then does, so it is no substitute for the sandbox.

    Args:
        block_high: Refuse calls of high risk. Or a `GatewayPolicy`, which sets all that it has.
        confirm_high: Ask about them instead. With nobody to ask, they are refused.
        audit_log: A file that gets a line of JSON for each decision of the gate. It may hold `${VAR}`.
        confirm: Who is asked, in place of the context's `confirm`.
        require_approval: Tools that run only if the user agrees to each call.
        max_output_length: Where the text that a wrapped agent or tool gives is cut. 0 is nowhere.
    """

    block_high: bool | GatewayPolicy = True
    confirm_high: bool = False
    audit_log: str | os.PathLike[str] = ""
    confirm: Confirm | None = None
    require_approval: Sequence[str] = ()
    max_output_length: int = 0

    def __post_init__(self) -> None:
        if isinstance(policy := self.block_high, GatewayPolicy):
            assign(
                self, block_high=policy.dangerous_command_block, confirm_high=policy.high_risk_confirmation
            )
            assign(self, require_approval=policy.require_approval, max_output_length=policy.max_output_length)
        names = [self.require_approval] if isinstance(self.require_approval, str) else self.require_approval
        assign(self, audit_log=os.fspath(self.audit_log), require_approval=tuple(map(tool_name, names)))
        check_count(self, "max_output_length", 0)

    @property
    def on_high(self) -> Verdict:
        return Verdict.ASK if self.confirm_high else Verdict.DENY if self.block_high else Verdict.ALLOW

    def reaches(self) -> Grants:
        return reach_of_path("write", str(self.audit_log))

    def wrap(self, agent: TermLike) -> Term:
        """`agent`, with every tool call under it passing this gateway."""
        return Gated(as_term(agent), self)

    def __call__(self, call: ToolCall) -> Decision:
        found = assess_call(call)
        verdict = {Risk.CRITICAL: Verdict.DENY, Risk.HIGH: self.on_high}.get(found.risk, Verdict.ALLOW)
        details = {"risk": found.risk.name, "rule": found.rule}
        if verdict is Verdict.ALLOW and tool_name(call.name) in self.require_approval:
            hint = "It was not run. Only a person can approve it, as at a terminal or on the dashboard."
            return Decision(Verdict.ASK, "each call needs approval", hint, {**details, "rule": "approval"})
        hint = "" if verdict is Verdict.ALLOW else "Find a safer way, or leave it to the user."
        return Decision(verdict, f"{found.reason} ({found.risk.name.lower()} risk)", hint, details)


@dataclass(frozen=True)
class Gated(Term):
    """An agent under a gateway."""

    agent: Term
    gateway: ToolGateway

    async def apply(self, x: Any, ctx: Context) -> Any:
        with _audited(ctx.narrowed(self.gateway, self.gateway.confirm), self.gateway) as ctx:
            return _cut(await ctx.call(self.agent, x), self.gateway)


@dataclass(frozen=True, init=False)
class GatedTool(Term):
    """One tool under a gateway, which judges the call itself, whether a model or a pipeline makes it."""

    tool: Term
    gateway: ToolGateway

    def __init__(self, tool: TermLike, gateway: ToolGateway) -> None:
        assign(self, tool=as_term(tool), gateway=gateway)

    @property
    def label(self) -> str:
        return self.tool.label

    def signature(self) -> Signature:
        return replace(self.tool.signature(), pure=False)  # or a repeated call would not be judged

    def accept(self, call: Args) -> Any:
        return self.tool.accept(call)

    async def as_tool(self, ctx: Context) -> Term:
        return GatedTool(await resolved(self.tool, ctx).as_tool(ctx), self.gateway)

    async def apply(self, x: Any, ctx: Context) -> Any:
        signature = resolved(self.tool, ctx).signature()
        call = ToolCall(signature.name, Args.of(x, signature.parameters).named(signature.parameters))
        with _audited(ctx, self.gateway) as ctx:
            # Its own rule alone: a model's call has passed the outer ones, and nobody is to be asked twice.
            await Gate(self.gateway, self.gateway.confirm or ctx.gate.confirm).check(call, ctx.emit)
            return _cut(await ctx.call(self.tool, x), self.gateway)


def _cut(result: Any, gateway: ToolGateway) -> Any:
    return result[: gateway.max_output_length or None] if isinstance(result, str) else result


def assess_call(call: ToolCall) -> Assessment:
    """The highest risk among a call's arguments."""
    if call.name in _HARMLESS:
        return Assessment(Risk.SAFE, "harmless-tool", "it changes nothing")
    is_shell, found = bool(_RUNS_COMMANDS.search(call.name)), []
    other = Assessment(Risk.LOW, "tool-call", "it is an ordinary tool call")
    for name, text in _texts(call.arguments, ""):
        if _PATH.search(name):
            found.append(assess_path(text, writing=bool(_WRITES.search(call.name))) or other)
        elif is_shell or _COMMAND.search(name):
            found.append(assess(text))
        elif not _PROSE.search(name):  # a shell may go by any name, so what could be a command is read as one
            found.append(assessed if (assessed := assess(text, certain=False)).risk > Risk.LOW else other)
    return max(found, key=lambda one: one.risk, default=other)


def _texts(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """Each text with its argument's name. A list of them is also read as one command's words."""
    if isinstance(value, (str, os.PathLike)):
        yield name, os.fsdecode(value)
    elif isinstance(value, Mapping):
        program, words = value.get("command", value.get("cmd")), value.get("args")
        if isinstance(program, str) and isinstance(words, (list, tuple)):
            yield "command", f"{program} {join(map(str, words))}"
        for key, item in value.items():
            yield from _texts(item, str(key))
    elif isinstance(value, (list, tuple)):
        if value and all(isinstance(item, str) for item in value) and not _PATH.search(name):
            yield name, join(value)
        for item in value:
            yield from _texts(item, name)


@contextmanager
def _audited(ctx: Context, gateway: ToolGateway) -> Iterator[Context]:
    """The gate reports before the tool runs, so a call that cannot be written down is not made."""
    if not gateway.audit_log:
        yield ctx
        return
    path = Path(expand(ctx, str(gateway.audit_log))).expanduser()

    def failure(error: OSError) -> ConfigError:
        return ConfigError(
            f"The audit log {path} cannot be written: {error.strerror}.", hint="Check its path."
        )

    def write(event: Event) -> None:
        if event.kind == "gate":
            entry = {**event.to_dict(), "time": datetime.fromtimestamp(event.time, UTC).isoformat()}
            try:
                file.write(json.dumps(entry).encode() + b"\n")  # one write, so runs never mix their lines
            except OSError as error:
                raise failure(error) from error

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        file = path.open("ab", buffering=0)
    except OSError as error:
        raise failure(error) from error
    with file:
        yield ctx.watched_by(write)

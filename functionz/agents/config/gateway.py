"""`ToolGateway`: the risk of a call as a rule of the gate, and the gate's decisions as an audit log."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from shlex import join
from typing import Any

from functionz.agents.config.commands.rules import Assessment, Risk, assess, assess_path
from functionz.core.context import Context
from functionz.core.errors import ConfigError
from functionz.core.events import Event, Sink
from functionz.core.gate import Confirm, Decision, Verdict
from functionz.core.grants import Grants, reach_of_path
from functionz.core.messages import ToolCall
from functionz.core.term import Term
from functionz.core.variables import expand
from functionz.runtime.terms.fields import assign
from functionz.runtime.terms.tool import TermLike, as_term

_RUNS_COMMANDS = re.compile(r"shell|bash|terminal|exec|command|cmd|subprocess|(^|_)(sh|run|system)$", re.I)
_COMMAND = re.compile(r"command|cmd|argv|script|shell", re.I)
_PATH = re.compile(r"path|file|dir|folder|^(src|dst|source|target|destination)$", re.I)
_PROSE = re.compile(r"answer|body|content|description|message|prompt|query|question|request|text|title", re.I)
_WRITES = re.compile(r"write|save|append|edit|delete|remove|create|move|copy", re.I)
_HARMLESS = frozenset({"terminate", "more_tools", "find_functions"})


@dataclass(frozen=True)
class ToolGateway:
    """Judges each tool call by its risk. A critical one is always refused, and one below high never.

    This reads arguments. It cannot know what a tool then does, so it is no substitute for the sandbox.

    Args:
        block_high: Refuse calls of high risk.
        confirm_high: Ask about them instead. With nobody to ask, they are refused.
        audit_log: A file that gets a line of JSON for each decision of the gate. It may hold `${VAR}`.
        confirm: Who is asked, in place of the context's `confirm`.
    """

    block_high: bool = True
    confirm_high: bool = False
    audit_log: str | os.PathLike[str] = ""
    confirm: Confirm | None = None

    def __post_init__(self) -> None:
        assign(self, audit_log=os.fspath(self.audit_log))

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
        hint = "" if verdict is Verdict.ALLOW else "Find a safer way, or leave it to the user."
        details = {"risk": found.risk.name, "rule": found.rule}
        return Decision(verdict, f"{found.reason} ({found.risk.name.lower()} risk)", hint, details)


@dataclass(frozen=True)
class Gated(Term):
    """An agent under a gateway."""

    agent: Term
    gateway: ToolGateway

    async def apply(self, x: Any, ctx: Context) -> Any:
        ctx = ctx.narrowed(self.gateway, self.gateway.confirm)
        if not self.gateway.audit_log:
            return await ctx.call(self.agent, x)
        with _audit_log(Path(expand(ctx, str(self.gateway.audit_log))).expanduser()) as log:
            return await ctx.watched_by(log).call(self.agent, x)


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
def _audit_log(path: Path) -> Iterator[Sink]:
    """The gate reports before the tool runs, so a call that cannot be written down is not made."""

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
        yield write

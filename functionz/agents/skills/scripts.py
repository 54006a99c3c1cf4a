"""An Agent Skill's Python scripts: the packages that they declare, and the tool that runs one."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from functionz.core.context import Caller, Context
from functionz.core.errors import FunctionError, FunctionzError, NotFound, SandboxViolation, did_you_mean
from functionz.core.events import END, Event
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.messages import Signature
from functionz.core.packages import Requirements, requirement
from functionz.core.prompts import prompt
from functionz.core.source.declarations import declared_in
from functionz.core.term import Args, Term
from functionz.registry.execution import RecordTerm
from functionz.registry.ports import library_of
from functionz.registry.supplying import Supply
from functionz.sandbox.program import Program
from functionz.sandbox.runner import run_program

_PRINTED_CHARS = 20_000
_PARAMETERS = {
    "type": "object",
    "properties": {
        "path": {"type": "string"},
        "arguments": {"type": "array", "items": {"type": "string"}},
        "stdin": {"type": "string"},
    },
    "required": ["path"],
}
# The entry has the skill's name, so that a refusal says whom to grant. That need not be an identifier.
_LAUNCHER = """
from functionz.sandbox.inside.scripts import run_script
globals()[{name!r}] = lambda *given: run_script(*given)
"""


def is_script(path: str) -> bool:
    return path.endswith(".py")


def packages_of(files: Mapping[str, str]) -> tuple[Requirements, list[str]]:
    """What all its PEP 723 blocks and requirements.txt declare, and a remark on each that was passed over."""
    declared, remarks = list[str](), list[str]()
    for path, text in files.items():
        try:
            if is_script(path):
                declared += declared_in(text)
            elif path in ("requirements.txt", "scripts/requirements.txt"):
                lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())
                declared += [requirement(line) for line in lines if line]
        except FunctionzError as error:
            remarks.append(f"the packages of {path} were passed over. {error.explain()}")
    return Requirements(tuple(declared)), remarks


@dataclass(frozen=True)
class RunScript(Term):
    """A tool for one turn of `skill`. Each script gets a fresh sandbox."""

    skill: Term
    name: str
    files: Mapping[str, str]
    made: dict[str, str] = field(default_factory=dict)
    """Where the files of the turn's scripts are kept, by their paths in the skill's folder."""

    def signature(self) -> Signature:
        return Signature("run_skill_script", prompt("tool_run_skill_script"), _PARAMETERS)

    @property
    def label(self) -> str:
        return "run_skill_script"

    def accept(self, call: Args) -> Any:
        return dict(call.kwargs)

    async def apply(self, x: dict[str, Any], ctx: Context) -> dict[str, Any]:
        script, scripts = posixpath.normpath(x["path"]), list(filter(is_script, self.files))
        if script not in scripts:
            hint = did_you_mean(script[:200], scripts)
            raise NotFound(f"The skill has no Python script {script!r:.80}.", hint=hint)
        program, ctx = await self._program(ctx)
        command = [script, *(self._located(word, program.grants) for word in x.get("arguments") or ())]
        call = Args((dict(self.files), dict(self.made), command, x.get("stdin") or ""))
        harmless = not (program.policy.network or any(map(program.grants.targets, ("write", "host"))))
        result = await ctx.effect(lambda: _run(program, script, call, ctx), x, repeatable=harmless)
        self.made.update(result["files"])
        return result

    async def _program(self, ctx: Context) -> tuple[Program, Context]:
        """With the grants, limits and lock of the skill's record, if it is being run as one."""
        wanted, granted, policy = packages_of(self.files)[0], Grants(), SandboxPolicy()
        if (stored := ctx.find(RecordTerm)) and stored.stands_for(self.skill):
            record, ctx = stored.record, await stored.as_itself(ctx)
            name, granted, policy = record.name, record.granted, record.policy
            wanted = locked if (locked := record.definition.packages).declared == wanted.declared else wanted
        else:
            name, ctx = self.name, ctx.acting_for(ctx.caller or Caller(self.name, kind="user code"))
        supply = Supply(library_of(ctx).host.registry, name, wanted, granted)
        program = Program(
            name,
            _LAUNCHER.format(name=name),
            grants=(granted | ctx.grants | Grants.of({"read": self.made.values()})).access,
            policy=policy,
            environment=await supply.environment(ctx) if wanted else "",
            is_launcher=True,
        )
        # A script is a stranger's: should it call a function, it borrows no more than generated code could.
        assert ctx.caller is not None
        return program, ctx.acting_for(replace(ctx.caller, kind="generated code"))

    def _located(self, word: str, grants: Grants) -> str:
        """A script starts in the skill's folder, so a user's file that it may read gets its whole path."""
        flag, equals, path = word.partition("=") if word.startswith("-") else ("", "", word)
        own = posixpath.normpath(path) in (".", *self.files, *self.made)
        if own or not os.path.exists(path) or not grants.covers(f"read:{path}"):  # noqa: PTH110 - never raises
            return word
        return flag + equals + os.path.realpath(path)


async def _run(program: Program, script: str, call: Args, ctx: Context) -> dict[str, Any]:
    printed, kept = list[str](), list[str]()

    def listen(event: Event) -> None:
        if event.kind == "file":
            kept.append(event["path"])
        elif event.kind == END and "output" in event:
            printed.append(event["output"])

    try:
        async with ctx.watched_by(listen).span(script, op="script", input=call.args[2][1:]) as step:
            status, files = await run_program(program, call, step)
    except (FunctionError, SandboxViolation) as error:
        said = (error.context.get(part, "") for part in ("printed", "traceback"))
        return {"status": 1, "output": "".join(said), "error": error.explain(), "files": {}}
    # The next script may read these, so only the host's word says where they are.
    files = {name: path for name, path in files.items() if path in kept}
    return {"status": status, "output": "".join(printed)[-_PRINTED_CHARS:], "files": files}

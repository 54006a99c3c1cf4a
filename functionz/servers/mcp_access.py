"""What this server lets a client reach, in words for its model: up front, and as the remedy for a failure."""

from __future__ import annotations

import errno
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from shlex import quote
from typing import Any

from functionz.core.advice import Advice
from functionz.core.errors import FunctionzError, SandboxViolation
from functionz.core.grants import Grants
from functionz.core.prompts import prompt
from functionz.servers.clients import REMEDY

_ONLY_LENT = "Code can open only the files that the call names in `files`."


@dataclass(frozen=True)
class ServerAccess:
    grants: Grants = Grants()
    read_only: bool = False
    is_local: bool = True
    """On stdio, the client is on this machine, and its user is the library's owner."""
    shares_values: bool = True
    """False where FUNCTIONZ_SHARE keeps a file's cells from models."""

    def instructions(self) -> str:
        trying = "try code with run_python, " if self.shares_values else ""
        work = prompt("mcp_read_only") if self.read_only else prompt("mcp_instructions", trying=trying)
        return f"{work} {self.phrases()['files']}"

    def phrases(self) -> dict[str, str]:
        """For the placeholders in the tools' descriptions."""
        folders = sorted({*self.grants.targets("read"), *self.grants.targets("write")})
        if self.is_local:
            files = f"Files can be in {' or '.join(['the roots of your client', *folders])}."
            files += " Any other needs the user's yes, if your client can ask for it."
        else:
            where = f"can be in {' or '.join(folders)}" if folders else "cannot be lent, as none is granted"
            files = f"Files are on the server's machine, not yours, and {where}."
        held = [grant for grant in self.grants if grant.startswith(("host:", "call:", "package:"))]
        reach = f"The server grants it {', '.join(held)}." if held else "It has no network."
        more = "A host, a package or a model" if self.is_local else "A package"
        reach += f" {more} that it lacks needs the user's yes, if your client can ask. It gets no secret."
        if writable := self.grants.targets("write"):
            reach += f" Once saved, and only then, it can write to {' and '.join(writable)}."
        may_judge = self.is_local or self.grants.covers("call:ask_each")
        return {"files": files, "reach": reach, "judging": prompt("mcp_judging") if may_judge else ""}

    def remedy(self, error: FunctionzError, *, declined: Collection[str], on_trial: bool) -> str:
        """In place of its hint, which was written for somebody at a terminal."""
        facts = error.context
        if grant := facts.get("grant"):
            if facts.get("dry") or (grant.startswith("write:") and (on_trial or self.grants.covers(grant))):
                return prompt("mcp_remedy_write")
            if grant in declined:
                return "The user did not allow it."
            in_sandbox = isinstance(error.__cause__ or error, SandboxViolation)
            return self._for_grant(grant, facts.get("grants") or [grant], in_sandbox)
        if os.strerror(errno.ENOENT) in error.message and facts.get("traceback"):
            return _ONLY_LENT
        if facts.get("download"):
            own = "" if self.read_only else " You need no model to write a function and save it yourself."
            return f"\nSettings go in the server's `env` block.{own}"
        return self._for_advice(facts) if "advice" in facts else error.hint

    def _for_advice(self, facts: Mapping[str, Any]) -> str:
        match facts["advice"]:
            case Advice.ACCEPT_OR_ADAPT:
                mend = "" if self.read_only else f" {prompt('mcp_remedy_changed')}"
                return f"Tell the user. The library's owner can accept run {facts['run_id']}.{mend}"
            case Advice.ATTACH:
                return _ONLY_LENT
            case Advice.REWORD:
                return "Nothing was stored. Reword the request, or write the function yourself and save it."
            case Advice.SAVE_ANYWAY:
                return "Fix the code."
            case Advice.RAISE_LIMIT:
                return f"Make the code need less. Only the library's owner can raise its {facts['limit']}."
            case Advice.STORE_SECRET:
                return f"The library's owner can store the secret {facts['secret']}."
        return "Only the library's owner can change that."

    def _for_grant(self, grant: str, lacking: list[str], in_sandbox: bool) -> str:
        if grant.startswith("secret:"):
            return "A client cannot have a secret. The library's owner can grant it to one function."
        by_owner = REMEDY.format(grant=" --grant ".join(map(quote, lacking)))
        if in_sandbox and grant.startswith("read:"):
            return f"{_ONLY_LENT} {by_owner}"
        return by_owner

"""An Agent Skill as a term: instructions that a model follows, and the files that they point to."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from functionz.agents.skills.scripts import RunScript, is_script
from functionz.core.context import Context
from functionz.core.errors import InputError, NotFound, did_you_mean
from functionz.core.messages import user
from functionz.core.prompts import prompt
from functionz.core.term import Term
from functionz.core.values import as_text
from functionz.runtime.terms import Tool
from functionz.runtime.terms.fields import check_type
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import TurnProfile

_SCRIPT_ROUNDS = 20


@dataclass(frozen=True)
class SkillInstructions(Term):
    """The model follows `text` on the input. It may read `files`, and run the scripts among them."""

    name: str
    text: str
    description: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    """Text by its path inside the skill's folder."""

    def __post_init__(self) -> None:
        check_type(self, "files", Mapping, "a mapping of paths to text")
        for path, text in self.files.items():
            if not (isinstance(path, str) and isinstance(text, str) and is_inside(path)):
                raise InputError(
                    f"The skill {self.name} cannot hold {path!r:.80}: it is not a text file inside it."
                )

    def needs_its_record(self) -> bool:
        return any(map(is_script, self.files))

    async def apply(self, x: Any, ctx: Context) -> Any:
        useful = [path for path in self.files if not path.upper().startswith(("LICENSE", "LICENCE"))]
        parts, tools = [self.text], list[Term]()
        if useful:
            parts.append(prompt("skill_files", files="\n".join(f"- {path}" for path in useful)))
            tools.append(Tool("read_skill_file", self._read, pure=True))
        profile = TurnProfile("\n\n".join(parts), tools)
        if any(map(is_script, self.files)):
            parts.append(prompt("skill_scripts", lent=", ".join(ctx.grants.targets("read")) or "none"))
            tools.append(RunScript(self, self.name, self.files))
            profile = TurnProfile("\n\n".join(parts), tools, max_rounds=_SCRIPT_ROUNDS, on_denial="raise")
        return (await take_turn(ctx, [user(as_text(x))], profile)).answer()

    async def _read(self, path: str) -> str:
        """Read one of this skill's files.

        Args:
            path: As it is listed.
        """
        if (text := self.files.get(posixpath.normpath(path))) is None:
            raise NotFound(f"The skill has no file {path!r:.80}.", hint=did_you_mean(path[:200], self.files))
        return text


def is_inside(path: str) -> bool:
    """Whether `path` stays in its folder on every system."""
    parts = path.split("/")
    return path.isprintable() and not ({"", ".", ".."} & set(parts) or {"\\", ":"} & set(path))

"""What the agent can do before it answers: look at a file, run Python, search the library, and submit.

The MCP server offers the first two to an assistant.
"""

from __future__ import annotations

import ast
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from functionz.builder.check.checks import check_names
from functionz.builder.check.trials import review_if_it_acts, run_drafts
from functionz.builder.question import Job
from functionz.builder.request.attachments import Attachment, examine, located, with_files_located
from functionz.builder.reuse.offering import as_offered, search
from functionz.builder.workshop import announce, workshop
from functionz.builder.write.drafting import free_name
from functionz.builder.write.replies import Objection, fenced, parsed, without_imports_of
from functionz.core.context import Context
from functionz.core.errors import InputError, did_you_mean
from functionz.core.events import END, ERROR, Event
from functionz.core.messages import Schema, Signature
from functionz.core.prompts import prompt
from functionz.core.records import Draft, Origin, Provenance
from functionz.core.source.declarations import block_in
from functionz.core.term import Args, Term
from functionz.registry.drafts import code_draft
from functionz.runtime.turn.profile import Terminate


def _texts(required: str, *optional: str) -> Schema:
    properties = {name: {"type": "string"} for name in (required, *optional)}
    return {"type": "object", "properties": properties, "required": [required]}


class _BuilderTool(Term):
    name: ClassVar[str]
    parameters: ClassVar[Schema]

    def signature(self) -> Signature:
        return Signature(self.name, prompt(f"tool_{self.name}"), self.parameters)

    def accept(self, call: Args) -> Any:
        return dict(call.kwargs)


@dataclass(frozen=True)
class Look(_BuilderTool):
    files: Sequence[Attachment]
    name = "look"
    parameters = _texts("file", "sheet", "cells")

    async def apply(self, x: dict[str, str], ctx: Context) -> str:
        names, location = [file.name for file in self.files], located(x["file"], self.files)
        if location == x["file"]:
            hint = did_you_mean(location, names) or f"The files are {', '.join(names)}."
            raise InputError(f"No file {location!r} came with the request.", hint=hint)
        announce(ctx, "look", f"Looking at {' '.join(filter(None, x.values()))}")
        seen: str = await examine(ctx, "look", location, x.get("sheet") or None, x.get("cells") or None)
        return seen


@dataclass(frozen=True)
class RunPython(_BuilderTool):
    """A script runs as generated code does, with just the run's grants, and nothing of it is stored."""

    files: Sequence[Attachment]
    run: Callable[[Context, Draft], Awaitable[object]]
    """Puts the script on trial. An `Objection` goes after what it printed; any other error is raised."""
    review: Callable[[Context, Draft], Awaitable[object]] | None = None
    """Comes first, and may refuse it."""
    repeatable: bool = False
    name = "run_python"
    parameters = _texts("code")

    @classmethod
    def for_job(cls, job: Job) -> RunPython:
        return cls(
            job.reading.files,
            lambda ctx, script: run_drafts(ctx, job, [script], script.name, {}),
            lambda ctx, script: review_if_it_acts(ctx, job, [script]),
            repeatable=not job.question.grants.access,
        )

    async def apply(self, x: dict[str, str], ctx: Context) -> str:
        shop, name, printed = workshop(ctx), free_name(ctx, "script", set()), list[str]()

        def exists(name: str) -> bool:
            return bool(shop.registry.find(name))

        def keep_output(event: Event) -> None:
            if event.kind in (END, ERROR) and "output" in event:
                printed.append(event["output"])

        async def run() -> str:
            try:
                await self.run(ctx.watched_by(keep_output), script)
            except Objection as failure:
                printed.append(f"\nError: {failure}")
            return "".join(printed).strip() or "(It printed nothing.)"

        code = self._as_a_module(without_imports_of(x["code"], exists), name)
        script = code_draft(shop.registry, name, code, provenance=Provenance(Origin.GENERATED))
        check_names(script, exists, shop.vault.names())
        if self.review:
            await self.review(ctx, script)
        announce(ctx, "look", "Running some code in the sandbox", code=x["code"])
        # What was printed is journalled, or a resumed run would show the model something else.
        return await ctx.effect(run, x, repeatable=self.repeatable)

    def _as_a_module(self, code: str, entry: str) -> str:
        """With paths for the files' names, its last expression printed, and an entry that does nothing."""
        tree = with_files_located(parsed(code), self.files)
        match tree.body[-1:]:
            case [ast.Expr(value)]:
                shown = f"last_value = ({ast.unparse(value)})\nif last_value is not None: print(last_value)"
                tree.body[-1:] = ast.parse(shown).body
        return f"{block_in(code)}{ast.unparse(tree)}\n\n\ndef {entry}():\n    pass\n"


@dataclass(frozen=True)
class Search(_BuilderTool):
    name = "search"
    parameters = _texts("query")

    async def apply(self, x: dict[str, str], ctx: Context) -> str:
        found = await search(ctx, x["query"])
        return "\n\n".join(as_offered(ctx, known) for known in found) or "The library has nothing like that."


@dataclass(frozen=True, kw_only=True)
class Submit(Terminate):
    """Ends the turn, unless `judge` objects, which the model is then told."""

    judge: Callable[[Context, str], Awaitable[None]]
    name: str = "submit"
    description: str = field(default_factory=lambda: prompt("tool_submit"))
    parameters: Schema = field(default_factory=lambda: _texts("code"))

    async def apply(self, x: str, ctx: Context) -> str:
        await self.judge(ctx, fenced(x))
        return "Submitted."

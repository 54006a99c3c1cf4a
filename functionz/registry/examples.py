"""Running examples, on a stored function or on drafts that stand in for one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from functionz.core.context import Context
from functionz.core.errors import BudgetSpent, FunctionzError
from functionz.core.grants import SandboxPolicy
from functionz.core.records import Draft, Example, Record
from functionz.core.term import Args
from functionz.core.text import shorten
from functionz.registry.agreement import agrees
from functionz.registry.example_files import files_in_place
from functionz.registry.execution import Executor, Trial
from functionz.storage.changes import limits_only


@dataclass(frozen=True)
class Result:
    """What one example gave."""

    name: str
    example: Example
    actual: Any = None
    error: FunctionzError | None = None

    @property
    def passed(self) -> bool:
        return self.error is None and agrees(self.actual, self.example.expected)

    def __str__(self) -> str:
        call, expected = call_text(self.name, self.example.call), shorten(repr(self.example.expected), 200)
        if self.error is not None:
            return f"{call} should give {expected}, but failed: {self.error.explain()}"
        gave = f"{call} gave {shorten(repr(self.actual), 200)}"
        return gave if self.passed else f"{gave}, but should give {expected}"


def call_text(name: str, call: Args) -> str:
    """A call as Python would write it, with long values cut."""
    parts = [shorten(repr(value), 120) for value in call.args]
    parts += [f"{key}={shorten(repr(value), 120)}" for key, value in call.kwargs.items()]
    return f"{name}({', '.join(parts)})"


def trying(ctx: Context, executor: Executor, drafts: Sequence[Draft]) -> Context:
    """A context in which the drafts' names mean the drafts, though nothing is stored."""
    return ctx.providing(Trial()).resolving(
        {draft.name: executor.term(_unsaved(executor, draft)) for draft in drafts}
    )


async def try_examples(ctx: Context, name: str, examples: Sequence[Example]) -> list[Result]:
    trial, results = ctx.providing(Trial()), []
    for example in examples:
        try:
            with files_in_place(trial, example) as (lent, call):
                results.append(Result(name, example, await lent.invoke(ctx.resolve(name), call)))
        except BudgetSpent:
            raise
        except FunctionzError as error:
            results.append(Result(name, example, error=error))
    return results


def _unsaved(executor: Executor, draft: Draft) -> Record:
    """The draft with the access and limits that it would have once saved."""
    history, digest = executor.registry.store.versions(draft.ref), draft.definition.hash
    same = next((old for old in history if old.definition.hash == digest), None)
    inherited = next((limits_only(old.policy) for old in history if old.active), SandboxPolicy())
    return Record(
        draft.name,
        0,
        draft.definition,
        draft.description or "",
        provenance=draft.provenance,
        granted=draft.granted | same.granted if same else draft.granted,
        policy=draft.policy or (same.policy if same else inherited),
    )

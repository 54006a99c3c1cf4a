"""Running examples, on a stored function or on drafts that stand in for one."""

from __future__ import annotations

import re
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
from functionz.registry.result_changes import what_changed
from functionz.storage.changes import limits_only

_RESULT_CHARS = 200
_KEPT_PREFIX = re.compile(r"kept:[0-9a-f]{32}/")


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
        call = call_text(self.name, self.example.call)
        whole = repr(self.actual), repr(self.example.expected)
        actual, expected = (shorten(text, _RESULT_CHARS) for text in whole)
        if self.error is not None:
            return f"{call} should give {expected}, but failed: {self.error.explain()}"
        if self.passed:
            return f"{call} gave {actual}"
        failure = f"{call} gave {actual}, but should give {expected}"
        if (actual, expected) == whole:
            return failure
        # What was cut may be all that differs.
        return f"{failure} ({what_changed(self.example.expected, self.actual).removesuffix('.')})"


def call_text(name: str, call: Args) -> str:
    """A call as Python would write it, with long values cut and a kept file by its name."""
    parts = [*map(_argument, call.args), *(f"{key}={_argument(value)}" for key, value in call.kwargs.items())]
    return f"{name}({', '.join(parts)})"


def _argument(value: Any) -> str:
    return shorten(_KEPT_PREFIX.sub("", repr(value)), 120)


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

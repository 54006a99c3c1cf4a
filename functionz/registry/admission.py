"""Admission: a new version has to pass its own binding examples, and those of whatever calls it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from functionz.core.blocking import block, in_thread
from functionz.core.context import Context
from functionz.core.grants import SandboxPolicy
from functionz.core.records import Draft, Evidence, Example, Record
from functionz.core.term import Args
from functionz.errors import BudgetSpent, FunctionzError, NotAdmitted
from functionz.registry.agreement import agrees
from functionz.registry.execution import Executor, Trial, fire
from functionz.registry.ports import OpenLibrary
from functionz.storage.changes import limits_only
from functionz.text import shorten

_SAVED = "function_added_or_updated"  # BabyAGI's name for the trigger source whose result is the saved name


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
            results.append(Result(name, example, await trial.invoke(ctx.resolve(name), example.call)))
        except BudgetSpent:
            raise
        except FunctionzError as error:
            results.append(Result(name, example, error=error))
    return results


async def objection(ctx: Context, executor: Executor, drafts: Sequence[Draft]) -> Result | None:
    """The first example that the drafts would break, if any."""
    registry, drafted = executor.registry, {draft.name for draft in drafts}
    trial = trying(ctx, executor, drafts)
    for draft in drafts:
        # A user's new word on the same call replaces the old. A model's does not.
        stated = [example.call for example in draft.examples if example.binding]
        kept = [old for old in registry.store.examples(draft.ref) if old.call not in stated]
        binding = [example for example in (*draft.examples, *kept) if example.binding]
        for result in await try_examples(trial, draft.name, binding):
            if not result.passed:
                return result
    dependents = {record.name: record for name in sorted(drafted) for record in registry.dependents(name)}
    for name in sorted(dependents.keys() - drafted):
        for result in await try_examples(trial, name, registry.store.examples(name)):
            # One that fails without the drafts too is not theirs to answer for.
            if not result.passed and (await try_examples(ctx, name, [result.example]))[0].passed:
                return result
    return None


async def check_examples(ctx: Context, executor: Executor, drafts: Sequence[Draft]) -> bool:
    """Raise `NotAdmitted` with the first case that `drafts` would break. False when none had to be tried."""
    news = [draft.name for draft in drafts if _needs_trial(executor, draft)]
    if news:
        async with ctx.span("admission", op="admission", input=news) as step:
            if failed := await objection(step, executor, drafts):
                raise NotAdmitted(
                    f"{shorten(', '.join(news), 200)} was not saved: {str(failed).rstrip('.')}.",
                    hint="Fix the code, or save it anyway with --force (force=True).",
                    function=failed.name,
                )
    return bool(news)


async def admit(
    ctx: Context, executor: Executor, drafts: Sequence[Draft], *, force: bool = False
) -> list[Record]:
    """Save all of `drafts`, or raise `NotAdmitted` with the failing case. `force` skips the examples."""
    registry = executor.registry
    if not force and await check_examples(ctx, executor, drafts):
        drafts = [_with_evidence(executor, draft) for draft in drafts]
    heard = registry.store.triggered_by(_SAVED)
    before = [registry.store.get(draft.ref) for draft in drafts] if heard else []
    saved = await in_thread(registry.save, drafts)
    for old, new in zip(before, saved, strict=False):
        if old is None or (old.version, old.description) != (new.version, new.description):
            await tell_listeners(ctx, executor, new.name)
    return saved


async def tell_listeners(ctx: Context, executor: Executor, name: str) -> None:
    """Run whatever is triggered by a function's being added or updated."""
    if listeners := executor.registry.store.triggered_by(_SAVED):
        async with ctx.span(_SAVED, op="trigger", input=name) as step:
            await fire(_SAVED, listeners, name, step)


def save_drafts(library: OpenLibrary, drafts: Sequence[Draft], *, force: bool = False) -> list[Record]:
    """`admit`, for blocking code. Not a method of the library, where it would hide a stored function."""
    return block(admit(Context(library, trace=False), library.host.executor, drafts, force=force))


def _needs_trial(executor: Executor, draft: Draft) -> bool:
    store = executor.registry.store
    if draft.declared and store.declared(draft.ref) == draft.definition.hash:
        # The same script again. It changes nothing, unless it brings examples that have not been tried.
        known = store.examples(draft.ref) if draft.examples else []
        return any(example not in known for example in draft.examples)
    if draft.examples:
        return True
    current = store.get(draft.ref)
    if current is not None and current.definition.hash == draft.definition.hash:
        return False
    return bool((current and store.examples(draft.ref)) or store.dependents(draft.name))


def _with_evidence(executor: Executor, draft: Draft) -> Draft:
    examples = (*draft.examples, *executor.registry.store.examples(draft.ref))
    return replace(draft, evidence=Evidence.CONFIRMED) if any(item.binding for item in examples) else draft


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

"""Admission: the one way in for a new version, and the one place where examples become evidence.

A version has to pass its own binding examples, and those of whatever calls it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from functionz.core.advice import Advice
from functionz.core.blocking import block, in_thread
from functionz.core.context import Context
from functionz.core.errors import NotAdmitted
from functionz.core.masking import MASK
from functionz.core.records import Draft, Evidence, Example, Origin, Record
from functionz.core.term import Args
from functionz.core.text import shorten
from functionz.registry.examples import Result, try_examples, trying
from functionz.registry.execution import Executor, fire
from functionz.registry.ports import OpenLibrary
from functionz.registry.registry import save_draft
from functionz.registry.supplying import with_lock
from functionz.storage.changes import Change, changing

SAVED = "function_added_or_updated"  # BabyAGI's name for the trigger source whose result is the saved name
_ENOUGH_EXAMPLES = 3
_MASKED_PARTS = {"code": attrgetter("definition.body"), "description": attrgetter("description")}


@dataclass(frozen=True)
class Vetted:
    """Drafts that may be stored, each with the evidence that it has earned."""

    drafts: tuple[Draft, ...]
    outdated: tuple[Result, ...] = ()
    """Where generated code fails an example that only models stand behind. Storing it drops those."""

    def save(self, change: Change) -> list[Record]:
        for result in self.outdated:
            change.drop_examples(result.name, [result.example.call])
        saved = [save_draft(change, draft) for draft in self.drafts]
        if any(result.example.files for result in self.outdated):
            change.drop_unused_files()
        return saved


async def admit(
    ctx: Context, executor: Executor, drafts: Sequence[Draft], *, force: bool = False
) -> list[Record]:
    """Save all of `drafts`, or raise `NotAdmitted` with the failing case. `force` skips the examples."""
    drafts = [await with_lock(ctx, executor.registry, draft) for draft in drafts]
    for draft in drafts if force else ():
        _check_not_masked(executor, draft)
    vetted = Vetted(tuple(drafts)) if force else await vet(ctx, executor, drafts)
    return await enter(ctx, executor, vetted)


def save_drafts(library: OpenLibrary, drafts: Sequence[Draft], *, force: bool = False) -> list[Record]:
    """`admit`, for blocking code. Not a method of the library, where it would hide a stored function."""
    return block(admit(Context(library, trace=False), library.host.executor, drafts, force=force))


def settled(library: OpenLibrary, record: Record) -> Record:
    """An active version that has just been granted its packages gains their lock, as the next version."""
    wanted = record.definition.packages
    if not (record.active and wanted) or record.archived or wanted.lock or wanted.grants - record.granted:
        return record
    kept = {key: getattr(record, key) for key in ("evidence", "provenance", "granted", "policy")}
    draft = Draft(record.name, record.definition, parent=record.version, **kept)
    return save_drafts(library, [draft], force=True)[0]


async def vet(
    ctx: Context, executor: Executor, drafts: Sequence[Draft], overruled: Sequence[Args] = ()
) -> Vetted:
    """Run the examples that concern `drafts`. Raises `Unfit` with the first that must pass and does not.

    An example whose call is `overruled` no longer binds.
    """
    for draft in drafts:
        _check_not_masked(executor, draft)
    news = [draft.name for draft in drafts if _needs_trial(executor, draft)]
    if not news:
        return Vetted(tuple(drafts))
    async with ctx.span("admission", op="admission", input=news) as step:
        trial, earned, outdated = trying(step, executor, drafts), [], list[Result]()
        for draft in drafts:
            examples = [
                replace(item, binding=False) if item.call in overruled else item
                for item in _examples_for(executor, draft)
            ]
            results = await try_examples(trial, draft.name, examples)
            failed = [result for result in results if not result.passed]
            if broken := next((result for result in failed if result.example.binding), None):
                raise Unfit(news, broken)
            earned.append(replace(draft, evidence=_evidence(executor, draft, results)))
            outdated += failed
        if broken := await _broken_caller(step, trial, executor, {draft.name for draft in drafts}):
            raise Unfit(news, broken)
    return Vetted(tuple(earned), tuple(outdated))


class Unfit(NotAdmitted):
    def __init__(self, names: Sequence[str], result: Result) -> None:
        super().__init__(
            f"{shorten(', '.join(names), 200)} was not saved: {str(result).rstrip('.')}.",
            hint="Fix the code, or save it anyway with --force (force=True).",
            advice=Advice.SAVE_ANYWAY,
            function=result.name,
        )
        self.__cause__ = result.error
        self.result = result


async def enter(
    ctx: Context, executor: Executor, vetted: Vetted, save: Callable[[Change], list[Record]] | None = None
) -> list[Record]:
    """Store in one transaction, by `save` if more belongs in it, and run whatever that triggers."""
    store = executor.registry.store
    listeners = store.triggered_by(SAVED)
    before = {draft.ref: store.get(draft.ref) for draft in vetted.drafts} if listeners else {}

    def commit() -> list[Record]:
        with changing(executor.registry.database) as change:
            return (save or vetted.save)(change)

    saved = await in_thread(commit)
    for new in saved if listeners else ():
        old = before.get(new.ref)
        if old is None or (old.version, old.description) != (new.version, new.description):
            async with ctx.span(SAVED, op="trigger", input=new.name) as step:
                await fire(SAVED, listeners, new.name, step)
    return saved


def _check_not_masked(executor: Executor, draft: Draft) -> None:
    """Refuse an edit of what was shown with a mask, where the mask would be saved in place of the value."""
    for part, text_of in _MASKED_PARTS.items():
        if MASK not in (new := text_of(draft) or ""):
            continue
        mask, old = executor.vault.masker(draft.ref), executor.registry.store.versions(draft.ref)
        if any(mask(text := text_of(item)) != text and new.count(MASK) > text.count(MASK) for item in old):
            raise NotAdmitted(
                f"{draft.name} was not saved: its {part} has {MASK} where a secret's value was masked.",
                hint="Use the secret's name there. Code reads it as a variable.",
                function=draft.name,
            )


def _examples_for(executor: Executor, draft: Draft) -> list[Example]:
    """A user's new word on the same call replaces the old. Only generated code answers to a model's."""
    stated = [example for example in draft.examples if example.binding]
    calls, generated = [example.call for example in stated], draft.provenance.origin is Origin.GENERATED
    stored = executor.registry.store.examples(draft.ref)
    return [*stated, *(old for old in stored if old.call not in calls and (old.binding or generated))]


def _evidence(executor: Executor, draft: Draft, results: Sequence[Result]) -> Evidence:
    """What a version's own author says of it is no evidence, so `tested` always goes back to a second one."""
    if any(result.example.binding for result in results):
        return Evidence.CONFIRMED
    before = executor.registry.store.get(draft.ref)
    passes_all = len(results) >= _ENOUGH_EXAMPLES and all(result.passed for result in results)
    return Evidence.TESTED if before and before.evidence is Evidence.TESTED and passes_all else draft.evidence


async def _broken_caller(ctx: Context, trial: Context, executor: Executor, names: set[str]) -> Result | None:
    registry = executor.registry
    for name in sorted({record.name for own in names for record in registry.dependents(own)} - names):
        for result in await try_examples(trial, name, registry.store.examples(name)):
            # One that fails without the drafts too is not theirs to answer for.
            if not result.passed and (await try_examples(ctx, name, [result.example]))[0].passed:
                return result
    return None


def _needs_trial(executor: Executor, draft: Draft) -> bool:
    store = executor.registry.store
    if draft.declared and store.declared(draft.ref) == draft.definition.hash:
        # The same script again. It changes nothing, unless it brings examples that have not been tried.
        known = store.examples(draft.ref) if draft.examples else []
        return any(example not in known for example in draft.examples)
    if any(example.binding for example in draft.examples):
        return True
    current = store.get(draft.ref)
    if current is not None and current.definition.hash == draft.definition.hash:
        return False
    return bool((current and store.examples(draft.ref)) or store.dependents(draft.name))

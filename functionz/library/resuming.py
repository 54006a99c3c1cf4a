"""Going on with a run that stopped, and checking a run against its journal."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from functionz.core import values
from functionz.core.blocking import in_thread
from functionz.core.briefing import ConversationId
from functionz.core.context import Context
from functionz.core.errors import InputError, explain
from functionz.core.journal import ROOT, CannotResume, Entry, Journal, Status, error_from, needs_word
from functionz.core.term import Term
from functionz.core.text import shorten
from functionz.library.host import HostedLibrary, LibraryHost
from functionz.library.journals import Launch
from functionz.library.sent_files import files_in_place
from functionz.registry.registry import split_reference

_EXCERPT_CHARS = 160
_PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Difference:
    """The first step at which a replay left its journal."""

    step: str
    """Its path in the term tree. "/" is the run as a whole."""
    name: str
    what: str
    recorded: str = ""
    replayed: str = ""

    def __str__(self) -> str:
        both = f"\n  recorded: {self.recorded}\n  replayed: {self.replayed}" if self.recorded else ""
        return f"{self.name} (at {self.step}) {self.what}.{both}"


@dataclass(frozen=True)
class Replay:
    run_id: str
    steps: int
    """How many the journal answered."""
    result: Any
    difference: Difference | None


async def resume_run(
    library: HostedLibrary,
    run_id: str,
    *,
    rerun: bool = False,
    results: Mapping[str, Any] | None = None,
    **options: Any,
) -> Any:
    """`Functionz.resume`, for async code. The run keeps its id, versions, caller, grants and conversation."""
    journals = library.host.journals
    launch, before = await in_thread(journals.read, run_id)
    if (end := before.entries.get(ROOT)) and end.status is Status.DONE:
        return result_of(library.host, launch, end)
    launch, journal = await in_thread(
        journals.claim, run_id, lambda found: settle_steps(found, rerun, results or {}), rerun=rerun
    )
    settle_steps(journal, rerun, results or {})
    with files_in_place(launch, run_id) as launch:
        ctx = _context(library, launch, journal, run_id, options)
        return await ctx.call(_term(library.host, launch, pinned=True), launch.input)


def result_of(host: LibraryHost, launch: Launch, end: Entry) -> Any:
    """What a finished run gave."""
    result = values.loads(end.outcome)
    return result if launch.record else _term(host, launch, pinned=True).revived(result)


def settle_steps(journal: Journal, rerun: bool, results: Mapping[str, Any]) -> None:
    """Enter the user's word on the steps that were in flight, or raise if one is still without it."""
    waiting = {entry.step: entry for entry in journal.undecided()}
    for step, value in results.items():
        if step not in waiting:
            hint = f"These do: {', '.join(waiting)}." if waiting else ""
            raise InputError(f"The step {step!r} does not wait for a result.", hint=hint)
        journal.record(replace(waiting.pop(step), status=Status.DONE, outcome=values.dumps(value)))
    if waiting and not rerun:
        raise needs_word(list(waiting.values()))


async def replay_run(library: HostedLibrary, run_id: str, *, as_recorded: bool = False) -> Replay:
    launch, recorded = await in_thread(library.host.journals.read, run_id)
    journal = _Replaying(recorded, recorded.versions if as_recorded else {})
    term, result = _term(library.host, launch, pinned=as_recorded), None
    try:
        with files_in_place(launch, run_id) as launch:
            result = await _context(library, launch, journal, run_id, {"log": False}).call(term, launch.input)
        outcome = values.as_text(result)
    except Exception as error:
        outcome = f"Error: {explain(error)}"
    difference = journal.difference or journal.left_out()
    if difference is None and (end := recorded.entries.get(ROOT)):
        failed = end.status is Status.FATAL
        was = (
            f"Error: {explain(error_from(end.outcome))}"
            if failed
            else values.as_text(values.loads(end.outcome))
        )
        if was != outcome:
            difference = Difference("/", term.label, "ends differently", *_excerpts(was, outcome))
    mask = library.host.masker(*journal.versions, launch.record or "")
    return Replay(run_id, len(journal.answered), result, difference and Difference(**mask(vars(difference))))


class _Replaying(Journal):
    """Answers from a recording, and performs nothing."""

    def __init__(self, recorded: Journal, versions: Mapping[str, str]) -> None:
        # An error that ended the run is replayed too.
        entries = [
            replace(entry, status=Status.FAILED) if entry.status is Status.FATAL else entry
            for entry in recorded.entries.values()
        ]
        super().__init__(entries, versions)
        self._recorded = recorded.entries
        self.answered: set[str] = set()
        self.difference: Difference | None = None

    async def once(self, entry: Entry, action: Callable[[], Awaitable[Any]]) -> Any:
        self.answered.add(entry.path)
        return await super().once(entry, action)

    def left_out(self) -> Difference | None:
        """The first recorded step that the replay never took."""
        if (end := self._recorded.get(ROOT)) is None or end.status is not Status.DONE:
            return None  # its branches were cut off wherever they happened to be
        for entry in self._recorded.values():
            # What stored code called is answered along with that code.
            if (
                entry.path
                and entry.status is Status.DONE
                and not (entry.nested or entry.path in self.answered)
            ):
                return Difference(entry.step, entry.name, "is no longer run")
        return None

    async def _perform(self, entry: Entry, old: Entry | None, action: Callable[[], Awaitable[Any]]) -> Any:
        self.answered.discard(entry.path)
        if old is None:
            found = Difference(entry.step, entry.name, "is not in the journal")
        elif old.request == entry.request:
            if self._recorded.get(ROOT):  # another branch ended the run, and will again
                await asyncio.sleep(_PATIENCE_SECONDS)
            found = Difference(entry.step, entry.name, "has no recorded result")
        else:
            was, now = (values.as_text(values.loads(item.request)) for item in (old, entry))
            found = Difference(entry.step, entry.name, "is asked something else", *_excerpts(was, now))
        self.difference = self.difference or found
        raise self._halting(CannotResume(str(self.difference)))


def _excerpts(was: str, now: str) -> tuple[str, str]:
    """Both texts, from a little before where they part."""
    pairs = enumerate(zip(was, now, strict=False))
    shared = next((place for place, (a, b) in pairs if a != b), min(len(was), len(now)))
    start = max(0, shared - _EXCERPT_CHARS // 4)
    first, second = (("…" if start else "") + shorten(text[start:], _EXCERPT_CHARS) for text in (was, now))
    return first, second


def _term(host: LibraryHost, launch: Launch, *, pinned: bool) -> Term:
    if launch.record is not None:
        return host.resolve(launch.record if pinned else split_reference(launch.record)[0])
    from functionz.runtime.terms import load_term

    return load_term(launch.term or "")


def _context(
    library: HostedLibrary, launch: Launch, journal: Journal, run_id: str, options: Mapping[str, Any]
) -> Context:
    settings: dict[str, Any] = {"model": launch.model, "grants": launch.grants, "trace": False, **options}
    if launch.conversation is not None:
        settings["environment"] = [ConversationId(launch.conversation), *settings.get("environment", ())]
    return Context(library, caller=launch.caller, journal=journal, run_id=run_id, **settings)

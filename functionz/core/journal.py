"""The journal: what a run's effects gave, keyed by their path in the term tree.

To resume is to run the term again against it. Keys are paths and never the order of calls, because parallel
branches do not finish in the same order twice.
"""

from __future__ import annotations

import asyncio
import hashlib
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import accumulate
from typing import Any

from functionz.core import values
from functionz.core.advice import Advice
from functionz.core.blocking import in_thread
from functionz.core.errors import ErrorCode, FunctionError, FunctionzError, InputError

ROOT = ""
"""The path of the entry that says how the whole run ended."""

_GRACE_SECONDS = 5


class CannotResume(FunctionzError):
    """A run cannot go on from its journal. `context["steps"]`, if present, wait for the user's word."""

    code = ErrorCode.CANNOT_RESUME


class Status(StrEnum):
    STARTED = "started"
    """Its result is not known: it was in flight, or returned something that is not data."""
    DONE = "done"
    FAILED = "failed"
    """It raised and the run went on, so a resumed run is given the same error."""
    FATAL = "fatal"
    """It raised and the run ended, so a resumed run tries it again."""
    CUT = "cut"
    """It was cancelled, as by a timeout, and the run went on."""


@dataclass(frozen=True)
class Entry:
    path: str
    name: str
    request: str
    repeatable: bool
    status: Status = Status.STARTED
    outcome: str = "null"
    """Tagged JSON: the result, the error, or the seconds after which it was cut."""
    nested: bool = False
    """It is part of another effect, as a call that stored code makes is."""

    @property
    def step(self) -> str:
        """The path of its span."""
        return self.path.rpartition("/")[0] or "/"


Keep = Callable[[Sequence[Entry], Mapping[str, str]], None]
"""Stores changed entries and the versions that the run uses. It blocks until they are safe."""


class Journal:
    """One run's entries, in memory and, when there is a `keep`, stored before the run goes on.

    Args:
        versions: For each name that the run has resolved, the version that it goes on using.
        call: A digest of the term and the input that the entries belong to.
        rerun: The user's word that a step with side effects may run again.
    """

    def __init__(
        self,
        entries: Iterable[Entry] = (),
        versions: Mapping[str, str] | None = None,
        *,
        call: str = "",
        keep: Keep | None = None,
        rerun: bool = False,
    ) -> None:
        self.entries = {entry.path: entry for entry in entries}
        self.versions = dict(versions or {})
        self.call = call
        self._keep, self._rerun = keep, rerun
        self._unsaved: dict[str, Entry] = {}
        self._saving = threading.Lock()
        self._halt: FunctionzError | None = None
        self._performing: list[str] = []
        self._raised: list[tuple[BaseException, str]] = []
        self._branches: dict[str, int] = {}
        self._unsettled: list[tuple[Entry, int]] = []

    @property
    def is_stored(self) -> bool:
        return self._keep is not None

    async def once(self, entry: Entry, action: Callable[[], Awaitable[Any]]) -> Any:
        """The result that is kept for `entry`, or else that of `action`, which is then kept."""
        if self._halt:  # code in between may have caught it
            raise self._halt
        self._settle(entry.path)
        old = self.entries.get(entry.path)
        if old is not None and old.request == entry.request:
            if old.status is Status.DONE:
                return values.loads(old.outcome)
            if old.status is Status.FAILED:
                raise self._failing(old, error_from(old.outcome))
            if old.status is Status.CUT:  # whatever cut it off will do so again
                await asyncio.sleep(2 * values.loads(old.outcome) + _GRACE_SECONDS)
        return await self._perform(entry, old, action)

    async def close(self, result: Any, error: BaseException | None) -> None:
        """Record how the run ended."""
        root = Entry(ROOT, "", "null", repeatable=True)
        if error is None and not self._halt:
            self.record(replace(root, status=Status.DONE, outcome=values.dumps(result, lenient=True)))
        elif isinstance(error, Exception):
            causes = list(_causes(error))
            fatal = [path for raised, path in self._raised if any(raised is cause for cause in causes)]
            fatal += [entry.path for entry, _ in self._unsettled if entry.status is Status.FAILED]
            for path in fatal:
                self.record(replace(self.entries[path], status=Status.FATAL))
            self.record(replace(root, status=Status.FATAL, outcome=_error_text(error)))
        if self._halt and self._halt is not error and isinstance(error, Exception | None):
            raise self._halt
        if not self._halt:
            await self._save()

    def record(self, entry: Entry) -> None:
        """Add or replace an entry. It is stored with the next one that has to be."""
        self.entries[entry.path] = entry
        if self._keep is not None:
            self._unsaved[entry.path] = entry

    def undecided(self) -> list[Entry]:
        """Steps that may have had side effects, and of which no result is known."""
        entries = self.entries.values()
        return [entry for entry in entries if entry.status is Status.STARTED and not entry.repeatable]

    async def _perform(self, entry: Entry, old: Entry | None, action: Callable[[], Awaitable[Any]]) -> Any:
        if old and not (old.repeatable or old.status is Status.FATAL or self._rerun):
            raise self._halting(needs_word([old]))
        self.record(entry := replace(entry, nested=entry.path.startswith(tuple(self._performing))))
        if not entry.repeatable:
            await self._save()
        began, span = time.monotonic(), entry.path.rpartition("/")[0] + "/"
        self._performing.append(span)
        try:
            result = await action()
        except asyncio.CancelledError:
            seconds = values.dumps(time.monotonic() - began)
            self._unsettled.append((replace(entry, status=Status.CUT, outcome=seconds), len(self._branches)))
            raise
        except Exception as error:
            self.record(entry := replace(entry, status=Status.FAILED, outcome=_error_text(error)))
            try:
                await self._save()
            finally:
                self._failing(entry, error)
            raise
        finally:
            self._performing.remove(span)
        if (outcome := _exact_text(result)) is not None:
            self.record(replace(entry, status=Status.DONE, outcome=outcome))
        await self._save()
        return result

    def _settle(self, path: str) -> None:
        """Take the effect beginning at `path` as a sign of which failures and cancellations were survived.

        One was if this effect is in a branch that opened after it. A parallel branch that was already going
        shows nothing: it may be about to be cancelled.
        """
        branches = list(accumulate(path.split("/"), "{}/{}".format))
        for branch in branches:
            self._branches.setdefault(branch, len(self._branches))
        waiting, self._unsettled = self._unsettled, []
        for entry, known in waiting:
            fork = next((branch for branch in branches if not entry.path.startswith(f"{branch}/")), path)
            if self._branches[fork] < known:
                self._unsettled.append((entry, known))
            elif entry.status is Status.CUT:
                self.record(entry)

    def _failing(self, entry: Entry, error: Exception) -> Exception:
        self._raised.append((error, entry.path))
        self._unsettled.append((entry, len(self._branches)))
        return error

    def _halting(self, error: FunctionzError) -> FunctionzError:
        self._halt = self._halt or error
        return self._halt

    async def _save(self) -> None:
        if self._keep is not None:
            try:
                await in_thread(self._write, self._keep)
            except FunctionzError as error:  # a step that cannot be recorded could later run twice
                raise self._halting(error) from error.__cause__

    def _write(self, keep: Keep) -> None:
        with self._saving:  # whoever waited here finds its entry written with the others
            if batch := [self._unsaved.pop(path) for path in list(self._unsaved)]:
                keep(batch, dict(self.versions))
            elif self._halt:
                raise self._halt


def call_digest(name: str, x: Any) -> str:
    return hashlib.sha256(values.dumps([name, x], lenient=True).encode()).hexdigest()


def needs_word(entries: Sequence[Entry]) -> CannotResume:
    steps = ", ".join(f"{entry.name} (at {entry.step})" for entry in entries)
    return CannotResume(
        f"The run had started {steps}, which may have had side effects, and has no result to go on with.",
        hint="Check what happened. Then resume with --rerun (rerun=True) to run it again, or with"
        " --result JSON (results={step: value}) to take it as done.",
        advice=Advice.RESUME,
        steps=[entry.step for entry in entries],
    )


def error_from(outcome: str) -> Exception:
    """An error that reads and is caught as the recorded one was. Nothing is imported to make it."""
    name, text, ours = values.loads(outcome)
    if ours is None:
        foreign: Exception = type(name, (Exception,), {})(text)
        return foreign
    message, hint, code, context = ours
    kinds: list[type[FunctionzError]] = [FunctionzError]
    for known in kinds:
        kinds += known.__subclasses__()
    kind = next((known for known in kinds if known.__name__ == name), FunctionzError)
    if name == FunctionError.__name__:
        kind = type(FunctionError.raised("", str(context.get("type")), ""))
    error = kind.__new__(kind)
    FunctionzError.__init__(error, message, hint=hint, code=ErrorCode(code))
    error.context = context
    return error


def _error_text(error: Exception) -> str:
    ours = None
    if isinstance(error, FunctionzError):
        context = values.loads(values.dumps(error.context, lenient=True))
        ours = [error.message, error.hint, error.code.value, context if isinstance(context, dict) else {}]
    return values.dumps([type(error).__name__, str(error), ours], lenient=True)


def _exact_text(result: Any) -> str | None:
    """`result` as tagged JSON, unless it would come back as something else, as an object would."""
    try:
        text = values.dumps(result)
        restored = values.loads(text)
        return text if (restored == result) is True or repr(restored) == repr(result) else None
    except (InputError, TypeError, ValueError):
        return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__

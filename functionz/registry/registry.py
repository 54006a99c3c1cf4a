"""A name maps to a linear list of versions, one of them active."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from functionz.core import limits
from functionz.core.advice import Advice
from functionz.core.errors import Conflict, InputError, NotFound, did_you_mean
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.records import BUILTIN, BodyKind, Draft, Evidence, Example, Origin, Record
from functionz.core.term import Args
from functionz.core.text import shorten
from functionz.registry.differences import difference
from functionz.storage.changes import Change, changing
from functionz.storage.database import Database
from functionz.storage.records import RecordStore

T = TypeVar("T")

_CACHE_ENTRIES = 4096
_NAME = re.compile(r"\w(?:[\w .-]*[\w-])?")
# Stored code from BabyAGI calls methods of the library, such as `func.add_key`. Built-ins stand in for them.
_METHODS = {
    **{
        method: f"{method}_wrapper"
        for method in (
            *("activate_function_version", "add_key", "add_trigger", "execute_function", "get_logs"),
            *("get_all_functions", "get_all_imports", "get_function", "get_function_versions"),
        )
    },
    "display": "display_functions_wrapper",
}
_PINNED = re.compile(r"(.+)@v?(\d{1,9})")


class Registry:
    """Blocking and thread-safe. Reads are cached until anything changes, in this process or another.

    A reference is `name`, `builtin.name`, or either with `@3`. Saving here checks no example: that is
    `admission.admit`.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.store = RecordStore(database)
        self._cache: tuple[int, dict[object, Any]] = (-1, {})

    def cached(self, key: object, load: Callable[[], T]) -> T:
        """`load()`, or what it gave before if the library has not changed since."""
        generation = self.store.generation()
        known, entries = self._cache
        if known != generation or len(entries) > _CACHE_ENTRIES:
            entries = {}
            self._cache = (generation, entries)
        if key not in entries:
            entries[key] = load()
        value: T = entries[key]
        return value

    # Reading

    def find(self, reference: str) -> Record | None:
        """The record that would run for `reference`, if any."""
        _check_text(reference)
        return self.cached(reference, lambda: self._look_up(reference, archived=False))

    def get(self, reference: str, *, archived: bool = False) -> Record:
        """Like `find`, but raises `NotFound`. With `archived`, an archived record is found too."""
        record = self._look_up(reference, archived=True) if archived else self.find(reference)
        if record is None:
            raise self._not_found(reference)
        return record

    def versions(self, name: str) -> list[Record]:
        """Oldest first."""
        return self.store.versions(self.get(name, archived=True).ref)

    def examples(self, name: str) -> list[Example]:
        return self.store.examples(self.get(name, archived=True).ref)

    def all(self, *, builtin: bool | None = None) -> list[Record]:
        """Active versions, the user's first. Built-ins that a user's name shadows are left out."""
        records = self.store.active(builtin=builtin)
        own = {record.name for record in records if not record.builtin}
        visible = [record for record in records if not (record.builtin and record.name in own)]
        return sorted(visible, key=lambda record: record.builtin)

    def dependents(self, name: str, *, pinned: bool = False) -> list[Record]:
        """Every user's record that calls `name`, directly or through others, nearest first."""
        order, seen = [name], {name}
        for current in order:
            callers = [ref for ref in self.store.dependents(current, pinned=pinned) if ref not in seen]
            order += callers
            seen.update(callers)
        return [self.get(ref) for ref in order[1:] if not ref.startswith(BUILTIN)]

    def missing(self, record: Record) -> list[str]:
        """The dependencies of `record` that the library does not have yet."""
        return [name for name in record.definition.dependencies if self.find(name) is None]

    def diff(self, name: str, old: int | None = None, new: int | None = None) -> str:
        """A unified diff. By default it ends at the active version and starts at the one before."""
        ref = self.get(name, archived=True).ref
        after = self.get(name, archived=True) if new is None else self._version(ref, new)
        if old is None and after.version == 1:
            old, new = 1, min(2, len(self.store.versions(ref)))
            after = self._version(ref, new)
        return difference(self._version(ref, after.version - 1 if old is None else old), after)

    def with_callees(self, reference: str) -> Iterator[Record]:
        """This record and all that it calls, however indirectly, as far as the library has them."""
        order = [reference]
        for record in filter(None, map(self.find, order)):
            yield record
            order += [needed for needed in record.definition.dependencies if needed not in order]

    def reaches_outside(self, reference: str) -> bool:
        """Whether this record, or anything that it calls, holds a grant or runs in the host."""
        return any(one.kind is not BodyKind.CODE or one.has_access for one in self.with_callees(reference))

    def is_free(self, name: str) -> bool:
        """Whether a new record of this name would neither replace, shadow, nor be called by another."""
        return self._look_up(name, archived=True) is None and not self.store.dependents(name)

    # Changing

    def save(self, drafts: Sequence[Draft]) -> list[Record]:
        """Store all of `drafts` or none, and give each name's active version afterwards."""
        with changing(self.database) as change:
            return [save_draft(change, draft) for draft in drafts]

    def activate(self, name: str, version: int) -> Record:
        """Roll back or forward. No example is run: this must work when nothing else does."""
        with self._editing(name) as (change, record):
            target = self._version(record.ref, version)
            check_compiles(target)
            change.activate(target.ref, target.version, target.definition.dependencies)
        return replace(target, active=True)

    def set_archived(self, name: str, archived: bool, *, force: bool = True) -> None:
        """An archived record keeps its history, but cannot be found or run.

        Without `force`, one that others call is refused.
        """
        with self._editing(name) as (change, record):
            if archived and not force and not change.current(BUILTIN + record.name):
                callers = [caller.name for caller in self.dependents(record.name, pinned=True)]
                if callers:
                    raise Conflict(
                        f"{record.name} is still called by {shorten(', '.join(callers), 200)}.",
                        hint="Archive those first, or use --force (force=True).",
                        advice=Advice.ARCHIVE_CALLERS,
                        function=record.name,
                    )
            change.mark(record.ref, archived=archived)

    def settle(self, name: str) -> None:
        """A real request used it, so it is no longer provisional."""
        with self._editing(name) as (change, record):
            change.mark(record.ref, provisional=False)

    def grant(self, reference: str, grants: Grants, policy: SandboxPolicy | None = None) -> Record:
        """Approve access for one version: the active one, unless `reference` pins another."""
        return self._amend(
            reference, lambda old: replace(old, granted=old.granted | grants, policy=policy or old.policy)
        )

    def revoke(self, reference: str, grants: Grants) -> Record:
        return self._amend(reference, lambda old: replace(old, granted=old.granted - grants))

    def describe(self, reference: str, description: str) -> Record:
        return self._amend(reference, lambda old: replace(old, description=description))

    def annotate(self, reference: str, key: str, value: Any) -> Record:
        """Set one item of a version's metadata, or remove it with None."""

        def edited(old: Record) -> Record:
            kept = {name: item for name, item in old.metadata.items() if name != key}
            return replace(old, metadata=kept if value is None else {**kept, key: value})

        return self._amend(reference, edited)

    def forget_examples(self, name: str, calls: Iterable[Args]) -> None:
        with self._editing(name) as (change, record):
            change.drop_examples(record.ref, calls)
            change.drop_unused_files()

    def vouch(self, reference: str, evidence: Evidence, examples: Iterable[Example] = ()) -> Record:
        """Set a version's evidence, and keep the examples that it rests on."""
        with self._editing(reference) as (change, record):
            change.add_examples(record.ref, examples)
            change.amend(record := replace(record, evidence=evidence))
        return record

    def add_trigger(self, name: str, source: str) -> None:
        """Run `name` after each success of `source`."""
        check_name(source, BodyKind.TERM)
        with self._editing(name) as (change, record):
            change.set_triggers(record.ref, (*record.triggers, source))

    def _version(self, ref: str, number: int) -> Record:
        if not re.fullmatch(r"\d{1,9}", str(number)):
            raise InputError(f"{shorten(repr(number), 40)} is not a version number.")
        return self.get(f"{ref}@{number}", archived=True)

    def _amend(self, reference: str, edit: Callable[[Record], Record]) -> Record:
        with self._editing(reference) as (change, record):
            change.amend(record := edit(record))
        return record

    @contextmanager
    def _editing(self, reference: str) -> Iterator[tuple[Change, Record]]:
        with changing(self.database) as change:
            record = self.get(reference, archived=True)
            if record.builtin:
                raise Conflict(
                    f"{record.name} is built in, so it cannot be changed.",
                    hint="Add a function of the same name to shadow it.",
                )
            yield change, record

    def _look_up(self, reference: str, *, archived: bool) -> Record | None:
        name, version = split_reference(reference)
        for ref in (name, BUILTIN + name, *([BUILTIN + _METHODS[name]] if name in _METHODS else ())):
            record = self.store.get(ref)
            if record is not None and (archived or not record.archived):
                return record if version is None else self.store.get(ref, version)
        return None

    def _not_found(self, reference: str) -> NotFound:
        name, _ = split_reference(reference)
        record = self._look_up(name, archived=True)
        if record is None:
            known = [ref.removeprefix(BUILTIN) for ref in self.store.refs()]
            hint = did_you_mean(name[: limits.NAME_CHARS], known)
            return NotFound(f"There is no function {shorten(name, 80)!r}.", hint=hint, name=name)
        if record.archived and self._look_up(reference, archived=True):
            return NotFound(
                f"{name} is archived.",
                hint=f"Bring it back with: functionz restore {name}",
                advice=Advice.RESTORE,
                function=name,
            )
        newest = self.store.versions(record.ref)[-1].version
        return NotFound(f"There is no {reference}: its versions are 1 to {newest}.", name=name)


def split_reference(reference: str) -> tuple[str, int | None]:
    """`area@3` as ("area", 3)."""
    _check_text(reference)
    pinned = _PINNED.fullmatch(reference)
    return (pinned[1], int(pinned[2])) if pinned else (reference, None)


def _check_text(name: object) -> None:
    if not isinstance(name, str):
        raise InputError(f"A function's name must be text, not {type(name).__name__}.")


def check_compiles(record: Record) -> None:
    """A history from elsewhere may hold versions that never worked."""
    if record.kind is BodyKind.CODE:
        from functionz.core.source.syntax import entry, parse

        entry(parse(record.definition.body, f"{record.name}@{record.version}"), record.name)


def check_name(name: str, kind: BodyKind) -> None:
    _check_text(name)
    limits.check("The name", len(name), limits.NAME_CHARS, "characters")
    if kind is BodyKind.CODE and not name.isidentifier():
        raise InputError(f"{name!r} cannot name a function.", hint="Use a Python identifier.")
    if not (name.isidentifier() or _NAME.fullmatch(name)) or name.startswith(BUILTIN):
        raise InputError(f"{name!r} cannot name a record.", hint="Use letters, digits, _ and -.")


def save_draft(change: Change, draft: Draft) -> Record:
    """Save within an open change, under the rules of who may replace what."""
    check_name(draft.name, draft.definition.kind)
    current = change.current(draft.ref)
    active = current.version if current else 0
    if draft.parent is not None and draft.parent != active:
        raise Conflict(
            f"{draft.name} is now at version {active}, but this change was based on version {draft.parent}."
            if draft.parent
            else f"The name {draft.name} is taken.",
            hint="Nothing was saved. Load it again and redo the change." if draft.parent else "",
            active=active,
        )
    if draft.provenance.origin is Origin.GENERATED:
        holder = current or change.current(BUILTIN + draft.name)
        if holder is not None and holder.provenance.origin is not Origin.GENERATED:
            whose = "built in" if holder.builtin else "the user's own function"
            raise Conflict(
                f"{draft.name} is {whose}, which generated code cannot replace.", hint="Use another name."
            )
    return change.save(draft, current)

"""A function's shared history: entries that never change, each giving one fact a value."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from functionz.core.records import Evidence

ID_CHARS = 16


def digest(value: Any) -> str:
    """Equal for equal JSON, whatever the order of its keys."""
    return _hashed(json.dumps(value, sort_keys=True))


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:ID_CHARS]


def kind_of(key: str) -> str:
    return key.partition(":")[0]


@dataclass(frozen=True, eq=False)
class LedgerEntry:
    """It holds no time and no author, so the same step in two libraries is the same entry."""

    function: str
    key: str
    """The fact: `KIND` or `KIND:WHICH`."""
    value: Any
    """JSON. None removes the fact."""
    parents: tuple[str, ...] = ()
    """The entries of the same fact that it replaces."""

    @cached_property
    def id(self) -> str:
        return _hashed(json.dumps([self.function, self.key, self.value, self.parents]))

    @property
    def kind(self) -> str:
        return kind_of(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LedgerEntry) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)


class Ledger:
    def __init__(self, function: str, entries: Iterable[LedgerEntry] = ()) -> None:
        self.function = function
        self._facts: dict[str, dict[str, LedgerEntry]] = defaultdict(dict)
        self.update(entries)

    def __iter__(self) -> Iterator[LedgerEntry]:
        return (entry for entries in self._facts.values() for entry in entries.values())

    def __contains__(self, entry: LedgerEntry) -> bool:
        return entry.id in self._facts.get(entry.key, ())

    def knows(self, key: str) -> bool:
        return key in self._facts

    def update(self, entries: Iterable[LedgerEntry]) -> None:
        for entry in entries:
            self._facts[entry.key].setdefault(entry.id, entry)

    def line(self, key: str) -> list[LedgerEntry]:
        """A fact's entries, each after its parents."""
        entries = self._facts.get(key, {})
        order = TopologicalSorter({name: entries[name].parents for name in sorted(entries)}).static_order()
        return [entries[name] for name in order if name in entries]

    def heads(self, key: str) -> list[LedgerEntry]:
        """The entries that nothing replaces. There are several after changes made side by side."""
        return self.latest(self._facts.get(key, {}).values())

    def value(self, key: str) -> Any:
        """Among several heads, every library picks the same one, and never a removal."""
        stated = [head for head in self.heads(key) if head.value is not None]
        if len(stated) > 1:
            stated.sort(key=lambda head: (_weight(head), len(self.ancestry([head])), head.id), reverse=True)
        return stated[0].value if stated else None

    def state(self) -> dict[str, Any]:
        """The facts that hold now."""
        return {key: value for key in sorted(self._facts) if (value := self.value(key)) is not None}

    def set(self, key: str, value: Any) -> None:
        """Replace every head, unless they all have this value."""
        heads = self.heads(key)
        if ({digest(head.value) for head in heads} or {digest(None)}) != {digest(value)}:
            self.update([LedgerEntry(self.function, key, value, tuple(head.id for head in heads))])

    def ancestry(self, tips: Iterable[LedgerEntry]) -> frozenset[LedgerEntry]:
        """These entries, and all that they go back to."""
        order = list(tips)
        found = {*order}
        for entry in order:
            known = self._facts.get(entry.key, {})
            new = {known[name] for name in entry.parents if name in known} - found
            order += new
            found |= new
        return frozenset(found)

    def latest(self, entries: Iterable[LedgerEntry]) -> list[LedgerEntry]:
        """Those of `entries` that no other of them goes back to."""
        given = {*entries}
        past = {name for entry in self.ancestry(given) for name in entry.parents}
        return sorted((entry for entry in given if entry.id not in past), key=lambda entry: entry.id)


def _weight(entry: LedgerEntry) -> int:
    if entry.kind == "evidence":
        return Evidence(entry.value).rank
    return entry.kind == "example" and bool(entry.value["binding"])

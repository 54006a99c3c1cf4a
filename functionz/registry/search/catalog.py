"""The library's searchable records in memory, kept up with every process's changes."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

import numpy as np

from functionz.core.records import BUILTIN
from functionz.registry.search.encoders import Floats
from functionz.registry.search.entries import Searchable
from functionz.registry.search.keywords import Keywords
from functionz.registry.search.vectors import Vectors
from functionz.registry.search.words import spaced, words
from functionz.storage.database import Database
from functionz.storage.listings import listings_since

_BUILTIN_HANDICAP = 0.03
_HINT_WEIGHT = 0.5
_TYPED_TERMS = 3
_SLACK = 1_000


class Catalog:
    """Entries by number. A changed record gets a new number and leaves `None` at its old one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._numbers: dict[str, int] = {}
        self._by_phrase: defaultdict[str, list[int]] = defaultdict(list)
        self.generation = -1
        self.entries: list[Searchable | None] = []
        self._keywords = Keywords()
        self.vectors: Vectors | None = None
        self.priors: Floats = np.zeros(0, np.float32)
        """Added to each entry's score. Minus infinity hides it."""

    @property
    def worn(self) -> bool:
        """Whether so many numbers are empty that a new catalog would be faster."""
        return len(self.entries) > 2 * len(self._numbers) + _SLACK

    def catch_up(self, generation: int) -> None:
        """`generation` was read before this call, so a change that lands meanwhile is seen again later."""
        changed = listings_since(self._database, self.generation)
        for listing in changed:
            self._put(listing.ref, None if listing.archived else Searchable.of(listing))
        self.priors = np.pad(self.priors, (0, len(self.entries) - len(self.priors)), constant_values=-np.inf)
        for listing in changed:
            self._weigh(listing.ref.removeprefix(BUILTIN))
        self.generation = generation

    def matches(self, query: str) -> Floats:
        """Each entry's keyword score. The last word of a short query may still be being typed."""
        terms = words(query)
        hints = _pairs(terms)
        if 0 < len(terms) <= _TYPED_TERMS:
            hints += self._keywords.completions(terms[-1])
        return self._keywords.scores(dict.fromkeys(hints, _HINT_WEIGHT) | dict.fromkeys(terms, 1.0))

    def named(self, query: str) -> list[int]:
        """The entries whose name is `query`, whatever its case and separators."""
        return self._by_phrase.get(spaced(query.removeprefix(BUILTIN)), [])

    def _put(self, ref: str, entry: Searchable | None) -> None:
        if (number := self._numbers.get(ref)) is not None and (old := self.entries[number]):
            if (old.name, old.passages) == (entry and (entry.name, entry.passages)):
                self.entries[number] = entry
                return
            self._keywords.remove(number, _terms(old))
            self._by_phrase[spaced(old.name)].remove(number)
            self.entries[number], self.priors[number] = None, -np.inf
            del self._numbers[ref]
        if entry:
            self._numbers[ref] = len(self.entries)
            self._by_phrase[spaced(entry.name)].append(len(self.entries))
            self.entries.append(entry)
            self._keywords.add(_terms(entry))

    def _weigh(self, name: str) -> None:
        own, shipped = self._numbers.get(name), self._numbers.get(BUILTIN + name)
        if own is not None:
            self.priors[own] = 0
        if shipped is not None:
            self.priors[shipped] = -_BUILTIN_HANDICAP if own is None else -np.inf


def _terms(entry: Searchable) -> list[str]:
    # Requests repeat each other's words, which must not count as emphasis.
    terms = words(entry.text)
    return [*terms, *set(words(" ".join(entry.requests))).difference(terms), *_pairs(words(entry.name))]


def _pairs(terms: list[str]) -> list[str]:
    """Neighbours in order, which is all that tells `miles_to_km` from `km_to_miles`."""
    return [f"{first} {second}" for first, second in pairwise(terms)]

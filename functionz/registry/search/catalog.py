"""The library's searchable records in memory, kept up with every process's changes."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from functionz.core.ports import Emit
from functionz.core.records import BUILTIN
from functionz.registry.search.encoders import Embedder, Floats
from functionz.registry.search.entries import Entries, Searchable
from functionz.registry.search.keywords import Keywords
from functionz.registry.search.packed import Postings
from functionz.registry.search.snapshots import Arrays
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

    def __init__(self, database: Database, saved: Arrays) -> None:
        """It goes on from a snapshot's arrays, or from nothing if they are empty."""
        self._database, self._saved = database, saved
        self._by_phrase, self._by_tag = Postings(saved, "phrases"), Postings(saved, "tags")
        self._keywords = Keywords(saved)
        self._vectors: Vectors | None = None
        self._changes = 0
        self.generation = int(saved.get("generation", -1))
        self.entries = Entries(saved)
        self.priors: Floats = np.array(saved.get("priors", ()), np.float32)
        """Added to each entry's score. Minus infinity hides it."""

    @property
    def worn(self) -> bool:
        """Whether so many numbers are empty that a new catalog would be faster."""
        return len(self.entries) > 2 * self._keywords.documents + _SLACK

    @property
    def unsaved(self) -> int:
        """How many records a new process would have to read from the database."""
        return max(self._changes, self._vectors.unsaved if self._vectors else 0)

    def catch_up(self, generation: int) -> None:
        """`generation` was read before this call, so a change that lands meanwhile is seen again later."""
        changed = listings_since(self._database, self.generation)
        for listing in changed:
            self._put(listing.ref, None if listing.archived else Searchable.of(listing))
        self.priors = np.pad(self.priors, (0, len(self.entries) - len(self.priors)), constant_values=-np.inf)
        for listing in changed:
            self._weigh(listing.ref.removeprefix(BUILTIN))
        self.generation = generation
        self._changes += len(changed)

    def matches(self, query: str) -> Floats:
        """Each entry's keyword score. The last word of a short query may still be being typed."""
        terms = words(query)
        hints = _pairs(terms)
        if 0 < len(terms) <= _TYPED_TERMS:
            hints += self._keywords.completions(terms[-1])
        return self._keywords.scores(dict.fromkeys(hints, _HINT_WEIGHT) | dict.fromkeys(terms, 1.0))

    def named(self, query: str) -> dict[int, Searchable]:
        """The entries whose name is `query`, whatever its case and separators."""
        numbers = self._by_phrase[spaced(query.removeprefix(BUILTIN))].tolist()
        return {number: entry for number in numbers if (entry := self.entries[number])}

    def lacking(self, tag: str) -> NDArray[np.bool_]:
        """For each entry, whether it is without this tag."""
        lacks = np.ones(len(self.entries), np.bool_)
        lacks[self._by_tag[tag]] = False
        return lacks

    def vectors(self, embedder: Embedder, width: int, emit: Emit) -> Vectors:
        """Of all the entries. Those that have none are embedded now."""
        if self._vectors is None or self._vectors.embedder is not embedder:
            self._vectors = Vectors(self._database, embedder, width, self._saved)
        self._vectors.follow(self.entries, emit)
        return self._vectors

    def arrays(self) -> Arrays:
        """For a snapshot. Numbers never change, so another embedder's vectors stay good."""
        arrays = {**self._saved, "generation": np.array(self.generation), "priors": self.priors}
        for part in (self.entries, self._by_phrase, self._by_tag, self._keywords, self._vectors):
            arrays |= {} if part is None else part.arrays()
        return arrays

    def _put(self, ref: str, entry: Searchable | None) -> None:
        for number, old in self.named(ref).items():
            if old.ref == ref:
                if entry and (old.passages, old.tags) == (entry.passages, entry.tags):
                    self.entries[number] = entry
                    return
                self._keywords.remove(number)
                self.entries[number], self.priors[number] = None, -np.inf
        if entry:
            self.entries[number := len(self.entries)] = entry
            self._by_phrase.add(spaced(entry.name), number)
            for tag in entry.tags:
                self._by_tag.add(tag, number)
            self._keywords.add(_terms(entry))

    def _weigh(self, name: str) -> None:
        numbers = {entry.ref: number for number, entry in self.named(name).items()}
        own, shipped = numbers.get(name), numbers.get(BUILTIN + name)
        if own is not None:
            self.priors[own] = 0
        if shipped is not None:
            self.priors[shipped] = -_BUILTIN_HANDICAP if own is None else -np.inf


def _terms(entry: Searchable) -> list[str]:
    # Requests repeat each other's words, which must not count as emphasis.
    terms = words(entry.text)
    return [*terms, *set(words(" ".join(entry.requests))).difference(terms), *_pairs(words(entry.name))]


def _pairs(terms: list[str]) -> list[str]:
    """Neighbours in order, which is all that tells `miles_to_km` from `km_to_miles`.

    The space in front keeps them from being looked through for a word's completions.
    """
    return [f" {first} {second}" for first, second in pairwise(terms)]

"""BM25 over texts that come and go."""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

_K1, _B = 1.2, 0.75  # the textbook values
_BEGINNING = 3
_COMPLETIONS = 20


class Keywords:
    """An inverted index. Documents are numbered as they are added, and a number is never used again."""

    def __init__(self) -> None:
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        """For each term: a document's number, its count there, the next number, and so on."""
        self._by_beginning: defaultdict[str, list[str]] = defaultdict(list)
        self._gone: Counter[str] = Counter()
        self._lengths = array("f")
        """Infinite once a document is removed, which makes its weights zero."""
        self._documents = 0
        self._damping: NDArray[np.float32] | None = None

    def add(self, terms: list[str]) -> None:
        number = len(self._lengths)
        for term, count in Counter(terms).items():
            if term not in self._postings and term.isalpha():
                self._by_beginning[term[:_BEGINNING]].append(term)
            self._postings[term].extend((number, count))
        self._lengths.append(len(terms))
        self._documents += 1
        self._damping = None

    def remove(self, number: int, terms: list[str]) -> None:
        """`terms` are those that it was added with."""
        self._gone.update(set(terms))
        self._lengths[number] = math.inf
        self._documents -= 1
        self._damping = None

    def completions(self, start: str) -> list[str]:
        """The shortest terms in use that begin with `start`. None for a letter or two."""
        alike = self._by_beginning.get(start[:_BEGINNING], ())
        found = [term for term in alike if term.startswith(start) and self._holders(term)]
        return sorted(found, key=lambda term: (len(term), term))[:_COMPLETIONS]

    def scores(self, terms: Mapping[str, float]) -> NDArray[np.float32]:
        """A score for every number: zero where no term occurs. `terms` gives each one's weight."""
        if self._damping is None:
            lengths = np.array(self._lengths, np.float32)
            usual = max(float(lengths[np.isfinite(lengths)].sum()) / max(self._documents, 1), 1)
            self._damping = (_K1 * (1 - _B + _B * lengths / usual)).astype(np.float32)
        scores = np.zeros(len(self._lengths), np.float32)
        for term, weight in terms.items():
            if postings := self._postings.get(term):
                pairs = np.array(postings, np.intc)
                numbers, counts = pairs[::2].astype(np.intp), pairs[1::2].astype(np.float32)
                holders = self._holders(term)
                rarity = math.log(1 + (self._documents - holders + 0.5) / (holders + 0.5))
                scores[numbers] += weight * rarity * (_K1 + 1) * counts / (counts + self._damping[numbers])
        return scores

    def _holders(self, term: str) -> int:
        return len(self._postings[term]) // 2 - self._gone[term]

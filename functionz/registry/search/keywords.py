"""BM25 over texts that come and go."""

from __future__ import annotations

import math
from array import array
from collections import Counter
from collections.abc import Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from functionz.registry.search.packed import Postings
from functionz.registry.search.snapshots import Arrays

_K1, _B = 1.2, 0.75  # the textbook values
_BEGINNING = 3
_COMPLETIONS = 20


class Keywords:
    """An inverted index. Documents are numbered as they are added, and a number is never used again."""

    def __init__(self, saved: Arrays) -> None:
        self._postings = Postings(saved, "terms")
        """For each term: a document's number, its count there, the next number, and so on."""
        self._lengths = array("f", bytes(saved.get("lengths", b"")))
        """Infinite once a document is removed, which makes its weights zero."""
        self.documents = int(np.isfinite(np.array(self._lengths)).sum())
        self._damping: NDArray[np.float32] | None = None

    def add(self, terms: list[str]) -> None:
        number = len(self._lengths)
        for term, count in Counter(terms).items():
            self._postings.add(term, number, count)
        self._lengths.append(len(terms))
        self.documents += 1
        self._damping = None

    def remove(self, number: int) -> None:
        self._lengths[number] = math.inf
        self.documents -= 1
        self._damping = None

    def completions(self, start: str) -> list[str]:
        """The shortest words in use that begin with `start`. None for a letter or two."""
        if len(start) < _BEGINNING or not start.isalpha():
            return []
        alike = sorted(
            filter(str.isalpha, self._postings.beginning(start)), key=lambda term: (len(term), term)
        )
        used = (term for term in alike if np.isfinite(self._dampings()[self._postings[term][::2]]).any())
        return list(islice(used, _COMPLETIONS))

    def scores(self, terms: Mapping[str, float]) -> NDArray[np.float32]:
        """A score for every number: zero where no term occurs. `terms` gives each one's weight."""
        scores = np.zeros(len(self._lengths), np.float32)
        for term, weight in terms.items():
            if len(pairs := self._postings[term]):
                numbers, counts = pairs[::2].astype(np.intp), pairs[1::2].astype(np.float32)
                holders = np.count_nonzero(np.isfinite(damping := self._dampings()[numbers]))
                rarity = math.log(1 + (self.documents - holders + 0.5) / (holders + 0.5))
                scores[numbers] += weight * rarity * (_K1 + 1) * counts / (counts + damping)
        return scores

    def arrays(self) -> Arrays:
        return {**self._postings.arrays(), "lengths": np.array(self._lengths, np.float32)}

    def _dampings(self) -> NDArray[np.float32]:
        if self._damping is None:
            lengths = np.array(self._lengths, np.float32)
            usual = max(float(lengths[np.isfinite(lengths)].sum()) / max(self.documents, 1), 1)
            self._damping = (_K1 * (1 - _B + _B * lengths / usual)).astype(np.float32)
        return self._damping

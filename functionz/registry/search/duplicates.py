"""Pairs of records that are described alike. Whether they behave alike is for the caller to test."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from functionz.core.ports import Emit
from functionz.registry.search.entries import Searchable
from functionz.registry.search.index import SearchIndex
from functionz.registry.search.words import words

_NEIGHBOURS = 10


@dataclass(frozen=True)
class Lookalikes:
    first: Searchable
    second: Searchable
    likeness: float
    """The higher of two cosines: of their TF-IDF vectors, and of their embeddings."""


def lookalikes(index: SearchIndex, *, at_least: float = 0.6, emit: Emit | None = None) -> list[Lookalikes]:
    """Likeliest duplicates first: for each record, at most its few nearest. Never two built-ins."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    entries, embeddings = index.entries(emit)
    terms = [words(entry.text) for entry in entries]
    if len(entries) < 2 or not any(terms):
        return []
    spaces = [TfidfVectorizer(analyzer=list, sublinear_tf=True).fit_transform(terms), embeddings]
    best: dict[tuple[int, int], float] = {}
    for space in spaces:
        for one, other, likeness in _neighbours(space, entries) if space is not None else ():
            if likeness >= at_least:
                pair = (min(one, other), max(one, other))
                best[pair] = max(likeness, best.get(pair, 0))
    found = [Lookalikes(entries[one], entries[other], likeness) for (one, other), likeness in best.items()]
    return sorted(found, key=lambda pair: (-pair.likeness, pair.first.ref, pair.second.ref))


def _neighbours(space: Any, entries: list[Searchable]) -> list[tuple[int, int, float]]:
    from sklearn.neighbors import NearestNeighbors

    own = [number for number, entry in enumerate(entries) if not entry.builtin]
    if not own:
        return []
    finder = NearestNeighbors(n_neighbors=min(_NEIGHBOURS + 1, len(entries)), metric="cosine").fit(space)
    return [
        (one, int(other), 1 - float(distance))
        for one, distances, others in zip(own, *finder.kneighbors(space[own]), strict=True)
        for distance, other in zip(distances, others, strict=True)
        if other != one
    ]

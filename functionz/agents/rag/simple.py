"""A store that needs no model and no service: TF-IDF over the words of each passage."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from functionz.agents.rag.passages import Passage
from functionz.agents.rag.store import VectorStore, Version
from functionz.registry.search.words import words


class SimpleVectorStore(VectorStore):
    """Keeps passages in memory, and ranks them by the cosine of their TF-IDF vectors. It reads Chinese."""

    def __init__(self, chunk_size: int = 500) -> None:
        super().__init__(chunk_size)
        self._documents: dict[str, list[tuple[Passage, list[str]]]] = {}
        self._fitted: tuple[list[Passage], Any, Any] | None = None

    def _replace(self, source: str, version: Version | None, passages: Sequence[Passage]) -> None:
        self._documents.pop(source, None)
        if entries := [(passage, terms) for passage in passages if (terms := words(passage.text))]:
            self._documents[source] = entries
        self._fitted = None

    def _nearest(self, query: str, count: int) -> list[Passage]:
        if not self._documents:
            return []
        passages, vectorizer, matrix = self._fitted = self._fitted or self._fit()
        scores = (matrix @ vectorizer.transform([words(query)]).T).toarray().ravel()
        best = (-scores).argsort(kind="stable")[:count]
        return [replace(passages[at], score=round(float(scores[at]), 6)) for at in best]

    def _fit(self) -> tuple[list[Passage], Any, Any]:
        """Every weight depends on every passage, but only new passages had to be split into words."""
        from sklearn.feature_extraction.text import TfidfVectorizer

        entries = [entry for source in sorted(self._documents) for entry in self._documents[source]]
        vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True)
        matrix = vectorizer.fit_transform(terms for _, terms in entries)
        return [passage for passage, _ in entries], vectorizer, matrix

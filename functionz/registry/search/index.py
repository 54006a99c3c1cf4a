"""Search: keywords and embeddings score every record, then a reranker orders the close contenders."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from functionz.core import limits
from functionz.core.errors import ConfigError, InputError
from functionz.core.ports import Emit
from functionz.core.settings import Settings
from functionz.model.endpoint import StoredSecret
from functionz.registry.search.catalog import Catalog
from functionz.registry.search.choice import Dispensable, load_embedder, load_reranker
from functionz.registry.search.encoders import Embedder, Floats, Reranker
from functionz.registry.search.entries import Entries, Hit, Searchable
from functionz.registry.search.snapshots import Snapshots
from functionz.registry.search.words import words
from functionz.storage.database import Database

__all__ = ["Hit", "SearchIndex", "Searchable"]

# All in units of cosine.
_KEYWORD_WEIGHT = 0.3
_LOGIT_WEIGHT = 0.03
_CONTENDER_GAP = 0.3
_NAME_BONUS = 4.0

_WEAK_MATCH = 5.0
"""A BM25 score. It keeps the best of some poor keyword matches from counting as a perfect one."""
_CONTENDERS = 10
_UNSAVED = 200
"""Records. Reading so many from the database takes about as long as opening the library."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Scores:
    """One query's scores, by entry number."""

    entries: Entries
    fused: Floats
    similarities: Floats | None


class SearchIndex:
    """Finds a library's records. Nothing is read or loaded before the first search. Thread-safe."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        stored_secret: StoredSecret = lambda name: None,
        *,
        embedder: Embedder | None = None,
    ) -> None:
        """`embedder` takes the place of the one that the settings name."""
        self._database = database
        self._lock = threading.Lock()
        self._snapshots = Snapshots(database, settings.home)
        self._catalog: Catalog | None = None
        self._embedder: Dispensable[Embedder] = Dispensable(
            lambda emit: embedder or load_embedder(settings, stored_secret, emit),
            without="Searching by keywords only.",
            hint="Check FUNCTIONZ_EMBEDDER and the network, or set it to none.",
        )
        self._reranker: Dispensable[Reranker] = Dispensable(
            partial(load_reranker, settings),
            without="Searching without the reranker.",
            hint="Check FUNCTIONZ_RERANKER and the network, or set it to none.",
        )

    def search(
        self,
        query: str,
        k: int = 5,
        *,
        tags: Iterable[str] | str | None = None,
        where: Callable[[Searchable], bool] | None = None,
        rerank: bool = True,
        emit: Emit | None = None,
    ) -> list[Hit]:
        """The best `k` of the records that have all of `tags` and pass `where`, best first. Blocks.

        With an embedder every record is a candidate, however far: see `Hit.similarity`. With keywords only,
        a record must share a word with the query. A blank query finds nothing, unless there is a filter:
        then it lists what passes. `rerank=False` is quicker and a little less exact.
        """
        _check(query, k)
        query, emit = query.strip(), emit or _log_notice
        required = {tags} if isinstance(tags, str) else set(tags or ())
        if k == 0 or not (query or required or where):
            return []
        scores = self._embedder.use(partial(self._by_meaning, query, required, emit), emit) if query else None
        scores = scores or self._score(query, required)
        passing = ((entry, hit) for entry, hit in _best_first(scores) if where is None or where(entry))
        best = list(islice(passing, max(k, _CONTENDERS) if rerank else k))
        hits = [hit for _, hit in best]
        close = [pair for pair in best[:_CONTENDERS] if pair[1].score > hits[0].score - _CONTENDER_GAP]
        if rerank and query and len(close) > 1:
            reranked = self._reranker.use(partial(_reranked, query, close), emit) or []
            hits[: len(reranked)] = reranked
        return hits[:k]

    def entries(self, emit: Emit | None = None) -> tuple[list[Searchable], Floats | None]:
        """Everything that a search could return and, if there is an embedder, a vector for each.

        The vector is zero for an entry that the embedder cannot read.
        """
        emit = emit or _log_notice

        def listed(embedder: Embedder | None) -> tuple[list[Searchable], Floats | None]:
            with self._current() as catalog:
                visible = np.flatnonzero(np.isfinite(catalog.priors)).tolist()
                shown = {number: entry for number in visible if (entry := catalog.entries[number])}
                if embedder is None or not shown:
                    return list(shown.values()), None
                vectors = catalog.vectors(embedder, len(embedder.query("width")), emit).of_texts(list(shown))
            vectors[[not embedder.reads(entry.text) for entry in shown.values()]] = 0
            return list(shown.values()), vectors

        return self._embedder.use(listed, emit) or listed(None)

    def embed(self, text: str, emit: Emit | None = None) -> list[float]:
        """The vector of `text`, of length one. Raises `ConfigError` when there is no embedder."""
        _check(text, 0)
        vector = self._embedder.use(lambda embedder: embedder.passages([text])[0], emit or _log_notice)
        if vector is None:
            raise ConfigError(
                "There is no embedding model.", hint="Check FUNCTIONZ_EMBEDDER and the network."
            )
        return [float(number) for number in vector]

    def _by_meaning(self, query: str, tags: Iterable[str], emit: Emit, embedder: Embedder) -> _Scores | None:
        if not embedder.reads(query):
            return None
        vector = embedder.query(query)
        return self._score(
            query, tags, lambda catalog: catalog.vectors(embedder, len(vector), emit).similarities(vector)
        )

    def _score(
        self, query: str, tags: Iterable[str], similar: Callable[[Catalog], Floats] | None = None
    ) -> _Scores:
        with self._current() as catalog:
            similarities = similar(catalog) if similar else None
            fused = catalog.matches(query)
            visible = np.isfinite(catalog.priors)
            unmatched = fused == 0
            fused *= _KEYWORD_WEIGHT / (_WEAK_MATCH + float(fused.max(initial=0, where=visible)))
            if similarities is not None:
                fused += similarities
            elif query:
                fused /= _KEYWORD_WEIGHT
                fused[unmatched] = -np.inf
            for number, entry in catalog.named(query).items():
                fused[number] = max(fused[number], 0) + _NAME_BONUS * (1 + (query in (entry.name, entry.ref)))
            fused += catalog.priors
            for tag in tags:
                fused[catalog.lacking(tag)] = -np.inf
            return _Scores(catalog.entries, fused, similarities)

    @contextmanager
    def _current(self) -> Iterator[Catalog]:
        """The catalog, to this thread alone. It is then saved, if a new process would be slow without."""
        with self._lock:
            generation = self._database.generation()
            catalog, self._catalog = self._catalog, None  # one half updated is not kept
            if catalog is None or generation < catalog.generation:  # lower: restored from a backup
                catalog = Catalog(self._database, self._snapshots.open())
            if generation != catalog.generation:
                catalog = Catalog(self._database, {}) if catalog.worn else catalog
                catalog.catch_up(generation)
            self._catalog = catalog
            yield catalog
            if catalog.unsaved > _UNSAVED and self._snapshots.save(catalog.arrays):
                self._catalog = None  # the file takes less memory, and all processes share it


def _best_first(scores: _Scores) -> Iterator[tuple[Searchable, Hit]]:
    """Sorts only as far as it is read. Equal scores go by name, so that every process agrees."""
    fused, above, count = scores.fused, np.inf, 32
    while len(fused) and above > -np.inf:
        floor = np.partition(fused, -count)[-count] if count < len(fused) else -np.inf
        band = np.flatnonzero((fused >= floor if floor > -np.inf else fused > floor) & (fused < above))
        found = [(float(fused[n]), entry, n) for n in band.tolist() if (entry := scores.entries[n])]
        for score, entry, number in sorted(found, key=lambda item: (-item[0], item[1].name)):
            similarity = None if scores.similarities is None else float(scores.similarities[number])
            yield entry, Hit.of(entry, score, similarity)
        above, count = floor, count * 16


def _reranked(query: str, close: list[tuple[Searchable, Hit]], reranker: Reranker) -> list[Hit] | None:
    if not reranker.reads(query):
        return None
    asked = set(words(query))

    def passage(entry: Searchable) -> str:
        nearest = max(entry.requests, key=lambda text: len(asked.intersection(words(text))), default="")
        return f"{nearest} {entry.text}".strip()

    logits = reranker.logits(query, [passage(entry) for entry, _ in close])
    # Scores only rise, so these hits stay above the ones that were not reranked.
    raised = [
        replace(hit, score=hit.score + _LOGIT_WEIGHT * (logit - min(logits)))
        for (_, hit), logit in zip(close, logits, strict=True)
    ]
    return sorted(raised, key=lambda hit: -hit.score)


def _check(query: object, k: object) -> None:
    if not isinstance(query, str):
        raise InputError(f"A search query must be text, not {type(query).__name__}.")
    limits.check("The search query", len(query), limits.REQUEST_CHARS, "characters")
    if not isinstance(k, int) or k < 0:
        raise InputError(f"The number of results must be a whole number, zero or above, not {k!r}.")


def _log_notice(kind: str, /, **data: Any) -> None:
    if kind == "notice":
        _log.warning("%s", data["message"])

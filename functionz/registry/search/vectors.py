"""Entries' vectors: from a snapshot, or else from the database, and made where neither has them."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from functionz.core.errors import StorageError
from functionz.core.ports import Emit
from functionz.registry.search.encoders import Embedder, Floats
from functionz.registry.search.entries import Entries, Searchable
from functionz.registry.search.snapshots import Arrays
from functionz.storage.database import Database
from functionz.storage.embeddings import Embedding, EmbeddingStore

_STORED = np.dtype("<f2")  # half the size, and cosines agree to three decimals
_READ_BATCH = 500
_EMBED_BATCH = 32
_QUIET_BACKLOG = 100
_log = logging.getLogger(__name__)


class Vectors:
    """Follows a list of entries that only grows. An entry's number is its place in that list."""

    def __init__(self, database: Database, embedder: Embedder, width: int, saved: Arrays) -> None:
        self.embedder, self.width = embedder, width
        self._name = f"{embedder.identity}/{width}"
        self._store = EmbeddingStore(database, self._name)
        self._saved_matrix = saved.get(f"{self._name}/matrix", np.empty((0, width), np.float32))
        self._saved_owners = saved.get(f"{self._name}/owners", np.empty(0, np.intp))
        self._saved = self._followed = int(saved.get(f"{self._name}/followed", 0))
        self._matrix: Floats = np.empty((0, width), np.float32)
        self._owners = np.empty(0, np.intp)
        self._rows = 0
        self._storing = True

    @property
    def unsaved(self) -> int:
        return self._followed - self._saved

    def follow(self, entries: Entries, emit: Emit) -> None:
        """Take in the entries added since the last call. What was stored before an interruption is kept."""
        new = [(n, entry) for n in range(self._followed, len(entries)) if (entry := entries[n])]
        self._reserve(sum(len(entry.passages) for _, entry in new))
        rows = self._rows
        try:
            self._embed(self._load(new), emit)
        except BaseException:
            self._rows = rows
            raise
        self._followed = len(entries)

    def similarities(self, query: Floats) -> Floats:
        """For each entry, the cosine of `query` and its nearest passage."""
        best = np.full(self._followed, -1, np.float32)
        np.maximum.at(best, self._saved_owners, self._saved_matrix @ query)
        np.maximum.at(best, self._owners[: self._rows], self._matrix[: self._rows] @ query)
        return best

    def of_texts(self, numbers: Sequence[int]) -> Floats:
        """The vector of each of these entries' `text`."""
        matrix, owners = self._whole()
        first = dict(zip(*np.unique(owners, return_index=True), strict=True))
        return matrix[[first[number] for number in numbers]]

    def arrays(self) -> Arrays:
        matrix, owners = self._whole()
        parts: Arrays = {"matrix": matrix, "owners": owners, "followed": np.array(self._followed)}
        return {f"{self._name}/{part}": array for part, array in parts.items()}

    def _whole(self) -> tuple[Floats, NDArray[np.intp]]:
        return (
            np.concatenate([self._saved_matrix, self._matrix[: self._rows]]),
            np.concatenate([self._saved_owners, self._owners[: self._rows]]),
        )

    def _load(self, new: list[tuple[int, Searchable]]) -> list[tuple[int, Searchable]]:
        """Returns those that have no stored vectors, or stale ones."""
        missing = []
        for start in range(0, len(new), _READ_BATCH):
            batch = new[start : start + _READ_BATCH]
            stored = {item.ref: item for item in self._store.of([entry.ref for _, entry in batch])}
            for number, entry in batch:
                item, size = stored.get(entry.ref), len(entry.passages) * self.width * _STORED.itemsize
                if item and item.digest == _digest(entry) and len(item.vectors) == size:
                    self._append(number, item.vectors)
                else:
                    missing.append((number, entry))
        return missing

    def _embed(self, missing: list[tuple[int, Searchable]], emit: Emit) -> None:
        for start in range(0, len(missing), _EMBED_BATCH):
            batch, made = missing[start : start + _EMBED_BATCH], []
            vectors = self.embedder.passages([text for _, entry in batch for text in entry.passages])
            for number, entry in batch:
                own, vectors = np.split(vectors, [len(entry.passages)])
                made.append(Embedding(entry.ref, _digest(entry), own.astype(_STORED).tobytes()))
                self._append(number, made[-1].vectors)
            self._keep(made)
            if len(missing) > _QUIET_BACKLOG:
                done = start + len(batch)
                emit("progress", task="Indexing for search", done=done, total=len(missing), unit="records")

    def _keep(self, made: list[Embedding]) -> None:
        if self._storing:
            try:
                self._store.keep(made)
            except StorageError as error:  # a library that is read-only or full can still be searched
                self._storing = False
                _log.info("Embeddings stay in memory. %s", error.message)

    def _reserve(self, rows: int) -> None:
        if (needed := self._rows + rows) > len(self._matrix):
            matrix = np.empty((needed + needed // 4, self.width), np.float32)
            matrix[: self._rows] = self._matrix[: self._rows]
            self._matrix, self._owners = matrix, np.resize(self._owners, len(matrix))

    def _append(self, number: int, stored: bytes) -> None:
        vectors = np.frombuffer(stored, _STORED).reshape(-1, self.width)
        rows = slice(self._rows, self._rows + len(vectors))
        self._matrix[rows], self._owners[rows] = vectors, number
        self._rows = rows.stop


def _digest(entry: Searchable) -> str:
    return hashlib.sha256("\0".join(entry.passages).encode(errors="surrogatepass")).hexdigest()[:32]

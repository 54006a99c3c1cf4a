"""Records' embeddings, one set for each embedder, so that a change of model loses and mixes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from functionz.storage.database import Database
from functionz.storage.tables import embeddings


@dataclass(frozen=True)
class Embedding:
    ref: str
    digest: str
    """Of the texts that were embedded. Once it differs from the record's, the vectors are stale."""
    vectors: bytes


class EmbeddingStore:
    """A cache that any process may fill. Writing to it is not a change to the library."""

    def __init__(self, database: Database, embedder: str) -> None:
        self._database = database
        self._embedder = embedder

    def of(self, refs: Sequence[str]) -> list[Embedding]:
        """What is stored for a few hundred `refs` at most."""
        query = sa.select(embeddings.c.ref, embeddings.c.digest, embeddings.c.vectors).where(
            embeddings.c.embedder == self._embedder, embeddings.c.ref.in_(refs)
        )
        with self._database.read() as connection:
            return [Embedding(*row) for row in connection.execute(query)]

    def keep(self, new: Sequence[Embedding]) -> None:
        if self._database.unwritable:  # they are only a cache
            return
        insert = self._database.insert(embeddings)
        replacing = insert.on_conflict_do_update(
            index_elements=["embedder", "ref"],
            set_={"digest": insert.excluded.digest, "vectors": insert.excluded.vectors},
        )
        ordered = sorted(new, key=lambda item: item.ref)  # two writers in one order cannot deadlock
        with self._database.write() as connection:
            connection.execute(replacing, [{"embedder": self._embedder, **asdict(item)} for item in ordered])

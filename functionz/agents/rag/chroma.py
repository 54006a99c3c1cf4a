"""A store in Chroma, which outlives the process and also finds passages by their meaning."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from functionz.agents.rag.passages import Passage
from functionz.agents.rag.store import VectorStore, Version
from functionz.core.errors import ConfigError, FunctionzError, StorageError, missing_extra
from functionz.core.values import plain
from functionz.registry.search.words import words

if TYPE_CHECKING:
    from functionz.registry.search.encoders import Embedder

_WORD_DIMENSIONS = 2048
_MEANING, _WORDS = 0.8, 0.6  # their squares add up to 1, so the joined vector has length one
_BATCH = 500
# Left unsaid, a CHROMA_API_IMPL that is meant for another program would send the passages to its server.
_IN_THIS_PROCESS = "chromadb.api.rust.RustBindingsAPI"


class ChromaStore(VectorStore):
    """Keeps passages in the Chroma database in `folder`, in a collection of its own for each `name`.

    A vector is the passage's hashed words and, with an `embedder`, its embedding. So text that the embedder
    cannot read is still found. Chroma is never left to embed, which would download a model of its own.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        name: str,
        embedder: Embedder | None = None,
        chunk_size: int = 500,
    ) -> None:
        super().__init__(chunk_size)
        try:
            import chromadb
            from chromadb.config import Settings
        except ImportError as error:
            raise missing_extra("chroma", "The chroma backend") from error
        except UnicodeDecodeError as error:
            raise ConfigError(
                "Chroma reads the .env file in the working folder, which is not in UTF-8.",
                hint="Save it as UTF-8, or use `backend: simple`.",
            ) from error
        self._folder, self._embedder = folder, embedder
        self._width = len(embedder.query("width")) if embedder else 0
        identity = json.dumps([name, chunk_size, embedder.identity if embedder else None])
        with self._explained():
            settings = Settings(anonymized_telemetry=False, chroma_api_impl=_IN_THIS_PROCESS)
            client = chromadb.PersistentClient(os.fspath(folder), settings)
            self._collection: Any = client.get_or_create_collection(
                f"functionz-{hashlib.sha256(identity.encode()).hexdigest()[:24]}",
                configuration={"hnsw": {"space": "ip"}},
                embedding_function=None,
            )
            # The last passage is written last, so a document that was cut off counts as not indexed.
            finished: Any = self._collection.get(where={"last": True}, include=["metadatas"])
            for about in finished["metadatas"]:
                self._versions[about["source"]] = Version(about["digest"], about["root"])

    def _replace(self, source: str, version: Version | None, passages: Sequence[Passage]) -> None:
        with self._explained():
            self._collection.delete(where={"source": source})
            for first in range(0, len(passages), _BATCH):
                batch = dict(enumerate(passages[first : first + _BATCH], first + 1))
                texts = [passage.text for passage in batch.values()]
                self._collection.upsert(
                    ids=[f"{source}#{number}" for number in batch],
                    documents=texts,
                    embeddings=self._vectors(texts),
                    metadatas=[
                        {
                            "source": source,
                            "line": passage.line,
                            "last": number == len(passages),
                            "metadata": json.dumps(plain(passage.metadata)),
                            **vars(version),
                        }
                        for number, passage in batch.items()
                    ],
                )

    def _nearest(self, query: str, count: int) -> list[Passage]:
        vectors = self._vectors([query], is_query=True)
        with self._explained():
            found = self._collection.query(query_embeddings=vectors, n_results=count)
        rows = zip(found["documents"][0], found["metadatas"][0], found["distances"][0], strict=True)
        return [
            Passage(
                text, about["source"], about["line"], round(1 - distance, 6), json.loads(about["metadata"])
            )
            for text, about, distance in rows
        ]

    def _vectors(self, texts: list[str], *, is_query: bool = False) -> Any:
        import numpy as np
        from sklearn.feature_extraction.text import HashingVectorizer
        from sklearn.preprocessing import normalize

        hashed = HashingVectorizer(analyzer=words, n_features=_WORD_DIMENSIONS).transform(texts).toarray()
        meanings, embedder = np.zeros((len(texts), self._width)), self._embedder
        if embedder and (readable := [at for at, text in enumerate(texts) if embedder.reads(text)]):
            read = [texts[at] for at in readable]
            meanings[readable] = embedder.query(read[0]) if is_query else embedder.passages(read)
        return normalize(np.hstack([_WORDS * hashed, _MEANING * meanings])).astype(np.float32)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FunctionzError:
            raise
        except Exception as error:  # Chroma's own errors have no common root
            raise StorageError(
                f"Chroma failed in {self._folder}: {error}",
                hint="The folder holds only an index: if it is damaged, delete it and it is made again.",
            ) from error

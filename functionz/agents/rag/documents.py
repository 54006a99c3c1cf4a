"""Documents on disk as data: a store that a stored agent can name, and that follows its files."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from functionz.agents.rag.simple import SimpleVectorStore
from functionz.agents.rag.store import VectorStore
from functionz.core.context import Context
from functionz.core.errors import InputError
from functionz.core.grants import Grants, reach_of_path
from functionz.core.ports import Emit, Host
from functionz.core.settings import Settings
from functionz.core.variables import expand
from functionz.runtime.terms.fields import check_choice, check_count, check_type

_lock = threading.Lock()
_open: WeakKeyDictionary[Host, dict[tuple[Path, int, str], VectorStore]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Documents:
    """A text, PDF or docx file, or a folder of them. Before each search, whatever changed is indexed again.

    Args:
        path: It may hold `${VAR}`.
        backend: "simple" or "chroma".
    """

    path: str
    chunk_size: int = 500
    backend: str = "simple"

    def __post_init__(self) -> None:
        check_type(self, "path", str, "text")
        check_count(self, "chunk_size", 1)
        check_choice(self, "backend", ("simple", "chroma"))

    def reaches(self) -> Grants:
        return reach_of_path("read", self.path or ".")

    def current(self, ctx: Context) -> VectorStore:
        """Its store, up to date. This blocks."""
        path = Path(expand(ctx, self.path)).expanduser().absolute()
        with _lock:
            stores, key = _open.setdefault(ctx.host, {}), (path, self.chunk_size, self.backend)
            if key not in stores:
                stores[key] = new_store(self.backend, str(path), self.chunk_size, ctx.host.settings, ctx.emit)
        changes = (store := stores[key]).index(path)
        ctx.note(indexed=len(changes.indexed))
        if changes.skipped:
            first, *others = changes.skipped.values()
            more = f" So are {len(others):,} other files." if others else ""
            ctx.emit("notice", message=f"{first} It is left out of the search.{more}")
        if not store.sources:
            raise InputError(f"{self.path} holds no text to search.", hint="Convert the documents to text.")
        return store


def new_store(backend: str, name: str, chunk_size: int, settings: Settings, emit: Emit) -> VectorStore:
    """Chroma lives in FUNCTIONZ_HOME and embeds as the library's search does, or by words if that fails."""
    if backend == "simple":
        return SimpleVectorStore(chunk_size)
    from functionz.agents.rag.chroma import ChromaStore
    from functionz.registry.search.choice import Dispensable, load_embedder

    embedder = Dispensable(
        partial(load_embedder, settings, lambda name: None),
        without="Documents are searched by their words only.",
        hint="Set FUNCTIONZ_EMBEDDER=none to go without.",
    )
    return ChromaStore(settings.home / "chroma", name, embedder.use(lambda model: model, emit), chunk_size)

"""Retrieval as terms: a tool that a model may call, and a wrapper that retrieves before it is asked."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from functionz.agents.rag.documents import Documents, new_store
from functionz.agents.rag.store import VectorStore
from functionz.core.blocking import in_thread
from functionz.core.briefing import brief
from functionz.core.context import Context
from functionz.core.errors import ConfigError, InputError
from functionz.core.messages import Signature
from functionz.core.prompts import prompt
from functionz.core.settings import Settings
from functionz.core.term import Args, Term
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.runtime.terms.answers import is_yes
from functionz.runtime.terms.fields import assign, check_count
from functionz.runtime.terms.tool import TermLike, as_optional_term, as_term

_QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


@dataclass(frozen=True)
class RAGTool(Term):
    """Give the passages that best match the input, as text in which each is headed by its source and line.

    For the passages as objects, use `store.search`. Only a tool over `Documents` can be stored.
    """

    store: VectorStore | Documents
    top_k: int = 5
    min_score: float = 0.0
    name: str = "search_documents"
    description: str = "Search the documents, and give the best passages with their sources."

    def __post_init__(self) -> None:
        check_count(self, "top_k", 1)
        if not isinstance(self.store, (VectorStore, Documents)):
            raise ConfigError(f"RAGTool needs a store, not {self.store!r:.80}.", hint="Use create_rag(...).")

    def signature(self) -> Signature:
        return Signature(self.name, self.description, _QUERY)

    def accept(self, call: Args) -> Any:
        return call.kwargs["query"] if "query" in call.kwargs else super().accept(call)

    async def apply(self, x: Any, ctx: Context) -> Any:
        query = as_text(x)

        def search() -> list[tuple[str, str]]:
            store = self.store.current(ctx) if isinstance(self.store, Documents) else self.store
            found = store.search(query, self.top_k, self.min_score)
            return [(f"{passage.source}:{passage.line}", passage.text) for passage in found]

        found = await ctx.effect(lambda: in_thread(search), query, repeatable=True)
        ctx.note(sources=[source for source, _ in found])
        return "\n\n".join(f"[{source}]\n{text}" for source, text in found) or prompt("rag_nothing")


@dataclass(frozen=True, init=False)
class AgenticRAG(Term):
    """Show every model under `agent` the passages that match the input, which itself is left as it is.

    With a `decider`, they are retrieved only when that answers true or "Yes" for the input.
    """

    agent: Term
    rag: Term
    decider: Term | None = None

    def __init__(self, agent: TermLike, rag: TermLike | VectorStore, decider: TermLike | None = None) -> None:
        rag = RAGTool(rag) if isinstance(rag, VectorStore) else as_term(rag)
        assign(self, agent=as_term(agent), rag=rag, decider=as_optional_term(decider))

    async def apply(self, x: Any, ctx: Context) -> Any:
        if self.decider is None or is_yes(await ctx.call(self.decider, x, "decide")):
            passages = as_text(await ctx.call(self.rag, x, "retrieve"))
            ctx = brief(ctx, notes=[prompt("rag", passages=passages)])
        return await ctx.call(self.agent, x, "answer")


def create_rag(
    documents: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Mapping[str, str],
    top_k: int = 5,
    *,
    chunk_size: int = 500,
    backend: str = "simple",
    min_score: float = 0.0,
) -> RAGTool:
    """A tool that searches `documents`.

    They are a file or a folder, which is followed as it changes; or a list of texts and `Path`s; or texts by
    the source to cite for each.
    """
    if isinstance(documents, (str, os.PathLike)):
        path = os.path.expanduser(documents)  # noqa: PTH111 - this and the next never raise
        if not os.path.exists(path):  # noqa: PTH110
            raise InputError(
                f"There is no file or folder {shorten(path, 200)!r}.", hint="Put texts in a list."
            )
        return RAGTool(Documents(str(Path(path).absolute()), chunk_size, backend), top_k, min_score)
    Documents("", chunk_size, backend)  # the same checks
    given = list(
        documents.items() if isinstance(documents, Mapping) else ((None, item) for item in documents)
    )
    name = hashlib.sha256(ascii(given).encode()).hexdigest()
    store = new_store(backend, name, chunk_size, Settings.load(), _log_notice)
    for source, document in given:
        if isinstance(document, os.PathLike):
            store.index(document)
        else:
            store.add(document, source=source)
    return RAGTool(store, top_k, min_score)


def _log_notice(kind: str, /, **data: Any) -> None:
    if kind == "notice":
        logging.getLogger("functionz").warning(data["message"])

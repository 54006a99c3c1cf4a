"""Browsing and searching the library, for its page and for REST alike."""

from __future__ import annotations

from dataclasses import dataclass

from functionz.core.records import BodyKind, Evidence
from functionz.dashboard import queries
from functionz.dashboard.site import Site
from functionz.storage.shelves import Order, Scope, Shelf

_FAR = 0.2  # a cosine. An embedder ranks every record, and those below this have nothing to do with the query


@dataclass(frozen=True)
class Found:
    ref: str
    score: float


def asked_shelf(default: Scope) -> Shelf:
    """The filters in the request's query."""
    return Shelf(
        queries.choice("scope", Scope) or default,
        queries.choice("kind", BodyKind),
        queries.choice("evidence", Evidence),
        queries.text("tag"),
    )


def count(site: Site, shelf: Shelf) -> int:
    return site.host.registry.cached((count, shelf), lambda: site.shelves.count(shelf))


def browse(site: Site, shelf: Shelf, order: Order, limit: int, offset: int) -> list[str]:
    def load() -> list[str]:
        return site.shelves.refs(shelf, order, limit, offset)

    # Use is not a change to the library, so nothing would tell a cache of it.
    return load() if order is Order.USED else site.host.registry.cached((shelf, order, limit, offset), load)


def search(site: Site, shelf: Shelf, query: str, limit: int, *, rerank: bool) -> list[Found]:
    """The best matches on the shelf, without the far ones."""

    def on_shelf() -> frozenset[str]:
        return frozenset(site.shelves.refs(shelf, Order.NAME))

    refs = site.host.registry.cached((search, shelf), on_shelf)
    if shelf.scope is Scope.ARCHIVED:  # which the index leaves out
        return [Found(ref, 1) for ref in sorted(refs) if query.casefold() in ref.casefold()][:limit]
    if not refs:
        return []
    hits = site.host.index.search(query, limit, where=lambda entry: entry.ref in refs, rerank=rerank)
    return [
        Found(hit.ref, hit.score)
        for hit in hits
        if hit.similarity is None or hit.similarity >= _FAR or hit.score >= _FAR or rerank
    ]

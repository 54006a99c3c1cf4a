"""Browsing and searching the library, for its page and for REST alike."""

from __future__ import annotations

from itertools import islice

from functionz.core.records import BUILTIN, BodyKind, Evidence
from functionz.dashboard.inputs import queries
from functionz.dashboard.site import Site
from functionz.storage.shelves import Portion, Shelf, Sorting

# An embedder ranks every record. Below this cosine, one has nothing to do with the query.
_FAR = 0.2


def asked_shelf(default: Portion) -> Shelf:
    """The filters in the request's query."""
    return Shelf(
        queries.choice("scope", Portion) or default,
        queries.choice("kind", BodyKind),
        queries.choice("evidence", Evidence),
        queries.text("tag"),
    )


def count(site: Site, shelf: Shelf) -> int:
    return site.host.registry.cached((count, shelf), lambda: site.shelves.count(shelf))


def browse(site: Site, shelf: Shelf, order: Sorting, limit: int, offset: int) -> list[str]:
    def load() -> list[str]:
        return site.shelves.refs(shelf, order, limit, offset)

    # Use is not a change to the library, so nothing would tell a cache of it.
    return load() if order is Sorting.USED else site.host.registry.cached((shelf, order, limit, offset), load)


def search(site: Site, shelf: Shelf, query: str, limit: int, *, rerank: bool) -> dict[str, float]:
    """Scores by ref: the near matches on the shelf, best first, then any other whose name holds `query`."""

    def names() -> dict[str, str]:
        return {ref: ref.removeprefix(BUILTIN).casefold() for ref in site.shelves.refs(shelf, Sorting.NAME)}

    on_shelf, found = site.host.registry.cached((search, shelf), names), dict[str, float]()
    if on_shelf and shelf.scope is not Portion.ARCHIVED:  # which the index leaves out
        hits = site.host.index.search(query, limit, where=lambda entry: entry.ref in on_shelf, rerank=rerank)
        found = {
            hit.ref: hit.score
            for hit in hits
            if hit.similarity is None or max(hit.similarity, hit.score) >= _FAR
        }
    if len(found) < limit:
        part, last = query.casefold(), min([0, *found.values()])
        found |= {ref: last for ref, name in on_shelf.items() if part in name and ref not in found}
    return dict(islice(found.items(), limit))

"""The library: search, filters and use."""

from __future__ import annotations

from flask import Blueprint, Response

from functionz.dashboard.functions import finding
from functionz.dashboard.inputs import queries
from functionz.dashboard.showing.rendering import render
from functionz.dashboard.site import Site
from functionz.storage.shelves import Portion, Shelf, Sorting

routes = Blueprint("library", __name__)

_PAGE = 25
_MATCHES = 100
_TAGS = 200


@routes.get("/", strict_slashes=False)
def show() -> Response:
    site, shelf, query = Site.current(), finding.asked_shelf(Portion.OWN), queries.text("q")
    page, order = queries.number("page", 1, 1, 10**7), queries.choice("order", Sorting) or Sorting.NEWEST
    start = (page - 1) * _PAGE
    if query:
        found = finding.search(site, shelf, query, _MATCHES, rerank=False)
        total, refs = len(found), list(found)[start : start + _PAGE]
    else:
        total, refs = finding.count(site, shelf), finding.browse(site, shelf, order, _PAGE, start)
    return render(
        "library",
        records=site.shelves.load(refs),
        tallies=site.host.runs.tallies(refs),
        counts={
            scope: finding.count(site, Shelf(scope))
            for scope in (Portion.OWN, Portion.BUILTIN, Portion.ARCHIVED)
        },
        tags=site.host.registry.cached(show, lambda: site.shelves.tags(_TAGS)),
        shelf=shelf,
        query=query,
        order=order,
        page=page,
        start=start,
        total=total,
    )

"""Who calls whom, and who triggers whom. A large library is shown one neighbourhood at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from flask import Blueprint, Response

from functionz.dashboard.functions import graph_layout
from functionz.dashboard.inputs import queries
from functionz.dashboard.pages.function import absent
from functionz.dashboard.showing.rendering import render
from functionz.dashboard.site import Site
from functionz.storage.shelves import Edge

routes = Blueprint("graph", __name__)

_NODES = 60
_HUBS = 8
_DEEPEST = 3


@routes.get("/graph")
def show() -> Response:
    site = Site.current()
    registry = site.host.registry
    links = registry.cached(show, site.shelves.links)
    degrees = _degrees(links)
    hubs = [name for name, _ in degrees.most_common(_HUBS)]
    focus, depth, left_out = queries.text("focus"), queries.number("depth", 2, 1, _DEEPEST), 0
    if focus and focus not in degrees:
        focus = registry.get(focus).name
    is_large = len(degrees) > _NODES
    if focus or is_large:
        focus = focus or hubs[0]
        links, left_out = _neighbourhood(links, focus, depth)
    return render(
        "graph",
        drawings=list(map(graph_layout.draw, graph_layout.groups(links))),
        records={name: registry.find(name) for name in _degrees(links)},
        absent=absent(site, _degrees(links)),
        size=(graph_layout.WIDTH, graph_layout.HEIGHT),
        focus=focus,
        depth=depth,
        deepest=_DEEPEST,
        hubs=hubs,
        is_large=is_large,
        left_out=left_out,
    )


def _degrees(links: Iterable[Edge]) -> Counter[str]:
    return Counter(name for link in links for name in (link.start, link.end))


def _neighbourhood(links: list[Edge], focus: str, depth: int) -> tuple[list[Edge], int]:
    """The links among what leads to `focus` and what it leads to, and how many names did not fit."""
    shown, left_out = {focus}, set[str]()
    after = before = {focus}
    for _ in range(depth):
        after = {link.end for link in links if link.start in after} - shown
        before = {link.start for link in links if link.end in before} - shown
        new = list(dict.fromkeys([*sorted(after), *sorted(before)]))
        room = min(_NODES - len(shown), _NODES // 2)
        shown.update(new[:room])
        left_out.update(new[room:])
        after, before = after & shown, before & shown
    return [link for link in links if link.start in shown and link.end in shown], len(left_out - shown)

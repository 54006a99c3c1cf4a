"""Talking to the model, or to a stored agent."""

from __future__ import annotations

from dataclasses import replace

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.core.errors import NotFound
from functionz.core.records import BodyKind
from functionz.dashboard import finding, queries
from functionz.dashboard.activity import Activity
from functionz.dashboard.chatting import Chat
from functionz.dashboard.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site
from functionz.storage.shelves import Shelf, Sorting

routes = Blueprint("chat", __name__)

_RECENT = 6
_OFFERED = 40


@routes.route("/chat", methods=["GET", "POST"])
@routes.route("/chat/<run_id>", methods=["GET", "POST"])
def show(run_id: str | None = None) -> ResponseReturnValue:
    site = Site.current()
    activity = Activity.of(site, run_id) if run_id else None
    if activity and activity.run.op != Chat.name:
        raise NotFound("That run is not a chat.")
    so_far = Chat.after(activity.root) if activity else Chat()
    if not activity:
        named = [*request.values.getlist("function"), *(queries.text("others") or "").split(",")]
        functions = list(dict.fromkeys(filter(None, map(str.strip, named))))
        so_far = replace(so_far, functions=functions, agent=queries.text("agent"))
    if request.method == "POST":
        with keeping_the_form():
            for name in [so_far.agent] if so_far.agent else so_far.functions:
                site.host.registry.get(name)
            started = site.launcher.start(so_far, queries.needed("text", "The message"), attended=True)
            return redirect(link("chat.show", run_id=started), 303)
    if activity:
        return render("chat", activity=activity, chat=so_far)
    agents, offered = (
        finding.browse(site, Shelf(kind=kind), order, _OFFERED, 0)
        for kind, order in ((BodyKind.TERM, Sorting.NEWEST), (BodyKind.CODE, Sorting.USED))
    )
    return render(
        "new_chat",
        recent=site.log.runs(_RECENT, name=Chat.name),
        chat=so_far,
        agents=sorted({*agents, *filter(None, [so_far.agent])}),
        offered=sorted({*offered[: _OFFERED // 2], *so_far.functions}),
    )

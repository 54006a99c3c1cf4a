"""Talking to the model, or to a stored agent."""

from __future__ import annotations

from dataclasses import replace

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.core.errors import Conflict, InputError
from functionz.core.masking import MASK
from functionz.core.records import BodyKind
from functionz.dashboard.functions import finding
from functionz.dashboard.inputs import queries, uploads
from functionz.dashboard.runs.activity import Activity
from functionz.dashboard.runs.chat import Chat
from functionz.dashboard.showing.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site
from functionz.storage.shelves import Shelf, Sorting

routes = Blueprint("chat", __name__)

_RECENT = 6
_MOST_LISTED = 1000
_OFFERED = 40


@routes.route("/chat", methods=["GET", "POST"])
@routes.route("/chat/<run_id>", methods=["GET", "POST"])
def show(run_id: str | None = None) -> ResponseReturnValue:
    site = Site.current()
    return _go_on(site, run_id) if run_id else _begin(site)


def _begin(site: Site) -> ResponseReturnValue:
    named = [*request.values.getlist("function"), *(queries.text("others") or "").split(",")]
    chat = Chat(list(dict.fromkeys(filter(None, map(str.strip, named)))), queries.text("agent"))
    if request.method == "POST":
        with keeping_the_form():
            return _send_typed(site, chat)
    agents, offered = (
        finding.browse(site, Shelf(kind=kind), order, _OFFERED, 0)
        for kind, order in ((BodyKind.TERM, Sorting.NEWEST), (BodyKind.CODE, Sorting.USED))
    )
    listed = queries.number("chats", _RECENT, 1, _MOST_LISTED)
    recent = site.log.chats(listed + 1)
    return render(
        "new_chat",
        recent=recent[:listed],
        download=site.pending_download(),
        has_more=len(recent) > listed,
        chat=chat,
        files=uploads.attached("file"),
        agents=sorted({*agents, *filter(None, [chat.agent])}),
        offered=sorted({*offered[: _OFFERED // 2], *chat.functions}),
    )


def _go_on(site: Site, run_id: str) -> ResponseReturnValue:
    """Whichever of its messages is asked for, the whole chat is shown, and goes on from its end."""
    turns = [Activity.of(site, run.id) for run in site.log.chat(site.host.runs.get(run_id).id)]
    last = turns[-1]
    chat = replace(Chat.after(last.root), first=turns[0].root.get("chat") or turns[0].run.id)
    if request.method == "POST":
        with keeping_the_form():
            if last.status == "running":
                raise Conflict("The last message has no reply yet.", hint="Wait for it, or cancel it.")
            if "_retry" not in request.form:
                return _send_typed(site, chat)
            if request.form["_retry"] != last.run.id:
                raise Conflict("The chat has gone on since that message.")
            return _send(site, replace(chat, files=Chat.of(last.root).files), _text_of(last))
    return render("chat", turns=turns, chat=chat, files=uploads.attached("file"))


def _text_of(turn: Activity) -> str:
    text: str = turn.root["input"]
    if MASK in text or turn.root.get("op") != Chat.name:
        raise InputError("The log does not have that message as it was typed.", hint="Type it again.")
    return text


def _send_typed(site: Site, chat: Chat) -> ResponseReturnValue:
    return _send(site, replace(chat, files=uploads.attached("file")), queries.needed("text", "The message"))


def _send(site: Site, chat: Chat, text: str) -> ResponseReturnValue:
    for name in [chat.agent] if chat.agent else chat.functions:
        site.host.registry.get(name)
    if chat.files and not (chat.agent or chat.functions):
        raise InputError(
            "The model cannot open a file by itself.",
            hint="Choose a function that reads it, or ask under Request, which writes one.",
        )
    return redirect(link("chat.show", run_id=site.launcher.start(chat, text, attended=True)), 303)

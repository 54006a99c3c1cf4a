"""Secrets: set and deleted here, and never shown."""

from __future__ import annotations

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.core.errors import Conflict
from functionz.dashboard.guards import resending
from functionz.dashboard.inputs import queries
from functionz.dashboard.showing.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site

routes = Blueprint("secrets", __name__)


@routes.route("/secrets", methods=["GET", "POST"])
def show() -> ResponseReturnValue:
    site = Site.current()
    vault = site.host.vault
    if request.method == "POST":
        with keeping_the_form():
            if name := queries.text("delete"):
                vault.delete(name)
                return redirect(link("secrets.show", done="deleted"), 303)
            name = queries.text("name") or ""
            if name in vault.names() and name not in request.form.getlist("_replace"):
                raise Conflict(
                    f"There is a secret named {name} already.",
                    hint="Replace it, which cannot be undone, or use another name.",
                    taken=name,
                )
            vault.set(name, queries.text(resending.SECRET) or "")
            return redirect(link("secrets.show", done="stored"), 303)
    holders = site.host.registry.cached(show, site.shelves.secret_holders)
    return render("secrets", stored=vault.names(), unreadable=vault.unreadable(), holders=holders)

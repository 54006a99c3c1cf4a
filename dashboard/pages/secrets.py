"""Secrets: set and deleted here, and never shown."""

from __future__ import annotations

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.dashboard import queries
from functionz.dashboard.rendering import keeping_the_form, link, render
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
            vault.set(queries.text("name") or "", request.form.get("value", "").strip())
            return redirect(link("secrets.show", done="stored"), 303)
    holders = site.host.registry.cached(show, site.shelves.secret_holders)
    return render("secrets", stored=vault.names(), unreadable=vault.unreadable(), holders=holders)

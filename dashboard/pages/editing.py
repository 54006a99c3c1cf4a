"""Creating, editing, rolling back, granting and setting limits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.builder.request.literals import parse_value
from functionz.core.errors import Conflict, InputError
from functionz.core.grants import Grants
from functionz.core.records import Record
from functionz.dashboard.functions import saving
from functionz.dashboard.functions.merging import Clash, Edit, merge
from functionz.dashboard.guards.resending import unmasked
from functionz.dashboard.inputs import queries
from functionz.dashboard.pages.function import LIMITS, about
from functionz.dashboard.showing import display
from functionz.dashboard.showing.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site, masker
from functionz.registry.admission import settled

routes = Blueprint("editing", __name__)


@routes.route("/new", methods=["GET", "POST"])
def create() -> ResponseReturnValue:
    sent = _sent(Edit())
    if request.method == "POST":
        with keeping_the_form():
            name, declared = queries.text("name") or "", _declared(sent, Edit(), Edit())
            record = saving.create(Site.current().library, name, _code(sent.code), saving.PAGE, **declared)
            return _back(record.ref, "created")
    return render("new", edit=sent)


@routes.route("/function/<name>/edit", methods=["GET", "POST"])
def edit(name: str) -> ResponseReturnValue:
    site, is_post = Site.current(), request.method == "POST"
    registry = site.host.registry
    record = registry.get(name, archived=True)
    if not (is_post and record.archived):  # then saving says so, above what was typed
        record = saving.editable(site.library, name)
    if not record.active:
        raise Conflict("Only the active version can be edited.", hint="Activate this one first.")
    based_on = registry.get(f"{record.ref}@{queries.number('version', record.version, 1)}", archived=True)
    base, stored = _sent(Edit.of(based_on, display.shown), "_was."), Edit.of(record, display.shown)
    merged, clashes = merge(base, _sent(base), stored)
    if is_post:
        with keeping_the_form():
            if clashes:
                raise _clash(record, based_on, clashes)
            real = Edit.of(record, str)
            code = (
                None if merged.code == stored.code else _code(unmasked(merged.code, stored.code, real.code))
            )
            declared = _declared(merged, stored, real)
            saving.revise(site.library, name, code, saving.PAGE, record.version, **declared)
            return _back(record.ref, "saved" if base == stored else "merged")
    # After a refusal the form is based on what the user is now shown, so saving again is a choice.
    return render(
        "edit",
        **about(site, record),
        edit=merged,
        stored=stored,
        clashes=clashes,
        holds_secret=masker()(record.definition.body) != record.definition.body,
        missed=display.changes(based_on, record) if base.code != stored.code else None,
    )


@routes.post("/function/<name>/activate/<int:version>")
def activate(name: str, version: int) -> ResponseReturnValue:
    record = Site.current().library.activate_function_version(name, version)
    return redirect(link("function.versions", name=record.ref, done="activated"), 303)


@routes.post("/function/<name>/<int:version>/grants")
def grant(name: str, version: int) -> ResponseReturnValue:
    """The version is the one that the user was looking at, or a save just now would get the approval."""
    registry, pinned = Site.current().host.registry, f"{name}@{version}"
    if revoked := queries.text("revoke"):
        record = registry.revoke(pinned, Grants(frozenset([revoked])))
    else:
        record = registry.grant(pinned, Grants.of(queries.text("grant") or ""))
        record = settled(Site.current().library, record)
    return _back(name if record.active else pinned, "revoked" if revoked else "granted")


@routes.post("/function/<name>/<int:version>/limits")
def limit(name: str, version: int) -> ResponseReturnValue:
    registry, pinned = Site.current().host.registry, f"{name}@{version}"
    chosen = {key: parse_value(text) for key in LIMITS if (text := queries.text(key))}
    record = registry.grant(pinned, Grants(), replace(registry.get(pinned).policy, **chosen))
    return _back(name if record.active else pinned, "saved")


def _sent(otherwise: Edit, prefix: str = "") -> Edit:
    """The form's fields, or with `_was.` what they held when it was opened."""
    sent = {key: request.form[prefix + key] for key in vars(otherwise) if prefix + key in request.form}
    return otherwise.retyped(sent)


def _code(text: str) -> str:
    if not text.strip():
        raise InputError("There is no code.", hint="Write a Python function of this name.")
    return text + "\n"


def _declared(edit: Edit, stored: Edit, real: Edit) -> dict[str, Any]:
    """Only what differs from `stored`, so a description that was left alone still follows a docstring."""
    declared: dict[str, Any] = {"force": "_force" in request.form}
    for key in ("tags", "triggers"):
        if (names := getattr(edit, key)) != getattr(stored, key):
            as_stored = dict(zip(getattr(stored, key), getattr(real, key), strict=True))
            declared[key] = [as_stored.get(item, item) for item in names]
    if edit.description != stored.description:
        declared["metadata"] = {"description": edit.description}
    return declared


def _clash(record: Record, based_on: Record, clashes: Mapping[str, Clash]) -> Conflict:
    moved = f", and is now at version {record.version}" if record.version != based_on.version else ""
    return Conflict(
        f"{record.name} was changed elsewhere while you were editing{moved}.",
        hint=f"Both edits changed its {' and its '.join(clashes)}. Check below, and save again.",
    )


def _back(name: str, done: str) -> ResponseReturnValue:
    return redirect(link("function.show", name=name, done=done), 303)

"""Creating, editing, rolling back, archiving and granting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from functionz.core.errors import Conflict, InputError
from functionz.core.grants import Grants
from functionz.core.records import BodyKind, Record
from functionz.dashboard import display, queries, saving
from functionz.dashboard.pages.function import about
from functionz.dashboard.rendering import keeping_the_form, link, render
from functionz.dashboard.site import Site, masker
from functionz.registry.admission import settled

routes = Blueprint("editing", __name__)


@routes.route("/new", methods=["GET", "POST"])
def create() -> ResponseReturnValue:
    if request.method == "POST":
        with keeping_the_form():
            name, code = queries.text("name") or "", _code()
            record = saving.create(Site.current().library, name, code, saving.PAGE, **_declared())
            return _back(record.ref, "created")
    return render("new")


@routes.route("/function/<name>/edit", methods=["GET", "POST"])
def edit(name: str) -> ResponseReturnValue:
    site = Site.current()
    record = saving.editable(site.library, name)
    if not record.active:
        raise Conflict("Only the active version can be edited.", hint="Activate this one first.")
    is_code, based_on = record.kind is BodyKind.CODE, queries.number("version", record.version, 1)
    if request.method == "POST":
        with keeping_the_form():
            shown = display.shown(record.definition.body).rstrip()
            code = _as_stored(_code(), record) if is_code and _code().rstrip() != shown else None
            saving.revise(site.library, name, code, saving.PAGE, based_on, **_declared(record))
            return _back(record.ref, "saved")
    # After a refusal the form is based on what the user is now shown, so saving again is a choice.
    base = site.host.registry.get(f"{record.ref}@{based_on}")
    return render(
        "edit",
        **about(site, record),
        is_code=is_code,
        holds_secret=masker()(record.definition.body) != record.definition.body,
        missed=display.changes(base, record) if based_on != record.version else None,
    )


@routes.post("/function/<name>/activate/<int:version>")
def activate(name: str, version: int) -> ResponseReturnValue:
    record = Site.current().library.activate_function_version(name, version)
    return redirect(link("function.versions", name=record.ref, done="activated"), 303)


@routes.post("/function/<name>/archive")
def archive(name: str) -> ResponseReturnValue:
    Site.current().library.archive_function(name)
    return _back(name, "archived")


@routes.post("/function/<name>/restore")
def restore(name: str) -> ResponseReturnValue:
    Site.current().library.restore_function(name)
    return _back(name, "restored")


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


def _code() -> str:
    if not (code := request.form.get("code", "").replace("\r\n", "\n")).strip():
        raise InputError("There is no code.", hint="Write a Python function of this name.")
    return code.rstrip() + "\n"


def _as_stored(code: str, old: Record) -> str:
    """`code` with each line that was shown masked, and left alone, as it really is."""
    return "\n".join(_unmasked(code.split("\n"), old.definition.body.split("\n")))


def _unmasked(sent: list[str], stored: Sequence[str]) -> list[str]:
    real: dict[str, set[str]] = {}
    for text in stored:
        real.setdefault(masker()(text), set()).add(text)
    return [min(real[text]) if len(real.get(text, ())) == 1 else text for text in sent]


def _declared(old: Record | None = None) -> dict[str, Any]:
    """Only the fields that were sent. A description that was left alone may go on following the docstring."""
    declared: dict[str, Any] = {
        key: _unmasked(
            [item.strip() for item in request.form[key].split(",") if item.strip()], getattr(old, key, ())
        )
        for key in ("tags", "triggers")
        if key in request.form
    }
    before, description = " ".join(old.description.split()) if old else "", queries.text("description") or ""
    if "description" in request.form and description != display.shown(before):
        declared["metadata"] = {"description": description}
    return declared


def _back(name: str, done: str) -> ResponseReturnValue:
    return redirect(link("function.show", name=name, done=done), 303)

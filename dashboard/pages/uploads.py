"""What the script of a `file_drop` fetches: a card for each file, and its preview."""

from __future__ import annotations

from flask import Blueprint, Response, request

from functionz.core.errors import FunctionzError
from functionz.dashboard import uploads
from functionz.dashboard.previews import profile_of
from functionz.dashboard.rendering import render
from functionz.dashboard.site import Site

routes = Blueprint("uploads", __name__)


@routes.route("/uploads", methods=["GET", "POST"])
def cards() -> Response:
    return render("upload_cards", field=request.args.get("field", "file"), locations=uploads.attached("file"))


@routes.get("/uploads/preview")
def preview() -> Response:
    file = uploads.Upload.redeemed(request.args.get("file", ""))
    try:
        return render(
            "preview", file=file, seen=profile_of(Site.current().library, file.location), error=None
        )
    except FunctionzError as error:
        return render("preview", file=file, seen=None, error=error)

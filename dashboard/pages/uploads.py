"""What the script of a `file_drop` fetches: a card for each file, and its preview."""

from __future__ import annotations

from flask import Blueprint, Response, request

from functionz.core.errors import FunctionzError, NotFound
from functionz.dashboard.inputs import uploads
from functionz.dashboard.inputs.previews import profile_of
from functionz.dashboard.results import downloads
from functionz.dashboard.showing.rendering import render
from functionz.dashboard.site import Site
from functionz.files.remarks import Offer

routes = Blueprint("uploads", __name__)


@routes.route("/uploads", methods=["GET", "POST"])
def cards() -> Response:
    return render("upload_cards", field=request.args.get("field", "file"), locations=uploads.attached("file"))


@routes.get("/uploads/preview")
def preview() -> Response:
    file = _asked()
    try:
        seen = profile_of(Site.current().library, file.location)
    except FunctionzError as error:
        return render("preview", file=file, error=error, offer=Offer.read(error.context.get("offer")))
    findings = tuple(offer.finding for offer in seen.offers)
    offering = {remark for table in seen.tables for remark in table.remarks if remark.startswith(findings)}
    return render("preview", file=file, error=None, seen=seen, offering=offering)


@routes.get("/uploads/download")
def download() -> Response:
    if not (file := _asked()).is_kept:
        raise NotFound(f"{file.path.name} was not uploaded here, or is no longer kept.")
    return downloads.kept_file(file.path)


def _asked() -> uploads.Upload:
    return uploads.Upload.redeemed(request.args.get("file", ""))

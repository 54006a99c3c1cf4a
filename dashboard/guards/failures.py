"""Any failure as a response: JSON under /api, a page elsewhere."""

from __future__ import annotations

import logging

from flask import Response, request
from werkzeug.exceptions import Forbidden, HTTPException, RequestEntityTooLarge, Unauthorized

from functionz.core import errors
from functionz.dashboard.api.messages import reply
from functionz.dashboard.guards import resending
from functionz.dashboard.guards.access import StaleForm
from functionz.dashboard.guards.statuses import status_of
from functionz.dashboard.showing.rendering import render, render_bare, render_sign_in
from functionz.dashboard.site import API, Site

HTTP_STATUSES = (400, 401, 403, 404, 405, 413)


def respond(error: Exception) -> Response:
    request.environ.pop("functionz.problem", None)  # a view may fail on its way to showing one
    if isinstance(error, errors.FunctionzError):
        status, text = status_of(error), error.explain()
    elif isinstance(error, RequestEntityTooLarge):
        status, text = 413, f"The request is too large: the limit is {request.max_content_length:,} bytes."
    elif isinstance(error, HTTPException):
        status, text = error.code or 500, error.description or error.name
    else:
        logging.getLogger("functionz").error("%s %r failed.", request.method, request.path, exc_info=error)
        status, text = 500, "Something went wrong in the server. Its own log says what."
    if API in request.blueprints or request.path.startswith("/api/"):
        code = {"code": error.code.value} if isinstance(error, errors.FunctionzError) else {}
        response = reply({"error": text, **code}, status, masked=_is_readable(status))
    elif resending.came_from_a_page() and any(field.label for field in resending.typed()):
        response = _keeping_the_text(error, status, text)
    elif status == 401:
        response = render_sign_in()
    elif _is_readable(status) and not (status == 403 and isinstance(error, HTTPException)):
        response = render("failure", status=status, code=status, failure=_told(error, text))
    else:  # with the library or the stylesheet out of reach
        response = Response(f"{text}\n", status, mimetype="text/plain")
    if isinstance(error, HTTPException):
        response.headers.extend(item for item in error.get_headers() if item[0] != "Content-Type")
    return response


def _keeping_the_text(error: Exception, status: int, text: str) -> Response:
    """For a form whose own page cannot be shown again."""
    form = {
        "fields": resending.typed(),
        "files": [name for name, file in request.files.items() if file.filename],
    }
    if isinstance(error, StaleForm):
        text = "The page was out of date. Check that this is what you meant to send."
    elif isinstance(error, (Unauthorized, Forbidden)) or not _is_readable(status):
        tried = "_token" in request.form
        return render_bare(
            "resend_bare", status, code=status, text=text, tried=tried, seals=resending.seals(str), **form
        )
    return render("resend", status, failure=_told(error, text), **form)


def _told(error: Exception, text: str) -> Exception | str:
    return error if isinstance(error, errors.FunctionzError) else text


def _is_readable(status: int) -> bool:
    """Whether there is a library to mask with. A stranger learns nothing of it, not even from a mask."""
    try:
        Site.current().door.check_place(request)
        Site.current().host.masker()
    except (errors.StorageError, HTTPException):
        return False
    return status != 401

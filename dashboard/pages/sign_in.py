"""Trading the owner's token for a cookie, and ending that sign-in."""

from __future__ import annotations

import re
from urllib.parse import quote, urlencode

from flask import Blueprint, Response, after_this_request, make_response, redirect, request
from werkzeug.exceptions import Unauthorized

from functionz.dashboard.guards import resending
from functionz.dashboard.guards.visitors import Visitor
from functionz.dashboard.showing.rendering import link, render_sign_in
from functionz.dashboard.site import PAGES, Site

routes = Blueprint("sign_in", __name__)

_FORM_BYTES = 10_000


def admit() -> Response | None:
    """Runs before every route. `None` lets the request through."""
    door = Site.current().door
    by_link = request.method == "GET" and "token" in request.args and PAGES in request.blueprints
    if door.authorize is not None or not (by_link or request.endpoint == f"{PAGES}.sign_in.enter"):
        try:
            door.check(request)
        except Unauthorized:
            if not (resending.came_from_a_page() and door.is_token(request.form.get("_token", "").strip())):
                raise
            _enter_with_the_form()
        return None
    door.check_place(request)
    if (request.content_length or 0) > _FORM_BYTES:
        return render_sign_in(refused=True)
    request.max_content_length = _FORM_BYTES
    if not door.is_token(request.values.get("token", "").strip()):
        return render_sign_in(refused=True)
    # The token does not stay in the address bar.
    rest = urlencode({key: value for key, value in request.args.items() if key != "token"})
    target = quote(request.script_root + request.path) + (f"?{rest}" if rest else "")
    response = make_response(redirect(target if by_link else _local(request.form.get("next", "")), 303))
    door.sign_in(request, response)
    return response


@routes.post("/sign-in")
def enter() -> Response:
    """Reached only where the app has its own check: otherwise `admit` has answered."""
    return make_response(redirect(link("library.show"), 303))


@routes.post("/sign-out")
def leave() -> Response:
    response = make_response(redirect(link("library.show"), 303))
    Site.current().door.sign_out(request, response)
    return response


def _enter_with_the_form() -> None:
    """A form that was refused for want of a sign-in has come again with the token, and goes through."""
    Visitor().enter(request)

    @after_this_request
    def signed_in(response: Response) -> Response:
        Site.current().door.sign_in(request, response)
        return response


def _local(target: str) -> str:
    home = link("library.show")
    return quote(target) if target.startswith(home) and re.fullmatch(r"(/[\w .@-]+)+/?", target) else home

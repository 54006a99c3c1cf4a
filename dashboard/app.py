"""The dashboard and the REST API as a Flask app, or as part of yours."""

from __future__ import annotations

import re
from collections.abc import Iterable

from flask import Blueprint, Flask, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from functionz.core.errors import ConfigError, StorageError
from functionz.dashboard.api import functions as function_routes, results as result_routes, runs as run_routes
from functionz.dashboard.guards import access, failures, resending
from functionz.dashboard.guards.double_clicks import Repeats
from functionz.dashboard.pages import (
    acting,
    answers,
    archiving,
    ask,
    chat,
    editing,
    function,
    graph,
    library,
    overview,
    results,
    routines,
    runs,
    secrets,
    sign_in,
    uploads,
)
from functionz.dashboard.runs.launching import Launcher
from functionz.dashboard.site import API, EXTENSION, PAGES, Site
from functionz.library import Functionz, default_library

_API_PREFIX = "/api"
_API_ROUTES = (function_routes.routes, run_routes.routes, result_routes.routes)
_PAGE_ROUTES = [
    *(
        page.routes
        for page in (library, function, editing, archiving, graph, runs, overview, secrets, sign_in)
    ),
    *(page.routes for page in (ask, answers, chat, acting, uploads, results, routines)),
]


def create_app(
    dashboard_route: str = "/dashboard",
    *,
    library: Functionz | None = None,
    token: str | None = None,
    authorize: access.Authorize | None = None,
    hosts: Iterable[str] = (),
) -> Flask:
    """A new Flask app with the pages under `dashboard_route` and REST under /api. See `use_blueprints`."""
    app = Flask(__name__, static_folder=None)
    use_blueprints(app, dashboard_route, library=library, token=token, authorize=authorize, hosts=hosts)
    app.register_error_handler(404, _unrouted)
    app.register_error_handler(405, _unrouted)
    return app


def use_blueprints(
    app: Flask,
    dashboard_route: str = "/dashboard",
    *,
    library: Functionz | None = None,
    token: str | None = None,
    authorize: access.Authorize | None = None,
    hosts: Iterable[str] = (),
) -> None:
    """Mount the pages and REST in `app`, whose own routes, templates and settings stay as they are.

    Args:
        library: By default, the default library.
        token: By default FUNCTIONZ_TOKEN, or else one that is made once and kept in FUNCTIONZ_HOME.
        authorize: Your own check, in place of the token: gets the request, and says whether to serve it.
        hosts: Names that the server is reached by, beyond loopback and FUNCTIONZ_HOSTS.
    """
    route = f"/{dashboard_route.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w.~-]+)*", route) or f"{route}/".startswith(f"{_API_PREFIX}/"):
        raise ConfigError(f"The dashboard cannot live at {dashboard_route!r}.", hint="Try /dashboard.")
    if EXTENSION in app.extensions:
        raise ConfigError(
            "This app has the dashboard already.", hint="create_app calls use_blueprints itself."
        )
    library = library or default_library()
    door = access.Door.of(library.host, token, authorize, hosts)
    app.extensions[EXTENSION] = Site(library, door, Launcher(library), route)
    pages = Blueprint(PAGES, __name__, static_folder="static", static_url_path="/assets")
    app.register_blueprint(Repeats().guard(_guarded(pages, _PAGE_ROUTES)), url_prefix=route or None)
    api = _guarded(Blueprint(API, __name__), _API_ROUTES)
    api.before_request(_keep_body)
    app.register_blueprint(api, url_prefix=_API_PREFIX)


def _keep_body() -> None:
    """`curl -d` labels its JSON as a form, and a look at a form's fields would use the body up."""
    if request.mimetype == "application/x-www-form-urlencoded":
        request.get_data()


def _guarded(root: Blueprint, parts: Iterable[Blueprint]) -> Blueprint:
    for part in parts:
        root.register_blueprint(part)
    root.before_request(sign_in.admit)
    root.before_request(resending.unseal)
    root.after_request(access.harden)
    root.register_error_handler(Exception, failures.respond)
    for status in failures.HTTP_STATUSES:  # or the host app's handler for that status would come first
        root.register_error_handler(status, failures.respond)
    return root


def _unrouted(error: HTTPException) -> ResponseReturnValue:
    site = Site.current()
    if request.path == "/" and error.code == 404:  # not a route, so that the user's own "/" can be one
        return redirect(f"{request.script_root}{site.route}/")
    try:
        site.door.check(request)
    except (HTTPException, StorageError) as refusal:
        return access.harden(failures.respond(refusal))
    return access.harden(failures.respond(error))

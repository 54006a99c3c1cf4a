"""Templates. They have an environment of their own, which escapes and masks everything that they print."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import jinja2
from flask import Response, request, url_for
from markupsafe import Markup, escape

from functionz.core.errors import FunctionzError
from functionz.dashboard.guards import resending
from functionz.dashboard.guards.access import POLICY, UPLOAD_BYTES
from functionz.dashboard.guards.double_clicks import once
from functionz.dashboard.guards.statuses import status_of
from functionz.dashboard.showing import display
from functionz.dashboard.showing.markdown import markdown
from functionz.dashboard.showing.troubles import Trouble
from functionz.dashboard.site import API, PAGES, Site, masked_rows


def link(endpoint: str, /, **values: Any) -> str:
    """The address of a page, such as `link("function.show", name="area")`."""
    return url_for(f"{PAGES}.{endpoint}", **values)


def render(template: str, /, status: int = 200, **context: Any) -> Response:
    problem: FunctionzError | None = request.environ.get("functionz.problem")
    site, context = Site.current(), {name: masked_rows(value) for name, value in context.items()}
    door, has_queue = site.door, not site.host.database.is_sqlite
    context["seals"] = resending.seals(display.shown)
    text = (
        _environment()
        .get_template(f"{template}.html")
        .render(request=request, door=door, has_queue=has_queue, problem=problem, **context)
    )
    return Response(text, status_of(problem) if problem else status, mimetype="text/html")


def render_sign_in(*, refused: bool = False) -> Response:
    # Only the form itself: any other body may be too large, and has not been read.
    target = ("form" in vars(request) and request.form.get("next")) or request.script_root + request.path
    return render_bare("sign_in", 401, target=target, refused=refused)


def render_bare(template: str, status: int, /, **context: Any) -> Response:
    """A page that reads nothing of the library. It has its own style: the stylesheet needs the token."""
    style = _static("sign_in.css").decode()
    text = _environment(masked=False).get_template(f"{template}.html").render(style=Markup(style), **context)
    response = Response(text, status, mimetype="text/html")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = POLICY.replace("style-src 'self'", f"style-src 'sha256-{digest}'")
    response.headers["Content-Security-Policy"] = policy.replace("img-src 'self'", "img-src data:")
    return response


@contextmanager
def keeping_the_form() -> Iterator[None]:
    """If what the user sent is refused, the view goes on, and its page shows why above what they typed."""
    try:
        yield
    except FunctionzError as error:
        request.environ["functionz.problem"] = error


@jinja2.pass_context  # or Jinja would apply it to constants once, when it compiles them
def _as_text(_: object, value: Any) -> Any:
    if value is None:
        return ""
    return display.shown(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _here(**changes: Any) -> Markup:
    """This page's address with a changed query. `None` takes a part out."""
    query = {key: value for key, value in {**request.args, **changes}.items() if value not in (None, "")}
    return escape(f"?{urlencode(query)}")


def _static(name: str) -> bytes:
    return files("functionz.dashboard").joinpath("static", name).read_bytes()


@cache
def _fingerprint(name: str) -> str:
    return hashlib.sha256(_static(name)).hexdigest()[:10]


@cache
def _environment(*, masked: bool = True) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("functionz.dashboard"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text if masked else None,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(display.FILTERS, trouble=Trouble.of, markdown=markdown)
    environment.globals.update(
        link=lambda endpoint, **values: escape(link(endpoint, **values)),
        api=lambda endpoint, **values: escape(url_for(f"{API}.{endpoint}", **values)),
        asset=lambda name: escape(link("static", filename=name, v=_fingerprint(name))),
        here=_here,
        once=once,
        upload_bytes=UPLOAD_BYTES,
    )
    return environment

"""JSON in and out."""

from __future__ import annotations

import json
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode

from flask import Response, request

from functionz.core.errors import InputError
from functionz.core.schemas import objections
from functionz.core.values import encode, plain
from functionz.dashboard.site import masked_rows, masker


@cache
def contract() -> dict[str, Any]:
    """The OpenAPI document."""
    import yaml

    from functionz import __version__

    document: dict[str, Any] = yaml.safe_load(files(__package__).joinpath("openapi.yml").read_text("utf-8"))
    document["info"]["version"] = __version__
    return document


def body(schema: str) -> dict[str, Any]:
    """The request's JSON, which fits the contract's schema of this name. No body is an empty object."""
    raw = request.get_data()
    try:
        data = json.loads(raw) if raw.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not valid JSON: {error}.") from error
    encode(data)  # refuses what is nested too deeply
    return fitting(data, schema)


def fitting(data: Any, schema: str) -> dict[str, Any]:
    if problems := objections(data, contract()["components"]["schemas"][schema]):
        raise InputError(f"The body is wrong: {'; '.join(problems)}.")
    return dict(data)


def reply(data: Any, status: int = 200, *, masked: bool = True) -> Response:
    # Not `jsonify`, which the host app can configure, and which sorts keys.
    text = json.dumps(plain(masker()(data) if masked else data), allow_nan=False)
    return Response(text + "\n", status, mimetype="application/json")


def page(items: list[Any], following: dict[str, Any] | None) -> Response:
    """A bare list, as BabyAGI's are. `following` is what changes in the query for the next page, if any."""
    response = reply(masked_rows(items))
    if following is not None:
        query = urlencode({**request.args, **following})
        response.headers["Link"] = f'<{quote(request.script_root + request.path)}?{query}>; rel="next"'
    return response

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

LARGEST_PAGE = 10_000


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
    return fitting(_parsed(request.get_data(), "The body"), schema)


def body_or_form(schema: str) -> dict[str, Any]:
    """`body`, which may also come as the fields of a multipart form, beside files."""
    if request.mimetype != "multipart/form-data":
        return body(schema)
    known = contract()["components"]["schemas"][schema]["properties"]

    def read(name: str) -> Any:
        match known.get(name, {}).get("type"):
            case "array":
                return request.form.getlist(name)
            case "boolean":
                return request.form[name] != "false"
            case "object":
                return _parsed(request.form[name], name)
        return request.form[name]

    return fitting({name: read(name) for name in request.form if name != "csrf"}, schema)


def _parsed(raw: str | bytes, what: str) -> Any:
    try:
        data = json.loads(raw) if raw.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is not valid JSON: {error}.") from error
    encode(data)  # refuses what is nested too deeply
    return data


def fitting(data: Any, schema: str) -> dict[str, Any]:
    if problems := objections(data, contract()["components"]["schemas"][schema]):
        raise InputError(f"The body is wrong: {'; '.join(problems)}.")
    return dict(data)


def reply(data: Any, status: int = 200, *, masked: bool = True) -> Response:
    # Not `jsonify`, which the host app can configure, and which sorts keys.
    text = json.dumps(plain(masker()(data) if masked else data), allow_nan=False)
    return Response(text + "\n", status, mimetype="application/json")


def page(items: list[Any], following: dict[str, Any] | None) -> Response:
    """Records, runs or calls as a bare list, as BabyAGI's are."""
    return linked(reply(masked_rows(items)), following)


def linked(response: Response, following: dict[str, Any] | None) -> Response:
    """`following` is what changes in the query for the next page, if there is one."""
    if following is not None:
        query = urlencode({**request.args, **following})
        response.headers["Link"] = f'<{quote(request.script_root + request.path)}?{query}>; rel="next"'
    return response

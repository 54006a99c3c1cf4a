"""REST for records: BabyAGI's routes, and create, archive and search."""

from __future__ import annotations

from typing import Any

from flask import Blueprint, Response, request, url_for

from functionz.core.errors import InputError
from functionz.core.records import Record
from functionz.dashboard.api.messages import body, contract, page, reply
from functionz.dashboard.functions import finding, saving
from functionz.dashboard.inputs import queries
from functionz.dashboard.site import Site, masked_rows
from functionz.registry.shapes import function_shape, version_shape
from functionz.storage.shelves import Portion, Sorting

routes: Blueprint = Blueprint("functions", __name__)

_PAGE, _LARGEST_PAGE = 1000, 10_000


@routes.get("/openapi.json")
def openapi() -> Response:
    return reply({**contract(), "servers": [{"url": f"{request.script_root}/api"}]}, masked=False)


@routes.get("/functions")
def listed() -> Response:
    site, shelf = Site.current(), finding.asked_shelf(Portion.ALL)
    limit, offset = queries.number("limit", _PAGE, 1, _LARGEST_PAGE), queries.number("offset", 0)
    records = site.shelves.load(finding.browse(site, shelf, Sorting.NAME, limit, offset))
    total = finding.count(site, shelf)
    following = {"offset": offset + limit} if offset + limit < total else None
    response = page(list(map(_shape, records)), following)
    response.headers["X-Total-Count"] = str(total)
    return response


@routes.post("/functions")
def create() -> Response:
    given = body("NewFunction")
    name, code = given.pop("name"), given.pop("code")
    record = saving.create(Site.current().library, name, code, saving.CLIENT, **given)
    response = reply(masked_rows([_shape(record)])[0], 201)
    response.headers["Location"] = url_for(".one", name=record.name)
    return response


@routes.get("/search")
def search() -> Response:
    if (query := queries.text("q")) is None:
        raise InputError("There is nothing to search for.", hint="Give it as ?q=TEXT.")
    site, limit = Site.current(), queries.number("limit", 10, 1, 100)
    scores = finding.search(site, finding.asked_shelf(Portion.ALL), query, limit, rerank=True)
    return reply(
        [
            {"name": record.name, "description": record.description, "score": scores[record.ref]}
            for record in masked_rows(site.shelves.load(list(scores)))
        ]
    )


@routes.get("/function/<name>")
def one(name: str) -> Response:
    return reply(_shape(Site.current().host.registry.get(name)))


@routes.put("/function/<name>")
def revise(name: str) -> Response:
    given = body("Revision")
    code, parent = given.pop("code", None), given.pop("version", None)
    return reply(_shape(saving.revise(Site.current().library, name, code, saving.CLIENT, parent, **given)))


@routes.delete("/function/<name>")
def archive(name: str) -> Response:
    Site.current().library.archive_function(name, force=queries.text("force") in ("true", "1"))
    return reply({"status": "success"})


@routes.post("/function/<name>/restore")
def restore(name: str) -> Response:
    Site.current().library.restore_function(name)
    return reply({"status": "success"})


@routes.get("/function/<name>/versions")
def versions(name: str) -> Response:
    return reply(list(map(version_shape, Site.current().host.registry.versions(name))))


@routes.post("/function/<name>/activate/<int:version>")
def activate(name: str, version: int) -> Response:
    Site.current().library.activate_function_version(name, version)
    return reply({"status": "success"})


@routes.get("/triggers/<name>")
def triggers(name: str) -> Response:
    return reply(list(Site.current().host.registry.get(name).triggers))


def _shape(record: Record) -> dict[str, Any]:
    ours = {"kind": record.kind, "evidence": record.evidence, "tags": record.tags, "builtin": record.builtin}
    return {**function_shape(record), **ours, "parameters": record.definition.parameters}

"""REST for taking a run's result away: as rows, as a download, and as the files that it wrote."""

from __future__ import annotations

from flask import Blueprint, Response, url_for

from functionz.core.errors import InputError
from functionz.dashboard.api.messages import LARGEST_PAGE, linked, reply
from functionz.dashboard.guards.visitors import for_run_tokens
from functionz.dashboard.inputs import queries
from functionz.dashboard.results import downloads
from functionz.dashboard.results.paging import RowOrder
from functionz.dashboard.results.parts import files_of, logged

routes: Blueprint = Blueprint("results", __name__)


@routes.get("/runs/<run_id>/rows")
@for_run_tokens
def rows(run_id: str) -> Response:
    limit, offset = queries.number("limit", 1000, 1, LARGEST_PAGE), queries.number("offset", 0)
    result, part = downloads.asked_part(run_id)
    if part.rows is None:
        tables = [one.title for one in result.parts if one.title and one.rows is not None]
        hint = f"Give part as one of: {', '.join(tables)}." if tables else ""
        raise InputError("The result is not a table.", hint=hint)
    end, ordered = offset + limit, RowOrder.asked().applied(part.rows)
    response = linked(reply(ordered[offset:end]), {"offset": end} if end < len(ordered) else None)
    response.headers["X-Total-Count"] = len(ordered)
    return response


@routes.get("/runs/<run_id>/download")
@for_run_tokens
def download(run_id: str) -> Response:
    return downloads.result_as(run_id, queries.text("format") or "json")


@routes.get("/runs/<run_id>/files")
@for_run_tokens
def files(run_id: str) -> Response:
    return reply(
        [
            {"name": one.name, "size": one.size, "url": url_for(".file", run_id=run_id, number=one.number)}
            for one in files_of(logged(run_id)).values()
        ]
    )


@routes.get("/runs/<run_id>/files/<int:number>")
@for_run_tokens
def file(run_id: str, number: int) -> Response:
    return downloads.file_of(run_id, number)

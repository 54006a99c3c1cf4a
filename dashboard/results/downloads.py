"""Results and files as responses that a browser saves, and can never run."""

from __future__ import annotations

import io
import json
import tempfile
from pathlib import Path

from flask import Response, request, send_file

from functionz.core.errors import InputError, NotFound
from functionz.dashboard.results.paging import RowOrder
from functionz.dashboard.results.parts import PICTURES, ResultPart, RunResult, files_of, logged, span_at
from functionz.dashboard.site import masker
from functionz.files.saving import save_value

FORMATS = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "txt": "text/plain",
    "bin": "application/octet-stream",
}
# Should a browser open one after all, it gets an origin of its own and no script.
_INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def asked_part(run_id: str) -> tuple[RunResult, ResultPart]:
    """That which the query's `step` and `part` name. By default, all of the run's own result."""
    result = RunResult.at(logged(run_id), request.args.get("step", ""))
    return result, result.part(request.args.get("part"))


def result_as(run_id: str, suffix: str) -> Response:
    """As `--out` would write it, in the order that the query asks for."""
    if suffix not in FORMATS:
        raise InputError(f"A result comes as {', '.join(FORMATS)}.")
    (result, part), order = asked_part(run_id), RowOrder.asked()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"result.{suffix}")
        save_value(order.applied(part.rows) if order.column and part.rows else part.value, path)
        content = path.read_bytes()
    stem = "-".join(filter(None, (result.name, part.title)))[:100]
    name = "".join(letter if letter.isalnum() or letter in "-_ " else "_" for letter in stem)
    return _saved(io.BytesIO(content), f"{name}.{suffix}", FORMATS[suffix])


def step_of(run_id: str) -> Response:
    """All that the log has of the step that the query names, such as a prompt that a page cuts short."""
    span = span_at(logged(run_id), request.args.get("step", ""))
    text = json.dumps(masker()(span.to_dict()), indent=2)
    return _saved(io.BytesIO(text.encode()), "step.json", FORMATS["json"])


def file_of(run_id: str, number: int) -> Response:
    files = list(files_of(logged(run_id)).values())
    if number >= len(files):
        raise NotFound(f"That run has no file {number}.")
    return kept_file(files[number].path)


def kept_file(path: Path) -> Response:
    """Only a picture gets its own type. As a script or a stylesheet, a file would pass for one of ours."""
    if not path.is_file():
        raise NotFound(f"{path.name} is not here: it was deleted, or a worker on another machine wrote it.")
    return _saved(path, path.name, PICTURES.get(path.suffix.lower(), FORMATS["bin"]))


def _saved(content: Path | io.BytesIO, name: str, mimetype: str) -> Response:
    response = send_file(content, mimetype, as_attachment=True, download_name=name, conditional=False)
    response.headers["Content-Security-Policy"] = _INERT
    response.headers["Cache-Control"] = "no-store"
    return response

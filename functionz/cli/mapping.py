"""`functionz map`."""

import json
import sys
import time
from contextlib import closing
from typing import Annotated

import typer

from functionz.cli import console
from functionz.cli.browsing import Reference
from functionz.cli.progress import ProgressView
from functionz.core import limits
from functionz.core.events import Event
from functionz.core.text import decode, read_text
from functionz.core.values import plain
from functionz.library.mapping import MOST_AT_ONCE, numbered_lines, parse_input


def map_inputs(
    name: Reference,
    inputs: Annotated[
        str,
        typer.Argument(help="A JSONL file, or - for stdin. A line is what `run --args` takes, or one value."),
    ],
    queue: Annotated[bool, typer.Option("--queue", help="Spread the rows over the workers.")] = False,
    concurrency: Annotated[
        int,
        typer.Option(
            "--concurrency", "-c", metavar="N", min=1, max=MOST_AT_ONCE, help="Rows at a time, here."
        ),
    ] = 4,
    timeout: Annotated[float | None, typer.Option(metavar="S", min=0.001, help="For each row.")] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="The output is JSON lines either way.")] = False,
) -> None:
    """Run a record on each line of a JSONL file. Prints a JSON line each, in order; exits 1 if any failed.

    functionz map area radii.jsonl > areas.jsonl
    """
    library, lines, failed = console.library(), numbered_lines(_text(inputs)), 0
    rows = library.map(
        name, map(parse_input, lines.values()), queue=queue, concurrency=concurrency, timeout=timeout
    )
    bar = not quiet and not sys.stdout.isatty()  # it would be drawn over the rows
    with closing(rows), ProgressView(quiet=not bar) as view:
        if queue:
            library.queue.warn_if_unmanned(view)
        for done, (number, row) in enumerate(zip(lines, rows, strict=True), 1):
            failed += row.error is not None
            if row.error is None:
                outcome = {"result": plain(row.result)}
            else:
                outcome = {"error": row.error.explain(), "code": row.error.code.value}
            print(json.dumps({"line": number, **outcome, "run_id": row.run_id}), flush=True)
            progress = {"task": name, "done": done, "total": len(lines), "unit": "rows"}
            view(Event("progress", "", "", name, time.time(), progress))
    if failed or not quiet:
        console.say(f"{console.counted(len(lines), 'row')}: {len(lines) - failed:,} ok, {failed:,} failed.")
    if failed:
        raise typer.Exit(1)


def _text(path: str) -> str:
    if path != "-":
        return read_text(path, limits.DATA_FILE_BYTES)
    data = sys.stdin.buffer.read(limits.DATA_FILE_BYTES + 1)
    limits.check("The input", len(data), limits.DATA_FILE_BYTES, "bytes")
    return decode(data, "The input")

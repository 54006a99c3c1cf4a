"""`functionz map`."""

import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from functionz.builder.accounts import Account
from functionz.cli import console, lending
from functionz.cli.browsing import Reference
from functionz.cli.destination import Destination, ForceFlag, OutFlag
from functionz.cli.progress import ProgressView
from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.events import Event
from functionz.core.records import Record
from functionz.core.text import decode, read_text
from functionz.core.values import plain
from functionz.library.file_calls import could_take_a_file
from functionz.library.mapping import MOST_AT_ONCE, OnFile, each_file, numbered_lines, parse_input

_SNIFFED_BYTES = 2**20


def map_inputs(
    name: Reference,
    inputs: Annotated[
        list[str],
        typer.Argument(
            help="Files, folders or globs. Or one JSONL file, or - for stdin, where a line is what"
            " `run --args` takes, or one value."
        ),
    ],
    args: lending.ArgsFlag = None,
    file: lending.FileFlag = None,
    into: lending.IntoFlag = None,
    out: OutFlag = None,
    force: ForceFlag = False,
    strict: lending.StrictFlag = False,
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
    """Run a function on each file, or each line of JSONL. Prints a JSON line each; exits 1 if any failed.

    functionz map revenue_by_region "exports/*.csv" --out revenue.xlsx

    functionz map area radii.jsonl > areas.jsonl
    """
    library = console.library()
    record = library.host.registry.get(name)
    calls: dict[Any, Any]
    if into or args or file or not _is_lines(inputs, record):
        call = lending.standing(record, args, file, per_file=True, into=into)
        key, calls = (
            "file",
            {label: OnFile(call, place, strict) for label, place in each_file(inputs).items()},
        )
        read = lending.paths([*(item.file for item in calls.values()), *call.lent])
    else:
        lines = numbered_lines(_text(inputs[0]))
        key, calls, read = "line", {number: parse_input(line) for number, line in lines.items()}, inputs
    destination = None if out is None else Destination.of(out, read, force=force)
    unit, failed, gathered = "file" if key == "file" else "row", 0, dict[Any, Any]()
    rows = library.map(name, calls.values(), queue=queue, concurrency=concurrency, timeout=timeout)
    bar = not quiet and not sys.stdout.isatty()  # it would be drawn over the rows
    with closing(rows), ProgressView(quiet=not bar) as view:
        if queue:
            library.queue.warn_if_unmanned(view)
        for done, (label, row) in enumerate(zip(calls, rows, strict=True), 1):
            events = library.host.runs.remarks(row.run_id).values() if row.run_id else ()
            said = Account.of(events).summary()
            failed += row.error is not None
            if row.error is None:
                outcome = {"result": plain(row.result)}
            else:
                outcome = {"error": row.error.explain(), "code": row.error.code.value}
            outcome |= {heading: lines for heading, lines in said.items() if lines}
            print(json.dumps({key: label, **outcome, "run_id": row.run_id}), flush=True)
            if destination and row.error is None:
                gathered[label] = row.result, said["files"]
            progress = {"task": name, "done": done, "total": len(calls), "unit": f"{unit}s"}
            view(Event("progress", "", "", name, time.time(), progress))
    if failed or not quiet:
        console.say(f"{console.counted(len(calls), unit)}: {len(calls) - failed:,} ok, {failed:,} failed.")
    if destination and gathered:
        destination.gather(key, gathered, record.name)
    if failed:
        raise typer.Exit(1)


def _is_lines(inputs: Sequence[str], record: Record) -> bool:
    """Whether the input is one JSONL file: by its suffix, its first line, or what the function takes."""
    from functionz.files.formats.finding import is_glob

    path = Path(inputs[0])
    if len(inputs) > 1 or is_glob(path) or os.path.isdir(path) or "::" in inputs[0]:  # noqa: PTH112
        return False
    if inputs[0] == "-" or path.suffix.lower() in (".jsonl", ".ndjson") or not os.path.isfile(path):  # noqa: PTH113
        return True
    if not could_take_a_file(record.definition.parameters):
        return True
    try:
        with path.open("rb") as file:
            lines = numbered_lines(decode(file.read(_SNIFFED_BYTES), str(path)))
    except (OSError, InputError):
        return False
    return not isinstance(parse_input(next(iter(lines.values()), "null")), InputError)


def _text(path: str) -> str:
    if path != "-":
        return read_text(path, limits.DATA_FILE_BYTES)
    data = sys.stdin.buffer.read(limits.DATA_FILE_BYTES + 1)
    limits.check("The input", len(data), limits.DATA_FILE_BYTES, "bytes")
    return decode(data, "The input")

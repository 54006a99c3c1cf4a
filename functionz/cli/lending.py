"""`--file`: what it names, what has to be lent to read that, and which parameter gets it."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from functionz.cli import console
from functionz.core import limits
from functionz.core.arguments import with_files
from functionz.core.errors import InputError
from functionz.core.grants import Grants
from functionz.core.term import Args

if TYPE_CHECKING:
    from functionz.core.records import Record
    from functionz.library.file_calls import StandingCall

ArgsFlag = Annotated[
    str | None, typer.Option(metavar="JSON", help="Arguments: an object by name, or a list in order.")
]
IntoFlag = Annotated[
    str | None, typer.Option(metavar="PARAMETER", help="The one that gets each file, if there are several.")
]
StrictFlag = Annotated[
    bool, typer.Option("--strict", help="Stop at any change in the data, and not only warn.")
]
FileFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--file", "-f", metavar="PATH", help="A file, folder or quoted glob to read. - is standard input."
    ),
]


def locations(given: Sequence[str] | None, text: str | None) -> list[str]:
    """`given`, with a file in place of `-`. That one is kept, since a correction reads it again."""
    piped = [item for item in given or () if item.partition("::")[0] == "-"]
    if piped and text == "-":
        raise typer.BadParameter("standard input cannot be both TEXT and a file.", param_hint="--file")
    kept = str(_kept_input()) if piped else ""
    return [kept + item[1:] if item in piped else item for item in given or ()]


def paths(locations: Sequence[str]) -> list[str]:
    """Without their options."""
    if not locations:  # a call with no file does not load the readers
        return []
    from functionz.files import split_options

    return [os.path.expanduser(split_options(item)[0]) for item in locations]  # noqa: PTH111


def read_grants(locations: Sequence[str]) -> Grants:
    if not locations:
        return Grants()
    from functionz.files.formats import lent_grants

    return lent_grants(paths(locations))


def standing(
    record: Record, args: str | None, files: Sequence[str] | None, *, per_file: bool, into: str | None
) -> StandingCall:
    """`--args`, `--file` and `--into` as a call that is made many times."""
    from functionz.library.file_calls import as_built, standing_call

    built, lent = as_built(console.library().host, record), locations(files, None)
    parameters = record.definition.parameters
    wanted = built.file_parameters if built and built.lent else parameters.get("required", [])
    # Unless told otherwise, the first is left for the file that changes.
    fixed = wanted[1:] if per_file and not into else [name for name in wanted if name != into]
    given = with_files(parsed_args(args), {**parameters, "required": fixed}, lent)
    return standing_call(record, built, given, lent, per_file=per_file, into=into, own_defaults=bool(args))


def parsed_args(args: str | None) -> Args:
    given = {} if args is None else console.parse_json(args, "--args")
    if not isinstance(given, (dict, list)):
        raise InputError(
            "--args must be a JSON object or list.", hint="For example: --args '{\"radius\": 2}'"
        )
    return Args(kwargs=given) if isinstance(given, dict) else Args(tuple(given))


def _kept_input() -> Path:
    from functionz.files.kept import INPUTS, Arriving

    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("--file - reads standard input, but nothing is piped to it.")
    size = 0
    with closing(Arriving(console.library().host.settings.home / INPUTS, "stdin")) as file:
        while piece := sys.stdin.buffer.read(2**20):
            size += len(piece)
            limits.check("Standard input", size, limits.DATA_FILE_BYTES, "bytes or more")
            file.write(piece)
        return file.finish()

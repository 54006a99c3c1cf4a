"""`functionz run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from functionz.cli import console
from functionz.cli.progress import ProgressView
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.run import Budget
from functionz.core.schemas import conform
from functionz.core.term import Args, Term
from functionz.errors import InputError
from functionz.registry.execution import Allowance
from functionz.tables import split_options


def run(
    name: Annotated[str, typer.Argument(help="A stored record, or NAME@3 for one version.")],
    text: Annotated[str | None, typer.Argument(help="Its input, or its first argument.")] = None,
    args: Annotated[
        str | None, typer.Option(metavar="JSON", help="Arguments: an object by name, or a list in order.")
    ] = None,
    file: Annotated[list[Path] | None, typer.Option(help="Let it read this file, in this run only.")] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="S", min=0.001, help="Stop after this long.")
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Run a stored function, skill or agent.

    functionz run area --args '{"radius": 2}'

    functionz run slugify "Hello, world"
    """
    library = console.library()
    term = library.host.resolve(name)
    with ProgressView() as view:
        ctx = Context(
            library,
            budget=Budget(seconds=timeout),
            confirm=console.confirm,
            grants={"read": [split_options(path)[0] for path in file or ()]},
            sinks=[view],
            environment=[Allowance(timeout)],
            trace=False,
        )
        value = block(ctx.call(term, term.accept(arguments_for(term, text, args))))
    if as_json:
        console.result_json({"result": value, "run_id": ctx.run_id})
    else:
        console.result(value)


def arguments_for(term: Term, text: str | None, args: str | None) -> Args:
    """A command line's TEXT and `--args` as a call. TEXT takes the type of the first parameter."""
    schemas = term.signature().parameters.get("properties", {})
    first: tuple[Any, ...] = () if text is None else (conform(text, next(iter(schemas.values()), None)),)
    given = {} if args is None else console.parse_json(args, "--args")
    if not isinstance(given, (dict, list)):
        raise InputError(
            "--args must be a JSON object or list.", hint="For example: --args '{\"radius\": 2}'"
        )
    return Args(first, given) if isinstance(given, dict) else Args((*first, *given))

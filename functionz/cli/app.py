"""The `functionz` command: which commands there are, the flags that they share, and how they end."""

from __future__ import annotations

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from functionz import __version__
from functionz.cli import console
from functionz.core.errors import FunctionzError
from functionz.core.text import printable

# Help heading -> command -> `module:attribute`. An attribute is a function, or a dict of them for a
# family of subcommands with its help under "". Only the command that is run gets imported.
COMMANDS: dict[str, dict[str, str]] = {
    "Do a chore": {
        "ask": "ask:ask",
        "right": "feedback:right",
        "wrong": "feedback:wrong",
        "fix": "feedback:fix",
        "accept": "feedback:accept",
        "adapt": "feedback:adapt",
        "routine": "routines:routine",
        "run": "run:run",
        "serve": "serve:serve",
        "mcp": "ecosystem:mcp",
    },
    "Find functions": {
        "list": "browsing:list_records",
        "search": "browsing:search",
        "show": "browsing:show",
        "logs": "logs:logs",
        "stats": "upkeep:stats",
        "judgements": "judgements:judgements",
    },
    "Versions": {
        "diff": "browsing:diff",
        "activate": "versions:activate",
        "archive": "versions:archive",
        "restore": "versions:restore",
        "test": "versions:run_tests",
        "examples": "versions:list_examples",
        "tidy": "upkeep:tidy",
    },
    "Access": {
        "grant": "access:grant",
        "secret": "access:secret",
        "token": "tokens:token",
    },
    "Share": {
        "add": "moving:add",
        "export": "moving:export",
        "import": "moving:import_database",
        "export-skill": "ecosystem:export_skill",
    },
    "Many at once": {
        "map": "mapping:map_inputs",
        "build": "build:build",
        "eval": "evaluate:run_evaluation",
    },
    "Agents": {
        "lint": "lint:lint",
        "connect": "ecosystem:connect",
        "a2a": "ecosystem:a2a",
        "resume": "resume:resume",
        "replay": "resume:replay",
    },
    "Workers": {
        "worker": "team:worker",
        "runs": "team:runs",
        "cancel": "team:cancel",
    },
    "Upkeep": {
        "doctor": "doctor:doctor",
        "backup": "copying:backup",
        "copy": "copying:copy",
    },
}
_MAIN_JOB, *_OTHER_HEADINGS = COMMANDS

_SETTINGS = {
    "home": ("FUNCTIONZ_HOME", "FOLDER", "Where the library and its secret key live."),
    "db": ("FUNCTIONZ_DB", "URL", "The library's database: a SQLite file or a SQLAlchemy URL."),
    "model": ("FUNCTIONZ_MODEL", "NAME", "The model, as provider/name."),
    "base_url": ("FUNCTIONZ_BASE_URL", "URL", "Where that model is served."),
}
_INTERRUPTED = 130


class _Commands(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        """The main job's commands with what they do, and the others by name."""
        from rich import print as show
        from rich.panel import Panel
        from rich.table import Table

        for name, command in self.commands.items():
            command.hidden = name not in COMMANDS[_MAIN_JOB]
        for option in self.params:  # every command lists them
            option.hidden = option.name in _SETTINGS  # type: ignore[attr-defined]
        super().format_help(ctx, formatter)
        others = Table.grid(padding=(0, 2))
        for heading in _OTHER_HEADINGS:
            others.add_row(heading, f"[bold cyan]{'  '.join(COMMANDS[heading])}")
        show(
            Panel(others, title="More, each with a --help of its own", title_align="left", border_style="dim")
        )

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "format_message"):  # a wrong call, which quotes the arguments as they are
                vars(error)["message"] = printable(vars(error)["message"])
            raise


def _version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Describe a chore once, with its files: functionz writes, tests and stores a function for it.

    Next month the same request calls no model, and says so if the data has changed.

    functionz ask "Total revenue by region" --file orders.xlsx --out revenue.xlsx
    """


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """`command` with the flags that every command takes."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        for flag, (variable, _, _) in _SETTINGS.items():
            if (value := options.pop(flag)) is not None:
                console.flags[variable] = value
        if any(value != value for value in options.values()):  # it passes every test of a range
            raise typer.BadParameter("nan is not a number.")
        try:
            command(**options)
        except KeyboardInterrupt:
            console.say("Interrupted. Nothing half-made was stored.")
            raise typer.Exit(_INTERRUPTED) from None

    own = inspect.signature(command, eval_str=True).parameters.values()
    shared = [
        inspect.Parameter(
            flag,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                str | None,
                typer.Option(metavar=metavar, help=f"{text} ({variable})", rich_help_panel="Settings"),
            ],
        )
        for flag, (variable, metavar, text) in _SETTINGS.items()
    ]
    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return run


def build_app(only: Iterable[str] = ()) -> typer.Typer:
    """The command tree, or just the commands in `only` where it names any."""
    app = typer.Typer(
        cls=_Commands,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_with_settings(_root))
    entries = [(heading, *entry) for heading, group in COMMANDS.items() for entry in group.items()]
    for heading, name, place in [entry for entry in entries if entry[1] in only] or entries:
        module, attribute = place.split(":")
        command = getattr(import_module(f"functionz.cli.{module}"), attribute)
        if isinstance(command, dict):
            family = typer.Typer(no_args_is_help=True, help=command[""])
            for member, function in command.items():
                if member:
                    family.command(member)(_with_settings(function))
            app.add_typer(family, name=name, rich_help_panel=heading)
        else:
            app.command(name, rich_help_panel=heading)(_with_settings(command))
    return app


def _shielded(arguments: list[str]) -> list[str]:
    """A request or an answer may start with a minus sign. A space before it keeps it from being a flag."""
    if arguments[:1] not in (["ask"], ["wrong"], ["fix"]):
        return arguments
    return [
        f" {word}" if re.match(r"-[\d.$€£¥( ]", word) and before not in ("-f", "--file") else word
        for before, word in pairwise(["", *arguments])
    ]


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit 0 on success, 1 on a failure that is explained without a traceback, 2 on a wrong call."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        with console.session():
            build_app(only=arguments[:1])(_shielded(arguments), prog_name="functionz")
    except FunctionzError as error:
        console.report(error)
        sys.exit(1)
    except BrokenPipeError:  # as in `functionz list | head`
        sys.exit(1)
    except Exception as error:
        console.report_unexpected(error)
        sys.exit(1)

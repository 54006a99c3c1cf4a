"""What every command shares: its library, and the terminal. Results go to stdout, the rest to stderr."""

from __future__ import annotations

import io
import json
import logging
import os
import select
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from functionz.core.errors import FunctionError, FunctionzError, InputError, explain
from functionz.core.text import printable, shorten
from functionz.core.values import as_text, plain

if TYPE_CHECKING:
    from functionz.core.gate import Decision
    from functionz.core.messages import ToolCall
    from functionz.library import Functionz

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

flags: dict[str, str] = {}
"""Settings given on the command line, by their variable's name."""

_one_question = threading.Lock()
_PATIENCE = 30  # seconds


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


@contextmanager
def session() -> Iterator[None]:
    """One command's use of the terminal. A result that cannot be written is an `OSError` by the end."""
    flags.clear()
    # On Windows a pipe or a file would get the legacy code page, though the console itself shows anything.
    encoding = "utf-8" if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING") else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a locale that lacks a character must not cost the result
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter())
    logging.basicConfig(handlers=[handler])
    usual, warnings.formatwarning = warnings.formatwarning, _warning_text
    try:
        yield
    finally:
        warnings.formatwarning = usual
        _flush()


def _warning_text(message: Warning | str, *_: object, **__: object) -> str:
    return printable(f"Warning: {message}\n")


def _flush() -> None:
    try:
        if sys.stdout is not None and not sys.stdout.closed:
            sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and complain in its own words
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def names(incomplete: str) -> list[str]:
    """For a shell to complete a record's name. It has no place for an error."""
    try:
        return sorted(ref for ref in library().host.registry.store.refs() if ref.startswith(incomplete))
    except FunctionzError:
        return []


def library() -> Functionz:
    """The library that the flags and settings name. It is the default one from here on."""
    from functionz.library import Functionz, default_library, set_default_library

    if flags:
        set_default_library(Functionz(settings=flags))
    return default_library()


def result(value: Any) -> None:
    """Print a result for a person: text as it is, rows as a table on a terminal, anything else as JSON."""
    lines = None
    if isinstance(value, (list, dict)) and sys.stdout is not None and sys.stdout.isatty():
        from shutil import get_terminal_size

        from functionz.cli.tabulating import tabulated

        lines = tabulated(value, get_terminal_size().columns)
    print("\n".join(lines) if lines else printable(as_text(value)))


def remarks(notes: Sequence[str], warnings: Sequence[str], files: Sequence[str]) -> None:
    """What a run has to say beside its value."""
    for heading, lines in (("Note", notes), ("Warning", warnings), ("File", files)):
        for line in lines:
            say(f"{heading}: {line}")


def result_json(data: Any) -> None:
    print(json.dumps(plain(data), indent=2))


def outcome(data: Any, text: str, as_json: bool) -> None:
    """Print what a command did: as `data` for a program, or as `text` for a person."""
    if as_json:
        result_json(data)
    else:
        result(text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Aligned columns on stdout. On a terminal, the last one is cut to fit."""
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console

    cells = [[" ".join(printable(str(cell)).split()) for cell in row] for row in (header, *rows)]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(header) - 1)]
    terminal = Console()
    for number, row in enumerate(cells):
        line = "  ".join([*map(set_cell_size, row, widths), row[-1]]).rstrip()
        if terminal.is_terminal:
            style = "" if number else "bold"
            terminal.print(
                line,
                style=style,
                markup=False,
                emoji=False,
                highlight=False,
                no_wrap=True,
                overflow="ellipsis",
            )
        else:
            print(line)


def code(source: str, language: str = "python", *, stderr: bool = False) -> None:
    """Source code, highlighted on a terminal."""
    stream, text = sys.stderr if stderr else sys.stdout, printable(source).rstrip("\n")
    if not stream.isatty():
        print(text, file=stream)
        return
    from rich.console import Console
    from rich.syntax import Syntax

    Console(file=stream).print(Syntax(text, language, theme="ansi_dark", word_wrap=True))


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def report(error: FunctionzError) -> None:
    """The cause on one line and the remedy on the next."""
    say(f"Error: {shorten(error.message, 2000)}")
    if isinstance(error, FunctionError) and not (error.hint or error.context.get("of_input")):
        say("The traceback is in the log: functionz logs last")
    elif error.hint:
        say(error.hint)


def report_unexpected(error: Exception) -> None:
    """Two lines, and with FUNCTIONZ_DEBUG the traceback before them."""
    debugging = os.environ.get("FUNCTIONZ_DEBUG", "") not in ("", "0")
    if debugging:
        import traceback

        say("".join(traceback.format_exception(error)).rstrip())
    if isinstance(error, OSError) and error.strerror:  # the machine's trouble, such as a full disk
        say(f"Error: {error.strerror}{f': {error.filename}' if error.filename else ''}.")
    else:
        say(f"Unexpected error: {shorten(' '.join(explain(error).split()), 500)}")
    if not debugging:
        say("For the traceback, run it again with FUNCTIONZ_DEBUG=1 in the environment.")


def interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def agrees(question: str) -> bool:
    """Ask yes or no. With no terminal, the answer is no."""
    if not interactive():
        return False
    with _one_question:
        print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")


def objects(question: str) -> bool:
    """Give the user a chance to say no. With no terminal, or one that nobody is at, they do not."""
    if not interactive():
        return False
    with _one_question:
        print(f"{question} [Y/n, yes in {_PATIENCE} s] ", end="", file=sys.stderr, flush=True)
        if not (answer := sys.stdin.readline() if _typed_within(_PATIENCE) else ""):
            say("")
        return answer.strip().lower() not in ("", "y", "yes")


def _typed_within(seconds: float) -> bool:
    if sys.platform == "win32":  # whose `select` takes only sockets
        import msvcrt

        deadline = time.monotonic() + seconds
        while not msvcrt.kbhit() and time.monotonic() < deadline:
            time.sleep(0.05)
        return msvcrt.kbhit()
    return bool(select.select([sys.stdin], [], [], seconds)[0])


def confirm(call: ToolCall, decision: Decision) -> bool:
    """The gate's way to ask the person at the terminal."""
    arguments = f" {as_text(call.arguments)}" if call.arguments else ""
    return agrees(f"{call.name}{arguments}: {decision.reason.rstrip('.')}. Allow it this once?")


def parse_json(text: str, flag: str) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{flag} is not valid JSON: {error}.", hint="Quote it for the shell: '{\"a\": 1}'"
        ) from error

"""`functionz right` and `functionz wrong`."""

from typing import Annotated

import typer

from functionz.builder.request.literals import parse_answer
from functionz.cli import console
from functionz.cli.ask import GrantFlag, MaxCalls, MaxTokens, Quiet, Timeout, confirm, show
from functionz.cli.progress import ProgressView
from functionz.core.run import Budget

Run = Annotated[str | None, typer.Option("--run", metavar="ID", help="Which answer. By default, the latest.")]


def right(run: Run = None, as_json: console.AsJson = False) -> None:
    """Mark an answer right. It becomes an example that every later version has to pass.

    functionz right
    """
    record = console.library().mark_right(run)
    if as_json:
        console.result_json({"function": record.name, "version": record.version, "evidence": record.evidence})
    else:
        console.result(f"{record.name}@{record.version} is {record.evidence}.")


def wrong(
    value: Annotated[str, typer.Argument(help="The right answer: JSON, or plain text.")],
    run: Run = None,
    grant: GrantFlag = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    timeout: Timeout = None,
    quiet: Quiet = False,
    as_json: console.AsJson = False,
) -> None:
    """Give the right value for an answer, and have its function repaired.

    functionz wrong 211.65
    """
    budget = Budget(max_calls, max_tokens, timeout)
    with ProgressView(quiet=quiet) as view:
        answer = console.library().correct(
            run, parse_answer(value), grants=grant, confirm=confirm, budget=budget, on_event=view
        )
    show(answer, quiet=quiet, as_json=as_json)

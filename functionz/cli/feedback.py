"""`functionz right`, `wrong`, `fix`, `accept` and `adapt`."""

from typing import Annotated

import typer

from functionz.builder.correct.feedback import Correct, Fix
from functionz.cli import console
from functionz.cli.ask import GrantFlag, MaxCalls, MaxTokens, Quiet, Timeout, answer_to, show
from functionz.core.grants import Grants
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
    value: Annotated[
        str, typer.Argument(help="The right answer: a number as you would write it, JSON, or text.")
    ],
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
    term, budget = Correct(Grants.of(grant), typed=True), Budget(max_calls, max_tokens, timeout)
    show(answer_to(term, (run, value), budget, quiet), quiet=quiet, as_json=as_json)


def fix(
    text: Annotated[str, typer.Argument(help="What is wrong, in plain words.")],
    run: Run = None,
    grant: GrantFlag = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    timeout: Timeout = None,
    quiet: Quiet = False,
    as_json: console.AsJson = False,
) -> None:
    """Correct an answer in words. Its function gets a new version, and keeps your words as a rule.

    functionz fix "leave out status RFND"
    """
    budget = Budget(max_calls, max_tokens, timeout)
    show(answer_to(Fix(Grants.of(grant)), (run, text), budget, quiet), quiet=quiet, as_json=as_json)


def accept(run: Run = None, as_json: console.AsJson = False) -> None:
    """Say that a reported change in the data is fine, and hear no more of it.

    functionz accept
    """
    records = console.library().accept_data_change(run)
    data = [{"function": record.name, "version": record.version} for record in records]
    names = " and ".join(f"{record.name}@{record.version}" for record in records)
    console.outcome({"accepted": data}, f"Data of this form is now expected too, by {names}.", as_json)


def adapt(
    run: Run = None, grant: GrantFlag = None, quiet: Quiet = False, as_json: console.AsJson = False
) -> None:
    """Have the function rewritten for a reported change in the data.

    functionz adapt
    """
    fix("", run, grant, quiet=quiet, as_json=as_json)

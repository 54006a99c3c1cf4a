"""`functionz ask`."""

import sys
from functools import cache
from typing import Annotated, Any, cast

import typer

from functionz.builder.ask import Ask
from functionz.builder.question import Answer, Effort, Interview, Question
from functionz.builder.request.cases import as_case
from functionz.cli import console, lending
from functionz.cli.destination import Destination, ForceFlag, OutFlag
from functionz.cli.progress import ProgressView
from functionz.cli.queueing import DetachFlag, QueueFlag, on_worker
from functionz.core import limits
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.errors import TooLarge
from functionz.core.gate import Decision
from functionz.core.grants import Grants
from functionz.core.messages import ToolCall
from functionz.core.run import Budget
from functionz.core.term import Term
from functionz.core.text import decode
from functionz.core.values import without_float_noise
from functionz.sandbox.runner import warm_up

EffortFlag = Annotated[
    Effort | None,
    typer.Option(help="quick stops at checked; careful, the default for a hosted model, tries for tested."),
]
GrantFlag = Annotated[
    list[str] | None, typer.Option("--grant", metavar="GRANT", help="Allow, say, host:example.com.")
]
MaxCalls = Annotated[
    int | None,
    typer.Option(metavar="N", min=0, help="At most this many model calls.", rich_help_panel="Budget"),
]
MaxTokens = Annotated[
    int | None,
    typer.Option(metavar="N", min=0, help="No model call after this many tokens.", rich_help_panel="Budget"),
]
Timeout = Annotated[
    float | None, typer.Option(metavar="S", min=0.001, help="Stop after this long.", rich_help_panel="Budget")
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]


def ask(
    text: Annotated[str, typer.Argument(help="What you want, in plain words. - reads it from stdin.")],
    file: lending.FileFlag = None,
    out: OutFlag = None,
    force: ForceFlag = False,
    follows: Annotated[
        bool,
        typer.Option("--continue", "-c", help="Go on from the last request, its files and its function."),
    ] = False,
    strict: lending.StrictFlag = False,
    example: Annotated[
        list[str] | None,
        typer.Option("--example", "-e", metavar="'VALUES => ANSWER'", help="An example that has to pass."),
    ] = None,
    effort: EffortFlag = None,
    review: Annotated[bool, typer.Option("--review", help="Approve new code before it is stored.")] = False,
    grant: GrantFlag = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    timeout: Timeout = None,
    quiet: Quiet = False,
    queue: QueueFlag = False,
    detach: DetachFlag = False,
    as_json: console.AsJson = False,
) -> None:
    """Answer a request with a stored function, or write, test and store a new one.

    functionz ask "Convert 37.5 degrees Celsius to Fahrenheit"

    functionz ask "total revenue by region" --file sales.csv --out revenue.xlsx

    functionz ask "Round 17 up to a multiple of 5" --example "21, 10 => 30"
    """
    if detach and out is not None:
        raise typer.BadParameter("--detach does not wait for a result to save.", param_hint="--out")
    files = lending.locations(file, text)
    destination = None if out is None else Destination.of(out, lending.paths(files), force=force)
    if text == "-":
        most = 4 * limits.REQUEST_CHARS + 4  # four bytes a character, and a byte-order mark
        data = sys.stdin.buffer.read(most + 1)
        if len(data) > most:
            raise TooLarge(f"The request is longer than the limit of {limits.REQUEST_CHARS:,} characters.")
        text = decode(data, "The request")
    question = Question(
        text,
        files,
        [as_case(item) for item in example or ()],
        effort,
        review,
        Grants.of(grant),
        follows=follows,
        strict=strict,
    )
    budget = Budget(max_calls, max_tokens, timeout)
    if queue or detach:
        if follows:
            raise typer.BadParameter("a worker cannot tell which request is yours.", param_hint="--continue")
        if review:
            raise typer.BadParameter("nobody is at a worker to approve the code.", param_hint="--review")
        sent: dict[str, Any] = {"files": question.files, "budget": budget}
        answer, _ = on_worker(Ask(), question, detach=detach, as_json=as_json, quiet=quiet, **sent)
    else:
        answer = answer_to(Ask(), question, budget, quiet)
    show(answer, quiet=quiet, as_json=as_json)
    if destination:
        destination.receive(answer.value, answer.files, answer.function or "result")


def answer_to(term: Term, x: Any, budget: Budget, quiet: bool) -> Answer:
    library = console.library()
    warm_up(library.host.settings)
    with ProgressView(quiet=quiet) as view:
        ctx = Context(
            library,
            budget=budget,
            confirm=confirm,
            sinks=[view],
            environment=[Interview(cache(_ask_for))] if console.interactive() else [],
            trace=False,
        )
        return cast(Answer, block(ctx.call(term, x)))


def show(answer: Answer, *, quiet: bool, as_json: bool) -> None:
    """The value on stdout, and how far to trust it on stderr."""
    if not quiet:
        cost = f"{answer.model_calls} model call{'s' * (answer.model_calls != 1)}, {answer.tokens:,} tokens"
        source = f"{answer.function}@{answer.version}, evidence: {answer.evidence}"
        source = source if answer.function else "by the model alone, evidence: none"
        console.say(
            f"· {answer.outcome.capitalize()} {source} ({cost if answer.model_calls else 'no model call'})"
        )
    if answer.caveat:
        console.say(f"Not tested: {answer.caveat}.")
    console.remarks(() if quiet else answer.notes, answer.warnings, answer.files)
    if answer.warnings and not quiet and console.library().host.runs.latest_with("changed") == answer.run_id:
        console.say("If the data is fine: functionz accept. To have the function rewritten: functionz adapt")
    if as_json:
        console.result_json(answer.to_dict())
    else:
        console.result(without_float_noise(answer.value))


def confirm(call: ToolCall, decision: Decision) -> bool:
    """Ask at the terminal about a grant or a review."""
    if not console.interactive():
        return False
    if "review" not in decision.details:
        return console.agrees(f"{decision.reason}. Allow it?")
    console.code(call.arguments["code"], stderr=True)
    return console.agrees(f"Grants: {', '.join(call.arguments['grants']) or 'none'}. Approve {call.name}?")


def _ask_for(function: str, parameter: str) -> str:
    print(f"{function} needs {parameter}: ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()

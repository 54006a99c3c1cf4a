"""`functionz run`."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from functionz.agents.config import is_config_path, stored_config
from functionz.builder.accounts import Account
from functionz.cli import console, lending
from functionz.cli.destination import Destination, ForceFlag, OutFlag
from functionz.cli.progress import ProgressView
from functionz.cli.queueing import DetachFlag, QueueFlag, on_worker
from functionz.core.arguments import left_over, with_files, without_options
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.events import TRANSIENT, Event
from functionz.core.grants import Grants
from functionz.core.messages import ModelConfig
from functionz.core.run import Budget
from functionz.core.schemas import conform
from functionz.core.term import Args, Term
from functionz.core.text import texts
from functionz.core.values import plain
from functionz.registry.execution import Allowance, RecordTerm, Strict

if TYPE_CHECKING:
    from functionz.cli.streaming import AnswerStream
    from functionz.library import Functionz


def run(
    name: Annotated[
        str,
        typer.Argument(
            help="A function or agent, NAME@3 for one version, or a config file.",
            autocompletion=console.names,
        ),
    ],
    text: Annotated[str | None, typer.Argument(help="Its input, or its first argument.")] = None,
    args: lending.ArgsFlag = None,
    file: lending.FileFlag = None,
    out: OutFlag = None,
    force: ForceFlag = False,
    strict: lending.StrictFlag = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="S", min=0.001, help="Stop after this long.")
    ] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Whose memory an agent is to use.")
    ] = None,
    queue: QueueFlag = False,
    detach: DetachFlag = False,
    as_json: console.AsJson = False,
) -> None:
    """Run a stored function, skill or agent, or a config file. With no TEXT, an agent starts a chat.

    functionz run area --args '{"radius": 2}'

    functionz run revenue_by_region --file sales.csv --out revenue.xlsx

    functionz run agent.yml "What is 17 times 23?"
    """
    library = console.library()
    term, is_agent = _find(name, library)
    chatting = is_agent and text is None and args is None
    if out is not None and (chatting or detach):
        raise typer.BadParameter("a chat or a detached run gives no result to save.", param_hint="--out")
    files, given = lending.locations(file, text), arguments_for(term, text, args)
    arguments = given if is_agent else with_files(given, term.signature().parameters, files)
    destination = None if out is None else Destination.of(out, _inputs(term, files, arguments), force=force)
    environment: list[object] = [Allowance(timeout), *[Strict()] * strict]
    if conversation is not None:
        from functionz.agents.config.memory import ConversationId

        environment.append(ConversationId(conversation))

    def finish(value: Any, run_id: str, events: Iterable[Event], stream: AnswerStream | None = None) -> None:
        said = Account.of(events).summary()
        said["warnings"] += left_over(given, arguments, files)
        console.remarks(**said)
        data = {"result": value, "run_id": run_id, **said}
        if stream:
            stream.finish(value)
        elif not as_json:
            console.result(value)
        elif chatting:  # a line for each answer
            print(json.dumps(plain(data)), flush=True)
        else:
            console.result_json(data)
        if destination:
            destination.receive(value, said["files"], term.label if term.label.isidentifier() else "result")

    def call(term: Term, x: Any) -> None:
        events: list[Event] = []

        def keep(event: Event) -> None:
            if not event.is_span and event.kind not in TRANSIENT:
                events.append(event)

        stream = _stream(term, library) if is_agent and not as_json else None
        with ProgressView() as view:
            ctx = Context(
                library,
                budget=Budget(seconds=timeout),
                confirm=console.confirm,
                grants=lending.read_grants(files),
                sinks=[view, keep, stream] if stream else [view, keep],
                environment=environment,
                trace=False,
            )
            try:
                value = block(ctx.call(term, x))
            except BaseException:
                if stream:
                    stream.end_line()
                raise
        finish(value, ctx.run_id, events, stream)

    if queue or detach:
        if chatting:
            raise typer.BadParameter(
                "a chat cannot be queued. Give the agent its TEXT.", param_hint="--queue"
            )
        value, run_id = on_worker(
            term,
            term.accept(arguments),
            detach=detach,
            as_json=as_json,
            files=files,
            budget=Budget(seconds=timeout),
            sandbox_seconds=timeout,
            conversation=conversation,
            strict=strict,
        )
        finish(value, run_id, library.host.runs.remarks(run_id).values())
    elif chatting:
        from functionz.cli.chat import chat

        chat(term, call)
    else:
        call(term, term.accept(arguments))


def _inputs(term: Term, files: list[str], call: Args) -> list[str]:
    """What was lent, and what the function is told to read under a grant of its own."""
    granted = term.record.granted if isinstance(term, RecordTerm) else Grants()
    named = (without_options(text) for text in texts([call.args, call.kwargs]))
    own = [path for path in filter(os.path.isfile, named) if granted.covers(f"read:{path}")]
    return [*lending.paths(files), *own]


def _find(name: str, library: Functionz) -> tuple[Term, bool]:
    """What to run, and whether a config made it."""
    if not (is_config_path(name) or "/" in name or os.sep in name):
        term = library.host.resolve(name)
        return term, isinstance(term, RecordTerm) and stored_config(term.record) is not None
    from functionz.agents.config.agents import from_config

    # A flag beats the file, and an empty config stands for the model that the flags name.
    flagged = console.flags.keys() & {"FUNCTIONZ_MODEL", "FUNCTIONZ_BASE_URL"}
    with warnings.catch_warnings(record=True, action="always") as caught:
        agent = from_config(name, model=ModelConfig() if flagged else None, library=library)
    for warning in caught:
        if issubclass(warning.category, UserWarning):
            console.say(str(warning.message))
    return agent, True


def _stream(term: Term, library: Functionz) -> AnswerStream:
    from functionz.cli.streaming import AnswerStream

    return AnswerStream(term, library.host)


def arguments_for(term: Term, text: str | None, args: str | None) -> Args:
    """A command line's TEXT and `--args` as a call. TEXT takes the type of the first parameter."""
    schemas = term.signature().parameters.get("properties", {})
    first: tuple[Any, ...] = () if text is None else (conform(text, next(iter(schemas.values()), None)),)
    given = lending.parsed_args(args)
    return Args((*first, *given.args), given.kwargs)

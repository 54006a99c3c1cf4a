"""`functionz run`."""

from __future__ import annotations

import json
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from functionz.cli import console
from functionz.cli.progress import ProgressView
from functionz.cli.queueing import DetachFlag, QueueFlag, on_worker
from functionz.config import is_config_path, stored_config
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.messages import ModelConfig
from functionz.core.run import Budget
from functionz.core.schemas import conform
from functionz.core.term import Args, Term
from functionz.errors import InputError
from functionz.registry.execution import Allowance, RecordTerm
from functionz.tables import split_options
from functionz.values import as_text, plain

if TYPE_CHECKING:
    from functionz.cli.streaming import AnswerStream
    from functionz.library import Functionz


def run(
    name: Annotated[
        str,
        typer.Argument(
            help="A stored record, NAME@3 for one version, or a config file.", autocompletion=console.names
        ),
    ],
    text: Annotated[str | None, typer.Argument(help="Its input, or its first argument.")] = None,
    args: Annotated[
        str | None, typer.Option(metavar="JSON", help="Arguments: an object by name, or a list in order.")
    ] = None,
    file: Annotated[list[Path] | None, typer.Option(help="Let it read this file, in this run only.")] = None,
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

    functionz run agent.yml "What is 17 times 23?"
    """
    library = console.library()
    term, is_agent = _find(name, library)
    chatting = is_agent and text is None and args is None
    environment: list[object] = [Allowance(timeout)]
    if conversation is not None:
        from functionz.config.conversations import ConversationId

        environment.append(ConversationId(conversation))

    def call(term: Term, x: Any) -> None:
        stream = _stream(term, library) if is_agent and not as_json else None
        with ProgressView() as view:
            ctx = Context(
                library,
                budget=Budget(seconds=timeout),
                confirm=console.confirm,
                grants={"read": [split_options(path)[0] for path in file or ()]},
                sinks=[view, stream] if stream else [view],
                environment=environment,
                trace=False,
            )
            try:
                value = block(ctx.call(term, x))
            except BaseException:
                if stream:
                    stream.end_line()
                raise
        if stream:
            stream.finish(value)
        elif not as_json:
            console.result(value)
        elif chatting:  # a line for each answer
            print(json.dumps({"result": plain(value), "run_id": ctx.run_id}), flush=True)
        else:
            console.result_json({"result": value, "run_id": ctx.run_id})

    if queue or detach:
        if chatting:
            raise typer.BadParameter(
                "a chat cannot be queued. Give the agent its TEXT.", param_hint="--queue"
            )
        value, run_id = on_worker(
            term,
            term.accept(arguments_for(term, text, args)),
            detach=detach,
            as_json=as_json,
            files=file or (),
            budget=Budget(seconds=timeout),
            sandbox_seconds=timeout,
            conversation=conversation,
        )
        console.outcome({"result": value, "run_id": run_id}, as_text(value), as_json)
    elif chatting:
        from functionz.cli.chat import chat

        chat(term, call)
    else:
        call(term, term.accept(arguments_for(term, text, args)))


def _find(name: str, library: Functionz) -> tuple[Term, bool]:
    """What to run, and whether a config made it."""
    if not (is_config_path(name) or os.sep in name):
        term = library.host.resolve(name)
        return term, isinstance(term, RecordTerm) and stored_config(term.record) is not None
    from functionz.config.agents import from_config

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
    given = {} if args is None else console.parse_json(args, "--args")
    if not isinstance(given, (dict, list)):
        raise InputError(
            "--args must be a JSON object or list.", hint="For example: --args '{\"radius\": 2}'"
        )
    return Args(first, given) if isinstance(given, dict) else Args((*first, *given))

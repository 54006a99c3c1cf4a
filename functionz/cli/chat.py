"""Talking to an agent: a line in, an answer out."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator

import typer

from functionz.agents.config.memory import ChatMemory
from functionz.cli import console
from functionz.core.errors import FunctionzError
from functionz.core.records import BodyKind
from functionz.core.term import Term
from functionz.registry.execution import RecordTerm
from functionz.runtime.terms import Memory, load_term, walk

_GOODBYES = frozenset({"/exit", "/quit", "exit", "quit"})


def chat(agent: Term, answer: Callable[[Term, str], None]) -> None:
    """Answer each line of stdin. A failure is reported and the chat goes on."""
    if not _remembers(agent):
        agent = Memory(agent, conversation=ChatMemory("chat", ttl=0).private())
    failed = False
    for line in _lines():
        try:
            answer(agent, line)
        except FunctionzError as error:
            console.report(error)
            failed = True
        except KeyboardInterrupt:  # at a terminal this stops one answer, and a second one ends the chat
            if not console.interactive():
                raise
            console.say("Stopped.")
    if failed and not console.interactive():
        raise typer.Exit(1)


def _remembers(agent: Term) -> bool:
    if isinstance(agent, RecordTerm) and agent.record.kind is BodyKind.TERM:
        agent = load_term(agent.record.definition.body)
    return any(isinstance(part, Memory) and part.conversation for part in walk(agent))


def _lines() -> Iterator[str]:
    at_terminal = console.interactive()
    if at_terminal:
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 - importing it gives `input` editing and history
        console.say("Type a message. /exit or Ctrl-D ends the chat.")
    while True:
        try:
            line = input("> " if at_terminal and sys.stdout.isatty() else "").lstrip("\ufeff").strip()
        except EOFError:
            return
        if line.lower() in _GOODBYES:
            return
        if line:
            yield line

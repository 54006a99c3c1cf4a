"""Printing an agent's answer as it is written, and only its answer."""

from __future__ import annotations

import sys
from typing import Any, cast

from functionz.agents.config.gateway import Gated
from functionz.agents.config.parts import Agent
from functionz.agents.config.react import React
from functionz.agents.rag import AgenticRAG
from functionz.cli import console
from functionz.core.events import START, Event
from functionz.core.ports import Host
from functionz.core.records import BodyKind
from functionz.core.term import Ref, Term
from functionz.core.text import printable
from functionz.core.values import as_text
from functionz.registry.execution import RecordTerm
from functionz.runtime.terms import Compose, Memory, Route, load_term
from functionz.runtime.turn.lam import Lam


class AnswerStream:
    """A sink for one run of `term`. Call `finish` with the result.

    A classifier's label, an early step's draft and a reply that a guard may yet reject are not the answer,
    and never reach stdout. What a model says before a tool call or `Final Answer:` does only on a terminal.
    """

    def __init__(self, term: Term, host: Host) -> None:
        self._host = host
        self._answering: dict[str | None, Term] = {"": term}
        """The spans whose result will be the run's, by path."""
        self._printed = ""

    def __call__(self, event: Event) -> None:
        if event.kind == "tool_call" and event["tool"] != "terminate":
            self.end_line()
            console.say(f"· {event['tool']}")
        elif (parent := self._answering.get(event.parent_path)) is None:
            return
        elif event.kind == START:
            if child := self._last_part(parent, event.path.rpartition("/")[2]):
                self._answering[event.path] = child
        elif event.kind == "text" and _speaks(parent):
            self._print(event["delta"])

    def finish(self, result: Any) -> None:
        """Print what is left of the result."""
        text = as_text(result)
        if not text.startswith(self._printed) and text.strip() != self._printed.strip():
            self.end_line()
        print(printable(text[len(self._printed) :]) if text.startswith(self._printed) else "", flush=True)
        self._printed = ""

    def end_line(self) -> None:
        if self._printed:
            print(flush=True)
            self._printed = ""

    def _print(self, text: str) -> None:
        self._printed += text
        print(printable(text), end="", flush=True)

    def _last_part(self, term: Term, key: str) -> Term | None:
        """The part of `term` that starts under `key`, if its result will be that of `term`."""
        match term:
            case Agent(body=part) | Memory(agent=part) | Gated(agent=part):
                return part
            case AgenticRAG() if key == "answer":
                return term.agent
            case Compose(steps) if key.startswith(f"{len(steps) - 1}:"):
                return steps[-1]
            case Route():
                routes = {f"case:{label}": route for label, route in term.routes.items()}
                return term.default if key == "default" else routes.get(key)
            case Ref():
                return cast("Term", self._host.resolve(term.name))
            case RecordTerm(record) if record.kind is BodyKind.TERM and key not in term.triggered:
                return load_term(record.definition.body)
        return None


def _speaks(term: Term) -> bool:
    if isinstance(term, React):
        return sys.stdout.isatty()
    return isinstance(term, Lam) and term.output_parser is None

"""The arguments of a model's own call, held to what the request gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from functionz.builder import models
from functionz.builder.question import Job
from functionz.builder.request.arguments import complete, options_of, with_paths, with_sole_value
from functionz.builder.request.grounding import Grounding
from functionz.builder.request.percentages import Scale, in_scale
from functionz.builder.write.replies import Objection
from functionz.core.context import Context
from functionz.core.prompts import prompt
from functionz.core.records import Draft, Record
from functionz.core.term import Args
from functionz.core.text import shorten
from functionz.core.values import as_text

_NOW = frozenset({"today", "tomorrow", "yesterday", "now", "今"})


@dataclass(frozen=True)
class Call:
    arguments: dict[str, Any]
    grounding: Grounding
    derived: frozenset[str] = frozenset()
    """Parameters whose value the model took from the request's words or files, rather than its literals."""
    notes: Sequence[str] = ()


@dataclass
class CallChecker:
    """One for a whole build, since it remembers what it has objected to."""

    job: Job
    questioned: set[str] = field(default_factory=set)

    def grounded(self, ctx: Context, function: Draft | Record, given: Mapping[str, Any]) -> Call:
        """The call with paths for names, and where in the request each argument comes from."""
        reading, definition = self.job.reading, function.definition
        if not given or reading.files or models.maker_is_small(ctx):  # a capable one may mean another value
            given = with_sole_value(given, definition.parameters, reading) or given
        arguments = with_paths(given, reading)
        return Call(arguments, Grounding.of(arguments, reading, options_of(definition)))

    async def checked(
        self,
        ctx: Context,
        function: Draft | Record,
        call: Call,
        scale_of: Callable[[str], Scale | None],
        quotes: Sequence[str] = (),
    ) -> Call:
        """Raises `Objection` to an invented argument. One that the request really lacks is asked for."""
        question, reading, invented = self.job.question, self.job.reading, call.grounding.invented
        arguments, notes = in_scale(call.arguments, call.grounding, scale_of)
        if question.for_function or (
            question.imagined and not reading.files
        ):  # made-up values serve to try it
            return Call(arguments, call.grounding, notes=notes)
        for file in reading.files:  # a wording would keep this month's path
            if any(file.location.partition("::")[0] in as_text(arguments[name]) for name in invented):
                raise Objection(
                    f"Pass {file.name!r} just as it is, and pick any part of it inside the function."
                )
        derived: frozenset[str] = frozenset()
        if invented and models.maker_is_small(ctx):
            self._object_for_a_small_model(call)
        elif reading.files or any(quote and quote in reading.text for quote in quotes):
            derived = frozenset(invented)
            chosen = [name for name in invented if reading.files and isinstance(arguments[name], float)]
            notes += [
                f"{name}={arguments[name]} is the model's choice: the request does not give it."
                for name in chosen
            ]
        elif new := [name for name in invented if name not in self.questioned]:
            self.questioned.update(new)
            raise Objection(
                prompt("agent_invented", name=new[0], value=shorten(as_text(call.arguments[new[0]]), 200))
            )
        kept = {name: value for name, value in arguments.items() if name in derived or name not in invented}
        whole = await complete(ctx, function.name, function.definition.parameters, kept)
        return Call(whole, call.grounding, derived, notes)

    def _object_for_a_small_model(self, call: Call) -> None:
        name, unused = call.grounding.invented[0], call.grounding.unused
        if not _NOW.isdisjoint(self.job.reading.words):
            raise Objection(f"The request does not give {name}. Read the clock inside the function.")
        if unused:
            raise Objection(
                f"The request does not say that {name} is {shorten(as_text(call.arguments[name]), 200)}. "
                f"Pass {unused[0].text} just as it is, and convert it inside the function."
            )


def named(function: Draft | Record, call: Args | None) -> dict[str, Any]:
    parameters = function.definition.parameters
    names = parameters.get("properties", {})
    if call is None and parameters.get("required"):
        raise Objection(f"The last line must call {function.name} with plain values.")
    found = (call or Args()).named(parameters)
    if not found.keys() <= names.keys():
        raise Objection(
            f"The call must pass only {function.name}'s named parameters: {', '.join(names)}. Use no *args."
        )
    return found

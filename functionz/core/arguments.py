"""The arguments of one call."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from functionz.core.messages import Schema
from functionz.core.text import texts


@dataclass(frozen=True)
class Args:
    """A call's arguments as one input, for a term that is a function of several."""

    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, x: Any, parameters: Schema) -> Args:
        """How a function takes a term's one input.

        A mapping whose keys are its parameters, or a tuple when it needs several, is spread. A function
        of no parameters ignores the input. Anything else is the first argument.
        """
        if isinstance(x, Args):
            return x
        names, required = parameters.get("properties", {}), parameters.get("required", ())
        if not names and not parameters.get("additionalProperties"):
            return cls()
        if isinstance(x, Mapping) and x and set(required) <= set(x) <= set(names):
            return cls(kwargs=dict(x))
        if isinstance(x, tuple) and 1 < len(required) <= len(x) <= len(names):
            return cls(x)
        return cls((x,))

    def named(self, parameters: Schema) -> dict[str, Any]:
        """Every argument under its parameter's name, for a log or a rule. The rest go under `*args`."""
        names = [name for name in parameters.get("properties", {}) if name not in self.kwargs]
        rest = {"*args": self.args[len(names) :]} if len(self.args) > len(names) else {}
        return {**dict(zip(names, self.args, strict=False)), **rest, **self.kwargs}


def without_options(location: str) -> str:
    """The path in `sales.csv::decimal=comma`."""
    return location.partition("::")[0]


def with_files(call: Args, parameters: Schema, locations: Sequence[str]) -> Args:
    """`call` with the files that it does not name in the required parameters that it lacks, in order."""
    given, schemas = call.named(parameters), parameters.get("properties", {})
    spare = _unnamed(call, locations)
    filled: dict[str, Any] = {}
    for name in parameters.get("required", ()):
        if not spare or name in given:
            continue
        if (kind := schemas.get(name, {}).get("type", "string")) == "array":
            filled[name], spare = spare, []
        elif kind == "string":
            filled[name] = spare.pop(0)
    return Args(call.args, {**call.kwargs, **filled})


def left_over(given: Args, filled: Args, locations: Sequence[str]) -> list[str]:
    """A warning for each file that `with_files` had no parameter for, after it placed others."""
    spare = _unnamed(filled, locations) if len(filled.kwargs) > len(given.kwargs) else []
    return [f"No parameter was left for {item}, so the result may not include it." for item in spare]


def _unnamed(call: Args, locations: Sequence[str]) -> list[str]:
    named = {os.path.realpath(without_options(text)) for text in texts([call.args, dict(call.kwargs)])}
    return [item for item in locations if os.path.realpath(without_options(item)) not in named]

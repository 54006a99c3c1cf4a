"""A request, and its answer."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, cast

from functionz.builder.request.literals import Reading
from functionz.core.grants import Grants
from functionz.core.records import Evidence
from functionz.core.values import plain


class Effort(StrEnum):
    QUICK = "quick"
    """Stop at `checked`."""
    CAREFUL = "careful"
    """Try for `tested`, with a second version that is written independently."""


class Outcome(StrEnum):
    BUILT = "built"
    REUSED = "reused"
    ANSWERED = "answered"
    """The request needed no code."""


@dataclass(frozen=True)
class Case:
    """A user's example, given before the function and its parameters exist."""

    inputs: tuple[Any, ...] | Mapping[str, Any]
    """Values in the request's order, values by parameter, or the whole request with other values."""
    expected: Any


@dataclass(frozen=True)
class Question:
    text: str
    files: Sequence[str | os.PathLike[str]] = ()
    cases: Sequence[Case] = ()
    effort: Effort | None = None
    """By default FUNCTIONZ_EFFORT, or else `careful`, or `quick` on the embedded model."""
    review: bool = False
    """Put new code to the gate's `confirm` before it is stored."""
    grants: Grants = Grants()
    """Approved for a function that this builds, and lent to one that it reuses."""
    imagined: bool = False
    """Nobody is waiting for the answer, so what it builds is provisional."""
    for_function: bool = False
    """The function is what is wanted: it is always code, and the request need not give values."""
    follows: str | bool = False
    """The run that this goes on from, or True for the latest. It brings its request, files and function."""
    strict: bool = False
    """Any change in the data stops the function, where some would only be warned of."""

    @property
    def settings(self) -> dict[str, Any]:
        """What the user chose beside its text and files, as data: the log keeps it, to ask again with."""
        chosen = {
            "cases": [vars(case) for case in self.cases],
            "effort": self.effort,
            "review": self.review,
            "grants": list(self.grants),
            "strict": self.strict,
        }
        return {name: value for name, value in chosen.items() if value}

    @classmethod
    def of(cls, x: Any) -> Question:
        """From itself, from its text, or from its fields, which are how a journal keeps it."""
        if isinstance(x, Question):
            return x
        if not (isinstance(x, Mapping) and {"text", "cases", "effort", "grants"} <= x.keys()):
            return cls(x)
        try:
            richer: dict[str, Any] = {
                "cases": [Case(**case) for case in x["cases"]],
                "effort": x["effort"] and Effort(x["effort"]),
                "grants": Grants(**x["grants"]),
                "files": list(x.get("files", ())),
            }
            return cls(**{**x, **richer})
        except (TypeError, ValueError):  # it only looked like one, and is refused as not being text
            return cls(cast("str", x))


@dataclass(frozen=True)
class Job:
    """One request on its way to a function."""

    question: Question
    reading: Reading
    follows_function: str | None = None
    """What answered the request that this one goes on from."""


@dataclass(frozen=True)
class Interview:
    """In the environment when there is a person to ask for a value that the request leaves out."""

    ask: Callable[[str, str], str | None]
    """Gets the names of the function and the parameter. May block."""


@dataclass(frozen=True)
class Answer:
    """A value, with how it was reached."""

    value: Any
    outcome: Outcome
    function: str | None = None
    version: int | None = None
    evidence: Evidence | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    matched_by: str | None = None
    """For a reuse: `wording` (no model), `model`, or `agreement` (new code behaved just like it)."""
    caveat: str = ""
    """Why the evidence is lower than was tried for, or the example of the user's that it fails."""
    model_calls: int = 0
    tokens: int = 0
    run_id: str = ""
    files: Sequence[str] = field(default_factory=list)
    """The paths of the files that the function wrote, which are kept with the run."""
    notes: Sequence[str] = field(default_factory=list)
    """What was done to the input, and what was assumed."""
    warnings: Sequence[str] = field(default_factory=list)
    """What may make the value wrong."""

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Answer:
        """From its fields, which are how a journal keeps it."""
        evidence = data["evidence"] and Evidence(data["evidence"])
        return cls(**{**data, "outcome": Outcome(data["outcome"]), "evidence": evidence})

    def to_dict(self) -> dict[str, Any]:
        """Ordinary JSON data, as `functionz ask --json` prints it. The value is under `answer`."""
        fields: dict[str, Any] = plain(vars(self))
        return {"answer": fields.pop("value"), **fields}

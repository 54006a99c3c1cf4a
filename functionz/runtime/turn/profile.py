"""What a turn runs on, and how it can end."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from functionz.core.context import Context
from functionz.core.errors import ErrorCode, ModelError
from functionz.core.gate import Rule
from functionz.core.messages import Message, Picture, Reply, Sampling, Schema, Signature, ToolCall
from functionz.core.ports import ModelLike
from functionz.core.term import Args, Term


@dataclass(frozen=True)
class Observation:
    """What came of one tool call."""

    text: str
    """What the model is told."""
    value: Any = None
    final: bool = False
    failed: bool = False
    """The call has no `value`, and `text` says why."""
    pictures: tuple[Picture, ...] = ()


@dataclass(frozen=True)
class TurnProfile:
    """Everything about one round. The hooks may be plain or async functions."""

    instructions: str = ""
    tools: Sequence[Term] = ()
    """Any terms. A `Ref` stands for a record."""
    model: ModelLike = None
    sampling: Sampling = Sampling()
    tool_choice: Literal["auto", "required"] = "auto"
    max_rounds: int = 8
    """Model requests in one turn."""
    tool_timeout: float | None = None
    tool_retries: int = 0
    observation_chars: int | None = None
    """How much of a tool's result the model sees. The log keeps all of it."""
    on_failure: Literal["tell", "raise"] = "tell"
    """When a tool fails. A wrong name or wrong arguments always go back to the model."""
    on_denial: Literal["tell", "raise"] = "tell"
    rule: Rule | None = None
    """Narrows the gate for the model's own calls, though not for what those tools call."""
    on_observation: Callable[[ToolCall, Observation], object] | None = None
    view: Callable[[list[Message]], Sequence[Message] | Awaitable[Sequence[Message]]] | None = None
    """What the model is shown of the history, which itself stays whole."""
    can_search: bool = False
    """Offer a tool that finds stored functions, which then become tools of this turn."""
    can_build: bool = False
    """Offer a tool that builds a function, which then becomes a tool of this turn."""
    partial: bool = False
    """End on a reply that was cut at the token limit, for a caller that passes its `finish_reason` on."""


class Ending(StrEnum):
    ANSWERED = "answered"
    """The model replied without calling a tool."""
    TERMINATED = "terminated"
    OUT_OF_ROUNDS = "out_of_rounds"


@dataclass(frozen=True)
class TurnResult:
    ending: Ending
    value: Any
    """The reply's text, or what `terminate` was given."""
    reply: Reply
    rounds: int

    def answer(self) -> Any:
        """`value`, unless the turn ran out of rounds, which is then an error."""
        if self.ending is Ending.OUT_OF_ROUNDS:
            raise ModelError(
                f"The model was still calling tools after {self.rounds} rounds.",
                hint="Allow more steps, or narrow the task.",
                code=ErrorCode.TOO_MANY_ROUNDS,
                rounds=self.rounds,
            )
        return self.value


def _answer_schema() -> Schema:
    return {"type": "object", "properties": {"answer": {"description": "The final answer."}}}


@dataclass(frozen=True)
class Terminate(Term):
    """The identity function, as the tool that ends a turn."""

    name: str = "terminate"
    description: str = "Finish, and give the final answer."
    parameters: Schema = field(default_factory=lambda: {**_answer_schema(), "additionalProperties": True})

    def signature(self) -> Signature:
        return Signature(self.name, self.description, self.parameters)

    def accept(self, call: Args) -> Any:
        # Models name the one argument freely: answer, input, result.
        if len(call.kwargs) == 1 and len(self.parameters.get("properties", ())) <= 1:
            return next(iter(call.kwargs.values()))
        return super().accept(call)

    async def apply(self, x: Any, ctx: Context) -> Any:
        return x

"""Growing a library ahead of need: imagine what a kind of user would ask, and build for each request."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from functionz import limits
from functionz.builder import models
from functionz.builder.ask import Ask
from functionz.builder.literals import read_request
from functionz.builder.question import Answer, Effort, Question
from functionz.builder.workshop import announce
from functionz.core.context import Context
from functionz.core.messages import Request
from functionz.core.prompts import conversation, prompt
from functionz.core.term import Term
from functionz.errors import BudgetSpent, BuildError, FunctionzError, InputError, StorageError
from functionz.model.calls import ask_model
from functionz.retrieval.words import words
from functionz.terms.fields import assign

MOST_REQUESTS = 100
_TOO_ALIKE = 0.6  # the share of their words that two requests have in common
_REMEMBERED = 12


@dataclass(frozen=True)
class Attempt:
    """One imagined request, with its answer or its failure."""

    request: str
    answer: Answer | None = None
    error: str | None = None

    @property
    def outcome(self) -> str:
        return self.answer.outcome.value if self.answer else "failed"

    def to_dict(self) -> dict[str, Any]:
        """`query` and `output`, as BabyAGI gives them, then how it went."""
        answer = self.answer
        return {
            "query": self.request,
            "output": answer and answer.value,
            "outcome": self.outcome,
            "function": answer and answer.function,
            "evidence": answer and answer.evidence,
            "error": self.error,
        }


@dataclass(frozen=True)
class SelfBuild(Term):
    """Takes a persona, and gives an `Attempt` for each of `n` requests. One failure stops no other."""

    n: int = 3
    effort: Effort | None = None
    name = "self_build"

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "self_build", "input": x}

    def __post_init__(self) -> None:
        assign(self, effort=self.effort and Effort(self.effort))  # a stored one is text

    def revived(self, result: Any) -> list[Attempt]:
        return [
            Attempt(**{**item, "answer": item["answer"] and Answer.of(item["answer"])}) for item in result
        ]

    async def apply(self, x: Any, ctx: Context) -> list[Attempt]:
        requests = await imagine(ctx, x, self.n)
        attempts: list[Attempt] = []
        for number, request in enumerate(requests, 1):
            announce(
                ctx,
                "request",
                f"Request {number} of {len(requests)}: {request}",
                number=number,
                of=len(requests),
            )
            try:
                answer = await ctx.call(Ask(), Question(request, effort=self.effort, imagined=True), number)
            except StorageError:
                raise
            except BudgetSpent as error:
                return [*attempts, *(Attempt(left, error=error.message) for left in requests[number - 1 :])]
            except FunctionzError as error:
                attempts.append(Attempt(request, error=error.message))
            else:
                attempts.append(Attempt(request, answer))
        return attempts


async def imagine(ctx: Context, persona: str, n: int, tries: int = 3) -> list[str]:
    """Up to `n` distinct requests that spell out their values. One a call, for a small model's sake."""
    if not isinstance(persona, str) or not persona.strip():
        raise InputError("The persona is empty.", hint='Describe a user, such as "a pastry chef".')
    limits.check("The persona", len(persona), limits.REQUEST_CHARS, "characters")
    if not isinstance(n, int) or not 1 <= n <= MOST_REQUESTS:
        raise InputError(f"The number of requests must be from 1 to {MOST_REQUESTS}, not {n!r}.")
    announce(ctx, "plan", f"Imagining what this user would ask ({n})")
    model, requests = models.maker(ctx), list[str]()
    for attempt in range(n * max(1, min(tries, 10))):
        earlier = prompt("imagine_earlier", requests="\n".join(requests[-_REMEMBERED:])) if requests else ""
        sampling = models.sampling(model, 100, 0 if attempt == len(requests) else 0.9, seed=attempt)
        messages = conversation("imagine", persona=persona, earlier=earlier)
        reply = await ask_model(ctx, Request(messages, sampling=sampling), model)
        shown = [message["content"] for message in messages if message["role"] == "assistant"]
        request = next(filter(None, map(str.strip, reply.text.splitlines())), "")
        if (
            reply.finish_reason != "length"
            and _is_concrete(request)
            and not any(_alike(request, old) for old in (*shown, *requests))
        ):
            requests.append(request)
        if len(requests) == n:
            return requests
    if not requests:
        raise BuildError(
            f"{model.name} imagined no concrete request.", hint="Describe the user's work in more detail."
        )
    ctx.emit("notice", message=f"The model found only {len(requests)} distinct requests, not {n}.")
    return requests


def _is_concrete(request: str) -> bool:
    reading = read_request(request)
    return bool(reading.literals) and len(reading.words) > len(reading.literals) + 1


def _alike(one: str, other: str) -> bool:
    these, those = (set(words(read_request(request).topic)) for request in (one, other))
    return len(these & those) >= _TOO_ALIKE * len(these | those)

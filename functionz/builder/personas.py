"""Growing a library ahead of need: imagine what a kind of user would ask, and build for each request."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from functionz.builder.ask import Ask, begin
from functionz.builder.imagining import Imagination, check_order
from functionz.builder.question import Answer, Effort, Question
from functionz.builder.request.looking import looked_at
from functionz.builder.workshop import announce
from functionz.core.advice import Advice
from functionz.core.context import Context
from functionz.core.errors import BudgetSpent, Denied, FunctionzError, ModelError, StorageError
from functionz.core.term import Term
from functionz.runtime.terms.fields import assign

_ATTEMPTS_A_FUNCTION = 2
_FRUITLESS_LISTS = 3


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
    """Takes a persona, or a `Question` of one with their files, and gives an `Attempt` for each request.

    A request that fails, or that only repeats a function, makes way for another, until there are `n`
    functions or twice as many attempts.
    """

    n: int = 3
    effort: Effort | None = None
    name = "self_build"

    def span_data(self, x: Any) -> dict[str, Any]:
        return {**Ask().span_data(x), "op": "self_build"}

    def __post_init__(self) -> None:
        assign(self, effort=self.effort and Effort(self.effort))  # a stored one is text

    def revived(self, result: Any) -> list[Attempt]:
        return [
            Attempt(**{**item, "answer": item["answer"] and Answer.of(item["answer"])}) for item in result
        ]

    async def apply(self, x: Any, ctx: Context) -> list[Attempt]:
        question = Question.of(x)
        check_order(question.text, self.n)
        if question is not x and ctx.callers and question.files:  # as in `Ask`
            raise Denied(
                "A persona that arrives as data cannot bring files.",
                hint="Give them with --file.",
                advice=Advice.ATTACH,
            )
        job = await looked_at(*await begin(ctx, Question(question.text, question.files)))
        imagination = Imagination(question.text, _FRUITLESS_LISTS, job.reading.files)
        asking = Question("", question.files, effort=self.effort, imagined=True)
        attempts: list[Attempt] = []
        requests = await imagination.more(ctx, self.n)
        try:
            while requests:
                request, number = requests[0], len(attempts) + 1
                of = len(attempts) + len(requests)
                announce(ctx, "request", f"Request {number} of {of}: {request}", number=number, of=of)
                attempts.append(await _attempt(ctx, replace(asking, text=request), number))
                requests = requests[1:]
                if not requests and (missing := self._missing(attempts)):
                    requests = await imagination.more(ctx, missing)
        except (BudgetSpent, ModelError) as error:  # what was built is still reported
            attempts += [Attempt(left, error=error.message) for left in requests]
        if attempts and not any(item.answer for item in attempts):
            ctx.note(failure=f"Every request failed. The last: {attempts[-1].error}")
        if (made := len(_functions(attempts))) < self.n:
            ctx.emit("notice", message=f"{len(attempts)} requests gave {made} of the {self.n} functions.")
        return attempts

    def _missing(self, attempts: list[Attempt]) -> int:
        return min(self.n - len(_functions(attempts)), _ATTEMPTS_A_FUNCTION * self.n - len(attempts))


async def _attempt(ctx: Context, question: Question, number: int) -> Attempt:
    try:
        return Attempt(question.text, await ctx.call(Ask(), question, number))
    except (BudgetSpent, StorageError):
        raise
    except FunctionzError as error:
        return Attempt(question.text, error=error.message)


def _functions(attempts: list[Attempt]) -> set[str]:
    return {item.answer.function for item in attempts if item.answer and item.answer.function}

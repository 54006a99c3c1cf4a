"""`Functionz`: asking in plain words."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from functionz.core.blocking import block, blocking
from functionz.core.context import Context
from functionz.core.errors import InputError
from functionz.core.events import Sink
from functionz.core.gate import Confirm
from functionz.core.grants import Grants, GrantsLike
from functionz.core.records import Record
from functionz.core.run import Budget
from functionz.core.term import Term
from functionz.library.host import LibraryHost

if TYPE_CHECKING:
    from functionz.builder.question import Answer, Effort, Question

File = str | os.PathLike[str]


class Asking:
    host: LibraryHost

    async def ask_async(
        self,
        text: str,
        *,
        files: File | Iterable[File] | None = None,
        examples: Iterable[Any] | None = None,
        effort: str | None = None,
        review: bool = False,
        grants: GrantsLike = None,
        confirm: Confirm | None = None,
        budget: Budget | None = None,
        on_event: Sink | None = None,
        follows: str | bool = False,
        strict: bool = False,
    ) -> Answer:
        """Answer a request with a stored function, building one if none fits.

        Args:
            files: Files, folders or globs that the function may read. The model sees a profile of each.
            examples: Binding, each `(values, answer)` or `"100 => 212"`, with values in the request's order.
            effort: "quick" stops at `checked`; "careful" tries for `tested`.
            review: Put new code to `confirm` before it is stored.
            grants: What the function may reach, such as `"host:api.example.com"`.
            confirm: Gets `(call, decision)` and says yes or no, for a review or a grant that code lacks.
            on_event: Gets each `Event` as it happens.
            follows: Go on from the request of this run, or with True from the latest, and from its files.
            strict: Raise `DataChanged` for any change in the data, where some would only be warnings.
        """
        from functionz.builder.ask import Ask

        question = as_question(text, files, examples, effort, review, grants)
        question = replace(question, follows=follows, strict=strict)
        answer: Answer = await self._context(budget, on_event, confirm).call(Ask(), question)
        return answer

    ask = blocking(ask_async)

    def process_user_input(self, user_input: str) -> Any:
        """`ask`, giving the bare value."""
        return self.ask(user_input).value

    def mark_right(self, run_id: str | None = None) -> Record:
        """Keep an answer, by default the latest, as an example that every later version has to pass."""
        from functionz.builder.correct.feedback import MarkRight

        record: Record = self._work(MarkRight(), run_id, None, None)
        return record

    def correct(
        self,
        run_id: str | None,
        value: Any,
        *,
        grants: GrantsLike = None,
        confirm: Confirm | None = None,
        budget: Budget | None = None,
        on_event: Sink | None = None,
    ) -> Answer:
        """Say what an answer should have been. Its function is repaired, or the request gets its own.

        The new version inherits no grant: give it `grants`, or a `confirm` to ask, as for `ask`.
        """
        from functionz.builder.correct.feedback import Correct

        answer: Answer = self._work(Correct(Grants.of(grants)), (run_id, value), budget, on_event, confirm)
        return answer

    def correct_in_words(
        self,
        run_id: str | None,
        text: str = "",
        *,
        grants: GrantsLike = None,
        confirm: Confirm | None = None,
        budget: Budget | None = None,
        on_event: Sink | None = None,
    ) -> Answer:
        """Say what is wrong with an answer. That makes a new version, and is a rule for every later one.

        With no `text`, the function is adapted to the change in its input that the run reported.
        """
        from functionz.builder.correct.feedback import Fix

        answer: Answer = self._work(Fix(Grants.of(grants)), (run_id, text), budget, on_event, confirm)
        return answer

    def accept_data_change(self, run_id: str | None = None) -> list[Record]:
        """Say that the change which a run found in its data is fine. By default, the latest such run."""
        from functionz.registry.expectations import accept_run

        return accept_run(self.host, run_id)

    def self_build(
        self,
        user_description: str,
        X: int = 3,
        *,
        n: int | None = None,
        files: File | Iterable[File] | None = None,
        effort: str | None = None,
        budget: Budget | None = None,
        on_event: Sink | None = None,
    ) -> list[dict[str, Any]]:
        """Imagine what this kind of user repeats, and build `n` functions. `X` is BabyAGI's name for `n`.

        With `files`, the requests are chores on them. One that fails is reported, and another is tried.
        Each item has `query`, `output`, `outcome` (built, reused, answered or failed), `function`,
        `evidence` and `error`. What is built stays provisional until a real request uses it.
        """
        from functionz.builder.personas import SelfBuild

        term = SelfBuild(X if n is None else n, as_effort(effort))
        persona = as_persona(user_description, files)
        return [attempt.to_dict() for attempt in self._work(term, persona, budget, on_event)]

    def _work(
        self, term: Term, x: Any, budget: Budget | None, on_event: Sink | None, confirm: Confirm | None = None
    ) -> Any:
        return block(self._context(budget, on_event, confirm).call(term, x))

    def _context(self, budget: Budget | None, on_event: Sink | None, confirm: Confirm | None) -> Context:
        return Context(
            self, budget=budget, confirm=confirm, sinks=[on_event] if on_event else [], trace=False
        )


def as_question(
    text: str,
    files: File | Iterable[File] | None,
    examples: Iterable[Any] | None,
    effort: str | None,
    review: bool,
    grants: GrantsLike,
) -> Question:
    from functionz.builder.question import Question
    from functionz.builder.request.cases import as_case

    return Question(
        text,
        [files] if isinstance(files, (str, os.PathLike)) else list(files or ()),
        [as_case(example) for example in ([examples] if isinstance(examples, str) else examples or ())],
        as_effort(effort),
        review,
        Grants.of(grants),
    )


def as_persona(text: str, files: File | Iterable[File] | None) -> Question | str:
    return as_question(text, files, None, None, False, None) if files else text


def as_effort(name: str | None) -> Effort | None:
    from functionz.builder.question import Effort

    if name not in (None, *Effort):
        raise InputError(f"There is no effort {name!r}.", hint="Use quick or careful.")
    return None if name is None else Effort(name)

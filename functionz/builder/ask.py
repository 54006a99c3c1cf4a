"""The main job.

A request that is worded like a solved one needs no model (`wordings`). Any other goes to `solving`, which
looks at its files, searches the library, and has a model reuse a function or write one. That part is imported
only when it is reached, which keeps a repeat quick to start.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from functionz.builder.correct.past import past_request
from functionz.builder.question import Answer, Job, Question
from functionz.builder.request.attachments import attach, locate, read_grants
from functionz.builder.request.literals import read_request
from functionz.builder.reuse.reusing import passes_cases, reuse, still_holds
from functionz.builder.reuse.valued import recall_values
from functionz.builder.reuse.wordings import recall
from functionz.builder.workshop import workshop
from functionz.core import limits
from functionz.core.advice import Advice
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import Denied, InputError
from functionz.core.prompts import prompt
from functionz.core.term import Args, Term
from functionz.sandbox.allowances import Strict


@dataclass(frozen=True)
class Ask(Term):
    """Takes a `Question`, or just its text, and gives an `Answer`."""

    name = "ask"

    def accept(self, call: Args) -> Question:
        """A model, stored code or a remote caller gives the words, and nothing else."""
        return Question(super().accept(call))

    def span_data(self, x: Any) -> dict[str, Any]:
        question = Question.of(x)
        files = {"files": [str(file) for file in question.files]} if question.files else {}
        settings = {"settings": question.settings} if question.settings else {}
        return {"op": "ask", "input": question.text, **files, **settings}

    def revived(self, result: Any) -> Answer:
        return Answer.of(result)

    async def apply(self, x: Any, ctx: Context) -> Answer:
        question = Question.of(x)
        # Only a journal gives a question as data, and at the top of a run. Below it, anyone may have made it.
        if question is not x and ctx.callers and (question.files or question.grants or question.follows):
            raise Denied(
                "A request that arrives as data cannot bring files or grants.",
                hint="Give them yourself, with --file and --grant, or to Functionz.ask.",
                advice=Advice.ATTACH,
            )
        ctx, job = await begin(ctx, question)
        match = recall(workshop(ctx), job.reading) or await recall_values(ctx, job.reading)
        if match and await still_holds(ctx, match) and await passes_cases(ctx, job, match):
            answer = await reuse(ctx, job, match)
        else:
            from functionz.builder.solving import solve

            answer = await solve(ctx, job)
        return finish(ctx, answer)


async def begin(ctx: Context, question: Question) -> tuple[Context, Job]:
    """Read the request and its files, and lend the files to whatever runs below."""
    if not isinstance(question.text, str):
        raise InputError(f"The request must be text, not {type(question.text).__name__}.")
    if not question.text.strip():
        raise InputError("The request is empty.", hint='Say what you want, such as "What is 15% of 80?".')
    limits.check("The request", len(question.text), limits.REQUEST_CHARS, "characters")
    function = None
    if question.follows:
        run_id = None if question.follows is True else question.follows
        past = past_request(workshop(ctx), run_id, by_function=False)
        text = prompt("follow_up", earlier=past.question.text, now=question.text.strip())
        question = replace(question, text=text, files=question.files or past.question.files)
        function = past.function
        ctx.emit("sequel", of=past.run_id)
        ctx.note(request=text)
    if locations := [locate(file) for file in question.files]:
        ctx.note(files=locations)  # in full, so that a correction finds them from any folder
        ctx = ctx.lending(await in_thread(read_grants, locations))
    if question.strict:
        ctx = ctx.providing(Strict())
    files = await attach(ctx, locations)
    # A secret that was pasted into the request must not end up in a wording, an example or a prompt.
    typed, question = question.text, replace(question, text=ctx.run.mask(question.text.strip()))
    if question.text != typed.strip() and any(
        ctx.run.mask(item.text) != item.text for item in read_request(typed, files).literals
    ):
        raise InputError(
            "One of the request's values holds a stored secret, which no model or wording may be given.",
            hint="Name the secret instead, and allow it with --grant secret:NAME.",
            advice=Advice.ASK_WITH_GRANT,
            grant="secret:NAME",
        )
    return ctx.lending(question.grants), Job(question, read_request(question.text, files), function)


def finish(ctx: Context, answer: Answer) -> Answer:
    ctx.note(outcome=answer.outcome.value, function=answer.function)
    return replace(answer, model_calls=ctx.model_calls, tokens=ctx.usage.total_tokens, run_id=ctx.run_id)

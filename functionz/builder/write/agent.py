"""The builder for a capable model: one turn in which it looks, tries and submits."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import dataclass, field
from typing import Generic

from functionz.builder import models
from functionz.builder.question import Job
from functionz.builder.request.describing import request_text
from functionz.builder.workshop import announce, workshop
from functionz.builder.write.replies import Objection
from functionz.builder.write.tasks import T, Task, giving_up
from functionz.builder.write.tools import Look, RunPython, Search, Submit
from functionz.core.context import Context
from functionz.core.errors import FunctionzError
from functionz.core.messages import Sampling, user
from functionz.core.prompts import prompt
from functionz.core.term import Term
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import Ending, TurnProfile

ROUNDS = 20
_OBSERVATION_CHARS = 10_000
_MOST_SECRETS = 20


async def write(ctx: Context, job: Job, task: Task[T]) -> T:
    model, review = models.maker(ctx), _Review(task, models.maker(ctx).name)
    profile = TurnProfile(
        instructions=_instructions(ctx, job),
        tools=[*_tools(job), Submit(judge=review.judge)],
        model=model,
        sampling=Sampling(task.temperature),
        max_rounds=ROUNDS,
        observation_chars=_OBSERVATION_CHARS,
        on_denial="raise",
    )
    history = [user(task.before + request_text(job.reading, brief=False) + task.after)]
    while not review.verdict.done():
        outcome = await take_turn(ctx, history, profile)
        if outcome.ending is Ending.OUT_OF_ROUNDS:
            raise giving_up(f"{model.name} submitted no working code in {ROUNDS} rounds.")
        if (
            outcome.ending is Ending.ANSWERED
        ):  # a reply counts as a submission, which saves an easy task a call
            try:
                await review.judge(ctx, outcome.value)
            except Objection as objection:
                history.append(user(str(objection)))
    return review.verdict.result()


@dataclass
class _Review(Generic[T]):
    """Judges submissions until one passes, they run out, or one raises what only the user can settle."""

    task: Task[T]
    author: str
    attempts: int = 0
    verdict: asyncio.Future[T] = field(default_factory=asyncio.Future)

    async def judge(self, ctx: Context, reply: str) -> None:
        """Returns once there is a verdict. An `Objection` is for the model."""
        self.attempts += 1
        with contextlib.suppress(asyncio.InvalidStateError):  # one reply may submit twice
            try:
                async with ctx.span("check", op="check", input=f"attempt {self.attempts}") as step:
                    self.verdict.set_result(await self.task.judge(step, reply))
            except Objection as objection:
                if self.attempts < self.task.attempts:
                    announce(ctx, "repair", f"That will not do: {objection}")
                    raise
                self.verdict.set_exception(self.task.failed(self.author, str(objection)))
            except FunctionzError as error:
                self.verdict.set_exception(error)


def _tools(job: Job) -> list[Term]:
    if job.reading.is_private:
        return [Search()]
    return [*([Look(job.reading.files)] if job.reading.files else []), RunPython.for_job(job), Search()]


def _instructions(ctx: Context, job: Job) -> str:
    """What varies comes last, since providers cache a prompt's beginning."""
    secrets = workshop(ctx).vault.names()[:_MOST_SECRETS]
    parts = [
        prompt("agent"),
        *([prompt("agent_files")] if job.reading.files else []),
        *([prompt("agent_private")] if job.reading.is_private else []),
        prompt(
            "agent_access",
            granted=", ".join(job.question.grants) or "nothing",
            secrets=", ".join(secrets) or "none",
        ),
    ]
    return "\n\n".join(parts)

"""Having code written: by the agent where the model is capable, or else by the short pipeline."""

from __future__ import annotations

from functionz.builder import models
from functionz.builder.question import Job
from functionz.builder.write import agent, pipeline
from functionz.builder.write.tasks import T, Task
from functionz.core.context import Context


async def write(ctx: Context, job: Job, task: Task[T]) -> T:
    """What the task's judge makes of the first reply that it does not object to. Otherwise `BuildError`."""
    if models.maker_is_small(ctx):
        return await pipeline.write(ctx, job, task)
    return await agent.write(ctx, job, task)

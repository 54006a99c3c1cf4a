"""The builder for a small model: ask for code, judge it, and ask again with the failure in hand."""

from __future__ import annotations

from itertools import count

from functionz.builder import models
from functionz.builder.question import Job
from functionz.builder.request.describing import request_text
from functionz.builder.workshop import announce
from functionz.builder.write import small_tables
from functionz.builder.write.replies import Objection
from functionz.builder.write.tasks import T, Task
from functionz.core.context import Context
from functionz.core.messages import Message, Reply, Request, assistant, user
from functionz.core.prompts import conversation, prompt
from functionz.core.text import shorten
from functionz.model.calls import ask_model

_REPLY_TOKENS = 600
_OBJECTION_CHARS = 600


async def write(ctx: Context, job: Job, task: Task[T]) -> T:
    model, reading, temperature = models.maker(ctx), job.reading, task.temperature
    in_sql = task.for_sql is not None and reading.is_on_tables
    if in_sql:
        *shown, last = small_tables.opening(reading)
        asked = f"{last['content']}{task.for_sql}"
    else:
        asked = task.before + request_text(reading) + task.after
        *shown, _ = conversation("write_for_file" if reading.files else "write", task=asked)
    latest: list[Message] = [user(asked)]
    tried: set[str] = set()
    for attempt in count(1):
        sampling = models.sampling(model, _REPLY_TOKENS, temperature, seed=task.seed + attempt)
        reply = await ask_model(ctx, Request([*shown, *latest], sampling=sampling), model, partial=True)
        try:
            async with ctx.span("check", op="check", input=f"attempt {attempt}") as step:
                text = _finished_part(reply)
                return await task.judge(step, small_tables.as_code(text, reading) if in_sql else text)
        except Objection as objection:
            reason = shorten(str(objection), _OBJECTION_CHARS)
        if attempt >= task.attempts:
            break
        announce(ctx, "repair", f"That will not do: {reason}")
        # A model that has failed twice is anchored on its own code, so it starts again without seeing it.
        if attempt % 2 == 0 or reply.text in tried or reply.finish_reason == "length":
            temperature = max(temperature, 0.7)
            latest = [user(prompt("write_again", task=asked, objection=reason))]
        else:
            fix = prompt("write_fix_sql" if in_sql else "write_fix", objection=reason)
            latest = [latest[0], assistant(reply.text), user(fix)]
        tried.add(reply.text)
    raise task.failed(model.name, reason)


def _finished_part(reply: Reply) -> str:
    """A small model may ramble on after its code. But half a query can run, and give a wrong result."""
    if reply.finish_reason != "length":
        return reply.text
    fences = reply.text.count("```")
    if fences < 2 or fences % 2:
        raise Objection("The reply was cut off at the token limit, before the code was complete.")
    return reply.text[: reply.text.rindex("```") + 3]

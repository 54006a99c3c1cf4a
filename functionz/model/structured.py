"""Asking a model for JSON of a given shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from functionz.core.context import Context
from functionz.core.errors import ConfigError, UnusableReply
from functionz.core.messages import Message, Reply, Request, Sampling, Schema, assistant, user
from functionz.core.ports import ModelLike
from functionz.core.prompts import prompt
from functionz.core.schemas import objections
from functionz.core.text import shorten
from functionz.model.calls import ask_model
from functionz.model.json_text import values_of
from functionz.model.request_body import schema_in_words

_SHOWN_AGAIN = 2000  # characters of a bad reply, which may be one phrase repeated up to the token limit


async def ask_json(
    ctx: Context,
    messages: Sequence[Message],
    schema: Schema,
    *,
    model: ModelLike = None,
    sampling: Sampling = Sampling(),
    attempts: int = 3,
    check: Callable[[Any], str | None] | None = None,
) -> Any:
    """A value that fits `schema`, in at most `attempts` model calls, or else `UnusableReply`.

    `check` sees only values that fit, and returns an objection or None. The model is told each objection.
    `messages` need not show the schema: the client adds it for a server that cannot enforce one.
    """
    if attempts < 1:
        raise ConfigError(f"attempts is {attempts}, but must be 1 or more.")
    repair: list[Message] = []
    for _ in range(attempts):
        request = Request([*messages, *repair], schema=schema, sampling=sampling)
        reply = await ask_model(ctx, request, model, partial=True)
        try:
            value = _fitting(reply, schema)
        except ValueError as error:
            objection = f"{str(error).rstrip('.')}."
            # A whole reply of the wrong shape shows that the server ignored the schema.
            told = objection if reply.finish_reason == "length" else f"{objection}\n{schema_in_words(schema)}"
        else:
            if not (objection := (check and check(value)) or ""):
                return value
            told = objection
        repair = [assistant(shorten(reply.text, _SHOWN_AGAIN)), user(prompt("json_repair", objection=told))]
    raise UnusableReply(
        f"{ctx.model(model).name} gave no usable JSON (tries: {attempts}): {objection}",
        hint="Try again, or use a stronger model.",
        objection=objection,
        reply=shorten(reply.text, _SHOWN_AGAIN),
    )


def _fitting(reply: Reply, schema: Schema) -> Any:
    found = values_of(reply)
    for value in found:
        if not objections(value, schema):
            return value
    raise ValueError("; ".join(objections(max(found, key=lambda value: len(str(value))), schema)[:5]))

"""Asking a model one question about each of many items."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from functionz.core.blocking import together
from functionz.core.context import Context
from functionz.core.errors import FunctionzError, UnusableReply
from functionz.core.messages import Request, Sampling, Schema
from functionz.core.prompts import conversation, prompt
from functionz.core.schemas import objections
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.model.answer_types import in_words, mended, object_of
from functionz.model.calls import ask_model
from functionz.model.choice import is_embedded
from functionz.model.json_text import values_of

Items = Mapping[str, Any]
"""Plain data, by a key that the model never sees."""

_ATTEMPTS = 3


@dataclass(frozen=True)
class Pace:
    items: int
    chars: int
    """Both for one request."""
    at_once: int


FOR_CAPABLE, FOR_SMALL = Pace(25, 24_000, 4), Pace(4, 2_000, 1)


@dataclass(frozen=True)
class Questioning:
    instruction: str
    schema: Schema
    pace: Pace
    keep: Callable[[dict[str, Any]], Awaitable[None]]
    """Gets the valid answers of each reply, by their item's key, as soon as it is in."""

    async def run(self, ctx: Context, items: Items) -> None:
        """After a failure no batch begins, but those that are being paid for finish."""
        batches, failures = self._batches(items), list[FunctionzError]()

        async def work() -> None:
            while not failures and (batch := next(batches, None)):
                try:
                    async with ctx.span("batch", next(iter(batch)), op="batch", input=len(batch)) as step:
                        await self._settle(step, batch)
                except FunctionzError as error:
                    failures.append(error)

        await together(*(work() for _ in range(self.pace.at_once)))
        if failures:
            raise failures[0]

    def _batches(self, items: Items) -> Iterator[Items]:
        batch, room = dict[str, Any](), self.pace.chars
        for key, item in items.items():
            size = len(as_text(item))
            if batch and (len(batch) == self.pace.items or size > room):
                yield batch
                batch, room = {}, self.pace.chars
            batch[key], room = item, room - size
        if batch:
            yield batch

    async def _settle(self, ctx: Context, batch: Items, attempt: int = 1) -> None:
        """The items that got no valid answer are asked again: together, and then each alone."""
        answers = await self._ask(ctx, batch, again=attempt > 1)
        await self.keep(answers)
        if not (left := {key: item for key, item in batch.items() if key not in answers}):
            return
        if attempt == _ATTEMPTS:
            item = shorten(ctx.run.mask(as_text(next(iter(left.values())))), 80)
            raise UnusableReply(
                f"{ctx.model().name} kept failing to give {in_words(self.schema)} for {item!r}.",
                hint="The answers so far are kept. Allow a label such as 'other', or use a stronger model.",
            )
        for part in [left] if attempt == 1 else [{key: item} for key, item in left.items()]:
            await self._settle(ctx, part, attempt + 1)

    async def _ask(self, ctx: Context, batch: Items, *, again: bool) -> dict[str, Any]:
        # Numbered, so that a skipped item cannot shift the others. As JSON, no item can pass for our words.
        keys = {str(number): key for number, key in enumerate(batch, 1)}
        messages = conversation(
            "ask_each",
            instruction=self.instruction,
            form=in_words(self.schema),
            again=prompt("ask_each_again") if again else "",
            items=json.dumps({number: batch[key] for number, key in keys.items()}, ensure_ascii=False),
        )
        # The embedded model may otherwise go on until its context is full.
        sampling = Sampling(0, 300 * len(batch) if is_embedded(ctx.model()) else None)
        schema = object_of(dict.fromkeys(keys, self.schema))
        reply = await ask_model(ctx, Request(messages, schema=schema, sampling=sampling), partial=True)
        given: dict[str, Any] = {}
        with contextlib.suppress(ValueError):
            given = next((value for value in values_of(reply) if isinstance(value, dict)), {})
        answers = {key: mended(given[number], self.schema) for number, key in keys.items() if number in given}
        return {key: answer for key, answer in answers.items() if not objections(answer, self.schema)}

"""Model steps: judgement on each of many items, from inside stored code."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from functionz.builder.models import is_small
from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.clock import Clock, stopped_clocks
from functionz.core.context import Context
from functionz.core.errors import BudgetSpent, InvalidArguments
from functionz.core.run import Run
from functionz.core.text import shorten
from functionz.core.values import as_text, plain
from functionz.model.answer_types import answer_schema
from functionz.model.batches import FOR_CAPABLE, FOR_SMALL, Questioning
from functionz.registry.natives import native
from functionz.registry.ports import library_of
from functionz.storage.judgements import Judgement, JudgementStore, ModelStep

_NEW_ITEMS = 2000
_SHOWN_CHARS = 200

_asked: WeakKeyDictionary[Run, int] = WeakKeyDictionary()


@native(guarded=False, repeatable=True)
async def ask_each(ctx: Context, instruction: str, items: Any, returns: Any = "text") -> list[Any]:
    """Have the model judge each item, and give its answers in order. `returns` is a list of labels, bool,
    int, float or str, or a dict of those.

    Args:
        instruction: What to say of one item.
        items: Texts or rows. A blank one gets None.
        returns: The type of one answer.
    """
    await ctx.require("call:ask_each")
    schema, model, listed = answer_schema(returns), ctx.model(), _listed(instruction, items)
    step = ModelStep(
        _digest([instruction, schema, model.name]), ctx.run.mask(instruction), plain(returns), model.name
    )
    digests = [None if _is_blank(item) else _digest(item) for item in listed]
    distinct = {digest: item for digest, item in zip(digests, listed, strict=True) if digest}
    store = JudgementStore(library_of(ctx).host.database)
    answers = await in_thread(store.known, step, list(distinct))
    new = {digest: ctx.run.mask(item) for digest, item in distinct.items() if digest not in answers}
    _count(ctx, len(new))

    async def keep(found: dict[str, Any]) -> None:
        kept = {key: Judgement(shorten(as_text(new[key]), _SHOWN_CHARS), found[key]) for key in found}
        await in_thread(store.keep, step, kept)
        answers.update(found)
        ctx.emit("progress", task="Asking the model", done=len(answers), total=len(distinct), unit="items")

    if new:
        pace = FOR_SMALL if is_small(model, ctx.host.settings) else FOR_CAPABLE
        with stopped_clocks(ctx.find(Clock)):
            await Questioning(instruction, schema, pace, keep).run(ctx, new)
    said = (
        f"A model step: {model.name} judged each item, and can be wrong "
        f"({len(new):,} asked now, {len(distinct) - len(new):,} remembered): {shorten(step.instruction, 100)}"
    )
    ctx.emit("remark", level="note", message=said)
    return [answers[digest] if digest else None for digest in digests]


def _listed(instruction: str, items: Any) -> list[Any]:
    limits.check("The instruction", len(instruction), limits.STEP_ITEM_CHARS, "characters")
    if not instruction.strip() or not isinstance(items, (list, tuple, Mapping)):
        raise InvalidArguments(
            "ask_each takes an instruction, and then a list, a Series or a DataFrame of items.",
            hint='Write ask_each("Is this a complaint?", texts, returns=bool).',
        )
    given = items.values() if isinstance(items, Mapping) else items  # a Series with labels crosses as a dict
    listed = [None if item != item else plain(item) for item in given]
    for number, item in enumerate(listed, 1):
        limits.check(f"Item {number:,}", len(as_text(item)), limits.STEP_ITEM_CHARS, "characters")
    return listed


def _is_blank(item: Any) -> bool:
    return item is None or (isinstance(item, str) and not item.strip())


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]


def _count(ctx: Context, new: int) -> None:
    """Refuse before anything is spent on items that would take the run past its cap."""
    most, total = ctx.host.settings.number("FUNCTIONZ_STEP_ITEMS", _NEW_ITEMS), _asked.get(ctx.run, 0) + new
    if total > most:
        raise BudgetSpent(
            f"This run would ask the model about {total:,} new items, and may ask about {most:,.0f}.",
            hint=f"To allow it, set FUNCTIONZ_STEP_ITEMS={total}.",
            unit="items",
        )
    _asked[ctx.run] = total

"""For a small model: deciding whether a request needs code, and breaking a large one into functions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from functionz.builder import models
from functionz.builder.request.describing import request_text
from functionz.builder.request.literals import Reading
from functionz.builder.reuse.offering import describe
from functionz.core.context import Context
from functionz.core.errors import UnusableReply
from functionz.core.messages import Request, Schema
from functionz.core.prompts import conversation
from functionz.core.records import Record
from functionz.model.calls import ask_model
from functionz.model.structured import ask_json

MOST_STEPS = 6
_SMALL_WORDS = 45
_SEQUENCING = re.compile(r"\b(then|after that|afterwards|finally|and also)\b|然 后|接 着")
_ABOUT_MEANING = frozenset(
    """who why when was did happened explain describe define meaning means synonym synonyms antonym opposite
    translate translation summarise summarize summary rephrase paraphrase rewrite spelling grammar tone
    sentiment positive good better best recommend suggest about poem story joke reply does
    翻 意 谁 释""".split()  # noqa: SIM905
)

_STEP: Schema = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "pattern": "^[a-z][a-z0-9_]{0,50}$"},
        "purpose": {"type": "string"},
        "uses": {"type": "array", "items": {"type": "string"}, "maxItems": MOST_STEPS},
    },
    "required": ["name", "purpose", "uses"],
}
_PLAN: Schema = {
    "type": "object",
    "properties": {
        "functions": {"type": "array", "items": _STEP, "minItems": 1, "maxItems": MOST_STEPS},
        "entry": {"type": "string"},
    },
    "required": ["functions", "entry"],
}


@dataclass(frozen=True)
class Step:
    name: str
    purpose: str
    uses: tuple[str, ...]


async def needs_code(ctx: Context, reading: Reading) -> bool:
    """False for what takes knowledge, opinion or writing. In doubt, true: code can be checked."""
    model = models.maker(ctx)
    # A small model takes almost any work on quoted text for conversation.
    has_data = any(literal.kind != "number" for literal in reading.literals)
    if has_data and _ABOUT_MEANING.isdisjoint(map(str.lower, reading.words)):
        return True
    request = Request(conversation("triage", request=reading.text[:2000]), sampling=models.sampling(model, 4))
    said = re.findall(r"\b(code|chat)\b", (await ask_model(ctx, request, model, partial=True)).text.lower())
    return said[-1:] != ["chat"]


def is_one_step(reading: Reading) -> bool:
    """A task of one step is not worth a plan: its code can still bring helpers of its own."""
    return len(reading.words) <= _SMALL_WORDS and not _SEQUENCING.search(" ".join(reading.words))


async def plan(ctx: Context, reading: Reading, stored: Sequence[Record]) -> list[Step]:
    """The functions to write, each after those that it uses, the entry last. Empty if there is no plan."""
    model, names = models.maker(ctx), {record.name for record in stored}
    shown = "\n\n".join(map(describe, stored)) or "(none)"
    try:
        reply = await ask_json(
            ctx,
            conversation("plan", functions=shown, request=request_text(reading)),
            _PLAN,
            model=model,
            sampling=models.sampling(model, 400),
            attempts=2,
            check=lambda reply: _fault(reply, names),
        )
    except UnusableReply:
        return []
    return _ordered(reply, names)


def _fault(reply: Any, stored: set[str]) -> str | None:
    if reply["entry"] not in {item["name"] for item in reply["functions"]}:
        return f"The entry {reply['entry']!r} is not one of the functions."
    try:
        _ordered(reply, stored)
    except CycleError as error:
        return f"These functions use each other in a circle: {', '.join(error.args[1])}."
    return None


def _ordered(reply: Any, stored: set[str]) -> list[Step]:
    entry = reply["entry"]
    steps = {
        item["name"]: Step(item["name"], item["purpose"], tuple(item["uses"]))
        for item in reply["functions"]
        if item["name"] == entry or item["name"] not in stored  # a stored one need not be written again
    }
    graph = {
        name: [used for used in step.uses if used in steps and used != name] for name, step in steps.items()
    }
    graph[entry] = [name for name in steps if name != entry]
    return [steps[name] for name in TopologicalSorter(graph).static_order()]

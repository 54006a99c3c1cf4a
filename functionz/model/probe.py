"""Finding out what a model can do, by a few small requests that go the way any other does."""

from __future__ import annotations

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from functionz.core.context import Context
from functionz.core.errors import ModelError
from functionz.core.events import Event
from functionz.core.messages import Message, Reply, Request, Sampling, Signature, user
from functionz.core.ports import Model
from functionz.core.prompts import prompt
from functionz.core.text import shorten
from functionz.model.calls import ask_model
from functionz.model.client import ChatModel
from functionz.model.pictures import picture
from functionz.model.providers import COMPATIBLE, Provider
from functionz.model.structured import ask_json

_PARCEL, _TOWN, _COLOURS = 4172, "Tromsvik", ("yellow", "blue")  # nothing that could be guessed
_TOOL = Signature(
    "locate_parcel",
    "Says where a parcel is now.",
    {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]},
)
_ORDER = {
    "type": "object",
    "properties": {"item": {"type": "string"}, "count": {"type": "integer"}},
    "required": ["item", "count"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Ability:
    works: bool | None
    """None where it could not be tried."""
    detail: str = ""


@dataclass(frozen=True)
class Abilities:
    model: str
    can: dict[str, Ability]
    """By name, in the order tried."""
    tokens_per_second: float | None
    """Of one short reply, the wait for its first token included."""


async def probe(ctx: Context, model: Model, sampling: Sampling) -> Abilities:
    """Six requests. A failure is a finding, and nothing more is asked of a model that gives no answer."""
    trial = _Probe(ctx, model, sampling)
    checks: dict[str, Callable[[], Awaitable[Ability]]] = {
        "answers": trial.answers,
        "streams": trial.streams,
        "tool_calls": trial.calls,
        "tool_results": trial.reads_results,
        "json_schema": trial.fits_schema,
        "pictures": trial.sees,
    }
    can: dict[str, Ability] = {}
    for name, check in checks.items():
        try:
            can[name] = await check() if not can or can["answers"].works else Ability(None)
        except ModelError as error:
            can[name] = Ability(False, error.explain())
    return Abilities(model.name, can, trial.speed)


class _Probe:
    def __init__(self, ctx: Context, model: Model, sampling: Sampling) -> None:
        self.speed: float | None = None
        self._events: list[Event] = []
        self._ctx, self._model, self._sampling = ctx.watched_by(self._events.append), model, sampling
        self._called: Reply | None = None

    async def answers(self) -> Ability:
        """It also loads the model, which would spoil the timing of the next."""
        await self._ask(user(prompt("probe_answer")))
        return Ability(True)

    async def streams(self) -> Ability:
        began = time.time()
        reply = await self._ask(user(prompt("probe_stream")))
        self.speed = round(reply.usage.completion_tokens / max(time.time() - began, 0.001), 1)
        pieces = [event for event in self._events if event.kind == "text"]
        if len(pieces) < 2:
            return Ability(False, "the reply came all at once")
        return Ability(True, f"the first text came after {pieces[0].time - began:.1f} s")

    async def calls(self) -> Ability:
        reply = await self._ask(_about_the_parcel(), tools=[_TOOL])
        way = "native" if self._dialect.native_tools else "as text"
        if not reply.tool_calls:
            return Ability(False, f"{way}: {_said(reply)}")
        call = reply.tool_calls[0]
        if (call.name, str(call.arguments.get("number"))) != (_TOOL.name, str(_PARCEL)):
            wrote = shorten(f"{call.name}({call.malformed or dict(call.arguments)})", 80)
            return Ability(False, f"{way}: it called {wrote}")
        self._called = reply
        return Ability(True, way)

    async def reads_results(self) -> Ability:
        if self._called is None:
            return Ability(None, "it made no call to answer")
        results = [
            {"role": "tool", "tool_call_id": call.id, "content": prompt("probe_result", town=_TOWN)}
            for call in self._called.tool_calls
        ]
        reply = await self._ask(_about_the_parcel(), self._called.message(), *results, tools=[_TOOL])
        if _TOWN.lower() in reply.text.lower():
            return Ability(True)
        return Ability(False, "it called the tool again" if reply.tool_calls else _said(reply))

    async def fits_schema(self) -> Ability:
        asked = [user(prompt("probe_json"))]
        await ask_json(self._ctx, asked, _ORDER, model=self._model, sampling=self._sampling, attempts=1)
        return Ability(True, "sent to the server" if self._dialect.schemas else "asked for in the prompt")

    async def sees(self) -> Ability:
        from PIL import Image

        flag = Image.new("RGB", (256, 128), _COLOURS[0])
        flag.paste(_COLOURS[1], (128, 0, 256, 128))
        reply = await self._ask(user(prompt("probe_picture"), [picture(flag, "flag.png")]))
        if any("unseen" in event for event in self._events):
            return Ability(False, "it gets a short note in a picture's place")
        if set(_COLOURS) <= set(re.findall(r"\w+", reply.text.lower())):
            return Ability(True)
        return Ability(False, f"the server took a {' and '.join(_COLOURS)} one, but {_said(reply)}")

    async def _ask(self, *messages: Message, tools: Sequence[Signature] = ()) -> Reply:
        self._events.clear()
        request = Request(messages, tools, sampling=self._sampling)
        return await ask_model(self._ctx, request, self._model, partial=True)

    @property
    def _dialect(self) -> Provider:
        """With whatever the client has learned of the server by now."""
        return self._model.dialect if isinstance(self._model, ChatModel) else COMPATIBLE


def _about_the_parcel() -> Message:
    return user(prompt("probe_tool", number=_PARCEL))


def _said(reply: Reply) -> str:
    return f"it said {shorten(' '.join(reply.text.split()), 80)!r}"

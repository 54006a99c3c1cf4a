"""What a kind of user would ask: a model lists requests, and those that are of no use are dropped."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from functionz.builder import models
from functionz.builder.request.attachments import Attachment
from functionz.builder.request.describing import request_text
from functionz.builder.request.literals import read_request
from functionz.builder.workshop import announce
from functionz.core import limits
from functionz.core.context import Context
from functionz.core.errors import BuildError, InputError
from functionz.core.messages import Message, Request
from functionz.core.prompts import conversation, prompt
from functionz.model.calls import ask_model
from functionz.registry.search.words import words

MOST_REQUESTS = 100
_TOO_ALIKE = 0.6  # the share of their words that two requests have in common
_SMALL_LIST = 5  # a small model repeats itself in a longer one, and is shown no more earlier ones
_TOKENS_A_LINE = 70
_LINE = re.compile(r"\s*(?:[-*•]\s+|\d+[.)]\s+)?(?:(?P<name>[^=|]+)=(?P<formula>[^|]+)\|)?(?P<request>.*)")
_VARIABLE = re.compile(r"[^\W\d][\w ]*+(?!\()")
_CONSTANT = re.compile(r"\b\d[\d.]*")
_UNIT_FACTORS = frozenset({"1", "2", "12", "24", "60", "100", "365", "1000"})


@dataclass
class Imagination:
    """One for a whole run, since it remembers what it has listed."""

    persona: str
    tries: int
    """How many lists may come back with nothing new before it gives up."""
    files: tuple[Attachment, ...] = ()
    requests: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    """Of every line so far, dropped or not."""
    shapes: set[str] = field(default_factory=set)
    """The formulas without their names. Two of one shape would be one function."""
    lists: int = 0

    async def more(self, ctx: Context, n: int) -> list[str]:
        """`n` new requests, or fewer once the model has no more to give."""
        before = len(self.requests)
        while self.tries > 0 and (held := len(self.requests)) < before + n:
            await self._list(ctx, before + n - held)
            self.tries -= len(self.requests) == held
        if not self.requests:
            raise BuildError(
                f"{models.maker(ctx).name} imagined no concrete request.",
                hint="Describe the user's work in more detail.",
            )
        del self.requests[before + n :]
        return self.requests[before:]

    async def _list(self, ctx: Context, n: int) -> None:
        model, small = models.maker(ctx), models.maker_is_small(ctx)
        n = min(n, _SMALL_LIST) if small else n
        announce(ctx, "plan", f"Imagining what this user would ask ({n})")
        messages = self._messages(n, small)
        sampling = models.sampling(model, _TOKENS_A_LINE * n, 0.7 if self.lists else 0, seed=self.lists)
        self.lists += 1
        reply = await ask_model(ctx, Request(messages, sampling=sampling), model, partial=True)
        lines = _read(reply.text)[: -1 if reply.finish_reason == "length" else None]
        examples = [line["request"] for turn in messages[2::2] for line in _read(turn["content"])]
        for line in lines:
            request = line["request"].strip()
            self.topics.append((line["name"] or request).strip())
            is_new = not any(_alike(request, old) for old in (*examples, *self.requests))
            formula = line["formula"] or ""
            shape = _VARIABLE.sub("x", formula).replace(" ", "") or request
            if is_new and shape not in self.shapes and self._is_answerable(request, formula, small):
                self.requests.append(request)
                self.shapes.add(shape)

    def _messages(self, n: int, small: bool) -> list[Message]:
        topics = self.topics[-2 * _SMALL_LIST :] if small else self.topics
        earlier = prompt("imagine_earlier", requests="\n".join(topics)) if topics else ""
        task = f"User: {self.persona}\nList {n}.{earlier}"
        if not self.files:
            return conversation("imagine_small" if small else "imagine", task=task)
        reading = replace(read_request(""), text=task, files=self.files)
        return conversation("imagine_chores", task=request_text(reading, brief=small))

    def _is_answerable(self, request: str, formula: str, small: bool) -> bool:
        """Whether it gives every value that its formula takes, or else is about the files."""
        reading = read_request(request)
        if request.endswith(":") or len(reading.words) <= len(reading.literals) + 1:
            return False
        if self.files:
            columns = {word for file in self.files for name in file.columns for word in words(name)}
            return not (small and columns and columns.isdisjoint(words(request)))
        given = sum(len(item.value) if isinstance(item.value, list) else 1 for item in reading.literals)
        if not formula:
            return given > 0
        # A small model makes up whatever else a formula holds, such as 0.4 litres a kilogram.
        variables = {name.strip() for name in _VARIABLE.findall(formula)} - {"pi"}
        return given >= len(variables) > 1 and _UNIT_FACTORS.issuperset(_CONSTANT.findall(formula))


async def imagine(ctx: Context, persona: str, n: int, tries: int = 3) -> list[str]:
    """Up to `n` distinct requests that spell out their values."""
    check_order(persona, n)
    requests = await Imagination(persona, max(1, min(tries, 10))).more(ctx, n)
    if len(requests) < n:
        ctx.emit("notice", message=f"The model found only {len(requests)} distinct requests, not {n}.")
    return requests


def check_order(persona: object, n: object) -> None:
    if not isinstance(persona, str) or not persona.strip():
        raise InputError("The persona is empty.", hint='Describe a user, such as "a pastry chef".')
    limits.check("The persona", len(persona), limits.REQUEST_CHARS, "characters")
    if not isinstance(n, int) or not 1 <= n <= MOST_REQUESTS:
        raise InputError(f"The number of requests must be from 1 to {MOST_REQUESTS}, not {n!r}.")


def _read(text: str) -> list[re.Match[str]]:
    return [found for line in text.splitlines() if line.strip() and (found := _LINE.match(line))]


def _alike(one: str, other: str) -> bool:
    these, those = (set(words(read_request(request).topic)) for request in (one, other))
    return len(these & those) >= _TOO_ALIKE * len(these | those)

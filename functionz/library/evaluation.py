"""Measuring a model on a set of requests: with a fresh library, and without one."""

from __future__ import annotations

import contextlib
import json
import math
import os
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from functionz.builder.ask import Ask
from functionz.builder.question import Answer, Effort, Question
from functionz.builder.request.literals import parse_value
from functionz.core.blocking import block, together
from functionz.core.context import Context
from functionz.core.errors import ConfigError, FunctionzError, InputError, ModelError, UnusableReply
from functionz.core.events import Sink
from functionz.core.text import read_text
from functionz.core.values import plain
from functionz.library.baselines import answer_directly, run_throwaway_code
from functionz.library.facade import Functionz
from functionz.storage.secrets import SecretStore

LIBRARY, DIRECT, THROWAWAY = "functionz", "direct answer", "throwaway code"


@dataclass(frozen=True)
class Item:
    request: str
    expected: Any
    family: str = ""
    """Requests of one family can be answered by one function."""
    role: str = ""
    files: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Mark:
    """One method's go at one request."""

    method: str
    item: Item
    value: Any
    right: bool
    model_calls: int
    tokens: int
    seconds: float
    answer: Answer | None = None
    error: str = ""
    wrong_reuse: bool = False
    """It went to a function that was built for another family or, with no families, a reuse was wrong."""


def read_items(path: str | os.PathLike[str]) -> list[Item]:
    """JSON objects, one a line or in a list: `request`, `expected`, and maybe `family`, `role`, `files`."""
    items = []
    for place, row in _rows(path):
        request = row.get("request") if isinstance(row, dict) else None
        if not (isinstance(request, str) and request.strip() and "expected" in row):
            raise InputError(f'{path}, {place}, needs "request" (text) and "expected".')
        if isinstance(row["expected"], float) and math.isnan(row["expected"]):
            raise InputError(f"{path}, {place}, expects NaN, which no answer equals.")
        names = row.get("files") or []
        files = tuple(
            Path(path).parent / str(name) for name in (names if isinstance(names, list) else [names])
        )
        items.append(
            Item(
                row["request"],
                row["expected"],
                str(row.get("family") or ""),
                str(row.get("role") or ""),
                files,
            )
        )
    if not items:
        raise InputError(f"{path} holds no requests.")
    return items


def _rows(path: str | os.PathLike[str]) -> Iterator[tuple[str, Any]]:
    """Each value of the file, after the words that say where it is."""

    def parsed(text: str, where: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where} is not JSON: {error}.", hint="Write one object a line.") from None

    text = read_text(path)
    if text.lstrip().startswith("["):
        yield from ((f"item {number}", row) for number, row in enumerate(parsed(text, str(path)), 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"line {number}", parsed(line, f"{path}, line {number},")


def is_right(value: Any, expected: Any) -> bool:
    """Numbers match within 0.1% or 0.011, and everything else exactly."""
    if type(value) in (int, float) and isinstance(expected, str):  # a spreadsheet's export quotes its numbers
        expected = parse_value(expected)
    if type(value) in (int, float) and type(expected) in (int, float):
        with contextlib.suppress(OverflowError):
            return value == expected or math.fabs(value - expected) <= max(0.011, abs(expected) / 1000)
    if isinstance(value, list) and isinstance(expected, list):
        return len(value) == len(expected) and all(map(is_right, value, expected))
    if isinstance(value, Mapping) and isinstance(expected, Mapping):
        return value.keys() == expected.keys() and all(is_right(value[key], expected[key]) for key in value)
    return type(value) is type(expected) and bool(value == expected)


def evaluate(
    source: Functionz,
    items: Sequence[Item],
    *,
    effort: Effort | None = None,
    baselines: bool = True,
    jobs: int = 1,
    prepare: Callable[[Functionz], object] = lambda _: None,
    on_mark: Callable[[Mark], None] = lambda _: None,
    sinks: Sequence[Sink] = (),
) -> list[Mark]:
    """Run `items` in order on a throwaway library that has `source`'s model and settings.

    With several `jobs`, that many families run side by side, each in its own order. `prepare` gets the
    library first.
    """

    def question(item: Item) -> Question:
        return Question(item.request, item.files, effort=effort)

    methods: dict[str, Callable[[Context, Item], Awaitable[Any]]] = {
        LIBRARY: lambda ctx, item: ctx.call(Ask(), question(item)),
        DIRECT: lambda ctx, item: answer_directly(ctx, question(item), type(item.expected)),
        THROWAWAY: lambda ctx, item: run_throwaway_code(ctx, question(item)),
    }
    marks: dict[tuple[str, int], Mark] = {}
    families: dict[str | None, str] = {}
    names, host = list(methods) if baselines else [LIBRARY], source.host

    async def work_through(name: str, lanes: Iterator[list[int]]) -> None:
        for place in chain.from_iterable(lanes):
            ctx = Context(library, sinks=sinks, trace=False)
            marks[name, place] = await _mark(ctx, name, methods[name], items[place], families)
            on_mark(marks[name, place])

    with (
        tempfile.TemporaryDirectory(prefix="functionz-") as folder,
        Functionz(
            Path(folder, "library.db"), host.default_model, settings=dict(host.settings.overrides)
        ) as library,
    ):
        SecretStore(library.host.database).put(
            SecretStore(host.database).tokens()
        )  # a model's key may be there
        prepare(library)
        for name in names:
            lanes = iter(_families(items) if jobs > 1 else [list(range(len(items)))])
            block(together(*(work_through(name, lanes) for _ in range(jobs))))
    return [marks[name, place] for name in names for place in range(len(items))]


def _families(items: Sequence[Item]) -> list[list[int]]:
    """The places of each family's requests. One with no family is its own."""
    found: dict[str | int, list[int]] = {}
    for place, item in enumerate(items):
        found.setdefault(item.family or place, []).append(place)
    return list(found.values())


async def _mark(
    ctx: Context,
    name: str,
    method: Callable[[Context, Item], Awaitable[Any]],
    item: Item,
    families: dict[str | None, str],
) -> Mark:
    began, result, error = time.perf_counter(), None, ""
    try:
        result = await method(ctx, item)
    except FunctionzError as failure:
        if isinstance(failure, (ConfigError, ModelError)) and not isinstance(failure, UnusableReply):
            raise  # a server that is down says nothing about the model
        error = failure.message
    answer = result if isinstance(result, Answer) else None
    value = plain(answer.value if answer else result)
    right = not error and is_right(value, item.expected)
    wrong_reuse = False
    if answer and answer.function:
        built_for = families.setdefault(answer.function, item.family)
        wrong_reuse = answer.outcome == "reused" and (built_for != item.family if item.family else not right)
    seconds = time.perf_counter() - began
    return Mark(
        name, item, value, right, ctx.model_calls, ctx.usage.total_tokens, seconds, answer, error, wrong_reuse
    )

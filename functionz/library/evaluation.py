"""Measuring a model on a set of requests: with a fresh library, and without one."""

from __future__ import annotations

import ast
import contextlib
import json
import math
import os
import re
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from functionz.builder import models
from functionz.builder.ask import Ask
from functionz.builder.literals import parse_value
from functionz.builder.question import Answer, Effort, Question
from functionz.builder.replies import code_in
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.messages import Request
from functionz.core.prompts import conversation
from functionz.core.term import Args
from functionz.errors import ConfigError, FunctionzError, InputError, ModelError, UnusableReply
from functionz.events import Sink
from functionz.library.facade import Functionz
from functionz.model.calls import ask_model
from functionz.sandbox.program import Program
from functionz.sandbox.runner import run_program
from functionz.storage.secrets import SecretStore
from functionz.text import read_text
from functionz.values import plain

LIBRARY, DIRECT, THROWAWAY = "functionz", "direct answer", "throwaway code"
_TYPE_NAMES = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    list: "a JSON list",
    dict: "a JSON object",
}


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
    on_mark: Callable[[Mark], None] = lambda _: None,
    sinks: Sequence[Sink] = (),
) -> list[Mark]:
    """Run `items` in order on a throwaway library that has `source`'s model and settings."""

    async def with_library(ctx: Context, item: Item) -> Any:
        return await ctx.call(Ask(), Question(item.request, item.files, effort=effort))

    methods = {LIBRARY: with_library, **({DIRECT: _direct, THROWAWAY: _throwaway} if baselines else {})}
    marks: list[Mark] = []
    families: dict[str | None, str] = {}
    host = source.host
    with (
        tempfile.TemporaryDirectory(prefix="functionz-") as folder,
        Functionz(
            Path(folder, "library.db"), host.default_model, settings=dict(host.settings.overrides)
        ) as library,
    ):
        SecretStore(library.host.database).put(
            SecretStore(host.database).tokens()
        )  # a model's key may be there
        for name, method in methods.items():
            for item in items:
                if name == LIBRARY or not item.files:  # the baselines have no way to read a file
                    ctx = Context(library, sinks=sinks, trace=False)
                    marks.append(block(_mark(ctx, name, method, item, families)))
                    on_mark(marks[-1])
    return marks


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


async def _direct(ctx: Context, item: Item) -> Any:
    """The model answers, told the answer's type. A number counts with words or a unit around it."""
    kind = _TYPE_NAMES.get(type(item.expected), "plain text")
    async with ctx.span(DIRECT) as run:
        messages = conversation("baseline_direct", request=item.request, kind=kind)
        reply = await ask_model(run, Request(messages, sampling=models.sampling(run.model(), 100)))
    text = reply.text.strip().removesuffix(".")
    if isinstance(item.expected, str):
        return text.strip("'\"")
    if isinstance(item.expected, (list, dict)):
        return parse_value(text)
    text = text.lower().replace(",", "")
    numbers = re.findall(r"-?\d+(?:\.\d+)?", text) if type(item.expected) in (int, float) else []
    return parse_value(numbers[-1] if numbers else text)


async def _throwaway(ctx: Context, item: Item) -> Any:
    """The model writes a script, which is run once and forgotten."""
    async with ctx.span(THROWAWAY) as run:
        messages = conversation("baseline_code", request=item.request)
        reply = await ask_model(run, Request(messages, sampling=models.sampling(run.model(), 600)))
        source = f"{_with_result(code_in(reply.text))}\n\ndef throwaway():\n    return result\n"
        return await run_program(Program("throwaway", source), Args(), run)


def _with_result(script: str) -> str:
    """A script that ends by printing its answer, or by naming it otherwise, has still worked it out."""
    try:
        body = ast.parse(script).body
    except (SyntaxError, ValueError, RecursionError):
        return script  # for the sandbox to report
    if any(ast.unparse(line).startswith("result = ") for line in body):
        return script
    match body[-1:]:
        case (
            [ast.Expr(ast.Call(ast.Name("print"), [*_, answer]))]
            | [ast.Expr(answer)]
            | [ast.Assign([answer])]
        ):
            return f"{script}\nresult = {ast.unparse(answer)}"
    return script

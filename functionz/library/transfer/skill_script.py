"""Run this skill's function: python run.py '{"parameter": value}', or - to read that JSON from stdin.

The result goes to stdout as JSON. This file is copied into each exported skill, so it needs only Python.
"""

import contextlib
import dataclasses
import datetime as dt
import enum
import functools
import importlib
import inspect
import json
import math
import os
import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

HERE = Path(__file__).resolve().parent
FORMATS: dict[str, Callable[[str], Any]] = {
    "date": dt.date.fromisoformat,
    "date-time": dt.datetime.fromisoformat,
    "time": dt.time.fromisoformat,
    "decimal": Decimal,
    "path": Path,
}


@functools.cache
def manifest() -> Any:
    return json.loads((HERE / "functions.json").read_text("utf-8"))


@functools.cache
def load(key: str) -> Any:
    """A function in a module of its own, with the imports, functions and secrets that it expects there."""
    if key.startswith("readers:"):
        return getattr(importlib.import_module("functionz.files"), key.partition(":")[2])
    entry, module = manifest()["functions"][key], ModuleType(key)
    sys.modules[key] = module
    calls = {name: functools.partial(call, target) for name, target in entry["calls"].items()}
    library = SimpleNamespace(
        **calls, execute_function=lambda name, /, *args, **kwargs: calls[name](*args, **kwargs)
    )
    names = vars(module)
    names.update(datetime=dt.datetime, func=library)
    names.update({name.partition(".")[0]: __import__(name) for name in entry["imports"]})
    names.update(calls)
    for name in entry["secrets"]:
        if value := os.environ.get(name) or os.environ.get(name.upper()):
            names[name] = value
    path = HERE / entry["file"]
    exec(compile(path.read_bytes(), path, "exec"), names)
    return names[entry["name"]]


def call(key: str, /, *args: Any, **kwargs: Any) -> Any:
    """Async code awaits an async function. Plain code just gets its value."""
    schemas = manifest()["functions"].get(key, {}).get("parameters", {})
    function = load(key)
    given = [*map(revive, args, schemas.values()), *args[len(schemas) :]]
    named = {name: revive(value, schemas.get(name)) for name, value in kwargs.items()}
    for name, parameter in list(inspect.signature(function).parameters.items())[len(given) :]:
        if parameter.kind is parameter.POSITIONAL_ONLY and name in named:
            given.append(named.pop(name))
    result = function(*given, **named)
    if inspect.isgenerator(result):
        return list(result)
    return finish(result) if inspect.iscoroutine(result) or inspect.isasyncgen(result) else result


def finish(work: Any) -> Any:
    import asyncio

    async def gathered() -> Any:
        return await work if isinstance(work, Awaitable) else [item async for item in work]

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(gathered())
    return gathered()


def revive(value: Any, schema: Any) -> Any:
    """Dates and decimals, which JSON spells as text."""
    if isinstance(schema, dict) and isinstance(value, list):
        return (
            [revive(item, schema["items"]) for item in value]
            if "format" in schema.get("items", ())
            else value
        )
    if isinstance(schema, dict) and isinstance(value, str) and schema.get("format") in FORMATS:
        return FORMATS[schema["format"]](value)
    return value


def plain(value: Any) -> Any:
    """`value` as JSON data."""
    if value is None or isinstance(value, (bool, int, str)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain(dataclasses.asdict(value))
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else str(plain(key)): plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, (set, frozenset)):
        with contextlib.suppress(TypeError):
            value = sorted(value)
    if isinstance(value, Iterable) and not isinstance(value, (bytes, bytearray)):
        return [plain(item) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def visible(text: str) -> str:
    """With JSON's escape for whatever does not print, so that no text can drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char == "\n" else json.dumps(char)[1:-1] for char in text)


def main(words: list[str]) -> int:
    text = sys.stdin.buffer.read().decode("utf-8-sig") if words == ["-"] else " ".join(words) or "{}"
    try:
        arguments = json.loads(text)
    except ValueError:
        arguments = None
    if not isinstance(arguments, (dict, list)):
        names = ", ".join(manifest()["functions"][manifest()["entry"]]["parameters"])
        print(f"Give one JSON object, in quotes, with: {names or 'nothing in it'}.", file=sys.stderr)
        return 2
    sys.path.insert(0, str(HERE))
    sys.dont_write_bytecode = True
    args, kwargs = ((), arguments) if isinstance(arguments, dict) else (arguments, {})
    try:
        with contextlib.redirect_stdout(sys.stderr):
            result = plain(call(manifest()["entry"], *args, **kwargs))
    except Exception as error:
        print(visible(f"{type(error).__name__}: {error}"), file=sys.stderr)
        return 1
    sys.stdout.buffer.write(visible(json.dumps(result, ensure_ascii=False)).encode() + b"\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Finding the JSON in what a model wrote. Nothing that was cut short is ever completed by a guess."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, NoReturn

from functionz.core import limits
from functionz.core.messages import Reply
from functionz.core.schemas import json_or

_OPENING = re.compile(r"[{\[]")
_LOOKS_LIKE_JSON = re.compile(r"""[{\[]\s*["'{\[\d]""")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"?|(?<!\w)'(?:[^'\\\n]|\\.)*+'|[{}\[\]]""", re.DOTALL)
_FENCED = re.compile(r"```[\w-]*\n(.*?)```", re.DOTALL)
_FALSE_STARTS = 50
_WORDS = {"true": True, "false": False, "null": None}


def parse(text: str) -> Any:
    """JSON, also with Python's quotes and words, trailing commas or raw line breaks. Else `ValueError`."""
    try:
        return json.loads(text, strict=False, parse_constant=_not_json)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ValueError as error:
        try:
            return literal(expression(text.strip()))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise error from None


def expression(text: str) -> ast.expr:
    """Parse Python without warning the user of a model's odd escapes."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text, mode="eval").body


def literal(node: ast.expr) -> Any:
    """The JSON data that a Python expression spells out, or `ValueError`."""
    match node:
        case ast.Name(id=word) if word in _WORDS:
            return _WORDS[word]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [literal(item) for item in items]
        case ast.Dict(keys=keys, values=items) if all(isinstance(key, ast.Constant) for key in keys):
            return {str(literal(key)): literal(item) for key, item in zip(keys, items, strict=True) if key}
        case ast.Constant(value=str() | int() | float() | None) | ast.UnaryOp(operand=ast.Constant()):
            return ast.literal_eval(node)
    raise ValueError("it is not plain data")


def bracketed(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    """Where each outermost `{...}` or `[...]` is. One that is never closed runs to the end of the text."""
    false_starts = 0
    while false_starts < _FALSE_STARTS and (opening := _OPENING.search(text, start)):
        end = _closing(text, opening.start())
        if end is None and not _LOOKS_LIKE_JSON.match(text, opening.start()):  # a stray bracket in prose
            start, false_starts = opening.end(), false_starts + 1
        else:
            yield opening.start(), (start := end or len(text))


def values_in(text: str) -> list[Any]:
    """The JSON values of a reply, likeliest first. With none, a `ValueError` that a model can act on."""
    text = text.rpartition("</think>")[2].strip()
    try:
        return [json.loads(text, parse_constant=_not_json)]
    except (ValueError, RecursionError):
        pass
    pieces = [*_FENCED.findall(text), *(text[start:end] for start, end in bracketed(text))]
    found, problem = [], None
    for piece in pieces or [text]:
        try:
            found.append(parse(piece))
        except ValueError as error:
            problem = problem or error
    if not found:
        raise ValueError(f"it is not valid JSON ({problem})" if pieces else "it holds no JSON")
    return found


def values_of(reply: Reply) -> list[Any]:
    """As `values_in`. Of a reply that was cut short, a part is never taken for the whole."""
    if reply.finish_reason != "length":
        return values_in(reply.text)
    if isinstance(whole := json_or(reply.text, None), dict | list):  # under a grammar, it may go on in blanks
        return [whole]
    raise ValueError("it was cut off at the token limit, so it must be shorter")


def _closing(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth == 0:
            return token.end()
        if depth > limits.NESTING:
            break
    return None


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON number")

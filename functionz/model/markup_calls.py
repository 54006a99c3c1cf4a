"""Tool calls in the markups of open models, which a server without the right parser passes on as text."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from functionz.core.messages import Signature, ToolCall
from functionz.core.schemas import json_or, properties_of, types_of
from functionz.model.json_text import bracketed, expression, literal, parse

Tools = Mapping[str, Signature]
Found = tuple[int, int, list[ToolCall]]
"""Where in the text it begins and ends, and its calls."""

_SPACE = r"(?:\w+:|[｜|]+\s?DSML\s?[｜|]+\s?)?"  # a tag's namespace, as MiniMax and DeepSeek write it
_NAME = r"""["'“]?(?P<name>[\w.-]+)["'”]?"""
WRAPPING = (
    rf"</?{_SPACE}(?:tool|function)_calls?>|<\|?tool_call\|?>|<[｜|]tool[_▁]calls?[_▁]\w{{3,13}}[｜|]>"
    r"|\[TOOL_CALLS\]|<\|(?:python_tag|python_start|python_end|call)\|>|<\|start\|>assistant"
)
"""What stands around and between calls."""

OPENS_A_CALL = re.compile(
    rf"^[ \t]*(?:<{_SPACE}(?:tool|function)_calls?>|<[｜|]tool[_▁]call|\[TOOL_CALLS\]|<\|python_tag\|>"
    rf"|<function=|<{_SPACE}invoke name=|<[｜|]+DSML|(?:<\|start\|>assistant)?<\|channel\|>commentary to=)",
    re.MULTILINE,
)

# How a call opens, and how it closes. Between the two are its parameters in tags, or else JSON.
_TAGGED = [
    (re.compile(opening), re.compile(closing))
    for opening, closing in (
        (rf"<function(?:=| name=){_NAME}>", "</function>|</tool_call>"),  # Qwen3-Coder, Llama, Seed
        (rf"<{_SPACE}invoke name={_NAME}>", rf"</{_SPACE}invoke>"),  # DeepSeek, MiniMax
        (rf"<tool_call>\s*{_NAME}\s*(?=<arg_key>|</tool_call>)", "</tool_call>"),  # GLM
    )
]
_PARAMETER = re.compile(
    rf"""<{_SPACE}parameter(?:=| name=){_NAME}(?: string=["“](?P<text>\w+)["”])?>"""
    r"|<arg_key>(?P<key>[^<]*)</arg_key>\s*<arg_value>"
)
_PARAMETER_END = re.compile(rf"</(?:{_SPACE}parameter|arg_value)>\s*\Z")
_BEFORE_JSON = re.compile(
    r"(?:\[TOOL_CALLS\]"  # Mistral
    r"|<[｜|]tool[_▁]call[_▁]begin[｜|]>\s*(?:function<｜tool▁sep｜>|functions\.)?"  # DeepSeek, Kimi
    r"|(?:<\|channel\|>\w+ )?to=functions\."  # gpt-oss
    r"|<\|tool_call>call:)"  # Gemma
    r"(?P<name>[\w.-]+)[^{]{0,80}(?=\{)"
)
_GEMMA = re.compile(r'<\|"\|>(.*?)<\|"\|>|(?<=[{,])\s*([\w-]+)\s*:', re.DOTALL)
_PYTHON = re.compile(
    r"(?:^|<\|\w+\|>|<tool_call>|```tool_code\n)[ \t]*(?P<list>\[?)(?P<name>[\w.]+)\(", re.MULTILINE
)
_MOST_CALLS = 200


def markup_calls(text: str, tools: Tools) -> Iterator[Found]:
    for opening, closing in _TAGGED:
        at = 0
        while begun := opening.search(text, at):
            closed = closing.search(text, begun.end())
            name, inside = begun["name"], text[begun.end() : closed.start() if closed else None]
            at = closed.end() if closed else len(text)
            yield begun.start(), at, [_tagged(name, inside, tools, closed=bool(closed))]
    for begun in islice(_BEFORE_JSON.finditer(text), _MOST_CALLS):
        if begun[0].startswith("<|tool_call>"):
            end = text.find("<tool_call|>", begun.end()) % (len(text) + 1)
            given = _GEMMA.sub(
                lambda part: repr(part[1]) if part[2] is None else f"{part[2]!r}:", text[begun.end() : end]
            )
        else:
            end = next(bracketed(text, begun.end()), (0, len(text)))[1]
            given = text[begun.end() : end]
        yield begun.start(), end, [call_with(begun["name"], given)]
    yield from _python_calls(text, tools)


def call_with(name: str, arguments: Any, id: str = "") -> ToolCall:
    """A call from arguments as models give them: an object, its JSON (even twice over), or nothing."""
    value = arguments
    try:
        for _ in range(2):
            if isinstance(value, str):
                value = parse(value) if value.strip() else None
    except ValueError:
        value = arguments
    if value is None or isinstance(value, dict):
        return ToolCall(name, value or {}, id)
    return ToolCall(name, {}, id, arguments if isinstance(arguments, str) else json.dumps(arguments))


def python_call(name: str, given: str, tool: Signature) -> ToolCall:
    """`given` is the arguments in their brackets."""
    try:
        return _from_python(name, expression(f"f{given}"), tool)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ToolCall(name, {}, malformed=given)


def _from_python(name: str, node: ast.expr, tool: Signature) -> ToolCall:
    match node:
        case ast.Call(args=[ast.Dict() as whole], keywords=[]):
            return ToolCall(name, literal(whole))
        case ast.Call(args=values, keywords=named):
            parameters = list(tool.parameters.get("properties", ()))[: len(values)]
            pairs = [*zip(parameters, values, strict=True), *((str(item.arg), item.value) for item in named)]
            return ToolCall(name, {key: literal(value) for key, value in pairs})
    raise ValueError("it is no call")


def _python_calls(text: str, tools: Tools) -> Iterator[Found]:
    """Llama's `[f(a=1), g()]`. Without the list or a marker, it is code that the reply shows."""
    for begun in islice(_PYTHON.finditer(text), _MOST_CALLS):
        start, is_marked = begun.start("list"), begun[0].startswith(("<", "`"))
        if begun["name"] not in tools or not (is_marked or (begun["list"] and not text[:start].strip())):
            continue
        closed = re.compile(r"<\|\w+\|>|</tool_call>|```|\Z").search(text, start)
        end = (
            next(bracketed(text, start), (0, len(text)))[1] if begun["list"] or not closed else closed.start()
        )
        try:
            node = expression(text[start:end].strip())
            nodes: Iterable[Any] = node.elts if isinstance(node, ast.List) else [node]
            calls = [_from_python(item.func.id, item, tools[item.func.id]) for item in nodes]
        except (AttributeError, KeyError, SyntaxError, ValueError, RecursionError, MemoryError):
            calls = [ToolCall(begun["name"], {}, malformed=text[start:end])]
        yield start, end, calls


def _tagged(name: str, inside: str, tools: Tools, *, closed: bool) -> ToolCall:
    begun = list(_PARAMETER.finditer(inside))
    if not closed and (begun or not inside.strip()):  # more parameters may have been on their way
        return ToolCall(name, {}, malformed=inside.strip())
    if not begun:
        return call_with(name, inside)
    schemas = properties_of(tools[name].parameters) if name in tools else {}
    arguments = {}
    for one, end in zip(begun, [*(other.start() for other in begun[1:]), len(inside)], strict=True):
        value = _PARAMETER_END.sub("", inside[one.end() : end])
        key, value = (one["name"] or one["key"]).strip(), value.removeprefix("\n").removesuffix("\n")
        arguments[key] = value if one["text"] == "true" else _typed(value, types_of(schemas.get(key)))
    return ToolCall(name, arguments)


def _typed(value: str, types: set[str]) -> Any:
    """The markup has only text, so the schema says whether `20` is a number."""
    if "string" in types:
        return None if "null" in types and value == "null" else value
    try:
        return parse(value) if types else json_or(value, value)
    except ValueError:
        return value

"""Reading a model's code. Names and signatures come from the code, never from what is said about it."""

from __future__ import annotations

import ast
import contextlib
import datetime as dt
import io
import re
import textwrap
import tokenize
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from importlib.util import find_spec
from typing import Any

from functionz.core.errors import NotAdmitted, TooLarge
from functionz.core.source.syntax import normalise, parse
from functionz.core.term import Args

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.S)
_BLOCK = re.compile(r"^[ \t]*```[ \t]*(\w*)[^\n]*\n(.*?)(?:^[ \t]*```|```[ \t]*$|\Z)", re.S | re.M)
_DEFINITION = re.compile(r"^(?:(?:async )?def \w+\(|import \w[\w.]*(?: as \w+)?$|from [\w.]+ import )", re.M)
_QUOTED = re.compile(r"""["'“„«「]([^"'“”«»」]+)["'“”»」]""")
_AROUND_CODE_CHARS = 300
_MAKERS: dict[str, Any] = {
    "date": dt.date,
    "datetime": dt.datetime,
    "date.fromisoformat": dt.date.fromisoformat,
    "datetime.fromisoformat": dt.datetime.fromisoformat,
    "Decimal": Decimal,
    "Path": str,
}
_Function = (ast.FunctionDef, ast.AsyncFunctionDef)


class Objection(Exception):
    """Why a reply will not do, in words for the model. It never leaves the builder."""


@dataclass(frozen=True)
class Written:
    code: str
    functions: tuple[str, ...]
    entry: str
    call: Args | None
    """The arguments of the reply's own call of `entry`, where they are plain values."""
    quotes: tuple[str, ...] = ()
    """The request's words that a comment on that call gives as the source of its values."""

    def renamed(self, names: Mapping[str, str]) -> Written:
        lines, previous = self.code.split("\n"), ""
        places = []
        for token in tokenize.generate_tokens(io.StringIO(self.code).readline):
            if token.type == tokenize.NAME and token.string in names and previous != ".":
                places.append(token)
            previous = token.string
        for token in reversed(places):
            (row, start), (_, end) = token.start, token.end
            lines[row - 1] = lines[row - 1][:start] + names[token.string] + lines[row - 1][end:]
        functions = tuple(names.get(name, name) for name in self.functions)
        return replace(
            self, code="\n".join(lines), functions=functions, entry=names.get(self.entry, self.entry)
        )


def without_imports_of(code: str, is_stored: Callable[[str], bool]) -> str:
    """Models import a stored function from a module that they make up. It needs no import."""
    lines = code.split("\n")
    declares = "# /// script" in lines  # then a module that is not installed may be real
    for node in ast.walk(parsed(code)):
        if (
            isinstance(node, ast.ImportFrom)
            and not declares
            and not _is_installed((node.module or "").partition(".")[0])
            and all(is_stored(item.name) and not item.asname for item in node.names)
        ):
            first, last = node.lineno - 1, node.end_lineno or node.lineno
            lines[first:last] = [" " * node.col_offset + "pass", *[""] * (last - first - 1)]
    return "\n".join(lines)


def _is_installed(package: str) -> bool:
    """As with `from duckdb import query`, which is not our `query`."""
    return package.isidentifier() and package != "functionz" and find_spec(package) is not None


def is_code(text: str) -> bool:
    """Whether a reply is a submission, rather than an answer in words that may show some code."""
    text = _THINKING.sub("", text)
    if not (blocks := _BLOCK.findall(text)):
        return bool(_DEFINITION.match(text.lstrip()))
    if not any(language.lower().startswith("py") or _DEFINITION.search(body) for language, body in blocks):
        return False
    with contextlib.suppress(Objection):
        if read_reply(text).call is not None:
            return True
    return len(_BLOCK.sub("", text)) <= _AROUND_CODE_CHARS


def fenced(code: str) -> str:
    return code if code.lstrip().startswith("```") else f"```python\n{code}\n```"


def parsed(code: str) -> ast.Module:
    try:
        return parse(code, "The code")
    except (NotAdmitted, TooLarge) as error:
        raise Objection(error.message) from None


def read_call(text: str) -> Written | None:
    """The call that a reply ends in, if it defines no function of its own."""
    code = code_in(text)
    body = parsed(code).body if is_code(text) else []
    match body[-1:]:
        case [ast.Expr(ast.Call(ast.Name(name)) as call)] if not any(
            isinstance(node, _Function) for node in body
        ):
            return Written(code, (), name, _arguments(call, _variables(body)), _quotes(code, call))
    return None


def read_reply(text: str, wanted: str | None = None) -> Written:
    """The code in a reply. Its entry is `wanted`, or else the function that it calls, or else its last."""
    code = code_in(text)
    tree = parsed(code)
    defined = [node for node in tree.body if isinstance(node, _Function) and not _is_demonstration(node)]
    functions = tuple(dict.fromkeys(node.name for node in defined if not node.name.startswith("_")))
    if not functions:
        raise Objection("It defines no function.")
    definitions, names = set(defined), set(functions)
    rest = [node for node in tree.body if node not in definitions and not isinstance(node, ast.ClassDef)]
    calls = [
        (node.func.id, node)
        for statement in rest
        for node in ast.walk(statement)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names
    ]
    entry = wanted if wanted in functions else calls[0][0] if calls else _uncalled(defined, functions)
    assert entry is not None
    call = next((node for name, node in calls if name == entry), None)
    if call is None:
        return Written(code, functions, entry, None)
    return Written(code, functions, entry, _arguments(call, _variables(rest)), _quotes(code, call))


def _quotes(code: str, call: ast.Call) -> tuple[str, ...]:
    lines = code.split("\n")[call.lineno - 1 : call.end_lineno]
    return tuple(quote for line in lines if "#" in line for quote in _QUOTED.findall(line.rpartition("#")[2]))


def code_in(text: str) -> str:
    """A reply's Python: its fenced blocks, or all of it."""
    text = normalise(_THINKING.sub("", text))
    blocks = [
        textwrap.dedent(body)
        for language, body in _BLOCK.findall(text)
        if language.lower() in ("", "py", "python", "python3")
    ]
    if not blocks:
        return text.strip("\n")
    # A later block may be the call, or may be sample output that is not Python at all.
    kept = blocks[:1]
    for block in blocks[1:]:
        with contextlib.suppress(NotAdmitted, TooLarge):
            parse(block, "")
            kept.append(block)
    return "\n".join(kept)


def _is_demonstration(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    return (node.name == "main" or node.name.startswith("test_")) and not node.args.args


def _uncalled(defined: list[Any], functions: tuple[str, ...]) -> str:
    used = {
        item.id
        for node in defined
        for item in ast.walk(node)
        if isinstance(item, ast.Name) and item.id != node.name
    }
    return next((name for name in reversed(functions) if name not in used), functions[-1])


def _variables(statements: list[ast.stmt]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for target, value in _assignments(statements):
        with contextlib.suppress(ValueError):
            found.setdefault(target, _value(value, found))
    return found


def _assignments(statements: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for statement in statements:
        for node in ast.walk(statement):
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    yield name, value
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(items)):
                    pairs = zip(targets, items, strict=False)
                    yield from ((target.id, item) for target, item in pairs if isinstance(target, ast.Name))


def _arguments(call: ast.Call, variables: Mapping[str, Any]) -> Args | None:
    try:
        args = tuple(_value(node, variables) for node in call.args)
        return Args(args, {str(item.arg): _value(item.value, variables) for item in call.keywords})
    except ValueError:
        return None


def _value(node: ast.expr, variables: Mapping[str, Any]) -> Any:
    """Model code never runs in the host: this reads literals, dates and variables that hold them."""
    try:
        match node:
            case ast.Name(name):
                return variables[name]
            case ast.List(items) | ast.Tuple(items):
                parts = [_value(item, variables) for item in items]
                return parts if isinstance(node, ast.List) else tuple(parts)
            case ast.BinOp(left, ast.Div(), ast.Constant(100)):
                return float(Decimal(str(_value(left, variables))) / 100)
            case ast.Call(maker, args, keywords):
                path = ast.unparse(maker).split(".")
                make = _MAKERS.get(".".join(path[-2:])) or _MAKERS[path[-1]]
                named = {str(item.arg): _value(item.value, variables) for item in keywords}
                return make(*(_value(item, variables) for item in args), **named)
        return ast.literal_eval(node)
    except (KeyError, TypeError, ArithmeticError, RecursionError, MemoryError) as error:
        raise ValueError("not a plain value") from error

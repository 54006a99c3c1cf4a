"""The source of a program that does what a live callable does. No code object or pickle crosses."""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from functionz.core import values
from functionz.core.errors import InputError
from functionz.core.source.extraction import extract, is_registered
from functionz.core.source.syntax import global_names
from functionz.sandbox import reach

_DEEPEST = 10


def source_for(name: str, function: Callable[..., Any]) -> tuple[str, tuple[str, ...]]:
    """A module in which `name` is `function`, and the records that it calls.

    Unlike a stored function it may be a lambda or a closure, which gets copies of the data that it captured.
    """
    dependencies: set[str] = set()
    return _definition(name, function, dependencies, 0), tuple(sorted(dependencies))


def _definition(name: str, value: Any, dependencies: set[str], depth: int) -> str:
    if isinstance(value, ModuleType):
        return f"import {value.__name__} as {name}\n"
    if not callable(value):
        return (
            f"import functionz.core.values\n{name} = functionz.core.values.loads({values.dumps(value)!r})\n"
        )
    if is_registered(value):  # it has grants and a log of its own
        dependencies.add(value.__name__)
        return "" if value.__name__ == name else f"{name} = {value.__name__}\n"
    if imported := _imported(name, value):
        return imported
    function = inspect.unwrap(value)
    if not isinstance(function, FunctionType) or inspect.ismethod(value) or depth > _DEEPEST:
        raise InputError(
            f"{name} cannot run in a sandbox: a {type(value).__name__} exists only in this process.",
            hint="Use a function, and pass what it needs as arguments.",
        )
    try:
        found = extract(function)
    except InputError:
        return _with_captures(name, function, dependencies, depth)
    dependencies.update(found.dependencies)
    return found.code + ("" if found.name == name else f"{name} = {found.name}\n")


def _imported(name: str, value: Any) -> str:
    """An import that gives `value`, if it is part of Python or of an installed package."""
    home = getattr(getattr(value, "__objclass__", value), "__module__", None) or ""
    module, path = sys.modules.get(home), getattr(value, "__qualname__", "")
    found: Any = module
    for part in path.split("."):
        found = getattr(found, part, None)
    file = getattr(module, "__file__", None)
    readable = any(map(Path(file).resolve().is_relative_to, reach.always())) if file else home != "__main__"
    if found is not value or not readable:
        return ""
    lines = "" if home == "builtins" else f"from {home} import {path.partition('.')[0]}\n"
    return f"{lines}{name} = {path}\n"


def _with_captures(name: str, function: FunctionType, dependencies: set[str], depth: int) -> str:
    node = _node_of(function)
    # Defaults were evaluated in a scope that is gone, and annotations are not needed.
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    held = {f"{name}_default_{index}": value for index, value in enumerate(defaults)}
    names = (ast.Name(item) for item in held)
    node.args.defaults = [next(names) for _ in node.args.defaults]
    node.args.kw_defaults = [item and next(names) for item in node.args.kw_defaults]
    if isinstance(node, ast.Lambda):
        text = f"{name} = {ast.unparse(node)}\n"
    else:
        if any(isinstance(item, ast.Nonlocal) for item in node.body):
            raise InputError(f"{name} cannot run in a sandbox: it changes a variable of this process.")
        for argument in (item for item in ast.walk(node.args) if isinstance(item, ast.arg)):
            argument.annotation = None
        node.returns = None
        node.decorator_list = [item for item in node.decorator_list if "sandboxed" not in ast.unparse(item)]
        text = f"{ast.unparse(node)}\n{name} = {node.name}\n"
    scope = {**function.__globals__, **inspect.getclosurevars(function).nonlocals, **held}
    bound, read = global_names(text)
    captured = sorted((read - bound) & scope.keys())
    if name in scope and scope[name] is not function and name in function.__code__.co_freevars:
        raise InputError(f"{name} cannot run in a sandbox: it uses another variable of that name.")
    parts = []
    for variable in captured:
        try:
            parts.append(_definition(variable, scope[variable], dependencies, depth + 1))
        except InputError as error:
            raise InputError(
                f"{name} cannot run in a sandbox: it uses `{variable}`, which exists only in this process.",
                hint="Pass plain data as an argument instead.",
            ) from error
    return "".join([*parts, text])


def _node_of(function: FunctionType) -> ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef:
    """The innermost definition around all of the function's instructions: a line may hold several lambdas."""
    code = function.__code__
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename, function.__globals__)))
    except SyntaxError:
        tree = ast.Module([], [])
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef)) and _defines(node, code)
    ]
    # Under `python -X no_debug_ranges`, nothing tells the lambdas of one line apart.
    if not found or (len(found) > 1 and all(end is None for *_, end in code.co_positions())):
        raise InputError(
            f"The source of {function.__name__} is not available, so it cannot run in a sandbox.",
            hint="Define it in a file or a notebook.",
        )
    return found[-1]


def _defines(node: ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef, code: CodeType) -> bool:
    if not isinstance(node, ast.Lambda):
        first = min(item.lineno for item in (node, *node.decorator_list))
        return (node.name, first) == (code.co_name, code.co_firstlineno)
    body = node.body
    starts = [(line, start) for line, _, start, end in code.co_positions() if line and (start or end)]
    inside = (
        (body.lineno, body.col_offset) <= start < (body.end_lineno, body.end_col_offset) for start in starts
    )
    return code.co_name == "<lambda>" and node.lineno == code.co_firstlineno and all(inside)

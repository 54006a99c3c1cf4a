"""A module as separate statements, each with the names that it gives and takes, and none of our own API."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from functionz.core.source.syntax import FunctionNode, dotted, global_names, last_name, parse

OUR_PACKAGES = ("functionz", "babyagi")
_OUR_DECORATORS = ("register_function", "skill", "sandboxed")
_MUTATORS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem", "popleft"}
    | {"remove", "reverse", "setdefault", "sort", "update"}
)


@dataclass(frozen=True, eq=False)
class Statement:
    """One statement, at the left margin and ready to be part of a record."""

    text: str
    line: int
    gives: frozenset[str]
    """The names that it binds or changes."""
    takes: frozenset[str]
    changes: frozenset[str]
    """The outer names whose values it changes in place, now or when it is called."""


def cut(node: ast.stmt, lines: list[str], libraries: Collection[str]) -> list[Statement]:
    """`node` as statements of a record: one for each name of an import, none for an import of ours.

    `libraries` are the names under which the module knows functionz. In a record, that is `func`.
    """
    if isinstance(node, ast.Import):
        texts = [ast.unparse(ast.Import([alias])) for alias in node.names if not _is_ours(alias.name)]
    elif isinstance(node, ast.ImportFrom):
        parts = [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
        texts = [] if _is_ours(node.module) else [ast.unparse(part) for part in parts]
    else:
        texts = [_without_our_api(_at_margin(node, lines), libraries)]
    return [statement(text, node.lineno) for text in texts]


def statement(text: str, line: int = 0) -> Statement:
    node = parse(text, "The function").body[0]
    bound, read = global_names(text)
    changed = set(changed_names(node))
    gives = {node.name} if isinstance(node, (FunctionNode, ast.ClassDef)) else bound | changed
    return Statement(text, line, frozenset(gives), frozenset(read), frozenset(changed & read))


def changed_names(node: ast.AST) -> Iterator[str]:
    """The `x` of each `x[k] = v`, `x.a = v` and `x.append(v)`."""
    for item in ast.walk(node):
        match item:
            case ast.Subscript(value, ctx=ast.Store() | ast.Del()) | ast.Attribute(value, ctx=ast.Store()):
                pass
            case ast.Call(ast.Attribute(value, method)) if method in _MUTATORS:
                pass
            case _:
                continue
        while isinstance(value, ast.Subscript):
            value = value.value
        if isinstance(value, ast.Name):
            yield value.id


def registration(node: ast.AST) -> ast.expr | None:
    """The `register_function` decorator of a function, if it has one."""
    decorators = node.decorator_list if isinstance(node, FunctionNode) else []
    return next((item for item in decorators if last_name(item) == "register_function"), None)


def library_names(tree: ast.Module) -> set[str]:
    """The names that a module gives to functionz or to a library."""
    names = set(OUR_PACKAGES)  # a function cut out of its script still uses them
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                names |= {
                    item.asname or item.name.partition(".")[0] for item in aliases if _is_ours(item.name)
                }
            case ast.ImportFrom(module, aliases) if _is_ours(module):
                names |= {item.asname or item.name for item in aliases if item.name == "func"}
            case ast.Assign([ast.Name(name)], value) if last_name(value) in (
                "Functionz",
                "get_func_instance",
            ):
                names.add(name)
        if (decorator := registration(node)) is not None:
            target = dotted(decorator.func if isinstance(decorator, ast.Call) else decorator)
            names.update(target.split(".")[:-1] if target.count(".") == 1 else ())
    return names


def first_line(node: ast.stmt) -> int:
    return min(item.lineno for item in (node, *getattr(node, "decorator_list", ())))


def _is_ours(module: str | None) -> bool:
    """Whether an import is of the host's API. The table reader is not: it works inside the sandbox."""
    parts = (module or "").split(".")
    return parts[0] in OUR_PACKAGES and parts[1:2] not in (["tables"], ["files"])


def _at_margin(node: ast.stmt, lines: list[str]) -> str:
    start = first_line(node)
    own = lines[start - 1 : node.end_lineno]
    indent = own[0][: len(own[0]) - len(own[0].lstrip())]
    after = own[-1].encode()[node.end_col_offset :].strip()
    if len(indent) != node.col_offset or after[:1] not in (b"", b"#"):  # it shares a line with another
        return ast.unparse(node)
    docstrings = {id(item.value) for item in ast.walk(node) if isinstance(item, ast.Expr)}
    in_strings = {  # their indent is part of a value
        line
        for item in ast.walk(node)
        if isinstance(item, (ast.Constant, ast.JoinedStr)) and id(item) not in docstrings
        for line in range(item.lineno + 1, (item.end_lineno or 0) + 1)
    }
    return "\n".join(
        line if number in in_strings else line.removeprefix(indent) for number, line in enumerate(own, start)
    )


def _without_our_api(text: str, libraries: Collection[str]) -> str:
    tree = ast.parse(text)
    lines = [line.encode() for line in text.split("\n")]
    outer = global_names(text)[1] if any(name in text for name in libraries) else set()
    dropped: set[int] = set()
    edits: list[tuple[ast.expr | ast.stmt, bytes]] = []
    for node in ast.walk(tree):
        if isinstance(node, FunctionNode):
            for item in node.decorator_list:
                if last_name(item) in _OUR_DECORATORS:
                    dropped.update(range(item.lineno, (item.end_lineno or 0) + 1))
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            modules = (
                [node.module] if isinstance(node, ast.ImportFrom) else [item.name for item in node.names]
            )
            if all(map(_is_ours, modules)) and node.lineno == node.end_lineno:
                edits.append((node, b"pass"))
                outer |= {item.asname or item.name for item in node.names}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(name) as owner) if name in libraries and name in outer:
                edits.append((owner, b"func"))
    for node, new in sorted(edits, key=lambda edit: -edit[0].col_offset):
        line = lines[node.lineno - 1]
        lines[node.lineno - 1] = line[: node.col_offset] + new + line[node.end_col_offset :]
    return "\n".join(line.decode() for number, line in enumerate(lines, 1) if number not in dropped)

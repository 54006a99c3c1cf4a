"""A parsed file or notebook cell, and finding the one in which a live function was written."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from functionz.core.errors import InputError, NotAdmitted
from functionz.core.source.declarations import block_in, declared_in
from functionz.core.source.statements import Statement, cut, first_line, library_names
from functionz.core.source.syntax import FunctionNode, parse

Scope = tuple[ast.AST, set[ast.stmt]]
"""A function or the module, and the statements that run in it."""


class Module:
    """`where` names a file that is to be checked. Code that Python has already run has none."""

    def __init__(self, text: str, where: str) -> None:
        with_await = ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # as a notebook's cell may have
        self.tree = parse(text, where) if where else compile(text, "", "exec", with_await, dont_inherit=True)
        self.lines = text.split("\n")
        self._text, self._where = text, where
        self.libraries = library_names(self.tree)
        self._top = {node for node in self.tree.body if not is_main(node)}
        self._cut: dict[ast.stmt, list[Statement]] = {}

    def statements(self, node: ast.stmt) -> list[Statement]:
        if node not in self._cut:
            self._cut[node] = cut(node, self.lines, self.libraries)
        return self._cut[node]

    @cached_property
    def block(self) -> str:
        """Its PEP 723 block, which each of its functions takes along."""
        try:
            return block_in(self._text) if declared_in(self._text) else ""
        except NotAdmitted:
            if self._where:
                raise
            return ""  # a script that is running wrote it for its own installer, which accepts more

    @cached_property
    def future(self) -> list[Statement]:
        nodes = [node for node in self.tree.body if getattr(node, "module", "") == "__future__"]
        return [item for node in nodes for item in self.statements(node)]

    @cached_property
    def mentions(self) -> dict[str, set[ast.stmt]]:
        """For each name, the statements that might give it. Cutting every one out would be slow."""
        found: dict[str, set[ast.stmt]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, (FunctionNode, ast.ClassDef)):
                found.setdefault(node.name, set()).add(node)
            elif isinstance(node, ast.stmt):
                for item in ast.walk(node):
                    name = getattr(item, "id", "") or getattr(item, "asname", "") or getattr(item, "name", "")
                    found.setdefault((name or "").partition(".")[0], set()).add(node)
        return found

    def mentioning(self, name: str, among: set[ast.stmt]) -> list[ast.stmt]:
        found = among & self.mentions.get(name, set())
        return sorted(found, key=lambda node: (node.lineno, node.col_offset))

    def scopes(self, target: ast.stmt) -> list[Scope]:
        """The functions around `target`, innermost first, then the module: each with its statements."""
        if target in self._top:
            return [(self.tree, self._top)]
        scopes: list[Scope] = [(self.tree, set())]
        block = self.tree.body
        while block:
            around = next((node for node in block if node is not target and _holds(node, target)), None)
            scopes[0][1].update(node for node in block if node is not around and not is_main(node))
            if isinstance(around, (FunctionNode, ast.ClassDef)):
                scopes.insert(0, (around, set()))
            block = next((body for body in _blocks(around) if any(_holds(n, target) for n in body)), [])
        return [scope for scope in scopes if not isinstance(scope[0], ast.ClassDef)]


def locate(target: Any) -> tuple[Module, FunctionNode | ast.ClassDef]:
    """The definition of a function, or of a class from a notebook, which remembers no place."""
    if code := getattr(target, "__code__", None):
        linecache.checkcache(code.co_filename)
        texts = ["".join(linecache.getlines(code.co_filename, target.__globals__))]
    else:
        texts = list(_cells_with(f"class {target.__name__}"))
    for text in texts:
        try:
            module = live_module(text)
        except SyntaxError:  # the file was edited after it was imported
            continue
        for node in module.mentions.get(code.co_name if code else target.__name__, ()):
            if isinstance(node, (FunctionNode, ast.ClassDef)) and (
                code is None or first_line(node) == code.co_firstlineno
            ):
                return module, node
    raise InputError(
        f"The source of {target.__name__} is not available.",
        hint="Define it in a file or a notebook, or pass its text to add_function(name, code=...).",
    )


def cell_statements(name: str) -> list[tuple[Module, ast.stmt]]:
    """What gave a notebook's variable its value: its last assignment, and each change since."""
    found: list[tuple[Module, ast.stmt]] = []
    for text in _cells_with(name):
        try:
            module = live_module(text)
            for node in reversed(module.mentioning(name, set(module.tree.body))):
                for item in module.statements(node):
                    if name in item.gives:
                        found.insert(0, (module, node))
                        if name not in item.takes and not isinstance(node, ast.AugAssign):
                            return found
        except (SyntaxError, NotAdmitted):  # a cell that failed, or one with a top-level `await`
            continue
    return []


def _cells_with(text: str) -> Iterator[str]:
    """Newest first. A notebook keeps its cells in `linecache`, as files with no time."""
    cells = [
        "".join(entry[2]) for entry in list(linecache.cache.values()) if len(entry) == 4 and entry[1] is None
    ]
    return (cell for cell in reversed(cells) if text in cell)


@lru_cache(maxsize=8)
def live_module(text: str) -> Module:
    return Module(text.lstrip("\ufeff"), "")


def _holds(outer: ast.stmt, inner: ast.stmt) -> bool:
    return outer.lineno <= inner.lineno <= (outer.end_lineno or 0)


def _blocks(node: ast.AST | None) -> list[list[ast.stmt]]:
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    return [getattr(node, part, []) for part in ("body", "orelse", "finalbody")] + [c.body for c in clauses]


def is_main(node: ast.stmt) -> bool:
    """Whether this is the `if __name__ == "__main__":` block."""
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)

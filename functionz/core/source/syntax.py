"""Parsing a module, and finding the names that it leaves for others to provide."""

from __future__ import annotations

import ast
import symtable
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from functionz.core import limits
from functionz.core.errors import InputError, NotAdmitted, TooLarge, did_you_mean

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
SCOPES = (FunctionNode, ast.ClassDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_MODULE_NAMES = frozenset({"__builtins__", "__class__", "__file__", "__annotations__"})


def normalise(code: str) -> str:
    """`code` without what an editor adds: a byte-order mark, other line ends, an indent on every line."""
    if not isinstance(code, str):
        raise InputError(f"Code must be text, not {type(code).__name__}.")
    limits.check("The code", len(code), limits.SOURCE_CHARS, "characters")
    code = code.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return textwrap.dedent(code) if code.lstrip("\n")[:1] in (" ", "\t") else code


def parse(code: str, where: str) -> ast.Module:
    """The tree of code that compiles, or `NotAdmitted` with the line. `where` names it in the error."""
    with _compiling(where):
        tree = ast.parse(code)
        # The parser alone accepts such things as `return` outside a function.
        compile(code, "<record>", "exec", dont_inherit=True)
    return tree


@contextmanager
def _compiling(where: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SyntaxError as error:
        place = f" at line {error.lineno}" if error.lineno else ""
        shown = f": {error.text.strip()[:200]}" if error.text and error.text.strip() else "."
        raise NotAdmitted(
            f"{where} has a syntax error{place} ({error.msg}){shown}", line=error.lineno
        ) from None
    except ValueError as error:
        raise NotAdmitted(f"{where} is not Python source: {error}.") from None
    except (RecursionError, MemoryError):
        raise TooLarge(f"{where} is nested too deeply to compile.") from None


def entry(tree: ast.Module, name: str) -> FunctionNode:
    """The top-level function `name`. As in Python, the last definition counts."""
    functions = {node.name: node for node in tree.body if isinstance(node, FunctionNode)}
    if name not in functions:
        defined = (
            f"It defines {', '.join(list(functions)[:10])}." if functions else f"Write `def {name}(...)`."
        )
        raise NotAdmitted(
            f"The code defines no function named {name}.", hint=did_you_mean(name, functions) or defined
        )
    return functions[name]


def global_names(code: str) -> tuple[set[str], set[str]]:
    """The module-level names that `code` binds, and those that it reads, by Python's own scoping rules."""
    with _compiling("The code"):
        module = symtable.symtable(code, "<record>", "exec")
    bound, read = set(), set()
    scopes = [module]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            # `is_global` takes every function that is named "top" for the module.
            local = symbol.is_parameter() or symbol.is_assigned() or symbol.is_imported()
            if scope is module or symbol.is_declared_global() or (symbol.is_global() and not local):
                if local:
                    bound.add(symbol.get_name())
                if symbol.is_referenced():
                    read.add(symbol.get_name())
    return bound, read - _MODULE_NAMES


def same_scope(node: ast.AST) -> Iterator[ast.AST]:
    """`ast.walk`, but not into a function, a class or a comprehension."""
    waiting = [node]
    while waiting:
        if not isinstance(node := waiting.pop(), SCOPES):
            yield node
            waiting += ast.iter_child_nodes(node)


def binds(node: ast.AST, name: str) -> bool:
    """Whether `node` is a parameter or an assigned variable of this name."""
    if isinstance(node, ast.Name):
        return node.id == name and not isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.arg) and node.arg == name


def dotted(node: ast.AST) -> str:
    """`a.b.c` for that expression, or "" for one that is not a chain of names."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    """`c`, for `a.b.c` or `a.b.c(...)`."""
    return dotted(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2]


def literal(node: ast.AST | None, otherwise: object = None) -> object:
    """The value of a literal expression, or `otherwise`."""
    try:
        return ast.literal_eval(node) if isinstance(node, ast.expr) else otherwise
    except (ValueError, TypeError, RecursionError, OverflowError):
        return otherwise

"""Which columns a piece of code or SQL names."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from functionz.files.rows import fold

_IS_SQL = re.compile(r"\bselect\b.*\bfrom\b|^\s*(?:from|select|pivot|unpivot)\s", re.I | re.S)
_SQL_PART = re.compile(r"""'(?:[^']|'')*+'|"((?:[^"]|"")++)"|(?!\d)(\w++)(?!\s*\()""")


def names_in_code(code: str) -> set[str]:
    """Whatever could be a column's name: texts, attributes that are not called, and the names in its SQL."""
    nodes = list(ast.walk(ast.parse(code)))
    idle = {node.value for node in nodes if isinstance(node, ast.Expr)}  # docstrings
    idle |= {node.func for node in nodes if isinstance(node, ast.Call)}
    return {name for node in nodes if node not in idle for name in _names(node)}


def names_in_sql(sql: str) -> set[str]:
    return {quoted.replace('""', '"') or bare for quoted, bare in _SQL_PART.findall(sql)} - {""}


def spelling_among(names: Iterable[str], column: str) -> str | None:
    """The one of `names` that means `column`: itself, or else one that differs only as people retype it."""
    alike = sorted(name for name in names if fold(name) == fold(column))
    return column if column in alike else next(iter(alike), None)


def _names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Attribute(_, name):
            yield name
        case ast.Constant(str(text)):
            yield from names_in_sql(text) if _IS_SQL.search(text) else [text]

"""Which columns a piece of code or SQL names."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import Any

from functionz.files.rows import fold

_IS_SQL = re.compile(r"\bselect\b.*\bfrom\b|^\s*(?:from|select|pivot|unpivot)\s", re.I | re.S)
_SQL_PART = re.compile(r"""'(?:[^']|'')*+'|"((?:[^"]|"")++)"|(?!\d)(\w++)(?!\s*\()""")
_EXPECTS = re.compile(
    r"(?m)^[ \t]*Expects: *['`]?(.{1,200}?)['`]? is "
    r"""(unique|never blank|between .+?|one of .+?)\.?(?:"{3})?$"""
)
_STATE = re.compile(r"\b(?:status|type|kind|stage|result|outcome)\b")
_RECORDS = "order|invoice|transaction|txn|ticket|receipt|payment|booking|row|record"
_OWN_KEY = re.compile(rf"id|uuid|(?:{_RECORDS})(?: ?(?:id|no\.?|nr|number|#))?")
_KEY = re.compile(rf"{_OWN_KEY.pattern}|(?:.* )?(?:id|key|sku)")


def names_in_code(code: str) -> set[str]:
    """Whatever could be a column's name: texts, attributes that are not called, and the names in its SQL."""
    nodes = list(ast.walk(ast.parse(code)))
    idle = {node.value for node in nodes if isinstance(node, ast.Expr)}  # docstrings
    idle |= {node.func for node in nodes if isinstance(node, ast.Call)}
    return {name for node in nodes if node not in idle for name in _names(node)}


def names_in_call(code: str, arguments: Iterable[Any]) -> set[str]:
    """Folded, whatever could be a column's name in the code or among its arguments."""
    return set(map(fold, {*names_in_code(code), *texts_among(arguments), *dict(claims_in(code))}))


def claims_in(code: str) -> list[tuple[str, str]]:
    """Each column and what is said of it, in lines such as `Expects: order_id is unique`."""
    return _EXPECTS.findall(code)


def texts_among(arguments: Iterable[Any]) -> Iterator[str]:
    """A column may be named by an argument, or in a list or a dict that is one."""
    for argument in arguments:
        items = [*argument, *argument.values()] if isinstance(argument, dict) else argument
        for item in items if isinstance(items, (list, tuple, set)) else [items]:
            if isinstance(item, str):
                yield item


def is_key(column: str, *, own: bool = False) -> bool:
    """Whether its name says that it identifies something, or with `own`, the row itself."""
    words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))
    return bool((_OWN_KEY if own else _KEY).fullmatch(words))


def is_state(column: str) -> bool:
    """Whether its name says that it tells what sort of row each is."""
    return bool(_STATE.search(fold(column)))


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
        case ast.JoinedStr(parts):
            sql = " ".join(str(part.value) for part in parts if isinstance(part, ast.Constant))
            yield from names_in_sql(sql) if _IS_SQL.search(sql) else ()

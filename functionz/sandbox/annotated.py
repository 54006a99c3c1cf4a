"""What a child is told so that it can rebuild values. Code with plain annotations is told nothing."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functionz.core.source.trails import Use

_PLAIN = re.compile(
    r"(?:\W|\b(?:int|float|str|bool|bytes|None|object|[Ll]ist|[Dd]ict|typing|Any|Optional"
    r"|Union|Sequence|Mapping|Iterable)\b|Literal\[[^]]*\])*+"
)
_TABLE = re.compile(r"(?:Optional\[|None \| |'|\w+\.)*+(DataFrame|Series|ndarray|NDArray)\b")


def has_rich_parameters(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    given = [item.annotation for item in ast.walk(function.args) if isinstance(item, ast.arg)]
    return not all(_PLAIN.fullmatch(ast.unparse(annotation)) for annotation in given if annotation)


def table_returned(function: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    """The name of the pandas or NumPy class that it says it returns, or ""."""
    found = _TABLE.match(ast.unparse(function.returns)) if function.returns else None
    return found[1].replace("NDArray", "ndarray") if found else ""


@lru_cache(maxsize=512)
def uses_of(name: str, source: str, callee: str = "") -> list[Use]:
    """What the function does with its arguments or, given a `callee`, with that one's results."""
    from functionz.core.source.uses import uses_in

    try:
        uses = uses_in(ast.parse(source), name)
    except RecursionError:
        return []
    return [use for use in uses if (use[0][0] == f"{callee}()" if callee else "(" not in use[0][0])]

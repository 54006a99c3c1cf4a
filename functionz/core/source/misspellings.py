"""Telling a misspelt variable from the name of a secret that is not stored yet."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from itertools import takewhile
from operator import eq

CREDENTIAL = re.compile(r".*_(key|token|secret|password)", re.I)
_SHORTEST = 4


def misspellings(tree: ast.Module, unbound: Iterable[str]) -> dict[str, str]:
    """Those names that are one slip of the finger from a variable of the code, each with that variable."""
    variables = sorted(
        node.arg if isinstance(node, ast.arg) else node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    )
    suspects = [name for name in unbound if len(name) >= _SHORTEST and not CREDENTIAL.fullmatch(name)]
    return {name: meant for name in suspects for meant in variables if _is_slip(name, meant)}


def _is_slip(one: str, other: str) -> bool:
    """A letter missing, added, changed or swapped. Case, a number or a plural makes a name of its own."""
    if len({name.lower().strip("_").rstrip("s0123456789") for name in (one, other)}) == 1:
        return False
    same = sum(takewhile(bool, map(eq, one, other)))
    one, other = one[same:], other[same:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one == other[1::-1] + other[2:]

"""Whether code takes 4% as 4 or as 0.04.

Writing the code one way and the call the other is a model's commonest slip, and raises no error.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import Any

from functionz.builder.grounding import Grounding, fill

_Operation = ast.BinOp | ast.AugAssign


def rescaled(
    arguments: Mapping[str, Any], grounding: Grounding, scale_of: Callable[[str], str | None]
) -> dict[str, Any]:
    """`arguments` with each percentage in its parameter's scale: "itself", "percent", or None if unknown."""
    scaled, literals = dict(arguments), grounding.reading.literals
    for name in arguments:
        template = grounding.templates[name]
        is_percentage = template.get("as") in ("itself", "percent") and literals[template["slot"]].percent
        if is_percentage and (scale := scale_of(name)):
            scaled[name] = fill({**template, "as": scale}, literals)
    return scaled


def scale_in(code: str, name: str) -> str | None:
    """What the code's arithmetic shows of the parameter `name`, the surest sign first."""
    operations = _operations(ast.parse(code))
    hundredths = list(filter(_takes_a_hundredth, operations))
    if any(_mentions(node, name) and not _adds_to_one(node, name) for node in hundredths):
        return "itself"
    if any(_adds_to_one(node, name) for node in operations):
        return "percent"
    if hundredths:  # perhaps under another name
        return "itself"
    scaling = (node for node in operations if isinstance(node.op, (ast.Mult, ast.Div)))
    return "percent" if any(_is(side, name) for node in scaling for side in _sides(node)) else None


def _operations(tree: ast.AST) -> list[_Operation]:
    return [node for node in ast.walk(tree) if isinstance(node, _Operation)]


def _sides(node: _Operation) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def _is(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _mentions(tree: ast.AST, name: str) -> bool:
    return any(_is(node, name) for node in ast.walk(tree))


def _numbers(tree: ast.AST) -> list[float]:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, (int, float))]


def _takes_a_hundredth(node: _Operation) -> bool:
    above, below = _sides(node)
    if not isinstance(node.op, (ast.Div, ast.FloorDiv)):
        return isinstance(node.op, ast.Mult) and 0.01 in _numbers(node)
    if isinstance(above, ast.Call) and 100 in _numbers(above):  # ceil(x * 100) / 100 only rounds
        return False
    # Also 1200, for a monthly rate.
    return any(number >= 100 and number % 100 == 0 and number % 1000 for number in _numbers(below))


def _adds_to_one(tree: ast.AST, name: str) -> bool:
    sums = (_sides(node) for node in _operations(tree) if isinstance(node.op, (ast.Add, ast.Sub)))
    return any({ast.unparse(side).removesuffix(".0") for side in sides} == {"1", name} for sides in sums)

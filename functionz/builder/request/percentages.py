"""Whether code takes 4% as 4 or as 0.04.

Writing the code one way and the call the other is a model's commonest slip, and raises no error. A call is
changed only where the function leaves no doubt, and the answer then says so.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import Any, Literal

from functionz.builder.request.grounding import Grounding, fill

Scale = Literal["itself", "percent"]
"""4, or 0.04. These are the forms' names in a stored wording."""

_Operation = ast.BinOp | ast.AugAssign


def in_scale(
    arguments: Mapping[str, Any], grounding: Grounding, scale_of: Callable[[str], Scale | None]
) -> tuple[dict[str, Any], list[str]]:
    """`arguments` with each percentage as its parameter takes it, and a note on each that had to change."""
    scaled, notes, literals = dict(arguments), [], grounding.reading.literals
    for name, given in arguments.items():
        template = grounding.templates[name]
        if template.get("as") in ("itself", "percent") and (literal := literals[template["slot"]]).percent:
            scaled[name] = fill({**template, "as": scale_of(name) or template["as"]}, literals)
            if scaled[name] != given:
                notes.append(
                    f"{literal.text}% was passed as {name}={scaled[name]}, which is how the code takes it."
                )
    return scaled, notes


def scale_in(code: str, name: str) -> Scale | None:
    """What the code's arithmetic shows of the parameter `name`, the surest sign first."""
    operations = [node for node in ast.walk(ast.parse(code)) if isinstance(node, _Operation)]
    hundredths = list(filter(_takes_a_hundredth, operations))
    if any(_mentions(node, name) and not _is_beside_one(node, name) for node in hundredths):
        return "itself"
    if any(_is_beside_one(node, name) for node in operations):
        return "percent"
    # With a hundredth elsewhere, the parameter may reach it under another name.
    multiplies = any(isinstance(node.op, ast.Mult) and name in _sides(node) for node in operations)
    return "percent" if multiplies and not hundredths else None


def _sides(node: _Operation) -> set[str]:
    sides = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
    return {ast.unparse(side).removesuffix(".0") for side in sides}


def _mentions(tree: ast.AST, name: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(tree))


def _takes_a_hundredth(node: _Operation) -> bool:
    if isinstance(node.op, ast.Mult):
        return "0.01" in _sides(node)
    above, below = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
    only_rounds = isinstance(above, ast.Call) and _holds(above, 100)  # ceil(x * 100) / 100
    return (
        isinstance(node.op, (ast.Div, ast.FloorDiv)) and _holds(below, 100, 1200, 36500) and not only_rounds
    )


def _holds(tree: ast.AST, *numbers: int) -> bool:
    return any(isinstance(node, ast.Constant) and node.value in numbers for node in ast.walk(tree))


def _is_beside_one(tree: ast.AST, name: str) -> bool:
    """As in `1 - rate`."""
    return any(
        isinstance(node, _Operation)
        and isinstance(node.op, (ast.Add, ast.Sub))
        and _sides(node) == {"1", name}
        for node in ast.walk(tree)
    )

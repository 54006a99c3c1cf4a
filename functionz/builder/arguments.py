"""Getting a call's arguments from a request, and never from a model's imagination."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from functionz.builder.grounding import Grounding, fill
from functionz.builder.literals import Reading, parse_value
from functionz.builder.question import Interview
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.messages import Schema
from functionz.core.records import BodyKind, Definition
from functionz.core.schemas import types_of
from functionz.errors import MissingArgument

_JSON_TYPE = {
    int: {"integer", "number"},
    float: {"number"},
    str: {"string"},
    list: {"array"},
    dict: {"object"},
}


def request_text(reading: Reading) -> str:
    """The request as a model sees it: with a sample of each attached file."""
    return "\n".join([*(file.describe() for file in reading.files), f"Request: {reading.text}"])


def suits(value: Any, schema: Any) -> bool:
    """Whether `value` is of a type that `schema` takes. Lighter to import than a full validator."""
    types = types_of(schema)
    return not types or bool(types & _JSON_TYPE.get(type(value), types))


def sole_argument(parameters: Schema, reading: Reading) -> dict[str, Any] | None:
    """The call, where one parameter and one value leave nothing to decide."""
    schemas = parameters.get("properties", {})
    if len(schemas) != 1 or len(reading.literals) != 1 or reading.literals[0].percent:
        return None
    ((name, schema),), value = schemas.items(), reading.literals[0].value
    return {name: value} if suits(value, schema) else None


def with_paths(arguments: Mapping[str, Any], reading: Reading) -> dict[str, Any]:
    """The model knows an attached file by its name. The function gets its path."""
    paths = {file.name: file.location for file in reading.files}

    def located(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(located, value))
        return paths.get(PurePath(value).name, value) if isinstance(value, str) else value

    return {name: located(value) for name, value in arguments.items()}


def options_of(definition: Definition) -> frozenset[Any]:
    """Values that a call may use though the request lacks them: defaults, choices, and texts in the code."""
    schemas = [
        item for item in definition.parameters.get("properties", {}).values() if isinstance(item, Mapping)
    ]
    offered = [value for schema in schemas for value in (schema.get("default"), *schema.get("enum", ()))]
    if definition.kind is BodyKind.CODE:
        constants = (
            node.value for node in ast.walk(ast.parse(definition.body)) if isinstance(node, ast.Constant)
        )
        offered += [value for value in constants if isinstance(value, str)]
    return frozenset(value for value in offered if isinstance(value, (str, int, float)))


def in_the_codes_scale(arguments: Mapping[str, Any], grounding: Grounding, code: str) -> dict[str, Any]:
    """Pass 4% as 4 where the code divides by a hundred, and as 0.04 where it uses the rate as it is.

    Writing the code one way and the call the other is a model's commonest slip, and raises no error.
    """
    scaled, literals = dict(arguments), grounding.reading.literals
    operations = [node for node in ast.walk(ast.parse(code)) if isinstance(node, (ast.BinOp, ast.AugAssign))]
    for name, template in grounding.templates.items():
        if "slot" not in template or not literals[template["slot"]].percent or template["as"] == "digits":
            continue
        if any(map(_takes_a_hundredth, operations)):
            scaled[name] = fill({**template, "as": "itself"}, literals)
        elif any(_uses_as_a_rate(node, name) for node in operations):
            scaled[name] = fill({**template, "as": "percent"}, literals)
    return scaled


async def complete(
    ctx: Context, function: str, parameters: Schema, given: Mapping[str, Any]
) -> dict[str, Any]:
    """`given`, with what is lacking asked of the user. With nobody to ask: `MissingArgument`."""
    arguments, interview = dict(given), ctx.find(Interview)
    missing = [name for name in parameters.get("required", ()) if name not in arguments]
    for name in missing if interview else ():
        assert interview is not None
        if not (text := await in_thread(interview.ask, function, name)):
            break
        arguments[name] = (
            text if types_of(parameters["properties"][name]) == {"string"} else parse_value(text)
        )
    if missing := [name for name in missing if name not in arguments]:
        raise MissingArgument(
            f"The request does not give {' or '.join(missing)}, which {function} needs.",
            hint="Ask again with the value in the request.",
            function=function,
            missing=missing,
        )
    return arguments


def _operands(node: ast.BinOp | ast.AugAssign) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def _constants(node: ast.expr) -> list[float]:
    return [
        item.value
        for item in ast.walk(node)
        if isinstance(item, ast.Constant) and isinstance(item.value, (int, float))
    ]


def _takes_a_hundredth(node: ast.BinOp | ast.AugAssign) -> bool:
    if isinstance(node.op, (ast.Div, ast.FloorDiv)):  # also 1200, for a monthly rate
        return any(
            number >= 100 and number % 100 == 0 and number % 1000 for number in _constants(_operands(node)[1])
        )
    return isinstance(node.op, ast.Mult) and any(0.01 in _constants(side) for side in _operands(node))


def _uses_as_a_rate(node: ast.BinOp | ast.AugAssign, name: str) -> bool:
    sides = _operands(node)
    if not any(isinstance(side, ast.Name) and side.id == name for side in sides):
        return False
    return isinstance(node.op, (ast.Mult, ast.Div)) or any(_constants(side) == [1] for side in sides)

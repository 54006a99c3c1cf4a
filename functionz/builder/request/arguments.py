"""Getting a call's arguments from a request, and never from a model's imagination."""

from __future__ import annotations

import ast
import datetime as dt
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from functionz.builder.question import Interview
from functionz.builder.request.attachments import located
from functionz.builder.request.grounding import Grounding
from functionz.builder.request.literals import Literal, Reading, parse_value
from functionz.builder.request.number_words import qualified
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import MissingArgument
from functionz.core.messages import Schema
from functionz.core.records import BodyKind, Definition
from functionz.core.schemas import types_of
from functionz.registry.agreement import agrees

_JSON_TYPE = {
    int: {"integer", "number"},
    float: {"number"},
    str: {"string"},
    list: {"array"},
    dict: {"object"},
}
_CONVERSIONS = (7, 10, 12, 24, 60, 100, 365, 1000, 1024, 3600, 10**6)


def suits(value: Any, schema: Any) -> bool:
    """Whether `value` is of a type that `schema` takes. Lighter to import than a full validator."""
    types = types_of(schema)
    return not types or bool(types & _JSON_TYPE.get(type(value), types))


def with_sole_value(given: Mapping[str, Any], parameters: Schema, reading: Reading) -> dict[str, Any] | None:
    """The call, where one parameter and one value leave nothing to decide. It mends a miscopied `given`."""
    schemas = parameters.get("properties", {})
    if len(schemas) != 1 or len(reading.literals) != 1 or any(qualified(reading.text)):
        return None
    ((name, schema),), (literal,) = schemas.items(), reading.literals
    if literal.percent or not suits(literal.value, schema):
        return None
    if name not in given:
        return {name: literal.value} if name in parameters.get("required", ()) else None
    only_sign_of_type = isinstance(given[name], (dt.date, Decimal)) and not types_of(schema)
    if only_sign_of_type and not Grounding.of({name: given[name]}, reading).invented:
        return None
    return None if _is_deliberate(given[name], literal, reading) else {name: literal.value}


def _is_deliberate(value: Any, literal: Literal, reading: Reading) -> bool:
    """Whether the model meant something other than the literal: a longer text, other words, another unit."""
    if isinstance(value, str):
        return literal.text in value and value in reading.text and value not in (literal.text, reading.text)
    if type(value) not in (int, float) or literal.kind != "number" or value == literal.value:
        return False
    pairs = ((value, literal.value), (literal.value, value))
    converted = any(agrees(one * factor, other) for one, other in pairs for factor in _CONVERSIONS)
    return converted or not Grounding.of({"": value}, reading).invented


def drops_a_qualifier(grounding: Grounding) -> bool:
    """Whether an argument is the bare 5 of "minus 5" or of "5 million"."""
    literals = grounding.reading.literals
    changed = {digits for digits, _ in qualified(grounding.reading.text)}
    return any(literals[slot].text in changed for slot, _ in grounding.uses)


def with_paths(arguments: Mapping[str, Any], reading: Reading) -> dict[str, Any]:
    """The model knows an attached file by its name. The function gets its path."""
    return {name: located(value, reading.files) for name, value in arguments.items()}


def options_of(definition: Definition) -> frozenset[Any]:
    """Values that a call may use though the request lacks them: defaults, choices, and texts in the code."""
    offered: set[Any] = {
        (name, value)
        for name, schema in definition.parameters.get("properties", {}).items()
        if isinstance(schema, Mapping)
        for value in (schema.get("default"), *schema.get("enum", ()))
        if isinstance(value, (str, int, float))
    }
    if definition.kind is BodyKind.CODE:
        nodes = (node for node in ast.walk(ast.parse(definition.body)) if isinstance(node, ast.Constant))
        offered |= {node.value for node in nodes if isinstance(node.value, str)}
    return frozenset(offered)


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

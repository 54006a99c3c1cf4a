"""The JSON Schema of Python's types, by name, so that source text and live annotations agree."""

from __future__ import annotations

import copy
import inspect
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from functionz.core import values
from functionz.core.errors import FunctionzError

Json = dict[str, Any]

UNKNOWN: Any = object()
"""A default that exists, but whose value is not in the source."""
REQUIRED: Any = inspect.Parameter.empty

_ARRAYS = {"list", "sequence", "mutablesequence", "iterable", "collection", "deque", "tuple"}
_SETS = {"set", "frozenset", "abstractset", "mutableset"}
_OBJECTS = {"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict"}
_SCALARS: dict[str, Json] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "NoneType": {"type": "null"},
    "Decimal": {"type": ["string", "number"], "format": "decimal"},
    "date": {"type": "string", "format": "date"},
    "datetime": {"type": "string", "format": "date-time"},
    "time": {"type": "string", "format": "time"},
    "timedelta": {"type": "string", "format": "duration"},
    "UUID": {"type": "string", "format": "uuid"},
    "Path": {"type": "string", "format": "path"},
}
CONSTRAINTS = {
    "description": "description",
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "pattern": "pattern",
}
"""What pydantic's `Field` calls each keyword."""


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: Json = field(default_factory=dict)
    # As a plain default, early releases of Python 3.11 take it for "no default" and refuse the class.
    default: Any = field(default_factory=lambda: REQUIRED)


def of_type(name: str, items: Sequence[Json] = (), *, fixed: bool = False) -> Json:
    """The schema of `name[items]`. `fixed` marks a tuple of exactly those items. Others take anything."""
    if name in _SCALARS:
        return copy.deepcopy(_SCALARS[name])
    kind = name.lower()
    if fixed:
        return {"type": "array", "prefixItems": list(items), "minItems": len(items), "maxItems": len(items)}
    if kind in _ARRAYS or kind in _SETS:
        typed = {"items": items[0]} if items and items[0] else {}
        return {"type": "array", **typed, **({"uniqueItems": True} if kind in _SETS else {})}
    if kind in _OBJECTS:
        return {"type": "object", **({"additionalProperties": items[1]} if items[1:] and items[1] else {})}
    return {}


def one_of(choices: Iterable[Any]) -> Json:
    """The schema of a `Literal` or an enum."""
    options = [values.plain(choice) for choice in choices]
    kinds = [of_type(type(option).__name__) for option in options]
    return {**union(kinds), "enum": options} if options else {}


def union(members: Iterable[Json]) -> Json:
    """A list of types where that says it all, since models and forms read it better than `anyOf`."""
    distinct = list({json.dumps(member, sort_keys=True): member for member in members}.values())
    if len(distinct) == 1 or not all(distinct):
        return distinct[0] if len(distinct) == 1 else {}
    detailed = [member for member in distinct if set(member) != {"type"}]
    others = [member for member in distinct if member != _SCALARS["NoneType"]]
    if detailed and (len(others) > 1 or "type" not in detailed[0]):
        return {"anyOf": distinct}
    kinds = list(dict.fromkeys(kind for member in distinct for kind in _kinds(member)))
    merged = {**(detailed[0] if detailed else {}), "type": kinds[0] if len(kinds) == 1 else kinds}
    if "enum" in merged and None not in merged["enum"]:
        merged["enum"] = [*merged["enum"], None]
    return merged


def _kinds(schema: Json) -> list[str]:
    return schema["type"] if isinstance(schema["type"], list) else [schema["type"]]


def of_parameters(parameters: Iterable[Parameter], docstring: str = "", *, open_ended: bool = False) -> Json:
    """The schema of a call. `open_ended` is for a function with `*args` or `**kwargs`."""
    described = _documented_parameters(docstring)
    properties, required = {}, []
    for parameter in parameters:
        schema = dict(parameter.schema)
        if parameter.default is None:  # `limit: int = None` is how optional is often written
            schema = schema if _takes_none(schema) else union([schema, of_type("NoneType")])
        if described.get(parameter.name):
            schema.setdefault("description", described[parameter.name])
        if parameter.default is REQUIRED:
            required.append(parameter.name)
        elif _is_data(parameter.default):
            schema["default"] = values.plain(parameter.default)
        properties[parameter.name] = schema
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": open_ended,
    }


def _takes_none(schema: Json) -> bool:
    if "anyOf" in schema:
        return any(map(_takes_none, schema["anyOf"]))
    return "type" not in schema or "null" in _kinds(schema)


def _is_data(value: Any) -> bool:
    try:
        values.encode(value)
    except FunctionzError:
        return False
    return True


def summary(docstring: str) -> str:
    """What a docstring says of the function itself, without its sections on parameters and results."""
    if (parsed := _parsed(docstring)) is None:
        return docstring.strip()
    gap = "\n\n" if parsed.blank_after_short_description else "\n"
    return gap.join(filter(None, (parsed.short_description, parsed.long_description))).strip()


def _documented_parameters(docstring: str) -> dict[str, str]:
    parsed = _parsed(docstring)
    return (
        {item.arg_name: " ".join((item.description or "").split()) for item in parsed.params}
        if parsed
        else {}
    )


def _parsed(docstring: str) -> Any:
    if "\n" not in docstring.strip():
        return None
    import docstring_parser

    try:
        return docstring_parser.parse(docstring)
    except (docstring_parser.ParseError, IndexError, ValueError):  # free text that only looks like a section
        return None

"""Checking JSON from a model or a client against a schema."""

from __future__ import annotations

import contextlib
import datetime as dt
import json
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from functionz.core.errors import ConfigError, InvalidArguments, did_you_mean
from functionz.core.messages import Schema, Signature
from functionz.core.text import shorten

_FORMATS: dict[str, Callable[[str], Any]] = {
    "date": dt.date.fromisoformat,
    "date-time": dt.datetime.fromisoformat,
    "time": dt.time.fromisoformat,
    "decimal": Decimal,
    "path": Path,
}

COMBINERS = ("anyOf", "oneOf", "allOf")


def json_or(text: str, otherwise: Any) -> Any:
    """What `text` spells in JSON, or `otherwise` where it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return otherwise


def objections(value: Any, schema: Schema) -> list[str]:
    """What is wrong with `value`, in words for a model. Empty when it fits."""
    from jsonschema import Draft202012Validator
    from referencing import Registry

    # An empty registry, or a `$ref` in somebody else's schema would be fetched from the network.
    validator = Draft202012Validator(dict(schema), registry=Registry())
    try:
        errors = list(islice(validator.iter_errors(value), 5))
    except Exception as error:  # jsonschema lets a broken schema fail in many ways
        raise ConfigError(f"The JSON Schema cannot be used: {shorten(str(error), 200)}") from error
    places = [".".join(map(str, error.absolute_path)) for error in errors]
    return [
        f"{place + ': ' if place else ''}{shorten(error.message, 200)}"
        for place, error in zip(places, errors, strict=True)
    ]


def checked_arguments(arguments: Mapping[str, Any], signature: Signature) -> dict[str, Any]:
    """`arguments` with slips of spelling mended ("3" for 3), or `InvalidArguments`."""
    schema = signature.parameters
    mended: dict[str, Any] = conform(dict(arguments), schema)
    problems = []
    if "properties" in schema and not schema.get("additionalProperties"):
        known = properties_of(schema)
        problems = [
            f"there is no parameter {name!r}. {did_you_mean(name, known)}".strip().rstrip(".")
            for name in mended
            if name not in known
        ]
    if problems := problems or objections(mended, schema):
        raise InvalidArguments(
            f"The arguments for {signature.name} are wrong: {'; '.join(problems)}.",
            hint=f"It takes: {', '.join(properties_of(schema)) or 'nothing'}.",
            tool=signature.name,
        )
    return mended


def referred(reference: object, whole: Schema) -> Schema:
    """The part of `whole` that a `$ref` points to. Empty for any other place."""
    part: Any = whole
    for step in str(reference).split("/")[1:] if str(reference).startswith("#") else [None]:
        part = part.get(step) if isinstance(part, Mapping) else None
    return part if isinstance(part, Mapping) else {}


def branches_of(schema: Schema, through: Sequence[str] = (*COMBINERS, "then", "else")) -> list[Schema]:
    """`schema` and those that it is made of, all of which speak of the same value."""
    found = [schema]
    for branch in found:
        parts: list[Any] = [referred(branch["$ref"], schema)] if "$ref" in branch else []
        for keyword in through:
            parts += part if isinstance(part := branch.get(keyword), list) else [part]
        found += [
            part for part in parts if isinstance(part, Mapping) and not any(part is old for old in found)
        ]
    return found


def properties_of(schema: Schema) -> dict[str, Any]:
    """An object's properties, with those that only one branch of a union has."""
    options: dict[str, list[Any]] = {}
    for branch in branches_of(schema):
        for name, part in branch.get("properties", {}).items():
            if part not in options.setdefault(name, []):
                options[name].append(part)
    merged = {name: parts[0] if len(parts) == 1 else {"anyOf": parts} for name, parts in options.items()}
    return merged | dict(schema.get("properties", {}))


def types_of(schema: Any) -> set[str]:
    """The JSON types that a schema names, through unions. Empty when it takes anything."""
    if not isinstance(schema, Mapping):
        return set()
    named = schema.get("type", ())
    return {named} if isinstance(named, str) else set(named).union(*map(types_of, schema.get("anyOf", ())))


def conform(value: Any, schema: Any) -> Any:
    """`value` in the type that `schema` asks for, where that loses nothing."""
    types = types_of(schema)
    if isinstance(value, str) and types and "string" not in types:
        value = json_or(value.lower() if "boolean" in types else value, value)
    if isinstance(value, float) and "integer" in types and "number" not in types and value.is_integer():
        return int(value)
    if type(value) in (int, float) and types - {"null"} == {"string"}:
        return str(value)
    if isinstance(value, list):
        return [conform(item, _part(schema, "items")) for item in value]
    if isinstance(value, dict):
        properties = properties_of(schema) if isinstance(schema, Mapping) else {}
        return {key: conform(item, properties.get(key)) for key, item in value.items()}
    return value


def revive(value: Any, schema: Any) -> Any:
    """Dates and decimals that JSON had to spell as text, as the objects that the function expects."""
    if isinstance(value, str) and (parse := _FORMATS.get(str(_part(schema, "format")))):
        with contextlib.suppress(ValueError, ArithmeticError):
            return parse(value)
    if type(value) is list and (items := _part(schema, "items")) and _part(items, "format"):
        return [revive(item, items) for item in value]
    return value


def _part(schema: Any, keyword: str) -> Any:
    if not isinstance(schema, Mapping):
        return None
    options = (schema, *schema.get("anyOf", ()))
    return next((part[keyword] for part in options if isinstance(part, Mapping) and keyword in part), None)

"""Checking JSON from a model or a client against a schema."""

from __future__ import annotations

import contextlib
import datetime as dt
import json
from collections.abc import Callable, Mapping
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
        known = schema["properties"]
        problems = [
            f"there is no parameter {name!r}. {did_you_mean(name, known)}".strip().rstrip(".")
            for name in mended
            if name not in known
        ]
    if problems := problems or objections(mended, schema):
        raise InvalidArguments(
            f"The arguments for {signature.name} are wrong: {'; '.join(problems)}.",
            hint=f"It takes: {', '.join(schema.get('properties', ())) or 'nothing'}.",
            tool=signature.name,
        )
    return mended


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
        properties = _part(schema, "properties") or {}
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

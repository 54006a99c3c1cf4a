"""What a model step gives for each item: a label, yes or no, a number, text, or a record of those."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from functionz.core import values
from functionz.core.errors import InvalidArguments
from functionz.core.messages import Schema
from functionz.core.schemas import conform
from functionz.core.text import shorten

_NAMES = {
    "boolean": ("bool", "boolean"),
    "integer": ("int", "integer"),
    "number": ("float", "number"),
    "string": ("str", "text", "string"),
}
_IN_WORDS = {"boolean": "true or false", "integer": "a whole number", "number": "a number", "string": "text"}


def answer_schema(returns: Any) -> Schema:
    """The JSON Schema of one answer, or `InvalidArguments`."""
    returns = values.plain(returns)
    if not (isinstance(returns, dict) and returns):
        return _field(returns)
    fields = {name: _field(kind) for name, kind in returns.items()}
    return object_of(fields)


def object_of(fields: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def in_words(schema: Schema) -> str:
    if "properties" in schema:
        fields = (f'"{name}" ({in_words(part)})' for name, part in schema["properties"].items())
        return f"an object with {', '.join(fields)}"
    return f"one of {values.as_text(schema['enum'])}" if "enum" in schema else _IN_WORDS[schema["type"]]


def mended(answer: Any, schema: Schema) -> Any:
    """`answer` without the slips that leave no doubt: "3" for 3, a label's capitals, a field too many."""
    if isinstance(answer, dict) and (fields := schema.get("properties")):
        return {name: mended(answer[name], part) for name, part in fields.items() if name in answer}
    if "enum" not in schema:
        return conform(answer, schema)
    said = values.as_text(answer).strip()
    alike = [label for label in schema["enum"] if values.as_text(label).casefold() == said.casefold()]
    return alike[0] if len(alike) == 1 else answer


def _field(kind: Any) -> Schema:
    if isinstance(kind, list) and kind and not any(isinstance(label, (list, dict)) for label in kind):
        is_text = all(isinstance(label, str) for label in kind)
        return {**({"type": "string"} if is_text else {}), "enum": list(dict.fromkeys(kind))}
    if name := next((name for name, spellings in _NAMES.items() if kind in spellings), None):
        return {"type": name}
    raise InvalidArguments(
        f"A model step cannot return {shorten(repr(kind), 80)}.",
        hint="For returns, give a list of labels, bool, int, float or str, or a dict of those by field name.",
    )

"""A form made from a function's schema, and its fields read back as arguments."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from functionz.builder.request.literals import parse_value
from functionz.core.messages import Schema, Signature
from functionz.core.schemas import checked_arguments, types_of
from functionz.core.values import as_text, plain

_WORDS = {"string": "text", "array": "list", "object": "JSON object", "boolean": "yes or no"}
_SAMPLES = {"list": "[1, 2, 3]", "JSON object": '{"key": "value"}', "date": "2026-01-31"}


@dataclass(frozen=True)
class Field:
    name: str
    schema: Schema
    required: bool

    @property
    def key(self) -> str:
        """Its name in the form, where a parameter must not clash with our own fields."""
        return f"arg.{self.name}"

    @property
    def types(self) -> set[str]:
        return types_of(self.schema) - {"null"}

    @property
    def type_name(self) -> str:
        named = " or ".join(_WORDS.get(kind, kind) for kind in sorted(self.types))
        return str(self.schema.get("format") or named or ("" if self.choices else "any value"))

    @property
    def choices(self) -> dict[str, Any]:
        parts = (self.schema, *self.schema.get("anyOf", ()))
        listed = [item for part in parts for item in part.get("enum", ())]
        return {
            as_text(item): item for item in listed or ([True, False] if self.types == {"boolean"} else [])
        }

    @property
    def control(self) -> str:
        if self.choices:
            return "select"
        return "number" if self.types and self.types <= {"integer", "number"} else "text"

    @property
    def placeholder(self) -> str:
        if "default" in self.schema:
            return self.written(self.schema["default"])
        return _SAMPLES.get(self.type_name, "")

    def written(self, value: Any) -> str:
        """The text that `read` takes back to `value`."""
        simple = plain(value)
        if simple is None:
            return ""
        is_safe = isinstance(simple, str) and self.read(simple) == simple
        return simple if is_safe else json.dumps(simple, ensure_ascii=False)

    def read(self, text: str) -> Any:
        if text in self.choices:
            return self.choices[text]
        if self.types == {"string"}:
            return text
        value = plain(parse_value(text))
        return parse_value(f"[{text}]") if self.types == {"array"} and not isinstance(value, list) else value


def fields_of(signature: Signature) -> list[Field]:
    schema = signature.parameters
    return [
        Field(name, part if isinstance(part, Mapping) else {}, name in schema.get("required", ()))
        for name, part in schema.get("properties", {}).items()
    ]


def arguments_from(form: Mapping[str, str], signature: Signature) -> dict[str, Any]:
    """A blank field takes its default. If it has none, it is empty text or None, where it can be."""
    arguments = {}
    for field in fields_of(signature):
        text = form.get(field.key, "").replace("\r\n", "\n")
        if text or (field.required and field.types == {"string"}):
            arguments[field.name] = field.read(text)
        elif field.required and "null" in types_of(field.schema):
            arguments[field.name] = None
    return checked_arguments(arguments, signature)

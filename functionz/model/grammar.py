"""Schemas as grammars, which hold the embedded model to a shape token by token."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from functionz.core.messages import Schema, Signature

# One keyword that the engine does not know makes it drop the whole grammar without a word. So it is given
# only these, and the rest is left to the validation that every reply gets anyway.
_PLAIN = ("type", "enum", "const", "required", "$ref", "minimum", "maximum")
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength")
_BEYOND_REGULAR = re.compile(r"\(\?(?!:)|\\[1-9bBAZ]")
# Left to itself a model indents its JSON, which takes half as many tokens again.
_ON_ONE_LINE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def grammar_for(schema: Schema) -> str:
    import xllamacpp  # type: ignore[import-untyped]

    return str(xllamacpp.json_schema_to_grammar({**_enforceable(schema), "x-guidance": _ON_ONE_LINE}))


def call_schema(tools: Sequence[Signature]) -> Schema:
    """A call to any one of `tools`, as `text_calls` reads it."""
    return {
        "$defs": {name: part for tool in tools for name, part in tool.parameters.get("$defs", {}).items()},
        "anyOf": [
            {
                "type": "object",
                "properties": {
                    "name": {"const": tool.name},
                    "arguments": {"type": "object", **tool.parameters},
                },
                "required": ["name", "arguments"],
            }
            for tool in tools
        ],
    }


def _enforceable(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return schema if isinstance(schema, bool) else {}
    kept = {key: schema[key] for key in (*_PLAIN, *_COUNTS) if key in schema}
    for key, value in schema.items():
        if key in ("properties", "$defs", "definitions"):
            kept[key] = {name: _enforceable(part) for name, part in value.items()}
        elif key in ("anyOf", "oneOf", "prefixItems"):
            kept[key.replace("oneOf", "anyOf")] = [_enforceable(part) for part in value]
        elif key in ("items", "additionalProperties") and "patternProperties" not in schema:
            kept[key] = _enforceable(value)
        elif key == "pattern" and value[:1] + value[-1:] == "^$" and not _BEYOND_REGULAR.search(value):
            kept[key] = value
    if kept.get("properties") and set(kept.get("required", ())) <= set(kept["properties"]):
        kept.setdefault("additionalProperties", False)  # or a small model goes on inventing fields
    return kept

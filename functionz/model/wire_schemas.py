"""A schema in other words of the same meaning, for servers that refuse or misread what it leaves unsaid."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from functionz.core.messages import Schema
from functionz.core.schemas import types_of

_ANY_TYPE = ["string", "number", "boolean", "array", "object", "null"]
_ANNOTATIONS = {"title", "description", "default", "examples"}

_Node = dict[str, Any]


def with_items(schema: Schema) -> Schema:
    """For OpenAI, which refuses an array without `items` and an outermost object without `properties`."""

    def mended(node: _Node) -> _Node:
        return {"items": {}, **node} if "type" in node and "array" in types_of(node) else node

    whole = _everywhere(schema, mended)
    return {"properties": {}, **whole} if whole.get("type") == "object" else dict(whole)


def with_types(schema: Schema) -> Schema:
    """For llama.cpp's grammars, and so Ollama's, which take `{}` for an object rather than for any value."""
    return dict(
        _everywhere(schema, lambda node: {**node, "type": _ANY_TYPE} if node.keys() <= _ANNOTATIONS else node)
    )


def _everywhere(schema: Any, change: Callable[[_Node], _Node]) -> Any:
    if isinstance(schema, list | tuple):
        return [_everywhere(part, change) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    node = dict(schema)
    for key, value in schema.items():
        if key in ("properties", "$defs", "definitions") and isinstance(value, Mapping):
            node[key] = {name: _everywhere(part, change) for name, part in value.items()}
        elif key in ("anyOf", "oneOf", "prefixItems", "items", "additionalProperties"):
            node[key] = _everywhere(value, change)
    return change(node)

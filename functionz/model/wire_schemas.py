"""A schema in other words of the same meaning, for servers that refuse or misread what it leaves unsaid."""

from __future__ import annotations

import json
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import Any

from functionz.core.messages import Schema
from functionz.core.schemas import COMBINERS, branches_of, properties_of, referred, types_of

_ANY_TYPE = ["string", "number", "boolean", "array", "object", "null"]
_ANNOTATIONS = {"title", "description", "default", "examples"}
_NOT_OUTERMOST = frozenset({*COMBINERS, "$ref", "not", "enum", "const", "if", "then", "else"})
_PLAIN = frozenset({"type", "description", "properties", "required", "items", "enum", "anyOf"})
_REFERENCES_FOLLOWED = 200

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


def as_object(schema: Schema) -> Schema:
    """A tool's parameters as one object: most providers refuse, or silently drop, a union at the top.

    The result allows more, so its description keeps the rule. Calls are checked against the original.
    """
    if schema.get("type") == "object" and _NOT_OUTERMOST.isdisjoint(schema):
        return schema
    rule = {key: value for key, value in schema.items() if key in _NOT_OUTERMOST - {"$ref"}}
    whole = {key: value for key, value in schema.items() if key not in _NOT_OUTERMOST}
    whole |= {"type": "object", "properties": properties_of(schema)}
    certain = branches_of(schema, ("allOf",))
    if required := list(dict.fromkeys(name for part in certain for name in part.get("required", ()))):
        whole["required"] = required
    if rule:
        told = f"The arguments must also fit: {json.dumps(rule, ensure_ascii=False, default=dict)}"
        whole["description"] = f"{schema.get('description', '')} {told}".strip()
    return whole


def plain(schema: Schema) -> Schema:
    """In the few keywords that every server takes, without references. It allows more than `schema`."""
    followed = 0

    def simplified(node: Any, above: tuple[str, ...]) -> _Node:
        nonlocal followed
        node = dict(node) if isinstance(node, Mapping) else {}
        if reference := node.pop("$ref", None):
            if reference in above or (followed := followed + 1) > _REFERENCES_FOLLOWED:
                return {"type": "object"}
            return simplified({**referred(reference, schema), **node}, (*above, reference))
        if parts := node.pop("allOf", None):
            merged = ChainMap(node, *(dict(part) for part in parts if isinstance(part, Mapping)))
            return simplified(merged, above)
        if isinstance(value := node.get("const"), str):
            node |= {"type": "string", "enum": [value]}
        kinds = node.get("type")
        options = node.pop("anyOf", None) or node.pop("oneOf", None)
        if isinstance(kinds, list):
            options = [{**node, "type": kind} for kind in node.pop("type")]
            node = {key: item for key, item in node.items() if key == "description"}
        elif kinds is None and not options:
            implied = "object" if "properties" in node else None
            options = [{"type": kind} for kind in ([implied] if implied else _ANY_TYPE[:3])]
        kept = {key: item for key, item in node.items() if key in _PLAIN}
        if not all(isinstance(item, str) for item in kept.get("enum", ())):
            del kept["enum"]
        if "properties" in kept:
            kept["properties"] = {name: simplified(part, above) for name, part in kept["properties"].items()}
        if kept.get("type") == "array":
            kept["items"] = simplified(kept.get("items"), above)
        if "type" in kept or not (options := [part for part in options or () if types_of(part) != {"null"}]):
            return kept
        options = [simplified(part, above) for part in options]
        return {**options[0], **kept} if len(options) == 1 else {**kept, "anyOf": options}

    return simplified(schema, ())


def _everywhere(schema: Any, change: Callable[[_Node], _Node]) -> Any:
    if isinstance(schema, list | tuple):
        return [_everywhere(part, change) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    node = dict(schema)
    for key, value in schema.items():
        if key in ("properties", "$defs", "definitions") and isinstance(value, Mapping):
            node[key] = {name: _everywhere(part, change) for name, part in value.items()}
        elif key in (*COMBINERS, "prefixItems", "items", "additionalProperties"):
            node[key] = _everywhere(value, change)
    return change(node)

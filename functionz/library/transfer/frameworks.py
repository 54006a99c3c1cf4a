"""A record for any other framework: as a plain function with a true signature, or as an OpenAI tool."""

from __future__ import annotations

import ast
import copy
import datetime as dt
import keyword
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import reduce
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired

from functionz.core import messages
from functionz.core.records import BodyKind, Record
from functionz.core.source.schema import CONSTRAINTS
from functionz.core.source.syntax import entry, literal, parse
from functionz.library import Functionz, default_library
from functionz.model.wire_schemas import with_items

_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": float, "boolean": bool, "null": type(None)}
_FORMATS = {"date": dt.date, "date-time": dt.datetime, "time": dt.time, "decimal": Decimal, "path": Path}
_RESULTS = {kind.__name__: kind for kind in (str, int, float, bool, bytes, list, dict, set, tuple)}
_UNKNOWN: Any = object()


def as_function(name: str, library: Functionz | None = None) -> Callable[..., Any]:
    """The record `name` as a Python function, whose calls are sandboxed and logged like any other.

    It has the record's name, docstring, parameters and types, which is what other frameworks read.
    """
    library = library or default_library()
    record = library.host.registry.get(name)
    schemas = record.definition.parameters.get("properties", {})
    spelled = _spellings(schemas)
    signature = _of_code(record) if record.kind is BodyKind.CODE else _of_schema(record, spelled)
    # Their default is not data, so `None` stands for it.
    implied = {
        key for key, schema in schemas.items() if not isinstance(schema, Mapping) or "default" not in schema
    }
    implied -= set(record.definition.parameters.get("required", ()))

    def function(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        for key in [key for key, value in bound.arguments.items() if value is None]:
            if spelled.get(key) in implied:
                del bound.arguments[key]
        named = {spelled.get(key, key): value for key, value in bound.kwargs.items()}
        return library.execute_function(name, *bound.args, **named)

    about = {key: _part(schemas[own], "description") for key, own in spelled.items()}
    lines = "".join(f"\n    {key}: {' '.join(str(text).split())}" for key, text in about.items() if text)
    function.__doc__ = f"{record.description}\n\nArgs:{lines}" if lines else record.description
    function.__name__ = function.__qualname__ = _identifier(record.name)
    function.__annotations__ = {key: item.annotation for key, item in signature.parameters.items()}
    function.__annotations__["return"] = signature.return_annotation
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def openai_tool(name: str, library: Functionz | None = None) -> dict[str, Any]:
    """The record `name` as an item of a Chat Completions request's `tools`.

    A character that providers refuse in a name, such as a space, becomes `_`. The model's calls may name
    anything, so run them with a `ToolDispatcher`.
    """
    return tool_definition((library or default_library()).host.registry.get(name).signature())


def tool_definition(signature: messages.Signature) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {}, **copy.deepcopy(signature.parameters)}
    function = {
        "name": messages.wire_name(signature.name),
        "description": signature.description,
        "parameters": with_items(parameters),
    }
    return {"type": "function", "function": function}


def _of_code(record: Record) -> Signature:
    """The shape comes from the source and the types from the schema, so none of the code is run here."""
    function = entry(parse(record.definition.body, record.name), record.name)
    schemas = record.definition.parameters.get("properties", {})
    parameters = [
        _parameter(
            name, kind, schemas.get(name), Parameter.empty if default is None else literal(default, _UNKNOWN)
        )
        for name, kind, default in _declared(function.args)
    ]
    result = ast.unparse(function.returns).partition("[")[0] if function.returns else ""
    plain = function.returns is not None and not isinstance(function.returns, ast.BinOp)
    return Signature(parameters, return_annotation=_RESULTS.get(result, Any) if plain else Any)


def _declared(arguments: ast.arguments) -> Iterator[tuple[str, Any, ast.expr | None]]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    for item, default in zip(positional, defaults, strict=True):
        only = item in arguments.posonlyargs
        yield item.arg, Parameter.POSITIONAL_ONLY if only else Parameter.POSITIONAL_OR_KEYWORD, default
    if arguments.vararg:
        yield arguments.vararg.arg, Parameter.VAR_POSITIONAL, None
    for item, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield item.arg, Parameter.KEYWORD_ONLY, default
    if arguments.kwarg:
        yield arguments.kwarg.arg, Parameter.VAR_KEYWORD, None


def _of_schema(record: Record, spelled: Mapping[str, str]) -> Signature:
    schema, parameters, optional_before = record.definition.parameters, [], False
    kind: Any = Parameter.POSITIONAL_OR_KEYWORD
    for name, own in spelled.items():
        part, required = schema["properties"][own], own in schema.get("required", ())
        kind = Parameter.KEYWORD_ONLY if required and optional_before else kind
        optional_before |= not required
        parameters.append(
            _parameter(name, kind, part, Parameter.empty if required else _part(part, "default", _UNKNOWN))
        )
    if schema.get("additionalProperties") and "more" not in spelled:
        parameters.append(Parameter("more", Parameter.VAR_KEYWORD, annotation=Any))
    return Signature(parameters, return_annotation=Any)


def _parameter(name: str, kind: Any, schema: Any, default: Any) -> Parameter:
    annotation = _noted(schema, name, described=False)
    if default is _UNKNOWN:
        default = _part(schema, "default")
        annotation = annotation | None if default is None and annotation is not Any else annotation
    return Parameter(name, kind, default=default, annotation=annotation)


def _annotation(schema: Any, name: str) -> Any:
    if (choices := _part(schema, "enum")) and all(isinstance(item, str | int | None) for item in choices):
        return Literal[tuple(choices)]
    named = _part(schema, "type", [])
    members = [_noted(part, name) for part in _part(schema, "anyOf", ())]
    for kind in [named] if isinstance(named, str) else named:
        if kind == "array" and (places := _part(schema, "prefixItems")):
            members.append(tuple.__class_getitem__(tuple(_noted(part, name) for part in places)))
        elif kind == "array":
            members.append(list.__class_getitem__(_noted(_part(schema, "items"), name)))
        elif kind == "object" and _part(schema, "properties"):
            members.append(_typed_dict(schema, name))
        elif kind == "object":
            members.append(dict.__class_getitem__((str, _noted(_part(schema, "additionalProperties"), name))))
        else:
            special = _FORMATS.get(_part(schema, "format")) if kind != "null" else None
            members.append(special or _TYPES.get(kind, Any))
    return Any if not members or Any in members else reduce(operator.or_, members)


def _noted(schema: Any, name: str, *, described: bool = True) -> Any:
    """With its bounds. A parameter's description and default are in the signature and docstring instead."""
    notes = {own: _part(schema, keyword) for own, keyword in CONSTRAINTS.items()}
    if not described:
        del notes["description"]
    elif isinstance(schema, Mapping) and "default" in schema:
        notes["json_schema_extra"] = {"default": schema["default"]}
    if not (notes := {own: note for own, note in notes.items() if note is not None}):
        return _annotation(schema, name)
    from pydantic import Field

    return Annotated[_annotation(schema, name), Field(**notes)]


def _typed_dict(schema: Mapping[str, Any], name: str) -> Any:
    from typing_extensions import TypedDict  # before Python 3.12, pydantic takes no other

    fields = {key: _noted(part, f"{name}_{key}") for key, part in schema["properties"].items()}
    optional = {key: NotRequired[fields[key]] for key in fields if key not in schema.get("required", ())}
    made = TypedDict(_identifier(name).title().replace("_", ""), fields | optional)  # type: ignore[misc]
    # Or pydantic would drop, without a word, a key that the function takes or would refuse.
    made.__pydantic_config__ = {"extra": "allow" if schema.get("additionalProperties", True) else "forbid"}  # type: ignore[attr-defined]
    return made


def _part(schema: Any, name: str, otherwise: Any = None) -> Any:
    return schema.get(name, otherwise) if isinstance(schema, Mapping) else otherwise


def _spellings(names: Mapping[str, Any]) -> dict[str, str]:
    """A Python name for each parameter. A server's tool may have `from` or `max-results`."""
    spelled: dict[str, str] = {}
    for own in names:
        name = _identifier(own)
        while name in spelled or (name != own and name in names):
            name += "_"
        spelled[name] = own
    return spelled


def _identifier(name: str) -> str:
    name = name if name.isidentifier() else re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
    return f"{name}_" if keyword.iskeyword(name) else name

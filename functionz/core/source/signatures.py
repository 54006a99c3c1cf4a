"""The signature of a live callable, in the schema that its source would give."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import sys
import types
import typing
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Annotated, Any, Literal, get_args, get_origin

from functionz.core.errors import InputError
from functionz.core.messages import Signature
from functionz.core.source import schema
from functionz.core.source.schema import REQUIRED, UNKNOWN, Json, Parameter

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def signature_of(function: Callable[..., Any], name: str | None = None) -> Signature:
    """How to call `function`. One whose parameters Python cannot tell, such as `str`, takes one `input`."""
    if not callable(function):
        raise InputError(f"A value of type {type(function).__name__} cannot be called.")
    inner = function
    while isinstance(inner, functools.partial):
        inner = inner.func
    name = name or getattr(inner, "__name__", type(inner).__name__).strip("<>")
    docstring = inspect.getdoc(inner) or ""
    try:
        given = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return Signature(name, schema.summary(docstring), schema.of_parameters([Parameter("input")]))
    scope = _scope(inner)
    parameters = [
        Parameter(item.name, schema_of(item.annotation, scope), item.default)
        for item in given
        if item.kind not in _VARIADIC
    ]
    described = schema.of_parameters(parameters, docstring, open_ended=len(parameters) < len(given))
    return Signature(name, schema.summary(docstring), described)


def schema_of(annotation: Any, scope: Mapping[str, Any] | None = None, inside: tuple[Any, ...] = ()) -> Json:
    """The JSON Schema of a type. `scope` resolves one written as text. An unknown type takes any value."""
    annotation = _resolved(annotation, scope or {})
    if any(annotation is outer for outer in inside):
        return {}
    origin, arguments = get_origin(annotation), get_args(annotation)

    def inner(item: Any) -> Json:
        return schema_of(item, scope, (*inside, annotation))

    if origin is Literal:
        return schema.one_of(arguments)
    if origin in (Annotated, typing.Required, typing.NotRequired, typing.Final):
        notes = {key: value for note in arguments[1:] for key, value in _notes(note).items()}
        return {**inner(arguments[0]), **notes}
    if origin in (typing.Union, types.UnionType):
        return schema.union(map(inner, arguments))
    if origin is not None:
        fixed = origin is tuple and bool(arguments) and arguments[-1] is not Ellipsis
        return schema.of_type(getattr(origin, "__name__", ""), list(map(inner, arguments)), fixed=fixed)
    if annotation is None:
        return schema.of_type("NoneType")
    if not isinstance(annotation, type):  # a NewType or a `type` statement stands for another type
        meant = getattr(annotation, "__supertype__", None) or getattr(annotation, "__value__", None)
        return inner(meant) if meant else {}
    if issubclass(annotation, Enum):
        return schema.one_of(annotation)
    fields = _fields(annotation, (*inside, annotation))
    return schema.of_type(annotation.__name__) if fields is None else schema.of_parameters(fields)


def _fields(kind: Any, inside: tuple[Any, ...]) -> list[Parameter] | None:
    """The fields of a pydantic model, a dataclass or a typed dict, inlined: some providers refuse `$ref`."""

    def field(name: str, annotation: Any, default: Any, note: Any = None) -> Parameter:
        return Parameter(name, {**schema_of(annotation, _scope(kind), inside), **_notes(note)}, default)

    if "pydantic" in sys.modules and issubclass(kind, sys.modules["pydantic"].BaseModel):
        return [
            field(item.alias or name, item.annotation, REQUIRED if item.is_required() else item.default, item)
            for name, item in kind.model_fields.items()
        ]
    if dataclasses.is_dataclass(kind):
        defaults = inspect.signature(kind).parameters  # type: ignore[arg-type]
        return [
            field(item.name, item.type, defaults[item.name].default)
            for item in dataclasses.fields(kind)
            if item.name in defaults
        ]
    if hasattr(kind, "__required_keys__"):
        return [
            field(name, annotation, REQUIRED if name in kind.__required_keys__ else UNKNOWN)
            for name, annotation in kind.__annotations__.items()
        ]
    return None


def _notes(note: Any) -> Json:
    if isinstance(note, str):
        return {"description": note}
    return {
        keyword: value
        for part in (note, *getattr(note, "metadata", ()))
        for attribute, keyword in schema.CONSTRAINTS.items()
        if isinstance(value := getattr(part, attribute, None), (str, int, float))
    }


def _scope(owner: Any) -> Mapping[str, Any]:
    module = sys.modules.get(getattr(owner, "__module__", None) or "")
    return getattr(inspect.unwrap(owner), "__globals__", None) or getattr(module, "__dict__", {})


def _resolved(annotation: Any, scope: Mapping[str, Any]) -> Any:
    """Each annotation by itself, since `get_type_hints` gives up on all when one name is out of reach."""
    for _ in range(2):  # under `from __future__ import annotations`, a quoted one is quoted twice
        text = getattr(annotation, "__forward_arg__", annotation)
        if isinstance(text, str):
            try:
                annotation = eval(text, dict(vars(typing)), scope)
            except Exception:
                return Any
    return annotation

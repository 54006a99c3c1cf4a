"""Arguments as their annotations say, and a table as the function that returned it said."""

from __future__ import annotations

import inspect
import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial, reduce
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, get_args

from functionz.core import dataframes
from functionz.sandbox.inside import hints
from functionz.sandbox.inside.habits import Habit, habits, left_plain
from functionz.sandbox.inside.report import KnownFailure

if TYPE_CHECKING:
    from functionz.core.source.trails import Use

_DEEPEST = 10


def rebuild_arguments(
    entry: Callable[..., Any], args: list[Any], kwargs: dict[str, Any], uses: list[Use]
) -> tuple[list[Any], dict[str, Any]]:
    """Raises `KnownFailure`, naming the parameter, for a value that cannot be what it should."""
    try:
        signature = inspect.signature(entry)
        call = signature.bind(*args, **kwargs)
    except (TypeError, ValueError):  # the call itself will say so
        return args, kwargs
    scope = getattr(inspect.unwrap(entry), "__globals__", {})
    annotations = {
        name: Any if item.annotation is item.empty else hints.resolved(item.annotation, scope)
        for name, item in signature.parameters.items()
    }
    plain = left_plain(habits(annotations, uses))
    for name, value in call.arguments.items():
        parameter, annotation = signature.parameters[name], annotations[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            annotation = tuple[annotation, ...]  # type: ignore[valid-type]
        elif parameter.kind is parameter.VAR_KEYWORD:
            annotation = dict[str, annotation]  # type: ignore[valid-type]
        if (value is None and parameter.default is None) or _is_looked_out_for(value, name, uses):
            continue
        try:
            call.arguments[name] = _rebuilt(value, annotation, plain)
        except ValueError as error:
            raise KnownFailure("arguments", _objection(name, error)) from None
    return list(call.args), call.kwargs


def rebuild_result(value: Any, kind: str, uses: list[Use]) -> Any:
    """Results are plain data by default, so here it is the class that the caller's use has to ask for."""
    table = getattr(import_module("numpy" if kind == "ndarray" else "pandas"), kind)
    shown = habits({path[0]: table for path, _, _ in uses}, uses).get(table, set())
    is_wanted = Habit.TYPED in shown and Habit.PLAIN not in shown
    return _array(table, value) if is_wanted and isinstance(value, (list, dict)) else value


def _is_looked_out_for(value: Any, name: str, uses: list[Use]) -> bool:
    """Whether `value` is a blank that the code tests for itself."""
    if value is None and ((name,), "meets", ("=NoneType",)) in uses:
        return True
    return value in (None, "") and ((name,), "truth", "") in uses


def _rebuilt(value: Any, annotation: Any, plain: Collection[type]) -> Any:
    if _is_ready(value, annotation, plain):
        return value
    arrays = [member for member in hints.members(annotation) if member is not type(None)]
    if len(arrays) == 1 and hints.is_array(hints.class_of(arrays[0])):
        return _array(arrays[0], value)
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # looking for them reads every installed package's metadata
    from pydantic import ConfigDict, PydanticUserError, TypeAdapter

    config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")
    try:
        # In a tuple, since a record takes a config only from around it.
        wrapped: Any = tuple.__class_getitem__(_lax(annotation, plain, 0))
        return TypeAdapter(wrapped, config=config).validate_python((value,), by_name=True)[0]
    except PydanticUserError:  # a type that pydantic cannot build is not the caller's fault
        return value


def _needs_nothing(annotation: Any, plain: Collection[type]) -> bool:
    kinds = set(hints.classes_in(annotation))
    whole = {hints.class_of(member) for member in hints.members(annotation)}
    return not whole.isdisjoint({*plain, object}) or not any(map(hints.plain_forms, kinds.difference(plain)))


def _is_ready(value: Any, annotation: Any, plain: Collection[type]) -> bool:
    """Whether `value` can stay as it is, which spares the call the import of pydantic."""

    def fits(member: Any) -> bool:
        kind, parts = hints.class_of(member), [part for part in get_args(member) if part is not ...]
        if hints.is_typed_dict(kind) or not issubclass(type(value), kind):
            return False
        if all(_needs_nothing(part, plain) for part in parts):
            return True
        is_of_one = len(parts) == 1 and all(map(_is_class, hints.members(parts[0])))
        return is_of_one and all(isinstance(item, tuple(hints.members(parts[0]))) for item in value)

    return _needs_nothing(annotation, plain) or any(map(fits, hints.members(annotation)))


def _is_class(member: Any) -> bool:
    return hints.class_of(member) is member and not hints.is_typed_dict(member)


def _lax(annotation: Any, plain: Collection[type], depth: int) -> Any:
    """`annotation` for pydantic, with `Any` wherever a value needs no rebuilding, and so is not checked."""
    if depth > _DEEPEST or _needs_nothing(annotation, plain):
        return Any
    return reduce(
        operator.or_, [_lax_member(member, plain, depth + 1) for member in hints.members(annotation)]
    )


def _lax_member(member: Any, plain: Collection[type], depth: int) -> Any:
    from pydantic import BeforeValidator, PlainValidator, with_config
    from typing_extensions import TypedDict

    kind = hints.class_of(member)
    parts = tuple(part if part is ... else _lax(part, plain, depth) for part in get_args(member))
    if hints.is_array(kind):
        return Annotated[Any, PlainValidator(partial(_array, member))]
    if hints.is_record(kind):
        return Annotated[member, BeforeValidator(partial(_with_arrays, kind))]
    if hints.is_typed_dict(kind):
        fields = {name: _lax(field, plain, depth) for name, field in hints.fields_of(kind).items()}
        return with_config(extra="allow")(TypedDict(kind.__name__, fields, total=False))  # type: ignore[operator]
    if hints.is_a(kind, "pandas", "Timestamp"):
        return Annotated[Any, PlainValidator(kind)]
    if kind in (int, float):
        return int | float
    if not parts or not issubclass(kind, Iterable):
        return member
    if kind is tuple:  # `tuple[float]` is commonly meant as any number of them
        return tuple.__class_getitem__((*parts, ...) if len(parts) == 1 else parts)
    if kind.__module__ == "collections.abc":  # pydantic would check an Iterable only as it is read
        kind = dict if issubclass(kind, Mapping) else list
    return kind[parts]  # type: ignore[index]


def _with_arrays(kind: type, value: Any) -> Any:
    """A record's data, less what it computes itself, and with the fields that pydantic cannot build."""
    if not isinstance(value, dict):
        return value
    fields, declared = hints.fields_of(kind), getattr(kind, "__dataclass_fields__", {})
    return {
        name: _rebuilt(item, fields[name], ()) if _holds_arrays(fields.get(name), kind) else item
        for name, item in value.items()
        if name not in declared or declared[name].init
    }


def _holds_arrays(annotation: Any, *inside: type) -> bool:
    return any(
        hints.is_array(kind)
        or (
            hints.is_record(kind)
            and any(_holds_arrays(x, kind, *inside) for x in hints.fields_of(kind).values())
        )
        for kind in hints.classes_in(annotation)
        if kind not in inside
    )


def _array(member: Any, value: Any) -> Any:
    kind = hints.class_of(member)
    if not isinstance(value, (list, tuple, range, dict, int, float)) or (
        isinstance(value, dict if kind.__name__ == "ndarray" else (int, float))
    ):
        raise ValueError(f"Input should be a list, for a {kind.__name__}, not {type(value).__name__}")
    try:
        if hints.is_a(kind, "pandas", "DataFrame"):
            return dataframes.to_frame(value)
        if hints.is_a(kind, "pandas", "Series"):
            return dataframes.to_series(value)
        numpy = import_module("numpy")
        named = [item for item in hints.classes_in(member) if item in numpy.sctypeDict.values()]
        return numpy.array(value, dtype=named[0] if named else None)
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None


def _objection(name: str, error: ValueError) -> str:
    if not hasattr(error, "errors"):
        return f"{name}: {error}".rstrip(".")
    return "; ".join(
        f"{'.'.join([name, *(str(step) for step in item['loc'][1:] if '[' not in str(step))])}: {item['msg']}"
        for item in error.errors()[:3]
    )

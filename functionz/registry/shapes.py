"""Records and logged calls as the dicts that BabyAGI's API gives."""

from __future__ import annotations

from datetime import date, datetime, time
from functools import lru_cache
from typing import Any

from functionz.core.errors import InputError, NotAdmitted, NotFound
from functionz.core.events import END, ERROR, START
from functionz.core.records import BodyKind, Record
from functionz.registry.ports import Stores
from functionz.storage.runs import LoggedCall

Moment = datetime | date | str | None

_LOG_TYPES = {START: "started", END: "success", ERROR: "error"}


def function_named(host: Stores, name: str) -> dict[str, Any] | None:
    record = host.registry.find(name)
    return None if record is None else function_shape(record)


def all_functions(host: Stores) -> list[dict[str, Any]]:
    return [function_shape(record) for record in host.registry.all()]


def versions_of(host: Stores, name: str) -> list[dict[str, Any]]:
    try:
        return [version_shape(record) for record in host.registry.versions(name)]
    except NotFound:
        return []


def logs_of(host: Stores, name: str | None, start: Moment, end: Moment) -> list[dict[str, Any]]:
    if name and host.registry.store.get(name) is None and (record := host.registry.find(name)):
        name = record.ref
    host.log.drain()
    calls = host.runs.calls(name or None, since=_moment(start), until=_moment(end, time.max))
    return [log_shape(call) for call in reversed(calls) if not call.event.get("trial")]


def displayed(host: Stores, *, masked: bool = False) -> str:
    texts = {record.ref: _displayed(record) for record in host.registry.all(builtin=False)}
    return "\n\n".join(host.masker(ref)(text) if masked else text for ref, text in texts.items())


def masked(host: Stores, shape: dict[str, Any]) -> dict[str, Any]:
    """A function's or a call's shape, without the secrets of the record that it names."""
    key = "function_name" if "function_name" in shape else "name"
    return {**host.masker(shape[key])(shape), key: shape[key]}


def function_shape(record: Record) -> dict[str, Any]:
    imports = [item.name for item in record.definition.imports]
    return {"name": record.name, **_common(record), "imports": imports}


def version_shape(record: Record) -> dict[str, Any]:
    return {**_common(record), "is_active": record.active}


def log_shape(call: LoggedCall) -> dict[str, Any]:
    """Beyond BabyAGI's keys, `version` says which version ran and `run_id` in which run."""
    event = call.event
    seconds, failure = event.get("seconds", 0), f"Execution failed. Error: {event.get('error')}"
    return {
        "id": call.id,
        "function_name": event.name,
        "message": {START: "Execution started.", END: "Execution successful."}.get(event.kind, failure),
        "timestamp": datetime.fromtimestamp(event.time - seconds).isoformat(),  # local time, as BabyAGI's is
        "params": event.get("input"),
        "output": event.get("result"),
        "time_spent": seconds,
        "parent_log_id": call.parent_id,
        "triggered_by_log_id": call.parent_id if event.get("triggered_by") else None,
        "log_type": _LOG_TYPES[event.kind],
        "version": event.get("version"),
        "run_id": event.run_id,
    }


def _common(record: Record) -> dict[str, Any]:
    inputs, outputs = _types(record)
    return {
        "version": record.version,
        "code": record.definition.body,
        "metadata": {**record.stated_metadata, "description": record.description},
        "dependencies": list(record.definition.dependencies),
        "created_date": record.created.replace(tzinfo=None).isoformat() if record.created else None,
        "input_parameters": [{"name": name, "type": kind} for name, kind in inputs.items()],
        "output_parameters": [{"name": name, "type": kind} for name, kind in outputs.items()],
        "triggers": list(record.triggers),
    }


def _types(record: Record) -> tuple[dict[str, str], dict[str, str]]:
    if record.kind is BodyKind.CODE and (written := _written(record.name, record.definition.body)):
        return written
    names = {
        "string": "str",
        "integer": "int",
        "number": "float",
        "boolean": "bool",
        "array": "list",
        "object": "dict",
    }
    properties = record.definition.parameters.get("properties", {})
    return {name: names.get(str(item.get("type")), "Any") for name, item in properties.items()}, {
        "output": "Any"
    }


@lru_cache(maxsize=2048)
def _written(name: str, code: str) -> tuple[dict[str, str], dict[str, str]] | None:
    from functionz.core.source.analysis import written_types

    try:
        return written_types(name, code)
    except NotAdmitted:
        return None


def _displayed(record: Record) -> str:
    facts = {
        "Version": record.version,
        "Description": record.description,
        "Dependencies": ", ".join(record.definition.dependencies),
        "Triggers": ", ".join(record.triggers),
    }
    lines = [f"  {label}: {fact}" for label, fact in facts.items() if fact]
    return "\n".join([f"Function: {record.name}", *lines, record.definition.body.rstrip()])


def _moment(given: Moment, time_of_day: time = time.min) -> float | None:
    if not given:
        return None
    try:
        if isinstance(given, str):
            given = date.fromisoformat(given) if len(given) <= 10 else datetime.fromisoformat(given)
        return (given if isinstance(given, datetime) else datetime.combine(given, time_of_day)).timestamp()
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{given!r} is not a date.", hint="Write it as 2026-01-31 or 2026-01-31T09:30."
        ) from error

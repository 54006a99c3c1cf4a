"""Values as tagged JSON: the one form in which they cross into a sandbox, a journal or a log.

What JSON has is written as it is. Anything else is `{"$": tag, "v": payload}`. Decoding builds only the
types in `_DECODERS`, so it is safe on bytes from untrusted code. This module is loaded in the sandbox
too: it imports the standard library only.
"""

from __future__ import annotations

import binascii
import datetime as dt
import json
import math
import sys
from collections import Counter, deque
from collections.abc import Callable, Mapping, MappingView, Set
from decimal import Decimal
from enum import Enum
from typing import Any

from functionz import limits
from functionz.errors import InputError, TooLarge

_SAFE_INTEGER = 2**53
_SAME_HASH = 256
_FEW = 16
_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def dumps(value: Any, *, lenient: bool = False) -> str:
    """Tagged JSON text, in ASCII. With `lenient`, as for a log, what cannot cross becomes its `repr`."""
    text = _compact(encode(value, lenient=lenient))
    if len(text) > limits.VALUE_BYTES and lenient:
        return json.dumps(f"<a value of {len(text):,} bytes>")
    limits.check("The value", len(text), limits.VALUE_BYTES, "bytes")
    return text


def loads(text: str | bytes) -> Any:
    limits.check("The value", len(text), limits.VALUE_BYTES, "bytes")
    try:
        data = json.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise InputError(f"The value is not valid JSON: {error}.") from error
    return decode(data)


def encode(value: Any, *, lenient: bool = False) -> Any:
    """`value` as data that `json.dumps` accepts and `decode` restores."""
    try:
        return _encode(value, 0, lenient)
    except TooLarge:
        if not lenient:
            raise
        return f"<a {type(value).__name__} nested too deeply to record>"


def decode(data: Any) -> Any:
    try:
        return _decode(data, 0)
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        raise InputError(f"The tagged value is malformed: {error!r}.") from error


def plain(value: Any) -> Any:
    """`value` as ordinary JSON data, for people, models and other programs. Tuples and sets become lists."""
    return _untag(encode(value, lenient=True))


def as_text(value: Any) -> str:
    """How a model or a terminal sees a value: text as it is, anything else as JSON."""
    simple = plain(value)
    return simple if isinstance(simple, str) else json.dumps(simple, ensure_ascii=False)


def _too_deep() -> TooLarge:
    return TooLarge(f"The value is nested more than {limits.NESTING} levels deep, or contains itself.")


def _tag(tag: str, payload: Any) -> dict[str, Any]:
    return {"$": tag, "v": payload}


def _encode(value: Any, depth: int, lenient: bool) -> Any:
    kind = type(value)
    if value is None or kind is str or kind is bool:
        return value
    if kind is int:  # hexadecimal has no digit limit and converts in linear time
        return value if -_SAFE_INTEGER <= value <= _SAFE_INTEGER else _tag("int", hex(value))
    if kind is float:
        return value if math.isfinite(value) else _tag("float", repr(value))
    if depth > limits.NESTING:
        raise _too_deep()
    depth += 1
    if kind is list and len(value) > _FEW and _is_json_column(value):
        return value.copy()
    if kind is not dict and isinstance(value, (list, deque, MappingView)):
        return [_encode(item, depth, lenient) for item in value]  # type: ignore[union-attr]
    if isinstance(value, (dict, Mapping)):
        if "$" not in value and all(type(key) is str for key in value):
            return {key: _encode(item, depth, lenient) for key, item in value.items()}
        return _tag("dict", [[_encode(part, depth, lenient) for part in pair] for pair in value.items()])
    if isinstance(value, tuple):
        return _tag("tuple", [_encode(item, depth, lenient) for item in value])
    if isinstance(value, Set):  # sorted, so that equal sets are equal text
        items = sorted((_encode(item, depth, lenient) for item in value), key=_order)
        return _tag("frozenset" if isinstance(value, frozenset) else "set", items)
    if (scalar := _encode_scalar(value)) is not None:
        return scalar
    if (simpler := _simplify(value)) is not value:
        return _encode(simpler, depth, lenient)
    if lenient:
        return _safe_repr(value)
    raise InputError(
        f"A value of type {kind.__name__} cannot be passed or stored.",
        hint="Use numbers, text, bytes, dates, or lists, tuples, sets and dicts of them.",
    )


def _is_json_column(items: list[Any]) -> bool:
    """Whether JSON has all of these as they are. Every loop here runs in C."""
    kinds = set(map(type, items))
    if kinds <= {int, float}:
        return all(map(float(_SAFE_INTEGER).__ge__, map(abs, items)))  # which NaN fails too
    return kinds <= {str, bool, type(None)}


def _is_flat(items: list[Any]) -> bool:
    return len(items) > _FEW and {list, dict}.isdisjoint(map(type, items))


def _order(item: Any) -> tuple[float, str]:
    return (item, "") if isinstance(item, (int, float)) else (math.inf, repr(item))


def _encode_scalar(value: Any) -> dict[str, Any] | None:
    if isinstance(value, (bytes, bytearray)):
        tag = "bytes" if isinstance(value, bytes) else "bytearray"
        return _tag(tag, binascii.b2a_base64(value, newline=False).decode())
    if isinstance(value, (dt.datetime, dt.time)):
        tag = "time" if isinstance(value, dt.time) else "datetime"
        return _tag(tag, [value.isoformat(), getattr(value.tzinfo, "key", None), value.fold])
    if isinstance(value, dt.date):
        return _tag("date", value.isoformat())
    if isinstance(value, dt.timedelta):
        return _tag("timedelta", [value.days, value.seconds, value.microseconds])
    if isinstance(value, Decimal):
        return _tag("decimal", str(value))
    if isinstance(value, complex):
        return _tag("complex", [repr(float(value.real)), repr(float(value.imag))])
    if isinstance(value, range):
        return _tag("range", [hex(value.start), hex(value.stop), hex(value.step)])
    if _is(value, "fractions", "Fraction"):
        return _tag("fraction", [hex(value.numerator), hex(value.denominator)])
    if _is(value, "uuid", "UUID"):
        return _tag("uuid", str(value))
    if _is(value, "pathlib", "PurePath"):
        return _tag("path", str(value))
    return None


def _is(value: Any, module: str, name: str) -> bool:
    """`isinstance` without the import: no value can be of a class whose module is not loaded."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def _simplify(value: Any) -> Any:
    """The data that a richer object stands for, or the object itself."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    for base in (int, float):
        if isinstance(value, base):
            return base(value)
    if isinstance(value, type):
        return value
    if hasattr(value, "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    if _is(value, "pydantic", "BaseModel"):
        return value.model_dump()
    if _is(value, "numpy", "ndarray") or _is(value, "numpy", "generic"):
        return value.tolist()
    return value


def _safe_repr(value: Any) -> str:
    try:
        return repr(value)[:1000]
    except Exception:
        return f"<{type(value).__name__}>"


def _decode(data: Any, depth: int) -> Any:
    kind = type(data)
    if kind is not list and kind is not dict:
        return data
    if kind is dict and "$" in data and data["$"] in _DECODERS:
        return _DECODERS[data["$"]](data["v"])
    if depth > limits.NESTING:
        raise _too_deep()
    depth += 1
    if kind is list:
        return data.copy() if _is_flat(data) else [_decode(item, depth) for item in data]
    if "$" not in data:
        return {key: _decode(item, depth) for key, item in data.items()}
    if data["$"] == "dict":
        keys = _hashable([_decode(key, depth) for key, _ in data["v"]])
        return dict(zip(keys, (_decode(item, depth) for _, item in data["v"]), strict=True))
    items = [_decode(item, depth) for item in data["v"]]
    return _COLLECTIONS[data["$"]](items if data["$"] == "tuple" else _hashable(items))


def _hashable(keys: list[Any]) -> list[Any]:
    """Numbers can be chosen to share one hash, and a set of those takes quadratic time to build."""
    if len(keys) > _SAME_HASH and max(Counter(map(hash, keys)).values()) > _SAME_HASH:
        raise TooLarge(f"The value has more than {_SAME_HASH} keys with one hash.")
    return keys


def _moment(kind: type[dt.datetime | dt.time], payload: list[Any]) -> dt.datetime | dt.time:
    text, zone, fold = payload
    moment = kind.fromisoformat(text).replace(fold=fold)
    if zone is None:
        return moment
    import zoneinfo

    try:
        return moment.replace(tzinfo=zoneinfo.ZoneInfo(zone))
    except zoneinfo.ZoneInfoNotFoundError:  # the offset alone still names the same instant
        return moment


def _fraction(payload: list[str]) -> Any:
    from fractions import Fraction

    numerator, denominator = payload
    # Reducing a fraction takes quadratic time.
    limits.check("The fraction", len(numerator) + len(denominator), 100_000, "digits")
    return Fraction(int(numerator, 16), int(denominator, 16))


def _uuid(text: str) -> Any:
    from uuid import UUID

    return UUID(text)


def _path(text: str) -> Any:
    from pathlib import Path

    return Path(text)


_COLLECTIONS: dict[str, Callable[[list[Any]], Any]] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "int": lambda text: int(text, 16),
    "float": float,
    "bytes": binascii.a2b_base64,
    "bytearray": lambda text: bytearray(binascii.a2b_base64(text)),
    "datetime": lambda parts: _moment(dt.datetime, parts),
    "date": dt.date.fromisoformat,
    "time": lambda parts: _moment(dt.time, parts),
    "timedelta": lambda parts: dt.timedelta(*parts),
    "decimal": Decimal,
    "complex": lambda parts: complex(*map(float, parts)),
    "range": lambda parts: range(*(int(part, 16) for part in parts)),
    "fraction": _fraction,
    "uuid": _uuid,
    "path": _path,
}


def _untag(data: Any) -> Any:
    if isinstance(data, list):
        return data if _is_flat(data) else [_untag(item) for item in data]
    if not isinstance(data, dict):
        return data
    if "$" not in data:
        return {key: _untag(item) for key, item in data.items()}
    tag, payload = data["$"], data["v"]
    if tag in _COLLECTIONS:
        return _untag(payload)
    if tag == "dict":
        return {as_text(_untag(key)): _untag(item) for key, item in payload}
    if tag == "int":  # Python refuses to print more than 4,300 digits of an int
        number = int(payload, 16)
        return number if len(payload) < 3500 else str(Decimal(number)) if len(payload) < 200_000 else payload
    if tag in ("datetime", "time"):
        return payload[0]
    return payload if isinstance(payload, str) else str(decode(data))

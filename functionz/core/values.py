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
from collections.abc import Callable, Iterable, Mapping, MappingView, Set
from decimal import Decimal
from enum import Enum
from itertools import chain
from typing import Any

from functionz.core import dataframes, limits
from functionz.core.errors import InputError, TooLarge

_SAFE_INTEGER = 2**53
_SAME_HASH = 256
_FEW = 16
_LARGE = 1000
_BULK_CELLS = 5_000_000  # each takes two pointers while a table is looked over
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
        return _Encoder(lenient).encode(value, 0)
    except TooLarge:
        if not lenient:
            raise
        return f"<a {type(value).__name__} too large or too deep to record>"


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


class _Encoder:
    """Counts the least text that a value needs, since one that repeats its parts is small only in memory."""

    def __init__(self, lenient: bool) -> None:
        self._lenient = lenient
        self._size = 0
        self._large: dict[tuple[int, int], tuple[Any, int, Any]] = {}
        """By id and depth: the data, its size, and the value, so that its id stays taken."""

    def encode(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str:
            self._size += len(value)
            return value
        if value is None or kind is bool:
            return value
        if kind is int and -_SAFE_INTEGER <= value <= _SAFE_INTEGER:
            return value
        if kind is int:  # hexadecimal has no digit limit and converts in linear time
            self._grow(value.bit_length() // 4)
            return _tag("int", hex(value))
        if kind is float:
            return value if math.isfinite(value) else _tag("float", repr(value))
        if kind is dt.date:  # a table may have a column of them
            self._size += 10
            return _tag("date", value.isoformat())
        if depth > limits.NESTING:
            raise _too_deep()
        if self._large and (known := self._large.get((id(value), depth))):
            self._grow(known[1])
            return known[0]
        before = self._size
        data = self._composite(value, depth + 1)
        self._grow(2)
        if (size := self._size - before) > _LARGE:
            self._large[id(value), depth] = (data, size, value)
        return data

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > limits.VALUE_BYTES:
            limits.check("The value", self._size, limits.VALUE_BYTES, "bytes or more")

    def _composite(self, value: Any, depth: int) -> Any:
        kind, encode = type(value), self.encode
        if kind is list and len(value) > _FEW and (copy := self._in_bulk(value, depth)):
            return copy
        if kind is dataframes.NoRows and not value:
            return _tag("no rows", encode(value.columns, depth))
        if kind is not dict and isinstance(value, (list, deque, MappingView)):
            self._size += len(value)
            return [encode(item, depth) for item in value]  # type: ignore[union-attr]
        if isinstance(value, (dict, Mapping)):
            if "$" not in value and all(type(key) is str for key in value):
                self._size += sum(map(len, value))
                return {key: encode(item, depth) for key, item in value.items()}
            self._size += len(value)
            return _tag("dict", [[encode(part, depth) for part in pair] for pair in value.items()])
        if isinstance(value, tuple):
            self._size += len(value)
            return _tag("tuple", [encode(item, depth) for item in value])
        if isinstance(value, Set):  # sorted, so that equal sets are equal text
            self._size += len(value)
            items = sorted((encode(item, depth) for item in value), key=_order)
            return _tag("frozenset" if isinstance(value, frozenset) else "set", items)
        if str(kind.__module__).startswith("pandas") and (data := dataframes.from_pandas(value)) is not value:
            return encode(data, depth - 1)  # before dates, since NaT passes for one
        if (scalar := _encode_scalar(value)) is not None:
            self._size += len(scalar["v"])
            return scalar
        if (simpler := _simplify(value)) is not value:
            return encode(simpler, depth)
        if self._lenient:
            return _safe_repr(value)
        raise InputError(
            f"A value of type {kind.__name__} cannot be passed or stored.",
            hint="Use numbers, text, bytes, dates, or lists, tuples, sets and dicts of them.",
        )

    def _in_bulk(self, items: list[Any], depth: int) -> list[Any] | None:
        """A copy of a column or a table that JSON has as it is. This makes no call for each item."""
        kinds = set(map(type, items))
        if kinds == {dict} and depth <= limits.NESTING and sum(map(len, items)) <= _BULK_CELLS:
            keys = list(chain.from_iterable(items))
            if "$" in keys or not set(map(type, keys)) <= {str}:
                return None
            cells = list(chain.from_iterable(map(dict.values, items)))
            if (size := _size_as_json(cells, set(map(type, cells)))) is None:
                return None
            self._grow(size + len(items) + sum(map(len, keys)))
            return list(map(dict.copy, items))
        if (size := _size_as_json(items, kinds)) is None:
            return None
        self._grow(size)
        return items.copy()


def _size_as_json(items: list[Any], kinds: set[type]) -> int | None:
    """The least text that scalars of these `kinds` need, or `None` unless JSON has them all as they are."""

    def only(*wanted: type) -> Iterable[Any]:
        if kinds.isdisjoint(wanted):
            return ()
        return items if kinds <= set(wanted) else [item for item in items if type(item) in wanted]

    if not kinds <= {int, float, str, bool, type(None)}:
        return None
    if not all(map(float(_SAFE_INTEGER).__ge__, map(abs, only(int, float)))):  # which NaN fails too
        return None
    return 2 * len(items) + sum(map(len, only(str)))


def _is_flat(items: list[Any], *, or_rows: bool = True) -> bool:
    """Whether a long list holds no tag: it is all scalars, or all rows of them."""
    if len(items) <= _FEW:
        return False
    kinds = set(map(type, items))
    if or_rows and kinds == {dict} and "$" not in chain.from_iterable(items):
        kinds = set(map(type, chain.from_iterable(map(dict.values, items))))
    return kinds.isdisjoint((list, dict))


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
    if isinstance(value, type):  # as in `ask_each(..., returns=bool)`
        return value.__name__ if value in (bool, int, float, str) else value
    if hasattr(value, "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    if _is(value, "pydantic", "BaseModel"):
        return value.model_dump()
    if _is(value, "numpy", "ndarray") or _is(value, "numpy", "generic"):
        return dataframes.from_numpy(value)
    if _is(value, "pandas", "DataFrame") or _is(value, "pandas", "Series"):  # a subclass
        return dataframes.from_pandas(value)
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
        flat = _is_flat(data, or_rows=depth <= limits.NESTING)
        return data.copy() if flat else [_decode(item, depth) for item in data]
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
    "no rows": lambda columns: dataframes.NoRows(map(str, columns)),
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
    if tag == "no rows":
        return []
    if tag == "dict":
        return {as_text(_untag(key)): _untag(item) for key, item in payload}
    if tag == "int":  # Python refuses to print more than 4,300 digits of an int
        number = int(payload, 16)
        return number if len(payload) < 3500 else str(Decimal(number)) if len(payload) < 200_000 else payload
    if tag in ("datetime", "time"):
        return payload[0]
    return payload if isinstance(payload, str) else str(decode(data))


def without_float_noise(value: Any) -> Any:
    """For people: 10.4, not 10.399999999999999. JSON and Python get the value as it is."""
    if isinstance(value, dict):
        return {key: without_float_noise(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(without_float_noise, value))
    return float(f"{value:.15g}") if isinstance(value, float) and not value.is_integer() else value

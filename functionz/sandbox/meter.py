"""The guards of one evaluation of an expression: what it may call, and how much that may cost."""

from __future__ import annotations

import builtins
import operator
import time
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, ValuesView
from typing import Any

from functionz.core.errors import SandboxViolation

FUNCTIONS: dict[str, Any] = {name: getattr(builtins, name) for name in [
    "abs", "all", "any", "bool", "dict", "enumerate", "float", "int", "isinstance", "len", "list", "max",
    "min", "range", "repr", "reversed", "round", "set", "sorted", "str", "sum", "tuple", "zip",
]}  # fmt: skip
# None changes its owner, and none takes a width.
METHODS = frozenset([
    "capitalize", "casefold", "count", "endswith", "find", "get", "index", "is_integer", "isalnum",
    "isalpha", "isascii", "isdecimal", "isdigit", "isdisjoint", "islower", "isnumeric", "isoformat",
    "isspace", "issubset", "issuperset", "istitle", "isupper", "items", "join", "keys", "lower", "lstrip",
    "partition", "removeprefix", "removesuffix", "replace", "rfind", "rpartition", "rsplit", "rstrip",
    "split", "splitlines", "startswith", "strip", "title", "upper", "values", "weekday",
])  # fmt: skip
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "Pow": operator.pow,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
}

_SECONDS = 0.5
_SIZE = 1_000_000
_INTEGER_BITS = 10_000
_QUADRATIC = ("strip", "lstrip", "rstrip", "rfind", "rsplit", "rpartition", "startswith", "endswith")
_COLLECTIONS = (list, tuple, set, frozenset, KeysView, ValuesView, ItemsView)
_SEQUENCES = (str, bytes, bytearray, list, tuple)


class Meter:
    """No value may be far larger than the input, and the whole may take half a second of processor time."""

    def __init__(self, label: str, given: dict[str, Any]) -> None:
        self._label = label
        self._size = _SIZE + 4 * _weight(given, float("inf"))
        self._left = 20 * self._size
        self._deadline = time.thread_time() + _SECONDS

    def guards(self) -> dict[str, Any]:
        """The names that `restricted.restrict_expression` makes an expression call."""
        return {
            "_getattr_": self._attribute,
            "_getitem_": lambda owner, key: self._made(owner[key]) if type(key) is slice else owner[key],
            "_getiter_": self._each,
            "_operate_": self._operate,
            "_call_": self._call,
            "_made_": self._made,
        }

    def finished(self, result: Any) -> Any:
        return self._made(list(self._each(result))) if isinstance(result, Iterator) else result

    def _made(self, value: Any) -> Any:
        weight = _weight(value, self._size)
        self._left -= weight
        self._afford(weight)
        return value

    def _afford(self, size: float = 0) -> None:
        if size > self._size or self._left < 0:
            raise self._stopped("makes a value that is too large")
        if time.thread_time() > self._deadline:
            raise self._stopped("takes too long")

    def _stopped(self, why: str) -> SandboxViolation:
        return SandboxViolation(f"{self._label} {why}.", hint="Move heavy work into a stored function.")

    def _each(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._afford()
            yield item

    def _attribute(self, owner: Any, name: str) -> Any:
        if name in METHODS and hasattr(owner, name) and not isinstance(owner, type):
            return lambda *args, **kwargs: self._method(owner, name, args, kwargs)
        if isinstance(owner, dict) and name in owner:  # a dataclass or a model arrives as a dict
            return owner[name]
        if name in ("year", "month", "day", "hour", "minute", "days"):
            return getattr(owner, name)
        raise AttributeError(f"a {type(owner).__name__} has no {name!r} that an expression may use")

    def _method(self, owner: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not isinstance(owner, (*_SEQUENCES, *_COLLECTIONS, dict)):  # a Path's `replace` renames a file
            if args or kwargs:
                raise TypeError(f"{name} may not be given arguments here")
        elif name == "join" and args:
            args = (self._made(list(self._each(args[0]))), *args[1:])
            self._afford(len(owner) * len(args[0]))
        elif name == "replace" and len(args) > 1 and isinstance(owner, _SEQUENCES):
            self._afford(owner.count(args[0]) * len(args[1]))
        elif name in _QUADRATIC:
            self._afford(len(owner) * _weight((args, kwargs), self._size) // 200)
        elif name.startswith("is") and args:
            args = (self._each(args[0]), *args[1:])
        return getattr(owner, name)(*args, **kwargs)

    def _call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if callable(key := kwargs.get("key")):
            kwargs["key"] = lambda item: self._call(key, item)
        if function is round and any(abs(digits or 0) > 1000 for digits in (*args[1:], *kwargs.values())):
            raise self._stopped("rounds to too many digits")
        if function is sum and any(isinstance(start, _SEQUENCES) for start in (*args[1:], *kwargs.values())):
            raise TypeError("sum adds numbers only")
        if function is str and len(args) + len(kwargs) > 1:
            raise TypeError("str takes one argument here")
        args = tuple(map(self._made, item) if isinstance(item, Iterator) else item for item in args)
        if args and function in (set, dict) and not isinstance(args[0], dict):  # colliding keys are slow
            args = (self._each(args[0]), *args[1:])
        result = function(*args, **kwargs)
        return self._made(list(result) if function in (zip, enumerate, reversed) else result)

    def _operate(self, name: str, left: Any, right: Any) -> Any:
        if name == "Mod" and isinstance(left, _SEQUENCES):
            raise TypeError("% does not format text here")
        if name == "Mult":
            for items, times in ((left, right), (right, left)):
                if isinstance(items, _SEQUENCES) and isinstance(times, int):
                    self._afford(_weight(items, self._size) * times)
        if name == "Pow" and not (isinstance(left, (int, float)) and isinstance(right, (int, float))):
            raise TypeError("** takes plain numbers here")
        if isinstance(left, int) and isinstance(right, int):
            bits = max(left.bit_length(), right.bit_length())
            if (bits if name != "Pow" else (left.bit_length() - 1) * right) > _INTEGER_BITS:
                raise self._stopped("makes a number that is too large")
        return self._made(OPERATORS[name](left, right))


def _weight(value: Any, limit: float) -> int:
    """About how much there is to compare or print. A part that is shared counts each time it appears."""
    total, waiting = 0, [value]
    while waiting and total <= limit:
        item = waiting.pop()
        if isinstance(item, (str, bytes, bytearray)):
            total += len(item)
        elif isinstance(item, range):
            total += 8 * max(0, (item.stop - item.start) // item.step) * (1 + item.stop.bit_length() // 64)
        elif isinstance(item, int):
            total += item.bit_length() // 4
        elif isinstance(item, (dict, *_COLLECTIONS)):
            total += 8 * len(item)
            if total <= limit:
                waiting += [*item, *item.values()] if isinstance(item, dict) else item
    return total + 1

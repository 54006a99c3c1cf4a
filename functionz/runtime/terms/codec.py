"""A term as JSON text, and back.

A node is `{"op": "compose/1", ...}` with its dataclass's fields. A field at its default is left out, so a
field added in a later release changes no stored hash. Loading builds only the classes in `ops.OPS`.
"""

from __future__ import annotations

import inspect
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from importlib import import_module
from typing import Any

from functionz.core import limits, values
from functionz.core.errors import FunctionzError, InputError, did_you_mean
from functionz.core.term import Term
from functionz.runtime.terms.ops import OPS
from functionz.runtime.terms.tree import Shared, too_deep

_OP_OF = {place: op for op, place in OPS.items()}
_SCALARS: dict[str, Any] = {"str": str, "int": int, "float": (int, float), "bool": bool, "None": type(None)}
_VARIABLE = re.compile(r"\$\{\w+\}")
_SURROGATE = re.compile("[\ud800-\udfff]")


class NotData(InputError):
    """A term holds something that cannot be stored, such as a closure. `context["node"]` says where."""


def dump_term(term: Term) -> str:
    """The stored form of `term`: a value a line, and a line of a prompt a line, so that it diffs well."""
    text = json.dumps(_Writer().write(term, (), 0), indent=2, ensure_ascii=False)
    limits.check("The term", len(text), limits.SOURCE_CHARS, "characters")
    return _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def load_term(text: str) -> Term:
    """The term that `dump_term` wrote. Safe on text from anywhere: it runs no code that the text chooses."""
    limits.check("The term", len(text.rstrip()), limits.SOURCE_CHARS, "characters")
    try:
        term = _Reader().read(json.loads(text), 0)
    except RecursionError:
        raise too_deep() from None
    except FunctionzError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The stored term is malformed: {error}.") from error
    if not isinstance(term, Term):
        raise InputError("The text is not a stored term.", hint='One starts like {"op": "compose/1", ...}.')
    return term


class _Writer:
    def __init__(self) -> None:
        self._shared: dict[int, int] = {}
        self._written = 0

    def write(self, value: Any, where: tuple[str, ...], depth: int) -> Any:
        """`where` names the nodes above `value`, and `depth` counts the containers since the last of them."""
        self._written += 1  # a term that uses its parts twice at each level is small only in memory
        limits.check("The term", self._written, limits.SOURCE_CHARS // 10, "parts or more")
        if len(where) > limits.TERM_DEPTH or depth > limits.TERM_DEPTH:
            raise too_deep()
        if op := _OP_OF.get(f"{type(value).__module__}:{type(value).__qualname__}"):
            return self._node(op, value, where)
        if isinstance(value, str) and "\n" in value:
            return {"$": "lines", "v": value.split("\n")}
        if isinstance(value, (list, tuple)):
            items = [self.write(item, where, depth + 1) for item in value]
            return items if isinstance(value, list) else {"$": "tuple", "v": items}
        if isinstance(value, Mapping):
            entries = {key: self.write(item, where, depth + 1) for key, item in value.items()}
            if all(type(key) is str and key not in ("op", "$") for key in entries):
                return entries
            return {
                "$": "dict",
                "v": [[self.write(key, where, depth + 1), item] for key, item in entries.items()],
            }
        if callable(value) or is_dataclass(value):
            raise _not_data(value, where)
        try:
            return values.encode(value)
        except InputError:
            raise _not_data(value, where) from None

    def _node(self, op: str, node: Any, above: tuple[str, ...]) -> dict[str, Any]:
        kind, name = type(node).__name__, getattr(node, "name", "")
        data: dict[str, Any] = {"op": op}
        if hasattr(node, "check_storable"):  # it may hold a secret, which only it can tell
            node.check_storable()
        if isinstance(node, Shared):
            data["#"] = self._shared.setdefault(id(node), len(self._shared) + 1)
        for field in fields(node):
            if not field.init or _is_default(field, value := getattr(node, field.name)):
                continue
            where = (*above, f"{kind}({name!r}).{field.name}" if name else f"{kind}.{field.name}")
            if field.name == "api_key" and not _VARIABLE.fullmatch(str(value)):
                message = f"{where[-1]} is not stored. To keep it, write it as ${{VARIABLE}}."
                warnings.warn(message, stacklevel=1)
                continue
            data[field.name] = self.write(list(value) if _is_tuple(field, value) else value, where, 0)
        return data


class _Reader:
    def __init__(self) -> None:
        self._shared: dict[tuple[str, int], Any] = {}

    def read(self, data: Any, depth: int) -> Any:
        if isinstance(data, list):
            return [self.read(item, depth) for item in data]
        if not isinstance(data, dict):
            return data
        if "op" in data:
            return self._node(data, depth)
        match data.get("$"):
            case None:
                return {key: self.read(item, depth) for key, item in data.items()}
            case "lines":
                return "\n".join(data["v"])
            case "tuple":
                return tuple(self.read(data["v"], depth))
            case "dict":
                return dict(self.read(data["v"], depth))
        return values.decode(data)

    def _node(self, data: dict[str, Any], depth: int) -> Any:
        if depth > limits.TERM_DEPTH:
            raise too_deep()
        op = str(data["op"])
        if op not in OPS:
            hint = f"{did_you_mean(op[:80], OPS)} A newer functionz may have written it."
            raise InputError(f"The stored term has the unknown op {op!r:.80}.", hint=hint.strip(), op=op[:80])
        kind, spread = _class(op)
        known = {field.name: field for field in fields(kind) if field.init}
        given = {}
        for name in data.keys() - {"op", "#"}:
            if name not in known:
                hint = did_you_mean(name[:80], known) or "A newer functionz may have written it."
                raise InputError(f"The op {op} has no field {name!r:.80}.", hint=hint)
            value = self.read(data[name], depth + 1)
            if not _fits(known[name], value):
                raise InputError(f"The {name} of {op} must be {known[name].type}, not {value!r:.80}.")
            given[name] = tuple(value) if _is_tuple(known[name], value) else value
        node = kind(*given.pop(spread, ()), **given)
        return self._shared.setdefault((op, data["#"]), node) if "#" in data else node


@cache
def _class(op: str) -> tuple[Any, str]:
    """An op's class, and the field that its constructor takes as `*args`, if any."""
    module, _, name = OPS[op].partition(":")
    kind = getattr(import_module(module), name)
    parameters = inspect.signature(kind.__init__).parameters.values()
    return kind, next((item.name for item in parameters if item.kind is item.VAR_POSITIONAL), "")


def _is_default(field: Field[Any], value: Any) -> bool:
    default = field.default if field.default_factory is MISSING else field.default_factory()
    return not isinstance(value, Shared) and default is not MISSING and bool(value == default)


def _is_tuple(field: Field[Any], value: Any) -> bool:
    """Whether the field is declared as a sequence, which is stored as a plain list and loaded as a tuple."""
    return isinstance(value, (list, tuple)) and str(field.type).startswith(("tuple", "Sequence"))


def _fits(field: Field[Any], value: Any) -> bool:
    """Whether a field declared as text or a number holds that. Constructors check the richer ones."""
    kinds = [_SCALARS.get(name, object) for name in str(field.type).split(" | ")]
    return isinstance(value, tuple(kinds))


def _not_data(value: Any, where: tuple[str, ...]) -> NotData:
    node = " > ".join(where) or "the root"
    what = f"the function {value.__name__}" if inspect.isroutine(value) else f"a {type(value).__name__}"
    return NotData(
        f"The term cannot be stored: at {node} it holds {what}, which is not data.",
        hint="Use a top-level function as a Tool, an Expression, or the name of a record or a model.",
        node=node,
    )

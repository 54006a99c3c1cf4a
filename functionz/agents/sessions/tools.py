"""Tools written as classes, and their form as terms."""

from __future__ import annotations

import copy
import inspect
import re
import threading
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from functionz.agents.sessions.scope import Session, current_scope, entered
from functionz.core.context import Context
from functionz.core.errors import ConfigError, InvalidArguments, did_you_mean
from functionz.core.messages import Signature
from functionz.core.source.signatures import signature_of
from functionz.core.term import Args, Term
from functionz.runtime import terms


class Tool:
    """Subclass it and write `call`, plain or async. Its annotations are the schema that the model sees.

    Annotated attributes are fields, which the constructor can set: `Search(limit=3)`. A result that is
    not text goes to the model as JSON. A plain `call` runs on a thread; within a run, those that touch
    `self.session` or an `Environment` take turns.
    """

    name: str = ""
    """By default, the class's name in snake case."""
    description: str = ""
    """By default, the docstring of the class or of `call`."""
    pure: bool = False
    """Equal arguments give an equal result and change nothing, so a turn may reuse one."""
    call: Callable[..., Any]

    def __init__(self, **fields: Any) -> None:
        kind = type(self)
        declared = [name for base in kind.__mro__ for name in vars(base).get("__annotations__", ())]
        for name in declared:
            default = getattr(kind, name, None)
            if isinstance(default, (list, dict, set)) and not _shared(kind, name):
                setattr(self, name, copy.copy(default))
        for name, value in fields.items():
            if name not in declared and not hasattr(kind, name):
                raise ConfigError(
                    f"{kind.__name__} has no field {name!r}.", hint=did_you_mean(name, declared)
                )
            setattr(self, name, value)

    @property
    def session(self) -> Session:
        """The session that is calling this tool."""
        scope = current_scope()
        if scope is None or scope.session is None:
            raise ConfigError(f"{type(self).__name__}.session exists only while a session runs the tool.")
        scope.share()
        return scope.session


def _shared(kind: type, name: str) -> bool:
    return any("ClassVar" in str(vars(base).get("__annotations__", {}).get(name)) for base in kind.__mro__)


@dataclass(frozen=True)
class StateLock:
    """In the environment of a run: keeps tools on threads from updating shared objects at the same time."""

    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class BoundTool(Term):
    """A `Tool` as the term that one session's turn calls."""

    tool: Tool
    session: Session
    described: Signature

    @classmethod
    def of(cls, tool: Tool, session: Session) -> BoundTool:
        read = _reading(tool).signature
        described = Signature(
            tool.name or read.name, tool.description or read.description, read.parameters, tool.pure
        )
        return cls(tool, session, described)

    @property
    def label(self) -> str:
        return self.described.name

    def signature(self) -> Signature:
        return self.described

    def accept(self, call: Args) -> Any:
        return call

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "Tool", "input": x.kwargs}

    async def apply(self, x: Any, ctx: Context) -> Any:
        call, arguments = self.tool.call, _reading(self.tool).typed(x.kwargs)
        # A lock of its own for any session that the tool runs, whose tools would wait for ever on this one.
        turns, below = ctx.find(StateLock) or StateLock(), ctx.providing(StateLock())

        def blocking(**_: Any) -> Any:
            with entered(below, self.session, turns.lock):
                return call(**arguments)

        async def waiting(**_: Any) -> Any:
            return await call(**arguments)

        work = waiting if inspect.iscoroutinefunction(call) else blocking
        with entered(below, self.session):
            return await terms.Tool(self.label, work, pure=self.described.pure).apply(x, ctx)


@dataclass(frozen=True)
class _Reading:
    """What a `call` method says of its parameters."""

    signature: Signature
    converters: Mapping[str, Callable[[Any], Any]]

    def typed(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """JSON as the objects that the annotations promise: enums, dates, dataclasses and models."""
        typed = dict(arguments)
        for name in self.converters.keys() & typed.keys():
            try:
                typed[name] = self.converters[name](typed[name])
            except ValueError as error:
                why = " ".join(str(error).partition("For further")[0].split())
                raise InvalidArguments(f"The argument {name} is wrong: {why:.300}") from None
        return typed


_readings: WeakKeyDictionary[type, _Reading] = WeakKeyDictionary()


def _reading(tool: Tool) -> _Reading:
    """Read once a class, since bodies make their tools anew for every request."""
    kind = type(tool)
    if "call" in vars(tool):
        return _read(tool)
    return _readings.get(kind) or _readings.setdefault(kind, _read(tool))


def _read(tool: Tool) -> _Reading:
    kind = type(tool)
    if not callable(getattr(tool, "call", None)):
        raise ConfigError(f"The tool {kind.__name__} has no `call` method.")
    read = signature_of(tool.call, re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower())
    described = replace(read, description=inspect.cleandoc(kind.__doc__ or "") or read.description)
    try:
        hints = typing.get_type_hints(tool.call)
    except (NameError, SyntaxError, TypeError):  # text that names nothing in reach: arguments stay JSON
        hints = {}
    rich = {name: hint for name, hint in hints.items() if name != "return" and not _is_json(hint)}
    return _Reading(described, {name: _converter(hint) for name, hint in rich.items()})


def _is_json(hint: Any) -> bool:
    origin = typing.get_origin(hint)
    if origin is None or origin is typing.Literal:
        return origin is not None or hint in (str, int, float, bool, list, dict, type(None), Any, object)
    return origin not in (tuple, set, frozenset) and all(map(_is_json, typing.get_args(hint)))


def _converter(hint: Any) -> Callable[[Any], Any]:
    from pydantic import PydanticUserError, TypeAdapter

    try:
        return TypeAdapter(hint).validate_python
    except PydanticUserError:  # a class that no JSON could stand for
        return lambda value: value

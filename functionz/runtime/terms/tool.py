"""A Python function as a term."""

from __future__ import annotations

import builtins
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from functionz.core.blocking import call_user
from functionz.core.context import Context
from functionz.core.errors import ConfigError, FunctionError, InvalidArguments
from functionz.core.messages import Schema, Signature
from functionz.core.term import ONE_INPUT, Args, Ref, Term
from functionz.runtime.terms.fields import check_type

TermLike = Term | Callable[..., Any] | str
"""Wherever a term is wanted, a function or the name of a record will do."""


@dataclass(frozen=True)
class Tool(Term):
    """Call a function on the input. It may be async or may block, and it runs in this process.

    A function of one parameter gets the input whole. One of several has a tuple or a mapping spread over
    them. A built-in exception comes out as a `FunctionError` that is still an instance of it.

    Args:
        fn: The function, or a term to offer under this name.
        description: What a model is told. By default, the docstring.
        pure: Equal arguments give an equal result and change nothing, so a call may be cached or repeated.
        parameters: A JSON Schema, in place of the one read from the function.
    """

    name: str
    fn: Callable[..., Any]
    description: str = ""
    pure: bool = False
    parameters: Schema | None = None

    def __post_init__(self) -> None:
        check_type(self, "name", str, "text")
        if not callable(self.fn):
            raise ConfigError(f"The tool {self.name} needs a function, not {self.fn!r:.80}.")

    async def apply(self, x: Any, ctx: Context) -> Any:
        call = self.arguments(x)
        if isinstance(self.fn, Term):
            return await ctx.call(self.fn, self.fn.accept(call))
        request = {"tool": self.name, "args": call.args, "kwargs": call.kwargs}
        return await ctx.effect(lambda: self._run(call), request, repeatable=self.pure)

    def signature(self) -> Signature:
        return self._signature

    def accept(self, call: Args) -> Any:
        return call

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "Tool", "input": x.named(self.outline) if isinstance(x, Args) else x}

    @cached_property
    def outline(self) -> Schema:
        """Its parameters' names: all that a call needs, and far cheaper than their schema."""
        if self.parameters is not None:
            return self.parameters
        if isinstance(self.fn, Term):
            return self.fn.signature().parameters
        if self._python_signature is None:
            return ONE_INPUT
        every = self._python_signature.parameters.values()
        named = [item for item in every if item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)]
        return {
            "properties": {item.name: {} for item in named},
            "required": [item.name for item in named if item.default is item.empty],
            "additionalProperties": len(named) < len(every),
        }

    @cached_property
    def _signature(self) -> Signature:
        if isinstance(self.fn, Term):
            read = self.fn.signature()
        elif self.parameters is not None or self._python_signature is None:
            read = Signature(self.name, inspect.getdoc(self.fn) or "", ONE_INPUT)
        else:
            from functionz.core.source.signatures import signature_of

            read = signature_of(self.fn)
        return replace(
            read,
            name=self.name,
            description=self.description or read.description,
            parameters=read.parameters if self.parameters is None else self.parameters,
            pure=self.pure or read.pure,
        )

    @cached_property
    def _python_signature(self) -> inspect.Signature | None:
        try:
            return inspect.signature(self.fn)
        except (TypeError, ValueError):  # some built-ins, such as `int`, do not tell
            return None

    def arguments(self, x: Any) -> Args:
        """How the function takes the input `x`."""
        if isinstance(x, Mapping) and len(self.outline.get("properties", ())) == 1:
            return Args((x,))
        return Args.of(x, self.outline)

    async def _run(self, call: Args) -> Any:
        call = self._bound(call)
        try:
            return await call_user(self.fn, *call.args, **call.kwargs)
        except Exception as error:
            kind = type(error)
            ours = FunctionError.raised(self.name, kind.__name__, str(error))
            if getattr(builtins, kind.__name__, None) is kind and isinstance(ours, kind):
                raise ours from error
            raise

    def _bound(self, call: Args) -> Args:
        """`call` as the function can take it: a model names even positional-only arguments."""
        if self._python_signature is None:
            return Args((call.kwargs["input"],)) if set(call.kwargs) == {"input"} else call
        args, kwargs = list(call.args), dict(call.kwargs)
        for item in list(self._python_signature.parameters.values())[len(args) :]:
            if item.kind is not item.POSITIONAL_ONLY or item.name not in kwargs:
                break
            args.append(kwargs.pop(item.name))
        try:
            self._python_signature.bind(*args, **kwargs)
        except TypeError as error:
            raise InvalidArguments(f"{self.name} cannot take these arguments: {error}.") from None
        return Args(tuple(args), kwargs)


def as_term(given: TermLike) -> Term:
    """A term as it is, a function as a `Tool`, and a name as a reference to that record."""
    if isinstance(given, Term):
        return given
    if isinstance(given, str) and given:
        return Ref(given)
    if isinstance(given, type) and issubclass(given, Term):
        raise ConfigError(f"{given.__name__} is a class, not a term.", hint=f"Write {given.__name__}(...).")
    if callable(given):
        return Tool(getattr(given, "__name__", type(given).__name__).strip("<>"), given)
    raise ConfigError(f"{given!r:.80} is not a term.", hint="Give a term, a function or a record's name.")


def as_optional_term(given: TermLike | None) -> Term | None:
    return None if given is None else as_term(given)

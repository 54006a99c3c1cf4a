"""Functions that run in the host. A record holds only the key; the code is the host program's."""

from __future__ import annotations

import datetime
import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from functionz.core.blocking import call_user
from functionz.core.context import Context
from functionz.core.errors import InvalidArguments
from functionz.core.masking import MASK
from functionz.core.messages import Signature
from functionz.core.schemas import conform, types_of
from functionz.core.term import Args

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": (str, datetime.date),
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": (list, tuple, set),
    "object": Mapping,
    "null": type(None),
}


@dataclass(frozen=True)
class Native:
    """See `native`."""

    function: Callable[..., Any]
    guarded: bool = True
    pure: bool = False
    repeatable: bool = False
    hidden: tuple[str, ...] = ()

    def signature(self, name: str) -> Signature:
        from functionz.core.source.signatures import signature_of

        found = signature_of(partial(self.function, None), name)
        summary = (inspect.getdoc(self.function) or "").split("\n\n")[0]
        return replace(found, description=" ".join(summary.split()), pure=self.pure)

    def shown(self, named: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments as the log may keep them."""
        if not self.hidden:
            return named
        # A secret under a mistyped name is still a secret.
        plain = self._parameters.keys() - self.hidden
        return {key: value if key in plain else MASK for key, value in named.items()}

    def checked(self, name: str, call: Args) -> Args:
        """`call` with slips mended ("3" for 3), or `InvalidArguments`. The host trusts no caller's types."""
        try:
            bound = inspect.signature(self.function).bind(None, *call.args, **call.kwargs)
        except TypeError as error:
            raise InvalidArguments(f"The arguments for {name} are wrong: {error}.", tool=name) from None
        for key in bound.arguments.keys() & self._parameters.keys():
            value, schema = bound.arguments[key], self._parameters[key]
            if types := types_of(schema):
                value = conform(os.fspath(value) if isinstance(value, os.PathLike) else value, schema)
                if not any(isinstance(value, _PYTHON_TYPES[kind]) for kind in types):
                    wanted = f"{key} takes {' or '.join(sorted(types))}, not {type(value).__name__}"
                    raise InvalidArguments(f"The arguments for {name} are wrong: {wanted}.", tool=name)
                bound.arguments[key] = value
        return Args(bound.args[1:], bound.kwargs)

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        return dict(self.signature("").parameters.get("properties", {}))

    async def run(self, name: str, call: Args, ctx: Context) -> Any:
        call = self.checked(name, call)
        if self.guarded and ctx.caller is not None and ctx.caller.kind != "user code":
            await ctx.require(f"call:{name}")
        return await ctx.effect(
            lambda: call_user(self.function, ctx, *call.args, **call.kwargs),
            [name, self.shown(call.named({"properties": self._parameters}))],
            repeatable=self.pure or self.repeatable,
        )


def native(
    *, guarded: bool = True, pure: bool = False, repeatable: bool = False, hidden: tuple[str, ...] = ()
) -> Callable[[Callable[..., Any]], Native]:
    """Declare a host function. It takes the context first, and may be async or may block.

    Args:
        guarded: Generated code and remote callers need the grant `call:NAME`. Turn it off only for a
            function that is harmless, or that calls `ctx.require` itself.
        repeatable: A resumed run may call it again if it was cut off.
        hidden: Parameters whose values are never logged.
    """
    return lambda function: Native(function, guarded, pure, repeatable, hidden)

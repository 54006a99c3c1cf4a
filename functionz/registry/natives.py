"""Functions that run in the host. A record holds only the key; the code is the host program's."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from functionz.core.blocking import call_user
from functionz.core.context import Context
from functionz.core.masking import MASK
from functionz.core.messages import Signature
from functionz.core.term import Args
from functionz.errors import InvalidArguments


@dataclass(frozen=True)
class Native:
    """See `native`."""

    function: Callable[..., Any]
    guarded: bool = True
    pure: bool = False
    repeatable: bool = False
    hidden: tuple[str, ...] = ()

    def signature(self, name: str) -> Signature:
        from functionz.source.signatures import signature_of

        found = signature_of(partial(self.function, None), name)
        summary = (inspect.getdoc(self.function) or "").split("\n\n")[0]
        return replace(found, description=" ".join(summary.split()), pure=self.pure)

    def shown(self, named: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments as the log may keep them."""
        return {key: MASK if key in self.hidden else value for key, value in named.items()}

    async def run(self, name: str, call: Args, ctx: Context) -> Any:
        try:
            inspect.signature(self.function).bind(ctx, *call.args, **call.kwargs)
        except TypeError as error:
            raise InvalidArguments(f"The arguments for {name} are wrong: {error}.", tool=name) from None
        if self.guarded and ctx.caller is not None and ctx.caller.kind != "user code":
            await ctx.require(f"call:{name}")
        return await ctx.effect(
            lambda: call_user(self.function, ctx, *call.args, **call.kwargs),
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

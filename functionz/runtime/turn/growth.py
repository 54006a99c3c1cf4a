"""The two tools by which a turn gains tools: searching the library, and building what it lacks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from functionz.core.context import Context
from functionz.core.messages import Signature
from functionz.core.prompts import prompt
from functionz.core.term import Args, Term


@dataclass(frozen=True)
class _Acquiring(Term):
    acquire: Callable[[str], None]
    parameter: ClassVar[str]

    def accept(self, call: Args) -> Any:
        return next(iter(call.kwargs.values()))

    def signature(self) -> Signature:
        name = self.parameter
        schema = {"type": "object", "properties": {name: {"type": "string"}}, "required": [name]}
        return Signature(self.label, prompt(f"tool_{self.label}"), schema)

    def _take(self, names: list[str], ctx: Context) -> list[dict[str, str]]:
        for name in names:
            self.acquire(name)
        signatures = [ctx.resolve(name).signature() for name in names]
        return [{"tool": found.name, "description": found.description} for found in signatures]


class FindFunctions(_Acquiring):
    name = "find_functions"
    parameter = "query"

    async def apply(self, x: Any, ctx: Context) -> Any:
        return self._take(await find_functions(ctx, x), ctx)


class BuildFunction(_Acquiring):
    name = "build_function"
    parameter = "request"

    async def apply(self, x: Any, ctx: Context) -> Any:
        return self._take([await ctx.call(ctx.resolve("builtin.build_function"), Args((x,)))], ctx)


async def find_functions(ctx: Context, query: str, k: int = 3) -> list[str]:
    """The names of the best matches. Host functions are left out: a user has to hand those over by name."""
    hits = await ctx.call(ctx.resolve("builtin.search_functions"), Args((query, k)))
    return [hit["name"] for hit in hits]

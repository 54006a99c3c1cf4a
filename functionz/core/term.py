"""The term: frozen data with one method. Everything runnable is one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self, cast

from functionz.core.arguments import Args as Args
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.errors import InvalidArguments
from functionz.core.grants import Grants
from functionz.core.messages import Schema, Signature
from functionz.core.ports import Library, package

ONE_INPUT: Schema = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


class Term(ABC):
    """Subclass it as a frozen dataclass and write `apply`.

    Run one with `term(x)`, or from async code with `await Context().call(term, x)`.
    """

    @abstractmethod
    async def apply(self, x: Any, ctx: Context) -> Any:
        """Do the work. Run other terms through `ctx.call`, and anything not deterministic in `ctx.effect`."""

    @property
    def label(self) -> str:
        """Its name in traces."""
        return str(getattr(self, "name", "") or type(self).__name__)

    def signature(self) -> Signature:
        """How a model or a function calls it."""
        return Signature(self.label, str(getattr(self, "description", "") or ""), ONE_INPUT)

    def accept(self, call: Args) -> Any:
        """The input for a call with these arguments. A term that is a function returns `call` itself."""
        if len(call.args) + len(call.kwargs) == 1 and set(call.kwargs) <= {"input"}:
            return call.args[0] if call.args else call.kwargs["input"]
        if call.args and call.kwargs:
            raise InvalidArguments(f"{self.label} takes one input, but was given positional and named ones.")
        return call.args or dict(call.kwargs) or ""

    def span_data(self, x: Any) -> dict[str, Any]:
        """What the `start` event says of this call."""
        return {"op": type(self).__name__, "input": x}

    async def as_tool(self, ctx: Context) -> Term:
        """What a model is offered: the term itself, unless its signature has to be fetched first."""
        return self

    def reaches(self) -> Grants:
        """What this node does outside the library. Once stored, it runs only if the user approved that."""
        return Grants()

    def needs_its_record(self) -> bool:
        """Whether, once stored, it runs code with the grants, limits and packages of its record."""
        return False

    def revived(self, result: Any) -> Any:
        """Its result, from the data that a journal keeps of it."""
        return result

    def as_data(self) -> Term:
        """What is stored in its place, where that is not the term itself."""
        return self

    @property
    def own_library(self) -> Library | None:
        """Where it runs when the context names no library: the one that it was loaded from, if any."""
        return getattr(self, "_own_library", None)

    def bound_to(self, library: Library | None) -> Self:
        object.__setattr__(self, "_own_library", library)
        return self

    def __call__(self, input: Any = "", ctx: Context | None = None) -> Any:
        return block((ctx or Context(trace=False)).call(self, input))

    def __rshift__(self, other: Any) -> Term:
        return _joined(package.Compose, self, other)

    def __rrshift__(self, other: Any) -> Term:
        return _joined(package.Compose, other, self)

    def __or__(self, other: Any) -> Term:
        return _joined(package.Par, self, other)

    def __ror__(self, other: Any) -> Term:
        return _joined(package.Par, other, self)


def _joined(construct: Any, left: Any, right: Any) -> Term:
    term: Term = construct.joining(left, right)
    return term.bound_to(getattr(left, "own_library", None) or getattr(right, "own_library", None))


@dataclass(frozen=True)
class Ref(Term):
    """The record of this name, whichever version is active when a run first needs it. `name@3` pins."""

    name: str

    async def apply(self, x: Any, ctx: Context) -> Any:
        term = ctx.resolve(self.name)
        return await ctx.call(term, term.accept(x) if isinstance(x, Args) else x)

    def accept(self, call: Args) -> Any:
        return call


def resolved(term: Term, ctx: Context) -> Term:
    """The term that a `Ref` stands for here. Any other term stands for itself."""
    return cast("Term", ctx.resolve(term.name)) if isinstance(term, Ref) else term

"""One case dispatch, under the names `If`, `Route` and `Handoff`. The branch gets the original input."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from functionz.core.context import Context
from functionz.core.errors import ConfigError, FunctionzError
from functionz.core.term import Term
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.runtime.terms.answers import choose, is_yes
from functionz.runtime.terms.compose import Identity
from functionz.runtime.terms.fields import assign, check_type
from functionz.runtime.terms.loop import BaseCase
from functionz.runtime.terms.tool import TermLike, as_optional_term, as_term


class NoRoute(FunctionzError, LookupError):
    """The answer named none of the cases, and there is no default."""


async def dispatch(
    ctx: Context, x: Any, answer: Any, cases: Mapping[Any, TermLike], default: Term | None
) -> Any:
    """Run the case that `answer` names on `x`."""
    for label in choose(answer, cases):
        ctx.note(case=label)
        if label == "terminate" and (base_case := ctx.find(BaseCase)):
            base_case.reached = True
        return await ctx.call(as_term(cases[label]), x, f"case:{as_text(label)}")
    if default is None:
        raise NoRoute(
            f"The answer {shorten(as_text(answer), 80)!r} names none of: {', '.join(map(as_text, cases))}.",
            hint="Give a default, or ask for one of these labels alone.",
        )
    return await ctx.call(default, x, "default")


@dataclass(frozen=True, init=False)
class If(Term):
    """Run one of two branches, as a condition on the input is true or false. A model's "Yes." is true."""

    cond: Term
    then: Term
    otherwise: Term = field(default_factory=Identity)

    def __init__(self, cond: TermLike, then: TermLike, otherwise: TermLike | None = None) -> None:
        assign(
            self, cond=as_term(cond), then=as_term(then), otherwise=as_optional_term(otherwise) or Identity()
        )

    async def apply(self, x: Any, ctx: Context) -> Any:
        answer = is_yes(await ctx.call(self.cond, x, "if"))
        return await dispatch(ctx, x, answer, {True: self.then, False: self.otherwise}, None)


@dataclass(frozen=True, init=False)
class Route(Term):
    """Let a classifier label the input, then run the route of that label, or else the default."""

    classifier: Term
    routes: Mapping[Any, Term]
    default: Term | None = None

    def __init__(
        self, classifier: TermLike, routes: Mapping[Any, TermLike], default: TermLike | None = None
    ) -> None:
        if not isinstance(routes, Mapping) or not routes:
            raise ConfigError("Route needs at least one route.", hint="Give a mapping of labels to terms.")
        assign(self, classifier=as_term(classifier), default=as_optional_term(default))
        assign(self, routes={label: as_term(route) for label, route in routes.items()})

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await dispatch(
            ctx, x, await ctx.call(self.classifier, x, "classify"), self.routes, self.default
        )


@dataclass(frozen=True, init=False)
class Handoff(Term):
    """Delegate the input to the agent that a selector names, or else to the fallback.

    Unlike a `Route`'s table, `registry` is read at each call, so agents may join it later.
    """

    selector: Term
    registry: MutableMapping[str, TermLike] = field(default_factory=dict)
    fallback: Term | None = None

    def __init__(
        self,
        selector: TermLike,
        registry: MutableMapping[str, Any] | None = None,  # of `TermLike`, but a dict is invariant
        fallback: TermLike | None = None,
    ) -> None:
        assign(self, selector=as_term(selector), fallback=as_optional_term(fallback))
        assign(self, registry={} if registry is None else registry)
        check_type(self, "registry", Mapping, "a mapping of names to agents")
        for name, agent in list(self.registry.items()):
            if not isinstance(agent, Term):
                self.register(name, agent)

    def register(self, name: str, agent: TermLike) -> None:
        self.registry[name] = as_term(agent)

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await dispatch(
            ctx, x, await ctx.call(self.selector, x, "select"), self.registry, self.fallback
        )

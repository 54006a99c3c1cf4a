"""An agent that finds the skill for a request, and runs it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from functionz.agents.skills.registry import SkillRegistry
from functionz.core.blocking import in_thread
from functionz.core.briefing import brief
from functionz.core.context import Context
from functionz.core.errors import NotFound
from functionz.core.messages import system, user
from functionz.core.prompts import prompt
from functionz.core.records import Origin
from functionz.core.term import Args, Ref, Term, resolved
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.model.structured import ask_json
from functionz.registry.execution import RecordTerm
from functionz.registry.ports import library_of
from functionz.runtime.terms import TermLike
from functionz.runtime.terms.answers import choose
from functionz.runtime.terms.fields import assign, check_count, check_type
from functionz.runtime.terms.tool import as_optional_term
from functionz.runtime.turn.lam import Lam

_DESCRIPTION_CHARS = 200
_QUERY_CHARS = 2000


@dataclass(frozen=True, init=False)
class SkillAgent(Term):
    """Search the library for skills that fit the input, let a classifier pick one, and run it.

    A skill of one text parameter gets the input itself. For any other, the model reads the arguments from it.

    Args:
        classifier: Gets the input and names a skill. A model in it is shown the best `k` matches that have
            all of `tags`. By default, the library's model.
        registry: By default, and always once the agent is stored, the library that it runs in.
        fallback: Runs when no skill fits and none is built.
        build: When no skill fits, write, test and store one, as `functionz ask` does.
    """

    classifier: Term | None = None
    registry: SkillRegistry | None = None
    fallback: Term | None = None
    build: bool = False
    tags: tuple[str, ...] = ()
    k: int = 5

    def __init__(
        self,
        classifier: TermLike | None = None,
        registry: SkillRegistry | None = None,
        fallback: TermLike | None = None,
        *,
        build: bool = False,
        tags: Iterable[str] = (),
        k: int = 5,
    ) -> None:
        assign(self, classifier=as_optional_term(classifier), fallback=as_optional_term(fallback))
        assign(
            self, registry=registry, build=build, tags=(tags,) if isinstance(tags, str) else tuple(tags), k=k
        )
        check_count(self, "k", 1)
        if registry is not None:
            check_type(self, "registry", SkillRegistry, "a SkillRegistry")
            self.bound_to(registry.library)

    def as_data(self) -> Term:
        return replace(self, registry=None)

    async def apply(self, x: Any, ctx: Context) -> Any:
        registry = SkillRegistry(library_of(ctx)) if self.registry is None else self.registry
        inside = ctx.within(registry.library)
        name = await self._discover(x, registry, ctx)
        if name is None and self.build:
            name = await inside.invoke("builtin.build_function", Args((as_text(x),)))
        if name is not None:
            ctx.note(skill=name)
            found = resolved(Ref(name), inside)
            return await inside.invoke(found, await read_arguments(found, x, ctx))
        if self.fallback is None:
            raise NotFound(
                f"No skill fits {shorten(as_text(x), 80)!r}.",
                hint="Register one, or give the agent a fallback or build=True.",
            )
        return await ctx.call(self.fallback, x, "fallback")

    async def _discover(self, x: Any, registry: SkillRegistry, ctx: Context) -> str | None:
        running = ctx.callers  # a stored agent is in the library too, and must not pick itself

        def search() -> dict[str, str]:
            k = self.k + len(running)
            found = registry.matches(as_text(x)[:_QUERY_CHARS], self.tags, k, ctx.emit)
            # Without an embedder, search needs a shared word. The classifier may know better.
            others = registry.matches("", self.tags, k) if len(found) < k else {}
            return dict([match for match in (found | others).items() if match[0] not in running][: self.k])

        def look_up(name: str) -> str | None:
            record = registry.library.host.registry.find(name)
            return name if record and not record.builtin and set(self.tags) <= set(record.tags) else None

        offered = await ctx.effect(lambda: in_thread(search), "search", repeatable=True)
        if not offered:
            return None
        lines = (f"- {name}: {' '.join(text[:_DESCRIPTION_CHARS].split())}" for name, text in offered.items())
        briefed = brief(ctx, notes=[prompt("choose_skill", skills="\n".join(lines))])
        answer = as_text(await briefed.call(self.classifier or Lam("choose_skill"), x, "classify"))
        for name in choose(answer, offered):
            return name
        # A classifier that is a function may name a skill that search did not offer.
        return await ctx.effect(lambda: in_thread(look_up, answer.strip()), "look up", repeatable=True)


async def read_arguments(found: Term, x: Any, ctx: Context) -> Args:
    """The call of `found` for the input `x`. The model reads it from a request, unless `found` takes text."""
    signature = found.signature()
    schemas = list(signature.parameters.get("properties", {}).values())
    # A built function was written for a value inside a request, never for the request's own words.
    built = isinstance(found, RecordTerm) and found.record.provenance.origin is Origin.GENERATED
    takes_text = len(signature.parameters.get("required", ())) <= 1 and all(
        first.get("type", "string") == "string" and "enum" not in first for first in schemas[:1]
    )
    if not schemas or not isinstance(x, str) or (takes_text and not built):
        return Args.of(x, signature.parameters)
    asking = prompt("skill_arguments", name=signature.name, description=signature.description)
    return Args(kwargs=await ask_json(ctx, [system(asking), user(x)], signature.parameters))

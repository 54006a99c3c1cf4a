"""A skill, and a pack of them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, overload

from functionz.core.context import Context
from functionz.core.errors import ConfigError
from functionz.core.messages import Signature
from functionz.core.term import Args, Term
from functionz.runtime.terms import TermLike, Tool, as_term
from functionz.runtime.terms.fields import assign, check_type


@dataclass(frozen=True, init=False)
class Skill(Term):
    """A term with a name, a description and tags, by which a registry's search finds it.

    An example is an (input, output) pair, or just a request that the skill serves.
    """

    name: str
    term: Term
    description: str = ""
    tags: tuple[str, ...] = ()
    examples: tuple[Any, ...] = ()

    def __init__(
        self,
        name: str,
        term: TermLike,
        description: str = "",
        tags: Iterable[str] | None = (),
        examples: Iterable[Any] | None = (),
    ) -> None:
        assign(self, name=name, term=as_term(term), description=description, examples=tuple(examples or ()))
        assign(self, tags=(tags,) if isinstance(tags, str) else tuple(tags or ()))
        check_type(self, "name", str, "text")
        check_type(self, "description", str, "text")

    def signature(self) -> Signature:
        inner = self.term.signature()
        return replace(inner, name=self.name, description=self.description or inner.description)

    def accept(self, call: Args) -> Any:
        return self.term.accept(call)

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await ctx.call(self.term, x)


@overload
def skill(name: Callable[..., Any], /) -> Skill: ...


@overload
def skill(
    name: str | None = None, description: str = "", tags: Iterable[str] = (), examples: Iterable[Any] = ()
) -> Callable[[Callable[..., Any]], Skill]: ...


def skill(
    name: Any = None, description: str = "", tags: Iterable[str] = (), examples: Iterable[Any] = ()
) -> Any:
    """Make a function a `Skill`, by default under its own name and docstring. Nothing is stored yet."""

    def make(function: Callable[..., Any]) -> Skill:
        called = name if isinstance(name, str) else as_term(function).label
        summary = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        return Skill(called, Tool(called, function), description or summary, tags, examples)

    return make(name) if callable(name) else make


@dataclass
class SkillPack:
    """Skills that are registered together, or not at all. Each gets the pack's name as a tag."""

    name: str
    skills: list[Skill] = field(default_factory=list)
    description: str = ""

    def __post_init__(self) -> None:
        given, self.skills = self.skills, []
        self.add(*given)

    def add(self, *skills: Skill) -> SkillPack:
        """Put skills in the pack, each in place of any with its name."""
        for new in skills:
            if not isinstance(new, Skill):
                raise ConfigError(f"The pack {self.name} holds skills, not {new!r:.80}.")
            self.skills = [*(old for old in self.skills if old.name != new.name), new]
        return self

    def get(self, name: str) -> Skill | None:
        return next((item for item in self.skills if item.name == name), None)

    def __iter__(self) -> Iterator[Skill]:
        return iter(self.skills)

    def __len__(self) -> int:
        return len(self.skills)

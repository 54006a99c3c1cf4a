"""What an A2A server publishes: its card, and the way from a message to one of its skills."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from functionz.agents.remote import AgentCard, CardSkill
from functionz.agents.skills import SkillPack
from functionz.agents.skills.agent import read_arguments
from functionz.agents.skills.registry import StoredSkill
from functionz.core.context import Context
from functionz.core.errors import ConfigError, InputError, NotFound, did_you_mean
from functionz.core.masking import Masker
from functionz.core.prompts import prompt
from functionz.core.records import PART, Record
from functionz.core.schemas import conform, json_or, objections, types_of
from functionz.core.term import ONE_INPUT, Args, Term
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.library import Functionz
from functionz.registry.execution import RecordTerm
from functionz.runtime.terms import TermLike, as_term
from functionz.runtime.terms.answers import choose
from functionz.runtime.turn.lam import Lam
from functionz.servers.clients import checked_call

Publishable = TermLike | SkillPack

_DESCRIPTION_CHARS = 200


@dataclass(frozen=True)
class ClientMessage:
    """A client's message."""

    input: Any
    skill: str = ""


@dataclass(frozen=True)
class Publication(Term):
    """Takes a `ClientMessage`, and gives the result of the skill that it is for."""

    library: Functionz = field(repr=False)
    items: tuple[Term | str, ...]
    tags: tuple[str, ...]
    name: str
    description: str

    @classmethod
    def of(
        cls,
        library: Functionz,
        published: Publishable | Iterable[Publishable],
        tags: Iterable[str],
        name: str,
        description: str,
    ) -> Publication:
        if isinstance(published, SkillPack):
            name, description = name or published.name, description or published.description
        several = (
            published if isinstance(published, Iterable) and not isinstance(published, str) else [published]
        )
        given = [item for entry in several for item in (entry if isinstance(entry, SkillPack) else [entry])]
        items = tuple(_item(item, library) for item in given)
        tags = (tags,) if isinstance(tags, str) else tuple(tags)
        skills = cls(library, items, tags, "", "").skills()
        if not skills:
            raise ConfigError(
                f"No record has the tag {' or '.join(tags)}." if tags else "There is nothing to publish.",
                hint="Name a record, or a tag that some have.",
            )
        alone = len(skills) == 1 and not tags
        name = name or (next(iter(skills)) if alone else "+".join(tags) or "functionz")
        return cls(library, items, tags, name, description)

    def skills(self) -> dict[str, Term]:
        """As the library has them now."""
        host = self.library.host
        records: list[Record] = []
        if self.tags:
            everything = host.registry.cached(Publication, host.registry.all)
            records = [
                item for item in everything if set(item.tags) & set(self.tags) and PART not in item.tags
            ]
        present = [item for item in self.items if isinstance(item, Term) or host.registry.find(item)]
        every = [*present, *(record.ref for record in records)]
        terms = [host.resolve(item) if isinstance(item, str) else item for item in every]
        return {term.label: term for term in terms}

    def card(self, url: str, *, needs_token: bool) -> AgentCard:
        terms = self.skills()
        skills = tuple(_card_skill(term, self.library.host.masker(term.label)) for term in terms.values())
        only = next(iter(terms.values())) if len(terms) == 1 else None
        about = self.description or (skills[0].description if only else f"Can: {', '.join(terms)}.")
        version = only.record.version if isinstance(only, RecordTerm) else 1
        return AgentCard(self.name, about, url, str(version), skills, needs_token=needs_token)

    def span_data(self, x: Any) -> dict[str, Any]:
        return {"op": "a2a", "input": x.input}

    async def apply(self, x: Any, ctx: Context) -> Any:
        term = await self._skill_for(x, ctx)
        return await ctx.call(term, await _input_for(term, x.input, ctx))

    async def _skill_for(self, request: ClientMessage, ctx: Context) -> Term:
        skills = self.skills()
        listed = f"Its skills are: {shorten(', '.join(skills), 500) or 'none'}."
        if request.skill:
            if request.skill not in skills:
                hint = did_you_mean(request.skill[:80], skills) or listed
                raise NotFound(f"{self.name} has no skill {shorten(request.skill, 80)!r}.", hint=hint)
            return skills[request.skill]
        fitting = list(skills)
        if len(skills) > 1 and isinstance(data := _as_object(request.input), Mapping):
            fitting = [name for name, term in skills.items() if _takes(term, data)]
        if len(fitting) > 1:
            about = {name: skills[name].signature().description[:_DESCRIPTION_CHARS] for name in fitting}
            lines = "\n".join(f"- {name}: {' '.join(text.split())}" for name, text in about.items())
            chooser = Lam("choose_skill", prompt("choose_skill", skills=lines))
            fitting = choose(await ctx.call(chooser, request.input), fitting)
        if not fitting:
            hint = f'{listed} Name one in the message\'s metadata, as {{"skill": NAME}}.'
            raise NotFound(f"No skill of {self.name} fits the message.", hint=hint)
        return skills[fitting[0]]


def _item(given: TermLike, library: Functionz) -> Term | str:
    if isinstance(given, str):
        library.host.registry.get(given)
        return given
    return given.record.ref if isinstance(given, StoredSkill) and given.library is library else as_term(given)


def _card_skill(term: Term, mask: Masker) -> CardSkill:
    signature = term.signature()
    names = list(signature.parameters.get("properties", ()))
    takes = f" Parameters: {', '.join(names)}." if names and signature.parameters != ONE_INPUT else ""
    if isinstance(term, RecordTerm):
        tags, examples = term.record.tags, term.record.metadata.get("requests", ())
    else:
        tags, examples = getattr(term, "tags", ()), getattr(term, "examples", ())
    requests = tuple(mask(item) for item in examples if isinstance(item, str))
    return CardSkill(term.label, mask(signature.description + takes).strip(), tuple(tags), requests)


def _as_object(x: Any) -> Any:
    return json_or(x, x) if isinstance(x, str) and x.lstrip().startswith("{") else x


def _takes(term: Term, data: Mapping[str, Any]) -> bool:
    schema = term.signature().parameters
    return set(schema.get("required", ())) <= data.keys() <= schema.get("properties", {}).keys()


async def _input_for(term: Term, x: Any, ctx: Context) -> Any:
    """The model is asked only where a message does not hold the arguments as they are."""
    schema = term.signature().parameters
    names = list(schema.get("properties", ()))
    if isinstance(data := _as_object(x), Mapping) and _takes(term, data):
        return term.accept(checked_call(term, data))
    if schema == ONE_INPUT:
        return x
    if isinstance(data, Mapping) and len(names) != 1:
        return term.accept(checked_call(term, data))
    if names and len(schema.get("required", ())) <= 1:
        first = schema["properties"][names[0]]
        value = conform(x, first if types_of(first) else {"type": ["number", "array", "object"]})
        if not isinstance(value, str) or (types_of(first) - {"string"} and not objections(value, first)):
            return term.accept(checked_call(term, {names[0]: value}))
    if names and not isinstance(x, str):
        raise InputError(
            f"{term.label} cannot take {shorten(as_text(x), 80)}.",
            hint=f"Send an object with: {', '.join(names)}.",
        )
    call: Args = await read_arguments(term, x, ctx)
    return term.accept(call)

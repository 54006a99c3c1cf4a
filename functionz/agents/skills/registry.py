"""The library, seen as a registry of skills."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from functionz.agents.skills.skill import Skill, SkillPack
from functionz.core.context import Context
from functionz.core.errors import ConfigError
from functionz.core.ports import Emit
from functionz.core.records import PART, Draft, Example, Record
from functionz.core.term import Args, Ref, Term
from functionz.registry.admission import save_drafts
from functionz.registry.drafts import as_example
from functionz.registry.ports import OpenLibrary, library_of
from functionz.registry.stored_terms import stored_term
from functionz.runtime.terms import Tool, walk
from functionz.runtime.terms.fields import assign

if TYPE_CHECKING:
    from functionz.registry.search.entries import Searchable


class StoredSkill(Skill):
    """A record as a skill. Running it runs that version of the record, in the library that it came from."""

    record: Record
    library: OpenLibrary

    @classmethod
    def of(cls, record: Record, library: OpenLibrary) -> StoredSkill:
        reference = f"{record.ref}@{record.version}"
        pairs = [(_input(item.call), item.expected) for item in library.host.registry.examples(record.ref)]
        examples = [*pairs, *record.metadata.get("requests", ())]
        found = cls(record.name, stored_term(library, reference), record.description, record.tags, examples)
        assign(found, record=record, library=library)
        return found.bound_to(library)

    @property
    def version(self) -> int:
        return self.record.version

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await ctx.within(self.library).call(self._runnable(), x)

    def as_data(self) -> Term:
        return Ref(self.record.ref)

    def __call__(self, input: Any = "", ctx: Context | None = None) -> Any:
        if ctx is not None:
            return super().__call__(input, ctx)
        return self._runnable()(input, Context(self.library, trace=False))  # as the root, it can be resumed

    def _runnable(self) -> Term:
        return self.library.host.resolve(f"{self.record.ref}@{self.version}")


@dataclass(frozen=True, init=False)
class SkillRegistry:
    """A library's own records as skills: versioned, shared between processes, and found by its search.

    Args:
        library: By default, the default library.
    """

    library: OpenLibrary

    def __init__(self, library: OpenLibrary | None = None) -> None:
        assign(self, library=library_of(Context(library)))

    def register(self, skill: Skill, *, force: bool = False, **declared: Any) -> StoredSkill:
        """Store `skill` as the next version of its name, unless it is unchanged.

        Its examples must pass, unless it asks a model, whose words may vary. `declared` is as in `save_term`.
        """
        return self._store([skill], (), force, declared)[0]

    def register_pack(self, pack: SkillPack, *, force: bool = False, **declared: Any) -> list[StoredSkill]:
        return self._store(list(pack), (pack.name,), force, declared)

    def get(self, name: str) -> StoredSkill | None:
        """The active version of `name`, or `name@3`. Where this gives `None`, `registry[name]` raises."""
        record = self.library.host.registry.find(name)
        return StoredSkill.of(record, self.library) if record else None

    def search(self, query: str = "", tags: Iterable[str] | None = None, k: int = 5) -> list[StoredSkill]:
        """The best `k` skills that have all of `tags`, best first. A blank query lists them."""
        return [self[name] for name in self.matches(query, tags, k)]

    def matches(
        self, query: str, tags: Iterable[str] | None, k: int, emit: Emit | None = None
    ) -> dict[str, str]:
        """What `search` finds, as names and descriptions."""
        index = self.library.host.index
        hits = index.search(query, k, tags=tags, where=_is_skill, emit=emit)
        return {hit.name: hit.description for hit in hits}

    def __getitem__(self, name: str) -> StoredSkill:
        return StoredSkill.of(self.library.host.registry.get(name), self.library)

    def __contains__(self, name: str) -> bool:
        return self.library.host.registry.find(name) is not None

    def __iter__(self) -> Iterator[StoredSkill]:
        return (StoredSkill.of(record, self.library) for record in self._records())

    def __len__(self) -> int:
        return len(self._records())

    def _records(self) -> list[Record]:
        return list(filter(_is_skill, self.library.host.registry.all(builtin=False)))

    def _store(
        self, skills: list[Skill], tags: tuple[str, ...], force: bool, declared: Mapping[str, Any]
    ) -> list[StoredSkill]:
        from functionz.registry.term_drafts import refuse_cycles

        drafts = [
            replace(draft, declared=True) for skill in skills for draft in self._drafts(skill, tags, declared)
        ]
        refuse_cycles(self.library.host.registry, drafts)
        saved = {record.name: record for record in save_drafts(self.library, drafts, force=force)}
        return [StoredSkill.of(saved[skill.name], self.library) for skill in skills]

    def _drafts(self, skill: Skill, tags: tuple[str, ...], declared: Mapping[str, Any]) -> list[Draft]:
        from functionz.registry.term_drafts import term_drafts

        if not isinstance(skill, Skill):
            raise ConfigError(f"{skill!r:.80} is not a Skill.", hint="Write Skill(name, term, description).")
        requests = [item for item in skill.examples if isinstance(item, str)]
        about: dict[str, Any] = {
            "description": skill.description or None,
            "tags": tuple(dict.fromkeys((*skill.tags, *tags))),
            "examples": tuple(_example(item, skill.term) for item in skill.examples if item not in requests),
            "metadata": {"requests": requests} if requests else None,
        }
        if isinstance(skill, StoredSkill):
            return [Draft(skill.name, skill.record.definition, **about)]
        return term_drafts(self.library.host.registry, skill.name, skill.term, **{**about, **declared})


def _is_skill(record: Record | Searchable) -> bool:
    return not record.builtin and PART not in record.tags


def _example(given: Any, term: Term) -> Example:
    asks_a_model = any(hasattr(node, "model") or hasattr(node, "llm") for node in walk(term))
    if isinstance(given, (tuple, list)) and len(given) == 2:
        call = term.arguments(given[0]) if isinstance(term, Tool) else Args((given[0],))
        return Example(call, given[1], binding=not asks_a_model)
    return given if isinstance(given, Example) else replace(as_example(given), binding=not asks_a_model)


def _input(call: Args) -> Any:
    return dict(call.kwargs) or (call.args[0] if len(call.args) == 1 else call.args)

"""`Functionz`: keeping terms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from functionz.core.records import BodyKind, Record
from functionz.core.term import Term
from functionz.library.registering import Registering
from functionz.registry.admission import save_drafts

if TYPE_CHECKING:
    from functionz.terms import TermLike


class StoredTerms(Registering):
    def save_term(self, name: str, term: TermLike, *, force: bool = False, **declared: Any) -> Record:
        """Store a term as the next version of `name`. Each plain function in it becomes a code record.

        `declared` may hold `description`, `tags`, `examples`, `metadata` and `triggers`, and `grants` and
        `policy` for those functions. A closure or a hook is refused, with the node that holds it.
        """
        from functionz.registry.term_drafts import refuse_cycles, term_drafts
        from functionz.terms import as_term

        drafts = term_drafts(self.host.registry, name, as_term(term), **declared)
        refuse_cycles(self.host.registry, drafts)
        return save_drafts(self, drafts, force=force)[-1]

    def load_term(self, name: str) -> Term:
        """What is stored as `name` or `name@3`, to inspect, print, compose or change.

        A function comes back as a `Tool`, and so does a term whose access is not approved yet. Called with
        no context, the term runs in this library.
        """
        from functionz.core.term import Ref
        from functionz.terms import Tool, load_term
        from functionz.terms.tree import reach

        record = self.host.registry.get(name)
        definition = record.definition
        if record.kind is BodyKind.TERM and not reach(term := load_term(definition.body)) - record.granted:
            return term.bound_to(self)
        tool = Tool(record.name, Ref(name), record.description, definition.pure, definition.parameters)
        return tool.bound_to(self)

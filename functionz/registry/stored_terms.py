"""Terms, into a library and back."""

from __future__ import annotations

from typing import Any

from functionz.core.records import BodyKind, Record
from functionz.core.term import Ref, Term
from functionz.registry.admission import save_drafts
from functionz.registry.ports import OpenLibrary
from functionz.registry.term_drafts import refuse_cycles, term_drafts
from functionz.runtime.terms import TermLike, Tool, as_term, load_term
from functionz.runtime.terms.tree import reach


def store_term(
    library: OpenLibrary, name: str, term: TermLike, force: bool, declared: dict[str, Any]
) -> Record:
    """`Functionz.save_term`."""
    drafts = term_drafts(library.host.registry, name, as_term(term), **declared)
    refuse_cycles(library.host.registry, drafts)
    return save_drafts(library, drafts, force=force)[-1]


def stored_term(library: OpenLibrary, name: str) -> Term:
    """`Functionz.load_term`."""
    record = library.host.registry.get(name)
    definition = record.definition
    if record.kind is BodyKind.TERM:
        term = load_term(definition.body)
        if not (reach(term) - record.granted or term.needs_its_record()):  # only the record can ask for more
            return term.bound_to(library)
    tool = Tool(record.name, Ref(name), record.description, definition.pure, definition.parameters)
    return tool.bound_to(library)

"""Finding the stored functions that are nearest a request, and showing them to a model."""

from __future__ import annotations

from collections.abc import Sequence

from functionz.builder.reuse.likeness import Acquaintance
from functionz.builder.workshop import announce, workshop
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.records import BodyKind, Record
from functionz.core.source.analysis import def_line
from functionz.core.text import shorten

_FOUND = 6
_NAMED = 3
_SOLVED_KEPT = 8
_STUB_CHARS = 500
_CODE_CHARS = 2_500


async def search(ctx: Context, topic: str) -> list[Acquaintance]:
    """The user's records that are nearest the topic. However large the library, only a few."""
    shop = workshop(ctx)

    def nearest() -> list[str]:
        if not shop.registry.store.has_own():  # an empty library needs no embedding model
            return []
        hits = shop.index.search(topic, _FOUND, where=lambda entry: not entry.builtin, emit=ctx.emit)
        return [hit.ref for hit in hits]

    def meet(refs: list[str]) -> list[Acquaintance]:
        records = [record for ref in refs if (record := shop.registry.find(ref))]
        return [Acquaintance(record, shop.wordings.of(record.ref)[-_SOLVED_KEPT:]) for record in records]

    async with ctx.span("search", op="search", input=topic) as step:
        # Journalled, or whatever a teammate adds meanwhile would change a resumed run's prompts.
        refs = await step.effect(lambda: in_thread(nearest), topic, repeatable=True)
        found = await in_thread(meet, refs) if refs else []
        step.note(result=[known.record.name for known in found])
    seen = f"the nearest {'are' if len(found) > 1 else 'is'} {listed(found)}"
    announce(ctx, "search", f"Searched the library: {seen if found else 'nothing like it yet'}")
    return found


def listed(found: Sequence[Acquaintance]) -> str:
    return ", ".join(known.record.name for known in found[:_NAMED])


def describe(record: Record) -> str:
    """A record's real signature, and what it is for."""
    if record.kind is BodyKind.CODE:
        head = def_line(record.name, record.definition.body)
    else:
        head = f"def {record.name}({', '.join(record.definition.parameters.get('properties', ()))}):"
    return shorten(f'{head}\n    """{" ".join(record.description.split())[:200]}"""', _STUB_CHARS)


def as_offered(ctx: Context, known: Acquaintance) -> str:
    """For a capable model: the code itself where it is short, since only that says exactly what it does."""
    record = known.record
    is_short = record.kind is BodyKind.CODE and len(record.definition.body) <= _CODE_CHARS
    rules = [f"# The user's rule: {' '.join(rule.split())}" for rule in record.metadata.get("rules", ())]
    text = "\n".join([*rules, record.definition.body.strip() if is_short else describe(record)])
    return str(ctx.host.masker(record.ref)(text))

"""Finding and building functions, as functions."""

from typing import Any

from functionz.core.context import Context
from functionz.core.records import BodyKind
from functionz.packs.catalog import library_of
from functionz.registry.natives import native


@native(guarded=False, repeatable=True)
def search_functions(ctx: Context, query: str, k: int = 5) -> list[dict[str, Any]]:
    """Find the stored functions, skills and agents that best match a description."""
    index = library_of(ctx).host.index
    hits = index.search(query, k, where=lambda entry: entry.kind != BodyKind.NATIVE, emit=ctx.emit)
    return [{"name": hit.name, "description": hit.description, "score": hit.score} for hit in hits]


@native(guarded=True, repeatable=True)
async def build_function(ctx: Context, request: str) -> str:
    """Find or write, test and store a function for a request, and give its name."""
    from functionz.builder.ask import Ask
    from functionz.builder.question import Question

    name: str = (await ctx.call(Ask(), Question(request, for_function=True))).function
    return name

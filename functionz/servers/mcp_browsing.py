"""The MCP tools that read the library. A client's model reads these docstrings."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field

from functionz.core.blocking import in_thread
from functionz.core.errors import NotFound, did_you_mean
from functionz.core.records import PART, BodyKind, Record
from functionz.core.text import shorten
from functionz.library import Functionz
from functionz.registry.search.entries import Searchable
from functionz.servers.mcp_calls import ClientCall

_DESCRIPTION_CHARS = 500
_EXAMPLES_SHOWN = 10


async def search_functions(
    call: ClientCall, query: str, limit: Annotated[int, Field(ge=1, le=25)] = 5
) -> list[dict[str, Any]]:
    """Find stored functions and skills by what they do, best first. Search before you write any code.

    Args:
        query: What you need, in plain words.
        limit: How many to return.
    """

    def usable(entry: Searchable) -> bool:
        return entry.kind is not BodyKind.NATIVE and PART not in entry.tags

    host = call.library.host
    hits = await in_thread(host.index.search, query, limit, where=usable)
    records = filter(None, (host.registry.find(hit.ref) for hit in hits))
    return [masked(call.library, record, summary(record)) for record in records]


async def show_function(call: ClientCall, name: str, file: str = "") -> dict[str, Any]:
    """Show a stored function's code, parameters, examples, versions and evidence. For a skill, `code` is its
    instructions, which you can follow yourself.

    Args:
        name: Its name, or name@3 for one version.
        file: One of a skill's `files`, to read that instead.
    """
    registry = call.library.host.registry
    record = registry.get(name)
    definition, (code, files) = record.definition, _source(record)
    if file:
        if file not in files:
            hint = did_you_mean(file[:200], files) or f"It has: {', '.join(files) or 'none'}."
            raise NotFound(f"{record.name} has no file {shorten(file, 80)!r}.", hint=hint)
        return masked(call.library, record, {"name": record.name, "file": file, "text": files[file]})
    examples = registry.store.examples(record.ref)[:_EXAMPLES_SHOWN]
    shown = {
        **summary(record),
        "description": record.description,
        "kind": record.kind,
        "origin": record.provenance.origin,
        "versions": [old.version for old in registry.versions(record.ref)],
        "dependencies": definition.dependencies,
        "examples": [
            {"arguments": item.call.named(definition.parameters), "expected": item.expected}
            for item in examples
        ],
        "code": code,
        **({"files": list(files)} if files else {}),
    }
    return masked(call.library, record, shown)


def summary(record: Record) -> dict[str, Any]:
    return {
        "name": record.name,
        "version": record.version,
        "description": shorten(record.description, _DESCRIPTION_CHARS),
        "parameters": record.definition.parameters,
        "evidence": record.evidence,
    }


def masked(library: Functionz, record: Record, about: dict[str, Any]) -> dict[str, Any]:
    mask = library.host.masker(record.ref)
    return {key: value if key == "name" else mask(value) for key, value in about.items()}


def _source(record: Record) -> tuple[str | None, dict[str, str]]:
    """A term that is no skill's instructions is the owner's configuration: prompts, addresses, commands."""
    if record.kind is not BodyKind.TERM:
        return record.definition.body if record.kind is BodyKind.CODE else None, {}
    from functionz.agents.skills.instructions import SkillInstructions
    from functionz.runtime.terms.codec import load_term

    term = load_term(record.definition.body)
    return (term.text, dict(term.files)) if isinstance(term, SkillInstructions) else (None, {})

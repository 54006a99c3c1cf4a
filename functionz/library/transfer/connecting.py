"""A server's tools, or a remote agent, as records of the library."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from functionz.agents.remote import A2AClient, MCPServer, mcp_tools
from functionz.core import limits
from functionz.core.context import Context
from functionz.core.errors import Conflict
from functionz.core.records import MCP_TOOL, Draft, Provenance, Record
from functionz.core.term import Term
from functionz.library import Functionz, default_library
from functionz.registry.admission import save_drafts
from functionz.registry.term_drafts import term_drafts

_AGENT = "a2a"


def import_mcp_tools(
    server: MCPServer, names: Iterable[str] | None = None, library: Functionz | None = None
) -> list[Record]:
    """Store a server's tools, or those in `names`, each as `SERVER_TOOL`. Doing it again updates them.

    Search then finds them, and stored code calls them by name. Generated code needs the grant `call:NAME`.
    """
    library = library or default_library()
    return save_drafts(library, tool_drafts(library, server, names))


def tool_drafts(library: Functionz, server: MCPServer, names: Iterable[str] | None) -> list[Draft]:
    server.check_storable()
    drafts: dict[str, Draft] = {}
    for tool in sorted(mcp_tools(server, names, _asking(library)), key=lambda tool: tool.tool):
        base = name = re.sub(r"\W|^(?=\d)", "_", f"{server.name}_{tool.tool}")[: limits.NAME_CHARS - 4]
        number = 1
        while name in drafts:  # `get-sum` and `get_sum`
            name = f"{base}_{(number := number + 1)}"
        drafts[name] = _draft(library, name, replace(tool, name=name), MCP_TOOL, server.name)
    return list(drafts.values())


def agent_draft(library: Functionz, agent: A2AClient) -> Draft:
    """The agent under its name, described as its card does."""
    agent.check_storable()
    card = agent.card(_asking(library))
    skills = [skill.description for skill in card.skills if agent.skill in ("", skill.id)]
    about = " ".join(dict.fromkeys([card.description, *skills]))
    return _draft(library, agent.name, replace(agent, description=about), _AGENT, agent.name)


def no_longer_offered(library: Functionz, server: MCPServer, drafts: Iterable[Draft]) -> list[str]:
    kept = {draft.name for draft in drafts}
    records = library.host.registry.all(builtin=False)
    return [item.name for item in records if _is_from(item, MCP_TOOL, server.name) and item.name not in kept]


def _asking(library: Functionz) -> Context:
    return Context(library, log=False, trace=False)


def _draft(library: Functionz, name: str, term: Term, kind: str, source: str) -> Draft:
    registry = library.host.registry
    old = registry.find(name)
    if old is not None and not _is_from(old, kind, source):
        raise Conflict(
            f"The library already has a {name}, which is not from {source}.", hint="Use another name."
        )
    tags = {kind, source, *(old.tags if old else ())}
    return term_drafts(registry, name, term, tags=sorted(tags), provenance=Provenance(author=source))[-1]


def _is_from(record: Record, kind: str, source: str) -> bool:
    return kind in record.tags and record.provenance.author == source

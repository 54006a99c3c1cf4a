"""`mcp.onlineTool`: the tools of an MCP server, as terms."""

from __future__ import annotations

from functionz.config.schema import ServerSection
from functionz.core.term import Term
from functionz.errors import ConfigError


def online_tool(server_name: str, server: ServerSection, name: str) -> Term:
    """The tool `name` of `server`. The compiler calls this only for a name that was not injected."""
    raise ConfigError(
        f"The tool {name} of the MCP server {server_name} cannot be reached from a config.",
        hint=f"Inject it: from_config(path, tools={{{name!r}: function}}).",
    )

"""`mcp.onlineTool`: the tools of an MCP server, as terms."""

from __future__ import annotations

from functionz.agents.config.schema import ServerSection
from functionz.agents.remote import MCPServer
from functionz.core.term import Term


def online_tool(server_name: str, server: ServerSection, name: str) -> Term:
    """The tool `name` of `server`. Nothing connects until a turn first offers it."""
    url = f"{server.url.rstrip('/')}/{server.endpoint.lstrip('/')}" if server.endpoint else server.url
    peer = MCPServer(
        url, name=server_name, headers=server.headers, timeout=server.timeout, retry=server.retry
    )
    return peer.tool(name)

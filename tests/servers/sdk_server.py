"""An MCP server made with the SDK alone: `python sdk_server.py [PORT]`. On HTTP it wants a token."""

import asyncio
import os
import socket
import sys
from itertools import count

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

server = MCPServer("sums")
calls = count(1)


@server.tool()
def add(a: int, b: int) -> int:
    """Add two whole numbers."""
    return a + b


@server.tool(name="next-number")
def next_number() -> int:
    """Count up."""
    return next(calls)


@server.tool()
def describe(word: str) -> dict[str, int | str]:
    """Measure a word."""
    return {"word": word, "length": len(word)}


@server.tool()
def refuse(reason: str) -> str:
    """Always fail."""
    raise ToolError(reason)


@server.tool()
async def hang() -> str:
    """Never answer."""
    await asyncio.Event().wait()


@server.tool()
def process_id() -> int:
    """Say which process this is."""
    return os.getpid()


if len(sys.argv) == 1:
    server.run()
else:
    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        known = scope["type"] != "http" or (b"authorization", b"Bearer open-sesame") in scope["headers"]
        await (app if known else Response(status_code=401))(scope, receive, send)

    listening = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    print(f"http://127.0.0.1:{listening.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listening])

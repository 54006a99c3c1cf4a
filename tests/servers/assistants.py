"""An assistant: the SDK's own client, with roots and a user."""

import asyncio
import json
from pathlib import Path

from mcp import Client, types

from functionz import Grants
from functionz.servers.clients import Clients
from functionz.servers.mcp_server import LibraryServer
from functionz.servers.mcp_tools import LibraryTools

MODES = ["legacy", "auto"]
"""The protocols with a handshake, and the one without."""


def function(name, body, parameters="x"):
    return f'def {name}({parameters}):\n    """Does it."""\n    {body}\n'


def texts(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


def blocks(result, kind):
    return [block for block in result.content if block.type == kind]


class Assistant:
    """Its user `says` accept, decline or cancel. With nothing to say, it cannot be asked."""

    def __init__(self, fz, grants=None, *, roots=None, says=None, mode="auto", **options):
        clients = Clients(fz, "an MCP client", Grants.of(grants))
        self.server = LibraryServer(LibraryTools(fz, **options), clients)
        self.roots, self.says, self.mode, self.asked = roots, says, mode, []

    def client(self, server=None):
        async def roots(_):
            return types.ListRootsResult(roots=[types.Root(uri=Path(root).as_uri()) for root in self.roots])

        async def answer(_, question):
            self.asked.append(question.message)
            return types.ElicitResult(action=self.says)

        return Client(
            server or self.server,
            mode=self.mode,
            list_roots_callback=roots if self.roots else None,
            elicitation_callback=answer if self.says else None,
        )

    def does(self, action, server=None):
        async def connected():
            async with self.client(server) as client:
                return await action(client)

        return asyncio.run(connected())

    def call(self, tool, /, **arguments):
        return self.does(lambda client: client.call_tool(tool, arguments))

    def reads(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, texts(result)
        return result.content[0].text

    def gets(self, tool, /, **arguments):
        return json.loads(self.reads(tool, **arguments))

    def is_refused(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result
        return texts(result)

    def described(self):
        """The instructions, and all that is said of each tool."""

        async def listed(client):
            tools = (await client.list_tools()).tools
            return client.instructions, {
                tool.name: f"{tool.description} {tool.input_schema}" for tool in tools
            }

        return self.does(listed)

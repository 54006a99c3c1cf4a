"""The library as an MCP server, on stdio or HTTP."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from starlette.types import ASGIApp

from functionz import __version__
from functionz.builder.accounts import Account
from functionz.core import limits
from functionz.core.errors import FunctionzError, StorageError
from functionz.core.events import Event, Sink
from functionz.core.messages import Signature
from functionz.core.prompts import prompt
from functionz.core.run import new_run_id
from functionz.core.values import as_text
from functionz.model.wire_schemas import with_items
from functionz.sandbox.runner import warm_up
from functionz.servers.clients import Clients
from functionz.servers.mcp_tools import READING, LibraryTools
from functionz.servers.stdio import protocol_streams

PATH = "/mcp"

_WATCH_SECONDS = 0.5
logger = logging.getLogger("functionz")


class LibraryServer(Server[None]):
    """Serves `tools`. A failed call is a result marked as an error, which the client's model can read."""

    def __init__(self, tools: LibraryTools, clients: Clients) -> None:
        self._tools, self._clients, self._id = tools, clients, new_run_id()
        self._bus = InMemorySubscriptionBus()
        self._listed: dict[str, ServerSession] = {}
        """Sessions from before subscriptions, which hold a list of our tools."""
        super().__init__(
            "functionz",
            version=__version__,
            instructions=prompt("mcp_read_only" if tools.read_only else "mcp_instructions"),
            lifespan=lambda _: self._serving(),
            get_tool_input_schema=lambda _: None,  # or each HTTP call would list every tool first
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._bus),
        )

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    async def serve_stdio(self) -> None:
        """Until stdin closes. Meanwhile, whatever else is written to stdout goes to stderr."""
        async with protocol_streams() as (incoming, outgoing):
            await self.run(incoming, outgoing, self.create_initialization_options())

    def http_app(self) -> ASGIApp:
        """Unguarded: serve it through a `Listener`."""
        return self.streamable_http_app(
            streamable_http_path=PATH,
            max_request_body_size=limits.MESSAGE_BYTES,
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        warm_up(self._clients.library.host.settings)
        watcher = asyncio.create_task(self._announce_changes(self._tools.offered()))
        try:
            yield
        finally:
            watcher.cancel()

    async def _announce_changes(self, known: list[Signature]) -> None:
        """Any process may change the library, so it has to be looked at."""
        while self._tools.exposed or self._tools.tags:
            await asyncio.sleep(_WATCH_SECONDS)
            with suppress(StorageError):
                if known == (known := self._tools.offered()):
                    continue
                await self._bus.publish(ToolsListChanged())
                while self._listed:
                    with suppress(Exception):  # that client has gone
                        await self._listed.popitem()[1].send_tool_list_changed()

    async def _list(self, request: ServerRequestContext[None], _: object) -> types.ListToolsResult:
        if request.protocol_version not in MODERN_PROTOCOL_VERSIONS and (
            self._tools.exposed or self._tools.tags
        ):
            self._listed[self._session_id(request)] = request.session
        return types.ListToolsResult(tools=list(map(self._tool, self._tools.offered())))

    def _tool(self, signature: Signature) -> types.Tool:
        harmless = signature.pure or signature.name in READING
        return types.Tool(
            name=signature.name,
            description=self._clients.shown(signature.description),
            input_schema={**self._clients.shown(with_items(signature.parameters)), "type": "object"},
            annotations=types.ToolAnnotations(read_only_hint=True) if harmless else None,
        )

    async def _call(
        self, request: ServerRequestContext[None], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        published = [record.name for record in self._tools.records().values()]
        account = Account()  # an answer to `ask` holds its own warnings
        sinks = [self._progress(request.session) if call.name == "ask" else account]
        ctx = self._clients.context(self._session_id(request), published, sinks)
        try:
            value = await self._tools.call(ctx, call.name, call.arguments or {})
            value = self._clients.shown(ctx.mask(value))
        except Exception as error:
            if not isinstance(error, FunctionzError):
                logger.exception("The tool %s failed.", call.name)
            text = types.TextContent(type="text", text=ctx.mask(self._clients.failure(error)))
            return types.CallToolResult(content=[text], is_error=True)
        warnings = [f"Warning: {text}" for text in account.said("change")]
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text) for text in (as_text(value), *warnings)],
            structured_content=value if isinstance(value, dict) else {"result": value},
        )

    def _session_id(self, request: ServerRequestContext[None]) -> str:
        return str(request.request.headers.get("mcp-session-id", self._id) if request.request else self._id)

    def _progress(self, session: ServerSession) -> Sink:
        """Tells the client of each stage of a build, which also keeps it from giving up."""
        loop, steps = asyncio.get_running_loop(), count(1)

        def report(event: Event) -> None:
            if event.kind == "stage":
                message = self._clients.shown(event["message"])
                asyncio.run_coroutine_threadsafe(session.report_progress(next(steps), None, message), loop)

        return report

"""The library as an MCP server, on stdio or HTTP."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types.version import MODERN_PROTOCOL_VERSIONS, is_version_at_least
from starlette.types import ASGIApp

from functionz import __version__
from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.errors import FunctionzError, StorageError
from functionz.core.events import Event, Sink
from functionz.core.messages import Signature
from functionz.core.run import new_run_id
from functionz.model.wire_schemas import with_items
from functionz.sandbox.allowances import DryTrials
from functionz.sandbox.runner import warm_up
from functionz.servers.clients import Clients
from functionz.servers.mcp_access import ServerAccess
from functionz.servers.mcp_calls import ClientCall
from functionz.servers.mcp_consent import Consent
from functionz.servers.mcp_lending import Lender
from functionz.servers.mcp_questions import ClientLine, WaitingCalls
from functionz.servers.mcp_replies import ToolReply
from functionz.servers.mcp_resources import Resources
from functionz.servers.mcp_tools import READING, TEXT_ONLY, TRYING, LibraryTools
from functionz.servers.stdio import protocol_streams

PATH = "/mcp"

_WATCH_SECONDS = 0.5
_LISTED = 100
logger = logging.getLogger("functionz")


class LibraryServer(Server[None]):
    """Serves `tools`. A failed call is a result marked as an error, which the client's model can read."""

    def __init__(self, tools: LibraryTools, clients: Clients) -> None:
        self._tools, self._clients, self._id = tools, clients, new_run_id()
        settings = clients.library.host.settings
        shares_values = settings.choice("FUNCTIONZ_SHARE", ("values", "names"), "values") == "values"
        self._access = ServerAccess(clients.grants, tools.read_only, shares_values=shares_values)
        self._bus, self._waiting = InMemorySubscriptionBus(), WaitingCalls()
        self._resources = Resources(settings.home)
        self._listed: dict[str, ServerSession] = {}
        """Sessions from before subscriptions, which hold a list of our tools."""
        super().__init__(
            "functionz",
            version=__version__,
            instructions=self._access.instructions(),
            lifespan=lambda _: self._serving(),
            get_tool_input_schema=lambda _: None,  # or each HTTP call would list every tool first
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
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
        self._access = replace(self._access, is_local=False)
        self.instructions = self._access.instructions()
        return self.streamable_http_app(
            streamable_http_path=PATH,
            max_request_body_size=limits.MESSAGE_BYTES,
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        warm_up(self._clients.library.host.settings)
        watcher = asyncio.create_task(self._announce_changes(self._tools.offered(self._access)))
        try:
            yield
        finally:
            watcher.cancel()
            self._waiting.close()

    async def _announce_changes(self, known: list[Signature]) -> None:
        """Any process may change the library, so it has to be looked at."""
        while self._tools.offers_records:
            await asyncio.sleep(_WATCH_SECONDS)
            with suppress(StorageError):
                if known == (known := self._tools.offered(self._access)):
                    continue
                await self._bus.publish(ToolsListChanged())
                while self._listed:
                    with suppress(Exception):  # that client has gone
                        await self._listed.popitem()[1].send_tool_list_changed()

    async def _list(self, request: ServerRequestContext[None], _: object) -> types.ListToolsResult:
        if request.protocol_version not in MODERN_PROTOCOL_VERSIONS and self._tools.offers_records:
            self._listed[self._session_id(request)] = request.session
        return types.ListToolsResult(tools=list(map(self._tool, self._tools.offered(self._access))))

    def _tool(self, signature: Signature) -> types.Tool:
        harmless = signature.pure or (
            signature.name in READING and signature.name not in self._tools.records()
        )
        return types.Tool(
            name=signature.name,
            description=self._clients.shown(signature.description),
            input_schema={**self._clients.shown(with_items(signature.parameters)), "type": "object"},
            annotations=types.ToolAnnotations(read_only_hint=True) if harmless else None,
        )

    async def _call(
        self, request: ServerRequestContext[None], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        return await self._waiting.answer(
            request, call, partial(self._run_tool, call.name, call.arguments or {})
        )

    async def _run_tool(self, tool: str, arguments: dict[str, Any], line: ClientLine) -> types.CallToolResult:
        access, library, client = self._access, self._clients.library, self._session_id(line.request)
        consent = Consent(line, tool, arguments, library.host.masker, access.is_local)
        records = self._tools.records()
        sinks = [consent.before_download, *([self._progress(line)] if tool == "ask" else [])]
        ctx = self._clients.context(client, [item.name for item in records.values()], sinks, consent.confirm)
        lender = Lender(ctx, line if access.is_local else None, partial(self._resources.has, client))
        call = ClientCall(library, access, lender, ctx.providing(DryTrials()))

        def reply() -> ToolReply:
            has_links = is_version_at_least(line.request.protocol_version, "2025-06-18")
            return ToolReply(call.report, self._resources, client, call.ctx.mask, has_links)

        try:
            value = await self._tools.run(call, tool, arguments)
            structured = tool in records or tool not in TEXT_ONLY
            # Programs written for release 0.1, which name no files, count on the whole result.
            stays_whole = tool in records or not arguments.get("files")
            return reply().result(value, structured=structured, stays_whole=stays_whole)
        except FunctionzError as error:
            return reply().failure(
                error, access.remedy(error, declined=consent.declined, on_trial=tool in TRYING)
            )
        except Exception as error:
            logger.exception("The tool %s failed.", tool)
            return reply().failure(error, "")

    async def _list_resources(
        self, request: ServerRequestContext[None], _: object
    ) -> types.ListResourcesResult:
        client = self._session_id(request)
        is_known = self._access.is_local or client != self._id  # on HTTP, only a session tells clients apart
        links = [file.link() for file in self._resources.of(client)[-_LISTED:]] if is_known else []
        return types.ListResourcesResult(
            resources=[types.Resource(**link.model_dump(exclude={"type"})) for link in links]
        )

    async def _read_resource(
        self, request: ServerRequestContext[None], wanted: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            content = await in_thread(self._resources.read, wanted.uri, self._session_id(request))
        except FunctionzError as error:
            raise MCPError(types.INVALID_PARAMS, error.explain()) from None
        return types.ReadResourceResult(contents=[content])

    def _session_id(self, request: ServerRequestContext[None]) -> str:
        return str(request.request.headers.get("mcp-session-id", self._id) if request.request else self._id)

    def _progress(self, line: ClientLine) -> Sink:
        """Tells the client of each stage of a build, which also keeps it from giving up."""
        loop, steps = asyncio.get_running_loop(), count(1)

        def report(event: Event) -> None:
            if event.kind == "stage":
                message = self._clients.shown(event["message"])
                sending = line.request.session.report_progress(next(steps), None, message)
                asyncio.run_coroutine_threadsafe(sending, loop)

        return report

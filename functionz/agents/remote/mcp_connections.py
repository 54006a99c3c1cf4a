"""Connections to MCP servers: one for each server, opened again after a drop, and closed at exit.

The SDK's client has to be entered and left by one task, so each link has a task that owns it. All of them
live on the background loop, and so serve callers on any loop and outlast it.
"""

from __future__ import annotations

import asyncio
import atexit
import logging
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from functionz import __version__
from functionz.agents.remote.addresses import is_loopback, root_cause
from functionz.agents.remote.mcp_results import value_of
from functionz.core import limits
from functionz.core.blocking import background_loop
from functionz.core.errors import FunctionzError, InvalidArguments, PeerError, explain
from functionz.core.messages import Signature
from functionz.core.text import shorten

T = TypeVar("T")

_MOST_PAGES = 10_000
_STDERR_BYTES = 400
_CLOSING_SECONDS = 8
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5

# The SDK turns an HTTP status into an error that no longer has it. It sends from its caller's context.
_statuses: ContextVar[list[int]] = ContextVar("statuses")

for _name in ("mcp.client", "client"):  # it logs a traceback for what becomes a `PeerError` here
    if not logging.getLogger(_name).level:
        logging.getLogger(_name).setLevel(logging.CRITICAL)


@dataclass(frozen=True, repr=False)
class ServerAddress:
    """An `MCPServer` with its variables filled in."""

    url: str
    headers: tuple[tuple[str, str], ...]
    command: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    cwd: str


class _Link:
    """One opening of a connection."""

    def __init__(self, address: ServerAddress) -> None:
        self.address = address
        self.alive = True
        self.garbled = False
        self.stderr = b""
        self.statuses: list[int] = []
        self.tools: list[Signature] | None = None
        self.client: Client | None = None
        self.waiting = 0
        self.timeouts = 0
        """Since the server last said anything."""
        self._failure: BaseException = ConnectionError("the connection was closed")
        self._settled, self._ended = asyncio.Event(), asyncio.Event()
        self._scope = anyio.CancelScope()
        self.owner = asyncio.create_task(self._own())
        _links.add(self)
        self.owner.add_done_callback(lambda _: _links.discard(self))

    async def opened(self) -> Client:
        self.waiting += 1
        try:
            await self._settled.wait()
        finally:
            self.waiting -= 1
            if not (self.waiting or self.client):  # everyone gave up on a server that never answered
                self.end()
        if self.client is None:
            raise self._failure
        return self.client

    def note_timeout(self) -> None:
        """One may be a slow tool. A command that stays silent through a second one is stuck."""
        self.timeouts += 1
        if self.timeouts > 1:
            self.end()

    def end(self) -> None:
        self.alive = False
        if self.client is None:
            self._scope.cancel()
        self._settled.set()
        self._ended.set()

    async def _own(self) -> None:
        _statuses.set(self.statuses)
        try:
            with self._scope:
                try:
                    await self._hold("legacy")
                except Exception as error:
                    if self.client or not self._may_be_newer(root_cause(error)):
                        raise
                    await self._hold("auto")
        except Exception as error:
            self._failure = root_cause(error)
        finally:
            self.alive = False
            self._settled.set()

    def _may_be_newer(self, error: BaseException) -> bool:
        """The handshake comes first since older servers hang or exit on the probe that replaced it."""
        return type(error) is MCPError and not {401, 403} & set(self.statuses)

    async def _hold(self, mode: str) -> None:
        async with Client(
            self._http() if self.address.url else self._stdio(),
            mode=mode,
            client_info=types.Implementation(name="functionz", version=__version__),
            message_handler=self._hear,
            validate_tool_results=False,
            cache=None,
        ) as self.client:
            self._settled.set()
            await self._ended.wait()

    async def _hear(self, message: object) -> None:
        if isinstance(message, Exception):
            self.garbled = True
        elif isinstance(message, types.ToolListChangedNotification):
            self.tools = None

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST" and response.is_error:
                _statuses.get([]).append(response.status_code)

        url = self.address.url
        async with (
            httpx2.AsyncClient(
                headers=self.address.headers,
                timeout=None,  # each request has its own
                event_hooks={"response": [note]},
                trust_env=not is_loopback(urlsplit(url).hostname or ""),
            ) as http,
            streamable_http_client(
                url, http_client=http, max_sse_event_size=limits.VALUE_BYTES, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Any]:
        program, *words = self.address.command
        cwd = self.address.cwd or None
        server = StdioServerParameters(command=program, args=words, env=dict(self.address.env), cwd=cwd)
        heard, spoken = os.pipe()
        listener = threading.Thread(target=self._keep_stderr, args=(heard,), daemon=True)
        listener.start()
        sink, messages = anyio.create_memory_object_stream[Any]()

        async def relay(incoming: Any) -> None:
            """Only here can it be seen that the server exited between two calls."""
            with sink, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in incoming:
                    self.timeouts = 0
                    await sink.send(message)
                self.alive = False
                for _ in range(20):  # its last words are the likely reason
                    if listener.is_alive():
                        await asyncio.sleep(0.01)
            self._ended.set()

        with os.fdopen(spoken, "w") as errors:
            async with (
                stdio_client(server, errors) as (incoming, outgoing),
                anyio.create_task_group() as group,
            ):
                errors.close()
                group.start_soon(relay, incoming)
                yield messages, outgoing
                group.cancel_scope.cancel()

    def _keep_stderr(self, descriptor: int) -> None:
        """Reading it all keeps a talkative server from blocking."""
        with os.fdopen(descriptor, "rb", buffering=0) as stream:
            while chunk := stream.read(65536):
                self.stderr = (self.stderr + chunk)[-_STDERR_BYTES:]


@dataclass(eq=False)
class Connection:
    """Requests to one server, from any event loop. Each gives its result or a `FunctionzError`."""

    name: str
    timeout: float
    retry: int
    address: ServerAddress

    async def tools(self, fresh: bool) -> list[Signature]:
        async def listed(link: _Link, client: Client) -> list[Signature]:
            if fresh or link.tools is None:
                link.tools = await _all_tools(client)
            return link.tools

        return await _at_home(self._with_retries(listed))

    async def call(self, tool: str, arguments: dict[str, Any], pictures: list[Any]) -> Any:
        async def called(link: _Link, client: Client) -> types.CallToolResult:
            return await client.call_tool(tool, arguments)

        return value_of(await _at_home(self._with_retries(called)), tool, self.name, pictures)

    async def _with_retries(self, request: Callable[[_Link, Client], Awaitable[T]]) -> T:
        for attempt in range(self.retry):
            try:
                return await self._try(request)
            except PeerError as error:
                if not error.context["transient"]:
                    raise
            await asyncio.sleep(min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE))
        return await self._try(request)

    async def _try(self, request: Callable[[_Link, Client], Awaitable[T]]) -> T:
        statuses: list[int] = []
        _statuses.set(statuses)
        link = _link_to(self.address)
        reused = link.client is not None
        try:
            async with asyncio.timeout(self.timeout):
                try:
                    return await request(link, await link.opened())
                except MCPError as error:
                    # A server that restarted has forgotten the session, and refuses without running anything.
                    if not (reused and {400, 404} & set(statuses)) or error.code == types.INVALID_PARAMS:
                        raise
                link.end()
                statuses.clear()
                link = _link_to(self.address)
                return await request(link, await link.opened())
        except Exception as error:
            if isinstance(error, TimeoutError) and self.address.command:
                link.note_timeout()
            raise self._explained(
                root_cause(error), link, statuses if link.client else link.statuses
            ) from None

    def _explained(self, error: BaseException, link: _Link, statuses: list[int]) -> FunctionzError:
        status = statuses[-1] if statuses else 0
        hint, transient = "", True
        if isinstance(error, TimeoutError):
            what = f"did not answer within {self.timeout:g} s"
            hint = "If it is only slow, raise its timeout."
            what += ", and wrote something that is not MCP" if link.garbled else ""
        elif status in (401, 403):
            what, hint, transient = f"refused us (HTTP {status})", "Check the token in its headers.", False
        elif isinstance(error, MCPError) and error.code == types.INVALID_PARAMS:
            return InvalidArguments(
                f"The MCP server {self.name} refused the call: {shorten(str(error), 500)}"
            )
        elif status:
            what, transient = f"answered HTTP {status}", status >= 500 or status == 429
            hint = "Check its URL, which often ends in /mcp." if status in (404, 405) else ""
        elif isinstance(error, OSError) and self.address.command and link.client is None:
            culprit = error.filename or self.address.command[0]  # Windows names none
            what, transient = f"could not be started: {error.strerror or error}: {culprit}", False
        elif isinstance(error, (ConnectionClosedError, httpx2.HTTPError, OSError)):
            unreached = f"cannot be reached: {explain(error.__cause__ or error)}"
            what = "exited" if self.address.command else unreached
        elif isinstance(error, ValidationError) or getattr(error, "code", 0) == types.PARSE_ERROR:
            what, transient = "sent a malformed reply", False
        else:
            what, transient = f"failed: {shorten(str(error) or type(error).__name__, 500)}", False
        if transient and (said := " ".join(link.stderr.decode(errors="replace").split())):
            hint = f"{hint} Its stderr ends: {said}".strip()
        message = f"The MCP server {self.name} {what.rstrip('.')}."
        return PeerError(message, hint=hint, server=self.name, transient=transient)


async def _all_tools(client: Client) -> list[Signature]:
    found: dict[str, Signature] = {}
    cursor, seen = None, set()
    for _ in range(_MOST_PAGES):
        page, before = await client.list_tools(cursor=cursor), len(found)
        for tool in page.tools:
            found.setdefault(tool.name, Signature(tool.name, tool.description or "", tool.input_schema))
        # Some servers never advance their cursor, and some advance it for ever over the same tools.
        stuck = len(found) == before and (page.next_cursor in seen or page.tools)
        if not (cursor := page.next_cursor) or stuck:
            return list(found.values())
        seen.add(cursor)
    raise ValueError(f"its list of tools has more than {_MOST_PAGES:,} pages")


_current: dict[ServerAddress, _Link] = {}
_links: set[_Link] = set()
"""Also those that were replaced and are still closing."""
_used: dict[ServerAddress, list[object]] = {}


def note_use(server: object, address: ServerAddress) -> None:
    """So that `close(server)` finds the links that it used, whatever its variables stood for then."""
    if server not in (users := _used.setdefault(address, [])):
        users.append(server)


def _link_to(address: ServerAddress) -> _Link:
    if address not in _current or not _current[address].alive:
        _current[address] = _Link(address)
    return _current[address]


async def _at_home(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on the background loop. Cancelling the caller cancels it."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, background_loop()))


async def close(server: object = None) -> None:
    """End the links of `server`, or all of them. On the background loop only."""
    links = [link for link in _links if server is None or server in _used[link.address]]
    for link in links:
        link.end()
    if links:
        await asyncio.wait([link.owner for link in links], timeout=_CLOSING_SECONDS)


@atexit.register
def _close_all() -> None:
    if _links:
        asyncio.run_coroutine_threadsafe(close(), background_loop()).result()


def _forget() -> None:
    _current.clear()
    _links.clear()


if hasattr(os, "register_at_fork"):  # a forked child must neither use nor close its parent's links
    os.register_at_fork(after_in_child=_forget)

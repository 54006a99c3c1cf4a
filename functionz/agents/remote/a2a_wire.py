"""Requests to a remote agent through the A2A SDK, each within the client's timeout."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx2
from a2a import types
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.utils.errors import A2AError, TaskNotFoundError

from functionz.agents.remote import a2a_messages as messages
from functionz.agents.remote.a2a_facts import A2ATask, Card
from functionz.agents.remote.addresses import is_loopback, root_cause
from functionz.core.errors import FunctionzError, NotFound, PeerError, explain
from functionz.core.text import shorten

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_CANCEL_SECONDS = 1


@dataclass(frozen=True)
class RemoteAgent:
    """An `A2AClient` with its variables filled in."""

    label: str
    skill: str
    timeout: float
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)

    async def card(self) -> Card:
        async with self._explained(), self._http() as http, asyncio.timeout(self.timeout):
            return messages.card_of(await self._card(http))

    async def start(self, x: Any, earlier: A2ATask | None) -> A2ATask:
        task = types.Task()
        async with self._client(streaming=False) as client:
            async for update in client.send_message(self._request(x, earlier)):
                messages.advance(task, update)
            return messages.task_of(task)

    async def follow(
        self, x: Any, report: Callable[[A2ATask], object], earlier: A2ATask | None = None
    ) -> A2ATask:
        """Start a task and see it to its end. If that is cut short, the agent is asked to stop too."""
        task, pause = types.Task(), _FIRST_PAUSE
        async with self._client(streaming=True, abandoned=task) as client:
            updates: Any = client.send_message(self._request(x, earlier))
            async with aclosing(updates):
                async for update in updates:
                    messages.advance(task, update)
                    report(messages.task_of(task))
            if not task.status.state:
                raise ValueError("there is no task in it")
            while (seen := messages.task_of(task)).running:  # it cannot stream, or its stream ended early
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
                task.CopyFrom(await client.get_task(types.GetTaskRequest(id=task.id)))
                if messages.task_of(task) != seen:
                    report(messages.task_of(task))
            return seen

    async def get(self, task_id: str) -> A2ATask:
        async with self._client(streaming=False) as client:
            return messages.task_of(await client.get_task(types.GetTaskRequest(id=task_id)))

    async def cancel(self, task_id: str) -> A2ATask:
        async with self._client(streaming=False) as client:
            return messages.task_of(await client.cancel_task(types.CancelTaskRequest(id=task_id)))

    def _request(self, x: Any, earlier: A2ATask | None) -> types.SendMessageRequest:
        message = types.Message(
            message_id=str(uuid.uuid4()),
            role=types.Role.ROLE_USER,
            parts=[messages.input_part(x)],
            metadata={"skill": self.skill} if self.skill else None,
            context_id=earlier.context_id if earlier else None,
            task_id=earlier.id if earlier and earlier.state.endswith("_required") else None,
        )
        return types.SendMessageRequest(message=message)

    def _http(self) -> httpx2.AsyncClient:
        local = is_loopback(urlsplit(self.url).hostname or "")
        return httpx2.AsyncClient(headers=self.headers, timeout=None, trust_env=not local)

    async def _card(self, http: httpx2.AsyncClient) -> types.AgentCard:
        base, _, file = self.url.rpartition("/")
        if urlsplit(self.url).path.endswith(".json"):
            return await A2ACardResolver(http, base, file).get_agent_card()
        return await A2ACardResolver(http, self.url).get_agent_card()

    @asynccontextmanager
    async def _client(self, *, streaming: bool, abandoned: types.Task | None = None) -> AsyncIterator[Client]:
        client, home = None, urlsplit(self.url)
        async with self._explained(), self._http() as http:
            try:
                async with asyncio.timeout(self.timeout):
                    card = await self._card(http)
                    # A card may name any host, and often a wrong one. Input and token go where the user said.
                    for interface in card.supported_interfaces:
                        there = urlsplit(interface.url)
                        interface.url = there._replace(scheme=home.scheme, netloc=home.netloc).geturl()
                    config = ClientConfig(
                        streaming=streaming,
                        polling=True,
                        httpx_client=http,
                        supported_protocol_bindings=["JSONRPC", "HTTP+JSON"],
                    )
                    yield (client := ClientFactory(config).create(card))
            except (asyncio.CancelledError, TimeoutError):
                if client and abandoned is not None and abandoned.id:
                    with suppress(Exception):
                        async with asyncio.timeout(_CANCEL_SECONDS):
                            await client.cancel_task(types.CancelTaskRequest(id=abandoned.id))
                raise

    @asynccontextmanager
    async def _explained(self) -> AsyncIterator[None]:
        try:
            yield
        except FunctionzError:
            raise
        except Exception as error:
            raise self._failure(root_cause(error)) from None

    def _failure(self, error: BaseException) -> FunctionzError:
        name, cause, hint = self.label, error.__cause__, ""
        status = cause.response.status_code if isinstance(cause, httpx2.HTTPStatusError) else 0
        if isinstance(error, TaskNotFoundError):
            return NotFound(f"The agent {name} has no such task.", agent=name)
        if isinstance(error, TimeoutError):
            what = f"did not finish within {self.timeout:g} s"
            hint = "If it is only slow, raise its timeout."
        elif status in (401, 403):
            what, hint = f"refused us (HTTP {status})", "Check its token."
        elif status:
            what, hint = f"answered HTTP {status}", "Check its URL." if status in (404, 405) else ""
        elif isinstance(cause, httpx2.RequestError):
            what = f"cannot be reached: {explain(cause)}"
        elif isinstance(error, A2AError) and cause is None:
            what = f"refused the request: {shorten(str(error), 500)}"
        else:
            what = f"sent a malformed reply: {shorten(' '.join(str(cause or error).split()), 200)}"
        return PeerError(f"The agent {name} {what.rstrip('.')}.", hint=hint, agent=name)

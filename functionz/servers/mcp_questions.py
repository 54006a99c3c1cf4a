"""Asking the client something in the middle of a tool call: for its roots, or for its user's yes.

Up to protocol 2025-11-25 the server sends a request of its own. From 2026-07-28 it answers the call with the
question, and the client calls again with the reply. The work waits meanwhile, so nothing is done twice.
"""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

R = TypeVar("R", bound=BaseModel)

_KEY = "question"
_WAIT_SECONDS = 15 * 60  # for a person
_ROOTS_SECONDS = 30
_MOST_WAITING = 32
_ROOTS = types.ClientCapabilities(roots=types.RootsCapability())
_FORMS = types.ClientCapabilities(
    elicitation=types.ElicitationCapability(form=types.FormElicitationCapability())
)


@dataclass(frozen=True)
class _Question:
    request: types.InputRequest
    reply: asyncio.Future[object]


class ClientLine:
    """To the client that made one call. A client that cannot answer has no roots, and says no."""

    def __init__(self, request: ServerRequestContext[None]) -> None:
        self.request = request
        """The latest of the call's requests."""
        self.has_roots = request.session.check_client_capability(_ROOTS)
        self.has_user = request.session.check_client_capability(_FORMS)
        self.by_results = request.protocol_version in MODERN_PROTOCOL_VERSIONS
        self.questions: asyncio.Queue[_Question] = asyncio.Queue()

    async def roots(self) -> list[str]:
        """Their URIs."""
        listed = await self._ask(types.ListRootsRequest(), types.ListRootsResult) if self.has_roots else None
        return [str(root.uri) for root in listed.roots] if listed else []

    async def agrees(self, message: str) -> bool:
        """The form has no field: to accept it is the yes."""
        if not self.has_user:
            return False
        form = types.ElicitRequestFormParams(
            message=message, requested_schema={"type": "object", "properties": {}}
        )
        reply = await self._ask(types.ElicitRequest(params=form), types.ElicitResult)
        return reply is not None and reply.action == "accept"

    async def _ask(self, question: types.ListRootsRequest | types.ElicitRequest, kind: type[R]) -> R | None:
        if self.by_results:
            reply: asyncio.Future[object] = asyncio.get_running_loop().create_future()
            self.questions.put_nowait(_Question(question, reply))
            given = await reply
            return given if isinstance(given, kind) else None
        seconds = _WAIT_SECONDS if isinstance(question, types.ElicitRequest) else _ROOTS_SECONDS
        about = ServerMessageMetadata(related_request_id=self.request.request_id)
        with suppress(MCPError, ValidationError):
            return await self.request.session.send_request(question, kind, seconds, about)
        return None


@dataclass(frozen=True)
class _Waiting:
    line: ClientLine
    work: asyncio.Task[types.CallToolResult]
    call: tuple[str, dict[str, Any] | None]
    reply: asyncio.Future[object]
    expiry: asyncio.TimerHandle


class WaitingCalls:
    """Runs tool calls, and holds those that wait for the client to call again."""

    def __init__(self) -> None:
        self._waiting: dict[str, _Waiting] = {}

    async def answer(
        self,
        request: ServerRequestContext[None],
        call: types.CallToolRequestParams,
        work: Callable[[ClientLine], Coroutine[Any, Any, types.CallToolResult]],
    ) -> types.CallToolResult | types.InputRequiredResult:
        if call.request_state is not None:
            waiting = self._resumed(request, call)
            return await self._next(waiting.line, waiting.work, call)
        line = ClientLine(request)
        if not (line.by_results and (line.has_roots or line.has_user)):
            return await work(line)
        return await self._next(line, asyncio.create_task(work(line)), call)

    def close(self) -> None:
        for state in list(self._waiting):
            self._give_up(state)

    async def _next(
        self, line: ClientLine, work: asyncio.Task[types.CallToolResult], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        asked = asyncio.create_task(line.questions.get())
        try:
            await asyncio.wait([work, asked], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            work.cancel()
            raise
        finally:
            asked.cancel()
        if work.done():
            return work.result()
        if len(self._waiting) >= _MOST_WAITING:
            self._give_up(next(iter(self._waiting)))
        state = secrets.token_urlsafe(24)  # it says nothing and cannot be guessed, so it needs no seal
        expiry = asyncio.get_running_loop().call_later(_WAIT_SECONDS, self._give_up, state)
        question = asked.result()
        self._waiting[state] = _Waiting(line, work, (call.name, call.arguments), question.reply, expiry)
        return types.InputRequiredResult(input_requests={_KEY: question.request}, request_state=state)

    def _resumed(self, request: ServerRequestContext[None], call: types.CallToolRequestParams) -> _Waiting:
        state = call.request_state or ""
        if state not in self._waiting or self._waiting[state].call != (call.name, call.arguments):
            raise MCPError(types.INVALID_PARAMS, "No such call is waiting for an answer. Make it afresh.")
        waiting = self._waiting.pop(state)
        waiting.expiry.cancel()
        waiting.line.request = request
        if not waiting.reply.done():  # whatever asked may have run out of time
            waiting.reply.set_result((call.input_responses or {}).get(_KEY))
        return waiting

    def _give_up(self, state: str) -> None:
        waiting = self._waiting.pop(state)
        waiting.expiry.cancel()
        waiting.reply.cancel()  # a thread may be what waits for it
        waiting.work.cancel()

"""The one model client: every provider, any compatible server, and the embedded model."""

from __future__ import annotations

import asyncio
import random
from dataclasses import replace
from functools import cache
from importlib import import_module

from functionz.core.blocking import in_thread
from functionz.core.errors import UnusableReply
from functionz.core.messages import Reply, Request, Usage
from functionz.core.ports import Emit
from functionz.model.assembly import Assembly
from functionz.model.endpoint import Address, Endpoint
from functionz.model.failures import Failure
from functionz.model.providers import Provider
from functionz.model.request_body import BAD_SCHEMA, Body, concession, request_body

RETRIES = 3
_FIRST_WAIT = 0.5
_EMPTY_REPLIES = 3


class ChatModel:
    """A model behind the OpenAI chat protocol. It stops sending whatever its server has refused."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._learned: Provider | None = None

    @property
    def name(self) -> str:
        return self.endpoint.name

    def __repr__(self) -> str:
        return f"<model {self.name}>"

    async def respond(self, request: Request, emit: Emit) -> Reply:
        address, spent = await self._address(emit), Usage()
        for _ in range(_EMPTY_REPLIES):
            reply = await self._persist(address, request, emit)
            spent += reply.usage
            if reply.text.strip() or reply.tool_calls:
                return replace(reply, usage=spent)
            if reply.finish_reason == "length":
                raise UnusableReply(
                    f"{self.name} reached its token limit before it wrote any answer.",
                    hint="Raise max_tokens: reasoning counts against it.",
                )
            if reply.finish_reason == "content_filter":
                raise UnusableReply(
                    f"The content filter of {self.name} withheld the reply.", hint="Reword the request."
                )
        raise UnusableReply(
            f"{self.name} gave an empty reply {_EMPTY_REPLIES} times.",
            hint="Check that it is a chat model, or use another.",
        )

    async def _address(self, emit: Emit) -> Address:
        return self.endpoint.address()

    def _body(self, request: Request, provider: Provider) -> Body:
        return request_body(request, self.endpoint.model, provider)

    async def _persist(self, address: Address, request: Request, emit: Emit) -> Reply:
        """Try until there is a reply: giving up what the server refuses, and waiting out passing failures."""
        allowed = self.endpoint.settings.number("FUNCTIONZ_RETRIES", RETRIES)
        provider = self._learned or self.endpoint.dialect()
        tried, retries, lasting = {provider}, 0, True
        while True:
            body = self._body(request, provider)
            assembly = Assembly(request, emit, calls_as_text=not provider.native_tools)
            try:
                await self._send(address, body, assembly)
            except Failure as failure:
                easier = concession(provider, body, failure.detail) if failure.objects() else None
                if easier and easier not in tried and not assembly.spoke:
                    tried.add(provider := easier)
                    lasting = lasting and not BAD_SCHEMA.search(failure.detail)
                    continue
                if assembly.spoke or retries >= failure.retries(int(min(allowed, 100))):
                    raise failure.explained(self.name, address, retries + len(tried)) from None
                await self._wait(failure, retries, emit)
                retries += 1
            else:
                if len(tried) > 1 and lasting:  # only what proved to help is remembered
                    self._learned = provider
                return assembly.reply()

    async def _send(self, address: Address, body: Body, assembly: Assembly) -> None:
        if not _load_transport.cache_info().currsize:
            await in_thread(_load_transport)
        from functionz.model.transport import exchange

        body = {**body, **self.endpoint.extra_body()}
        try:
            async with asyncio.timeout(deadline := self.endpoint.deadline()):
                ended = await exchange(address, body, self.endpoint.timeout(), assembly.add)
        except TimeoutError:
            raise Failure("slow", f"{deadline:g}") from None
        except Failure as failure:  # after the finish reason, only the token count is left to lose
            if not (ended := failure.kind == "cut" and assembly.finish_reason is not None):
                raise
        if not ended and assembly.finish_reason is None:
            raise Failure("cut", "the stream ended early")

    async def _wait(self, failure: Failure, retries: int, emit: Emit) -> None:
        seconds = failure.retry_after
        if seconds is None:  # spread out, so that parallel branches do not all come back at once
            seconds = min(_FIRST_WAIT * 2**retries, 8) * random.uniform(0.75, 1)
        if seconds >= 2:
            emit("notice", message=f"{self.name} is not available. Trying again in {seconds:.0f} s.")
        await asyncio.sleep(seconds)


@cache
def _load_transport() -> None:
    """Off the loop, which the import of `openai` would hold up for a second."""
    import_module("functionz.model.transport")

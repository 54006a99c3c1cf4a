"""The one model client: every provider, any compatible server, and the embedded model."""

from __future__ import annotations

import asyncio
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import takewhile

from functionz.core.blocking import in_thread
from functionz.core.errors import UnusableReply
from functionz.core.messages import OPAQUE, PICTURES, Reply, Request, Usage, without
from functionz.core.ports import Emit
from functionz.model.assembly import Assembly
from functionz.model.concessions import Concession, concessions
from functionz.model.endpoint import Address, Endpoint, shown
from functionz.model.failures import LONGEST_WAIT, Cause, Failure
from functionz.model.providers import Provider
from functionz.model.request_body import Body, request_body
from functionz.model.text_calls import is_only_a_call
from functionz.model.thinking import OPENED_BY_TEMPLATE

RETRIES = 3
_FIRST_WAIT = 0.5
_EMPTY_REPLIES = 3
_CONCESSIONS = 12


class ChatModel:
    """A model behind the OpenAI protocol. It stops sending whatever its server has refused."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._learned: Provider | None = None
        self._notice = endpoint.notice
        self._opens_thinking = endpoint.is_users_own and bool(OPENED_BY_TEMPLATE.search(endpoint.model))

    @property
    def name(self) -> str:
        return self.endpoint.name

    @property
    def dialect(self) -> Provider:
        """The provider's row, with what has been learned of this server."""
        return self._learned or self.endpoint.dialect()

    def __repr__(self) -> str:
        return f"<model {self.name}>"

    async def respond(self, request: Request, emit: Emit) -> Reply:
        if notice := self._notice:
            self._notice = ""
            emit("notice", message=notice)
        address, spent = await self._address(emit), Usage()
        if self.endpoint.provider.abilities_route and any(PICTURES in turn for turn in request.messages):
            await self._ask_whether_it_sees(address)
        for _ in range(_EMPTY_REPLIES):
            reply = await self._persist(address, request, emit)
            spent += reply.usage
            if is_only_a_call(reply, request):
                raise UnusableReply(
                    f"{self.name} wrote a tool call in place of an answer, though it has no tools.",
                    hint="Give it the tools that the prompt speaks of, or reword the prompt.",
                    reply=reply.text,
                )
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

    async def _ask_whether_it_sees(self, address: Address) -> None:
        if route := self.dialect.abilities_route:
            await in_thread(_load_transport)
            from functionz.model.transport import sees

            if (answer := await sees(address, route, self.endpoint.model)) is not None:
                self._learned = replace(self.dialect, sees=answer, abilities_route="")

    def _body(self, request: Request, provider: Provider) -> Body:
        endpoint = self.endpoint
        return request_body(request, endpoint.other_id if provider.other_id else endpoint.model, provider)

    async def _persist(self, address: Address, request: Request, emit: Emit) -> Reply:
        """Try until there is a reply: giving up what the server refuses, and waiting out passing failures."""
        allowed = self.endpoint.settings.number("FUNCTIONZ_RETRIES", RETRIES)
        maker = f"{shown(address.url)} {self.endpoint.model.rpartition('/')[0]}".strip()
        request, dialect = _with_opaque_of(maker, request), self.dialect
        tried, retries, lasting = [dialect], 0, True
        while True:
            body = self._body(request, dialect)
            assembly = Assembly(
                request, emit, maker, calls_as_text=not dialect.native_tools, opened=self._opens_thinking
            )
            used = (
                replace(address, key=address.spare_key) if dialect.spare_key and not address.key else address
            )
            try:
                await self._send(used, body, assembly)
            except Failure as failure:
                failure.said = failure.said.without(message.get("content") for message in request.messages)
                options = (
                    *self._rereadings(dialect, used, failure),
                    *concessions(dialect, request, body, failure),
                )
                easier = next((option for option in options if option.dialect not in tried), None)
                if easier and len(tried) <= _CONCESSIONS and not assembly.spoke:
                    tried.append(dialect := easier.dialect)
                    lasting = lasting and easier.lasting
                    continue
                if assembly.spoke or retries >= failure.retries(int(min(allowed, 100))):
                    raise failure.explained(self.name, used, retries + len(tried)) from None
                await self._wait(failure, retries, emit)
                retries += 1
            else:
                if len(tried) > 1 and lasting:  # only what proved to help is remembered
                    self._learned = dialect
                if not dialect.sees and (unseen := _new_pictures(request)):
                    told = f"{self.name} takes no pictures, or not these, so it got a note in their place."
                    emit("notice", message=told, unseen=unseen)
                reply = assembly.reply()
                self._opens_thinking = assembly.opened
                return reply

    def _rereadings(self, dialect: Provider, address: Address, failure: Failure) -> Iterator[Concession]:
        """The other meaning of a name such as `openai/x` at a URL of the user's."""
        is_of_the_route = dialect.responses in ("with tools", "always") and not failure.said.says("model")
        if (
            failure.cause is Cause.NO_MODEL
            and failure.status >= 400
            and self.endpoint.other_id
            and not is_of_the_route
        ):
            yield Concession(replace(dialect, other_id=True))
        if failure.cause is Cause.KEY and address.spare_key:
            yield Concession(replace(dialect, spare_key=True))

    async def _send(self, address: Address, body: Body, assembly: Assembly) -> None:
        if not _load_transport.cache_info().currsize:
            await in_thread(_load_transport)
        from functionz.model.transport import exchange

        take = assembly.add_event if "input" in body else assembly.add
        body = {**body, **self.endpoint.extra_body()}
        try:
            async with asyncio.timeout(deadline := self.endpoint.deadline()):
                ended = await exchange(address, body, self.endpoint.timeout(), take)
        except TimeoutError:
            raise Failure("slow", f"{deadline:g}") from None
        except Failure as failure:  # after the finish reason, only the token count is left to lose
            if not (ended := failure.kind == "cut" and assembly.finish_reason is not None):
                raise
        if assembly.finish_reason is None and (not ended or "input" in body):
            raise Failure("cut", "the stream ended early")

    async def _wait(self, failure: Failure, retries: int, emit: Emit) -> None:
        seconds = failure.retry_after
        if seconds is None:  # spread out, so that parallel branches do not all come back at once
            seconds = min(_FIRST_WAIT * 2**retries, 8) * random.uniform(0.75, 1)
            seconds = min(seconds * 20, LONGEST_WAIT) if failure.is_per_minute else seconds
        if seconds >= 2:
            state = "is limiting requests" if failure.cause is Cause.RATE else "is not available"
            emit("notice", message=f"{self.name} {state}. Trying again in {seconds:.0f} s.")
        await asyncio.sleep(seconds)


def _with_opaque_of(maker: str, request: Request) -> Request:
    """Without what other servers attached. Behind a gateway, each maker of models counts as one."""
    if not any(OPAQUE in message for message in request.messages):
        return request
    messages = [
        message if message.get(OPAQUE, {}).get("maker") == maker else without(message, OPAQUE)
        for message in request.messages
    ]
    return replace(request, messages=messages)


def _new_pictures(request: Request) -> int:
    fresh = takewhile(lambda message: message["role"] != "assistant", reversed(request.messages))
    return sum(len(message.get(PICTURES, ())) for message in fresh)


@cache
def _load_transport() -> None:
    """Off the loop, which the import of `openai` would hold up for a second."""
    import_module("functionz.model.transport")

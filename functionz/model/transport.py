"""One try at a request, over the `openai` package's connection. Importing this takes a second."""

from __future__ import annotations

import asyncio
import json
import os
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import openai

from functionz.core import limits
from functionz.model.endpoint import Address, is_loopback
from functionz.model.error_bodies import one_line
from functionz.model.failures import Failure

_CONNECT_SECONDS = 10
_DRAIN_SECONDS = 0.5
_EVENTS = (b"data:", b"error:")  # the second is llama.cpp's


class _Client(openai.AsyncOpenAI):
    def __init__(self, address: Address) -> None:
        http = openai.DefaultAsyncHttpxClient(trust_env=not is_loopback(address.url), follow_redirects=False)
        http.headers.clear()
        super().__init__(
            base_url=address.url,
            api_key=address.key.value if address.key else "none",
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=http,
        )
        # The SDK also takes an organisation and further headers from the environment, for OpenAI alone.
        self._sent = {
            name: value
            for name, value in super().default_headers.items()
            if name in ("Content-Type", "User-Agent")
            or (address.is_openai and value and not name.startswith(("X-Stainless", "Authorization")))
        } | address.key_headers()

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Few, since headers take a good part of the time that a request costs us."""
        return self._sent


# A connection belongs to the loop that opened it.
_Clients = dict[Address, _Client]
_pools: dict[asyncio.AbstractEventLoop, tuple[_Clients, AsyncGenerator[None, None]]] = {}


async def exchange(
    address: Address, body: Mapping[str, Any], timeout: float, take: Callable[[Mapping[str, Any]], None]
) -> bool:
    """Pass each chunk to `take`, or raise `Failure`. The result is whether the server marked the end.

    `timeout` bounds each wait for a chunk. The SDK's typed calls are passed by: they cost more than the
    request itself on loopback, and cannot read a whole completion where a stream was asked for.
    """
    client = await _client(address)
    content = json.dumps(body, ensure_ascii=False, default=dict).encode(errors="replace")
    response, ended = None, False
    try:
        async with asyncio.timeout(timeout) as silence:
            stream = await client.post(
                address.route("responses" if "input" in body else "chat/completions"),
                cast_to=object,
                content=content,
                options=_options(address),
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            response, pending, clock = stream.response, b"", asyncio.get_running_loop().time
            is_stream = None
            async for piece in response.aiter_bytes():
                pending += piece
                if len(pending) > limits.VALUE_BYTES:
                    raise Failure("garbled", "a reply with no end")
                if is_stream is None and len(opening := pending.lstrip()) >= 6:
                    is_stream = opening.startswith((*_EVENTS, b"event:", b"id:", b"retry:", b":"))
                if is_stream:
                    *lines, pending = pending.split(b"\n")
                    if events := [line for line in lines if line.startswith(_EVENTS)]:
                        ended = ended or _take_events(events, take)
                        # Reading on to the end of the body frees the connection for the next request.
                        deadline = clock() + (_DRAIN_SECONDS if ended else timeout)
                        # Moving the timer costs as much as reading a chunk, so it may lag by a hundredth.
                        if abs(deadline - (silence.when() or 0)) > min(timeout, 1) / 100:
                            silence.reschedule(deadline)
            if not is_stream:
                _take(pending, take, whole=True)
                return True
            return ended or pending.replace(b" ", b"").strip() == b"data:[DONE]" or _take_last(pending, take)
    except openai.APIStatusError as error:
        reply = error.response
        raise Failure.refusal(reply.text, reply.status_code, _retry_after(reply.headers)) from None
    except (TimeoutError, openai.APIConnectionError, httpx2.HTTPError, OSError) as error:
        if ended:
            return True
        raise _lost(error, timeout) from None
    finally:
        if response is not None:
            await response.aclose()


async def sees(address: Address, route: str, model: str) -> bool | None:
    """Whether the server lists vision among the model's abilities. None where it does not say."""
    client = await _client(address)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            answer = await client.post(
                address.url.partition("?")[0].removesuffix("/v1") + route,
                cast_to=httpx2.Response,
                body={"model": model},
                options=_options(address),
            )
        return "vision" in answer.json()["capabilities"]
    except (TimeoutError, openai.APIError, LookupError, TypeError, ValueError):
        return None


def _options(address: Address) -> openai.RequestOptions:
    return {} if address.key else {"headers": {"Authorization": openai.omit}}


def _take_events(lines: list[bytes], take: Callable[[Mapping[str, Any]], None]) -> bool:
    for line in lines:
        kind, _, event = line.partition(b":")
        if kind == b"error":
            raise Failure.refusal(event.decode(errors="replace"))
        if (event := event.strip()) == b"[DONE]":
            return True
        if event:
            _take(event, take)
    return False


def _take_last(line: bytes, take: Callable[[Mapping[str, Any]], None]) -> bool:
    """An event that the stream ended on without a line break counts only if it is whole."""
    if line.startswith(b"data:"):
        try:
            _take(line[5:], take)
        except Failure as failure:
            if failure.kind != "garbled":
                raise
    return False


def _take(data: bytes, take: Callable[[Mapping[str, Any]], None], *, whole: bool = False) -> None:
    text = data.decode(errors="replace")
    try:
        chunk = json.loads(text)
        if chunk.get("error") or "error" in (chunk.get("object"), chunk.get("type")):
            raise Failure.refusal(chunk)
        if whole and "choices" not in chunk and "output" not in chunk:
            raise ValueError("no choices")
        take(chunk)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise Failure("garbled", one_line(text, 80) or "nothing") from None


def _lost(error: BaseException, timeout: float) -> Failure:
    cause = (error.__cause__ if isinstance(error, openai.APIConnectionError) else None) or error
    if isinstance(cause, TimeoutError):
        return Failure("silent", f"{timeout:g}")
    unreachable = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
    return Failure("unreachable" if unreachable else "cut", one_line(str(cause) or type(cause).__name__, 160))


def _retry_after(headers: httpx2.Headers) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return max(0, float(headers["retry-after-ms"]) / 1000)
        wait = headers.get("retry-after", "")
        return max(0, parsedate_to_datetime(wait).timestamp() - time.time() if ":" in wait else float(wait))
    except ValueError:
        return None


async def _client(address: Address) -> _Client:
    loop = asyncio.get_running_loop()
    if loop not in _pools:
        for closed in [other for other in list(_pools) if other.is_closed()]:
            _pools.pop(closed, None)
        fresh: _Clients = {}
        _pools[loop] = fresh, _close_with_loop(fresh)
        await anext(_pools[loop][1])
    clients = _pools[loop][0]
    if address not in clients:
        clients[address] = _Client(address)
    return clients[address]


async def _close_with_loop(clients: _Clients) -> AsyncGenerator[None, None]:
    """Finishing its async generators is the one thing that a loop does for others as it shuts down."""
    try:
        yield
    finally:
        while clients:
            await clients.popitem()[1].close()


def withheld_headers(address: Address) -> dict[str, Any]:
    """Omits what the SDK adds from the environment, which is meant for OpenAI alone."""
    custom = (line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").splitlines())
    names = [] if address.is_openai else ["OpenAI-Organization", "OpenAI-Project", *custom]
    return dict.fromkeys(names, openai.omit)

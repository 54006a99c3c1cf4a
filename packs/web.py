"""HTTP for agents and stored code. The host makes each request, and only to a host that was granted."""

from __future__ import annotations

import asyncio
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import InputError, PeerError, TimedOut, explain
from functionz.core.grants import origin_of
from functionz.core.text import decode, shorten
from functionz.files.documents import parse_json
from functionz.registry.natives import native

if TYPE_CHECKING:
    import httpx2

_PORTS = {"http": 80, "https": 443}
_REDIRECTS = 5
_LONGEST_SECONDS = 300
_DEFAULT_HEADERS = {"user-agent": "functionz", "accept": "*/*", "accept-encoding": "gzip"}
# Any other header may be a credential: X-Api-Key is one as much as Authorization is.
_FORWARDED = frozenset({*_DEFAULT_HEADERS, "accept-language", "content-type"})
_FRAMING = ("host", "content-length", "transfer-encoding")


@native(guarded=False, repeatable=True)
async def http_get(
    ctx: Context, url: str, params: dict[str, Any] | None = None, headers: dict[str, str] | None = None
) -> Any:
    """Fetch a URL. Gives the value of a JSON reply, or else its text. An error status fails.

    Args:
        url: An http or https address.
        params: Added to the address as its query.
        headers: Such as Authorization.
    """
    reply = await _fetch(ctx, _request("GET", url, params, headers), 30)
    if reply.status >= 400:
        raise PeerError(
            f"{reply.host} answered {reply.status}: {shorten(str(reply.body()), 300)}", status=reply.status
        )
    return reply.body()


@native(guarded=False)
async def http_request(
    ctx: Context,
    url: str,
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] = "GET",
    params: dict[str, Any] | None = None,
    headers: dict[str, str] | None = None,
    json: Any = None,
    data: Any = None,
    timeout: float = 30,
) -> dict[str, Any]:
    """Send an HTTP request. Gives its status, url, headers and body, whatever the status.

    Args:
        url: An http or https address.
        method: The HTTP method.
        params: Added to the address as its query.
        headers: Such as Authorization.
        json: A body to send as JSON.
        data: A body to send as it is, or an object to send as a form.
        timeout: Seconds for the whole exchange, at most 300.
    """
    if not 0 < timeout <= _LONGEST_SECONDS:
        raise InputError(f"timeout must be above 0 and at most {_LONGEST_SECONDS} seconds, not {timeout}.")
    if json is not None and data is not None:
        raise InputError("A request has one body.", hint="Give json or data, not both.")
    body = {"json": json, "data" if isinstance(data, dict) else "content": data}
    reply = await _fetch(ctx, _request(method, url, params, headers, **body), timeout)
    return {"status": reply.status, "url": reply.url, "headers": reply.headers, "body": reply.body()}


@dataclass(frozen=True)
class _Reply:
    status: int
    url: str
    host: str
    headers: dict[str, str]
    content: bytes
    charset: str | None

    def body(self) -> Any:
        """The value of JSON, the text of text, and otherwise bytes."""
        body: Any = self.content
        with suppress(InputError):
            body = decode(self.content, self.host)
        if self.charset:
            with suppress(LookupError, UnicodeError):
                body = self.content.decode(self.charset).removeprefix("\ufeff")
        if isinstance(body, str) and "json" in self.headers.get("content-type", ""):
            with suppress(InputError):
                return parse_json(body, self.host)
        return body


def _request(
    method: str, url: str, params: dict[str, Any] | None, headers: dict[str, str] | None, **body: Any
) -> httpx2.Request:
    import httpx2

    given = {name.lower(): value for name, value in (headers or {}).items()}
    for name, value in given.items():
        if name in _FRAMING or not f"{name}{value}".isprintable():
            raise InputError(
                f"The header {name!r} cannot be sent.", hint="Leave it out, or keep it to a line."
            )
    try:
        address = httpx2.URL(url).copy_merge_params(params) if params else httpx2.URL(url)
        request = httpx2.Request(method, address, headers=_DEFAULT_HEADERS | given, **body)
        limits.check("The request's body", len(request.read()), limits.TEXT_FILE_BYTES, "bytes")
    except InputError:
        raise
    except (httpx2.InvalidURL, TypeError, ValueError) as error:
        raise InputError(f"The request cannot be made: {error}") from error
    return request


def _origin(url: httpx2.URL) -> str:
    if url.scheme not in _PORTS or not url.host or not 0 < (url.port or 80) < 2**16:
        raise InputError(f"{shorten(str(url), 100)!r} is not an http or https address.")
    return origin_of(url.host, url.port or _PORTS[url.scheme])


async def _fetch(ctx: Context, request: httpx2.Request, seconds: float) -> _Reply:
    import httpx2

    clock = asyncio.get_running_loop()
    left, allowed = seconds, set()
    # Making a client loads the certificates, which is too slow for the event loop.
    async with await in_thread(httpx2.AsyncClient, timeout=None) as client:
        for _ in range(_REDIRECTS + 1):
            if (host := _origin(request.url)) not in allowed:
                await ctx.require(f"host:{host}")  # may wait for the user, so it is off the clock
                allowed.add(host)
            deadline = clock.time() + left
            try:
                async with asyncio.timeout_at(deadline):
                    response = await client.send(request, stream=True)
                    try:
                        if not response.has_redirect_location:
                            return await _read(response, host)
                    finally:
                        await response.aclose()
                request = _redirected(request, response)
            except TimeoutError:
                raise TimedOut(f"{host} did not finish answering within {seconds:g} seconds.") from None
            except (httpx2.HTTPError, httpx2.InvalidURL, zlib.error) as error:
                raise PeerError(f"The request to {host} failed: {explain(error)}") from error
            left = deadline - clock.time()
    raise PeerError(f"{host} redirected more than {_REDIRECTS} times.")


def _redirected(request: httpx2.Request, response: httpx2.Response) -> httpx2.Request:
    import httpx2

    url = request.url.join(response.headers["location"])
    same = (url.scheme, _origin(url)) == (request.url.scheme, _origin(request.url))
    headers = {
        name: value
        for name, value in request.headers.items()
        if name not in _FRAMING and (same or name in _FORWARDED)
    }
    to_get = response.status_code == 303 or (response.status_code < 303 and request.method == "POST")
    if to_get and request.method != "HEAD":
        headers.pop("content-type", None)
        return httpx2.Request("GET", url, headers=headers)
    return httpx2.Request(request.method, url, headers=headers, content=request.content or None)


async def _read(response: httpx2.Response, host: str) -> _Reply:
    limit, content = limits.TEXT_FILE_BYTES, bytearray()
    # Unpacked here, so that the limit holds for a small reply that unpacks to a huge one.
    packed = response.headers.get("content-encoding", "").lower() in ("gzip", "deflate")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    async for chunk in response.aiter_raw():
        content += unpacker.decompress(chunk, limit + 1) if packed else chunk
        limits.check(
            f"The reply from {host}", len(content) + len(unpacker.unused_data), limit, "bytes or more"
        )
    url = str(response.url.copy_with(userinfo=b""))
    return _Reply(
        response.status_code, url, host, dict(response.headers), bytes(content), response.charset_encoding
    )

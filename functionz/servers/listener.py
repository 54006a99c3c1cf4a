"""An HTTP port for a server of ours, and who is let in."""

from __future__ import annotations

import hmac
import socket
import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from functionz.agents.remote.addresses import is_loopback
from functionz.core import limits
from functionz.core.errors import ConfigError

_DRAIN_SECONDS = 2
_TOO_LARGE = f"A request may have at most {limits.MESSAGE_BYTES:,} bytes."


class Listener:
    """Takes the port at once, so that a refusal comes before anything is announced. Port 0 is any."""

    def __init__(self, host: str, port: int, token: str | None) -> None:
        if token and not (token.isascii() and token.isprintable() and " " not in token):
            raise ConfigError("A token can hold only ASCII letters, digits and punctuation.")
        try:
            self._socket = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except (OSError, OverflowError, TypeError) as error:
            reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0].rstrip(".")
            raise ConfigError(
                f"Cannot listen on {host}:{port}: {reason}.", hint="Try another --port or --host."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        self._token = token
        self._running: tuple[uvicorn.Server, threading.Thread] | None = None

    def serve(self, app: ASGIApp, public: Collection[str] = ()) -> None:
        """Until a signal stops it. The paths in `public` need no token."""
        self._server(app, public).run([self._socket])

    def start(self, app: ASGIApp, public: Collection[str] = ()) -> None:
        """`serve`, on a thread. A request that comes before it is up waits in the socket's queue."""
        server = self._server(app, public)
        self._running = server, threading.Thread(target=server.run, args=([self._socket],), daemon=True)
        self._running[1].start()

    def stop(self) -> None:
        if self._running is not None:
            self._running[0].should_exit = True
            self._running[1].join()
        self._socket.close()

    def _server(self, app: ASGIApp, public: Collection[str]) -> uvicorn.Server:
        guarded = _Guard(app, self._token, public)
        return uvicorn.Server(
            uvicorn.Config(
                guarded,
                log_config=None,
                access_log=False,
                ws="none",
                timeout_graceful_shutdown=_DRAIN_SECONDS,
            )
        )


@dataclass(frozen=True)
class _Guard:
    app: ASGIApp
    token: str | None = field(repr=False)
    public: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(Headers(scope=scope), scope["path"])):
            status, reason = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            await JSONResponse({"error": reason}, status, challenge)(scope, receive, send)
            return
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limits.MESSAGE_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        await self.app(scope, counted, send)

    def _refusal(self, headers: Headers, path: str) -> tuple[int, str] | None:
        host, length = headers.get("host", ""), headers.get("content-length", "")
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return 403, "Requests from a web page are refused."
        if not self.token and not _names_loopback(host):  # a page whose own name was pointed at this machine
            return 403, "Without a token, this server answers only as localhost."
        if self.token and path not in self.public:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                given.strip().encode(), self.token.encode()
            ):
                return 401, "Send the server's token as: Authorization: Bearer TOKEN"
        return (413, _TOO_LARGE) if length.isdecimal() and int(length) > limits.MESSAGE_BYTES else None


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False

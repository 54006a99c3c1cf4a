"""A child's connections: the host checks the grant, connects, and passes the bytes on unread.

The child never holds the real socket, which it could turn to another address.
"""

from __future__ import annotations

import asyncio
import errno
import ipaddress
import os
import re
import socket
from contextlib import ExitStack, suppress
from dataclasses import replace

from functionz.core import limits
from functionz.core.context import Caller, Context
from functionz.core.errors import Denied, explain
from functionz.core.grants import origin_of
from functionz.sandbox.frames import Dialled
from functionz.sandbox.program import Program

_NAME = re.compile(r"[\w.-]{1,254}", re.ASCII)
_CONNECT_SECONDS = 30
_PARTING_SECONDS = 2


class Unconnected(Exception):
    """Its arguments are for the child: an errno, a text, and the host whose grant is lacking, or ""."""


class Relay:
    """The connections of one child."""

    def __init__(self) -> None:
        self._asking = asyncio.Lock()
        self._allowed: dict[str, bool] = {}
        self._dialling = 0
        self._open: set[_Connection] = set()

    async def connect(self, frame: Dialled, program: Program, ctx: Context) -> socket.socket:
        """The child's end of a new connection, or `Unconnected`. Either way, a span in the log."""
        name = _checked_name(frame)
        origin = origin_of(_as_typed(name), frame.port)
        if self._dialling + len(self._open) >= limits.CONNECTIONS:
            raise Unconnected(errno.ENOBUFS, f"{limits.CONNECTIONS} connections are open already", "")
        self._dialling += 1
        try:
            async with ctx.span("connect", op="connect", input=origin) as step:
                await self._require(origin, program, step)
                seconds = frame.seconds if 0 < frame.seconds < 2**31 else _CONNECT_SECONDS
                remote = await _dial(name, frame.port, seconds)
                step.note(result=remote.getpeername()[0])
            near, childs = socket.socketpair()
        except Denied:
            raise Unconnected(errno.EPERM, f"No grant for host:{origin}", origin) from None
        except OSError as error:
            raise Unconnected(error.errno or errno.EIO, error.strerror or str(error), "") from None
        except Exception as error:  # the user's `confirm` may raise anything, and the child is waiting
            raise Unconnected(errno.EIO, explain(error), "") from None
        finally:
            self._dialling -= 1
        self._open.add(connection := _Connection(near, remote))
        connection.closed.add_done_callback(lambda _: self._open.discard(connection))
        return childs

    async def flush(self) -> None:
        """Once the child has ended: pass on what it sent last, as the kernel would for a socket."""
        if self._open:
            await asyncio.wait([item.sending for item in self._open], timeout=_PARTING_SECONDS)

    def stop(self) -> list[asyncio.Task[None]]:
        """End every connection. Each is closed once its task is done."""
        for connection in self._open:
            connection.stop()
        return [connection.closed for connection in self._open]

    async def _require(self, origin: str, program: Program, ctx: Context) -> None:
        """Judged by the program's own grants, whoever runs it. The user is asked once for each host."""
        caller = replace(ctx.caller or Caller(program.name), grants=program.grants)
        async with self._asking:
            if origin not in self._allowed:
                self._allowed[origin] = False
                await ctx.acting_for(caller).require(f"host:{origin}")
                self._allowed[origin] = True
        if not self._allowed[origin]:
            raise Denied(f"{program.name} lacks the grant host:{origin}.", grant=f"host:{origin}")


class _Connection:
    """Bytes going both ways, until the child closes its end or `stop` is called."""

    def __init__(self, near: socket.socket, remote: socket.socket) -> None:
        near.setblocking(False)
        self.sending = asyncio.create_task(_pump(near, remote))
        self._receiving = asyncio.create_task(_pump(remote, near))
        self.closed = asyncio.create_task(self._close_after(near, remote))

    def stop(self) -> None:
        self.sending.cancel()
        self._receiving.cancel()

    async def _close_after(self, near: socket.socket, remote: socket.socket) -> None:
        with near, remote:
            await asyncio.wait([self.sending])
            try:
                near.send(b"")  # tells a child that has closed from one that has only finished sending
            except OSError:
                self.stop()
            await asyncio.wait([self._receiving])


def _checked_name(frame: Dialled) -> str:
    with suppress(ValueError):
        name = frame.name.encode("idna").decode()
        if 0 < frame.port < 2**16 and _NAME.fullmatch(name):
            return name.lower()
        if 0 < frame.port < 2**16 and "%" not in name:
            return str(ipaddress.IPv6Address(name))
    raise Unconnected(errno.EINVAL, "That is not a host's name and port", "")


def _as_typed(name: str) -> str:
    """Libraries dial `xn--bcher-kva.example`, and the user grants `bücher.example`."""
    with suppress(UnicodeError):
        return name.encode().decode("idna")
    return name


async def _dial(name: str, port: int, seconds: float) -> socket.socket:
    """Each address in turn has `seconds`, as in `socket.create_connection`."""
    loop, failure = asyncio.get_running_loop(), errno.EHOSTUNREACH
    for family, kind, protocol, _, address in await loop.getaddrinfo(name, port, type=socket.SOCK_STREAM):
        try:
            with ExitStack() as unless_connected:
                remote = unless_connected.enter_context(socket.socket(family, kind, protocol))
                remote.setblocking(False)
                remote.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                await asyncio.wait_for(loop.sock_connect(remote, address), seconds)
                unless_connected.pop_all()
                return remote
        except ConnectionRefusedError:  # which Windows' event loop gives another number
            failure = errno.ECONNREFUSED
        except OSError as error:
            failure = error.errno or errno.ETIMEDOUT
    raise OSError(failure, os.strerror(failure))


async def _pump(source: socket.socket, sink: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        while data := await loop.sock_recv(source, 2**18):
            await loop.sock_sendall(sink, data)
            await asyncio.sleep(0)  # neither call yields while both ends keep up
    for end, half in ((sink, socket.SHUT_WR), (source, socket.SHUT_RD)):
        with suppress(OSError):
            end.shutdown(half)

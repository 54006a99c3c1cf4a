"""TCP for code that may open no socket: the host connects, and what the code holds is a pipe to the host.

This is a convenience, not a guard. Code that goes round it meets the kernel's refusal, or the warden's.
"""

from __future__ import annotations

import _socket
import errno
import os
import sys
from typing import TYPE_CHECKING, Any

from functionz.core import values

if TYPE_CHECKING:
    from functionz.sandbox.inside.link import Link

_real_lookup = _socket.getaddrinfo
_INTERNET = (_socket.AF_INET, _socket.AF_INET6)

_links: dict[int, Link] = {}  # by process, since a forked one must not use its parent's
_peers: dict[int, tuple[str, int]] = {}  # by `_identity`


def install() -> None:
    """Call before `socket` is imported. Every library builds on that module, and it builds on these two."""
    vars(_socket).update(socket=_Relayed, getaddrinfo=_lookup)
    if sys.platform == "win32":
        vars(_socket).update(socketpair=_pair)


def relay_through(link: Link) -> None:
    """Until this is called, sockets are the real ones."""
    _links[os.getpid()] = link


def relay_asyncio() -> None:
    """Windows' usual event loop connects natively, past these sockets."""
    if sys.platform == "win32" and _links:
        import asyncio

        asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())


class PairEnd(_socket.socket):
    """Windows has no `socketpair`. Its ends meet on the loopback address, as the warden lets only these."""


def _pair(*_: object) -> tuple[_socket.socket, _socket.socket]:
    listener, near = PairEnd(), PairEnd()
    try:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        near.connect(listener.getsockname())
        handle, caller = listener._accept()  # type: ignore[attr-defined]
    finally:
        listener.close()
    if caller != near.getsockname():
        raise ConnectionError("another process connected to a pair of sockets")
    return near, PairEnd(fileno=handle)


def _lookup(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> Any:
    """A name stands for itself. The host resolves it, and only once it is granted."""
    if os.getpid() not in _links or host is None:
        return _real_lookup(host, port, family, type, proto, flags)
    address = (os.fsdecode(host), int(port or 0))
    return [(family or _socket.AF_INET, type or _socket.SOCK_STREAM, proto, "", address)]


class _Relayed(_socket.socket):
    __slots__ = ()

    def __init__(self, family: int = _socket.AF_INET, type: int = 1, proto: int = 0, fileno: Any = None):
        is_new = fileno is None and _is_relayed(family, type)
        if is_new and sys.platform != "win32":
            stand_in, other = _socket.socketpair()  # holds the descriptor's number until `connect`
            other.close()
            fileno = stand_in.detach()
        super().__init__(family, type, proto, fileno)
        if is_new:
            _peers.pop(_identity(self), None)

    def connect(self, address: Any, /) -> None:
        if not _is_relayed(self.family, self.type):
            return super().connect(address)
        link, peer = _links[os.getpid()], (os.fsdecode(address[0]), address[1].__index__())
        ticket, timeout = next(link.tickets), self.gettimeout()
        link.send("dialled", str(ticket), *map(values.dumps, (*peer, float(timeout or 0))))
        outcome, *rest = link.reply_to(ticket)
        if outcome == "failed":
            raise _failure(*rest)
        if not rest:  # the kernel drops a descriptor for which there is no room
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        if sys.platform == "win32":  # what came is a shared socket, which cannot take another's number
            super().close()
            super().__init__(0, 0, 0, rest[0])
        else:
            os.dup2(rest[0], self.fileno(), inheritable=False)
            os.close(rest[0])
        self.settimeout(timeout)
        _peers[_identity(self)] = peer

    def connect_ex(self, address: Any, /) -> int:
        try:
            _Relayed.connect(self, address)
        except OSError as error:
            return error.errno or errno.EIO
        return 0

    def getpeername(self) -> Any:
        if not _is_relayed(self.family, self.type):
            return super().getpeername()
        if peer := _peers.get(_identity(self)):
            return peer
        raise OSError(errno.ENOTCONN, os.strerror(errno.ENOTCONN))

    def getsockname(self) -> Any:
        return ("0.0.0.0", 0) if _is_relayed(self.family, self.type) else super().getsockname()

    def setsockopt(self, level: int, *option: Any) -> None:
        if level == _socket.SOL_SOCKET or not _is_relayed(self.family, self.type):
            super().setsockopt(level, *option)


def _identity(end: _socket.socket) -> int:
    """What lasts when `ssl` wraps a socket in another."""
    return end.fileno() if sys.platform == "win32" else os.fstat(end.fileno()).st_ino


def _is_relayed(family: int, type: int) -> bool:
    return family in _INTERNET and type & 0xF == _socket.SOCK_STREAM and os.getpid() in _links


def _failure(number: int, text: str, lacking: str) -> OSError:
    """What a real socket would raise. `_lacking` is the host whose grant would have helped, if any."""
    error = (_socket.gaierror if number < 0 else OSError)(number, text)
    vars(error)["_lacking"] = lacking
    return error

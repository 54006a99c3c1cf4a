"""The child's end of its socket to the host. A frame is a four-byte length and then its body."""

from __future__ import annotations

import _socket
import itertools
import marshal
import os
import sys
from _thread import LockType, allocate_lock
from typing import Any, NamedTuple

from functionz.core import limits

HEADER = 4
OUTPUT_BYTES = 4 * (limits.OUTPUT_CHARS + 1)
"""Enough of what a child prints to tell, in any script, that it is past the limit."""
REMARK_CHARS = 2000


def check_outputs(files: int, size: int) -> None:
    """The child checks before it sends anything, and the host as it receives."""
    limits.check("The function's output", files, limits.OUTPUT_FILES, "files")
    limits.check("The function's output", size, limits.OUTPUT_FILE_BYTES, "bytes")


class Confinement(NamedTuple):
    read: list[str]
    write: list[str]
    journals: list[str]
    """Those of `write` that SQLite will want to remove, and cannot."""
    listed: list[str]
    """Folders whose names it may see, and no more."""
    folder: str
    """Where relative paths start, or "" for the scratch folder."""
    network: bool
    subprocess: bool
    seconds: int
    rlimits: dict[str, int]
    environment: dict[str, str]
    packages: str = ""
    """A folder of the function's own packages."""


def framed(body: bytes) -> bytes:
    return len(body).to_bytes(HEADER) + body


class Link:
    """Any thread may wait for a reply. There is no reader thread: whoever waits takes a turn at reading."""

    def __init__(self, connection: _socket.socket) -> None:
        self.tickets = itertools.count(1)
        """Numbers for calls, which the host's replies repeat."""
        self._connection = connection
        self._sending = allocate_lock()
        self._state = allocate_lock()
        self._reading = False
        self._mail: dict[int, list[Any]] = {}
        self._sleepers: list[LockType] = []

    def send(self, kind: str, *fields: str) -> None:
        """Send a frame whose fields are JSON text already."""
        frame = framed(f'["{kind}",{",".join(fields)}]'.encode())
        with self._sending:
            self._connection.sendall(frame)

    def receive(self) -> Any:
        """The host's next message. A descriptor that came with it is its last item."""
        start, descriptors = b"", []
        if sys.platform != "win32":
            start, rights, _, _ = self._connection.recvmsg(HEADER, _socket.CMSG_SPACE(4))
            descriptors = [int.from_bytes(data, sys.byteorder) for _, _, data in rights if data]
        message = marshal.loads(self._read(int.from_bytes(start + self._read(HEADER - len(start)))))
        return (*message, *descriptors) if descriptors else message

    def reply_to(self, ticket: int) -> Any:
        """The host's next message about `ticket`."""
        while True:
            with self._state:
                if ticket in self._mail:
                    return self._mail.pop(ticket)
                alarm = allocate_lock() if self._reading else None
                if alarm:
                    alarm.acquire()
                    self._sleepers.append(alarm)
                self._reading = True
            if alarm:
                alarm.acquire()
            else:
                self._fetch_mail()

    def _fetch_mail(self) -> None:
        try:
            ticket, *message = self.receive()
            self._mail[ticket] = message
        except MemoryError:  # part of the frame is unread, so the link is past saving
            os.abort()
        finally:
            with self._state:
                self._reading = False
                while self._sleepers:
                    self._sleepers.pop().release()

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            if not (count := self._connection.recv_into(rest)):
                os._exit(0)  # the host hung up
            rest = rest[count:]
        return data

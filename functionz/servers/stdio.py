"""stdin and stdout for the protocol alone.

The SDK passes each read, write and flush to a thread: three hand-overs a call. Pipes and sockets, which is
what assistants give, can be served by the event loop itself.
"""

from __future__ import annotations

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from mcp.server.stdio import stdio_server

from functionz.core import limits


@asynccontextmanager
async def protocol_streams() -> AsyncIterator[Any]:
    """The SDK's two streams. From here on, whatever else is written to stdout goes to stderr."""
    pipes: Any = await _Pipes.taken() if _are_pipes() else None
    async with stdio_server(pipes, pipes) as streams:
        yield streams


def _are_pipes() -> bool:
    incoming, outgoing = os.fstat(0), os.fstat(1)
    pollable = all(stat.S_ISFIFO(end.st_mode) or stat.S_ISSOCK(end.st_mode) for end in (incoming, outgoing))
    # Writing must not turn non-blocking for stderr, nor watch the socket that requests come in on.
    shared = any(os.path.samestat(outgoing, other) for other in (incoming, os.fstat(2)))
    return sys.platform != "win32" and pollable and not shared


@dataclass(frozen=True)
class _Pipes:
    """As much of a text file as the SDK uses."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @classmethod
    async def taken(cls) -> _Pipes:
        incoming, outgoing = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
        os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
        os.close(nothing)
        os.dup2(2, 1)
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limits.VALUE_BYTES)
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), incoming)
        transport, protocol = await loop.connect_write_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), outgoing
        )
        transport.set_write_buffer_limits(0)  # so that a flush leaves nothing behind at exit
        return cls(reader, asyncio.StreamWriter(transport, protocol, None, loop))

    async def __aiter__(self) -> AsyncIterator[str]:
        while not self.reader.at_eof():
            with suppress(ValueError):  # a line past the limit is dropped, and its rest refused as malformed
                if line := await self.reader.readline():
                    yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self.writer.write(text.encode())

    async def flush(self) -> None:
        with suppress(ConnectionError):  # the client has gone, and stdin is about to end
            await self.writer.drain()

"""An agent's memory of earlier exchanges: in this process, in SQLite or in Redis."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote
from weakref import WeakKeyDictionary

from functionz.core.blocking import in_thread
from functionz.core.briefing import ConversationId as ConversationId
from functionz.core.context import Context
from functionz.core.errors import ConfigError, PeerError, missing_extra
from functionz.core.grants import Grants, reach_of, reach_of_path
from functionz.core.messages import Message, Recollection
from functionz.core.ports import Host
from functionz.core.variables import expand
from functionz.runtime.terms.fields import assign, check_choice, check_count, check_seconds

_WAIT_SECONDS = 10


class Backend(Protocol):
    """Both calls may block."""

    def read(self, key: str) -> list[Recollection]:
        """Oldest first. It may include what has expired."""

    def append(self, key: str, exchange: Recollection, size: int, now: float) -> None:
        """Keep it with the `size - 1` before it, and let go of conversations that have expired."""


@dataclass(frozen=True)
class ChatMemory:
    """The conversation of a `Memory`: the last `size` exchanges, each for `ttl` seconds (0 is for ever).

    Args:
        agent: Whose memory it is. Agents of one name share theirs.
        location: The SQLite file or the Redis URL. It may hold `${VAR}`.
        conversation: For runs whose context has no `ConversationId`.
    """

    agent: str
    strategy: str = "local"
    size: int = 20
    ttl: float = 3600
    location: str = ""
    conversation: str = "default"
    _own: LocalBackend | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_choice(self, "strategy", ("local", "sqlite", "redis"))
        check_count(self, "size", 0)
        check_seconds(self, "ttl")

    def private(self) -> ChatMemory:
        """Keep local exchanges in this object.

        Otherwise they are kept with the library, since a stored agent is loaded afresh for each run.
        """
        assign(self, _own=LocalBackend())
        return self

    def reaches(self) -> Grants:
        """A place that it names itself. With none, the library's settings choose."""
        scheme, _, address = self.location.partition("://")
        if self.strategy == "redis" and scheme != "unix":
            return reach_of(f"https://{address}", [self.location])
        return reach_of_path("write", address if self.strategy == "redis" else self.location)

    async def recall(self, ctx: Context) -> Sequence[Message]:
        if not self.size:
            return []
        kept, now = await in_thread(self._backend(ctx).read, self._key(ctx)), time.time()
        live = [exchange for exchange in kept if exchange.is_live(now)][-self.size :]
        return [message for one in live for message in one.messages()]

    async def keep(self, ctx: Context, asked: str, answered: str) -> None:
        if self.size and answered.strip():  # providers refuse a history with an empty reply in it
            now = time.time()
            exchange = Recollection(asked, answered, now + self.ttl if self.ttl else None)
            await in_thread(self._backend(ctx).append, self._key(ctx), exchange, self.size, now)

    def _key(self, ctx: Context) -> str:
        chosen = ctx.find(ConversationId)
        parts = (self.agent, str(chosen.id if chosen else self.conversation))
        return ":".join(("functionz:memory", *(quote(part, errors="surrogatepass") for part in parts)))

    def _backend(self, ctx: Context) -> Backend:
        settings, location = ctx.host.settings, expand(ctx, self.location)
        if self.strategy == "sqlite":
            from functionz.storage.conversations import MemoryFile

            return MemoryFile(Path(location).expanduser() if location else settings.home / "memory.db")
        if self.strategy == "redis":
            return RedisBackend(location or settings.get("REDIS_URL") or "redis://localhost:6379/0")
        return self._own or _of_library.setdefault(ctx.host, LocalBackend())


class LocalBackend:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, list[Recollection]] = {}

    def read(self, key: str) -> list[Recollection]:
        with self._lock:
            return list(self._kept.get(key, ()))

    def append(self, key: str, exchange: Recollection, size: int, now: float) -> None:
        with self._lock:
            self._kept = {name: kept for name, kept in self._kept.items() if kept[-1].is_live(now)}
            self._kept[key] = [*self._kept.get(key, ()), exchange][-size:]


_of_library: WeakKeyDictionary[Host, LocalBackend] = WeakKeyDictionary()


@dataclass(frozen=True)
class RedisBackend:
    """A list for each conversation, which expires with its newest exchange."""

    url: str = field(repr=False)

    def read(self, key: str) -> list[Recollection]:
        with self._client() as client:
            return [Recollection(*json.loads(text)) for text in client.lrange(key, 0, -1)]

    def append(self, key: str, exchange: Recollection, size: int, now: float) -> None:
        with self._client() as client:
            together = client.pipeline().rpush(key, json.dumps(astuple(exchange))).ltrim(key, -size, -1)
            if exchange.expires is None:
                together.persist(key)
            else:
                together.pexpire(key, max(1, round((exchange.expires - now) * 1000)))
            together.execute()

    @contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            import redis
        except ImportError as error:
            raise missing_extra("redis", "Memory in Redis") from error
        hint = "Set memory.url or REDIS_URL to a running server, or use `strategy: sqlite`."
        try:
            waits = {"socket_timeout": _WAIT_SECONDS, "socket_connect_timeout": _WAIT_SECONDS}
            # From redis-py 8 the default is 3, whose HELLO older servers and many proxies refuse.
            client = redis.Redis.from_url(self.url, protocol=2, **waits)
        except ValueError:  # its text may quote the URL, password and all
            raise ConfigError("The Redis URL is not valid.", hint=hint) from None
        try:
            with client:
                yield client
        except redis.RedisError as error:
            raise PeerError(f"The Redis memory failed: {str(error).rstrip('.')}.", hint=hint) from error

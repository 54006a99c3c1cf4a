"""What the code reaches for, from Python's audit events, so that a refusal can name the grant it lacks."""

from __future__ import annotations

import os
from collections import deque
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# For each event: what it needs, and which of its arguments name the thing.
EVENTS: dict[str, tuple[str, tuple[int, ...]]] = {
    "open": ("read", (0,)),
    "sqlite3.connect": ("database", (0,)),
    **dict.fromkeys(("os.listdir", "os.scandir"), ("list", (0,))),
    **dict.fromkeys(("os.mkdir", "os.remove", "os.rmdir", "os.truncate"), ("write", (0,))),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime", "os.setxattr"), ("write", (0,))),
    **dict.fromkeys(("os.rename", "os.link"), ("write", (0, 1))),
    "os.symlink": ("write", (1,)),
    **dict.fromkeys(
        ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"), ("network", (0,))
    ),
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto"), ("network", (1,))),
    "socket.__new__": ("socket", (1,)),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"), ("subprocess", (0,))),
    **dict.fromkeys(("os.fork", "os.forkpty", "os.spawn", "os.startfile"), ("subprocess", ())),
    **dict.fromkeys(("os.kill", "os.killpg"), ("signal", (0,))),
}

recent: deque[tuple[str, tuple[Any, ...]]] = deque(maxlen=256)
databases: set[str] = set()
"""Each that SQLite was asked to open for writing."""


def remember(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook. It only takes notes: refusing is the kernel's job."""
    if event in EVENTS:
        kind, things = need(event, arguments)
        recent.append((kind, things))
        if kind == "database" and things[0] not in ("", ":memory:"):
            databases.add(os.path.abspath(os.fsdecode(things[0])))


def need(event: str, arguments: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    """The kind of access that an event needs, and to what."""
    kind, places = EVENTS[event]
    if event == "open" and arguments[2] & _WRITING:
        kind = "write"
    if kind == "database" and isinstance(arguments[0], str) and arguments[0].startswith("file:"):
        return _database_at(arguments[0])
    return kind, tuple(arguments[place] for place in places)


def _database_at(address: str) -> tuple[str, tuple[str, ...]]:
    from urllib.parse import unquote, urlsplit

    parts = urlsplit(address)
    options = set(parts.query.split("&"))
    path = ":memory:" if "mode=memory" in options else unquote(parts.path)
    if os.name == "nt" and path[:1] + path[2:3] == "/:":  # file:///C:/sales.db
        path = path[1:]
    return "read database" if options & {"mode=ro", "immutable=1"} else "database", (path,)

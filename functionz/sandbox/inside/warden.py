"""Where the kernel cannot confine: an audit hook that refuses what the kernel would have.

It sees only what goes through Python's own functions. Native code, and code that is out to get past it, can.
"""

from __future__ import annotations

import errno
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from functionz.sandbox.inside import watch
from functionz.sandbox.inside.sockets import PairEnd

if TYPE_CHECKING:
    from functionz.sandbox.inside.link import Confinement


class Warden:
    def __init__(self, confinement: Confinement, readable: list[str], scratch: str) -> None:
        writable = set(map(Path, [scratch, os.path.realpath(os.devnull), *confinement.write]))
        visible = writable.union(map(Path, [*readable, *confinement.read]))
        self._roots = {
            "write": writable,
            "database": writable,
            "read": visible,
            "read database": visible,
            "list": visible.union(map(Path, confinement.listed)),
        }
        self._confinement = confinement

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in watch.EVENTS or (arguments and isinstance(arguments[0], PairEnd)):
            return
        kind, things = watch.need(event, arguments)
        if kind in self._roots:
            for thing in things:
                if not self._may(kind, thing):
                    watch.remember(event, arguments)
                    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), thing)
        elif not self._allows(kind, things):
            watch.remember(event, arguments)
            raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))

    def _may(self, kind: str, thing: Any) -> bool:
        if isinstance(thing, int) or thing == ":memory:":
            return True
        path = Path(os.path.realpath(os.fsdecode(thing or ".")))
        return not self._roots[kind].isdisjoint([path, *path.parents])

    def _allows(self, kind: str, things: tuple[Any, ...]) -> bool:
        if kind == "subprocess":
            return self._confinement.subprocess
        if kind == "signal":
            return self._confinement.subprocess or things[0] == os.getpid()
        return kind == "socket" or self._confinement.network

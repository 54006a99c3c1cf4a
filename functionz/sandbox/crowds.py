"""The cap on a sandbox's processes. The kernel counts by user and spares root, so the host counts too."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from functionz.core.grants import SandboxPolicy

_PAUSE = 0.05
_THREADS_EACH = 4


async def outgrown(group: int, policy: SandboxPolicy) -> None:
    """Return once the process group has more members than `policy` allows. Without /proc, never."""
    while _members(group) <= policy.processes:
        await asyncio.sleep(_PAUSE)


def backstop(policy: SandboxPolicy) -> dict[str, int]:
    """An rlimit for what grows faster than the host counts. It is of all the user's threads, in or out."""
    try:
        running = int(Path("/proc/loadavg").read_text("ascii").split()[3].partition("/")[2])
    except OSError:
        return {}
    return {"RLIMIT_NPROC": running + 1024 + _THREADS_EACH * int(policy.processes)}


def _members(group: int) -> int:
    count = 0
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            count += os.getpgid(int(entry.name)) == group
    return count

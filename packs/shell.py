"""A shell for agents and stored code. A command is not sandboxed: whoever may call this acts as the user."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any

from functionz.core import limits
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import InputError, TimedOut, ToolError
from functionz.packs.workspace import Workspace
from functionz.registry.natives import native
from functionz.sandbox.allowances import refuse_if_dry

_LONGEST_SECONDS = 600
_DRAIN_SECONDS = 2
# A list of what may pass, since no list of secrets' names could be complete.
_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "VIRTUAL_ENV"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE"),
)


@native(guarded=False)
async def run_shell(ctx: Context, command: str, timeout: float = 30) -> dict[str, Any]:
    """Run a shell command in the workspace. Gives its exit_code, stdout and stderr.

    Args:
        command: The command line.
        timeout: Seconds before it is stopped, at most 600.
    """
    if not 0 < timeout <= _LONGEST_SECONDS:
        raise InputError(f"timeout must be above 0 and at most {_LONGEST_SECONDS} seconds, not {timeout}.")
    refuse_if_dry(ctx, "call:run_shell")
    await ctx.require("call:run_shell")
    try:
        process = subprocess.Popen(
            command,
            shell=True,
            bufsize=0,
            cwd=Workspace.of(ctx).root,
            env={name: os.environ[name] for name in _INHERITED if name in os.environ},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise ToolError(f"The command could not be started: {error}.") from error
    assert process.stdout and process.stderr
    stdout, stderr = _Capture(process.stdout), _Capture(process.stderr)
    try:
        exit_code = await asyncio.wait_for(in_thread(process.wait), timeout)
    except TimeoutError:
        exit_code = None
    finally:
        _kill_group(process)
        # A process that left the group may hold the pipes open for ever.
        await asyncio.wait([stdout.reading, stderr.reading], timeout=_DRAIN_SECONDS)
    output = ctx.run.mask({"stdout": stdout.text(), "stderr": stderr.text()})
    if exit_code is None:
        raise TimedOut(
            f"The command was stopped after {timeout:g} seconds.", hint="Give a longer timeout.", **output
        )
    return {"exit_code": exit_code, **output}


class _Capture:
    """Reads a pipe to its end, so that the command never blocks on it, and keeps the start."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._kept = bytearray()
        self._size = 0
        self.reading = asyncio.ensure_future(in_thread(self._read, pipe))

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(2**16):
                self._size += len(chunk)
                self._kept += chunk[: limits.OUTPUT_CHARS - len(self._kept)]

    def text(self) -> str:
        text, lost = self._kept.decode(errors="replace"), self._size - len(self._kept)
        return f"{text}\n[{lost:,} more bytes were left out]" if lost > 0 else text


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):  # it has ended already
        if sys.platform == "win32":
            subprocess.run(
                ["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False
            )
        else:
            os.killpg(process.pid, signal.SIGKILL)

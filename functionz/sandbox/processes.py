"""Getting a fresh child: forked by the zygote where the kernel confines, or else started from nothing."""

from __future__ import annotations

import atexit
import contextlib
import marshal
import os
import signal
import socket
import sys
import threading
from array import array
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from functionz.core.errors import ErrorCode, FunctionzError
from functionz.sandbox import reach
from functionz.sandbox.inside import kernel, scratch
from functionz.sandbox.inside.link import OUTPUT_BYTES, framed
from functionz.sandbox.isolation import Level

if TYPE_CHECKING:
    from subprocess import Popen

Packages = tuple[str, ...]
"""What a child has imported before it gets its job. Each such choice has a zygote of its own."""
FOR_TABLES: Packages = (
    "pandas",
    "duckdb",
    "functionz.files.queries",
    "functionz.sandbox.inside.witnessing",
)

_SPARES = 2
if sys.platform == "win32":
    # A virtual environment's python.exe only launches this one, so a socket shared with it would go astray.
    _PYTHON = sys._base_executable  # type: ignore[attr-defined]
    _READ_OUTPUT = os.O_RDONLY | os.O_BINARY | os.O_TEMPORARY
    _PATH = os.path.expandvars(r"%SYSTEMROOT%\System32;%SYSTEMROOT%")
else:
    _PYTHON, _READ_OUTPUT, _PATH = sys.executable, os.O_RDONLY, "/usr/local/bin:/usr/bin:/bin"
_COMMAND = [_PYTHON, "-I", "-S", "-X", "utf8", str(reach.PACKAGE / "sandbox/inside/boot.py")]
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PATH": _PATH,
    # Each arena and each BLAS thread reserves tens of megabytes, which the memory limit would count.
    "MALLOC_ARENA_MAX": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
}
# "Today" should be the user's today. Python, or a package, may not start without the others.
_INHERITED = ("TZ", "LD_LIBRARY_PATH", "SYSTEMROOT", "WINDIR", "PROCESSOR_ARCHITECTURE")


class Child:
    """The host's end of a sandbox process that has not run anything yet."""

    def __init__(
        self, link: socket.socket, output: int, end: Callable[[], int] | None = None, pid: int = 0
    ) -> None:
        link.setblocking(False)
        self.link = link
        self.pid = pid
        """Known only where there is no zygote."""
        self.status: int | None = None
        """How it ended, once it is killed, where there is no zygote to say."""
        self._output = output
        self._read = 0
        self._end = end
        _children.add(self)

    def take_output(self) -> bytes:
        """What it has printed since the last look, up to the limit."""
        size = os.fstat(self._output).st_size if self._output >= 0 else 0
        start, self._read = self._read, size
        if size <= start:
            return b""
        count = min(size - start, OUTPUT_BYTES)
        if sys.platform == "win32":
            os.lseek(self._output, start, os.SEEK_SET)
            return os.read(self._output, count)
        return os.pread(self._output, count, start)

    def kill(self) -> None:
        """Kill it and whatever it started. The zygote does that as soon as the link hangs up."""
        with contextlib.suppress(OSError):
            self.link.shutdown(socket.SHUT_RDWR)
        if self._end:
            self.status, self._end = self._end(), None

    def close(self) -> None:
        self.link.close()
        if self._output >= 0:
            output, self._output = self._output, -1
            os.close(output)


class _Zygote:
    """A Python process that only forks. It is sent descriptors, and never anything about a call."""

    def __init__(self, packages: Packages) -> None:
        self.spares: deque[Child] = deque()
        self.folder = _new_folder_name()
        self.control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.log = kernel.memory_file()
        with theirs:
            self.control.send(marshal.dumps(_setup(self.folder) | {"imports": packages}))
            streams = [
                (os.POSIX_SPAWN_DUP2, *pair) for pair in ((theirs.fileno(), 0), (self.log, 1), (self.log, 2))
            ]
            self.pid = os.posix_spawn(
                sys.executable, [*_COMMAND, "zygote"], _environment(), file_actions=streams, setsigmask=()
            )

    def fork(self) -> Child:
        """Ask for a child. It can be written to at once, whether or not it exists yet."""
        ours, theirs = socket.socketpair()
        with theirs:
            child = Child(ours, output := kernel.memory_file())
            try:
                rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [theirs.fileno(), output]))
                self.control.sendmsg([b"+"], [rights], socket.MSG_NOSIGNAL)
            except OSError:
                child.close()
                raise
        return child

    def alive(self) -> bool:
        try:
            return self.control.recv(1, socket.MSG_DONTWAIT | socket.MSG_PEEK) != b""
        except OSError as error:
            return isinstance(error, BlockingIOError)

    def bury(self) -> str:
        """Clear up after its death, and return its last words."""
        with contextlib.suppress(OSError):
            os.waitpid(self.pid, 0)
        for spare in self.spares:
            spare.close()
        words = os.pread(self.log, 2**16, 0).decode(errors="replace").strip()
        self.disown()
        scratch.remove(self.folder)
        return words.rpartition("\n")[2]

    def disown(self) -> None:
        self.control.close()
        os.close(self.log)


_lock = threading.Lock()
_zygotes: dict[Packages, _Zygote] = {}
_children: WeakSet[Child] = WeakSet()
last_words = ""
"""What the latest zygote to die said, if anything."""


def take_child(level: Level, packages: Packages = (), *, spare: bool = True) -> Child:
    """A child that nothing has run in. Never waits for it to start."""
    try:
        if level is Level.PROCESS:
            return _start_plain()
        with _lock:
            zygote = _living_zygote(packages)
            if spare and zygote.spares:
                return zygote.spares.popleft()
            try:
                return zygote.fork()
            except ConnectionError:  # it has died since we looked
                return _living_zygote(packages).fork()
    except OSError as error:
        raise unavailable(error.strerror or str(error)) from error


def keep_spares(packages: Packages = ()) -> None:
    """Have children forked ahead of need. A failure is left for the call that needs one to report."""
    with _lock, contextlib.suppress(OSError):
        zygote = _living_zygote(packages)
        while len(zygote.spares) < _SPARES:
            zygote.spares.append(zygote.fork())


def zygote_pid(packages: Packages = ()) -> int | None:
    return _zygotes[packages].pid if packages in _zygotes else None


def unavailable(reason: str) -> FunctionzError:
    return FunctionzError(
        f"The sandbox could not start: {reason.rstrip('.')}.",
        hint="Check that the temporary folder is writable, and that memory and processes are to be had.",
        code=ErrorCode.SANDBOX_UNAVAILABLE,
    )


def _living_zygote(packages: Packages) -> _Zygote:
    global last_words
    if packages in _zygotes and not _zygotes[packages].alive():
        last_words = _zygotes.pop(packages).bury()
    if packages not in _zygotes:
        _zygotes[packages] = _Zygote(packages)
    return _zygotes[packages]


def _start_plain() -> Child:
    import tempfile

    # Code may change the mode of its own folder, but not of the one around it.
    (folder := Path(_new_folder_name())).mkdir(0o700)
    (folder / "scratch").mkdir(0o700)
    ours, theirs = socket.socketpair()
    with theirs, tempfile.NamedTemporaryFile("ab") as output:
        process, kill_all = _spawn(theirs, output.fileno())
        reading = os.open(output.name, _READ_OUTPUT)  # with a position of its own
    ours.sendall(framed(marshal.dumps(_setup(str(folder / "scratch")))))

    def end() -> int:
        with contextlib.suppress(OSError):
            kill_all()
        process.kill()
        process.wait()
        scratch.remove(str(folder))
        return process.returncode

    return Child(ours, reading, end, process.pid)


def _spawn(link: socket.socket, output: int) -> tuple[Popen[Any], Callable[[], object]]:
    """A process out of the terminal's reach, and what kills it with all that it starts."""
    import subprocess

    command = [*_COMMAND, "plain"]
    usual: dict[str, Any] = {"stdout": output, "stderr": output, "env": _environment()}
    if sys.platform == "win32":
        from functionz.sandbox.windows import tether

        flags = subprocess.CREATE_NO_WINDOW
        process = subprocess.Popen(command, stdin=subprocess.PIPE, creationflags=flags, **usual)
        kill_all = tether(process.pid)
        assert process.stdin
        with process.stdin as pipe:  # a socket is not a descriptor there
            pipe.write(link.share(process.pid))
    else:
        process = subprocess.Popen(command, stdin=link.fileno(), start_new_session=True, **usual)
        kill_all = partial(os.killpg, process.pid, signal.SIGKILL)
    return process, kill_all


def _setup(folder: str) -> dict[str, object]:
    return {"folder": folder, "packages": reach.installed(), "readable": reach.always()}


def _environment() -> dict[str, str]:
    return _ENVIRONMENT | {name: os.environ[name] for name in _INHERITED if name in os.environ}


def _new_folder_name() -> str:
    import tempfile

    return os.path.realpath(Path(tempfile.gettempdir(), f"functionz-{os.urandom(8).hex()}"))


def _after_fork() -> None:
    """A forked host starts a zygote of its own, and must not keep its parent's alive."""
    global _lock
    for child in list(_children):
        child.close()
    while _zygotes:
        _zygotes.popitem()[1].disown()
    _lock = threading.Lock()


@atexit.register
def _at_exit() -> None:
    """Leave the sockets for the end of the process to close, which is also what ends the zygote."""
    with _lock:
        while _zygotes:
            zygote = _zygotes.popitem()[1]
            for connection in (zygote.control, *(spare.link for spare in zygote.spares)):
                connection.detach()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

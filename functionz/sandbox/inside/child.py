"""A child's life: wait for a job, confine itself, run the job, and end."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import contextlib
import errno
import io
import marshal
import os
import site
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from functionz.sandbox.inside import jobs, rlimits, sockets, watch
from functionz.sandbox.inside.link import OUTPUT_BYTES, Confinement, Link, framed
from functionz.sandbox.inside.report import KnownFailure

_THREAD_STACK = 2 * 2**20  # each thread's stack counts as memory, and the usual size is 8 MB
_STANDARD_PATHS = len(sys.path)
_OWN_FOLDERS = ("HOME", "TMPDIR", *(("USERPROFILE", "TEMP", "TMP") if sys.platform == "win32" else ()))


class _Output(io.RawIOBase):
    """Standard output and error. Past the limit it drops text, so that a chatty function still finishes."""

    room = OUTPUT_BYTES

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        if self.room > 0:
            self.room -= os.write(1, data[: self.room])
        return len(data)


def prepare(packages: list[str]) -> None:
    """Make this interpreter what code expects to find. In the zygote, this is done once for all children."""
    sys.path += packages
    sys.argv[:] = [""]
    sys.dont_write_bytecode = True
    sys.set_int_max_str_digits(0)  # it guards against slow conversions, as the timeout does
    site.setquit()
    sockets.install()
    _thread.stack_size(_THREAD_STACK)
    sys.stdout = sys.stderr = io.TextIOWrapper(
        _Output(),
        encoding="utf-8",
        errors="backslashreplace",
        newline="\n",
        write_through=True,
    )


def about_itself() -> list[str]:
    """What this process may read in /proc. scikit-learn finds its libraries there, and DuckDB its limits."""
    return [f"/proc/{os.getpid()}/{name}" for name in ("maps", "cgroup")]


def rehearse() -> None:
    """Run a job in the zygote, so that what Python does only the first time is not done by every child."""
    source = "def f(x):\n    return func.f(x)"
    order: dict[str, Any] = {
        "name": "f",
        "source": source,
        "code": marshal.dumps(compile(source, "", "exec")),
    }
    order |= {
        "restricted": False,
        "dependencies": ["f"],
        "readers": [],
        "imports": [],
        "modules": {},
        "secrets": {},
    }
    ours, hosts = _socket.socketpair()
    link = Link(ours)
    for ticket in range(1, 21):
        hosts.sendall(framed(marshal.dumps((ticket, "returned", '[1.5,{"a":"b"}]', False))))
        jobs.run(link, 0, {**order, "arguments": "[[1],{}]"})
        hosts.recv(2**12)
    ours.close()
    hosts.close()


def live(link: Link, scratch: str, confine: Callable[[Confinement], None]) -> NoReturn:
    """Run one top-level job. If confining fails, no code runs."""
    os.chdir(scratch)
    os.environ.update(dict.fromkeys(_OWN_FOLDERS, scratch))
    fields, number, order = link.receive()
    confinement = Confinement(**fields)
    os.environ.update(confinement.environment)
    if confinement.packages:  # behind the standard library, as in a virtual environment
        sys.path.insert(_STANDARD_PATHS, confinement.packages)
    if confinement.folder:
        with contextlib.suppress(OSError):
            os.chdir(confinement.folder)
    try:
        confine(confinement)
    except OSError as error:
        jobs.report_failure(link, number, KnownFailure("unconfined", str(error)))
        os._exit(0)
    rlimits.impose(confinement.rlimits)
    sys.addaudithook(watch.remember)
    if not confinement.network:
        sockets.relay_through(link)
    if not confinement.subprocess:
        os.system = _no_shell
    else:
        link.send("led", str(os.getpid()))
    if confinement.journals:
        from functionz.sandbox.inside.databases import empty_instead_of_removing

        empty_instead_of_removing(confinement.journals)
    jobs.run(link, number, order)
    os._exit(0)


def _no_shell(command: object) -> NoReturn:
    """Refused by the kernel, the real `os.system` would only return a status, which code seldom reads."""
    sys.audit("os.system", command)
    raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))


class _AlarmedLink(Link):
    """Holds the alarm while it waits for the host, whose end it would notice anyway."""

    def reply_to(self, ticket: int) -> Any:
        left, _ = _signal.setitimer(_signal.ITIMER_REAL, 0)
        try:
            return super().reply_to(ticket)
        finally:
            if left:
                _signal.setitimer(_signal.ITIMER_REAL, left)


def live_plain() -> NoReturn:
    """The life of a child that the kernel does not confine."""
    if sys.platform == "win32":
        connection = _socket.socket(0, 0, 0, sys.stdin.buffer.read())
    else:
        connection = _socket.socket(fileno=os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    link = (Link if sys.platform == "win32" else _AlarmedLink)(connection)
    setup = link.receive()
    prepare(setup["packages"])

    def confine(confinement: Confinement) -> None:
        from functionz.sandbox.inside.warden import Warden

        if sys.platform != "win32":  # with no zygote, this is what ends it if the host is killed
            _signal.alarm(min(confinement.seconds + 1, 2**31 - 1))
        sys.addaudithook(Warden(confinement, [*setup["readable"], *about_itself()], setup["folder"]))

    live(link, setup["folder"], confine)

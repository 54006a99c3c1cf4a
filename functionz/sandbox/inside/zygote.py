"""The zygote: forks a child for each pair of descriptors that it is sent, and clears up after each.

It keeps a copy of each child's link but never reads it. When the host hangs up, the child is killed. When
the child ends first, the zygote writes there how it ended.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import contextlib
import fcntl
import gc
import marshal
import os
import resource
import select
import struct
import sys
from typing import Any, NoReturn

from functionz.sandbox.inside import child, kernel, scratch
from functionz.sandbox.inside.link import Confinement, Link, framed
from functionz.sandbox.inside.seccomp import Filters

_LINK = 3


def serve() -> None:
    """Run until the host hangs up or dies."""
    gc.disable()  # imports make many objects and no garbage
    os.setsid()  # Ctrl-C is for the host to act on
    kernel.close_from(3)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    control = _socket.socket(fileno=0)
    zygote = _Forker(control, marshal.loads(control.recv(2**18)))
    try:
        zygote.run()
    finally:
        zygote.end()


class _Forker:
    def __init__(self, control: _socket.socket, setup: dict[str, Any]) -> None:
        self._control = control
        self._pid = os.getpid()
        self._folder: str = setup["folder"]
        self._forks = 0
        self._children: dict[int, tuple[int, int, str]] = {}  # by pidfd: process, link, scratch folder
        self._by_link: dict[int, int] = {}
        self._events = select.poll()
        self._landlock = kernel.Landlock(setup["readable"])
        self._filters = Filters(os.uname().machine)
        self._usual_filter = self._filters.for_policy(network=False, subprocess=False, only_signal=None)
        os.mkdir(self._folder, 0o700)
        os.chdir("/")
        child.prepare(setup["packages"])
        child.rehearse()
        # Landlock and seccomp bind only the calling thread. A fork has no other, whatever these start.
        for name in setup["imports"]:
            with contextlib.suppress(Exception):  # the code that imports it will meet the same error
                __import__(name)
        kernel.adopt_orphans()
        kernel.drop_privileges()
        kernel.install_filter(self._filters.common())

    def run(self) -> None:
        self._events.register(0, select.POLLIN)
        gc.freeze()  # or each child's first collection would copy every page
        gc.enable()
        while True:
            ready = self._events.poll()
            for descriptor, _ in ready:
                if descriptor in self._by_link:
                    self._events.unregister(descriptor)
                    _kill(self._by_link.pop(descriptor))
                elif descriptor in self._children:
                    self._reap(descriptor)
            # Last, since a new child may take the number of a descriptor that was closed above.
            if any(descriptor == 0 for descriptor, _ in ready) and not self._fork():
                return

    def end(self) -> None:
        for pidfd in list(self._children):
            self._reap(pidfd)
        scratch.remove(self._folder)

    def _fork(self) -> bool:
        message, rights, _, _ = self._control.recvmsg(1, _socket.CMSG_SPACE(8))
        if not message:
            return False
        link, output = struct.unpack("2i", rights[0][2])
        self._forks += 1
        folder = f"{self._folder}/{self._forks}"
        os.mkdir(folder, 0o700)
        try:
            pid = os.fork()
        except OSError:  # the host sees the link close, and the children that are running go on
            os.close(link)
            os.close(output)
            scratch.remove(folder)
            return True
        if pid == 0:
            try:
                self._live(link, output, folder)
            finally:
                os._exit(70)
        with contextlib.suppress(OSError):
            os.setpgid(pid, pid)
        os.close(output)
        pidfd = kernel.process_descriptor(pid)
        self._children[pidfd], self._by_link[link] = (pid, link, folder), pid
        self._events.register(pidfd, select.POLLIN)
        self._events.register(link, select.POLLHUP)
        return True

    def _reap(self, pidfd: int) -> None:
        pid, link, folder = self._children.pop(pidfd)
        _kill(pid)  # before the wait, while the group's number cannot be anyone else's
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-pid, 0)
        if self._by_link.pop(link, None):
            self._events.unregister(link)
            with contextlib.suppress(OSError):
                os.set_blocking(link, False)
                os.write(link, framed(b'["died",%d]' % status))
        self._events.unregister(pidfd)
        os.close(pidfd)
        os.close(link)
        scratch.remove(folder)

    def _live(self, descriptor: int, output: int, folder: str) -> NoReturn:
        """A child's life. All that does not depend on the call is done while it is still a spare."""
        os.setpgid(0, 0)
        kernel.die_with_parent()
        if os.getppid() != self._pid:
            os._exit(0)
        if "numpy.random" in sys.modules:  # or every child would draw the same numbers
            sys.modules["numpy.random"].seed()
        landlock = self._landlock
        landlock.begin()
        landlock.allow(folder, kernel.WRITE)
        for path in child.about_itself():
            landlock.allow(path, kernel.READ)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        fcntl.fcntl(output, fcntl.F_SETFL, os.O_APPEND)  # or threads could write over each other
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(descriptor, _LINK, inheritable=False)
        link = Link(_socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, _LINK))

        def confine(limits: Confinement) -> None:
            for path in limits.read:
                landlock.allow(path, kernel.READ)
            for path in limits.write:
                landlock.allow(path, kernel.WRITE)
            for path in limits.listed:
                landlock.allow(path, kernel.LIST)
            landlock.enforce()
            kernel.close_from(_LINK + 1)
            kernel.install_filter(self._filter(limits))

        child.live(link, folder, confine)

    def _filter(self, limits: Confinement) -> bytes:
        only_signal = None if self._landlock.scopes_signals else os.getpid()
        if not (limits.network or limits.subprocess or only_signal):
            return self._usual_filter
        return self._filters.for_policy(
            network=limits.network, subprocess=limits.subprocess, only_signal=only_signal
        )


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, _signal.SIGKILL)

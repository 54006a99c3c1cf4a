"""Linux's means of confinement, through ctypes: Landlock for files, and the loss of privileges."""

from __future__ import annotations

import contextlib
import os
import stat
import struct
import sys
from collections.abc import Iterable
from typing import Any

_libc: Any = None
if sys.platform == "linux":
    with contextlib.suppress(ImportError):  # a Python built without libffi
        import ctypes

        _libc = ctypes.CDLL(None, use_errno=True)
        # Both are variadic. Declared as machine words, ints and bytes arrive whole on either architecture.
        _libc.syscall.argtypes = _libc.prctl.argtypes = [ctypes.c_void_p] * 5

MACHINES = ("x86_64", "aarch64")

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PIDFD_OPEN, _CLOSE_RANGE, _MEMFD_CREATE = 434, 436, {"x86_64": 319, "aarch64": 279}
_PR_SET_PDEATHSIG, _PR_GET_SECCOMP, _PR_SET_SECCOMP = 1, 21, 22
_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_CAP_DAC_OVERRIDE = 1 << 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE, _IOCTL_DEV = 1 << 6, 1 << 11, 1 << 14, 1 << 15
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
READ = _EXECUTE | _READ_FILE | _READ_DIR  # whether anything may be executed at all is up to seccomp
LIST = _READ_DIR
WRITE = ~(_MAKE_CHAR | _MAKE_BLOCK | _IOCTL_DEV)


def _call(function: str, *arguments: int | bytes) -> int:
    result: int = getattr(_libc, function)(*arguments, *[0] * (5 - len(arguments)))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}({arguments[0]!r}): {os.strerror(number)}")
    return result


def landlock_version() -> int:
    return _call("syscall", _CREATE_RULESET, 0, 0, 1)


def obstacle() -> str:
    """Why this kernel cannot confine a child, or "" when it can."""
    if _libc is None:
        return "this Python has no ctypes"
    if os.uname().machine not in MACHINES or sys.maxsize < 2**32:
        return "this Python is not for x86-64 or arm64"
    if not os.access("/proc/self/fd", os.F_OK):
        return "/proc is not mounted"
    try:
        landlock_version()
        _call("prctl", _PR_GET_SECCOMP)
    except OSError:
        return "this kernel does not offer Landlock and seccomp"
    return ""


# `os` has these three only where Python was built against a recent libc, which conda's and uv's were not.


def memory_file() -> int:
    return _call("syscall", _MEMFD_CREATE[os.uname().machine], b"functionz", 1)


def process_descriptor(pid: int) -> int:
    return _call("syscall", _PIDFD_OPEN, pid)


def close_from(descriptor: int) -> None:
    _call("syscall", _CLOSE_RANGE, descriptor, 2**31 - 1)


def drop_privileges() -> None:
    """For good. Root keeps only its way past file modes, so that a grant works whoever owns the file."""
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1)
    header, sets = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0)), (ctypes.c_uint32 * 6)()
    if _libc.capget(header, sets) == 0:
        kept = sets[0] & _CAP_DAC_OVERRIDE
        if _libc.capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)) == 0:
            return
    raise OSError(ctypes.get_errno(), "capabilities could not be dropped")


def adopt_orphans() -> None:
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _call("prctl", _PR_SET_PDEATHSIG, 9)


def install_filter(instructions: bytes) -> None:
    address = ctypes.cast(ctypes.c_char_p(instructions), ctypes.c_void_p).value
    _call("prctl", _PR_SET_SECCOMP, 2, struct.pack("HP", len(instructions) // 8, address))


class Landlock:
    """Rules about files. Those that every child shares are prepared once, in the zygote."""

    def __init__(self, readable: Iterable[str]) -> None:
        version = landlock_version()
        self._handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
        self.scopes_signals = version >= 6
        """Whether the kernel itself keeps signals inside the sandbox."""
        self._attributes = struct.pack("3Q", self._handled, 0, 0b11 if self.scopes_signals else 0)
        rules = [*(self._rule(path, READ) for path in readable), self._rule(os.devnull, WRITE)]
        self._shared = [rule for rule in rules if rule]
        self._ruleset = -1

    def begin(self) -> None:
        """Start this process's own rules, from the shared ones. Their descriptors may be closed after."""
        self._ruleset = _call("syscall", _CREATE_RULESET, self._attributes, len(self._attributes))
        for rule in self._shared:
            _call("syscall", _ADD_RULE, self._ruleset, 1, rule)

    def allow(self, path: str, rights: int) -> None:
        if rule := self._rule(path, rights):
            _call("syscall", _ADD_RULE, self._ruleset, 1, rule)
            os.close(struct.unpack("=Qi", rule)[1])  # a glob may bring more files than can be open at once

    def enforce(self) -> None:
        _call("syscall", _RESTRICT_SELF, self._ruleset)

    def _rule(self, path: str, rights: int) -> bytes | None:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            return None
        # Granted paths are stored resolved. One that has since become a link is not what the user granted.
        if os.readlink(f"/proc/self/fd/{descriptor}") != path:
            return None
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _OF_FILES
        return struct.pack("=Qi", rights & self._handled, descriptor) if rights else None

"""The two seccomp filters: an allow-list that the zygote wears for all, and one for each child's policy."""

from __future__ import annotations

import errno
import os
import struct
from collections.abc import Iterable

_ARCHITECTURES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}  # column in the table, audit number
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06

_CLONE_THREAD, _CLONE_PARENT, _CLONE_NAMESPACES = 0x10000, 0x8000, 0x7E020000
_AF_INET, _AF_INET6, _SOCK_STREAM = 2, 10, 1
_F_SETOWN, _F_SETSIG, _F_SETOWN_EX, _F_SETLEASE, _F_NOTIFY = 8, 10, 15, 1024, 1026
_FIONREAD, _FIONBIO, _FIONCLEX, _FIOCLEX = 0x541B, 0x5421, 0x5450, 0x5451
_PR_SET_NAME, _PR_GET_NAME, _PR_CAPBSET_READ = 15, 16, 23
_FIRST_RECENT = 424


def _op(code: int, operand: int, yes: int = 0, no: int = 0) -> bytes:
    return struct.pack("HBBI", code, yes, no, operand)


def _fail(number: int) -> bytes:
    return _op(_RETURN, 0x50000 | number)


_ALLOW, _KILL = _op(_RETURN, 0x7FFF0000), _op(_RETURN, 0x80000000)
_DENY, _PRETEND = _fail(errno.EPERM), _fail(0)
_TREATMENTS = {"allow": _ALLOW, "judge": _ALLOW, "unsupported": _fail(errno.ENOTSUP)}


def _when(test: int, operand: int, then: bytes) -> bytes:
    return _op(test, operand, 0, len(then) // 8) + then


def _argument(index: int, *, high: bool = False) -> bytes:
    return _op(_LOAD, 16 + 8 * index + 4 * high)


def _among(options: Iterable[int], then: bytes, otherwise: bytes) -> bytes:
    return b"".join(_when(_IF_EQUAL, option, then) for option in options) + otherwise


def _if_null(index: int, then: bytes) -> bytes:
    return _argument(index) + _when(_IF_EQUAL, 0, _argument(index, high=True) + _when(_IF_EQUAL, 0, then))


def _opening(flags: int) -> bytes:
    """Before Linux 6.2, Landlock let a file that was opened only for reading be truncated."""
    masked = _argument(flags) + _op(_AND, os.O_ACCMODE | os.O_TRUNC)
    return masked + _among((os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE), _DENY, _ALLOW)


class Filters:
    """Builds BPF programs for one architecture, from syscalls.txt."""

    def __init__(self, machine: str) -> None:
        column, self._architecture = _ARCHITECTURES[machine]
        with open(__file__.rpartition(os.sep)[0] + "/syscalls.txt", encoding="ascii") as table:
            rows = [line.split() for line in table if line[0] not in "#\n"]
        self._numbers = {row[0]: int(row[column]) for row in rows if row[column] != "-"}
        self._treatments = {row[0]: _TREATMENTS[row[3]] for row in rows}

    def common(self) -> bytes:
        """What no policy widens."""
        signalling = (_F_SETOWN, _F_SETSIG, _F_SETOWN_EX, _F_SETLEASE, _F_NOTIFY)
        harmless = (_FIONREAD, _FIONBIO, _FIONCLEX, _FIOCLEX)
        rules = self._treatments | {
            "open": _opening(1),
            "openat": _opening(2),
            "fcntl": _argument(1) + _among(signalling, _DENY, _ALLOW),
            "ioctl": _argument(1) + _among(harmless, _ALLOW, _fail(errno.ENOTTY)),
            "prlimit64": _argument(0) + _among([0], _ALLOW, _DENY),
            # Path.touch creates a file only after failing to set its time to now.
            "utimensat": _if_null(1, _PRETEND) + _if_null(2, _DENY) + _PRETEND,
            # No Unix sockets, where Docker and ssh-agent listen. Half of a datagram pair could reach one.
            "socket": _argument(0) + _among((_AF_INET, _AF_INET6), _ALLOW, _DENY),
            "socketpair": _argument(1) + _op(_AND, 0xF) + _among([_SOCK_STREAM], _ALLOW, _DENY),
            "clone": _argument(0) + _when(_IF_ANY, _CLONE_NAMESPACES | _CLONE_PARENT, _DENY) + _ALLOW,
        }
        native = _op(_LOAD, 4) + _op(_IF_EQUAL, self._architecture, 1, 0) + _KILL
        # Told that a recent call does not exist, libc uses an older one: clone3 hides its flags, clone not.
        return (
            native + self._dispatch(rules) + _when(_IF_AT_LEAST, _FIRST_RECENT, _fail(errno.ENOSYS)) + _DENY
        )

    def for_policy(self, *, network: bool, subprocess: bool, only_signal: int | None) -> bytes:
        """`only_signal` is the one process that may be signalled, where Landlock cannot see to that."""
        rules = {
            "prctl": _argument(0) + _among((_PR_SET_NAME, _PR_GET_NAME, _PR_CAPBSET_READ), _ALLOW, _DENY),
            # Landlock cannot judge these. They do nothing and succeed, so that shutil.copy works.
            **dict.fromkeys(("chmod", "fchmod", "fchmodat"), _PRETEND),
            # Whatever it starts stays in its process group, to be killed with it.
            "setsid": _PRETEND,
            "setpgid": _PRETEND,
        }
        if only_signal is not None:
            rules["kill"] = rules["tgkill"] = _argument(0) + _among([only_signal], _ALLOW, _DENY)
        if not network:
            rules |= dict.fromkeys(("socket", "connect", "bind"), _DENY)
        if not subprocess:
            rules |= dict.fromkeys(("fork", "vfork", "execve"), _DENY)
            rules["clone"] = _argument(0) + _when(_IF_ANY, _CLONE_THREAD, _ALLOW) + _DENY
        return self._dispatch(rules) + _ALLOW

    def _dispatch(self, rules: dict[str, bytes]) -> bytes:
        known = (name for name in rules if name in self._numbers)
        return _op(_LOAD, 0) + b"".join(_when(_IF_EQUAL, self._numbers[name], rules[name]) for name in known)

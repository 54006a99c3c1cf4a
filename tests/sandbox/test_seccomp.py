"""The filters of both architectures, run by a small BPF interpreter: one kernel can only run its own."""

import errno
import os
import struct
import sys

import pytest

from functionz.sandbox.inside.seccomp import Filters

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the filters use Linux's constants")

NAMES = ("read", "openat", "socket", "clone", "execve", "kill", "ptrace", "mount", "io_uring_setup")
MACHINES = {
    "x86_64": (0xC000003E, dict(zip(NAMES, (0, 257, 41, 56, 59, 62, 101, 165, 425), strict=True))),
    "aarch64": (0xC00000B7, dict(zip(NAMES, (63, 56, 198, 220, 221, 129, 117, 40, 425), strict=True))),
}
ALLOW, KILL, EPERM, ENOSYS = 0x7FFF0000, 0x80000000, 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS


def verdict(program, architecture, number, *arguments):
    data = struct.pack("<IIQ6Q", number, architecture, 0, *arguments, *[0] * (6 - len(arguments)))
    instructions, place, value = list(struct.iter_unpack("HBBI", program)), 0, 0
    while True:
        code, yes, no, operand = instructions[place]
        place += 1
        if code == 0x06:
            return operand
        if code == 0x20:
            (value,) = struct.unpack_from("<I", data, operand)
        elif code == 0x54:
            value &= operand
        else:
            place += (
                yes if {0x15: value == operand, 0x35: value >= operand, 0x45: value & operand}[code] else no
            )


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(
    "name, arguments, closed, permissive",
    [
        ("read", (), ALLOW, ALLOW),
        ("openat", (0, 0, os.O_WRONLY | os.O_TRUNC), ALLOW, ALLOW),
        ("openat", (0, 0, os.O_RDONLY | os.O_TRUNC), EPERM, EPERM),
        ("socket", (2,), EPERM, ALLOW),
        ("socket", (1,), EPERM, EPERM),
        ("clone", (0x3D0F00,), ALLOW, ALLOW),  # a thread
        ("clone", (17,), EPERM, ALLOW),
        ("clone", (0x10000000,), EPERM, EPERM),  # a user namespace
        ("execve", (), EPERM, ALLOW),
        ("kill", (77,), ALLOW, ALLOW),
        ("kill", (78,), EPERM, EPERM),
        ("ptrace", (), EPERM, EPERM),
        ("mount", (), EPERM, EPERM),
        ("io_uring_setup", (), ENOSYS, ENOSYS),
    ],
)
def test_each_policy_allows_what_it_should(machine, name, arguments, closed, permissive):
    filters, (architecture, numbers) = Filters(machine), MACHINES[machine]
    for wide, expected in ((False, closed), (True, permissive)):
        programs = filters.common(), filters.for_policy(network=wide, subprocess=wide, only_signal=77)
        assert min(verdict(item, architecture, numbers[name], *arguments) for item in programs) == expected


def test_the_32_bit_system_calls_are_no_way_round():
    common = Filters("x86_64").common()
    assert verdict(common, 0x40000003, 3) == KILL
    assert verdict(common, 0xC000003E, 0x40000000 | 41) == ENOSYS

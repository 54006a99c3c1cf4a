"""Windows' counterpart of a process group: a job object, whose processes end when its handle is closed."""

from __future__ import annotations

import ctypes
import struct
import sys
from collections.abc import Callable
from functools import partial

assert sys.platform == "win32"

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_MAY_ASSIGN = 0x0101  # PROCESS_SET_QUOTA and PROCESS_TERMINATE
_LIMITS = struct.Struct("2q I 2N I N 2I 6Q 4N")  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = ctypes.c_void_p


def tether(pid: int) -> Callable[[], object]:
    """Gives what kills the process and all that it starts. The end of this process does the same."""
    job = ctypes.c_void_p(_kernel32.CreateJobObjectW(None, None))
    process = ctypes.c_void_p(_kernel32.OpenProcess(_MAY_ASSIGN, False, pid))
    limits = _LIMITS.pack(0, 0, _KILL_ON_CLOSE, *[0] * 16)
    # Refused only inside a job that forbids it. The child is still killed then, but not what it started.
    _kernel32.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
    _kernel32.AssignProcessToJobObject(job, process)
    _kernel32.CloseHandle(process)
    return partial(_kernel32.CloseHandle, job)

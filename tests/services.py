"""What tests need of the machine. A missing program skips a test, except in CI, where it has to be there."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

import pytest


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed.")


def needs_posix(what):
    return pytest.mark.skipif(os.name != "posix", reason=f"needs {what}, which Windows lacks")


def needs_linux(what):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"needs {what}, which only Linux has")


def _makes_symlinks():
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(OSError):
        (link := Path(folder, "link")).symlink_to("nothing")
        return link.is_symlink()
    return False


needs_symlinks = pytest.mark.skipif(not _makes_symlinks(), reason="needs the right to make symlinks")


def has_ended(pid):
    """On Windows, `os.kill(pid, 0)` would send Ctrl-C."""
    pid = int(pid)
    try:
        if sys.platform == "win32":
            import _winapi

            return _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid), 0) == 0
        if sys.platform != "linux":
            os.kill(pid, 0)
            return False
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True

"""Lowering this process's resource limits."""

import contextlib
import sys


def impose(limits: dict[str, int]) -> None:
    """Set each limit, named as in the `resource` module, for good. Windows has none."""
    if sys.platform == "win32":
        return
    import resource

    for name, value in limits.items():
        grace = name == "RLIMIT_CPU"  # so that SIGXCPU, which tells the cause, comes before SIGKILL
        # Refused where the limit is lower already, and for memory on macOS.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(getattr(resource, name), (value, value + grace))

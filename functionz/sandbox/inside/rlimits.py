"""Lowering this process's resource limits."""

import contextlib
import sys


def impose(limits: dict[str, int]) -> None:
    """Set each limit, named as in the `resource` module, for good. Windows has none."""
    if sys.platform == "win32":
        return
    import resource

    for name, value in limits.items():
        if sys.platform == "darwin" and name in ("RLIMIT_AS", "RLIMIT_DATA"):
            continue  # it counts the gigabytes that every process maps, or refuses, by its version
        grace = name == "RLIMIT_CPU"  # so that SIGXCPU, which tells the cause, comes before SIGKILL
        with contextlib.suppress(ValueError, OSError):  # the limit is lower already
            resource.setrlimit(getattr(resource, name), (value, value + grace))

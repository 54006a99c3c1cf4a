"""The `functionz` command as a process. Most of a repeat's time goes on starting and ending it."""

import atexit
import contextlib
import gc
import sys

_SERVERS = ("serve", "worker", "mcp", "a2a")


def main() -> None:
    command, flags = "".join(sys.argv[1:2]), {word.split("=")[0] for word in sys.argv}
    # Imports make many objects and no garbage. Looking for some, now and at exit, is slow.
    gc.set_threshold(10_000 if command in _SERVERS else 100_000)
    atexit.register(gc.freeze)
    if command in ("ask", "run") and flags & {"-f", "--file"}:
        _start_sandbox()
    from functionz.cli import app

    app.main()


def _start_sandbox() -> None:
    """One for files takes as long to load as the command does, so the two load side by side."""
    from functionz.core.errors import FunctionzError
    from functionz.core.settings import Settings
    from functionz.sandbox.runner import warm_up

    with contextlib.suppress(FunctionzError):  # the command meets it too, and explains
        warm_up(Settings.load(), tables=True)


if __name__ == "__main__":
    main()

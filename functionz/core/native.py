"""Letting the process exit cleanly while a thread that nobody waits for is in a C++ library.

Python ends a daemon thread when it next takes the GIL. Inside ONNX Runtime or llama.cpp, that aborts the
whole process. So exit waits for the calls that are under way, and no other thread may begin one.
"""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_EXIT_SECONDS = 10

_changed = threading.Condition()
_under_way = 0
_exiting = False


@contextmanager
def native_call() -> Iterator[None]:
    """Mark one short call into such a library, or its import."""
    global _under_way
    with _changed:
        if _exiting and threading.current_thread() is not threading.main_thread():
            raise SystemExit  # ends this thread alone, and quietly
        _under_way += 1
    try:
        yield
    finally:
        with _changed:
            _under_way -= 1
            _changed.notify_all()


@atexit.register
def _let_calls_finish() -> None:
    global _exiting
    with _changed:
        _exiting = True
        _changed.wait_for(lambda: not _under_way, _EXIT_SECONDS)


def _forget_calls() -> None:
    global _changed, _under_way
    _changed, _under_way = threading.Condition(), 0


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_forget_calls)

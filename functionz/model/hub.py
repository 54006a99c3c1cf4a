"""What every download from the model hub needs: progress, cancelling, a lock and silence."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from functionz.core.errors import ErrorCode, ModelError
from functionz.core.ports import Emit

_SECONDS_BETWEEN_REPORTS = 0.1


class Progress:
    """Reports slow work from its thread, and ends that work at its next report once `stop` is set."""

    def __init__(self, emit: Emit) -> None:
        self.emit = emit
        self.stop = threading.Event()
        self._reported = 0.0

    def check(self) -> None:
        if self.stop.is_set():
            raise ModelError("Preparing the model was cancelled.", code=ErrorCode.CANCELLED)

    def __call__(self, task: str, done: int, total: int) -> None:
        self.check()
        now = time.monotonic()
        if done >= total or now - self._reported > _SECONDS_BETWEEN_REPORTS:
            self._reported = now
            self.emit("progress", task=task, done=done, total=total, unit="bytes")


@contextlib.contextmanager
def only_maker(target: Path, progress: Progress) -> Iterator[None]:
    """Waits, cancellably, until no other process or thread is making `target`."""
    from filelock import FileLock, Timeout

    target.parent.mkdir(parents=True, exist_ok=True)
    lock, told = FileLock(target.with_suffix(".lock")), False
    while not lock.is_locked:
        progress.check()
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            if not told:
                progress.emit("notice", message="Another process is preparing the model. Waiting for it.")
            told = True
    try:
        yield
    finally:
        lock.release()


def progress_bar(progress: Progress, task: str) -> Any:
    """The hub's client reports through a tqdm class, so here is one that draws nothing."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(task, int(self.n), int(self.total or self.n))

    return Bar


@contextlib.contextmanager
def quiet(library: str) -> Iterator[None]:
    """Keeps a library's warnings off the terminal."""
    logger = logging.getLogger(library)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)

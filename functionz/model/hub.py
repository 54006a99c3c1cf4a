"""What every download from the model hub needs: progress, cancelling, a lock and silence."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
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


class Transfer:
    """Files of one repository, reported as one task whose progress never runs backwards."""

    def __init__(self, repository: str, files: Iterable[str], token: str | None) -> None:
        self._repository, self._token = repository, token
        self._missing = {file: self._missing_bytes(file) for file in files}
        self.size = sum(self._missing.values())
        """The bytes that the hub's cache lacks."""
        self._done = 0

    def fetch(self, file: str, progress: Progress) -> Path:
        from huggingface_hub import hf_hub_download

        progress.check()
        before, size = self._done, self._missing[file]

        def reached(count: int) -> None:
            # With Xet the hub runs two bars for a file, of bytes received and of bytes written, and either
            # may lead. Without it, a retry may wind its bar back.
            self._done = max(self._done, before + min(count, size))
            progress(f"Downloading {self._repository.partition('/')[2]}", self._done, self.size)

        path = hf_hub_download(self._repository, file, token=self._token, tqdm_class=_bar_class(reached))
        if self._done < before + size:
            reached(size)
        return Path(path)

    def _missing_bytes(self, file: str) -> int:
        from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

        if isinstance(try_to_load_from_cache(self._repository, file), str):
            return 0
        return get_hf_file_metadata(hf_hub_url(self._repository, file), token=self._token).size or 0


def _bar_class(reached: Callable[[int], None]) -> Any:
    """The hub's client reports through a tqdm class, so here is one that draws nothing."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            reached(int(self.n))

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

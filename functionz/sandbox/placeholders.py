"""Files that are made for a call and removed after it, since Landlock can only open up what exists."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from functionz.sandbox.isolation import Level
from functionz.sandbox.program import Program

JOURNALS = ("-journal", "-wal", "-shm")
"""What SQLite adds to a database's name for the files that it keeps beside it."""
_DATABASES = (".db", ".db3", ".sqlite", ".sqlite3")


@contextmanager
def placeholders(program: Program, level: Level) -> Iterator[None]:
    """Make each `write:` path that does not exist, and the journals of each database among them."""
    with ExitStack() as made:
        for path in program.grants.targets("write"):
            made.enter_context(_placeholder(Path(path)))
        for path in databases(program, level):
            made.enter_context(_journals(path))
        yield


def databases(program: Program, level: Level) -> list[str]:
    """The granted files that SQLite may write, where the kernel would keep it from making their journals.

    Told by name: to open one and close it would drop the locks that this process holds on it.
    """
    return [
        str(path)
        for path in map(Path, program.grants.targets("write") if level is Level.KERNEL else ())
        if (path.suffix.lower() in _DATABASES or "sqlite" in program.source)
        and os.path.isfile(path)  # noqa: PTH113 - Path raises where it may not look
        and not any(map(path.parent.is_relative_to, program.grants.targets("write")))
    ]


@contextmanager
def _placeholder(path: Path) -> Iterator[None]:
    """A name with an extension becomes a file and any other a folder. It is removed if left untouched."""
    is_ours = False
    with suppress(OSError):  # it exists, or the code will meet the same error
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix:
            path.touch(exist_ok=False)
            os.utime(path, (0, 0))
        else:
            path.mkdir()
        is_ours = True
    try:
        yield
    finally:
        with suppress(OSError):
            if is_ours and path.is_dir():
                path.rmdir()
            elif is_ours and path.stat().st_mtime == 0:
                path.unlink()


@contextmanager
def _journals(database: str) -> Iterator[None]:
    """Calls that overlap share them, and the last to end clears up."""
    journal, *logs = (Path(database + end) for end in JOURNALS)
    with ExitStack() as stack:
        with suppress(OSError):  # the code will meet the same error
            _create(journal, like=database)
            held = os.open(journal, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            stack.callback(_release, held, journal, logs)
            for file in logs:
                _create(file, like=database)
            _lock(held, alone=False)
        yield


def _release(held: int, journal: Path, logs: list[Path]) -> None:
    """Once a write-ahead log has been used, only SQLite can tell when it is safe to remove."""
    with suppress(OSError):
        _lock(held, alone=True)
        if not journal.stat().st_size:
            journal.unlink()
        if not any(file.stat().st_mtime for file in logs):
            for file in logs:
                file.unlink()
    os.close(held)


def _lock(journal: int, *, alone: bool) -> None:
    """SQLite locks its other files, never this one."""
    import fcntl

    fcntl.flock(journal, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)


def _create(file: Path, like: str) -> None:
    """With the database's mode and owner, as SQLite would. One that exists is not so much as opened."""
    model = Path(like).stat()
    with suppress(FileExistsError, PermissionError):
        file.touch(0o600, exist_ok=False)
        os.utime(file, (0, 0))
        file.chmod(model.st_mode & 0o666)
        os.chown(file, model.st_uid, model.st_gid)

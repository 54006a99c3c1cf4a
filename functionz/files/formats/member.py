"""One plain file of an input, and what every format says when it cannot be read."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from functionz.core.errors import FunctionzError, InputError

Kind = Literal["text", "workbook", "parquet", "sqlite", "pdf", "docx", "other"]
Cells = list[list[Any]]


@dataclass(frozen=True)
class Member:
    name: str
    """As its owner knows it: the file's name, or its path within the folder or the archive."""
    path: Path
    """Where its bytes are, which may be a temporary copy."""
    kind: Kind


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Whatever a parser raises on a bad file, and each has many ways, becomes an `InputError`."""
    try:
        yield
    except (FunctionzError, MemoryError, ImportError, Warning):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from error
        raise damaged(name, str(error) or type(error).__name__) from error


def damaged(name: str, sign: str) -> InputError:
    return InputError(
        f"{name} is damaged or incomplete ({sign:.120}).", hint="Download, export or save it again."
    )


def encrypted(name: str) -> InputError:
    return InputError(f"{name} is encrypted.", hint="Open it with its password, and save a copy without one.")


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does, so that what was made from it can be kept until then."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def scratch_file(suffix: str = "") -> Path:
    """A new path that lasts as long as this process, in a folder of its own."""
    return Path(tempfile.mkdtemp(dir=_scratch(tempfile.gettempdir()).name), f"file{suffix}")


@cache
def _scratch(parent: str) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="functionz-", dir=parent)

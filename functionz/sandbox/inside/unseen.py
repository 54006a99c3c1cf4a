"""Native code opens files unseen by the audit hook. Which grant it lacked has to be read from its error."""

from __future__ import annotations

import os
import re

from functionz.sandbox.inside import watch

_OF_FILES = ("OSError", "PermissionError", "FileNotFoundError", "IOException")
# In quotes, or last as Rust has it. Polars cuts the start off a long one.
_PATH = r"""(["'])([^"']*[./].*?)\1|\(os error \d+\): (?!\.\.\.)(.+)"""


def refusal(error: BaseException) -> tuple[str, str] | None:
    """The cause and the path, as in `report.describe`."""
    if name := getattr(error, "sqlite_errorname", ""):
        return _of_sqlite(name)
    if type(error).__name__ not in _OF_FILES or getattr(error, "filename", None):
        return None
    text = " ".join(item for item in error.args if isinstance(item, str))[:10_000]
    if not (found := re.search(_PATH, text)):
        return None
    path = found[2] or found[3]
    if "No files found" in text and "*" in path:  # DuckDB, in a folder that it may not list
        return "missing", os.path.dirname(path.partition("*")[0]) or "."
    if "No files found" in text or "No such file" in text:
        return "missing", path
    if "Permission denied" not in text:
        return None
    kind, path = _lacking(path), os.path.abspath(path)
    if kind == "write" and type(error).__name__ == "IOException":  # DuckDB writes beside a file, and renames
        path = os.path.dirname(path)
    return kind, path


def _of_sqlite(name: str) -> tuple[str, str] | None:
    opened = [os.fsdecode(things[0]) for kind, things in list(watch.recent) if kind.endswith("database")]
    if not (files := [os.path.abspath(file) for file in opened if file not in ("", ":memory:")]):
        return None
    if name.startswith("SQLITE_READONLY"):
        return "write", files[-1]
    return (_lacking(files[-1]), files[-1]) if name.startswith("SQLITE_CANTOPEN") else None


def _lacking(path: str) -> str:
    """How the file was opened is not known. If it is there and cannot be read, reading is the least."""
    return "read" if os.path.exists(path) and not _opens(path) else "write"


def _opens(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)))
    except OSError:
        return False
    return True

"""An exception that reached the top of a job, as the fields of `frames.Failed`."""

from __future__ import annotations

import _socket
import builtins
import errno
import os
from collections.abc import Iterator
from types import TracebackType

from functionz.core.errors import InputError
from functionz.sandbox.inside import unseen, watch

_DETAIL_CHARS, _TRACEBACK_CHARS = 10_000, 20_000
_OURS = __file__.rpartition(os.sep)[0]
_READERS = os.path.join(__file__.rsplit(os.sep, 3)[0], "files", "")
_LIMITS = {errno.ENOMEM: "memory_mb", errno.EMFILE: "open_files", errno.EFBIG: "file_mb"}
_OUT_OF_MEMORY = (
    "can't start new thread",
    "failed to map segment",
    "cannot allocate memory",
    "C error: out of memory",
)
_SAY_SO = ("RuntimeError", "ImportError", "ParserError")

sources: dict[str, str] = {}
"""The text of each program that has run here, by the file name in its tracebacks."""


class KnownFailure(Exception):
    """A failure whose cause is known where it is raised."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


def describe(error: BaseException) -> list[object]:
    """The cause, its subject, the exception's name, built-in class, text and traceback, and any refusal."""
    # A failed connection first: what a library wraps it in has the errno, but not the host.
    chain = sorted(_chain(error), key=lambda item: "_lacking" not in vars(item))
    cause, subject = next(filter(None, map(_cause, chain)), ("raised", ""))
    base = next(kind for kind in type(error).__mro__ if vars(builtins).get(kind.__name__) is kind)
    try:
        detail = str(error)[:_DETAIL_CHARS]
    except Exception:
        detail = "(its text could not be read)"
    name = type(error).__name__
    last_line = f"{name}: {detail}" if detail else name
    try:
        traceback = _traceback(error)[-_TRACEBACK_CHARS:] + last_line
    except MemoryError:
        traceback = last_line
    return [cause, subject, name, base.__name__, detail, traceback, _of_input(error)]


def _of_input(error: BaseException) -> dict[str, object]:
    """What a reader said, if it was one that raised `error`."""
    if (
        not isinstance(error, InputError)
        or "_ticket" in vars(error)
        or not error.context.get("of_input", True)
    ):
        return {}
    if not any(file.startswith(_READERS) for file, _, _ in _lines(error.__traceback__)):
        return {}
    said = {"message": error.message, "hint": error.hint, "column": error.context.get("column")}
    texts = {key: str(text)[:_DETAIL_CHARS] for key, text in said.items() if text is not None}
    return {**texts, "offer": error.context.get("offer")}


def _chain(error: BaseException) -> Iterator[BaseException]:
    """The error, and those that a library wrapped in it. One that the code raised itself stands alone."""
    current: BaseException | None = error
    for _ in range(10):
        if current is None:
            return
        yield current
        if isinstance(current, BaseExceptionGroup):
            current = current.exceptions[0]
        elif (lines := _lines(current.__traceback__)) and lines[-1][0] in sources:
            return
        else:
            current = current.__cause__ or current.__context__


def _cause(error: BaseException) -> tuple[str, str] | None:
    if "_ticket" in vars(error):
        return "nested", str(vars(error)["_ticket"])
    if "_lacking" in vars(error):
        return ("host" if vars(error)["_lacking"] else "raised"), str(vars(error)["_lacking"])
    if isinstance(error, KnownFailure):
        return error.cause, ""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryException":  # DuckDB's
        return "memory_mb", ""
    if isinstance(error, ModuleNotFoundError):
        return "import", str(error.name)
    if type(error).__name__ in _SAY_SO and any(text in str(error) for text in _OUT_OF_MEMORY):
        return "memory_mb", ""
    return unseen.refusal(error) or (_refusal(error) if isinstance(error, OSError) else None)


def _refusal(error: OSError) -> tuple[str, str] | None:
    if type(error).__name__ in ("gaierror", "herror"):
        return "network", ""
    if type(error).__module__ == "ssl":  # its numbers are OpenSSL's own
        return None
    if error.errno in _LIMITS:
        return _LIMITS[error.errno], ""
    path = _text(error.filename)
    if error.errno == errno.ENOENT and path and not os.path.isabs(path):
        return "missing", path
    if error.errno not in (errno.EACCES, errno.EPERM, errno.EXDEV):
        return None
    if any(file.endswith("multiprocessing/synchronize.py") for file, _, _ in _lines(error.__traceback__)):
        return "write", "/dev/shm"
    for kind, things in reversed(list(watch.recent)):
        if kind in ("list", "read", "read database", "write", "database"):
            kind = "write" if kind in ("write", "database") else "read"
            if not path and things == (None,):  # os.listdir()
                return kind, os.getcwd()
            if path and path in map(_text, things):
                return kind, _refused_path(error, path)
        elif kind == "socket" and things[0] not in (-1, _socket.AF_INET, _socket.AF_INET6):
            break
        elif not path and kind in ("network", "socket"):
            return "network", ""
        elif not path:
            return ("forbidden" if kind == "signal" else kind), ""
    return ("read", os.path.abspath(path)) if path else ("forbidden", "")


def _refused_path(error: OSError, path: str) -> str:
    """Of a rename's two paths, the one that is not in the scratch folder."""
    other = _text(error.filename2)
    inside = os.path.abspath(path).startswith(os.environ.get("TMPDIR", "\0"))
    return os.path.abspath(other if other and inside else path)


def _text(path: object) -> str:
    return os.fsdecode(path) if isinstance(path, (str, bytes, os.PathLike)) else ""


def _lines(traceback: TracebackType | None) -> list[tuple[str, int, str]]:
    lines = []
    while traceback is not None:
        code = traceback.tb_frame.f_code
        lines.append((code.co_filename, traceback.tb_lineno, code.co_name))
        traceback = traceback.tb_next
    return lines


def _traceback(error: BaseException) -> str:
    """From the program's first frame on. Written here since, at a limit, nothing more can be imported."""
    lines = _lines(error.__traceback__)
    first = next((index for index, line in enumerate(lines) if line[0] in sources), len(lines))
    shown = [line for line in lines[first:] if not line[0].startswith((_OURS, "<frozen importlib"))]
    texts = {
        file: text.replace("\r\n", "\n").replace("\r", "\n").split("\n") for file, text in sources.items()
    }
    parts = []
    for file, number, function in shown:
        own = texts.get(file, [])[number - 1 : number] if number else []
        parts.append(
            f'  File "{file}", line {number}, in {function}\n'
            + "".join(f"    {x.strip()[:500]}\n" for x in own)
        )
    if len(parts) > 30:
        parts[10:-10] = [f"  [{len(parts) - 20} more calls]\n"]
    return "Traceback (most recent call last):\n" + "".join(parts)

"""Text as people save it, and text that is safe to show."""

from __future__ import annotations

import codecs
import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from functionz.core import limits
from functionz.core.errors import FunctionzError, InputError

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BLOCK, _LINE = 2**20, 1000
_CACHED_BLOCK = 2**16  # decodes four times as fast as a block that outgrows the processor's cache


@contextmanager
def trying_to(action: str, failure: type[FunctionzError] = InputError, hint: str = "") -> Iterator[None]:
    """Turns an `OSError` into "Cannot ACTION: its cause"."""
    try:
        yield
    except OSError as error:
        raise failure(f"Cannot {action}: {error.strerror or error}.", hint=hint) from error


def write_whole(path: Path, data: bytes, *, private: bool = False) -> None:
    """The old content stays until the new is all there. The file keeps its mode, unless it is `private`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        draft.touch(0o600 if private else 0o666)
        draft.write_bytes(data)
        if not private and path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_bytes(path: str | os.PathLike[str], limit: int = limits.TEXT_FILE_BYTES) -> bytes:
    """A file's content, or an `InputError` that names the file and the cause."""
    with trying_to(f"read {path}"), Path(path).open("rb") as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            limits.check(str(path), status.st_size, limit, "bytes")
            return file.read()
        data = file.read(limit + 1)  # a pipe or a device has no size to look at
    limits.check(str(path), len(data), limit, "bytes")
    return data


def read_text(
    path: str | os.PathLike[str], limit: int = limits.TEXT_FILE_BYTES, encoding: str | None = None
) -> str:
    """A text file in whatever encoding it was saved, with `\\n` line ends, under any locale."""
    return decode(read_bytes(path, limit), str(path), encoding)


def decode(data: bytes, source: str, encoding: str | None = None) -> str:
    """A file's bytes as text. `source` names it in an error, and `encoding` overrules detection."""
    with decoding(source, encoding := encoding or encoding_of(io.BytesIO(data)) or "utf-8"):
        text = data.decode(encoding)
    if "\x00" in text:
        raise InputError(f"{source} is not a text file: it holds NUL bytes.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(file: BinaryIO) -> str | None:
    """What chardet makes of a file. None where it is valid UTF-8, which spares loading chardet."""
    if (start := _end_of_utf8(file)) is None:
        return None
    import chardet

    # chardet weighs only the first kilobytes that it is given, and a long run of ASCII tells it nothing.
    file.seek(before := max(start - _LINE, 0))
    file.seek(before + file.read(start - before).rfind(b"\n") + 1 if before else 0)
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(file.read(_BLOCK), encoding_era=era, prefer_superset=True)["encoding"] or "utf-8"


def _end_of_utf8(file: BinaryIO) -> int | None:
    utf8 = codecs.getincrementaldecoder("utf-8")()
    try:
        while block := file.read(_CACHED_BLOCK):
            if "\x00" in utf8.decode(block):  # as in UTF-16
                return file.tell() - len(block)
        utf8.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return file.tell() - len(error.object) + error.start
    return None


@contextmanager
def decoding(source: str, encoding: str) -> Iterator[None]:
    """Turns a failure to decode `source` into an `InputError` that names the cause."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        hint = "Name one such as utf-8, cp1252, cp1250, gb18030 or shift_jis."
        raise InputError(f"There is no text encoding {encoding!r}.", hint=hint) from None
    try:
        yield
    except UnicodeError as error:
        if "unexpected end of data" in str(error):
            raise InputError(f"{source} ends in the middle of a character: it was cut short.") from error
        raise InputError(f"{source} is not text in {encoding}.", hint="Save it as UTF-8.") from error


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, with an ellipsis where some were cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def texts(value: object) -> Iterator[str]:
    """Whatever could be a path in some arguments."""
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)
    elif isinstance(value, str) and value.isprintable():
        yield value


def sqlite_uri(path: Path, option: str) -> str:
    """`Path.as_uri` gives a Windows share as a host, which SQLite refuses."""
    return f"file:{quote(bytes(path), safe='')}?{option}"


def is_clutter(name: str) -> bool:
    """Whether it is hidden, a lock file of Office, or left by a system beside the real files."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")

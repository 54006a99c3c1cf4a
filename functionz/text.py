"""Text as people save it, and text that is safe to show."""

from __future__ import annotations

import codecs
import os
import re
import stat
from pathlib import Path

from functionz import limits
from functionz.errors import InputError

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")


def read_bytes(path: str | os.PathLike[str], limit: int = limits.TEXT_FILE_BYTES) -> bytes:
    """A file's content, or an `InputError` that names the file and the cause."""
    try:
        with Path(path).open("rb") as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode):
                limits.check(str(path), status.st_size, limit, "bytes")
                return file.read()
            data = file.read(limit + 1)  # a pipe or a device has no size to look at
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    limits.check(str(path), len(data), limit, "bytes")
    return data


def read_text(path: str | os.PathLike[str], limit: int = limits.TEXT_FILE_BYTES) -> str:
    """A text file in whatever encoding it was saved, with `\\n` line ends, under any locale."""
    return decode(read_bytes(path, limit), str(path))


def decode(data: bytes, source: str) -> str:
    """Decode a file's bytes. `source` names it in the error."""
    try:
        text = data.decode(_encoding(data))
    except UnicodeError as error:
        raise InputError(f"{source} is not text in a known encoding.", hint="Save it as UTF-8.") from error
    if "\x00" in text:
        raise InputError(f"{source} is not a text file: it holds NUL bytes.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    head = data[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 8 and min(even, odd) * 4 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return _legacy_encoding(data)
    return "utf-8"


def _legacy_encoding(data: bytes) -> str:
    # Western text has lone accented letters among ASCII ones, where statistical detection guesses badly.
    runs = [len(run) for run in _HIGH_RUN.findall(data[:1_000_000])]
    if sum(runs) < 2 * len(runs):
        return "cp1252"
    from charset_normalizer import from_bytes

    likely = ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252"]
    best = from_bytes(data, cp_isolation=likely).best()
    return best.encoding if best else "utf-8"


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, with an ellipsis where some were cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"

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
_LEGACY = ("gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
# Rare or unassigned in Windows-1252. In Shift JIS or Big5 they lead a pair whose second byte may be ASCII.
_NOT_WESTERN = re.compile(rb"[\x81-\x83\x88\x8d\x8f\x90\x98\x9d\xa4\xa6\xa8\xac\xaf\xb8]")
_BETWEEN_WORDS = re.compile(rb'[\s,;"]+')  # none is part of a character in any of _LEGACY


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
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":
            raise InputError(f"{source} ends in the middle of a character: it was cut short.") from error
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
    except UnicodeDecodeError as error:
        cut_short = error.reason == "unexpected end of data" and not data[: error.start].isascii()
        if not cut_short:
            return _legacy_encoding(data)
    return "utf-8"


def _legacy_encoding(data: bytes) -> str:
    first = _HIGH_RUN.search(data)  # the ASCII before it, however long, tells nothing
    start = max(first.start() - 100, 0) if first else 0
    sample = data[start : start + 1_000_000]
    # Western text has lone accented letters among ASCII ones, where statistical detection guesses badly.
    runs = [len(run) for run in _HIGH_RUN.findall(sample)]
    if sum(runs) < 2 * len(runs) and not _NOT_WESTERN.search(sample):
        return "cp1252"
    from chardet import detect

    words = _BETWEEN_WORDS.split(sample)
    if len(words) > 1 and start + len(sample) < len(data):
        words.pop()  # it may end in half a character
    # Each word once: a column that repeats a few words misleads the detector.
    telling = b"".join(word + b"\n" for word in dict.fromkeys(words) if not word.isascii())
    found = detect(telling or sample, include_encodings=_LEGACY, prefer_superset=True, compat_names=False)
    return found["encoding"] or "utf-8"


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, with an ellipsis where some were cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"

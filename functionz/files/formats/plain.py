"""Text files of any size, in any encoding."""

from __future__ import annotations

import codecs
import io
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.text import decode, decoding, encoding_of, read_bytes
from functionz.files import remarks
from functionz.files.formats.kinds import first_bytes
from functionz.files.formats.member import Member, reading, scratch_file, stamp

_USUAL = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "big5", "cp932", "cp949", "mac_roman")


def as_utf8(member: Member, encoding: str | None = None) -> Path:
    """The file itself if it is UTF-8, or else a temporary copy. Line ends and a UTF-8 mark are kept."""
    with reading(member.name):
        encoding = encoding or detected(member)
        return _as_utf8(member, encoding, stamp(member.path))


def opened(member: Member, encoding: str | None) -> TextIO:
    return as_utf8(member, encoding).open(encoding="utf-8-sig", newline="")


def glimpsed(member: Member, encoding: str | None) -> TextIO:
    """In the encoding that its beginning shows, so that no more is read. A stray byte is replaced."""
    encoding = encoding or first_encoding(member)
    with decoding(member.name, encoding):
        encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        return member.path.open(encoding=encoding, errors="replace", newline="")


def first_encoding(member: Member) -> str:
    return encoding_of(io.BytesIO(first_bytes(member.path, 2**20))) or "utf-8"


def text(member: Member, encoding: str | None) -> str:
    limits.check(member.name, member.path.stat().st_size, limits.DATA_FILE_BYTES, "bytes")
    encoding = encoding or detected(member)
    return decode(read_bytes(member.path, limits.DATA_FILE_BYTES), member.name, encoding)


def detected(member: Member) -> str:
    """Its encoding. A few letters can fit several, so the user is told of any that is not Unicode."""
    encoding = _detected(member, stamp(member.path)) or "utf-8"
    if not encoding.lower().startswith("utf"):
        remedy = "If its letters look wrong, add ::encoding=NAME to the end of the file's name."
        others = [name for name in _USUAL if codecs.lookup(name).name != codecs.lookup(encoding).name]
        choices = (f"encoding={name}" for name in others)
        offer = remarks.Offer.of(f"{member.name} was read as {encoding}.", choices, member.name)
        remarks.current.get().hear("note", offer.worded(remedy))
    return encoding


@lru_cache(maxsize=64)
def _detected(member: Member, version: object) -> str | None:
    with member.path.open("rb") as file:
        return encoding_of(file)


@lru_cache(maxsize=64)
def _as_utf8(member: Member, encoding: str, version: object) -> Path:
    with decoding(member.name, encoding), member.path.open(encoding=encoding, newline="") as source:
        if codecs.lookup(encoding).name == "utf-8" and not _detected(member, version):
            return member.path
        with (copy := scratch_file()).open("w", encoding="utf-8", newline="") as target:
            while block := source.read(2**20):
                if "\x00" in block:
                    raise InputError(f"{member.name} is not a text file: it holds NUL bytes.")
                target.write(block)
    return copy

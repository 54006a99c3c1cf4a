"""Unpacking within limits. Bytes are counted as they come out, since a header can claim anything."""

from __future__ import annotations

import copy
import gzip
import mmap
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.text import is_clutter
from functionz.files.formats.kinds import COMPOUND, GZIP, ZIP, first_bytes
from functionz.files.formats.member import Member, damaged, encrypted, scratch_file, stamp

_BLOCK = 2**20
_TIGHTEST = 1032  # to 1, the best that deflate can do
# Python sets no bound on what one read of bzip2 or LZMA gives.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class Unpacked:
    """What one input has unpacked so far, over all of its archives."""

    def __init__(self, source: str) -> None:
        self.source, self.size, self.files = source, 0, 0

    def expect(self, size: int = 0, files: int = 0) -> None:
        what = f"{self.source}, unpacked,"
        limits.check(what, self.size + size, limits.UNPACKED_BYTES, "bytes or more")
        limits.check(what, self.files + files, limits.INPUT_FILES, "files or more")

    def keep(self, blocks: Iterator[bytes]) -> Path:
        """A temporary file of these bytes. Its name is never one that an archive chose."""
        self.files += 1
        with (path := scratch_file()).open("wb") as file:
            try:
                for block in blocks:
                    self.size += len(block)
                    self.expect()
                    file.write(block)
            except BaseException:
                file.truncate(0)
                raise
        return path


def blocks_of(file: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(lambda: file.read(_BLOCK), b"")


def gunzipped(path: Path, tally: Unpacked) -> Path:
    tally.expect(_claimed_by_gzip(path))
    with gzip.open(path) as file:
        return tally.keep(blocks_of(file))


def unzipped(path: Path, name: str, tally: Unpacked) -> Iterator[tuple[str, Path]]:
    with zipfile.ZipFile(path) as archive:
        for entry in _entries(archive, name, tally):
            parts = [part for part in entry.filename.replace("\\", "/").split("/") if part.strip(".")]
            if parts and not any(map(is_clutter, parts)):
                yield "/".join(parts), tally.keep(_content(archive, entry, name))


def check_package(member: Member) -> None:
    """Refuse a workbook or a docx that is encrypted, or that is past the limits as the zip that it is."""
    _check_package(member, stamp(member.path))


def claimed_size(path: Path) -> int:
    """A file's bytes once unpacked, if its headers are to be believed."""
    size, head = path.stat().st_size, first_bytes(path, 4)
    if head.startswith(GZIP):
        claimed = _claimed_by_gzip(path)
    elif head.startswith(ZIP):
        with zipfile.ZipFile(path) as archive:
            claimed = sum(entry.file_size for entry in archive.infolist())
    else:
        return size
    return max(size, min(claimed, limits.UNPACKED_BYTES))


def _claimed_by_gzip(path: Path) -> int:
    """0 where its last bytes cannot be its size, as in a file that was cut short."""
    with path.open("rb") as file:
        file.seek(max((size := path.stat().st_size) - 4, 0))
        claimed = int.from_bytes(file.read(), "little")
    return claimed if claimed <= size * _TIGHTEST else 0


@lru_cache(maxsize=64)
def _check_package(member: Member, version: object) -> None:
    if first_bytes(member.path, 4) == COMPOUND:
        with member.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content.find("EncryptedPackage".encode("utf-16-le")) >= 0:
                raise encrypted(member.name)
        return
    with zipfile.ZipFile(member.path) as archive:
        for entry in _entries(archive, member.name, Unpacked(member.name)):
            for block in _content(archive, entry, member.name):
                if entry.filename == "META-INF/manifest.xml" and b":encryption-data" in block:
                    raise encrypted(member.name)


def _entries(archive: zipfile.ZipFile, name: str, tally: Unpacked) -> list[zipfile.ZipInfo]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    tally.expect(sum(entry.file_size for entry in entries), len(entries))
    if any(entry.flag_bits & 1 for entry in entries):
        raise encrypted(name)
    if any(entry.compress_type not in _METHODS for entry in entries):
        raise InputError(f"{name} is packed by an unusual method.", hint="Unpack it, and give the folder.")
    return entries


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> Iterator[bytes]:
    # zipfile stops at the claimed size, where another reader goes on. One byte more shows a false claim.
    longer, size = copy.copy(entry), 0
    longer.file_size += 1
    with archive.open(longer) as file:
        for block in blocks_of(file):
            size += len(block)
            yield block
    if size != entry.file_size:
        raise damaged(name, f"{entry.filename!r} is not of the size that it claims")

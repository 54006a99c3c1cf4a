"""What a file is. Its first bytes decide, since people rename files; its name only breaks a tie."""

from __future__ import annotations

import codecs
import zipfile
from pathlib import Path, PurePosixPath
from typing import Literal

from functionz.core.errors import InputError
from functionz.files.formats.member import Kind

ZIP, GZIP, SQLITE = (b"PK\x03\x04", b"PK\x05\x06"), b"\x1f\x8b", b"SQLite format 3\x00"
COMPOUND = b"\xd0\xcf\x11\xe0"
"""The container of Office's old formats, and of its new ones when they are encrypted."""

_WIDE_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_SUFFIXES: dict[Kind, str] = {
    "text": ".csv .tsv .tab .psv .txt .log .md .json .jsonl .ndjson",
    "workbook": ".xlsx .xlsm .xlsb .xls .ods",
    "parquet": ".parquet",
    "sqlite": ".sqlite .sqlite3 .db",
    "pdf": ".pdf",
    "docx": ".docx",
}


def first_bytes(path: Path, count: int = 4096) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def kind_of(path: Path, name: str) -> Kind | Literal["zip", "gzip"]:
    head, suffix = first_bytes(path), PurePosixPath(name).suffix.lower()
    named: Kind = next((kind for kind, own in _SUFFIXES.items() if suffix in own.split()), "other")
    if not head and named in ("workbook", "parquet", "pdf", "docx"):
        raise InputError(f"{name} is empty.", hint="It has 0 bytes. Save or download it again.")
    if head.startswith(ZIP):
        return _kind_of_zip(path)
    if head.startswith(GZIP):
        return "gzip"
    if head.startswith(SQLITE):
        return "sqlite"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if head.lstrip().startswith(b"%PDF-") or (named == "pdf" and b"%PDF-" in head):
        return "pdf"
    if head.startswith(COMPOUND):
        if suffix in (".doc", ".ppt", ".msg", ".db"):
            return "other"
        return "docx" if named == "docx" else "workbook"
    return "text" if b"\x00" not in head or head.startswith(_WIDE_TEXT) else named


def _kind_of_zip(path: Path) -> Kind | Literal["zip"]:
    with zipfile.ZipFile(path) as archive:
        parts = set(archive.namelist())
        if parts & {"xl/workbook.xml", "xl/workbook.bin"}:
            return "workbook"
        if "word/document.xml" in parts:
            return "docx"
        if "mimetype" in parts:
            with archive.open("mimetype") as declared:
                return "workbook" if b"spreadsheet" in declared.read(100) else "other"
    return "other" if "[Content_Types].xml" in parts else "zip"

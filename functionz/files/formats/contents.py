"""What a member holds, whatever its format."""

from __future__ import annotations

from typing import Protocol

from functionz.core.errors import InputError, did_you_mean
from functionz.core.text import shorten
from functionz.files.formats import database, pdf, plain, word, workbook
from functionz.files.formats.member import Cells, Kind, Member, reading


class _Sheeted(Protocol):
    def names(self, member: Member) -> list[str]: ...
    def cells(self, member: Member, name: str) -> Cells: ...


SHEETED: dict[Kind, _Sheeted] = {"workbook": workbook, "sqlite": database, "pdf": pdf, "docx": word}
"""The kinds that hold named grids of cells."""

_FORMATS = "CSV, JSON, text, xlsx, xls, ods, Parquet, SQLite, PDF or docx"


def sheet_names(member: Member) -> list[str]:
    """A workbook's sheets, a database's tables and views, or a document's "table 1" and so on."""
    with reading(member.name):
        return SHEETED[member.kind].names(member) if member.kind in SHEETED else []


def sheet_cells(member: Member, name: str) -> Cells:
    """A rectangle from A1, with `None` for an empty cell. A database's column names are its first row."""
    if name not in (names := sheet_names(member)):
        listed = f"It has {shorten(', '.join(map(repr, names)), 400)}." if names else ""
        raise InputError(f"{member.name} has no sheet {name!r}.", hint=did_you_mean(name, names) or listed)
    with reading(member.name):
        return SHEETED[member.kind].cells(member, name)


def document_text(member: Member, encoding: str | None = None) -> str:
    with reading(member.name):
        match member.kind:
            case "text":
                return plain.text(member, encoding)
            case "pdf":
                return pdf.text(member)
            case "docx":
                return word.text(member)
            case "other":
                raise InputError(
                    f"{member.name} is not a text file, nor in another known format.",
                    hint=f"Save it as {_FORMATS}.",
                )
    raise InputError(f"{member.name} is not a text file: it holds tables.", hint="Read it with read_table.")


def page_count(member: Member) -> int:
    """0 for anything but a PDF: a docx has no pages until it is laid out."""
    with reading(member.name):
        return pdf.page_count(member) if member.kind == "pdf" else 0

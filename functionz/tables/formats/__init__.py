"""The files behind a path, and what each holds as cells or as text. Libraries load late."""

from functionz.tables.formats.contents import SHEETED, document_text, page_count, sheet_cells, sheet_names
from functionz.tables.formats.finding import lent_paths, members, size_of
from functionz.tables.formats.member import Kind, Member
from functionz.tables.formats.plain import as_utf8

__all__ = [
    "SHEETED",
    "Kind",
    "Member",
    "as_utf8",
    "document_text",
    "lent_paths",
    "members",
    "page_count",
    "sheet_cells",
    "sheet_names",
    "size_of",
]

"""The files behind a path, and what each holds as cells or as text. Libraries load late."""

from functionz.files.formats.contents import SHEETED, document_text, page_count, sheet_cells, sheet_names
from functionz.files.formats.finding import lent_grants, lent_paths, members, size_of
from functionz.files.formats.member import Kind, Member
from functionz.files.formats.plain import as_utf8

__all__ = [
    "SHEETED",
    "Kind",
    "Member",
    "as_utf8",
    "document_text",
    "lent_grants",
    "lent_paths",
    "members",
    "page_count",
    "sheet_cells",
    "sheet_names",
    "size_of",
]

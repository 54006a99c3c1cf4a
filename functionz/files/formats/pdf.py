"""A PDF's text and tables, through pdfplumber."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from functionz.core.errors import InputError
from functionz.files import remarks
from functionz.files.formats.member import Cells, Member, damaged, encrypted, stamp
from functionz.files.formats.printed import WORD_GAP, Printed, tables_on

if TYPE_CHECKING:
    from pdfplumber.page import Page
    from pdfplumber.pdf import PDF


def names(member: Member) -> list[str]:
    return list(_tables(member))


def cells(member: Member, name: str) -> Cells:
    return [[cell or None for cell in row] for row in _tables(member)[name].rows]


def text(member: Member) -> str:
    blank: list[int] = []
    found = [page_text for _, page_text in page_texts(member, blank=blank)]
    _mention_scans(member, blank, any(found))
    return "\n\n".join(filter(None, found))


def page_texts(member: Member, first: int = 1, blank: list[int] | None = None) -> Iterator[tuple[int, str]]:
    """Each page's number and text, read as it is asked for."""
    for page in _pages(member, [] if blank is None else blank, first):
        yield page.page_number, page.extract_text(x_tolerance_ratio=WORD_GAP)


def page_count(member: Member) -> int:
    with _opened(member) as document:
        return len(document.pages)


def _tables(member: Member) -> dict[str, Printed]:
    tables, blank, has_text = _found_tables(member, stamp(member.path))
    _mention_scans(member, blank, has_text)
    return {f"table {number}": table for number, table in enumerate(tables, 1)}


@lru_cache(maxsize=8)
def _found_tables(member: Member, version: object) -> tuple[list[Printed], list[int], bool]:
    tables: list[Printed] = []
    blank: list[int] = []
    has_text, is_open = False, False
    for page in _pages(member, blank):
        has_text |= bool(page.chars)
        found = tables_on(page, tables[-1].columns if is_open else [])
        goes_on = is_open and bool(found) and tables[-1].take(found[0])
        tables += found[goes_on:]
        is_open = bool(found)
    return tables, blank, has_text


def _pages(member: Member, blank: list[int], first: int = 1) -> Iterator[Page]:
    """Adds to `blank` the numbers of those that hold a picture and no text."""
    with _opened(member) as document:
        for page in document.pages[first - 1 :]:
            # Gaps part the words, not spaces: some programs print those over other characters.
            inked = page.filter(lambda item: item["object_type"] != "char" or not item["text"].isspace())
            if page.images and not inked.chars:
                blank.append(page.page_number)
            yield inked
            page.close()


def _mention_scans(member: Member, blank: list[int], has_text: bool) -> None:
    hint = "Run it through text recognition (OCR) first, or ask for the original."
    if not has_text:
        raise InputError(f"{member.name} holds no text: it is scanned, or only pictures.", hint=hint)
    if blank:
        pages = ", ".join(map(str, blank[:10])) + ", …" * (len(blank) > 10)
        remarks.current.get().hear(
            "warning", f"{member.name} has scanned pages, which were not read: {pages}. {hint}"
        )


@contextmanager
def _opened(member: Member) -> Iterator[PDF]:
    import pdfplumber
    from pdfminer.pdfdocument import PDFEncryptionError
    from pdfplumber.utils.exceptions import PdfminerException

    try:
        with pdfplumber.open(member.path) as document:
            if not document.pages:
                raise damaged(member.name, "it has no pages")
            yield document
    except PdfminerException as error:  # it wraps whatever went wrong
        if isinstance(cause := error.args[0], PDFEncryptionError):
            raise encrypted(member.name) from error
        if isinstance(cause, MemoryError):
            raise cause from None
        raise

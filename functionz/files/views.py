"""A part of an input as text for a model: small whatever its size, and clear about what is left out."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from sys import maxsize
from typing import Any, NamedTuple, TextIO

from functionz.core.errors import InputError
from functionz.core.text import printable, shorten
from functionz.files import formats
from functionz.files.formats import pdf, plain, workbook
from functionz.files.formats.member import reading
from functionz.files.formats.surveys import address, column_index
from functionz.files.options import PathLike, split_options
from functionz.files.sheets import Sheet, member_of

_CHARS, _LINE_CHARS, _CELL_CHARS, _LIST_CHARS = 6000, 1500, 120, 400
_ROWS, _LAST_ROWS = 500, 3
_LONGEST_LINE = 2**20
_RANGE = re.compile(r"([A-Z]{0,3})([1-9]\d{0,11})?(?:[:-]([A-Z]{0,3})([1-9]\d{0,11})?)?")


class _Range(NamedTuple):
    """Counted from 0, and ending before `bottom` and `right`."""

    top: int = 0
    bottom: int = maxsize
    left: int = 0
    right: int = maxsize

    @classmethod
    def parse(cls, text: str | None) -> _Range:
        if not (found := _RANGE.fullmatch(bare := re.sub(r"[$\s]", "", str(text or "").upper()))):
            raise InputError(
                f"{text!r} is not a range.", hint='Write cells as "A1:H40", and lines or pages as "20:60".'
            )
        left, top, right, bottom = found.groups() if found[3] is not None else found.groups()[:2] * 2
        wanted = cls(
            int(top or 1) - 1,
            int(bottom or maxsize),
            column_index(left or "A"),
            column_index(right) + 1 if right else maxsize,
        )
        if wanted.top >= wanted.bottom or wanted.left >= wanted.right:
            raise InputError(f"The range {bare} ends before it starts.")
        return wanted


def look(location: PathLike, sheet: str | int | None = None, cells: str | None = None) -> str:
    """A sheet's cells, merged ranges and formulas; a text's lines; a PDF's pages; or a folder's files.

    Args:
        sheet: A sheet, a document's "table 1", or one file of a folder or an archive.
        cells: A range such as "A1:H40", or lines, pages or files such as "20:60".
    """
    path, options = split_options(location)
    found, wanted = formats.members(path), _Range.parse(cells)
    sheet = options.sheet if sheet is None else sheet
    if len(found) > 1 and sheet is None:
        files = (f"{member.name} ({member.kind}, {member.path.stat().st_size:,} bytes)" for member in found)
        return _numbered(f"{len(found):,} files. Give one's name as sheet to see it.", "file", files, wanted)
    member, inner = member_of(found, sheet)
    with reading(member.name):
        if (
            member.kind in ("workbook", "sqlite", "parquet")
            or inner
            or re.search("[A-Za-z]", str(cells or ""))
        ):
            return _grid(Sheet.find([member], inner, options), wanted)
        if member.kind == "pdf":
            return _pages(member, wanted)
        if member.kind == "text":
            with plain.glimpsed(member, options.encoding) as file:
                return _numbered(
                    f"{member.name}: {member.path.stat().st_size:,} bytes.", "line", _lines(file), wanted
                )
        title = f"{member.name}. Its tables: {_listed(formats.sheet_names(member)) or 'none'}."
        return _numbered(title, "line", filter(None, formats.document_text(member).split("\n")), wanted)


def _grid(sheet: Sheet, wanted: _Range) -> str:
    member, head = sheet.member, []
    if len(names := formats.sheet_names(member)) > 1:
        head.append(f"Sheets: {_listed(map(repr, names))}.")
    rows: Iterable[list[Any]] = sheet.rows(is_glimpse=True)
    if member.kind in ("text", "sqlite", "parquet"):  # of any length, so never read to the end
        head.append(f"{sheet.title}.")
        lines = (
            _row(down, row, wanted, {}) for down, row in islice(enumerate(rows), wanted.top, wanted.bottom)
        )
        return _fitted(head, "row", lines)
    rows = list(rows)
    if not (filled := [down for down, row in enumerate(rows) if row.count(None) < len(row)]):
        head.append(f"{sheet.title} has no values.")
    else:
        left = min(
            next(across for across, cell in enumerate(rows[down]) if cell is not None) for down in filled
        )
        head.append(f"{sheet.title} uses {address(filled[0], left)}:{address(filled[-1], len(rows[0]) - 1)}.")
    inside = [down for down in filled if wanted.top <= down < wanted.bottom]
    formulas: dict[tuple[int, int], str] = {}
    if member.kind == "workbook":
        merged = workbook.merged_ranges(member, sheet.name)
        if seen := [
            f"{address(*first)}:{address(*last)}"
            for first, last in merged
            if last[0] >= wanted.top and first[0] < wanted.bottom
        ]:
            head.append(f"Merged: {_listed(seen)}.")
        formulas = workbook.formulas(member, sheet.name, wanted.top, min(wanted.bottom, wanted.top + _ROWS))
        inside = sorted({*inside, *(down for down, _ in formulas)})

    def shown(downs: Sequence[int]) -> Iterator[tuple[int, str]]:
        return (_row(down, rows[down] if down < len(rows) else [], wanted, formulas) for down in downs)

    # The end of a long sheet shows whether it has totals.
    return _fitted(head, "row", shown(inside), list(shown(inside[-_LAST_ROWS:])))


def _row(
    down: int, row: Sequence[Any], wanted: _Range, formulas: Mapping[tuple[int, int], str]
) -> tuple[int, str]:
    own = {across: formula for (its_row, across), formula in formulas.items() if its_row == down}
    values = {across: cell for across, cell in enumerate(row) if cell is not None and cell != ""}
    parts: list[str] = []
    size = 0
    for across in sorted(across for across in {*values, *own} if wanted.left <= across < wanted.right):
        formula = f" {{{shorten(own[across], 2 * _CELL_CHARS)}}}" if across in own else ""
        part = f"{address(down, across)}={_cell(values.get(across))}{formula}"
        if (size := size + len(part) + 1) > _LINE_CHARS - 40:
            parts.append(f"… cut from {address(down, across)}")
            break
        parts.append(part)
    return down + 1, " ".join(parts)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(shorten(value, _CELL_CHARS), ensure_ascii=False)
    return shorten(str(value), _CELL_CHARS)


def _pages(member: formats.Member, wanted: _Range) -> str:
    title = (
        f'{member.name}: {formats.page_count(member):,} pages. Give sheet="table 1" to see a table\'s cells.'
    )
    pages = islice(pdf.page_texts(member, wanted.top + 1), wanted.bottom - wanted.top)
    lines = (
        (number, line)
        for number, text in pages
        for line in (f"[page {number}]", *(text or "No text: it is blank or scanned.").split("\n"))
    )
    return _fitted([title], "page", lines)


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        yield line.rstrip("\r\n")
        if len(line) == _LONGEST_LINE:
            yield "(The line above is too long to read past.)"
            return


def _numbered(title: str, unit: str, items: Iterable[str], wanted: _Range) -> str:
    numbered = islice(zip(count(1), items), wanted.top, wanted.bottom)
    return _fitted([title], unit, ((number, f"{number}: {item}") for number, item in numbered))


def _fitted(
    head: list[str], unit: str, lines: Iterable[tuple[int, str]], last: Sequence[tuple[int, str]] = ()
) -> str:
    """As many numbered lines as fit, then where they were cut, then those of `last` that were not reached."""
    shown = list(map(_safe, head))
    ending = [(number, shorten(_safe(line), _LIST_CHARS)) for number, line in last if line]
    room = _CHARS - 100 - sum(len(line) + 1 for line in (*shown, *(line for _, line in ending)))
    for number, line in lines:
        if not line:
            continue
        if (room := room - len(line := _safe(line)) - 1) < 0:
            shown.append(f'… Cut at {unit} {number:,}. Give cells="{number}:" to go on.')
            shown += [line for later, line in ending if later > number]
            break
        shown.append(line)
    return "\n".join(shown if len(shown) > len(head) else [*shown, "Nothing is there."])


def _safe(line: str) -> str:
    return shorten(printable(line[: _LINE_CHARS + 1]), _LINE_CHARS)


def _listed(items: Iterable[str]) -> str:
    return shorten(", ".join(items), _LIST_CHARS)

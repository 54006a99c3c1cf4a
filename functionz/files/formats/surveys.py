"""What calamine does not tell of a sheet: its extent before it is read, and which cells have no value."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from functionz.files.formats.kinds import ZIP, first_bytes
from functionz.files.formats.member import stamp

# An XML parser would take several times as long as calamine does over the same sheet.
_FILLED = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)[^>]*+(?<!/)>(?!</)""")
_CELL = re.compile(rb"""<(?:\w+:)?c(\s[^>]*?\br=["']([A-Z]+)(\d+)[^>]*+)(?<!/)>(.*?)</(?:\w+:)?c>""", re.S)
_FORMULA = re.compile(rb"[<:]f[ >/]")
_VALUE = re.compile(rb"[<:]v(?:\s[^>]*)?>([^<]+)")
_TYPE = re.compile(rb"""\st=["'](\w+)""")
_ODS_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:\d+")


@dataclass
class Survey:
    """Places are a row and a column, counted from 0."""

    height: int = 0
    width: int = 0
    has_formulas: bool = False
    errors: dict[tuple[int, int], str] = field(default_factory=dict)
    unsaved: list[tuple[int, int]] = field(default_factory=list)
    """Formulas that no spreadsheet program has worked out."""


def address(row: int, column: int) -> str:
    """(2, 6) is G3."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1])) - 1


def has_part(path: Path, part: str) -> bool:
    if not first_bytes(path, 4).startswith(ZIP):
        return False
    with zipfile.ZipFile(path) as archive:
        return part in archive.namelist()


def survey_xlsx(path: Path, name: str) -> Survey:
    """An empty survey for any other format."""
    survey, zeros, is_worked_out = Survey(), [], False
    if not has_part(path, "xl/workbook.xml"):
        return survey
    with zipfile.ZipFile(path) as archive, archive.open(_part_of(archive, name)) as sheet:
        for rows in _whole_rows(sheet):
            if filled := _FILLED.findall(rows):
                columns, numbers = map(set, zip(*filled, strict=True))
                survey.height = max(survey.height, *map(int, numbers))
                survey.width = max(survey.width, *(column_index(column.decode()) + 1 for column in columns))
            for place, kind, value, is_formula in _special_cells(rows):
                survey.has_formulas |= is_formula
                if kind == b"e" and value:
                    survey.errors[place] = value.decode()
                elif is_formula and not value and kind != b"str":
                    survey.unsaved.append(place)
                elif is_formula and value == b"0":
                    zeros.append(place)
                else:
                    is_worked_out |= is_formula
        # Some libraries save 0 for every formula, and ask whoever opens the workbook to work them out.
        if not is_worked_out and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"):
            survey.unsaved = sorted(survey.unsaved + zeros)
    return survey


def survey_ods(path: Path) -> dict[str, Survey]:
    """Of every sheet. None for any other format."""
    return _survey_ods(path, stamp(path)) if has_part(path, "content.xml") else {}


def _part_of(archive: zipfile.ZipFile, name: str) -> str:
    book, links = (
        ElementTree.fromstring(archive.read(part))
        for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    link = next(
        _attributes(sheet)["id"] for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name
    )
    target = next(item.attrib["Target"] for item in links if item.get("Id") == link)
    wanted = "xl/" + target.lstrip("/").removeprefix("xl/").lower()
    return next(part for part in archive.namelist() if part.lower() == wanted)


def _whole_rows(sheet: IO[bytes]) -> Iterator[bytes]:
    pending: list[bytes] = []
    while block := sheet.read(2**20):
        rows, end, rest = block.rpartition(b"row>")
        if end:
            yield b"".join([*pending, rows])
            pending.clear()
        pending.append(rest)
    yield b"".join(pending)


def _special_cells(rows: bytes) -> Iterator[tuple[tuple[int, int], bytes, bytes, bool]]:
    """The place, type and saved value of each formula and error, and which of the two it is."""
    if not (b't="e"' in rows or _FORMULA.search(rows)):
        return
    for attributes, column, number, content in _CELL.findall(rows):
        if (is_formula := _FORMULA.search(content) is not None) or b't="e"' in attributes:
            kind, value = _TYPE.search(attributes), _VALUE.search(content)
            place = int(number) - 1, column_index(column.decode())
            yield place, kind[1] if kind else b"", value[1] if value else b"", is_formula


@lru_cache(maxsize=4)
def _survey_ods(path: Path, version: object) -> dict[str, Survey]:
    surveys, survey, down = {}, Survey(), 0
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        for _, element in ElementTree.iterparse(content):
            if element.tag.endswith("}table-row"):
                down = _survey_row(element, down, survey)
                element.clear()
            elif element.tag.endswith("}table"):
                surveys[_attributes(element).get("name", "")], survey, down = survey, Survey(), 0
    return surveys


def _survey_row(row: ElementTree.Element, down: int, survey: Survey) -> int:
    """Returns where the next row starts, since one element may stand for many."""
    below, across = down + int(_attributes(row).get("number-rows-repeated", 1)), 0
    for cell in row:
        own, place = _attributes(cell), (down, across)
        across += int(own.get("number-columns-repeated", 1))
        if "value-type" in own or "formula" in own:
            survey.height, survey.width = below, max(survey.width, across)
        if "formula" in own and _ODS_ERROR.fullmatch(shown := "".join(cell.itertext()).strip()):
            survey.errors[place] = shown  # it may be saved as the number 0
        elif "formula" in own and "value-type" not in own and not len(cell):
            survey.unsaved.append(place)
    return below


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}

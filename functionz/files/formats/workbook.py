"""xlsx, xlsm, xls and ods, through python-calamine."""

from __future__ import annotations

import datetime as dt
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from functionz.core import limits
from functionz.files import remarks
from functionz.files.formats.archives import check_package
from functionz.files.formats.member import Cells, Member, encrypted, stamp
from functionz.files.formats.surveys import Survey, address, survey_ods, survey_xlsx

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook


def names(member: Member) -> list[str]:
    return list(_names(member, stamp(member.path)))


def cells(member: Member, name: str) -> Cells:
    """A formula gives its saved value, and an error its text, such as #DIV/0!."""
    survey = _survey(member, name)
    sheet = _book(member).get_sheet_by_name(name, load_merged_cells=False)
    rows: Cells = sheet.to_python(skip_empty_area=False)
    for row in rows:
        row[:] = map(_native, row)
    for (down, across), value in (dict.fromkeys(survey.unsaved) | survey.errors).items():
        if down < len(rows) and across < len(rows[down]):
            rows[down][across] = value
    if survey.unsaved:
        remarks.current.get().hear(
            "warning",
            f"{member.name}, sheet {name!r}: formulas have no saved value, so they read as empty "
            f"({len(survey.unsaved):,}, from {address(*survey.unsaved[0])}). "
            "Open the workbook in a spreadsheet program, and save it.",
        )
    return rows


def merged_ranges(member: Member, name: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last cell of each, counted from 0. An ods shows none."""
    _survey(member, name)
    has_any = not survey_ods(member.path)
    return _book(member).get_sheet_by_name(name, load_merged_cells=has_any).merged_cell_ranges or []


def formulas(member: Member, name: str, top: int, bottom: int) -> dict[tuple[int, int], str]:
    """Those in the rows from `top` to before `bottom`, by their places. Only an xlsx shows any."""
    if not _survey(member, name).has_formulas:
        return {}
    with with_openpyxl(member, data_only=False) as book:
        sheet = book[name]
        sheet.reset_dimensions()  # what a sheet claims is often wrong
        found = (cell for row in sheet.iter_rows(top + 1, bottom) for cell in row if cell.data_type == "f")
        return {
            (cell.row - 1, cell.column - 1): str(getattr(cell.value, "text", cell.value)) for cell in found
        }


@contextmanager
def with_openpyxl(member: Member, data_only: bool) -> Iterator[Any]:
    """An xlsx, read as it is iterated, for the formulas and styles that calamine does not give."""
    import openpyxl

    check_package(member)
    with member.path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of parts that it skips
        yield openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)


@lru_cache(maxsize=64)
def _names(member: Member, version: object) -> list[str]:
    from python_calamine import SheetTypeEnum

    return [sheet.name for sheet in _book(member).sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _survey(member: Member, name: str) -> Survey:
    check_package(member)
    survey = survey_xlsx(member.path, name)
    _check(member, name, survey)
    return survey_ods(member.path).get(name, survey)


def _check(member: Member, name: str, survey: Survey) -> None:
    """calamine sets memory aside for the whole rectangle, however little is in it."""
    what = f"{member.name}, sheet {name!r}, which reaches {address(survey.height - 1, survey.width - 1)},"
    limits.check(what, survey.height * survey.width, limits.TABLE_CELLS, "cells")


def _book(member: Member) -> CalamineWorkbook:
    from python_calamine import CalamineWorkbook, PasswordError

    check_package(member)
    for name, survey in survey_ods(member.path).items():  # every sheet of an ods is read as it opens
        _check(member, name, survey)
    try:
        with member.path.open("rb") as file:  # given a path, calamine would go by its suffix
            return CalamineWorkbook.from_filelike(file)
    except PasswordError as error:
        raise encrypted(member.name) from error


def _native(cell: Any) -> Any:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
    if type(cell) is dt.timedelta:  # a duration, as [h]:mm:ss shows it
        minutes, seconds = divmod(round(abs(cell).total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return None if cell == "" else cell

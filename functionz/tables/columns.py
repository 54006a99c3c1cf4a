"""Giving each column one type. What a cell leaves open, its column settles, then the file, then the user."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from functionz.errors import InputError, did_you_mean
from functionz.tables.dates import SERIAL_DAYS, Date, from_serial, read_date
from functionz.tables.numbers import Number, is_identifier, plain_numbers, read_number
from functionz.tables.options import TableOptions, settle_with
from functionz.tables.rows import Grid, fold
from functionz.text import shorten

T = TypeVar("T")

MISSING = frozenset({"", "-", "--", "–", "—", "?", "n/a", "n.a.", "na", "#n/a", "nan", "null", "none", "\\n"})
"""No value, among numbers, dates or booleans. Among text they stay: NA is also Namibia."""

_BOOLEANS = {"true": True, "false": False}
_CODE = re.compile(r"(?=.*\d)[\w./-]+")
_DATE_NAME = re.compile(r"\b(?:date|day|created|updated|timestamp|datum|fecha)\b|日期")


@dataclass(frozen=True)
class Typed:
    type: str
    """One of "int", "float", "bool", "date", "text", or "json" for nested and mixed values."""
    values: Sequence[Any]


@dataclass(frozen=True)
class _Survey:
    """A column's distinct text cells, as the one kind of value that they all are, if there is one."""

    numbers: Mapping[str, Number]
    dates: Mapping[str, Date]
    booleans: Mapping[str, bool]
    plain: list[int | float | None] | None = None
    """The whole column, where it holds plain numbers only. This saves most of the time and memory."""


_TEXT = _Survey({}, {}, {})


def type_columns(grid: Grid, options: TableOptions) -> list[Typed]:
    """The grid's columns as values, or an `InputError` that names the cell in doubt and the way out."""
    known, as_text = set(map(fold, grid.names)), set(map(fold, options.text))
    for name in options.text:
        if fold(name) not in known:
            raise InputError(f"{grid.source} has no column {name!r}.", hint=did_you_mean(name, grid.names))
    missing = MISSING | {word.strip().casefold() for word in options.missing}
    surveys = [
        _TEXT if fold(name) in as_text else _survey(grid, index, missing, options)
        for index, name in enumerate(grid.names)
    ]
    marks = _shown(number for survey in surveys for number in survey.numbers.values())
    marks |= {"." for survey in surveys if float in map(type, survey.plain or ())}
    orders = _shown(date for survey in surveys for date in survey.dates.values())
    typed = []
    for index, (cells, survey) in enumerate(zip(grid.columns, surveys, strict=True)):
        if survey.dates:
            typed.append(Typed("date", _replaced(cells, _dates(grid, index, survey.dates, orders, options))))
            continue
        if survey.plain:
            values = survey.plain
        elif survey.numbers:
            values = _replaced(cells, _numbers(grid, index, survey.numbers, marks, options))
        elif survey.booleans:
            values = _replaced(cells, survey.booleans)
        else:
            blank = {"", *options.missing}
            values = [None if type(cell) is str and cell in blank else cell for cell in cells]
            if fold(grid.names[index]) not in as_text and _only_gaps_are_text(values, missing):
                values = _replaced(values, {})
        typed.append(_serial_dates(grid, index, _uniform(values), options))
    return typed


def _survey(grid: Grid, index: int, missing: frozenset[str], options: TableOptions) -> _Survey:
    cells = grid.columns[index]
    if options.decimal != "," and not options.missing and (plain := plain_numbers(cells)):
        return _Survey({}, {}, {}, plain)
    counts = Counter(cell for cell in cells if type(cell) is str)
    written = {cell: count for cell, count in counts.items() if cell.casefold() not in missing}
    if all(cell.lower() in _BOOLEANS for cell in written):
        return _Survey({}, {}, {cell: _BOOLEANS[cell.lower()] for cell in written})
    if any(map(is_identifier, written)):
        return _TEXT
    native = sum(type(cell) in (int, float) for cell in cells)
    if (numbers := _mostly(read_number, written, native)) is not None:
        strays = [cell for cell in written if cell not in numbers]
        whole = all(cell.isdigit() for cell in numbers)
        if whole and any(map(_CODE.fullmatch, strays)):  # 12, 14, 14a: these are labels
            return _TEXT
        if strays:
            raise _stray(grid, index, strays[0], "a number")
        units = {number.unit for number in numbers.values()} - {""}
        # Dollars cannot be added to euros, nor 5% to 0.05.
        mixed = len(units) > 1 or ("%" in units and any(n.point and not n.unit for n in numbers.values()))
        return _TEXT if mixed else _Survey(numbers, {}, {})
    if not native and (dates := _mostly(read_date, written, 0)):
        if stray := next((cell for cell in written if cell not in dates), None):
            raise _stray(grid, index, stray, "a date")
        return _Survey({}, dates, {})
    return _TEXT


def _mostly(read: Callable[[str], T | None], counts: Mapping[str, int], others: int) -> dict[str, T] | None:
    """What `read` makes of each cell, if it accepts more than half of a column with `others` such values."""
    allowance = (sum(counts.values()) + others) / 2
    found = {}
    for cell, count in counts.items():
        if (value := read(cell)) is not None:
            found[cell] = value
        elif (allowance := allowance - count) <= 0:
            return None
    return found


def _stray(grid: Grid, index: int, cell: str, kind: str) -> InputError:
    choices = (f"missing={shorten(cell, 60)}", f"text={shorten(grid.names[index], 60)}")
    header = " If the column names are on another line, add ::header=LINE." if grid.unit == "line" else ""
    return InputError(
        f"{grid.cite(index, cell)} is not {kind}, though most of that column is.",
        hint=settle_with(*choices) + header,
    )


def _shown(cells: Iterable[Number | Date]) -> set[Any]:
    return {cell.shows for cell in cells} - {None}


def _numbers(
    grid: Grid, index: int, cells: Mapping[str, Number], in_file: set[str], options: TableOptions
) -> dict[str, Any]:
    marks = {options.decimal} if options.decimal else _shown(cells.values()) or in_file
    if len(marks) != 1:
        for cell, number in cells.items():
            usual = grid.points_expected and not marks and "." in cell
            if number.shows is None and number.point != number.comma and not usual:
                raise InputError(
                    f"{grid.cite(index, cell)} could be {number.point} or {number.comma}.",
                    hint=settle_with("decimal=point", "decimal=comma"),
                )
    mark = next(iter(marks)) if len(marks) == 1 else "."
    values = {cell: number.value(mark) for cell, number in cells.items()}
    return _all_read(grid, index, values, f"does not use {mark!r} as its decimal mark, as others do")


def _dates(
    grid: Grid, index: int, cells: Mapping[str, Date], in_file: set[bool], options: TableOptions
) -> dict[str, Any]:
    orders = {options.dayfirst} if options.dayfirst is not None else _shown(cells.values()) or in_file
    if len(orders) != 1:
        for cell, date in cells.items():
            usual = not orders and "." in cell[:3]  # no country writes month.day.year
            if date.shows is None and date.dayfirst != date.monthfirst and not usual:
                raise InputError(
                    f"{grid.cite(index, cell)} could be {date.dayfirst} or {date.monthfirst}.",
                    hint=settle_with("dayfirst=true", "dayfirst=false"),
                )
    dayfirst = orders != {False}
    values = {cell: date.value(dayfirst) for cell, date in cells.items()}
    return _all_read(grid, index, values, f"cannot have the {'day' if dayfirst else 'month'} first")


def _all_read(grid: Grid, index: int, values: dict[str, Any], objection: str) -> dict[str, Any]:
    for cell, value in values.items():
        if value is None:
            raise InputError(
                f"{grid.cite(index, cell)} {objection}.",
                hint=f"Correct the cell, or keep the column as text with ::text={grid.names[index]}.",
            )
    return values


def _replaced(cells: Iterable[Any], values: Mapping[str, Any]) -> list[Any]:
    return [values.get(cell) if type(cell) is str else cell for cell in cells]


def _only_gaps_are_text(values: Sequence[Any], missing: frozenset[str]) -> bool:
    """As in a JSON column of numbers with "n/a" among them."""
    return all(value.casefold() in missing for value in values if type(value) is str) and any(
        type(value) in (int, float, bool) for value in values
    )


def _uniform(values: list[Any]) -> Typed:
    kinds = set(map(type, values)) - {type(None)}
    if not kinds or not kinds <= {int, float}:
        return Typed("text" if kinds <= {str} else "bool" if kinds == {bool} else "json", values)
    if float not in kinds:
        return Typed("int", values)
    values = [None if type(value) is float and math.isnan(value) else value for value in values]
    numbers = [value for value in values if value is not None]
    if any(type(value) is int and abs(value) > 2**53 for value in numbers):  # a float would round it
        return Typed("float", values)
    kind = int if all(abs(value) <= 2**53 and value == int(value) for value in numbers) else float
    return Typed(kind.__name__, [None if value is None else kind(value) for value in values])


def _serial_dates(grid: Grid, index: int, column: Typed, options: TableOptions) -> Typed:
    name, (earliest, latest) = grid.names[index], SERIAL_DAYS
    if column.type not in ("int", "float") or options.serial_dates is False:
        return column
    days = [value for value in column.values if value is not None]
    if not (days and _DATE_NAME.search(fold(name)) and all(earliest <= day <= latest for day in days)):
        return column
    if options.serial_dates is None:
        raise InputError(
            f"{grid.source}, {grid.unit} {grid.places[column.values.index(days[0])]}: {days[0]} in column "
            f"{name!r} could be a number, or the date {from_serial(days[0])} as a spreadsheet counts days.",
            hint=settle_with("serial_dates=true", "serial_dates=false"),
        )
    return Typed("date", [None if day is None else from_serial(day) for day in column.values])

"""Giving each column one meaning. What a cell leaves open, its column settles, then the file or the user."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from functionz.core.errors import InputError, did_you_mean
from functionz.core.text import shorten
from functionz.files.dates import SERIAL_DAYS, Date, from_serial, read_compact, read_date
from functionz.files.numbers import Number, is_identifier, plain_numbers, read_number
from functionz.files.options import TableOptions, settle_with
from functionz.files.remarks import Doubt, Offer
from functionz.files.rows import WRAPPED, Grid, fold, unwrapped

T = TypeVar("T")

MISSING = frozenset({"", "-", "--", "–", "—", "?", "n/a", "n.a.", "na", "#n/a", "nan", "null", "none", "\\n"})
"""No value, among numbers, dates or booleans. Among text they stay: NA is also Namibia."""

_BOOLEANS = {"true": True, "false": False}
_CODE = re.compile(r"(?=.*\d)[\w./-]+")
_DATE_NAME = re.compile(r"\b(?:date|day|created|updated|timestamp|datum|fecha)\b|日期")
_COMPACT_NAME = re.compile(rf"{_DATE_NAME.pattern}|date|datum|\b(?:dt|dob|time|posted|booked|due)\b|yyyymmdd")
_FEW_STRAYS = 5


@dataclass(frozen=True)
class Cells:
    """A column as the rules see it: how often each text and each number occurs."""

    name: str
    counts: Mapping[Any, int]
    place: Callable[[Any], str]
    """Where a cell first stands."""
    others: frozenset[type] = frozenset()
    """The types of the cells that are neither, which only JSON and sheets have."""
    source: str = ""

    def doubt(self, cell: Any, objection: str, *options: str) -> Meaning:
        message = (
            f"{self.place(cell)}: {shorten(repr(cell), 60)} in column {shorten(self.name, 60)!r} {objection}."
        )
        safe = f"text={self.name}"
        hint = (
            settle_with(*options) if options else f"Correct the cell, or keep the column as text: ::{safe}."
        )
        return Meaning("text", doubt=Doubt(self.name, message, hint, safe, options or (safe,), self.source))


@dataclass(frozen=True)
class Meaning:
    type: str
    """One of "int", "float", "bool", "date", "text", or "json" for nested and mixed values."""
    values: Mapping[Any, Any] = field(default_factory=dict)
    """What each distinct cell stands for. One that is absent stands for itself."""
    unit: str = ""
    doubt: Doubt | None = None
    assumption: str = ""
    """What a keyword in code settled, which the file left open."""


@dataclass(frozen=True)
class _Survey:
    """A column's cells, as the one kind of value that they all are."""

    numbers: Mapping[Any, Number] = field(default_factory=dict)
    dates: Mapping[Any, Date] = field(default_factory=dict)
    plain: Mapping[Any, int | float] = field(default_factory=dict)
    """In place of `numbers`, where none needs any care. This saves most of the time."""


def kind_of(cell: str) -> str:
    if cell.casefold() in MISSING:
        return "gap"
    return "number" if read_number(cell) else "date" if read_date(cell) else "text"


def missing_words(options: TableOptions) -> frozenset[str]:
    return MISSING | {word.strip().casefold() for word in options.missing}


def meanings(columns: Sequence[Cells], grid: Grid, options: TableOptions) -> list[Meaning]:
    """What each column means. `grid` says only what kind of file they come from."""
    columns = [replace(cells, source=grid.source) for cells in columns]
    names = [cells.name for cells in columns]
    for name in options.text:
        if fold(name) not in map(fold, names):
            raise InputError(f"{grid.source} has no column {name!r}.", hint=did_you_mean(name, names))
    surveys = [_survey(cells, grid, options) for cells in columns]
    open_ones = [survey for survey in surveys if isinstance(survey, _Survey)]
    marks = _shown(number for survey in open_ones for number in survey.numbers.values())
    marks |= {"." for survey in open_ones if float in map(type, survey.plain.values())}
    orders = _shown(date for survey in open_ones for date in survey.dates.values())

    def settle(cells: Cells, survey: _Survey | Meaning) -> Meaning:
        if isinstance(survey, Meaning):
            meaning = survey
        elif survey.dates:
            meaning = _dates(cells, survey.dates, orders, options)
        else:
            numbers = _numbers(cells, survey.numbers, marks, grid, options) if survey.numbers else None
            meaning = _serial_dates(cells, numbers or _uniform(survey.plain), options)
        if meaning.type == "text":
            return replace(_text(cells, grid, options), doubt=meaning.doubt)
        gaps = dict.fromkeys(cells.counts.keys() - meaning.values.keys())
        return replace(meaning, values={**meaning.values, **gaps})

    return list(map(settle, columns, surveys))


def _survey(cells: Cells, grid: Grid, options: TableOptions) -> _Survey | Meaning:
    text = Meaning("text")
    if fold(cells.name) in map(fold, options.text):
        return text
    missing = missing_words(options)
    written = {cell: count for cell, count in cells.counts.items() if str(cell).casefold() not in missing}
    words = [cell for cell in written if type(cell) is str]
    if (
        (written or cells.others)
        and cells.others <= {bool}
        and all(str(w).lower() in _BOOLEANS for w in written)
    ):
        return Meaning("bool", {cell: _BOOLEANS[cell.lower()] for cell in written})
    if not written or cells.others:
        return text
    if _COMPACT_NAME.search(fold(cells.name)) and (dates := _read(read_compact, written, share=1)):
        return _Survey(dates=dates)
    if grid.knows_numbers and len(words) == len(written) and all(map(str.isdigit, words)):
        return text
    if options.decimal != "," and (plain := plain_numbers(written)):
        return _Survey(plain=plain)
    if any(is_identifier(word) or WRAPPED.fullmatch(word) for word in words):
        return text
    if numbers := _read(read_number, written, native=lambda value: Number(value, value)):
        strays = [cell for cell in written if cell not in numbers]
        if all(str(cell).isdigit() for cell in numbers) and any(map(_CODE.fullmatch, strays)):
            return text  # 12, 14, 14a: these are labels
        units = {number.unit for number in numbers.values()} - {""}
        # Dollars cannot be added to euros, nor 5% to 0.05.
        mixed = len(units) > 1 or ("%" in units and any(n.point and not n.unit for n in numbers.values()))
        return _strays(cells, written, numbers, "a number") or (text if mixed else _Survey(numbers))
    if dates := _read(read_date, written):
        return _strays(cells, written, dates, "a date") or _Survey(dates=dates)
    return text


def _read(
    read: Callable[[str], T | None],
    counts: Mapping[Any, int],
    share: float = 0.5,
    native: Callable[[Any], T] | None = None,
) -> dict[Any, T]:
    """What `read` makes of each cell that it accepts, if those are more than that share of the column."""
    allowance = sum(counts.values()) * (1 - share)
    found = {}
    for cell, count in counts.items():
        if (value := native(cell) if native and type(cell) is not str else read(str(cell))) is not None:
            found[cell] = value
        elif (allowance := allowance - count) <= 0:
            return {}
    return found


def _strays(cells: Cells, written: Mapping[Any, int], read: Mapping[Any, Any], kind: str) -> Meaning | None:
    """A few cells of another kind are a doubt. Many different ones make a column of text."""
    if not (strays := [cell for cell in written if cell not in read]):
        return None
    if len(strays) > _FEW_STRAYS and sum(map(written.__getitem__, strays)) * 100 > sum(written.values()):
        return Meaning("text")
    choices = (f"missing={shorten(str(strays[0]), 60)}", f"text={shorten(cells.name, 60)}")
    return cells.doubt(strays[0], f"is not {kind}, though most of that column is", *choices)


def _text(cells: Cells, grid: Grid, options: TableOptions) -> Meaning:
    blank = {"", *options.missing}
    values = {cell: unwrapped(cell) or None for cell in cells.counts if type(cell) is str and cell[:1] == "="}
    values |= dict.fromkeys(blank & cells.counts.keys())
    numbers = [cell for cell in cells.counts if type(cell) is not str]
    if grid.is_json and (cells.others or numbers) and fold(cells.name) not in map(fold, options.text):
        return Meaning("json", values)
    return Meaning("text", values | {number: str(number) for number in numbers})


def _shown(cells: Iterable[Number | Date]) -> set[Any]:
    return {cell.shows for cell in cells} - {None}


def _numbers(
    cells: Cells, numbers: Mapping[Any, Number], in_file: set[str], grid: Grid, options: TableOptions
) -> Meaning:
    marks, assumption = _shown(numbers.values()) or in_file, ""
    unsure = [cell for cell, n in numbers.items() if n.shows is None and n.point != n.comma]
    # Where commas part the cells, 1.234 has a decimal point, and a column of "34,446" counts thousands.
    several = sum(cells.counts[cell] for cell in unsure) > 1
    usual = grid.points_expected and not marks and (several or "." in "".join(unsure))
    if unsure and len(marks) != 1 and not usual:
        cell, (point, comma, *_) = unsure[0], numbers[unsure[0]]
        if not options.decimal:
            return cells.doubt(cell, f"could be {point} or {comma}", "decimal=point", "decimal=comma")
        assumption = _assumed(cells, cell, numbers[cell].value(options.decimal), "decimal", options)
    mark = options.decimal or (next(iter(marks)) if len(marks) == 1 else ".")
    values: dict[Any, Any] = {cell: number.value(mark) for cell, number in numbers.items()}
    if unread := [cell for cell, value in values.items() if value is None]:
        return cells.doubt(unread[0], f"does not use {mark!r} as its decimal mark, as others do")
    sides = {number.side: cell for cell, number in numbers.items() if (values[cell] > 0 or number.side)}
    if sides.keys() == {"CR", ""}:
        return cells.doubt(sides["CR"], "is a credit, but the amounts without a mark have the same sign")
    unit = next((number.unit for number in numbers.values() if number.unit), "")
    return replace(_uniform(values), unit=unit, assumption=assumption)


def _dates(cells: Cells, dates: Mapping[Any, Date], in_file: set[bool], options: TableOptions) -> Meaning:
    orders, assumption = _shown(dates.values()) or in_file, ""
    unsure = (cell for cell, date in dates.items() if date.shows is None and date.dayfirst != date.monthfirst)
    # No country writes month.day.year.
    if len(orders) != 1 and (cell := next((cell for cell in unsure if orders or "." not in cell[:3]), None)):
        if options.dayfirst is None:
            either = f"could be {dates[cell].dayfirst} or {dates[cell].monthfirst}"
            return cells.doubt(cell, either, "dayfirst=true", "dayfirst=false")
        assumption = _assumed(cells, cell, dates[cell].value(options.dayfirst), "dayfirst", options)
    dayfirst = orders != {False} if options.dayfirst is None else options.dayfirst
    values = {cell: date.value(dayfirst) for cell, date in dates.items()}
    if unread := [cell for cell, value in values.items() if value is None]:
        return cells.doubt(unread[0], f"cannot have the {'day' if dayfirst else 'month'} first")
    return Meaning("date", values, assumption=assumption)


def _uniform(values: Mapping[Any, int | float]) -> Meaning:
    if float not in map(type, values.values()):
        return Meaning("int", values)
    if any(type(value) is int and abs(value) > 2**53 for value in values.values()):  # a float would round it
        return Meaning("float", values)
    whole = all(abs(value) <= 2**53 and value == math.floor(value) for value in values.values())
    kind = int if whole else float
    return Meaning(kind.__name__, {cell: kind(value) for cell, value in values.items()})


def _serial_dates(cells: Cells, meaning: Meaning, options: TableOptions) -> Meaning:
    days, (earliest, latest) = meaning.values, SERIAL_DAYS
    if not (
        days and _DATE_NAME.search(fold(cells.name)) and all(earliest <= d <= latest for d in days.values())
    ):
        return meaning
    cell, day = next(iter(days.items()))
    if options.serial_dates is None:
        either = f"could be a number, or the date {from_serial(day)} as a spreadsheet counts days"
        return cells.doubt(cell, either, "serial_dates=true", "serial_dates=false")
    if options.serial_dates:
        meaning = Meaning("date", {cell: from_serial(day) for cell, day in days.items()})
    return replace(meaning, assumption=_assumed(cells, cell, meaning.values[cell], "serial_dates", options))


def _assumed(cells: Cells, cell: Any, value: Any, option: str, options: TableOptions) -> str:
    if option not in options.assumed:
        return ""
    other = {".": "comma", ",": "point", True: "false", False: "true"}[getattr(options, option)]
    finding = f"In column {shorten(cells.name, 60)!r}, {cell!r} is taken to be {value}."
    offer = Offer.of(finding, [f"{option}={other}"], cells.source)
    return offer.worded(f"If it is not, add ::{option}={other} to the file's name.")

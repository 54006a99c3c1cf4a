"""What a function's input was like, as far as that function depends on it. Data only, and small."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

MOST_INPUTS, MOST_ITEMS, VALUE_CHARS = 20, 200, 80
_TEXT_CHARS = 300


@dataclass(frozen=True)
class SeenColumn:
    name: str = ""
    role: str = "used"
    """Or, of one that the code does not name, "key" (an id), "qualifier" (a currency) or "status"."""
    kind: str = ""
    """One of "number", "date", "bool", "text" and "json", or "" where every cell is blank."""
    filled: int = 0
    blanks: int = 0
    example: str = ""
    """The value that best shows its kind: a date with a time, or the word among numbers."""
    doubt: str = ""
    units: tuple[str, ...] = ()
    written: str = ""
    """The pattern that its cells share, such as 9999-9, where code takes them as they are written."""
    repeated: str = ""
    """A value that occurs more than once."""
    # Of text
    values: tuple[str, ...] = ()
    """All of them, where they are few."""
    shares: tuple[float, ...] = ()
    """Of the rows, for each of those."""
    lone: int = 0
    """How many of them occur once."""
    twins: tuple[str, ...] = ()
    """Two that differ only in case, accents or punctuation."""
    words: int = 0
    """How many a typical one has."""
    is_filtered: bool = False
    """Whether the code treats some of its values differently from others."""
    foreseen: tuple[str, ...] = ()
    """Those of its values that the code spells out, and so was written for."""
    # Of numbers
    low: float = 0
    high: float = 0
    sizes: tuple[float, ...] = ()
    """The quartiles of those that are not zero, without their signs."""
    negative: float = 0
    """A share of those that are not zero."""
    zero: float = 0
    fractions: str = ""
    """Of hours: "decimal" or "minutes", where what follows the point shows which it is."""
    only_rises: bool = False
    """Whether it is a counter, such as a meter's reading."""
    restart: str = ""
    """Where it would be one but for a steep fall, that fall in words."""
    # Of dates
    span: tuple[str, ...] = ()
    has_times: bool = False
    days: tuple[int, ...] = ()
    months: tuple[int, ...] = ()
    astray: str = ""
    """One of several that lie apart from the rest, and would not with day and month swapped."""

    @property
    def rows(self) -> int:
        return self.filled + self.blanks


@dataclass(frozen=True)
class SeenSearch:
    """Texts that code looks for in one place, or a pattern, and what the input has of them."""

    texts: tuple[str, ...] = ()
    parameter: str = ""
    """The one that gave the texts."""
    column: str = ""
    is_needed: bool = False
    """Whether the answer is about what it finds, as opposed to all the rest."""
    is_certain: bool = False
    """Whether the code is known to look for them in this input."""
    found: int = 0
    """How many of the texts a table has, or how often a text has them."""
    near: tuple[str, ...] = ()
    """Values that it passes over, though they look like what it wants."""
    amounts: tuple[SeenColumn, ...] = ()
    """What a pattern's groups capture, where that is a measure, such as the time that a request took."""


@dataclass(frozen=True)
class SeenInput:
    key: str = ""
    """The parameter, and the sheet or file within it where the code picks one."""
    name: str = ""
    kind: str = "table"
    """Or "text", "json", "other", or one of these, where `names` and `rows` mean something else.

    "layout": a sheet's headings, and their row. "folder": its files, and how many.
    "bills": each document's largest amount that the result lacks, and how many documents have amounts.
    """
    rows: int = 0
    """Or the lines of a text."""
    is_partial: bool = False
    """Whether it has more rows, which were not looked at."""
    is_raw: bool = False
    """Whether the code opened it by itself, so that nothing was cleaned."""
    is_blind: bool = False
    """Whether the code names none of its columns."""
    names: tuple[str, ...] = ()
    columns: tuple[SeenColumn, ...] = ()
    searches: tuple[SeenSearch, ...] = ()
    repeats: int = 0
    """Rows that are a copy of another."""
    chance_repeats: float = 0
    """How many such rows would be a coincidence."""
    cut: str = ""
    """Its last line, if that is cut short."""
    extras: tuple[str, ...] = ()
    """The kinds of row that are not data, where code gets those too."""
    next_page: str = ""
    """The key by which a JSON document says that more pages follow."""
    opening: str = ""
    """The pattern that a text's lines start with."""
    months: tuple[str, ...] = ()
    """Those that a table is of, such as 2026-10, where they are few."""
    is_one_month: bool = False
    """Whether all its dates are in one month, and the code pays them no heed."""
    last_day: int = 0
    """Of that month."""
    overrun: str = ""
    """Or else, where most are, how many are not, in words."""
    shares_months: bool = False
    """Whether another table of the call has one of them too."""
    other_months: str = ""
    """If not, that table and its months, in words."""
    twins: tuple[str, ...] = ()
    """Two of a folder's files that have the same content."""
    unread: tuple[str, ...] = ()
    """Files of a folder that the code passed over, though it read others of their format.

    Of a table, the sheets with its headings that the code passed over.
    """
    gave_nothing: bool = False
    """Whether the function's result was empty."""
    is_accepted: bool = False
    """Whether the user has said that it is fine, faults and all."""


def as_data(value: Any) -> Any:
    """As JSON, without the fields that have their defaults."""
    if is_dataclass(value):
        own = [field.name for field in fields(value) if getattr(value, field.name) != field.default]
        return {name: as_data(getattr(value, name)) for name in own}
    return list(map(as_data, value)) if isinstance(value, (tuple, list)) else value


def observations_in(data: object) -> list[SeenInput]:
    """From what a child, a log or a library says. Raises `ValueError` unless it has the right form."""
    return list(_checked(tuple[SeenInput, ...], data)[:MOST_INPUTS])


_hints = cache(get_type_hints)


def _checked(kind: Any, data: object) -> Any:
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(data, dict):
        return kind(**{name: _checked(own, data[name]) for name, own in _hints(kind).items() if name in data})
    if get_args(kind) and isinstance(data, (list, tuple)):
        return tuple(_checked(get_args(kind)[0], item) for item in data[:MOST_ITEMS])
    if kind is str and isinstance(data, str):
        return data[:_TEXT_CHARS].encode(errors="replace").decode()
    if kind is bool and isinstance(data, bool):
        return data
    if kind is int and isinstance(data, int) and 0 <= data < 2**53:
        return data
    if kind is float and isinstance(data, (int, float)) and abs(data) < 1e300 and math.isfinite(data):
        return data
    raise ValueError(f"Not an observation's {kind}.")

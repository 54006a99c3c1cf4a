"""What a user says about a file that could be read in more than one way."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from functionz.core.errors import InputError, did_you_mean

PathLike = str | os.PathLike[str]

_MARKS = {"comma": ",", "point": ".", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class TableOptions:
    """What is left `None` is worked out from the file."""

    decimal: str | None = None
    """The decimal mark, "." or ","."""
    dayfirst: bool | None = None
    serial_dates: bool | None = None
    """Whether numbers such as 45306, in a column named as a date, count days as a spreadsheet does."""
    delimiter: str | None = None
    header: int | None = None
    """The line that holds the column names, or 0 when none does."""
    totals: str | None = None
    """Whether to "keep" or "drop" rows that look like totals."""
    key: str | None = None
    """Which list of a JSON object holds the rows."""
    text: tuple[str, ...] = ()
    """Columns to leave as text."""
    missing: tuple[str, ...] = ()
    """More spellings of "no value"."""
    sheet: str | int | None = None
    """Which of a file's tables to read: its name, or its index from 0."""
    encoding: str | None = None
    source: str | None = None
    """The name of a column to add, which holds each row's file name."""
    assumed: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """Those that code chose, and not the user."""

    @classmethod
    def parse(cls, pairs: Iterable[str]) -> TableOptions:
        """From strings such as `decimal=comma`. `text` and `missing` may be repeated."""
        options = cls()
        for pair in pairs:
            name, _, value = pair.partition("=")
            options = options.having(**{name.strip(): value})
        return options

    def having(self, /, **given: Any) -> TableOptions:
        """These options and some more, each given as its value or as a user would type it."""
        changes = {}
        for name, value in given.items():
            if name not in _READERS:
                hint = did_you_mean(name, _READERS) or f"The options are {', '.join(_READERS)}."
                raise InputError(f"There is no table option {name!r}.", hint=hint)
            if value is None:
                continue
            read, expected = _READERS[name]
            if (parsed := read(value)) is None:
                raise InputError(f"The table option {name} must be {expected}, not {value!r}.")
            changes[name] = getattr(self, name) + parsed if isinstance(parsed, tuple) else parsed
        return replace(self, **changes)

    def over(self, /, **keywords: Any) -> TableOptions:
        """The user's options, and the `keywords` of code wherever the user has said nothing."""
        own = {name: value for name in _READERS if (value := getattr(self, name)) is not None}
        assumed = frozenset(keywords.keys() - own.keys())
        return replace(TableOptions().having(**keywords).having(**own), assumed=assumed)


def split_options(path: PathLike) -> tuple[str, TableOptions]:
    """`sales.csv::decimal=comma` as the file's own path and its options.

    Options ride on the path so that they reach the reader through code that knows nothing of them.
    """
    if not isinstance(path, (str, os.PathLike)):
        raise InputError(f"Expected the path of a file, not a value of type {type(path).__name__}.")
    whole = os.fspath(path)
    name, *pairs = whole.split("::")
    if not pairs or os.path.exists(whole) or not all("=" in pair for pair in pairs):  # noqa: PTH110
        return whole, TableOptions()
    return name, TableOptions.parse(pairs)


def with_options(location: str, options: Iterable[str]) -> str:
    """`location` with more options, each in place of any earlier value that it cannot stand beside."""
    path, *pairs = location.split("::")
    for option in options:
        name = option.partition("=")[0]
        is_list = isinstance(getattr(TableOptions, name, None), tuple)
        pairs = [*(old for old in pairs if is_list or not old.startswith(f"{name}=")), option]
    return "::".join([path, *dict.fromkeys(pairs)])


def settle_with(*choices: str) -> str:
    """The hint that names the options which would settle an ambiguity."""
    return f"Add {' or '.join(f'::{choice}' for choice in choices)} to the end of the file's name."


def _flag(value: Any) -> bool | None:
    return _FLAGS.get(str(value).lower())


def _decimal(value: Any) -> str | None:
    mark = _MARKS.get(str(value), str(value))
    return mark if mark in (".", ",") else None


def _delimiter(value: Any) -> str | None:
    mark = _MARKS.get(str(value), str(value))
    return mark if len(mark) == 1 and mark not in '"\r\n' else None


def _line(value: Any) -> int | None:
    return int(value) if str(value).isdecimal() and len(str(value)) < 10 else None


def _sheet(value: Any) -> str | int | None:
    return value if isinstance(value, (str, int)) and not isinstance(value, bool) else None


def _encoding(value: Any) -> str | None:
    try:
        "".encode(str(value))
    except (LookupError, ValueError):
        return None
    return str(value)


def _words(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, (list, tuple, set)) else (str(value),)


_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "decimal": (_decimal, "point or comma"),
    "dayfirst": (_flag, "true or false"),
    "serial_dates": (_flag, "true or false"),
    "delimiter": (_delimiter, "one character, or comma, semicolon, tab, pipe or space"),
    "header": (_line, "a line number, or 0 for none"),
    "totals": (lambda value: value if value in ("keep", "drop") else None, "keep or drop"),
    "key": (str, "text"),
    "text": (_words, "a column's name"),
    "missing": (_words, "text"),
    "sheet": (_sheet, "one sheet's name, or its index from 0"),
    "encoding": (_encoding, "the name of one, such as utf-8 or windows-1250"),
    "source": (lambda value: value if isinstance(value, str) and value else None, "a name for the column"),
}

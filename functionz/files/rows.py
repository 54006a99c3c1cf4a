"""A table before its cells have types, and the rows that a caller gets."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from functionz.core.text import shorten
from functionz.files.remarks import Doubt

WRAPPED = re.compile(r'="[^"]*"')
_FULL_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ]+")


@dataclass(frozen=True)
class Grid:
    """Named columns of equal length. An empty cell is "" or `None`."""

    source: str
    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    place: Callable[[int], str]
    """Where the row of this index stands, such as "sales.csv, line 7"."""
    points_expected: bool = True
    """Whether the format itself says that 1.234 has a decimal point, as JSON and comma-separated files do."""
    is_json: bool = False
    """Whether a column may hold values of several types."""
    knows_numbers: bool = False
    """Whether the file holds its numbers as numbers, so that a column of digits is text on purpose."""
    notes: Sequence[str] = ()
    doubts: Sequence[Doubt] = ()
    """Those that the layout raises, whatever the cells mean."""
    is_plain: bool = True
    positions: Sequence[int] = ()
    """The index of each column among the cells of a line."""

    @property
    def length(self) -> int:
        return len(self.columns[0]) if self.columns else 0


class Row(dict[str, Any]):
    """A dict that finds "Unit Price" as `row["unit_price"]` too, so that code outlives a retyped header."""

    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        if (own := self._own(name)) is None:
            raise KeyError(f"There is no column {name!r}. The columns are {listed(self)}.")
        return self[own]

    def __contains__(self, name: object) -> bool:
        return self._own(name) is not None

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(self._own(name) or name, value)

    def __delitem__(self, name: str) -> None:
        super().__delitem__(self._own(name) or name)

    def get(self, name: str, default: Any = None, /) -> Any:
        return super().get(self._own(name) or name, default)

    def pop(self, name: str, /, *default: Any) -> Any:
        return super().pop(self._own(name) or name, *default)

    def setdefault(self, name: str, default: Any = None, /) -> Any:
        return super().setdefault(self._own(name) or name, default)

    def copy(self) -> Row:
        return Row(self)

    def _own(self, name: Any) -> Any:
        if super().__contains__(name):
            return name
        wanted = fold(name)
        return next((own for own in self if fold(own) == wanted), None)


class DoubtfulRow(Row):
    """A row that refuses to give the cell of a column in doubt, until code puts its own value there."""

    __slots__ = ("doubts",)

    def __init__(self, cells: Iterable[tuple[str, Any]] = (), doubts: Mapping[str, Doubt] | None = None):
        super().__init__(cells)
        self.doubts = doubts or {}

    def __getitem__(self, name: str) -> Any:
        if doubt := self.doubts.get(name):
            raise doubt.error()
        return super().__getitem__(name)

    def __setitem__(self, name: str, value: Any) -> None:
        if (own := self._own(name)) in self.doubts:
            self.doubts = {column: doubt for column, doubt in self.doubts.items() if column != own}
        super().__setitem__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return DoubtfulRow, (list(self.items()), self.doubts)

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 - this is get

    def copy(self) -> Row:
        return DoubtfulRow(self.items(), self.doubts)


def unwrapped(cell: str) -> str:
    """`="00417"`, which keeps a spreadsheet from dropping the zeros, as the text that it stands for."""
    return cell[2:-1].strip() if WRAPPED.fullmatch(cell) else cell


def same_spelling(text: str) -> str:
    """`text` with one spelling for what looks alike, so that equal labels fall into one group."""
    if text.isascii():
        return text
    for odd, usual in (("\xa0", " "), ("\u202f", " "), ("\u200b", ""), ("\ufeff", "")):
        text = text.replace(odd, usual)
    narrow = _FULL_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", narrow)


def tidy(cell: str) -> str:
    return same_spelling(cell).strip()


@lru_cache(maxsize=4096)
def fold(name: object) -> str:
    """A column's name without what people retype: case, padding, and underscores for spaces."""
    return " ".join(tidy(str(name)).replace("_", " ").casefold().split())


def listed(names: Iterable[str]) -> str:
    return shorten(", ".join(map(repr, names)), 600)


def respelled(names: Sequence[str], spelling: Callable[[str], str | None]) -> list[str]:
    """Each name as code writes it, so that a frame or a query outlives a retyped header as a `Row` does."""
    uses = Counter(map(fold, names))
    return [(uses[fold(name)] == 1 and spelling(name)) or name for name in names]


def distinct_names(header: Iterable[str]) -> list[str]:
    """A blank name becomes `column_3`, after its place, and a second `price` becomes `price_2`."""
    given = [" ".join(unwrapped(name).split()) for name in header]
    written = set(given)
    uses: dict[str, int] = {}
    names = []
    for place, own in enumerate(given, 1):
        name = base = own or f"column_{place}"
        while name in uses or (name != own and name in written):
            uses[base] = uses.get(base, 1) + 1
            name = f"{base}_{uses[base]}"
        uses[name] = 1
        names.append(name)
    return names

"""A table before its cells have types, and the rows that a caller gets."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from functionz.text import shorten

_FULL_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ]+")


@dataclass(frozen=True)
class Grid:
    """Named columns of equal length. An empty cell is "" or `None`."""

    source: str
    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    places: Sequence[int]
    """Where each row stands in the file, counted in `unit`s."""
    unit: str = "line"
    points_expected: bool = True
    """Whether the format itself says that 1.234 has a decimal point, as JSON and comma-separated files do."""

    def cite(self, column: int, cell: str) -> str:
        """The first place where `cell` stands, to begin an error with."""
        place = self.places[self.columns[column].index(cell)]
        name = shorten(self.names[column], 60)
        return f"{self.source}, {self.unit} {place}: {shorten(cell, 60)!r} in column {name!r}"


class Row(dict[str, Any]):
    """A dict that finds "Unit Price" as `row["unit_price"]` too, so that code outlives a retyped header."""

    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        if (own := self._own(name)) is None:
            columns = shorten(", ".join(map(repr, self)), 600)
            raise KeyError(f"There is no column {name!r}. The columns are {columns}.")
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


def distinct_names(header: Iterable[str]) -> list[str]:
    """A blank name becomes `column_3`, after its place, and a second `price` becomes `price_2`."""
    given = [" ".join(name.split()) for name in header]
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

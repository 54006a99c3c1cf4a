"""Numbers as they are written: 1,234.5 and 1.234,5, (12), 12-, $5, 5 kg, 1e3."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

UNIT = (
    r"(?:US|[ACR]|AU|CA|HK|NZ)?\$|[€£¥₹₩₽₺₪₫฿元円%‰]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL"
    r"|kr\.?|zł|Kč|[mk]?g|lbs?|oz|[mck]m|m[lL]|kWh?|°[CF]|pcs|ms|min"
)
# Alone, these are also the letters of a seat or a flat (12h), so they count only after a space.
_SPACED_UNIT = r"[mhslLt]"
_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{UNIT})? ?(?P<inner>-?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<trailing>-?)(?: ?(?P<after>{UNIT})| (?P<spaced>{_SPACED_UNIT}))?"
)
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.(?:[0-9]{1,2}|[0-9]{4,30}))?")
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+{lakhs})(?:[{mark}][0-9]*)?",
    )
    for mark, group, lakhs in ((".", ",", r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"), (",", ".", ""))
}
# A leading zero, a telephone number, more digits than a spreadsheet keeps, or an IP address.
_IDENTIFIER = re.compile(r"0[0-9]+|\+[0-9 ]{8,}|[0-9]{16,}|(?:[12]?[0-9]{1,2}\.){3}[12]?[0-9]{1,2}")
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_LONGEST = 64


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma. `None` where it cannot be."""

    point: int | float | None
    comma: int | float | None
    unit: str = ""

    def value(self, mark: str) -> int | float | None:
        return self.point if mark == "." else self.comma

    @property
    def shows(self) -> str | None:
        """The decimal mark, if this cell alone settles it."""
        return "." if self.comma is None else "," if self.point is None else None


def is_identifier(cell: str) -> bool:
    """Whether these digits name something, so that a number would lose part of them."""
    return _IDENTIFIER.fullmatch(cell) is not None


def plain_numbers(cells: Sequence[object]) -> list[int | float | None] | None:
    """The values of a column that a program wrote, which needs none of the care below. Otherwise `None`."""
    values: list[int | float | None] = []
    for cell in cells:
        if cell == "":
            values.append(None)
        elif type(cell) is str and (plain := _PLAIN.fullmatch(cell)):
            values.append(float(cell) if plain[1] else int(cell))
        else:
            return None
    return values


def read_number(cell: str) -> Number | None:
    if plain := _PLAIN.fullmatch(cell):
        return Number(float(cell), None) if plain[1] else Number(whole := int(cell), whole)
    if len(cell) > _LONGEST:
        return None
    if not cell.isascii():
        cell = "".join(map(_narrow, cell)).translate(_TYPOGRAPHY)
    bracketed = cell.startswith("(") and cell.endswith(")")
    if not (found := _WRITTEN.fullmatch(cell[1:-1].strip() if bracketed else cell)):
        return None
    minuses = bracketed + (found["sign"] + found["inner"] + found["trailing"]).count("-")
    if minuses > 1:
        return None
    digits, exponent = found["digits"], found["exponent"] or ""
    point, comma = (_value(digits, exponent, mark, -1 if minuses else 1) for mark in ".,")
    if point is None and comma is None:
        return None
    if found["before"] in ("$", "£") and "," in digits and point is not None:
        comma = comma if comma == point else None  # nobody means a dollar and a bit by $1,234
    return Number(point, comma, found["before"] or found["after"] or found["spaced"] or "")


def _narrow(character: str) -> str:
    """Full-width forms and thin spaces as ASCII. Normalising everything would turn 5² into 52."""
    wide = "\uff01" <= character <= "\uffe6" or character.isspace()
    return unicodedata.normalize("NFKC", character) if wide else character


def _value(digits: str, exponent: str, mark: str, sign: int) -> int | float | None:
    if not _DIGITS[mark].fullmatch(digits):
        return None
    bare = "".join(part for part in digits if part.isdigit() or part == mark).replace(",", ".")
    if bare == ".":
        return None
    if "." not in bare and not exponent:
        return sign * int(bare)
    value = sign * float(bare + exponent)
    return value if math.isfinite(value) else None

"""Numbers as they are written: 1,234.5 and 1.234,5, (12), 12-, 12 DR, $5, 5 kg, 1e3."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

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
PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.(?:[0-9]{1,2}|[0-9]{4,30}))?")
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+{lakhs})(?:[{mark}][0-9]*)?",
    )
    for mark, group, lakhs in ((".", ",", r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"), (",", ".", ""))
}
# A leading zero, a telephone number, more digits than a spreadsheet keeps, or an IP address.
_IDENTIFIER = re.compile(r"0[0-9]+|\+[0-9 ]{8,}|[0-9]{16,}|(?:[12]?[0-9]{1,2}\.){3}[12]?[0-9]{1,2}")
_SIDED = re.compile(r"(?P<amount>.*?[^a-z ]|.* [a-z]{3}) ?(?P<side>[CD]R)\.?", re.IGNORECASE)
_SIDE_FIRST = re.compile(r"(?P<side>[CD]R)\.? (?P<amount>.*[.,][0-9]{2})", re.IGNORECASE)  # CR 12 is a road
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_LONGEST = 64


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma. `None` where it cannot be."""

    point: int | float | None
    comma: int | float | None
    unit: str = ""
    side: str = ""
    """Which side of an account it is marked as being on: "DR", "CR" or neither."""

    def value(self, mark: str) -> int | float | None:
        return self.point if mark == "." else self.comma

    @property
    def shows(self) -> str | None:
        """The decimal mark, if this cell alone settles it."""
        return "." if self.comma is None else "," if self.point is None else None


def is_identifier(cell: str) -> bool:
    """Whether these digits name something, so that a number would lose part of them."""
    return _IDENTIFIER.fullmatch(cell) is not None


def plain_numbers(cells: Iterable[Any]) -> dict[Any, int | float] | None:
    """The value of each cell of a column that a program wrote, which needs none of the care below."""
    values: dict[Any, int | float] = {}
    for cell in cells:
        if type(cell) is not str or not (plain := PLAIN.fullmatch(cell)):
            return None
        values[cell] = float(cell) if plain[1] else int(cell)
    return values


def read_number(cell: str) -> Number | None:
    if plain := PLAIN.fullmatch(cell):
        return Number(float(cell), None) if plain[1] else Number(whole := int(cell), whole)
    if len(cell) > _LONGEST:
        return None
    if sided := _SIDED.fullmatch(cell) or _SIDE_FIRST.fullmatch(cell):
        return _on_side(read_number(sided["amount"]), sided["side"].upper())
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


def _on_side(amount: Number | None, side: str) -> Number | None:
    """A debit is money out, as on a bank's statement."""
    if amount is None or amount.side:
        return None
    sign = -1 if side == "DR" else 1
    point, comma = (value and sign * abs(value) for value in (amount.point, amount.comma))
    return Number(point, comma, amount.unit, side)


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

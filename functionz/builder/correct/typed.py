"""A value as a person typed it: 1,210, $2,420.00, 20%, 60,50 or €1.210,00."""

from __future__ import annotations

import datetime as dt
import math
from dataclasses import dataclass
from typing import Any

from functionz.builder.request.literals import parse_value, read_request
from functionz.files.dates import read_date
from functionz.files.numbers import read_number

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Complaint:
    """No value at all, but what is wrong with the answer."""

    text: str


def read_typed(text: str, like: Any = None) -> Any:
    """The value that is meant in place of the answer `like`, or `Complaint`."""
    text, parsed = text.strip(), parse_value(text.strip())
    if isinstance(like, str):
        return parsed if isinstance(parsed, str) else text
    if isinstance(like, bool) and text.lower() in _TRUTH:
        return _TRUTH[text.lower()]
    if isinstance(like, dt.date) and (date := read_date(text)) and date.dayfirst == date.monthfirst:
        return date.dayfirst
    if like is None and isinstance(parsed, str) and not (text[:1].isdigit() and text[-1:].isdigit()):
        return parsed  # with nothing to go by, "5 kg" may be the very text that is wanted
    if not isinstance(like, (list, tuple)) and (number := _number(text, like)) is not None:
        return number
    is_prose = parsed == text and like is not None and len(read_request(text).words) > 1
    return Complaint(text) if is_prose else parsed


def _number(text: str, like: Any) -> int | float | None:
    if (number := read_number(text)) is None:
        return None
    value = number.comma if number.point is None else number.point
    if number.unit not in ("", "%") and number.comma is not None and number.unit in "$€£":
        value = max(value or 0, number.comma, key=abs)  # money has no three decimals, so €1.210 is 1210
    if number.unit == "%" and value and type(like) in (int, float) and like:
        return min(value, value / 100, key=lambda scaled: abs(math.log(abs(scaled / like))))
    return value

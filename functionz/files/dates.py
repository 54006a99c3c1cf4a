"""Dates as they are written, turned into ISO text."""

from __future__ import annotations

import datetime as dt
import re
from typing import NamedTuple

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)
}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d{1,9})?)?"
    r" ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    rf"(?P<first>\d\d?)/(?P<then>\d\d?)/{_YEAR}",
    # With a short year, 24-01-15 could be in any order, and 1.2.10 is more often a version than a date.
    r"(?P<first>\d\d?)-(?P<then>\d\d?)-(?P<year>\d{4})",
    rf"(?=\d\d\.\d\d\.|.*\.\d{{4}})(?P<first>\d\d?)\.(?P<then>\d\d?)\.{_YEAR}",
    rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<name>[a-z]{{3,9}})\.?,?[- ]{_YEAR}",
    r"(?P<name>[a-z]{3,9})\.? +(?P<day>\d\d?)(?:st|nd|rd|th)?,? +(?P<year>\d{4})",
)
_WRITTEN = [re.compile(form + _TIME, re.IGNORECASE) for form in _FORMS]
_COMPACT = re.compile(
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    r"(?:[T ]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?)?"
)
_SERIAL_EPOCH = dt.datetime(1899, 12, 30)
SERIAL_DAYS = (25_569, 60_000)
"""1970 to 2064, as spreadsheets count days."""


class Date(NamedTuple):
    """A cell as ISO text if the day comes first, and if the month does. `None` where it cannot be."""

    dayfirst: str | None
    monthfirst: str | None

    def value(self, dayfirst: bool) -> str | None:
        return self.dayfirst if dayfirst else self.monthfirst

    @property
    def shows(self) -> bool | None:
        """Whether the day comes first, if this cell alone settles it."""
        return True if self.monthfirst is None else False if self.dayfirst is None else None


def read_date(cell: str) -> Date | None:
    if not 6 <= len(cell) <= 48:
        return None
    if not (found := next(filter(None, (form.fullmatch(cell) for form in _WRITTEN)), None)):
        return None
    parts = found.groupdict()
    if "first" not in parts:
        month = _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
        iso = _iso(parts, month, int(parts["day"]))
        return Date(iso, iso) if iso else None
    first, then = int(parts["first"]), int(parts["then"])
    date = Date(_iso(parts, then, first), _iso(parts, first, then))
    return date if any(date) else None


def read_compact(cell: str) -> Date | None:
    """20250301, which only its column's name can tell from a number."""
    if not (found := _COMPACT.fullmatch(cell)):
        return None
    parts = found.groupdict() | {"half": "", "zone": "", "fraction": ""}
    iso = _iso(parts, int(parts["month"]), int(parts["day"]))
    return Date(iso, iso) if iso else None


def in_utc(iso: str) -> str:
    """ISO text without an offset, since a column of a frame or of SQL has one zone for all of its times."""
    if len(iso) <= len("2024-01-31T12:00:00") or not (moment := dt.datetime.fromisoformat(iso)).tzinfo:
        return iso
    return moment.astimezone(dt.UTC).replace(tzinfo=None).isoformat()


def from_serial(days: float) -> str:
    moment = _SERIAL_EPOCH + dt.timedelta(seconds=round(days * 86_400))
    return moment.date().isoformat() if days == int(days) else moment.isoformat()


def _iso(parts: dict[str, str], month: int, day: int) -> str | None:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    try:
        date = dt.date(year, month, day).isoformat()
        if not parts["hour"]:
            return date
        hour = int(parts["hour"])
        if parts["half"]:
            hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
        zone = (parts["zone"] or "").upper().replace("UTC", "Z")
        time = f"{hour:02}:{parts['minute']}:{parts['second'] or '00'}{parts['fraction'] or ''}{zone}"
        return f"{date}T{dt.time.fromisoformat(time).isoformat()}"
    except ValueError:
        return None

"""Pure functions on dates, which they take and give as ISO text. Each runs in the sandbox."""

import calendar
import datetime as dt
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


def shift_date(date: str, days: int = 0, months: int = 0, years: int = 0) -> str:
    """The date that lies some years, months and days after another. A short month ends on its last day.

    Args:
        date: An ISO date, such as 2024-01-31.
        days: Days to add, after the years and months. Negative goes back.
        months: Months to add.
        years: Years to add.
    """
    start = dt.datetime.fromisoformat(str(date)).date()
    year, month = divmod((start.year + years) * 12 + start.month - 1 + months, 12)
    day = min(start.day, calendar.monthrange(year, month + 1)[1])
    return (dt.date(year, month + 1, day) + dt.timedelta(days)).isoformat()


def format_date(date: str, pattern: str = "%d %B %Y") -> str:
    """A date or a time written out by a strftime pattern.

    Args:
        date: An ISO date, with or without a time.
        pattern: Such as %d/%m/%Y.
    """
    return dt.datetime.fromisoformat(str(date)).strftime(pattern)


def convert_time_zone(moment: str, to_zone: str, from_zone: str = "UTC") -> str:
    """The same moment on the clocks of another time zone.

    Args:
        moment: An ISO date and time, such as 2024-06-01T09:00.
        to_zone: A zone's name, such as Asia/Tokyo.
        from_zone: The zone of a moment that has no offset of its own.
    """
    given = dt.datetime.fromisoformat(str(moment))
    if given.tzinfo is None:
        given = given.replace(tzinfo=_zone(from_zone))
        if given.utcoffset() != given.replace(fold=1).utcoffset():
            raise ValueError(
                f"The clocks change at {moment} in {from_zone}. Add the UTC offset that is meant."
            )
    return given.astimezone(_zone(to_zone)).isoformat()


def _zone(name: str) -> dt.tzinfo:
    try:
        return dt.UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError, ValueError):
        raise ValueError(f"There is no time zone {name!r}. Use a name such as Europe/Paris.") from None

"""What can go wrong with how much an input covers: it has rows too many or too few, or goes on elsewhere."""

from __future__ import annotations

from functionz.files.observe.observations import SeenInput
from functionz.registry.expectations.columns import listed


def _extras(was: SeenInput, now: SeenInput) -> str | None:
    new = [extra for extra in now.extras if extra not in was.extras]
    return f"it now has a row {new[0]}, which the code may take for data" if new else None


def _period(was: SeenInput, now: SeenInput) -> str | None:
    if was.shares_months and now.other_months:
        return f"it is of {', '.join(now.months)} and {now.other_months}, where they were of the same months"
    return None


def _overrun(was: SeenInput, now: SeenInput) -> str | None:
    if was.is_one_month and now.overrun:
        return f"it {now.overrun}, where it was of one month, and the code counts them all"
    return None


def _cut_short(was: SeenInput, now: SeenInput) -> str | None:
    """An office may close a week before a month ends, but hardly two."""
    if was.last_day >= 25 and 0 < now.last_day <= 17:
        return f"its dates end on day {now.last_day} of the month, where they ran to day {was.last_day}"
    return None


def _sheets(was: SeenInput, now: SeenInput) -> str | None:
    if now.unread and not was.unread:
        return f"the code passes over the sheet {listed(now.unread)}, with the same headings"
    return None


def _pages(was: SeenInput, now: SeenInput) -> str | None:
    if now.next_page and not was.next_page:
        return f"its {now.next_page!r} says that it is only one page of a longer list"
    return None


CHECKS = (_extras, _period, _overrun, _cut_short, _sheets, _pages)

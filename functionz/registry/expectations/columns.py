"""What can go wrong with a column. Each check takes it as it was and as it is, and says what changed."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable

from functionz.files.observe.observations import SeenColumn
from functionz.files.observe.spellings import ALIKE, NEARLY_SAME, nearest
from functionz.files.usage import is_key, is_state

Check = Callable[[SeenColumn, SeenColumn], str | None]

KINDS = {
    "number": "numbers",
    "date": "dates",
    "bool": "true or false",
    "text": "text",
    "json": "mixed values",
}
_SAME_UNIT = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "lbs": "lb", "mL": "ml", "L": "l"}
_NINES = re.compile(r"-9{2,}(?:\.9+)?|9{3,}(?:\.9+)?")
_NO_DATES = ("0001-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "2999-12-31", "9999-12-31")
_NO_VALUES = {
    "-",
    "--",
    "?",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "unknown",
    "undefined",
    "#ref!",
    "#value!",
}
_SENTENCE = 4  # words
_ENOUGH = 20  # rows, to take what none of them had for a rule
_BY_CHANCE = 0.001


class Fatal(str):
    """A change after which the answer would mean nothing."""

    __slots__ = ()


def blanks(was: SeenColumn, now: SeenColumn) -> str | None:
    before, after = was.blanks / (was.rows or 1), now.blanks / (now.rows or 1)
    if not now.filled and before < 0.5:
        return Fatal("is blank in every row")
    share = 0.1 if was.kind == "number" and was.rows >= _ENOUGH else 0.2  # a total is short by as much
    if _rose(before, was.rows, after, now.rows, by=0.05) or _began(before, after, now.rows, at=share):
        return f"is blank in {now.blanks:,} of {now.rows:,} rows; {before:.0%} used to be"
    return None


def kind(was: SeenColumn, now: SeenColumn) -> str | None:
    if was.kind == now.kind or (is_key(now.name) and {was.kind, now.kind} == {"number", "text"}):
        return None
    before, after = (KINDS.get(own.kind, own.kind) for own in (was, now))
    if now.doubt:
        return f"used to hold {before}, and is now in doubt: {now.doubt.rstrip('.')}"
    if was.kind == "number" and len(now.units) > 1:
        return Fatal(f"now mixes the units {listed(now.units)}")
    change = f"now holds {after}, such as {now.example!r}, where it held {before}"
    return Fatal(change) if was.kind in ("number", "date") else change


def unit(was: SeenColumn, now: SeenColumn) -> str | None:
    known = {_SAME_UNIT.get(own, own) for own in was.units}
    new = [own for own in now.units if _SAME_UNIT.get(own, own) not in known]
    return f"is now in {listed(new)}, where it was in {listed(was.units)}" if known and new else None


def scale(was: SeenColumn, now: SeenColumn) -> str | None:
    """As from euros to cents, or from a percentage to a fraction. Few or scattered values prove less."""
    if is_key(now.name) or not all(len(own.sizes) == 3 and min(own.sizes) > 0 for own in (was, now)):
        return None
    before, after = ([math.log10(size) for size in own.sizes] for own in (was, now))
    shift = (sum(after) - sum(before)) / 3
    counts = [max(own.filled * (1 - own.zero), 1) for own in (was, now)]
    spread = max(before[2] - before[0], after[2] - after[0], 1.5 / min(counts))
    noise = 2.5 * spread * math.sqrt(1 / counts[0] + 1 / counts[1])
    is_apart = min(counts) >= _ENOUGH and (now.low > was.high or now.high < was.low)
    if abs(shift) < min(
        max(noise, math.log10(4 if is_apart else 6)), math.log10(40) + max(spread - 1, 0) / 2
    ):
        return None
    times = f"{float(f'{10 ** min(abs(shift), 99):.1g}'):,.0f} times {'larger' if shift > 0 else 'smaller'}"
    return f"is about {times}: typically {shown(now.sizes[1])}, where it was {shown(was.sizes[1])}"


def sentinel(was: SeenColumn, now: SeenColumn) -> str | None:
    reach = 2 * max(abs(was.low), abs(was.high))
    for value in () if is_key(now.name) else (now.low, now.high):
        is_apart = abs(value) > reach or value < 0 <= was.low
        if (is_apart and _NINES.fullmatch(f"{value:.15g}")) or (value == -1 and was.low > 1):
            return f"holds {value:.15g}, which may stand for no value"
    odd = [date for date in now.span if date in _NO_DATES and date not in was.span]
    odd += [
        repr(text)
        for text in now.values
        if was.values and text.casefold() in _NO_VALUES and text not in was.values
    ]
    return f"holds {odd[0]}, which may stand for no value" if odd else None


def sign(was: SeenColumn, now: SeenColumn) -> str | None:
    if not (was.sizes and now.sizes):
        return None
    (less, few), (more, many) = sorted([(was.negative, was.filled), (now.negative, now.filled)])
    flipped = more - less > 0.7 or (less < 0.5 < more and _rose(less, few, more, many, by=0.25))
    appeared = was.negative in (0, 1) and was.filled >= _ENOUGH and _rose(less, few, more, many, by=0.02)
    if not (flipped or appeared):
        return None
    example = shown(now.low if now.negative > was.negative else now.high)
    return f"changed sign, as in {example}: {now.negative:.0%} is negative, where {was.negative:.0%} was"


def outlier(was: SeenColumn, now: SeenColumn) -> str | None:
    """As when only some rows are in cents. A long tail allows for a longer one."""
    before, after = (max(own.low, own.high, key=abs) for own in (was, now))
    if is_key(now.name) or len(was.sizes) < 3 or not was.sizes[1] > 0 or was.zero > 0.5:
        return None
    allowed = max(15, 2 * abs(before) / was.sizes[1], 100 / (was.filled or 1))
    if abs(after) > allowed * abs(before):
        return f"holds {shown(after)}, far beyond the {shown(was.low)} to {shown(was.high)} that it had"
    return None


def zeros(was: SeenColumn, now: SeenColumn) -> str | None:
    if _rose(was.zero, was.filled, now.zero, now.filled, by=0.2) or _began(
        was.zero, now.zero, now.filled, at=0.4
    ):
        return f"is 0 in {now.zero:.0%} of its rows, where {was.zero:.0%} were"
    return None


def clock(was: SeenColumn, now: SeenColumn) -> str | None:
    if (was.fractions, now.fractions) == ("decimal", "minutes"):
        return "has no fraction past .59 any more, so it may hold hours and minutes, as 7.30 for 7.5"
    return None


def counter(was: SeenColumn, now: SeenColumn) -> str | None:
    """As when a meter is replaced, or rolls over."""
    return f"falls {now.restart}, where it only ever rose" if was.only_rises and now.restart else None


def times(was: SeenColumn, now: SeenColumn) -> str | None:
    if now.has_times and not was.has_times:
        return f"now has times, such as {now.example}, so a range of dates may lose its last day"
    return None


def day_and_month(was: SeenColumn, now: SeenColumn) -> str | None:
    """A month of days that is read the wrong way round is the same day of many months."""
    if now.astray and not was.astray:
        return f"may have day and month swapped in some rows, such as {now.astray}"
    if not (was.days and now.days) or max(now.days) > 12:
        return None
    spread = len(was.days) > len(was.months) and len(now.months) >= 2 * len(now.days) + 1
    bunched = len(was.days) == len(now.months) == 1 and min(len(was.months), len(now.days)) > 2
    stunted = max(was.days) > 12 and len(now.months) > 3 and now.filled >= _ENOUGH
    if spread or bunched or stunted:
        return (
            f"may have day and month swapped: it runs from {' to '.join(now.span)}, with no day past the 12th"
        )
    return None


def writing(was: SeenColumn, now: SeenColumn) -> str | None:
    if is_key(now.name) or not (was.written and now.written) or now.written == "plain digits":
        return None
    is_settled = was.written.startswith(f"{now.written}, ") or now.written.startswith(f"{was.written}, ")
    if was.written == now.written or is_settled or (now.kind == "text" and min(was.filled, now.filled) < 3):
        return None
    return (
        f"is now written with {now.written!r}, where it had {was.written!r}, and the code reads it as written"
    )


def decimals(was: SeenColumn, now: SeenColumn) -> str | None:
    """Of an amount in a text, as when some lines give milliseconds for seconds."""
    if was.written and not now.written:
        return f"is sometimes whole, such as {now.example}, where it always had decimals"
    return None


def prose(was: SeenColumn, now: SeenColumn) -> str | None:
    """As when an export has a link or a stock phrase in the place of each message."""
    if was.words < _SENTENCE or min(was.filled, now.filled) < 5:
        return None
    if now.words == 1 or (len(now.values) == 1 and was.lone * 2 > was.filled):
        return f"now holds texts such as {now.example!r}, where it held sentences"
    return None


def respelling(was: SeenColumn, now: SeenColumn) -> str | None:
    if now.twins and not was.twins and not set(now.twins) <= set(was.values):
        return f"has both {listed(now.twins)}, which count as two"
    for new in _new_values(was, now):
        for known in nearest(new, was.values):
            is_likelier = known not in now.values or known.isascii() != new.isascii()
            if nearest(new, [known], ALIKE if is_likelier else NEARLY_SAME):
                return f"has {new!r}, which looks like another spelling of {known!r}"
    return None


def lost_group(was: SeenColumn, now: SeenColumn) -> str | None:
    """As when a filter was left on for the export. Where values come and go, one that goes is no news."""
    if not (was.values and now.values) or _new_values(was, now) or len(now.values) * 2 <= len(was.values):
        return None
    for value, share in zip(was.values, was.shares, strict=False):
        if value not in now.values and share * was.filled >= 5 and (1 - share) ** now.filled < _BY_CHANCE:
            return f"no longer has {value!r}, which was in {share:.0%} of the rows"
    return None


def new_value(was: SeenColumn, now: SeenColumn) -> str | None:
    """Where many values occurred only once, as names do, more are to be expected."""
    is_open = was.lone > 2 and was.lone * 5 >= was.filled and not is_state(now.name)
    if is_open or not (now.is_filtered or was.is_filtered):
        return None
    if new := [value for value in _new_values(was, now) if value not in now.foreseen]:
        return (
            f"has the new value{'s' * (len(new) > 1)} {listed(new)}, and the code picks rows by this column"
        )
    if was.values and not now.values and len(was.values) * 4 < was.filled and len(was.values) < 25:
        return f"has many values, such as {now.example!r}, where it had {len(was.values)}"
    return None


CHECKS: tuple[Check, ...] = (
    *(unit, scale, sentinel, sign, outlier, zeros, clock, counter),
    *(times, day_and_month),
    *(writing, prose, respelling, new_value, lost_group),
)
"""For a column that is of the same kind as before. The first that objects is likeliest to name the cause."""


def listed(values: Iterable[str], joint: str = "and") -> str:
    *first, last = list(map(repr, values)) or [""]
    if len(first) > 4:
        return f"{', '.join(first[:4])} {joint} {len(first) - 3} more"
    return f"{', '.join(first)} {joint} {last}" if first else last


def _new_values(was: SeenColumn, now: SeenColumn) -> list[str]:
    return [value for value in now.values if value not in was.values] if was.values else []


def _rose(before: float, of: int, after: float, now_of: int, *, by: float) -> bool:
    """Whether a share rose by that much, and by more than three standard errors."""
    if not (of and now_of and after - before >= by):
        return False
    pooled = (before * of + after * now_of) / (of + now_of)
    return (after - before) ** 2 > 9 * pooled * (1 - pooled) * (1 / of + 1 / now_of)


def _began(before: float, after: float, of: int, *, at: float) -> bool:
    """Whether what no row had is now in several, and in that share. Few rows could not show more."""
    return not before and after >= at and round(after * of) > 1


def shown(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"

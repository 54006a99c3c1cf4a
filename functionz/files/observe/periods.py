"""Observing which months a table is of, and whether a call's other tables are of the same."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

from functionz.files.observe.observations import SeenInput
from functionz.files.rows import fold
from functionz.files.table import Loaded, Table

_MOST_MONTHS = 4  # past which it is a register, such as of customers, and belongs to no period
_ROWS, _STRAGGLERS, _MONTH_DAYS = 20, 0.1, 31
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def months_of(table: Table) -> tuple[str, ...]:
    """Those of its first column of dates, whether or not the code uses it. Only of a table in memory."""
    dated = (meaning for meaning in table.meanings if meaning.type == "date")
    if not (isinstance(table, Loaded) and (meaning := next(dated, None))):
        return ()
    months = {day[:7] for day in meaning.values.values() if day}
    return tuple(sorted(months)) if len(months) <= _MOST_MONTHS else ()


def with_period(seen: SeenInput, table: Table, named: Collection[str]) -> SeenInput:
    """Code that names no date takes all the rows for one period, however many days they cover."""
    dated = [at for at, meaning in enumerate(table.meanings) if meaning.type == "date"]
    if not (isinstance(table, Loaded) and dated) or any(fold(table.names[at]) in named for at in dated):
        return seen
    days = [found[0] for day in table.values(dated[0]) if (found := _DAY.match(str(day)))]
    if len(days) < _ROWS or table.meanings[dated[0]].doubt:
        return seen
    [(month, inside)] = Counter(day[:7] for day in days).most_common(1)
    first, last, outside = min(days), max(days), len(days) - inside
    if outside < _STRAGGLERS * len(days):
        return replace(seen, is_one_month=not outside, last_day=0 if outside else int(last[8:]))
    if (date.fromisoformat(last) - date.fromisoformat(first)).days <= _MONTH_DAYS:  # as from 15th to 15th
        return seen
    return replace(seen, overrun=f"runs from {first} to {last}, with {outside:,} rows outside {month}")


def set_side_by_side(inputs: Sequence[SeenInput]) -> list[SeenInput]:
    """Each table that has months, compared with the first that has."""
    first = next((seen for seen in inputs if seen.months), None)

    def compared(seen: SeenInput) -> SeenInput:
        if not (first and seen.months and seen.key != first.key):
            return seen
        if set(seen.months) & set(first.months):
            return replace(seen, shares_months=True)
        return replace(seen, other_months=f"{first.name} is of {', '.join(first.months)}")

    return list(map(compared, inputs))

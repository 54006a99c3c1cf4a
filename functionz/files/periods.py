"""Observing whether a call's tables are of the same months, as a bank export and its invoices should be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from functionz.files.observations import SeenInput
from functionz.files.table import Loaded, Table

_MOST_MONTHS = 4  # past which it is a register, such as of customers, and belongs to no period


def months_of(table: Table) -> tuple[str, ...]:
    """Those of its first column of dates, whether or not the code uses it. Only of a table in memory."""
    dated = (meaning for meaning in table.meanings if meaning.type == "date")
    if not (isinstance(table, Loaded) and (meaning := next(dated, None))):
        return ()
    months = {date[:7] for date in meaning.values.values() if date}
    return tuple(sorted(months)) if len(months) <= _MOST_MONTHS else ()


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

"""What a docstring adds to a function's expectations, in lines such as `Expects: order_id is unique`."""

from __future__ import annotations

import re

from functionz.files.observe.observations import SeenColumn
from functionz.registry.expectations.columns import listed, shown

_BETWEEN = re.compile(r"between (-?\d+(?:\.\d+)?) and (-?\d+(?:\.\d+)?)")


def against(claim: str, column: SeenColumn) -> str | None:
    """What in the column belies the claim."""
    if claim == "unique" and column.repeated:
        return f"has {column.repeated!r} more than once"
    if claim == "never blank" and column.blanks:
        return f"is blank in {column.blanks:,} of {column.rows:,} rows"
    if (ends := _BETWEEN.fullmatch(claim)) and column.kind == "number":
        outside = [end for end in (column.low, column.high) if not float(ends[1]) <= end <= float(ends[2])]
        return f"holds {shown(outside[0])}" if outside else None
    if claim.startswith("one of "):
        allowed = {value.strip(" '\"") for value in claim.removeprefix("one of ").split(",")}
        others = [value for value in column.values if value not in allowed]
        return f"has {listed(others)}" if others else None
    return None

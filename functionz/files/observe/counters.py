"""Observing numbers that only rise with time, such as a meter's readings, and whether one starts again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from functionz.files.observe.columns import brief
from functionz.files.observe.observations import SeenColumn
from functionz.files.table import Loaded

_STEPS, _GROUPINGS, _ROWS = 10, 2, 20_000


def with_counters(table: Loaded, columns: Mapping[int, SeenColumn]) -> dict[int, SeenColumn]:
    """The columns, by their index. A counter is that of the whole table, or of each value of a text."""
    dated = next((at for at, meaning in enumerate(table.meanings) if meaning.type == "date"), None)
    found, rows = dict(columns), table.grid.length
    if dated is None or rows > _ROWS:
        return found
    used = {at: column for at, column in columns.items() if column.role == "used"}
    groupings = [table.values(at) for at in [at for at in used if used[at].kind == "text"][:_GROUPINGS]]
    dates = table.values(dated)
    for at, column in used.items():
        if column.kind == "number" and column.low >= 0:
            for groups in [*groupings, [""] * rows]:
                if (restart := _restart(groups, dates, table.values(at))) is not None:
                    found[at] = replace(column, only_rises=not restart, restart=restart)
                    break
    return found


def _restart(groups: Sequence[Any], dates: Sequence[Any], numbers: Sequence[Any]) -> str | None:
    """Where it falls by more than half, if anywhere. None, unless it rises at nearly every step."""
    series = defaultdict(list)
    for group, date, number in zip(groups, dates, numbers, strict=True):
        if isinstance(date, str) and isinstance(number, (int, float)):
            series[str(group)].append((date, number))
    steps = [
        (group, date, before, after)
        for group, readings in series.items()
        for (earlier, before), (date, after) in pairwise(sorted(readings))
        if earlier != date and before != after
    ]
    falls = [step for step in steps if step[3] < step[2]]
    if len(steps) < _STEPS or len(falls) * 5 > len(steps):
        return None
    for group, date, before, after in falls:
        if after * 2 < before:
            return f"from {before:,.15g} to {after:,.15g} on {date[:10]}" + f" for {brief(group)!r}" * bool(
                group
            )
    return None if falls else ""

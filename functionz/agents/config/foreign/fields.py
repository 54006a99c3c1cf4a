"""Reading a file whose shape nothing has checked: a value of the wrong type counts as absent."""

from __future__ import annotations

import math
from typing import Any

from functionz.agents.config.document import Document, KeyTable, tables, typed
from functionz.agents.config.findings import Report
from functionz.core.text import shorten


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Any, *keys: str) -> str:
    found = at(value, *keys)
    return found.strip() if isinstance(found, str) else ""


def title(value: Any, *keys: str) -> str:
    """Text as a message can name it."""
    return shorten(" ".join(text(value, *keys).split()), 60)


def number(value: Any, *keys: str) -> float | None:
    try:
        found = float(text(value, *keys))
    except ValueError:
        return None
    return found if math.isfinite(found) else None


def is_on(value: Any, *keys: str) -> bool:
    return bool(typed(at(value, *keys)))


def entries(value: Any, *keys: str) -> list[KeyTable]:
    """The mappings in a list."""
    found = at(value, *keys)
    return [item for item in found if isinstance(item, KeyTable)] if isinstance(found, list) else []


def check_temperatures(document: Document, report: Report) -> None:
    for _, table in tables(document.data):
        if (value := number(table, "temperature")) is not None:
            report.temperature(value, table.lines["temperature"])


def check_bound(table: KeyTable, key: str, report: Report) -> bool:
    """Judge the step bound under `key`, and say whether there is one."""
    if (steps := number(table, key)) is not None:
        report.step_bound(key, steps, table.lines[key])
    return table.get(key) is not None

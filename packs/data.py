"""Pure functions on JSON and CSV. Each runs in the sandbox."""

import json
import re
from typing import Any

from functionz.files.saving import csv_text


def json_get(data: Any, path: str, default: Any = None) -> Any:
    """The value at a path inside nested JSON data.

    Args:
        data: Objects and lists, or their JSON text.
        path: Keys and positions, such as users[0].name.
        default: What to give when nothing is there.
    """
    value = json.loads(data) if isinstance(data, str) else data
    for step in re.findall(r"[^.\[\]]+", path):
        try:
            value = value[int(step) if isinstance(value, (list, tuple)) else step]
        except (LookupError, TypeError, ValueError):
            return default
    return value


def flatten_json(data: Any) -> dict[str, Any]:
    """Nested JSON data as one flat object, whose keys are paths such as users[0].name.

    Args:
        data: Objects and lists, or their JSON text.
    """
    flat: dict[str, Any] = {}

    def visit(value: Any, path: str) -> None:
        if isinstance(value, dict) and value:
            for key, item in value.items():
                visit(item, f"{path}.{key}" if path else str(key))
        elif isinstance(value, (list, tuple)) and value:
            for index, item in enumerate(value):
                visit(item, f"{path}[{index}]")
        elif path in flat:
            raise ValueError(f"Two values would both be named {path!r}.")
        elif path:
            flat[path] = value

    visit(json.loads(data) if isinstance(data, str) else data, "")
    return flat


def rows_to_csv(rows: list[dict[str, Any]], delimiter: str = ",") -> str:
    """Rows as CSV text with a header. Text that a spreadsheet would run as a formula gets a leading '.

    Args:
        rows: One object a row. Their keys are the columns.
        delimiter: What parts the cells.
    """
    names = list({name: None for row in rows for name in row})
    return csv_text([names, *([row.get(name) for name in names] for row in rows)], delimiter) if names else ""

"""A result as a table for a terminal. What does not fit is left out and counted; no number is ever cut."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from functionz.core.text import printable
from functionz.core.values import as_text
from functionz.files.reports import tables_in

_ROWS = 50
_FEW_KEYS = 5
_TEXT_WIDTH = 40
_PLACES = 4


def tabulated(value: Any, width: int) -> list[str] | None:
    """The lines for a list of rows, a report of such lists, or a long dict of scalars. Otherwise None."""
    if tables := tables_in(value):
        parts = [
            ["", f"{_text(name)}:", *(tabulated(table, width) or [printable(as_text(table))])]
            for name, table in tables.items()
        ]
        return [line for part in parts for line in part][1:]
    if isinstance(value, dict) and len(value) > _FEW_KEYS:
        if any(isinstance(item, (dict, list, tuple, set)) for item in value.values()):
            return None
        value = [{"key": key, "value": item} for key, item in value.items()]
    if not (isinstance(value, list) and all(isinstance(row, dict) for row in value) and any(value)):
        return None
    from rich.cells import cell_len

    names = list({name: None for row in value for name in row})
    columns: list[list[str]] = []
    for name in names:
        column = _column(name, [row.get(name) for row in value[:_ROWS]])
        width -= cell_len(column[0]) + 2
        if columns and width < -2:
            break
        columns.append(column)
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    left_out = {"row": len(value) - _ROWS, "column": len(names) - len(columns)}
    if more := [f"{n:,} more {noun}{'s' * (n > 1)}" for noun, n in left_out.items() if n > 0]:
        lines.append(f"… {' and '.join(more)}. For all of it, use --out or --json.")
    return lines


def _column(name: Any, cells: list[Any]) -> list[str]:
    """A heading, a rule and the cells, all of one width."""
    from rich.cells import cell_len

    numeric = all(cell is None or type(cell) in (int, float, Decimal) for cell in cells)
    texts = [_text(name), *(_numbers(cells) if numeric else map(_text, cells))]
    width = max(map(cell_len, texts))
    gaps = [" " * (width - cell_len(text)) for text in texts]
    heading, *rest = [gap + text if numeric else text + gap for gap, text in zip(gaps, texts, strict=True)]
    return [heading, "─" * width, *rest]


def _numbers(cells: list[Any]) -> list[str]:
    """Without the noise of floats, and with their points in line where they have few places."""
    texts = [f"{cell:.15g}" if isinstance(cell, float) else _whole(cell) for cell in cells]
    places = max(len(text.partition(".")[2]) for text in texts)
    if not 0 < places <= _PLACES or any(letter.isalpha() for text in texts for letter in text):
        return texts
    return [text and f"{Decimal(text):.{places}f}" for text in texts]


def _text(cell: Any) -> str:
    from rich.cells import cell_len, set_cell_size

    text = printable(" ".join(_whole(cell).split()))
    fits = cell_len(text) <= _TEXT_WIDTH or isinstance(cell, (int, Decimal))
    return text if fits else set_cell_size(text, _TEXT_WIDTH - 1) + "…"


def _whole(cell: Any) -> str:
    return "" if cell is None else as_text(cell)

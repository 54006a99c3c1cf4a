"""One page of a part of a result, ready for `results.html`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from flask import request

from functionz.core.text import shorten
from functionz.core.values import as_text, plain
from functionz.dashboard.inputs import queries
from functionz.dashboard.results.paging import Leaf, RowOrder, figures, without_noise
from functionz.dashboard.results.parts import ResultPart, RunResult

_COLUMNS, _CELL_CHARS, _PAGE_CHARS, _FIGURE_CHARS, _ONE_LINE = 200, 2000, 20_000, 40, 72


@dataclass(frozen=True)
class ShownColumn:
    name: str
    is_figures: bool
    cells: Sequence[str]


@dataclass(frozen=True)
class PartView:
    key: str
    """The query's `sort`, `order` and `page` are about the part that its `of` names."""
    part: ResultPart
    look: Literal["table", "large", "prose", "value"]
    order: RowOrder
    leaf: Leaf
    columns: Sequence[ShownColumn] = ()


def part_views(result: RunResult, rows: int) -> list[PartView]:
    """`rows` is how many a page has."""
    return [_view(result, number, part, rows) for number, part in enumerate(result.parts)]


def _view(result: RunResult, number: int, part: ResultPart, size: int) -> PartView:
    key = f"r{result.key}-{number}"
    is_asked = request.args.get("of") == key
    order, page = (RowOrder.asked(), queries.number("page", 1, 1)) if is_asked else (RowOrder(), 1)
    if part.rows is None:
        text = _text(part.value)
        is_short = len(text) < _FIGURE_CHARS and "\n" not in text
        look: Any = "large" if is_short else "prose" if isinstance(part.value, str) else "value"
        return PartView(key, part, look, order, Leaf.of(text, page, _PAGE_CHARS))
    leaf = Leaf.of(order.applied(part.rows), page, size)
    names = {str(file.path): file.name for file in result.files}
    columns = [_column(name, [row[name] for row in leaf.items], names) for name in part.columns[:_COLUMNS]]
    return PartView(key, part, "table", order, leaf, columns)


def _column(name: str, cells: Sequence[Any], file_names: Mapping[str, str]) -> ShownColumn:
    if numbers := figures(cells):
        return ShownColumn(name, True, numbers)
    texts = ("" if cell is None else as_text(without_noise(plain(cell))) for cell in cells)
    return ShownColumn(name, False, [shorten(file_names.get(text, text), _CELL_CHARS) for text in texts])


def _text(value: Any) -> str:
    if type(value) is bytes:
        return f"{len(value):,} bytes"
    simple = without_noise(plain(value))
    text = as_text(simple)
    fits = isinstance(simple, str) or len(text) <= _ONE_LINE
    return text if fits else json.dumps(simple, ensure_ascii=False, indent=2)

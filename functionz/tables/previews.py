"""What a model is shown of a file: enough to write code for it, and small whatever the file's size."""

from __future__ import annotations

import json
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

from functionz.errors import InputError
from functionz.tables.delimited import find_delimiter, split
from functionz.tables.documents import NotATable
from functionz.tables.options import PathLike, TableOptions
from functionz.tables.reading import JSON_SUFFIXES, TABLE_SUFFIXES, DataFile
from functionz.text import printable, shorten

_COLUMNS, _NAME_CHARS = 40, 80
_ROWS, _LINES, _KEYS, _DEPTH = 3, 5, 12, 4
_CELL_CHARS, _LINE_CHARS = 40, 400
_STOPS = (".", "?", "!")


class Column(NamedTuple):
    name: str
    type: str
    """One of "int", "float", "bool", "date" (ISO text), "text", or "json" for nested and mixed values."""


@dataclass(frozen=True)
class Preview:
    shape: Literal["table", "json", "text"]
    """Which of `read_table`, `read_json` and `read_text` suits the file."""
    columns: tuple[Column, ...]
    """A table's first 40."""
    rows: int
    """How many rows, top-level JSON items or lines the whole file has."""
    sample: tuple[str, ...]
    """Shortened lines, safe to print: a table's first rows as JSON, a document's outline, or text."""


def preview(path: PathLike, **options: Any) -> Preview:
    """Describe a file. A table is read whole, so an ambiguity is raised here, before any code is written."""
    file = DataFile.open(path, **options)
    if file.is_json:
        try:
            return _of_table(file)
        except NotATable:
            if file.options.key is not None:
                raise
            return _of_document(file.document())
        except InputError:
            if file.suffix in JSON_SUFFIXES or _parses(file):
                raise
    elif file.suffix in TABLE_SUFFIXES or file.options != TableOptions() or _is_delimited(file):
        return _of_table(file)
    lines = file.text.removesuffix("\n").split("\n") if file.text else []
    shown = islice(filter(str.strip, lines), _LINES)
    return Preview("text", (), len(lines), tuple(_line(line, _LINE_CHARS // 2) for line in shown))


def _parses(file: DataFile) -> bool:
    try:
        file.document()
    except InputError:
        return False
    return True


def _is_delimited(file: DataFile) -> bool:
    """Whether a file of any name is a table. Prose and logs have commas too, but no row of short names."""
    head = "\n".join(file.content[:100_000].split("\n")[:50])
    if find_delimiter(head) is None:
        return False
    try:
        lines, _ = split(head, file.path.name, None)
    except InputError:
        return False
    rows = [line.cells for line in lines if len(line.cells) > 1]
    if len(rows) < 2 or len(rows) * 2 <= len(lines) or len(set(map(len, rows))) > 1:
        return False
    return not any(len(name.split()) > 4 or name[:1].isdigit() or name.endswith(_STOPS) for name in rows[0])


def _of_table(file: DataFile) -> Preview:
    grid, typed = file.table()
    shown = list(zip(grid.names[:_COLUMNS], typed, strict=False))
    rows = (
        {shorten(name, _NAME_CHARS): _outline(column.values[index], 2) for name, column in shown}
        for index in range(min(_ROWS, len(grid.places)))
    )
    columns = tuple(Column(_line(name, _NAME_CHARS), column.type) for name, column in shown)
    return Preview("table", columns, len(grid.places), tuple(_json_line(row, _LINE_CHARS) for row in rows))


def _of_document(document: Any) -> Preview:
    count = len(document) if isinstance(document, (list, dict)) else 1
    return Preview("json", (), count, (_json_line(_outline(document, _DEPTH), _LINE_CHARS * _ROWS),))


def _outline(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return shorten(value, _CELL_CHARS)
    if not isinstance(value, (list, dict)) or not value:
        return value
    if depth == 0:
        return "…"
    if isinstance(value, list):
        return [_outline(item, depth - 1) for item in value[:2]] + ["…"] * (len(value) > 2)
    kept = {
        shorten(key, _NAME_CHARS): _outline(item, depth - 1) for key, item in islice(value.items(), _KEYS)
    }
    return kept | ({"…": "…"} if len(value) > _KEYS else {})


def _json_line(value: Any, limit: int) -> str:
    return _line(json.dumps(value, ensure_ascii=False), limit)


def _line(text: str, limit: int) -> str:
    return shorten(printable(text[: limit + 1]), limit)

"""A short look at a file: the first table of its profile, or its first lines."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from functionz.core.errors import InputError
from functionz.core.text import printable, shorten
from functionz.files.options import PathLike
from functionz.files.profiles import profile
from functionz.files.sources import name_of

_COLUMNS, _NAME_CHARS, _LINE_CHARS = 40, 80, 400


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
    """Describe a file. A column that could mean two things is shown as the text that it holds."""
    seen = profile(path, **options)
    if seen.shape == "files" or (seen.shape == "table" and not seen.tables):
        raise InputError(f"{name_of(path)} holds no table, JSON or text.")
    if seen.shape != "table":
        return Preview(seen.shape, (), seen.length, seen.sample)
    table = seen.tables[0]
    columns = tuple(Column(_line(own.name, _NAME_CHARS), own.type) for own in table.columns[:_COLUMNS])
    rows = (dict(zip((name for name, _ in columns), row, strict=False)) for row in table.first_rows)
    sample = tuple(_line(json.dumps(row, ensure_ascii=False), _LINE_CHARS) for row in rows)
    return Preview("table", columns, table.rows, sample)


def _line(text: str, limit: int) -> str:
    return shorten(printable(text[: limit + 1]), limit)

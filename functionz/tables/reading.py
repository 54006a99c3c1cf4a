"""Reading a file as a table, as JSON or as text."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from functionz import limits
from functionz.errors import InputError
from functionz.tables.columns import Typed, type_columns
from functionz.tables.documents import json_grid, parse_json
from functionz.tables.layout import delimited_grid
from functionz.tables.options import PathLike, TableOptions, split_options
from functionz.tables.rows import Grid, Row, same_spelling
from functionz.text import decode, read_bytes

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")

_OPENING_FENCE = re.compile(r"\s*+```\w*+ *+(?=\n)")
_JSON_START = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[\[{\]])')
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: PathLike, **options: Any) -> list[dict[str, Any]]:
    """The rows of a CSV, TSV, JSON or JSON Lines file, each a `Row` of typed values.

    Numbers are numbers, dates are ISO text and an empty cell is `None`. Where the file could mean two
    things, an `InputError` names the line, the value and which of the `TableOptions` settles it.
    """
    file = DataFile.open(path, **options)
    grid, columns = file.table()
    rows = zip(*(column.values for column in columns), strict=True)
    return [Row(zip(grid.names, values, strict=True)) for values in rows]


def read_json(path: PathLike) -> Any:
    """A JSON file's value. Comments and trailing commas are allowed, and JSON Lines give a list."""
    return DataFile.open(path).document()


def read_text(path: PathLike) -> str:
    """A text file in whatever encoding it was saved, with `\\n` line ends."""
    return DataFile.open(path).text


@dataclass(frozen=True)
class DataFile:
    """A decoded file, and what the user said about it."""

    path: PurePath
    text: str
    options: TableOptions

    @classmethod
    def open(cls, path: PathLike, /, **given: Any) -> DataFile:
        name, options = split_options(path)
        options = options.having(**given)
        data = read_bytes(name, limits.DATA_FILE_BYTES)
        if data.startswith(_WORKBOOK_MARKS):
            raise InputError(f"{name} is a workbook or an archive, not text.", hint="Save the sheet as CSV.")
        return cls(PurePath(name), decode(data, name), options)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def content(self) -> str:
        """The text without the code fence that a copy from a chat brings. Lines keep their numbers."""
        if fence := _OPENING_FENCE.match(self.text):
            return "\n" * fence[0].count("\n") + self.text[fence.end() :].rstrip().removesuffix("```")
        return self.text

    @property
    def is_json(self) -> bool:
        return self.suffix in JSON_SUFFIXES or _JSON_START.match(self.content) is not None

    def document(self) -> Any:
        document = parse_json(self.content, self.path.name)
        one_line = self.suffix in JSON_SUFFIXES[1:] and isinstance(document, dict)
        return [document] if one_line else document

    def table(self) -> tuple[Grid, list[Typed]]:
        if self.is_json:
            grid = json_grid(self.document(), self.path.name, self.options)
        else:
            grid = delimited_grid(same_spelling(self.content), self.path.name, self.options)
        return grid, type_columns(grid, self.options)

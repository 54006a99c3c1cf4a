"""A request's files as the tables of a query, and what a small model is shown of them."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PurePath
from typing import Any

from sqlglot.dialects import DuckDB

from functionz.builder.request.attachments import Attachment
from functionz.core.text import printable, shorten
from functionz.files.facts import ColumnProfile, TableProfile
from functionz.registry.search.words import words

_TABLES_CHARS = 3000  # a CPU reads some 50 characters a second for each core
_ROWS, _LABELS = 2, 6
_CELL_CHARS, _VALUE_CHARS = 24, 40


@dataclass(frozen=True)
class NamedTable:
    name: str
    """What the query calls it."""
    parameter: str
    """What the function calls its file."""
    file: Attachment
    table: TableProfile


def sources_of(files: Sequence[Attachment]) -> list[NamedTable]:
    found: list[NamedTable] = []
    for file in files:
        assert file.profile is not None
        stem = re.sub(r"\d", "", PurePath(file.name).stem)  # next month's file has other digits
        taken = {source.parameter for source in found}
        parameter = identifier(f"{stem} path", taken, "path") if len(files) > 1 else "path"
        tables = [table for table in file.profile.tables if table.columns]
        for table in tables:
            alone = len(tables) == 1
            wish = "t" if alone and len(files) == 1 else stem if alone else table.sheet or stem
            name = identifier(wish, {"given", *(item.name for item in found)}, "t")
            found.append(NamedTable(name, parameter, file, table))
    return found


def identifier(wish: str, taken: Collection[str], otherwise: str) -> str:
    """A name in both Python and SQL for `wish`, numbered if need be."""
    latin = unicodedata.normalize("NFKD", wish).encode("ascii", "ignore").decode().lower()
    base = "_".join(re.findall(r"[a-z\d]+", latin))[:50].strip("_")
    if not base.isidentifier() or keyword.iskeyword(base) or base in DuckDB.Generator.RESERVED_KEYWORDS:
        base = f"{otherwise}_{base}".rstrip("_")
    return next(name for n in count(1) if (name := base if n == 1 else f"{base}_{n}") not in taken)


def described(sources: Sequence[NamedTable], request: str) -> str:
    """Each table's columns and first rows, then the values that a condition may need."""
    asked, room = set(words(request)), _TABLES_CHARS // max(1, len(sources))
    return "\n".join(line for source in sources for line in _lines(source, asked, room))


def nearest(column: ColumnProfile, asked: set[str]) -> list[Any]:
    """The column's known values, those that share the most words with `asked` first."""
    values = [value for value, _ in column.values]
    return sorted(values, key=lambda value: -len(asked.intersection(words(str(value)))))


def quoted(name: str) -> str:
    return '"' + " ".join(printable(name).split()).replace('"', '""') + '"'


def spelled(value: Any) -> str:
    return "'" + _one_line(value, _VALUE_CHARS).replace("'", "''") + "'"


def is_known(column: ColumnProfile) -> bool:
    """Whether the profile has every value, and each in full."""
    return 0 < column.distinct == sum(not str(value).endswith("…") for value, _ in column.values)


def _lines(source: NamedTable, asked: set[str], room: int) -> Iterator[str]:
    """A sample beside its column's name would be made into a condition, so samples are shown as rows."""
    columns, rows = source.table.columns, source.table.first_rows[:_ROWS]
    heads = [
        f"{quoted(item.name)} {item.type}" + (f" in {item.unit}" if item.unit else "") for item in columns
    ]
    cells = [[_one_line("" if cell is None else cell, _CELL_CHARS) for cell in row] for row in rows]
    held = [_held(column, asked) for column in columns]
    shown = []
    for at in sorted(range(len(columns)), key=lambda at: asked.isdisjoint(words(f"{heads[at]} {held[at]}"))):
        room -= len(heads[at]) + len(held[at]) + sum(len(row[at]) + 3 for row in cells) + 3
        shown += [at] if room >= 0 else []  # what the request names is the last to be left out
    shown.sort()
    yield f"Table {source.name} ({', '.join(heads[at] for at in shown)})"
    yield from (" | ".join(row[at] for at in shown) for row in cells)
    yield from ["..."] if source.table.rows > len(cells) else []
    yield from (held[at] for at in shown if held[at])


def _held(column: ColumnProfile, asked: set[str]) -> str:
    """All of a few labels, or else the values that the request names."""
    values = nearest(column, asked) if column.type == "text" else []
    if not 1 < column.distinct <= _LABELS or len("".join(map(str, values))) > 2 * _VALUE_CHARS:
        own = {value: set(words(str(value))) for value in values}
        if column.distinct > len(values):  # asked for Fjord Labs and shown Fjord Group, it would take that
            values = [value for value in values if own[value] <= asked]
        values = [value for value in values if own[value] & asked][:3]
    more = ", ..." if len(values) < column.distinct else ""
    return f"{quoted(column.name)} holds {', '.join(map(spelled, values))}{more}" if values else ""


def _one_line(value: Any, limit: int) -> str:
    return shorten(" ".join(printable(str(value)).split()), limit)

"""A request's files as the tables of a query, and what a small model is shown of them."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Collection, Sequence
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
_LABELS = 6
_VALUE_CHARS = 40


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
    """Each column with its type and a few values. Where that is too long, what the request names stays."""
    asked, room = set(words(request)), _TABLES_CHARS
    lines = {
        (source.name, column.name): _line(column, asked)
        for source in sources
        for column in source.table.columns
    }
    shown = set()
    for place in sorted(lines, key=lambda place: asked.isdisjoint(words(lines[place]))):
        if (room := room - len(lines[place])) >= 0:
            shown.add(place)
    return "\n".join(
        line
        for source in sources
        for line in (
            f"Table {source.name}:",
            *(text for place, text in lines.items() if place[0] == source.name and place in shown),
        )
    )


def nearest(column: ColumnProfile, asked: set[str]) -> list[Any]:
    """The column's known values, those that share the most words with `asked` first."""
    values = [value for value, _ in column.values]
    return sorted(values, key=lambda value: -len(asked.intersection(words(str(value)))))


def quoted(name: str) -> str:
    return '"' + " ".join(printable(name).split()).replace('"', '""') + '"'


def spelled(value: Any) -> str:
    if isinstance(value, (int, float)):
        return f"{value:.10g}" if isinstance(value, float) else str(value)
    return "'" + shorten(" ".join(printable(str(value)).split()), _VALUE_CHARS).replace("'", "''") + "'"


def is_known(column: ColumnProfile) -> bool:
    """Whether the profile has every value, and each in full."""
    return 0 < column.distinct == sum(not str(value).endswith("…") for value, _ in column.values)


def _line(column: ColumnProfile, asked: set[str]) -> str:
    head = f"{quoted(column.name)} {column.type}" + (f" in {column.unit}" if column.unit else "")
    values = _examples(column, asked)
    more = ", ..." if column.type == "text" and len(values) < column.distinct else ""
    return f"{head}: {', '.join(map(spelled, values))}{more}" if values else head


def _examples(column: ColumnProfile, asked: set[str]) -> list[Any]:
    if column.type != "text":
        return [value for value, _ in column.values[:1]]
    values = nearest(column, asked)
    if column.distinct <= _LABELS and len("".join(map(str, values))) <= 2 * _VALUE_CHARS:
        return values
    own = {value: set(words(str(value))) for value in values}
    if column.distinct > len(values):  # asked for Fjord Labs and shown only Fjord Group, it would take that
        values = [value for value in values if own[value] <= asked or asked.isdisjoint(own[value])]
    named = [value for value in values if not asked.isdisjoint(own[value])]
    # It makes a condition of any sample, so a column that the request says nothing of gets none.
    return named[:3] or ([] if asked.isdisjoint(words(column.name)) else values[:1])

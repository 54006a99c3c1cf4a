"""The files behind a location, and the cells of the table in each."""

from __future__ import annotations

import datetime as dt
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from functionz import limits
from functionz.errors import InputError
from functionz.tables import formats, remarks
from functionz.tables.delimited import Line, is_delimited, split
from functionz.tables.documents import NotATable, json_grid, parse_json
from functionz.tables.layout import lay_out
from functionz.tables.options import PathLike, TableOptions, split_options
from functionz.tables.rows import Grid, distinct_names, fold, same_spelling, tidy
from functionz.text import shorten

Location = PathLike | Sequence[PathLike]
"""A file, a folder, a glob or an archive, with any `::option=value` after it. Or a list of those."""

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")

_OPENING_FENCE = re.compile(r"\s*+```\w*+ *+(?=\n)")
_JSON_START = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[\[{\]])')
_HEAD_LINES, _LINE_CHARS = 60, 2**20


@dataclass(frozen=True)
class Source:
    """One plain file, and what was said about it."""

    member: formats.Member
    options: TableOptions

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def size(self) -> int:
        return self.member.path.stat().st_size

    def text(self) -> str:
        return formats.document_text(self.member, self.options.encoding)

    def utf8(self) -> Path:
        return formats.as_utf8(self.member, self.options.encoding)

    def head(self, length: int = 0) -> str:
        """Whole lines from the start of a text: that many characters, and enough more to find a header in."""
        if not self.options.encoding:
            # To know the encoding for sure takes a pass over the whole file.
            with suppress(UnicodeDecodeError):
                if "\x00" not in (head := _head(self.member.path, length)):
                    return head
        return _head(self.utf8(), length)

    @cached_property
    def is_json(self) -> bool:
        return self.member.kind == "text" and (
            self.suffix in JSON_SUFFIXES or _JSON_START.match(_unfenced(self.head())) is not None
        )

    @property
    def is_delimited(self) -> bool:
        """Whether it is CSV or the like by its name or its look, and not only because code reads it so."""
        return (
            self.member.kind == "text"
            and not self.is_json
            and (self.suffix in TABLE_SUFFIXES or is_delimited(_unfenced(self.head())))
        )

    @property
    def holds_data(self) -> bool:
        is_typed = self.member.kind in ("workbook", "sqlite", "parquet")
        return is_typed or (self.size > 0 and (self.is_json or self.is_delimited))

    def document(self) -> Any:
        document = parse_json(_unfenced(self.text()), self.name)
        one_line = self.suffix in JSON_SUFFIXES[1:] and isinstance(document, dict)
        return [document] if one_line else document

    def on_sheet(self, sheet: str | None) -> Source:
        return replace(self, options=replace(self.options, sheet=sheet))

    def grid(self) -> Grid:
        """Its table, read whole."""
        if self.member.kind in formats.SHEETED:
            return self._sheet_grid()
        if self.member.kind == "parquet":
            from functionz.tables.parquet import parquet_grid

            return parquet_grid(self)
        if self.is_json:
            return json_grid(self.document(), self.name, self.options)
        lines, dialect = split(same_spelling(_unfenced(self.text())), self.name, self.options.delimiter)
        return lay_out(lines, self.name, self.options, dialect.delimiter)

    def sample(self, length: int) -> Grid:
        """Its table as far as the first lines show it, where the format can be read in part."""
        if self.member.kind != "text" or self.is_json:
            return self.grid()
        head = same_spelling(_unfenced(self.head(length)))
        lines, dialect = split(head, self.name, self.options.delimiter, cut=True)
        return lay_out(lines, self.name, self.options, dialect.delimiter)

    def _sheet_grid(self) -> Grid:
        sheets, wanted = formats.sheet_names(self.member), self.options.sheet
        for sheet in sheets if wanted is None else [choose_sheet(self.name, sheets, wanted)]:
            if lines := list(_sheet_lines(formats.sheet_cells(self.member, sheet))):
                break
        else:
            where = self.name if wanted is None else f"{self.name}, sheet {wanted!r},"
            is_document = self.member.kind in ("pdf", "docx")
            raise NotATable(f"{where} holds no table.", hint="Read it with read_text." * is_document)
        name = f"{self.name}, sheet {sheet!r}" if len(sheets) > 1 else self.name
        is_database = self.member.kind == "sqlite"
        grid = _database_grid(name, lines) if is_database else lay_out(lines, name, self.options)
        if wanted is None and (others := [other for other in sheets if other != sheet]):
            note = f"{self.name}: read the sheet {sheet!r}. It also has {_listed(others)}."
            grid = replace(grid, notes=[note, *grid.notes])
        if self.member.kind in ("pdf", "docx"):
            return replace(grid, points_expected=False)
        return replace(grid, knows_numbers=has_numbers(grid))


def sources_of(location: Location, /, **keywords: Any) -> list[Source]:
    """Every file behind a location. An option on its path beats the same one among the `keywords`."""
    locations = location if isinstance(location, (list, tuple)) else [location]
    if not locations:
        raise InputError("The list of files is empty.")
    found = []
    for path, options in map(split_options, locations):  # type: ignore[arg-type]
        found += [Source(member, options.over(**keywords)) for member in formats.members(path)]
    limits.check(name_of(location), sum(source.size for source in found), limits.TABLE_FILE_BYTES, "bytes")
    return found


def table_sources(location: Location, /, **keywords: Any) -> list[Source]:
    return with_tables(sources_of(location, **keywords), name_of(location))


def with_tables(found: Sequence[Source], name: str) -> list[Source]:
    """Those that hold the table. Among several files, a README is passed over, and `sheet` may name one."""
    audience, sheet = remarks.current.get(), found[0].options.sheet
    kept = list(found) if len(found) == 1 else [source for source in found if source.holds_data]
    # Most documents that lie beside data only describe it.
    kept = kept or [source for source in found if source.member.kind in ("pdf", "docx")]
    if not kept:
        raise NotATable(f"{name} holds no tables: it has {_listed([source.name for source in found])}.")
    has_sheets = any(source.member.kind in formats.SHEETED for source in kept)
    if sheet is not None and len(kept) > 1:
        for source in kept:
            path = PurePosixPath(source.name)
            if fold(sheet) in map(fold, [path, path.name] + [path.stem] * (not has_sheets)):
                return [source.on_sheet(None)]
    if sheet not in (None, 0, "0") and not has_sheets:
        if len(kept) > 1:
            raise InputError(
                f"{name} has no file {sheet!r}.", hint=f"It has {_listed([s.name for s in kept])}."
            )
        audience.hear("note", f"{name} has no sheet {sheet!r}, so its one table is read.")
    if len(kept) < len(found):
        others = dict.fromkeys(source.name for source in found).keys() - {source.name for source in kept}
        audience.hear("note", f"{name}: left out {_listed(sorted(others))}.")
    return kept


def name_of(location: Location) -> str:
    if isinstance(location, (str, os.PathLike)):
        return Path(split_options(location)[0]).name
    return "The list of files"


def choose_sheet(source: str, sheets: Sequence[str], wanted: str | int) -> str:
    """The sheet of that name, whatever its case and padding, or else of that index."""
    alike = [sheet for sheet in sheets if isinstance(wanted, str) and fold(sheet) == fold(wanted)]
    if alike:
        return str(wanted) if wanted in alike else alike[0]
    with suppress(ValueError, IndexError):
        return sheets[int(wanted)]
    raise InputError(f"{source} has no sheet {wanted!r}.", hint=f"It has {_listed(sheets) or 'none'}.")


def has_numbers(grid: Grid) -> bool:
    return any(type(cell) in (int, float) for column in grid.columns for cell in column)


def as_cell(value: Any) -> Any:
    """A value that a file holds with its type, as the rules take it: a number, a boolean or text."""
    if type(value) is str:
        return tidy(value)
    if value is None or (type(value) is float and math.isnan(value)):
        return ""
    if isinstance(value, (dt.date, dt.time)):
        return value.isoformat()
    return value


def _sheet_lines(rows: Sequence[Sequence[Any]]) -> Iterator[Line]:
    margin = min(
        (next(at for at, v in enumerate(row) if v is not None) for row in rows if set(row) - {None}),
        default=0,
    )
    after_gap = False
    for number, row in enumerate(rows, 1):
        values = list(map(as_cell, row[margin:]))
        if filled := any(cells := list(map(str, values))):
            yield Line(number, cells, after_gap, values=values)
        after_gap = not filled


def _database_grid(name: str, lines: Sequence[Line]) -> Grid:
    """A database has no titles or totals to look for."""
    header, *body = lines
    columns = list(zip(*(line.values or () for line in body), strict=True)) or [()] * len(header.cells)
    return Grid(name, distinct_names(header.cells), columns, lambda row: f"{name}, row {row + 1}")


def _head(path: Path, length: int) -> str:
    with path.open(encoding="utf-8-sig") as file:
        return file.read(length) + "".join(file.readline(_LINE_CHARS) for _ in range(_HEAD_LINES))


def _unfenced(text: str) -> str:
    """The text without the code fence that a copy from a chat brings. Lines keep their numbers."""
    if fence := _OPENING_FENCE.match(text):
        return "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    return text


def _listed(names: Sequence[str]) -> str:
    return shorten(", ".join(map(repr, names)), 400)

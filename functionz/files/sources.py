"""The files behind a location, and the cells of the table in each."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.files import formats, remarks
from functionz.files.delimited import is_delimited, split
from functionz.files.documents import NotATable, json_grid, parse_json
from functionz.files.formats.plain import glimpsed
from functionz.files.layout import lay_out
from functionz.files.options import PathLike, TableOptions, split_options
from functionz.files.rows import Grid, fold, listed, same_spelling
from functionz.files.typed_cells import sheet_grid

Location = PathLike | Sequence[PathLike]
"""A file, a folder, a glob or an archive, with any `::option=value` after it. Or a list of those."""

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")

_OPENING_FENCE = re.compile(r"\s*+```\w*+ *+(?=\n)")
_JSON_START = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[\[{\]])')
_HEAD_LINES, _HEAD_ROWS, _LINE_CHARS = 60, 500, 2**20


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

    def in_utf8(self) -> Source:
        """The same text, in a file that DuckDB can read."""
        path = formats.as_utf8(self.member, self.options.encoding)
        return Source(replace(self.member, path=path), replace(self.options, encoding="utf-8"))

    def head(self, length: int = 0) -> str:
        """Whole lines from the start of a text: that many characters, and enough more to find a header in."""
        with glimpsed(self.member, self.options.encoding) as file:
            text = file.read(length) + "".join(file.readline(_LINE_CHARS) for _ in range(_HEAD_LINES))
        return _unfenced(text.replace("\r\n", "\n").replace("\r", "\n"))

    @cached_property
    def is_json(self) -> bool:
        return self.member.kind == "text" and (
            self.suffix in JSON_SUFFIXES or _JSON_START.match(self.head()) is not None
        )

    @property
    def is_delimited(self) -> bool:
        """Whether it is CSV or the like by its name or its look, and not only because code reads it so."""
        return (
            self.member.kind == "text"
            and not self.is_json
            and (self.suffix in TABLE_SUFFIXES or is_delimited(self.head()))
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
            return sheet_grid(self.member, self.options)
        if self.member.kind == "parquet":
            from functionz.files.parquet_cells import parquet_grid

            return parquet_grid(self.member)
        return self._json_grid if self.is_json else self._delimited_grid(_unfenced(self.text()))

    def sample(self, length: int) -> Grid:
        """Its table as far as the first rows show it."""
        if self.member.kind in formats.SHEETED:
            return sheet_grid(self.member, self.options, most_rows=_HEAD_ROWS)
        if self.member.kind != "text" or self.is_json:
            return self.grid()
        return self._delimited_grid(self.head(length), cut=True)

    @cached_property
    def _json_grid(self) -> Grid:
        return json_grid(self.document(), self.name, self.options)

    def _delimited_grid(self, text: str, cut: bool = False) -> Grid:
        lines, dialect = split(same_spelling(text), self.name, self.options.delimiter, cut)
        return lay_out(lines, self.name, self.options, dialect.delimiter)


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
        raise NotATable(f"{name} holds no tables: it has {listed([source.name for source in found])}.")
    has_sheets = any(source.member.kind in formats.SHEETED for source in kept)
    if sheet is not None and len(kept) > 1:
        for source in kept:
            path = PurePosixPath(source.name)
            if fold(sheet) in map(fold, [path, path.name] + [path.stem] * (not has_sheets)):
                return [source.on_sheet(None)]
            if str(sheet).startswith(f"{path}/"):
                return [source.on_sheet(str(sheet).removeprefix(f"{path}/"))]
    if sheet not in (None, 0, "0") and not has_sheets:
        if len(kept) > 1:
            raise InputError(
                f"{name} has no file {sheet!r}.", hint=f"It has {listed([s.name for s in kept])}."
            )
        audience.hear("note", f"{name} has no sheet {sheet!r}, so its one table is read.")
    if len(kept) < len(found):
        others = dict.fromkeys(source.name for source in found).keys() - {source.name for source in kept}
        audience.hear("note", f"{name}: left out {listed(sorted(others))}.")
    return kept


def name_of(location: Location) -> str:
    if isinstance(location, (str, os.PathLike)):
        return Path(os.path.abspath(split_options(location)[0])).name  # noqa: PTH100 - a link keeps its name
    return "The list of files"


def _unfenced(text: str) -> str:
    """The text without the code fence that a copy from a chat brings. Lines keep their numbers."""
    if fence := _OPENING_FENCE.match(text):
        return "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    return text

"""One grid of cells among an input's files and sheets, read a row at a time where its format allows."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import PurePosixPath
from typing import Any

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.text import shorten
from functionz.files import formats, remarks
from functionz.files.delimited import find_delimiter
from functionz.files.formats import database, plain
from functionz.files.formats.member import reading
from functionz.files.options import TableOptions
from functionz.files.rows import fold
from functionz.files.typed_cells import choose_sheet

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*\r?\n', re.IGNORECASE)
_SAMPLE_CHARS, _BATCH_ROWS = 200_000, 20_000


@dataclass(frozen=True)
class Sheet:
    member: formats.Member
    name: str
    """Empty where the file is one grid, as CSV and Parquet are."""
    options: TableOptions

    @classmethod
    def find(cls, found: Sequence[formats.Member], sheet: str | int | None, options: TableOptions) -> Sheet:
        """`sheet` is a name, or a place counted from 0. Without one, it is the first that is not empty."""
        member, sheet = member_of(found, sheet)
        if member.kind not in formats.SHEETED:
            if sheet not in (None, 0, "0", member.name):
                note = f"{member.name} has no sheet {sheet!r}, so its one table is read."
                remarks.current.get().hear("note", note)
            return cls(member, "", options)
        if not (names := formats.sheet_names(member)):
            hint = "Read it with read_text." if member.kind in ("pdf", "docx") else ""
            raise InputError(f"{member.name} holds no table.", hint=hint)
        if sheet is not None:
            return cls(member, choose_sheet(member.name, names, sheet), options)
        sheets = [cls(member, name, options) for name in names]
        return next((one for one in sheets if len(sheets) == 1 or any(one.rows())), sheets[0])

    @property
    def title(self) -> str:
        return f"{self.member.name}, sheet {self.name!r}" if self.name else self.member.name

    @cached_property
    def delimiter(self) -> str | None:
        if self.member.kind != "text":
            return None
        with plain.glimpsed(self.member, self.options.encoding) as file:
            head = file.read(_SAMPLE_CHARS)
        declared = _DECLARED.match(head)
        found = declared[1] if declared else find_delimiter(re.sub(r"\r\n?", "\n", head))
        return self.options.delimiter or found or ","

    def rows(self, is_glimpse: bool = False) -> Iterator[list[Any]]:
        """From A1, untyped and perhaps ragged. A glimpse reads no more of a text than it gives."""
        with reading(self.member.name):
            match self.member.kind:
                case "text":
                    yield from self._delimited(is_glimpse)
                case "sqlite":
                    yield from database.rows(self.member, self.name)
                case "parquet":
                    yield from self._parquet()
                case "other":
                    raise InputError(f"{self.member.name} holds no cells.", hint="Save it as CSV or xlsx.")
                case _:
                    yield from formats.sheet_cells(self.member, self.name)

    def _delimited(self, is_glimpse: bool) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_FILE_BYTES))
        with (plain.glimpsed if is_glimpse else plain.opened)(self.member, self.options.encoding) as file:
            if not _DECLARED.match(file.readline(100)):
                file.seek(0)
            yield from csv.reader(file, delimiter=self.delimiter or ",", skipinitialspace=True)

    def _parquet(self) -> Iterator[list[Any]]:
        from functionz.files.database import connect
        from functionz.files.parquet_cells import rows_of, schema_of
        from functionz.files.typed_cells import as_json

        with connect([self.member.path]) as engine:
            file = rows_of(engine, self.member)
            yield [name for name, _ in schema_of(engine, self.member)]
            for start in count(0, _BATCH_ROWS):
                if not (batch := engine.rows(f"from {file} limit {_BATCH_ROWS} offset {start}")):
                    return
                yield from map(as_json, batch)


def member_of(
    found: Sequence[formats.Member], sheet: str | int | None
) -> tuple[formats.Member, str | int | None]:
    """The file that `sheet` names among several, as "may.xlsx" or "may.xlsx/Sales", and the rest of it."""
    if len(found) == 1:
        return found[0], sheet
    for member in found:
        if str(sheet).startswith(f"{member.name}/"):
            return member, str(sheet).removeprefix(f"{member.name}/")
    for spelled in (str, fold, _stem):
        for member in found:
            if sheet is not None and spelled(member.name) in (sheet, fold(sheet)):
                return member, None
    problem = f"There are {len(found):,} files." if sheet is None else f"There is no file {sheet!r}."
    names = shorten(", ".join(repr(member.name) for member in found), 400)
    raise InputError(problem, hint=f"Name one as the sheet: {names}.")


def _stem(name: str) -> str:
    return fold(PurePosixPath(name).stem)

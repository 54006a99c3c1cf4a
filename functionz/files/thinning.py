"""A smaller input of the same make, on which two functions can be compared."""

from __future__ import annotations

import glob
import gzip
import json
import os
import shutil
import zipfile
from collections.abc import Callable, Sequence
from contextlib import closing
from copy import copy
from functools import cache, partial
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath
from random import Random
from typing import Any

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.files import formats
from functionz.files.delimited import Line, is_delimited, split
from functionz.files.documents import parse_json
from functionz.files.formats import Member, archives, database, finding, plain, workbook
from functionz.files.formats.kinds import kind_of
from functionz.files.formats.member import reading, scratch_file
from functionz.files.formats.surveys import has_part
from functionz.files.layout import Top, footer_start
from functionz.files.options import PathLike, TableOptions, split_options
from functionz.files.sources import TABLE_SUFFIXES
from functionz.files.totals import could_be_unlabelled_total, label_of

_ROWS, _FILES = 300, 10
# A large file's part is drawn from its beginning.
_REACH_ROWS, _REACH_CHARS = 5000, 2**22
_LINES = ("", ".txt", ".log", ".md", ".jsonl", ".ndjson")


def thinned(location: PathLike, seed: int, folder: PathLike) -> str | None:
    """A location in `folder` with the same name, options and format, but a random part of the rows.

    Titles, headers and sheets stay. Totals go, since they would no longer add up, and a formula becomes
    its value. None where the format cannot be written.
    """
    path, options = split_options(location)
    formats.members(path)  # refuses what is past the limits
    thinner, given = _Thinner(Random(seed), options), Path(path)
    base = finding.glob_base(given) if finding.is_glob(given) else given
    root = Path(folder, Path(os.path.abspath(base)).name)  # noqa: PTH100 - a link keeps its own name
    if root.exists():
        raise InputError(f"{root} exists already.", hint="Give an empty folder.")
    root.parent.mkdir(parents=True, exist_ok=True)
    with reading(given.name):
        if base.is_dir():
            is_written = thinner.files(finding.files(given), root)
        else:
            is_written = thinner.file(given.name, given, root)
    return f"{root / given.relative_to(base)}{os.fspath(location).removeprefix(path)}" if is_written else None


class _Thinner:
    """Each method that has a `target` writes it, and says whether it could."""

    def __init__(self, dice: Random, options: TableOptions) -> None:
        self._dice, self._options = dice, options

    def part(self, count: int, most: int = _ROWS) -> list[int]:
        """Some of `count` places in their order: never none, and all only of one."""
        size = min(max(count * self._dice.randint(50, 80) // 100, 1), most, count)
        return sorted(self._dice.sample(range(count), size))

    def files(self, files: Sequence[tuple[str, Path]], target: Path) -> bool:
        """A few files may each have a role, so they all stay, unless none can be thinned."""
        kept = files if len(files) <= _FILES else [files[at] for at in self.part(len(files), _FILES)]
        for name, _ in kept:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
        whole = [(name, path) for name, path in kept if not self.file(name, path, target / name)]
        if len(whole) == len(files):
            if len(files) < 2:
                return False
            whole = [whole[at] for at in self.part(len(whole))]
        for name, path in whole:
            shutil.copyfile(path, target / name)
        return True

    def file(self, name: str, path: Path, target: Path) -> bool:
        match kind := kind_of(path, name):
            case "gzip":
                inner = archives.gunzipped(path, archives.Unpacked(name))
                if is_written := self.file(name.removesuffix(".gz"), inner, part := scratch_file()):
                    target.write_bytes(gzip.compress(part.read_bytes()))
                return is_written
            case "zip":
                entries = list(archives.unzipped(path, name, archives.Unpacked(name)))
                return self.files(entries, part := scratch_file()) and _zip(part, target)
            case "text":
                return self._text(Member(name, path, kind), target)
            case "workbook" if has_part(path, "xl/workbook.xml"):
                return self._workbook(Member(name, path, kind), target)
            case "sqlite":
                return self._database(Member(name, path, kind), target)
            case "parquet":
                return self._parquet(path, target)
        return False

    def _kept(self, lines: Sequence[Line], source: str) -> list[range]:
        """The lines to keep: those around the data and a part of it, each with the gap above it."""
        if not lines:
            return []
        try:
            top = Top.of(lines, source, self._options)
        except InputError:  # ::header= was meant for another sheet
            top = Top.of(lines, source, TableOptions())
        end = top.body + footer_start(lines[top.body :], top.width)
        last = end - (end > top.body + 2 and could_be_unlabelled_total(lines[end - 1]))
        data = [at for at in range(top.body, last) if not label_of(lines[at])]
        kept = [*range(top.body), *(data[at] for at in self.part(len(data))), *range(end, len(lines))]
        starts = [1, *(line.number - (line.record - above.record - 1) for above, line in pairwise(lines))]
        return [range(starts[at], starts[at + 1] if at + 1 < len(lines) else _REACH_CHARS) for at in kept]

    def _text(self, member: Member, target: Path) -> bool:
        encoding = self._options.encoding or plain.first_encoding(member)
        with member.path.open(encoding=encoding, newline="") as file:
            mark = "\ufeff" * (file.read(1) == "\ufeff")
            file.seek(0)
            file.read(len(mark))
            lines, is_cut = file.readlines(_REACH_CHARS), bool(file.read(1))
        text, suffix = (
            "".join(line.rstrip("\r\n") + "\n" for line in lines),
            PurePosixPath(member.name).suffix.lower(),
        )
        if suffix == ".json":
            if (content := self._json(member)) is None:
                return False
        elif (
            suffix in TABLE_SUFFIXES
            or self._options.delimiter
            or (not text.startswith(("{", "[", "<")) and is_delimited(text[: 2**16]))
        ):
            rows, _ = split(text, member.name, self._options.delimiter, is_cut)
            spans = self._kept(rows, member.name)
            end = rows[-1].number if is_cut else len(lines) + 1  # the last row may be a part of one
            content = "".join(
                line for span in spans for line in lines[span.start - 1 : min(span.stop, end) - 1]
            )
        elif suffix in _LINES:
            content = "".join(lines[at] for at in self.part(len(lines)))
        else:
            return False
        target.write_bytes((mark + content).encode(encoding, "backslashreplace"))
        return True

    def _json(self, member: Member) -> str | None:
        if member.path.stat().st_size > limits.TEXT_FILE_BYTES:
            return None
        document = parse_json(formats.document_text(member, self._options.encoding), member.name)
        part = _part_of(
            document, cache(self.part)
        )  # lists of one length may be columns, so they lose the same rows
        return None if part == document else json.dumps(part, ensure_ascii=False, indent=1)

    def _workbook(self, member: Member, target: Path) -> bool:
        import openpyxl

        book = openpyxl.Workbook()
        book.remove(book.worksheets[0])
        with workbook.with_openpyxl(member, data_only=True) as source:
            for name in formats.sheet_names(member):
                merged, sheet = workbook.merged_ranges(member, name), book.create_sheet(name)
                source[name].reset_dimensions()
                rows = list(islice(source[name].iter_rows(), _REACH_ROWS))
                lines = _lines(rows)
                end = lines[-1].number + 1 if lines else 0
                numbers = [
                    number
                    for span in self._kept(lines, name)
                    for number in range(span.start, min(span.stop, end))
                ]
                places = {number: place for place, number in enumerate(numbers, 1)}
                for number, place in places.items():
                    for cell in rows[number - 1]:
                        _copy(cell, partial(sheet.cell, place))
                for (top, left), (bottom, right) in merged:
                    if all(number + 1 in places for number in range(top, bottom + 1)):
                        sheet.merge_cells(None, places[top + 1], left + 1, places[bottom + 1], right + 1)
                sheet.sheet_state = source[name].sheet_state
            if source.active is not None and source.active.title in book.sheetnames:
                book.active = book.sheetnames.index(source.active.title)
        book.save(target)
        return True

    def _database(self, member: Member, target: Path) -> bool:
        import sqlite3

        with database.connected(member) as source, closing(sqlite3.connect(target)) as part:
            schema = source.execute(f"select type, name, sql {database.TABLES}").fetchall()
            if any(sql.upper().startswith("CREATE VIRTUAL") for _, _, sql in schema):
                return False
            for kind, name, sql in schema:
                part.execute(sql)
                if kind == "table":
                    stored = source.execute(
                        "select name from pragma_table_info(?)", [name]
                    )  # not the generated ones
                    names = [database.quoted(column) for (column,) in stored]
                    table, columns = database.quoted(name), ", ".join(names)
                    rows = source.execute(f"select {columns} from {table} limit {_REACH_ROWS}").fetchall()
                    insert = f"insert into {table} ({columns}) values ({', '.join('?' * len(names))})"
                    part.executemany(insert, (rows[at] for at in self.part(len(rows))))
            part.commit()
        return True

    def _parquet(self, path: Path, target: Path) -> bool:
        import duckdb

        with duckdb.connect() as connection:
            rows = connection.read_parquet(
                glob.escape(str(path)), file_row_number=True, hive_partitioning=False
            )
            kept = self.part(len(rows))
            part = rows.filter(f"file_row_number in ({', '.join(map(str, [-1, *kept]))})")
            part.select("* exclude (file_row_number)").write_parquet(str(target))
        return True


def _part_of(value: Any, part: Callable[[int], list[int]]) -> Any:
    """With its outermost lists thinned. A first row stays, since it may hold the names."""
    if isinstance(value, dict):
        return {key: _part_of(item, part) for key, item in value.items()}
    if not isinstance(value, list) or not value:
        return value
    first = isinstance(value[0], list)
    return value[:first] + [value[first + at] for at in part(len(value) - first)]


def _lines(rows: Sequence[Sequence[Any]]) -> list[Line]:
    width, lines = max(map(len, rows), default=0), list[Line]()
    for record, row in enumerate(rows):
        if any(cells := ["" if cell.value is None else str(cell.value).strip() for cell in row]):
            after_gap = record > (lines[-1].number if lines else 0)
            lines.append(Line(record + 1, cells + [""] * (width - len(cells)), after_gap, record))
    return lines


def _copy(cell: Any, at_column: Callable[[int], Any]) -> None:
    if cell.value is None:
        return
    new = at_column(cell.column)
    new.value, new.number_format = cell.value, cell.number_format
    new.data_type = cell.data_type  # or text that starts with = would become a formula
    new.font, new.fill = copy(cell.font), copy(cell.fill)


def _zip(folder: Path, target: Path) -> bool:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, path in finding.files(folder):
            archive.write(path, name)
    return True

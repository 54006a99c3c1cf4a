"""Looking at an input: a glance, which every repeat can afford, and a profile of all of it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from functionz.core.errors import InputError, TooLarge
from functionz.core.text import printable, shorten
from functionz.files import formats, remarks
from functionz.files.documents import NotATable, outline
from functionz.files.facts import FileProfile, Shape, TableProfile
from functionz.files.options import PathLike, TableOptions, split_options
from functionz.files.reading import open_table
from functionz.files.rows import fold
from functionz.files.sources import JSON_SUFFIXES, Source, name_of, sources_of, with_tables
from functionz.files.summaries import summarise

_SHEETS, _NAMES, _MEMBERS, _LINES, _DEPTH = 6, 50, 20, 5, 4
_LINE_CHARS, _OUTLINE_CHARS, _GLANCE_CHARS = 200, 1200, 8192
_FORMATS = {"workbook": "workbook", "parquet": "Parquet", "sqlite": "SQLite", "pdf": "PDF", "docx": "docx"}


def profile(location: PathLike, /, **options: Any) -> FileProfile:
    """What is in an input, from every row of it. Doubts are listed, not raised."""
    with _listening():
        first, *others = found = sources_of(location, **options)
        shape, size = shape_of(found), sum(source.size for source in found)
        groups = _tables(found, shape, name_of(location))
    seen = FileProfile(_format(location, found, shape), shape, size)
    tables, left = [], iter(groups.items())
    for sheet, sources in left:
        with _listening() as heard:
            try:
                table = summarise(open_table(sources, name_of(location)), sheet)
            except InputError as error:
                if len(groups) == 1 and first.member.kind not in formats.SHEETED:
                    raise
                table = TableProfile(sheet, 0, (), remarks=(error.explain(),), is_plain=False)
                if isinstance(error, NotATable):
                    continue
        tables.append(replace(table, remarks=tuple(dict.fromkeys([*heard, *table.remarks]))))
        if len(tables) == _SHEETS:
            break
    seen = replace(
        seen, tables=tuple(tables), more_sheets=tuple(str(name) for name, _ in islice(left, _NAMES))
    )
    with _listening() as heard:
        if others or seen.format in ("folder", "archive"):
            names = tuple(_line(source.name) for source in found[:_MEMBERS])
            seen = replace(seen, length=len(found), members=names)
        else:
            seen = replace(seen, **_contents(first, shape))
    said = [*heard, *(remark for table in tables for remark in table.remarks)]
    offers = [*(doubt.offer for table in tables for doubt in table.doubts), *map(remarks.offer_in, said)]
    return replace(seen, offers=tuple(dict.fromkeys(filter(None, offers))))


def glance(location: PathLike) -> tuple[Shape, list[str]]:
    """An input's shape, and the column names of all of its tables. Of a CSV it reads only the start."""
    with _listening():
        found = sources_of(location)
        shape, names = shape_of(found), list[str]()
        for sources in _tables(found, shape, name_of(location)).values():
            for source in sources:
                try:
                    names += _names(source)
                except InputError:
                    if source.member.kind not in formats.SHEETED and len(found) == 1:
                        raise
    return shape, list(dict.fromkeys(names))


def shape_of(found: Sequence[Source]) -> Shape:
    shapes = Counter(map(_shape, found))
    if len(shapes) == 1:
        return "files" if shapes["json"] > 1 else next(iter(shapes))
    return "table" if shapes["table"] * 2 >= len(found) else "files"


def _shape(source: Source) -> Shape:
    kind = source.member.kind
    if kind != "text":
        return "text" if kind in ("pdf", "docx") else "files" if kind == "other" else "table"
    if not source.is_json:
        said = replace(source.options, encoding=None, sheet=None) != TableOptions()
        return "table" if said or source.is_delimited else "text"
    try:
        source.grid()
    except NotATable:
        if source.options.key is not None:
            raise
        return "json"
    except InputError as error:
        if source.suffix in JSON_SUFFIXES or isinstance(error, TooLarge):
            raise
        return "text"
    return "table"


def _tables(found: Sequence[Source], shape: Shape, name: str) -> dict[str | None, list[Source]]:
    """The files of each table, by what to pass as `sheet` to get it."""
    if shape != "table" and not all(source.member.kind in ("pdf", "docx") for source in found):
        return {}
    sources = with_tables(found, name)
    first = sources[0]
    if first.options.sheet is not None:
        return {None: sources}
    if len(sources) > 1 and not _are_alike(sources):
        return {source.name: [source] for source in sources}
    sheets = formats.sheet_names(first.member)
    if len(sheets) > 1 and all(formats.sheet_names(source.member) == sheets for source in sources[1:]):
        return {sheet: [source.on_sheet(sheet) for source in sources] for sheet in sheets}
    return {None: sources}


def _are_alike(sources: Sequence[Source]) -> bool:
    """Whether they are parts of one table, as a folder of months is, and not orders beside customers."""
    try:
        first, *others = (set(map(fold, _names(source))) for source in sources[:_MEMBERS])
    except InputError:
        return False
    return all(len(first & other) * 2 > min(len(first), len(other)) for other in others)


def _names(source: Source) -> Sequence[str]:
    if source.member.kind == "parquet":
        return open_table([source], source.name).names
    return source.sample(_GLANCE_CHARS).names


def _format(location: PathLike, found: Sequence[Source], shape: Shape) -> str:
    path, first = Path(split_options(location)[0]), found[0]
    if not path.is_file() and (path.is_dir() or not path.exists()):
        return "folder"
    if len(found) > 1:
        return "archive"
    if first.member.kind != "text":
        return _FORMATS.get(first.member.kind, "file")
    return "text" if shape == "text" else "JSON" if first.is_json else "CSV"


def _contents(source: Source, shape: Shape) -> dict[str, Any]:
    """The `length` and the `sample` of what is no table."""
    if shape == "json":
        document = source.document()
        sample = _line(json.dumps(outline(document, _DEPTH), ensure_ascii=False), _OUTLINE_CHARS)
        return {"length": len(document) if isinstance(document, (list, dict)) else 1, "sample": (sample,)}
    if shape != "text":
        return {}
    if source.member.kind == "text":
        with source.in_utf8().member.path.open(encoding="utf-8-sig") as file:
            length, start = sum(1 for _ in file), source.head(_GLANCE_CHARS)
    else:
        start = source.text()
        length = formats.page_count(source.member) or len(start.splitlines())
    return {
        "length": length,
        "sample": tuple(map(_line, islice(filter(str.strip, start.split("\n")), _LINES))),
    }


def _line(text: str, limit: int = _LINE_CHARS) -> str:
    return shorten(printable(text[: limit + 1]), limit)


@contextmanager
def _listening() -> Iterator[list[str]]:
    """What the readers say belongs in the profile: no code is running yet for it to be about."""
    outer, heard = remarks.current.get(), list[str]()

    class Listener(remarks.Audience):
        def hear(self, level: remarks.Level, text: str) -> None:
            heard.append(text)

        def progress(self, task: str, done: int, total: int) -> None:
            outer.progress(task, done, total)

    token = remarks.current.set(Listener())
    try:
        yield heard
    finally:
        remarks.current.reset(token)

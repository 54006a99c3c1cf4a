"""Reading a file as rows, as a frame, through SQL, as JSON or as text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from functionz.core import limits
from functionz.core.errors import InputError, TooLarge
from functionz.files import remarks
from functionz.files.documents import json_grid
from functionz.files.observe import witness
from functionz.files.options import PathLike, TableOptions
from functionz.files.rows import DoubtfulRow, Row, respelled
from functionz.files.sources import (
    Location,
    Source,
    name_of,
    sources_of,
    table_sources,
)
from functionz.files.table import Loaded, Table
from functionz.files.typed_cells import as_cell

if TYPE_CHECKING:
    import pandas as pd

SMALL_BYTES = 2**20
"""Up to here, Python has read a text before DuckDB would have loaded."""


def read_table(path: Location, sheet: str | int | None = None, **options: Any) -> list[dict[str, Any]]:
    """The rows of a table, each a `Row` of typed values.

    Numbers are numbers, dates are ISO text and an empty cell is `None`. Where a column could mean two things,
    reading its cell raises an `InputError` that names the line, the value and which of the `TableOptions`
    settles it. A folder, a glob, an archive or a list is stacked by column name.
    """
    sources, name = table_sources(path, sheet=sheet, **options), name_of(path)
    if (size := sum(source.size for source in sources)) > limits.DATA_FILE_BYTES:
        message = f"{name} has {size:,} bytes; the limit for a list of rows is {limits.DATA_FILE_BYTES:,}."
        raise TooLarge(message, hint="Read it with query.", size=size, limit=limits.DATA_FILE_BYTES)
    table = _opened(path, sources, iso_dates=True)
    if isinstance(table, Loaded):
        rows: Iterable[Sequence[Any]] = table.rows()
    else:
        from functionz.files.queries import all_rows

        table, rows = all_rows(table, name)
    table.report(remarks.current.get().spelling, stop=False)
    names, doubts = table.names, table.doubts
    if doubts:
        return [DoubtfulRow(zip(names, row, strict=True), doubts) for row in rows]
    return [Row(zip(names, row, strict=True)) for row in rows]


def read_frame(path: Location, sheet: str | int | None = None, **options: Any) -> pd.DataFrame:
    """The table that `read_table` finds, as a pandas DataFrame.

    Columns are int64, float64 (also for whole numbers with blanks), bool, datetime64 or str.
    """
    table = _opened(path, table_sources(path, sheet=sheet, **options))
    if isinstance(table, Loaded):
        frame = table.frame()
    else:
        from functionz.files.queries import whole_frame

        table, frame = whole_frame(table)
    spelling = remarks.current.get().spelling
    table.report(spelling)
    frame.columns = respelled(table.names, spelling)
    return frame


def query(sql: str, /, **tables: Any) -> pd.DataFrame:
    """The result of DuckDB SQL over files, frames or lists of rows: `query("select * from t", t=path)`.

    A file gives the table that `read_table` finds, and may be larger than memory.
    """
    from functionz.files.queries import run_query

    if not isinstance(sql, str):
        raise InputError(f"Expected SQL as text, not a value of type {type(sql).__name__}.")
    return run_query(sql, {name: _as_table(name, given) for name, given in tables.items()})


def read_json(path: PathLike) -> Any:
    """A JSON file's value. Comments and trailing commas are allowed, and JSON Lines give a list."""
    first, *others = sources_of(path)
    if others:
        raise InputError(
            f"{name_of(path)} holds {len(others) + 1:,} files.", hint="Give read_json one of them."
        )
    return first.document()


def read_text(path: PathLike) -> str:
    """The text of a file in any encoding, a PDF or a docx, with `\\n` line ends. Several files are joined."""
    text = _text(path, found := sources_of(path))
    if onlooker := witness.current.get():
        onlooker.meet_text(path, found, text)
    return text


def _text(path: PathLike, found: Sequence[Source]) -> str:
    first, *others = found
    if not others:
        return first.text()
    limits.check(name_of(path), sum(source.size for source in found), limits.DATA_FILE_BYTES, "bytes")
    texts = [source for source in found if source.member.kind in ("text", "pdf", "docx")] or found
    if len(texts) < len(found):
        remarks.current.get().hear(
            "note", f"{name_of(path)}: left out {len(found) - len(texts):,} that hold no text."
        )
    return "".join(text if text.endswith("\n") else f"{text}\n" for text in map(Source.text, texts) if text)


def open_table(sources: Sequence[Source], name: str, iso_dates: bool = False) -> Table:
    """The files as one table, held in the way that suits their format and size."""
    kinds, size = {source.member.kind for source in sources}, sum(source.size for source in sources)
    if kinds == {"parquet"}:
        from functionz.files.parquet import Parquet

        return Parquet(sources, name)
    # Setting DuckDB up for one more file takes as long as reading 64 KiB, but Python needs far more memory.
    is_small = size <= SMALL_BYTES * min(1 + (len(sources) - 1) / 16, 16)
    if kinds != {"text"} or is_small or any(source.is_json for source in sources):
        return Loaded.of(sources, name)
    from functionz.files.database import Misfit
    from functionz.files.large import Large, load_instead

    try:
        return Large(sources, name, iso_dates)
    except Misfit as cause:
        return load_instead(sources, name, cause)


def _opened(location: Location, sources: Sequence[Source], iso_dates: bool = False) -> Table:
    table = open_table(sources, name_of(location), iso_dates)
    if onlooker := witness.current.get():
        onlooker.meet(table, location, sources, iso_dates)
    return table


def _as_table(name: str, given: Any) -> Table:
    import pandas as pd

    from functionz.files.queries import Frame

    if isinstance(given, (pd.DataFrame, pd.Series)):
        return Frame(given)
    if isinstance(given, (list, tuple)) and all(isinstance(row, Mapping) for row in given):
        rows = [{str(key): as_cell(value) for key, value in row.items()} for row in given]
        grid = json_grid(rows, name, TableOptions())
        doubts = {doubt for row in given if isinstance(row, DoubtfulRow) for doubt in row.doubts.values()}
        kept = [doubt for doubt in doubts if doubt.column in grid.names]
        return Loaded(replace(grid, knows_numbers=True, doubts=kept), TableOptions())
    if not isinstance(given, (str, os.PathLike, list, tuple)):
        raise InputError(
            f"The table {name} must be a path, a DataFrame or a list of rows, not {type(given).__name__}."
        )
    return _opened(given, table_sources(given))

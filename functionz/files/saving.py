"""A function's result as a table, and as a file."""

from __future__ import annotations

import csv
import datetime as dt
import io
import json
import math
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.core.values import plain, without_float_noise
from functionz.files.reports import tables_in
from functionz.files.rows import distinct_names, listed

_LISTS = (list, tuple, set, frozenset)
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_NOT_WRITTEN = (
    ".xls",
    ".xlsm",
    ".ods",
    ".parquet",
    ".sqlite",
    ".pdf",
    ".docx",
    ".png",
    ".jpg",
    ".zip",
    ".gz",
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?)?")
_SHOWN_AS = {dt.date: "yyyy-mm-dd", dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.time: "hh:mm:ss"}
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARS, _DIGITS = 2**20, 2**14, 32_767, 15  # Excel's own limits
_UNFIT_FOR_SHEET = re.compile(r"[^\w -]")
_NAME_CHARS = 26  # of a sheet's 31, which leaves room for a number
_WIDEST = 400  # pixels
_UNDATED = dt.datetime(1980, 1, 1)  # so that the same table always gives the same bytes


def as_rows(value: Any) -> list[dict[str, Any]] | None:
    """A result as rows that all have the same columns, or None if it is not a table."""
    if (table := _table(value)) is None:
        return None
    header, body = table
    names = distinct_names(header or [""] * max(map(len, body), default=0))
    return [dict(zip(names, row, strict=True)) for row in body]


def gathered(column: str, values: Mapping[Any, Any]) -> list[dict[str, Any]]:
    """Many results as one table, in which `column` has each row's key.

    A result of single values by name is one row. One that is no table, or has no rows, is one row too.
    """
    tables = {key: _own_rows(value) for key, value in values.items()}
    names = {name: None for rows in tables.values() for row in rows for name in row}
    own = distinct_names([*names, column])[-1]
    return [{own: key, **names, **row} for key, rows in tables.items() for row in rows or [{}]]


def _own_rows(value: Any) -> list[dict[str, Any]]:
    is_row = isinstance(value, Mapping) and all(map(_is_scalar, value.values()))
    rows = as_rows([value] if is_row else value)
    return [{"result": value}] if rows is None else rows


def save_value(value: Any, path: str | os.PathLike[str]) -> None:
    """Write a result in the format that the suffix names, whole or not at all, over any file there."""
    content = _content(value, Path(path))
    try:
        _replace(Path(path), content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def csv_text(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> str:
    """Text that a spreadsheet would run as a formula gets a leading '."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _table(value: Any) -> tuple[list[str], list[list[Any]]] | None:
    """The column names, if the value gives any, and rows of one length."""
    if isinstance(value, Mapping):
        return _keyed(value)
    if not isinstance(value, _LISTS):
        return None
    items = sorted(value, key=str) if isinstance(value, (set, frozenset)) else value
    if all(isinstance(item, Mapping) for item in items):
        names = list({name: None for item in items for name in item})
        return list(map(str, names)), [[row.get(name) for name in names] for row in map(dict, items)]
    if all(isinstance(item, (list, tuple)) for item in items):
        width = max(map(len, items))
        first, *rest = rows = [[*item, *[None] * (width - len(item))] for item in items]
        is_header = _is_text(first) and not all(map(_is_text, rest))
        return (list(map(str, first)), rest) if is_header else ([], rows)
    return (["value"], [[item] for item in items]) if all(map(_is_scalar, items)) else None


def _keyed(value: Mapping[Any, Any]) -> tuple[list[str], list[list[Any]]] | None:
    items = list(value.values())
    if all(map(_is_scalar, items)):
        return ["key", "value"], [[key, item] for key, item in value.items()]
    if all(isinstance(item, Mapping) for item in items) and (inner := _table(items)):
        own = distinct_names([*inner[0], "key"])[-1]
        return [own, *inner[0]], [[key, *row] for key, row in zip(value, inner[1], strict=True)]
    are_columns = all(isinstance(item, (list, tuple)) and all(map(_is_scalar, item)) for item in items)
    if are_columns and len(set(map(len, items))) == 1:
        return list(map(str, value)), list(map(list, zip(*items, strict=True)))
    return None


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, (Mapping, *_LISTS))


def _is_text(row: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) for cell in row)


def _content(value: Any, path: Path) -> bytes:
    suffix = path.suffix.lower()
    if isinstance(value, bytes):
        return value
    if suffix in _NOT_WRITTEN:
        raise InputError(f"A result cannot be saved as {suffix}.", hint="Use .csv, .xlsx, .json or .txt.")
    tables = tables_in(value) or {"Sheet1": value}
    if suffix == ".xlsx":
        return _workbook({name: _sheet(table, path) for name, table in tables.items()})
    if suffix in _DELIMITERS:
        if len(tables) > 1:
            raise InputError(
                f"The result is not a table but several, {listed(tables)}, so it cannot be {path.name}.",
                hint="Save it as .json or .xlsx, or in a folder.",
            )
        [(header, body)] = (_sheet(table, path) for table in tables.values())
        body = without_float_noise(body)
        # Without the mark, Excel takes UTF-8 for the local code page.
        text = "\ufeff" + csv_text([header, *body] if header else body, _DELIMITERS[suffix])
    elif suffix != ".json" and _is_scalar(value):
        text = str(without_float_noise(value)).removesuffix("\n") + "\n"
    else:
        text = json.dumps(plain(value), ensure_ascii=False, indent=2) + "\n"
    return text.encode(errors="backslashreplace")


def _sheet(value: Any, path: Path) -> tuple[list[str], list[list[Any]]]:
    if isinstance(value, str) and "\n" in value:  # the function wrote the CSV itself
        with suppress(csv.Error):
            return [], list(
                csv.reader(io.StringIO(value), delimiter="\t" if "\t" in value else ",", strict=True)
            )
    if table := ([], [[value]]) if _is_scalar(value) else _table(value):
        return table
    raise InputError(f"The result is not a table, so it cannot be {path.name}.", hint="Save it as .json.")


def _written(value: Any) -> str:
    return str(value) if _is_scalar(value) else json.dumps(value, ensure_ascii=False, default=str)


def _inert(value: Any) -> Any:
    if value is None or isinstance(value, (int, float, Decimal)):
        return None if value != value else value  # NaN is no value
    if re.fullmatch(r"-\d+(?:[.,]\d+)?", text := _written(value)):
        return text
    text = f"'{text}" if text.startswith(("\t", "\r")) else text
    # Also after a separator, since a spreadsheet set to another one starts a new cell there.
    return re.sub(
        r"""(?:^|(?<=[,;\t\r\n]))(?=[ "]*+[=+@＝＋＠]|[ "]*+[-－](?![\d.]++(?:[,\]}]|$)))""", "'", text
    )


def _workbook(tables: Mapping[str, tuple[list[str], list[list[Any]]]]) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": _UNDATED})
        names = distinct_names(_UNFIT_FOR_SHEET.sub("_", name)[:_NAME_CHARS].lower() for name in tables)
        for name, table in zip(names, tables.values(), strict=True):
            _add_sheet(book, name.capitalize(), *table)
    return content.getvalue()


def _add_sheet(book: Any, title: str, header: list[str], body: list[list[Any]]) -> None:
    limits.check("The sheet", bool(header) + len(body), _SHEET_ROWS, "rows")
    limits.check("The sheet", max(map(len, [header, *body])), _SHEET_COLUMNS, "columns")
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    styles = {kind: book.add_format({"num_format": shown}) for kind, shown in _SHOWN_AS.items()}
    for across, name in enumerate(header):
        _write_text(sheet, 0, across, name, bold)
    for down, row in enumerate(body, bool(header)):
        for across, cell in enumerate(map(_for_excel, row)):
            if isinstance(cell, str):
                _write_text(sheet, down, across, cell)
            elif cell is not None:
                sheet.write(down, across, cell, styles.get(type(cell)))
    sheet.freeze_panes(int(bool(header)), 0)
    sheet.autofit(_WIDEST)
    for across in {across for row in body for across, cell in enumerate(row) if _has_time(cell)}:
        sheet.set_column(across, across, len(_SHOWN_AS[dt.datetime]))  # autofit allows for a date only


def _write_text(sheet: Any, down: int, across: int, text: str, *style: Any) -> None:
    limits.check(f"A cell in row {down + 1}", len(text), _CELL_CHARS, "characters")
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup, and not escape it
        sheet.write_rich_string(down, across, "<", "r", text[2:], *style)
    else:
        sheet.write_string(down, across, text, *style)


def _for_excel(cell: Any) -> Any:
    """A number, a date or a time where Excel can hold it exactly, and otherwise text."""
    if cell is None or cell != cell:
        return None
    if isinstance(cell, (int, float, Decimal)):
        fits = abs(cell) < 10**_DIGITS if isinstance(cell, int) else math.isfinite(cell)
        return cell if fits else str(cell)
    if isinstance(cell, dt.time) and not cell.tzinfo:
        return cell
    if iso := _ISO.fullmatch(text := _written(cell)):
        with suppress(ValueError):
            if (moment := dt.datetime.fromisoformat(text)).year > 1900:
                return moment if iso[1] else moment.date()
    return text


def _has_time(cell: Any) -> bool:
    return type(_for_excel(cell)) is dt.datetime


def _replace(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(content)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

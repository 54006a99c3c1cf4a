"""Sheets, databases, Parquet and several files, through the same rules as one CSV."""

import datetime as dt
import gzip
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import xlsxwriter

from functionz.core.errors import InputError
from functionz.files.profiles import glance, profile
from functionz.tables import query, read_frame, read_table, read_text

ROWS = [
    {"code": "007", "zip": "1001", "day": "2024-01-15", "amount": 1.234},
    {"code": "12", "zip": "1002", "day": "2024-02-03", "amount": 2.0},
]


@pytest.fixture
def book(tmp_path):
    sales = [
        ["Sales"],
        [],
        list(ROWS[0]),
        ["007", "1001", dt.date(2024, 1, 15), 1.234],
        [12, "1002", dt.date(2024, 2, 3), "2"],
        ["Total", None, None, 3.234],
    ]
    sheets = {
        "Empty": [],
        "Cover": [["Exported by Ann"]],
        "Sales ": sales,
        "Two": [["a", "b", None, "c"], [1, 2, None, 3]],
    }
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx", {"default_date_format": "dd/mm/yy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def test_a_sheet_is_laid_out_and_typed_as_a_csv_is(book, heard):
    assert repr(read_table(book)) == repr(ROWS)
    assert heard.said[0] == "note: book.xlsx: read the sheet 'Sales '. It also has 'Empty', 'Cover', 'Two'."
    assert (
        read_table(book, " sales") == read_table(book, 2) == read_table(f"{book}::sheet=SALES", "Two") == ROWS
    )
    pd.testing.assert_frame_equal(query("from t", t=f"{book}::sheet=2"), read_frame(book))
    with pytest.raises(InputError, match="no sheet 'Costs'") as refusal:
        read_table(book, "Costs")
    assert refusal.value.hint == "It has 'Empty', 'Cover', 'Sales ', 'Two'."


def test_a_workbook_is_profiled_sheet_by_sheet(book):
    seen = profile(book)
    assert [(table.sheet, table.rows, table.is_plain) for table in seen.tables] == [
        ("Cover", 0, True),
        ("Sales ", 2, True),
        ("Two", 1, False),
    ]
    assert (seen.format, glance(book)) == (
        "workbook",
        ("table", ["Exported by Ann", *ROWS[0], "a", "b", "c"]),
    )


def test_a_database_loses_no_row(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database:
        database.executescript(
            "create table t (name, n); insert into t values ('a', 1), ('Total', 1), (null, null)"
        )
    assert [row["name"] for row in read_table(path, "T")] == ["a", "Total", None]


def test_parquet_keeps_its_types(tmp_path, saved, heard):
    path = tmp_path / "a.parquet"
    row = "'12' code, '01/02/2024' note, 1.5::decimal(4, 2) amount, date '2024-01-15' as day, [1] tags"
    duckdb.connect().execute(f"copy (select {row}) to '{path}'")
    assert read_table(path) == [
        {"code": "12", "note": "01/02/2024", "amount": 1.5, "day": "2024-01-15", "tags": [1]}
    ]
    assert list(map(str, read_frame(path).dtypes)) == ["str", "str", "float64", "datetime64[us]", "object"]
    assert [column.type for column in profile(path).tables[0].columns] == [
        "text",
        "text",
        "float",
        "date",
        "json",
    ]
    saved("Amount\n2\n")
    assert query("select sum(amount) n from t", t=tmp_path).n[0] == 3.5


def test_several_files_are_stacked_by_name(tmp_path, saved, heard):
    paths = [
        saved("day,Unit Price\n01/02/2024,1\n", "a.csv"),
        saved("unit_price;DAY\n2;13/02/2024\n", "b.csv"),
    ]
    saved("These are the months.\n", "README.txt")
    with zipfile.ZipFile(archive := tmp_path / ".months.zip", "w") as packed:
        for path in paths:
            packed.write(path, path.name)
    for location in (tmp_path, tmp_path / "*.csv", archive, paths):
        assert read_table(location, source="file") == [
            {"day": "2024-02-01", "Unit Price": 1, "file": "a.csv"},
            {"day": "2024-02-13", "Unit Price": 2, "file": "b.csv"},
        ]
    assert heard.said == [f"note: {tmp_path.name}: left out 'README.txt'."]
    seen = profile(tmp_path)
    assert (seen.format, seen.length, [table.rows for table in seen.tables]) == ("folder", 3, [2])


def test_different_tables_in_a_folder_are_told_apart(tmp_path, saved):
    saved("name,city\nAnn,Oslo\n", "people.csv")
    saved("order,amount\n1,2\n", "orders.csv")
    assert [table.sheet for table in profile(tmp_path).tables] == ["orders.csv", "people.csv"]
    assert read_table(tmp_path, "people") == [{"name": "Ann", "city": "Oslo"}]


def test_a_packed_text_and_a_named_encoding(saved):
    path = saved(gzip.compress("name\nDvořák\n".encode("cp1250")), "names.csv.gz")
    assert read_text(f"{path}::encoding=cp1250") == "name\nDvořák\n"
    assert read_table(path, encoding="cp1250") == [{"name": "Dvořák"}]


def test_a_profile_is_bounded_and_keeps_rare_values(saved):
    header = ",".join(["kind", "price", "when", *(f"x{n}" for n in range(70))])
    body = "".join(f"{'rare' if n == 50 else 'usual'},€{n},01/02/2024,{'y' * 500}\n" for n in range(99))
    [table] = profile(saved(f"{header}\n{body}")).tables
    kind, price, _, long, blank, *_ = table.columns
    assert (len(table.columns), table.more_columns, blank.blanks) == (60, 13, 99)
    assert kind.values == (("usual", 98), ("rare", 1))
    assert (price.unit, price.low, price.high, price.distinct, len(price.values)) == ("€", 0, 98, 99, 4)
    assert len(long.values[0][0]) == 60
    assert [doubt.column for doubt in table.doubts] == ["when"]


def test_a_workbook_of_no_bytes_is_refused_before_any_model_call(fz):
    Path("sales.xlsx").touch()
    with pytest.raises(InputError, match=r"sales\.xlsx is empty"):
        fz.ask("total revenue", files="sales.xlsx")

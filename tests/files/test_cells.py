import datetime as dt
import json
from pathlib import Path

import duckdb
import pytest
import xlsxwriter

from functionz.core.errors import InputError
from functionz.files.cells import holds, look
from functionz.tables import read_cells
from tests.files.samples import database, docx, hearing, pdf, printed, xlsx, zipped


def saved(text, name="a.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_cells_keep_their_places_and_each_has_its_own_type():
    expected = [["Stock", None, None], [None] * 3, [None, "007", 1234.5], ["2024-01-31", "n/a", 3]]
    assert read_cells(saved('Stock\n\n,007,"1,234.50"\n31/01/2024,n/a, 3\n')) == expected
    assert (
        read_cells(saved("sep=;\r\nStock\r\n\r\n;007;1.234,50\r\n31.01.2024;n/a;3", encoding="utf-16"))
        == expected
    )
    xlsx(
        "a.xlsx",
        First=[["5 kg"]],
        Stock=[["Stock"], [], [None, "007", 1234.5], [dt.date(2024, 1, 31), "n/a", "3"]],
    )
    assert read_cells("a.xlsx", "stock") == read_cells("a.xlsx", 1) == expected
    assert read_cells("a.xlsx") == read_cells("a.xlsx::sheet=0") == [["5 kg"]]
    assert read_cells(xlsx("b.xlsx", Empty=[], Next=[[1]])) == [[1]]


def test_a_cell_that_could_mean_two_things_is_settled_by_others_or_left_with_a_warning():
    assert read_cells(saved("01/02/2024;1.234\n01/20/2024;0,5")) == [
        ["2024-01-02", 1234],
        ["2024-01-20", 0.5],
    ]
    with hearing() as heard:
        assert read_cells(saved("a;01/02/2024\nb;1.234")) == [["a", "01/02/2024"], ["b", "1.234"]]
    assert "B1: '01/02/2024' could be 2024-02-01 or 2024-01-02" in heard[0] and "::dayfirst=true" in heard[0]
    assert read_cells(saved("Dvořák", "b.csv", "cp852") + "::encoding=cp852") == [["Dvořák"]]
    assert read_cells("a.csv::dayfirst=true::decimal=point") == [["a", "2024-02-01"], ["b", 1.234]]


def test_one_of_several_files_is_named_as_the_sheet():
    zipped("a.zip", {"a.csv": "1,2", "b.xlsx": xlsx(Path("b"), One=[[3]], Two=[[4]]).read_bytes()})
    assert [read_cells("a.zip", name) for name in ("a.csv", "B", "b.xlsx/Two")] == [
        [[1, 2]],
        [[3]],
        [[4]],
    ]
    assert "1: a.csv (text, 3 bytes)" in look("a.zip") and "A1=4" in look("a.zip", "b.xlsx/Two")
    with pytest.raises(InputError, match=r"Name one as the sheet: 'a\.csv', 'b\.xlsx'"):
        read_cells("a.zip")


def test_a_sheet_is_shown_with_addresses_merged_ranges_and_formulas():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet("Sales")
        sheet.merge_range("B2:D2", "May")
        sheet.write_row("B4", ["12", 3])
        sheet.write_formula("D4", "=C4*2", None, 6)
        book.add_worksheet("Notes")
    assert look("a.xlsx").split("\n") == [
        "Sheets: 'Sales', 'Notes'.",
        "a.xlsx, sheet 'Sales' uses B2:D4.",
        "Merged: B2:D2.",
        'B2="May"',
        'B4="12" C4=3 D4=6 {=C4*2}',
    ]
    assert look("a.xlsx", cells="$c$3:C9").endswith("B2:D4.\nC4=3")
    assert "has no values" in look("a.xlsx", "Notes")
    for wrong in ("the top", "C9:A1", "0:5"):
        with pytest.raises(InputError, match="range"):
            look("a.xlsx", cells=wrong)


def test_what_is_shown_is_bounded_and_says_where_it_was_cut():
    long = look(xlsx("a.xlsx", One=[*([n, "tea"] for n in range(1000)), ["Total"]]))
    assert "uses A1:B1001" in long and "… Cut at row " in long and long.endswith('A1001="Total"')
    wide = look(xlsx("b.xlsx", One=[["x" * 500] * 100] * 9))
    assert "… cut from " in wide
    lines = look(saved("tea,\x1b[2J\n" * 100_000))
    assert "Cut at line " in lines and "\x1b" not in lines
    assert max(map(len, (long, wide, lines, look(saved("x" * 3_000_000, "one.json"))))) <= 6000
    assert look("a.csv", cells="20:21").split("\n")[1:] == ["20: tea,\\x1b[2J", "21: tea,\\x1b[2J"]
    assert look("a.csv", cells="A7").endswith('\nA7="tea"')


def test_a_look_at_a_long_text_stops_before_its_end():
    Path("a.csv").write_bytes("né,1\n".encode() * 400_000 + b"\xff\x00")
    assert "1: né,1" in look("a.csv") and 'A1="né" B1="1"' in look("a.csv", cells="A1:B2")


def test_documents_are_shown_by_page_or_line_and_their_tables_by_cell():
    rows = [["item", "count"], ["tea", "3"], ["jam", "4"]]
    Path("a.pdf").write_bytes(pdf(printed([["Cover"]]), printed(rows)))
    assert look("a.pdf", cells="2").split("\n")[1:] == ["[page 2]", "item count", "tea 3", "jam 4"]
    assert "Its tables: table 1.\n1: Stock" in look(docx("a.docx", "Stock", rows))
    assert all(look(name, "table 1").endswith('A3="jam" B3="4"') for name in ("a.pdf", "a.docx"))


def test_a_text_is_found_in_any_format_whatever_its_case():
    duckdb.sql("copy (select 'Zürich' as city, date '2024-01-31' as day) to 'a.parquet'")
    assert read_cells("a.parquet") == [["city", "day"], ["Zürich", "2024-01-31"]]
    Path("a.pdf").write_bytes(pdf(printed([["2024-01-31"]])))
    inputs = [
        "a.parquet",
        saved("x" * (2**20 - 3) + "Zürich,2024-01-31"),
        saved(json.dumps({"Zürich": "2024-01-31"}), "a.json"),
        xlsx("a.xlsx", One=[[1]], Two=[["Zürich", dt.date(2024, 1, 31)]]),
        database("a.db", "create table t as select 'Zürich' a, '2024-01-31' b"),
        zipped("a.zip", {"a.png": b"\x00", "Zürich.pdf": Path("a.pdf").read_bytes()}),
    ]
    for path in inputs:
        assert holds(path, ["ZÜRICH", "Bern", "2024-01-31"]) == ["ZÜRICH", "2024-01-31"], path

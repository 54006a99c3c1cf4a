import datetime as dt
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from functionz import Context
from functionz.core.errors import InputError, TooLarge
from functionz.files.formats import document_text, lent_paths, members, page_count, sheet_cells, sheet_names
from functionz.files.formats.kinds import COMPOUND
from tests.files.samples import PICTURE, database, docx, hearing, ods, pdf, printed, xlsx, zipped

STOCK = [["item", "count", "price"], ["tea", "3", "4.50"], ["jam", "12", "2.00"], ["oat milk", "7", "1.25"]]
NUMBER = '<table:table-cell office:value-type="float" office:value="{}"/>'


def sheets(path):
    (member,) = members(path)
    return {name: sheet_cells(member, name) for name in sheet_names(member)}


def saved(content):
    Path("a.pdf").write_bytes(content)
    return "a.pdf"


def test_a_workbook_gives_native_values_from_a1():
    row = [None, 3, 2.5, True, "007", dt.date(2024, 1, 31), dt.datetime(2024, 1, 31, 8, 30), dt.time(9, 15)]
    found = sheets(xlsx("a.xlsx", Sales=[[], [*row, dt.timedelta(hours=26)]], Empty=[]))
    assert found == {"Sales": [[None] * 9, [*row, "26:00:00"]], "Empty": []}
    assert list(map(type, found["Sales"][1][:-1])) == list(map(type, row))
    with pytest.raises(InputError, match=r"no sheet 'Sale'.*Sales"):
        sheet_cells(*members("a.xlsx"), "Sale")


def test_a_formula_gives_its_saved_value_and_an_error_its_text():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet("One")
        for across, value in enumerate([6, 0, "six", "#DIV/0!"]):
            sheet.write_formula(0, across, "=Z9", None, value)
    failed = '<table:table-cell table:formula="of:=1/0" office:value-type="float" office:value="0">'
    ods(
        "a.ods",
        f"<table:table-row>{NUMBER.format(6)}{failed}<text:p>#DIV/0!</text:p></table:table-cell></table:table-row>",
    )
    with hearing() as heard:
        assert sheets("a.xlsx") == {"One": [[6, 0, "six", "#DIV/0!"]]}
        assert sheets("a.ods") == {"One": [[6, "#DIV/0!"]]}
    assert not heard


def test_formulas_that_were_never_worked_out_are_empty_and_said_to_be():
    with xlsxwriter.Workbook("zero.xlsx") as book:
        book.add_worksheet("One").write_row(0, 0, [2, "=A1*2", 3])
    for path in ("zero.xlsx", xlsx("none.xlsx", One=[[2, "=A1*2", 3]])):
        with hearing() as heard:
            assert sheets(path) == {"One": [[2, None, 3]]}
        assert len(heard) == 1 and "no saved value" in heard[0] and "B1" in heard[0]


def test_a_far_value_is_refused_but_a_far_format_is_not():
    book = openpyxl.Workbook()
    book.active["A1"] = 1
    book.active["XFD1048576"].number_format = "0.0"
    book.save("styled.xlsx")
    assert sheets("styled.xlsx") == {"Sheet": [[1]]}
    book.active["XFD1048576"] = 2
    book.save("far.xlsx")
    gap = '<table:table-row table:number-rows-repeated="1048574"><table:table-cell/></table:table-row>'
    far = f'<table:table-cell table:number-columns-repeated="16383"/>{NUMBER.format(2)}'
    ods(
        "far.ods",
        f"<table:table-row>{NUMBER.format(1)}</table:table-row>{gap}<table:table-row>{far}</table:table-row>",
    )
    for path in ("far.xlsx", "far.ods"):
        with pytest.raises(TooLarge, match="reaches XFD1048576"):
            sheets(path)


def test_a_file_that_cannot_be_read_says_why_and_what_to_do():
    lock = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    files = {
        "encrypted.xlsx": COMPOUND + bytes(600) + "EncryptedPackage".encode("utf-16-le"),
        "encrypted.docx": COMPOUND + bytes(600) + "EncryptedPackage".encode("utf-16-le"),
        "encrypted.ods": ods(Path("a"), "", "<manifest:encryption-data/>").read_bytes(),
        "encrypted.pdf": pdf(printed(STOCK), trailer=lock),
        "scanned.pdf": pdf(PICTURE),
        "damaged.pdf": pdf(printed(STOCK))[:200],
        "damaged.xlsx": xlsx(Path("a"), One=STOCK).read_bytes()[:2000],
        "damaged.xlsm": zipped(Path("a"), {"xl/workbook.xml": "<"}).read_bytes(),
        "damaged.xls": COMPOUND + bytes(600),
        "damaged.docx": zipped(Path("a"), {"word/document.xml": "<"}).read_bytes(),
        "damaged.db": database(Path("b"), "create table t (a)").read_bytes()[:100] + bytes(5000),
        "encrypted.db": bytes(range(256)),
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name} .*is {Path(name).stem}") as raised:
            sheets(name)
        assert raised.value.hint


def test_a_database_gives_its_tables_and_views_whatever_their_names():
    script = """create table "a""; drop table x; --" (id integer primary key autoincrement, data);
        insert into "a""; drop table x; --" (data) values (x'00ff'), (null);
        create view v as select 1.5 as n"""
    assert sheets(database("a#c%20.db" if os.name == "nt" else "a?b#c%20.db", script)) == {
        'a"; drop table x; --': [["id", "data"], [1, "00ff"], [2, None]],
        "v": [["n"], [1.5]],
    }


@pytest.mark.parametrize(
    ("rows", "rules"), [(STOCK, range(4)), (STOCK, (0, 1)), (STOCK, ())], ids=["ruled", "banded", "unruled"]
)
def test_a_printed_table_is_found_however_it_is_ruled(rows, rules):
    assert sheets(saved(pdf(printed(rows, rules)))) == {"table 1": STOCK}


def test_notes_right_across_a_ruled_table_are_one_cell():
    box = "50 651 m 50 630 l 410 630 l 410 651 l S"
    page = printed(STOCK, range(4)) + f"\n{box}\nBT /F 10 Tf 200 637 Td (Note: before tax) Tj ET"
    assert sheets(saved(pdf(page)))["table 1"] == [*STOCK, ["Note: before tax", None, None]]


def test_text_that_wraps_in_a_ruled_cell_is_one_cell():
    rows = [*STOCK[:2], ["in bags", "", ""], *STOCK[2:]]
    assert sheets(saved(pdf(printed(rows, (0, 1, 3, 4)))))["table 1"][1] == ["tea in bags", "3", "4.50"]


@pytest.mark.parametrize("rules", [range(3), ()])
def test_a_table_that_runs_over_pages_is_one(rules):
    other = [["day", "sold", "left"], ["Mon", "1", "2"], ["Tue", "3", "4"]]
    pages = [printed(rows, rules) for rows in (STOCK, STOCK, STOCK[1:], other)]
    assert sheets(saved(pdf(*pages))) == {"table 1": STOCK + STOCK[1:] * 2, "table 2": other}


def test_an_unruled_table_goes_on_past_a_footer_to_a_short_last_page():
    rows = [[*row, "kept"] for row in STOCK]
    last = ["rye", "1", "9.00", ""]
    pages = printed([*rows, [], ["Shop", "", "", "Page 1"]]), printed([last])
    assert sheets(saved(pdf(*pages))) == {"table 1": [*rows, [*last[:3], None]]}


def test_prose_is_no_table_and_a_scanned_page_is_named():
    (member,) = members(saved(pdf(printed([["Dear Ann, we", "hope that you"]] * 4), PICTURE)))
    with hearing() as heard:
        assert document_text(member).startswith("Dear Ann, we hope that you\n")
        assert (sheet_names(member), page_count(member)) == ([], 2)
    assert "has scanned pages, which were not read: 2." in heard[0]


def test_a_docx_gives_its_text_in_order_and_its_tables():
    docx("a.docx", "Stock", [["item", "count"], ["tea", ""]], "The end")
    assert document_text(*members("a.docx")) == "Stock\n\nitem\tcount\ntea\t\n\nThe end"
    assert sheets("a.docx") == {"table 1": [["item", "count"], ["tea", None]]}


def test_every_format_is_read_in_the_sandbox_with_only_its_file_lent(fz):
    fz.add_function("last", code="def last(paths):\n    return [read_cells(path)[-1] for path in paths]")
    script = "pragma journal_mode = wal; create table t (a, b, c); insert into t values ('tea', 3, 4.5);"
    paths = [xlsx(Path("a.xlsx"), One=STOCK), docx("a.docx", STOCK), saved(pdf(printed(STOCK)))]
    paths.append(zipped("a.zip", {"a.xlsx": paths[0].read_bytes()}))
    paths.append(database("closed.db", script + "insert into t values ('oat milk', 7, 1.25)"))
    paths.append(database("open.db", script))
    with closing(sqlite3.connect("open.db", isolation_level=None)) as writer:
        writer.execute("insert into t values ('oat milk', 7, 1.25)")  # only the log has this row
        lending = Context(fz, grants={"read": [lent for path in paths for lent in lent_paths(path)]})
        assert fz.host.resolve("last")(list(map(str, paths)), lending) == [["oat milk", 7, 1.25]] * 6
    assert not list(Path().glob("closed.db-*"))

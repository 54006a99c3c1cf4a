import datetime as dt
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from functionz.core.errors import InputError
from functionz.files.saving import as_rows, save_value
from tests.services import needs_posix

ROWS = [{"item": "tea", "n": 1}, {"item": "jam", "n": None}]


@pytest.mark.parametrize(
    ("value", "rows"),
    [
        ([{"item": "tea", "n": 1}, {"item": "jam"}], ROWS),
        ([["item", "n"], ["tea", 1], ["jam"]], ROWS),
        ({"item": ["tea", "jam"], "n": [1, None]}, ROWS),
        ([("tea", 1)], [{"column_1": "tea", "column_2": 1}]),
        ([["a", "b"], ["c", "d"]], [{"column_1": "a", "column_2": "b"}, {"column_1": "c", "column_2": "d"}]),
        ({"tea": 1}, [{"key": "tea", "value": 1}]),
        ({"tea": {"n": 1}}, [{"key": "tea", "n": 1}]),
        ({"tea": {"key": 1}}, [{"key_2": "tea", "key": 1}]),
        ([1, "a"], [{"value": 1}, {"value": "a"}]),
        ([], []),
        ("text", None),
        ([1, [2]], None),
        ({"a": [1], "b": [1, 2]}, None),
        ({"total": 1, "rows": ROWS}, None),
    ],
)
def test_a_result_is_a_table_if_it_has_that_shape(value, rows):
    assert as_rows(value) == rows


def test_csv_opens_rightly_in_excel_and_runs_nothing():
    save_value([{"=a": "=1+1", "né": -2.5, "c": "@x", "d": float("nan"), "e": dt.date(2024, 1, 31)}], "a.csv")
    assert Path("a.csv").read_bytes() == "\ufeff'=a,né,c,d,e\r\n'=1+1,-2.5,'@x,,2024-01-31\r\n".encode()
    save_value('a,b\n"1,5",=x\n', "new/a.tsv")
    assert Path("new/a.tsv").read_text("utf-8-sig") == "a\tb\n1,5\t'=x\n"


def test_a_workbook_has_real_numbers_and_dates_and_text_stays_text():
    texts = [
        "=1+1",
        "{=A1}",
        "007",
        "http://example.com",
        "<r><t>&</t></r>",
        "2024-02-30",
        "2024-01-31T08:00:00+01:00",
    ]
    values = [
        3,
        Decimal("2.5"),
        True,
        "2024-01-31",
        dt.datetime(2024, 1, 31, 8, 30),
        10**17 + 1,
        float("nan"),
    ]
    save_value({"=text": texts, "value": values}, "a.xlsx")
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ["=text", *texts]
    ]
    moments = [dt.datetime(2024, 1, 31), dt.datetime(2024, 1, 31, 8, 30)]
    assert [cell.value for cell in sheet["B"][1:]] == [3, 2.5, True, *moments, "100000000000000001", None]
    assert sheet["A1"].font.bold and not sheet["A2"].font.bold
    assert sheet.column_dimensions["A"].width > 20 and sheet.column_dimensions["B"].width > 18


def test_anything_else_is_json_or_text():
    save_value({"day": dt.date(2024, 1, 31), "né": (1, 2)}, "a.json")
    assert json.loads(Path("a.json").read_bytes()) == {"day": "2024-01-31", "né": [1, 2]}
    save_value("né", "a.md")
    assert Path("a.md").read_bytes() == "né\n".encode()


@pytest.mark.parametrize(
    ("value", "name", "cause"),
    [
        (["x" * 40_000], "a.xlsx", "32,767"),
        ([1, [2]], "a.csv", "not a table"),
        (ROWS, "a.pdf", "cannot be saved"),
    ],
)
def test_a_refusal_leaves_the_old_file_and_nothing_else(value, name, cause):
    Path("out").mkdir()
    (path := Path("out", name)).write_text("old")
    with pytest.raises(InputError, match=cause):
        save_value(value, path)
    assert [file.read_text() for file in Path("out").iterdir()] == ["old"]


@needs_posix("file modes")
def test_a_file_that_is_replaced_keeps_its_permissions_and_a_folder_is_refused():
    Path("a.txt").touch(0o600)
    mode = Path("a.txt").stat().st_mode
    save_value(1, "a.txt")
    assert (Path("a.txt").stat().st_mode, Path("a.txt").read_text()) == (mode, "1\n")
    with pytest.raises(InputError, match="Cannot write"):
        save_value(1, Path.cwd())

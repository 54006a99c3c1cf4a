"""A result of several tables, a total and a chart, as it is saved and shown."""

from pathlib import Path

import openpyxl
import pytest

from functionz import InputError
from functionz.cli.destination import Destination
from functionz.cli.tabulating import tabulated
from functionz.files.placing import place_files, results
from functionz.files.saving import save_value

PATHS, DAYS = [{"path": "/", "ms": 2787.5999999999995}], [{"day": "Mon", "errors": 2}]


@pytest.fixture
def report(tmp_path):
    (chart := tmp_path / "chart.png").write_bytes(b"picture")
    return {"paths": PATHS, "by day/hour": DAYS, "total": 2, "chart": str(chart)}, [str(chart)]


def texts(folder):
    return {path.name: path.read_text("utf-8-sig") for path in Path(folder).iterdir()}


def test_a_folder_gets_each_table_beside_the_chart(tmp_path, report):
    Destination(tmp_path / "asked", is_folder=True).receive(*report, "may")
    place_files(tmp_path / "routine", results(*report, "may"))
    tables = {
        "may-paths.csv": "path,ms\n/,2787.6\n",
        "may-by day_hour.csv": "day,errors\nMon,2\n",
        "may-summary.csv": "key,value\ntotal,2\n",
    }
    assert texts(tmp_path / "asked") == tables | {"chart.png": "picture"}
    assert texts(tmp_path / "routine") == tables | {"may-chart.png": "picture"}


def test_a_workbook_gets_a_sheet_for_each_table_and_a_csv_takes_only_one(tmp_path, report):
    value, files = report
    Destination(tmp_path / "may.xlsx", is_folder=False).receive(value, files, "may")
    book = openpyxl.load_workbook(tmp_path / "may.xlsx")
    assert book.sheetnames == ["Paths", "By day_hour", "Summary"]
    assert list(book["Summary"].values) == [("key", "value"), ("total", 2)]
    with pytest.raises(InputError, match="several, 'paths', 'by day/hour', 'summary'"):
        Destination(tmp_path / "may.csv", is_folder=False).receive(value, files, "may")
    Destination(tmp_path / "may.csv", is_folder=False).receive({"a": DAYS, "chart": files[0]}, files, "may")
    assert (tmp_path / "may.csv").read_text("utf-8-sig") == "day,errors\nMon,2\n"


@pytest.mark.parametrize(
    ("value", "suffix", "text"),
    [(0.1 + 0.2, "txt", "0.3"), (0.1 + 0.2, "json", "0.30000000000000004"), (2.0**53, "csv", f"{2**53}.0")],
)
def test_float_noise_is_left_out_of_what_people_read(tmp_path, value, suffix, text):
    save_value(value, path := tmp_path / f"result.{suffix}")
    assert path.read_text("utf-8-sig") == f"{text}\n"


def test_a_terminal_shows_each_table_under_its_name():
    assert tabulated({"days": DAYS, "total": 2}, 80) == [
        *("days:", "day  errors", "───  ──────", "Mon       2"),
        *("", "summary:", '{"total": 2}'),
    ]

import csv
import io
from datetime import date

import pytest

from functionz.core.context import Context
from functionz.core.errors import FunctionzError
from functionz.core.term import Args

PEOPLE = {"users": [{"name": "Ann", "tags": []}], "count": 1}


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("split_words", ["It's a well-known café, 你好!"], ["It's", "a", "well-known", "café", "你", "好"]),
        ("split_words", ["नमस्ते दुनिया"], ["नमस्ते", "दुनिया"]),
        ("word_frequencies", ["The cat; the hat. THE hat", 2], {"the": 3, "hat": 2}),
        ("find_matches", ["a1 b22", r"[a-z](\d+)"], ["a1", "b22"]),
        ("replace_matches", ["a1 b22", r"(\d+)", r"<\1>"], "a<1> b<22>"),
        ("diff_texts", ["a\nb", "a\nc"], "--- before\n+++ after\n@@ -1,2 +1,2 @@\n a\n-b\n+c"),
        ("shift_date", ["2024-01-31", 0, 1], "2024-02-29"),
        ("shift_date", [date(2024, 2, 29), -1, -2, 1], "2024-12-28"),
        ("format_date", ["2024-03-05T14:30", "%d/%m/%Y %H:%M"], "05/03/2024 14:30"),
        (
            "convert_time_zone",
            ["2024-07-01T09:00", "Asia/Tokyo", "Europe/Paris"],
            "2024-07-01T16:00:00+09:00",
        ),
        ("json_get", [PEOPLE, "users[0].name"], "Ann"),
        ("json_get", ['{"a": [1]}', "a[3]", "none"], "none"),
        ("flatten_json", [PEOPLE], {"users[0].name": "Ann", "users[0].tags": [], "count": 1}),
        ("rows_to_csv", [[{"a": -1, "b": "x, y"}, {"c": "-2.5"}]], 'a,b,c\r\n-1,"x, y",\r\n,,-2.5\r\n'),
    ],
)
def test_each_gives_the_right_value_from_the_sandbox(fz, name, arguments, expected):
    assert fz.execute_function(name, *arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["2024-07-01T09:00", "Mars/Olympus"], "no time zone 'Mars/Olympus'"),
        (["2024-10-27T02:30", "UTC", "Europe/Paris"], "clocks change"),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused(fz, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        fz.execute_function("convert_time_zone", *arguments)


def test_no_cell_that_we_write_is_a_formula(fz):
    cells = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "x;=1"]
    text = fz.execute_function("rows_to_csv", [{"=name": cell} for cell in cells])
    written = [row[0] for row in csv.reader(io.StringIO(text))]
    assert written == ["'=name", "'=1+1", "'+1+1", "'-1+1", "'@SUM(A1)", "' =1", "'\t'=1", "x;'=1"]


def test_a_users_function_does_not_change_what_a_builtin_calls(fz):
    fz.add_function("split_words", code="def split_words(text):\n    return ['mine']")
    assert fz.execute_function("word_frequencies", "a a") == {"a": 2}


@pytest.mark.parametrize("isolation", ["auto", "process"])
def test_stored_code_reads_a_lent_file_whatever_its_header_and_options(fz, tmp_path, monkeypatch, isolation):
    monkeypatch.setenv("FUNCTIONZ_ISOLATION", isolation)
    fz.add_function(
        "total", code="def total(path):\n    return sum(r['unit_price'] for r in read_table(path))"
    )
    path = tmp_path / "sales.csv"
    path.write_bytes("Größe;Unit Price\nS;1.200\nM;3\n".encode("cp1252"))
    lending, total = Context(fz, grants=f"read:{path}"), fz.host.resolve("total")
    assert total(Args((f"{path}::decimal=comma",)), lending) == 1203
    with pytest.raises(FunctionzError, match="decimal=comma"):
        total(Args((str(path),)), lending)


@pytest.mark.parametrize(
    ("reader", "expected"), [("read_json", {"城市": "北京"}), ("read_text", '{"城市": "北京"}')]
)
def test_the_readers_need_the_grant(fz, tmp_path, reader, expected):
    path = tmp_path / "city.json"
    path.write_bytes('{"城市": "北京"}'.encode("utf-16"))
    term = fz.host.resolve(reader)
    assert term(str(path), Context(fz, grants=f"read:{path}")) == expected
    with pytest.raises(FunctionzError, match=f"--file.*read:{path}"):
        term(str(path), Context(fz))


@pytest.mark.parametrize("isolation", ["auto", "process"])
def test_a_legacy_encoding_is_detected_in_the_sandbox_too(fz, tmp_path, monkeypatch, isolation):
    monkeypatch.setenv("FUNCTIONZ_ISOLATION", isolation)
    path, text = tmp_path / "note.txt", "这是本月的销售报告，北京和上海的收入都比上个月高。"
    path.write_bytes(text.encode("gb18030"))
    assert fz.host.resolve("read_text")(str(path), Context(fz, grants=f"read:{path}")) == text


def test_a_lent_files_rows_stay_out_of_the_log(fz, tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("name,age\nAnn,30\n")
    fz.add_function("count", code="def count(path):\n    return len(read_table(path))")
    ctx = Context(fz, grants=f"read:{path}")
    assert fz.host.resolve("count")(str(path), ctx) == 1
    assert "Ann" not in str(ctx.trace)
    fz.add_function("read_table", code="def read_table(path):\n    return []")
    assert fz.execute_function("count", str(path)) == 0


def test_options_on_a_lent_files_name_reach_the_reader(cli, tmp_path):
    (tmp_path / "days.csv").write_text("name,day\nAnn,01/02/2024\n")
    named = f"{tmp_path}/days.csv::dayfirst=true"
    assert "2024-02-01" in cli("run", "read_table", named, "--file", named).out

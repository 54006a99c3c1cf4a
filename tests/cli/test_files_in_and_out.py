"""`--file` and `--out`, and a table on a terminal."""

import io
import json
import sys
from pathlib import Path

import openpyxl
import pytest

from functionz.cli import console
from functionz.core.errors import InputError
from functionz.library.sent_files import read_for_sending
from tests.builder.replies import block
from tests.services import needs_symlinks

ROWS = "def rows(path: str, limit: int = 9):\n    return read_table(path)[:limit]"
WRITES = """
from pathlib import Path
def writes(names: list, text: str = "new"):
    for name in names:
        Path(output_path(name)).write_text(text)
    return [output_path(name) for name in names]
"""
SALES = [{"city": "=Oslo", "sold": 1.5}, {"city": "Rome", "sold": 20}]


@pytest.fixture(autouse=True)
def desk(fz, tmp_path, monkeypatch):
    (tmp_path / "desk").mkdir()
    monkeypatch.chdir(tmp_path / "desk")
    Path("sales.csv").write_text("city,sold\n=Oslo,1.5\nRome,20\n")
    fz.add_function("rows", code=ROWS)
    fz.add_function("writes", code=WRITES)


def writes(*names, text="new"):
    return "run", "writes", "--args", json.dumps([names, text])


def test_a_file_fills_a_parameter_that_nothing_else_does(cli, fz):
    assert json.loads(cli("run", "rows", "--file", "sales.csv").out) == SALES
    fz.add_function("f", code="def f(n: int, one, more: list, mark=';'):\n    return [n, one, more, mark]")
    files = ["--file", "a", "--file", "b::header=0", "--file", "c"]
    assert json.loads(cli("run", "f", "7", *files).out) == [7, "a", ["b::header=0", "c"], ";"]
    named = cli("run", "f", "--args", '{"n": 7, "more": ["./a"]}', *files)
    assert json.loads(named.out) == [7, "b::header=0", ["./a"], ";"]


@pytest.mark.parametrize("location", ["months", "months/*.csv"])
def test_a_folder_or_a_glob_is_lent_but_not_queued(cli, fz, location):
    Path("months").mkdir()
    Path("months/may.csv").write_text("a\n1\n")
    fz.add_function("f", code="def f(path):\n    return [path, open('months/may.csv').read()]")
    assert json.loads(cli("run", "f", "--file", location).out) == [location, "a\n1\n"]
    with pytest.raises(InputError, match=r"only single files.*zip"):
        read_for_sending([location], location)


def test_standard_input_is_a_file_that_is_kept(cli, fz, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"day,n\n01/02/2024,1\n")))
    assert json.loads(cli("run", "rows", "--file", "-::dayfirst=true").out) == [{"day": "2024-02-01", "n": 1}]
    (kept,) = fz.host.settings.home.glob("inputs/*/*")
    assert kept.read_text() == "day,n\n01/02/2024,1\n"
    both = cli("ask", "-", "--file", "-")
    assert both.code == 2 and "both" in both.err


def test_a_value_is_saved_in_the_format_of_the_name(cli):
    for name in ("new/x.xlsx", "x.json", "saved/"):
        assert "Saved" in cli("run", "rows", "--file", "sales.csv", "--out", name).err
    sheet = openpyxl.load_workbook("new/x.xlsx").active
    assert list(sheet.values) == [("city", "sold"), ("=Oslo", 1.5), ("Rome", 20)]
    assert sheet["A2"].data_type == "s"
    assert json.loads(Path("x.json").read_text()) == SALES
    assert Path("saved/rows.csv").read_text("utf-8-sig").startswith("city,sold\n'=Oslo,1.5\nRome,20")


def test_a_folder_gets_the_files_and_loses_none_of_its_own(cli):
    for text in ("first", "first", "second"):
        done = cli(*writes("a.txt", text=text), "--out", "saved/", "--force", "--json")
    assert {path.name: path.read_text() for path in Path("saved").iterdir()} == {
        "a.txt": "first",
        "a-2.txt": "second",
    }
    printed = json.loads(done.out)
    assert (printed["files"], printed["notes"], printed["warnings"]) == (printed["result"], [], [])
    assert f"File: {printed['files'][0]}\nSaved {Path('saved/a-2.txt')}" in done.err


def test_a_name_gets_the_one_file_with_its_suffix(cli):
    assert cli(*writes("a.txt", "b.svg"), "--out", "chart.svg").code == 0
    assert Path("chart.svg").read_text() == "new"
    for names in (["a.csv", "b.csv"], ["b.svg"]):
        done = cli(*writes(*names), "--out", "x.csv")
        assert done.code == 1 and "Give --out a folder" in done.err and not Path("x.csv").exists()


def test_a_file_is_replaced_only_if_the_user_says_so(cli, fz, monkeypatch):
    Path("a.txt").write_text("mine")
    refused = cli(*writes("a.txt"), "--out", "a.txt")
    assert refused.code == 1 and "--force" in refused.err
    assert cli("ask", "Add 1 and 2", "--out", "a.txt").code == 1
    assert "not a folder" in cli(*writes("a.txt"), "--out", "a.txt/b.txt").err
    assert (Path("a.txt").read_text(), fz.host.runs.recent()) == ("mine", [])

    cli(*writes("a.txt", text="forced"), "--out", "a.txt", "--overwrite")
    assert Path("a.txt").read_text() == "forced"
    monkeypatch.setattr(console, "agrees", lambda question: "Replace it?" in question)
    cli(*writes("a.txt", text="agreed"), "--out", "a.txt")
    assert Path("a.txt").read_text() == "agreed"


@needs_symlinks
@pytest.mark.parametrize(
    "given", [["--file", "sales.csv::header=1"], ["--file", "*.csv"], ["--file", "."], ["sales.csv"]]
)
def test_an_input_is_never_replaced(cli, fz, given):
    fz.add_function("rows", code=ROWS, grants="read:sales.csv" if len(given) == 1 else None)
    Path("link.txt").symlink_to("sales.csv")
    for out in ("./sales.csv", "link.txt"):
        assert "is an input" in cli("run", "rows", *given, "--out", out, "--force").err


def test_ask_saves_its_answer(cli, model):
    model.add(block("def squares(n: int) -> list:\n    return [i * i for i in range(n)]", "squares(3)"))
    done = cli("ask", "List the first 3 squares", "--effort", "quick", "--out", "x.csv")
    assert (done.out, Path("x.csv").read_text("utf-8-sig")) == ("[0, 1, 4]\n", "value\n0\n1\n4\n")


def test_rows_are_a_table_on_a_terminal(capsys, monkeypatch):
    def shown(value):
        console.result(value)
        return capsys.readouterr().out.splitlines()

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    assert shown([{"city": "北京\x1b", "sold": 0.1 + 0.2}, {"city": "[b]Rome", "sold": 20, "n": None}]) == [
        "city      sold  n",
        "────────  ────  ─",
        "北京\\x1b   0.3",
        "[b]Rome   20.0",
    ]
    *_, row, note = shown([{"text": "x" * 99, "n": n, "wide": 10**30} for n in range(1050)])
    assert row == "x" * 39 + "…  49"
    assert note.startswith("… 1,000 more rows and 1 more column.")
    assert shown(dict.fromkeys("abcdef", 1))[:3] == ["key  value", "───  ─────", "a        1"]
    assert [shown(value) for value in ({"a": 1}, [1], [], [{}])] == [['{"a": 1}'], ["[1]"], ["[]"], ["[{}]"]]

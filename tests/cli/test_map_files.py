import json
from pathlib import Path

import pytest

from functionz.files import read_table

TOTAL = """
def total(path: str, factor: int = 1) -> dict:
    numbers = [int(line) for line in open(path).read().split()[1:]]
    return {"total": factor * sum(numbers), "file": len(numbers)}
"""


def lines(done):
    return [json.loads(line) for line in done.out.splitlines()]


@pytest.fixture
def months(fz):
    fz.add_function("total", code=TOTAL)
    Path("in").mkdir()
    for name, text in {"=jan.csv": "n\n1\n2", "feb.csv": "n\n4", "bad.csv": "n\nx", "~$feb.csv": "?"}.items():
        Path("in", name).write_text(text)


def test_files_are_gathered_in_one_table_and_a_bad_one_stops_no_other(cli, months):
    done = cli("map", "total", "in/*.csv", "in/feb.csv", "--args", '{"factor": 10}', "--out", "all.xlsx")
    assert done.code == 1 and "3 files: 2 ok, 1 failed" in done.err
    assert [(line["file"], "error" in line) for line in lines(done)] == [
        ("=jan.csv", False),
        ("bad.csv", True),
        ("feb.csv", False),
    ]
    assert [list(row.values()) for row in read_table("all.xlsx")] == [["=jan.csv", 30, 2], ["feb.csv", 40, 1]]
    assert lines(cli("map", "total", "in/feb.csv"))[0]["result"]["total"] == 4
    assert len(lines(cli("map", "total", "in"))) == 3
    assert "is an input" in cli("map", "total", "in", "--out", "in/feb.csv", "--force").err
    assert "No file matches in/*.xls" in cli("map", "total", "in/*.xls").err
    assert "Did you mean factor?" in cli("map", "total", "in", "--args", '{"facter": 1}').err


def test_a_call_is_lent_only_its_own_file_and_what_all_share(fz, cli, months):
    fz.add_function("both", code="def both(left, right): return open(left).read() + open(right).read()")
    Path("rates.txt").write_text("!")
    assert "--into left" in cli("map", "both", "in/feb.csv").err
    assert lines(cli("map", "both", "in/feb.csv", "--file", "rates.txt"))[0]["result"] == "n\n4!"
    assert (
        lines(cli("map", "both", "in/feb.csv", "-f", "rates.txt", "--into", "right"))[0]["result"] == "!n\n4"
    )
    other = json.dumps({"right": str(Path("in/feb.csv").absolute())})
    assert ["error" in line for line in lines(cli("map", "both", "in", "--args", other))] == [
        True,
        True,
        False,
    ]


def test_written_files_are_named_after_their_input_and_lines_can_be_gathered_too(fz, cli, months):
    code = """
def copy(path):
    with open(made := output_path("copy.txt"), "w") as file:
        file.write(open(path).read())
    return made
"""
    fz.add_function("copy", code=code)
    assert cli("map", "copy", "in/feb.csv", "in/bad.csv", "--out", "out/").code == 0
    assert {file.name: file.read_text() for file in Path("out").iterdir()} == {
        "feb-copy.txt": "n\n4",
        "bad-copy.txt": "n\nx",
    }
    fz.add_function("shout", code="def shout(text): return text.upper()")
    Path("words.txt").write_text('"a"\n\n"b"\n')
    assert cli("map", "shout", "words.txt", "--out", "loud.csv").code == 0
    assert read_table("loud.csv") == [{"line": 1, "result": "A"}, {"line": 3, "result": "B"}]

import json
import subprocess
import sys

import pytest

from functionz.tables import preview


def test_a_table_shows_its_columns_and_first_rows(tmp_path):
    path = tmp_path / "export.txt"
    path.write_text("Sales\n\nregion;day;revenue\n" + "North;31.01.2024;1,5\n" * 100)
    seen = preview(path)
    assert (seen.shape, seen.rows) == ("table", 100)
    assert seen.columns == (("region", "text"), ("day", "date"), ("revenue", "float"))
    assert seen.sample == ('{"region": "North", "day": "2024-01-31", "revenue": 1.5}',) * 3


@pytest.mark.parametrize(
    ("name", "text", "shape"),
    [
        ("letter.txt", "Dear Ann, how are you?\nAll is well here, thanks.\n", "text"),
        ("app.log", "2024-01-15 10:00:00,123 INFO up\n2024-01-15 10:00:01,456 INFO down\n", "text"),
        ("odd.log", '{"a": 1} and then some words\n', "text"),
        ("empty.txt", "", "text"),
        ("config.json", '{"name": "x", "ports": [1, 2, 3]}', "json"),
        ("numbers.json", "[1, 2, 3]", "json"),
        ("events.log", '{"a": 1}\n{"a": 2}\n', "table"),
    ],
)
def test_the_shape_says_which_reader_suits(tmp_path, name, text, shape):
    (tmp_path / name).write_text(text)
    assert preview(tmp_path / name).shape == shape


def test_a_preview_is_small_and_printable_whatever_the_file(tmp_path):
    long = "\x1b[2J" + "x" * 2000
    files = {
        "wide.csv": ",".join(f"{long}{n}" for n in range(200)) + "\n" + ",".join([long] * 200),
        "deep.json": json.dumps({f"{long}{n}": {"a": [long] * 5, "b": 1} for n in range(100)}),
        "long.txt": f"{long}\n" * 200,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        seen = preview(tmp_path / name)
        shown = "".join([*seen.sample, *(column.name for column in seen.columns)])
        assert 0 < len(shown) < 5000
        assert "\x1b" not in shown


def test_an_ambiguous_column_is_shown_as_it_is_written(tmp_path):
    path = tmp_path / "days.json"
    path.write_text('[{"day": "01/02/2024"}]')
    assert preview(path).sample == ('{"day": "01/02/2024"}',)
    assert preview(f"{path}::dayfirst=true").sample == ('{"day": "2024-02-01"}',)


def test_the_reader_loads_nothing_but_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import functionz.files;"
        "print({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "{'functionz'}"

import json

import pytest

from functionz.errors import InputError
from functionz.library.evaluation import Item, is_right, read_items

ROWS = [{"request": "Double 2 cafés", "expected": 4}, {"request": "Is 7 prime?", "expected": True}]


@pytest.mark.parametrize("text", ["\r\n".join(map(json.dumps, ROWS)), json.dumps(ROWS, indent=2)])
def test_a_set_is_lines_or_a_list(tmp_path, text):
    (tmp_path / "set").write_bytes(text.encode("utf-16"))
    assert read_items("set") == [Item(**row) for row in ROWS]


@pytest.mark.parametrize("row", ['{"request": " ", "expected": 1}', '{"request": "a", "expected": NaN}', "1"])
def test_a_row_that_cannot_be_scored_is_named(tmp_path, row):
    (tmp_path / "set").write_text(f"{json.dumps(ROWS[0])}\n{row}")
    with pytest.raises(InputError, match="line 2"):
        read_items("set")


def test_an_expected_number_may_be_in_quotes():
    assert is_right(42.164, "42.16") and is_right("007", "007")
    assert not (is_right(43, "42.16") or is_right(1, "true") or is_right("42", 42))

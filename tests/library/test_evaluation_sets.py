import json

import pytest

from functionz.core.errors import InputError
from functionz.library.evaluation import Item, evaluate, is_right, read_items
from tests.builder.replies import GOOD, REQUEST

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


@pytest.mark.parametrize(
    ("words", "script", "right"),
    [
        ("99.5", "result = 37.5 * 1.8 + 32\nprint('done')", True),
        ("37.5 °C is 99.5 °F.", "print('It is', 37.5 * 1.8 + 32)", True),
        ("99.5°F", "degrees = 37.5 * 1.8 + 32", True),
        ("It is 99.5", "37.5 * 1.8 + 32", True),
        ("Not 99.5 but 98", "print(37.5 * 1.8)", False),
        ("Warm", "print(", False),
    ],
)
def test_a_baseline_loses_nothing_for_how_it_gives_its_answer(fz, model, words, script, right):
    model.add(GOOD, words, f"```python\n{script}\n```")
    marks = evaluate(fz, [Item(REQUEST, 99.5)], effort="quick")
    assert [mark.right for mark in marks] == [True, right, right]

"""What is said of a result that differs from its example, or from the one before."""

import pytest

from functionz.core.records import Example
from functionz.core.term import Args
from functionz.registry.examples import Result
from functionz.registry.result_changes import what_changed

ROWS = [{"invoice": f"R{number}", "open": number} for number in range(30)]


@pytest.mark.parametrize(
    ("actual", "difference"),
    [
        (ROWS[:-1], "R29 is gone"),
        ([*ROWS[:-1], {"invoice": "R29", "open": 5}], "R29 open 29 → 5"),
        ([*ROWS[:-2], ROWS[-1], ROWS[-2]], "the order of the rows"),
        ([{"invoice": row["invoice"]} for row in ROWS], "column open is gone"),
        ([{"paid": False, **row} for row in ROWS[1:]], "column paid is new; R0 is gone"),
    ],
)
def test_a_difference_is_named_where_two_long_results_start_alike(actual, difference):
    example = Example(Args(kwargs={"paths": [f"kept:{'0' * 32}/may.csv"]}), ROWS)
    said = str(Result("unpaid", example, actual))
    assert said.startswith("unpaid(paths=['may.csv']) gave") and said.endswith(f"(Changed: {difference})")


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ({"book": "/h/outputs/66f/a.xlsx"}, {"book": "/h/outputs/563/a.xlsx"}, "a.xlsx is written anew"),
        ("/h/data/1/a.xlsx", "/h/data/2/a.xlsx", "/h/data/1/a.xlsx → /h/data/2/a.xlsx"),
        (list(range(100)), [*range(99), 7], "item 100 99 → 7"),
        ([{"a": 1}, {"a": 1}], [{"a": 1}, {"a": 2}], "row 2 a 1 → 2"),
        ([{"a": 1}], [{"b": 1}], "column a is gone; column b is new"),
    ],
)
def test_a_change_is_said_once_and_in_the_users_terms(before, after, said):
    assert what_changed(before, after) == f"Changed: {said}."

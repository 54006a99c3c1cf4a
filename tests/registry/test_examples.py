"""What is said of an example that fails."""

import pytest

from functionz.core.records import Example
from functionz.core.term import Args
from functionz.registry.examples import Result

ROWS = [{"invoice": f"R{number}", "open": number} for number in range(30)]


@pytest.mark.parametrize(
    ("actual", "difference"),
    [
        (ROWS[:-1], "R29 is gone"),
        ([*ROWS[:-1], {"invoice": "R29", "open": 5}], "R29 open 29 → 5"),
        ([*ROWS[:-2], ROWS[-1], ROWS[-2]], "the order of the rows"),
    ],
)
def test_a_difference_is_named_where_two_long_results_start_alike(actual, difference):
    example = Example(Args(kwargs={"paths": [f"kept:{'0' * 32}/may.csv"]}), ROWS)
    said = str(Result("unpaid", example, actual))
    assert said.startswith("unpaid(paths=['may.csv']) gave") and said.endswith(f"(Changed: {difference})")

import re
import tracemalloc
from pathlib import Path

import pytest

from functionz.builder.request.grounding import Grounding
from functionz.builder.request.literals import read_request
from functionz.core import limits, values
from functionz.core.errors import TooLarge
from functionz.core.masking import Masker

ROW = re.compile(r"\| ([\d,]+) (\w+) \| `(\w+)` \|$", re.M)


def test_the_page_states_every_limit_as_it_is():
    page = (Path(__file__).parent.parent / "docs" / "limits.md").read_text("utf-8")
    stated = {
        name: int(number.replace(",", "")) * (2**20 if unit == "MiB" else 1)
        for number, unit, name in ROW.findall(page)
    }
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


def doubled(value):
    for _ in range(60):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    "make",
    [
        lambda: doubled([]),
        lambda: doubled({"a": (1, b"x")}),
        lambda: ["x" * 10**6] * 10**5,
        lambda: [{"text": "x" * 10**6}] * 10**5,
        lambda: [[0] * 10**5] * 10**5,
        lambda: [1 << 10**7] * 10**5,
    ],
)
def test_a_value_that_repeats_its_parts_is_refused_before_it_is_written_out(make):
    value = make()
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="the limit is"):
            values.dumps(value)
        assert tracemalloc.get_traced_memory()[1] < 2 * limits.VALUE_BYTES
    finally:
        tracemalloc.stop()


def test_a_call_with_such_a_value_is_refused_and_logged(fz):
    fz.add_function("same", code="def same(x): return x")
    fz.add_key("api_key", "hunter22")
    with pytest.raises(TooLarge):
        fz.execute_function("same", doubled([]))
    assert fz.execute_function("same", 1) == 1
    assert len(fz.get_logs("same")) >= 1


@pytest.mark.parametrize(
    "odd", [{"$": 1}, {1: 2}, {"a": (1,)}, {"a": 2**80}, {"a": float("inf")}, {"a": [b"x"]}, {}]
)
def test_a_long_table_is_encoded_as_its_rows_are(odd):
    rows = [*({"id": n, "name": "x", "price": None} for n in range(40)), odd]
    assert values.encode(rows) == list(map(values.encode, rows))
    assert values.plain(rows) == list(map(values.plain, rows))
    assert values.loads(values.dumps(rows)) == rows


@pytest.mark.parametrize("secret", ["hunter22", 'pä"ss\\\n'])
def test_a_secret_is_found_anywhere_in_a_large_value(secret):
    rows, mask = [{"id": n} for n in range(100)], Masker([secret])
    assert mask(rows) is rows
    for hidden in (secret, secret.encode(), Path(secret)):
        assert mask([*rows, {"id": hidden}])[-1] == {"id": "[secret]"}


@pytest.mark.parametrize("unit", ["[", '[\\"', "11,1", " 'a ‘b “c"])
def test_the_longest_request_is_read_whatever_it_holds(unit):
    reading = read_request("Add [1, 2] to " + unit * (limits.REQUEST_CHARS // len(unit) - 20))
    assert reading.literals[0].value == [1, 2]


def test_a_list_is_found_after_many_brackets_that_hold_none():
    assert read_request("[a] " * 100 + "[1, 2]").literals[-1].value == [1, 2]


def test_each_item_of_a_long_list_is_traced_to_its_place():
    numbers = list(range(5000))
    found = Grounding.of({"items": numbers}, read_request(" ".join(map(str, numbers))))
    assert (found.open_slots, found.invented) == (numbers, [])

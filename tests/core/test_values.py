"""Tagged JSON: values arrive as they left, and no input makes decoding fail in a way of its own."""

import contextlib
import datetime as dt
import enum
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from functionz.core import limits, values
from functionz.core.errors import InputError, TooLarge

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)

zones = st.sampled_from([None, dt.UTC, ZoneInfo("Europe/Paris"), dt.timezone(dt.timedelta(minutes=-210))])
keys = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(max_size=5),
    st.sampled_from(["$", "v", "\udc80", 2**53 + 1, -(7**300)]),
    st.binary(max_size=5),
    st.dates(),
    st.uuids(),
)
scalars = st.one_of(
    keys,
    st.floats(),
    st.decimals(),
    st.fractions(),
    st.complex_numbers(),
    st.datetimes(timezones=zones),
    st.times(),
    st.timedeltas(),
    st.builds(bytearray, st.binary(max_size=5)),
    st.builds(range, st.integers(), st.integers()),
    st.just(Path("a/b")),
)
anything = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.lists(inner, max_size=3).map(tuple),
        st.sets(keys, max_size=3),
        st.frozensets(keys, max_size=3),
        st.dictionaries(keys | st.tuples(keys), inner, max_size=3),
    ),
    max_leaves=8,
)
tags = st.sampled_from([*values._DECODERS, *values._COLLECTIONS, "dict", "unknown"])
tagged = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "0x0", "1e9", "2024-01-01", "Europe", "/"]),
    lambda inner: st.lists(inner, max_size=3) | st.fixed_dictionaries({"$": tags | inner, "v": inner}),
    max_leaves=8,
)


def exactly(value):
    """A form that tells apart what `==` does not (1 and True, 0.0 and -0.0), and equates NaNs."""
    if isinstance(value, (set, frozenset)):
        return type(value), sorted(map(repr, value))
    if isinstance(value, (list, tuple, dict)):
        return type(value), [exactly(item) for item in (value.items() if isinstance(value, dict) else value)]
    return repr(value)


@seeded
@given(anything)
def test_a_value_arrives_as_it_left(value):
    text = values.dumps(value)
    assert text.isascii()
    assert exactly(values.loads(text)) == exactly(value)


@seeded
@given(anything)
def test_the_plain_form_is_strict_json(value):
    simple = values.plain(value)
    assert json.loads(json.dumps(simple, allow_nan=False)) == simple


@seeded
@given(tagged)
def test_malformed_data_is_an_input_error_or_a_value_that_can_cross_again(data):
    with contextlib.suppress(InputError):
        value = values.loads(json.dumps(data))
        assert exactly(values.loads(values.dumps(value))) == exactly(value)


@pytest.mark.parametrize(
    "odd", [2**53, 2**53 + 1, -(10**400), float("nan"), float("-inf"), True, (1,)], ids=range(7)
)
@pytest.mark.parametrize("usual", [1, 0.5, "a"])
def test_a_long_list_is_encoded_as_its_items_are(usual, odd):
    column = [usual] * 50 + [odd]
    assert values.encode(column) == [values.encode(item) for item in column]
    assert exactly(values.loads(values.dumps(column))) == exactly(column)


def test_an_integer_has_no_digit_limit():
    assert values.loads(values.dumps(7**20000)) == 7**20000


def test_equal_sets_are_equal_text():
    assert values.dumps({8, 0, "a"}) == values.dumps({"a", 0, 8})


def test_richer_objects_cross_as_their_data():
    import numpy

    @dataclass
    class Point:
        x: int

    rich = [Point(1), enum.Enum("Colour", "RED").RED, Counter("aa"), numpy.arange(2), numpy.float32(0.5)]
    assert values.loads(values.dumps(rich)) == [{"x": 1}, 1, {"a": 2}, [0, 1], 0.5]


def test_what_cannot_cross_is_refused_or_in_a_log_described():
    with pytest.raises(InputError, match="type object"):
        values.dumps([object()])
    assert values.loads(values.dumps([print], lenient=True)) == ["<built-in function print>"]


def test_costly_input_is_refused():
    looped = []
    looped.append(looped)
    colliding = {"$": "set", "v": values.encode([n * (2**61 - 1) for n in range(1000)])}
    with pytest.raises(TooLarge):
        values.dumps(looped)
    for text in ("[" * 200 + "]" * 200, "[" * 10**5, " " * (limits.VALUE_BYTES + 1), json.dumps(colliding)):
        with pytest.raises(TooLarge):
            values.loads(text)

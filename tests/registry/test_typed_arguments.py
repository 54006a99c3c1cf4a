import asyncio
import shutil
from decimal import Decimal
from enum import Enum
from pathlib import Path

import pytest
from pydantic import TypeAdapter, ValidationError

import functionz
from functionz import Context, Functionz, InvalidArguments
from functionz.sandbox.annotated import uses_of
from functionz.sandbox.inside.habits import habits, left_plain

pytestmark = pytest.mark.databases("sqlite")

SOURCE = Path(__file__).with_name("typed_functions.py")
RELEASED = Path(__file__).parents[1] / "release" / "typed_arguments.db"
"""SOURCE, as release 0.1 stored it."""

AS_RELEASED = [
    ("plain_subscript", [{"x": 1, "z": 2}], 1),
    ("plain_helper", [[{"x": 1}, {"x": 2.5}]], [1, 2.5]),
    ("plain_sorted", [{"a": {"x": 2}, "b": {"x": 1}}], [{"x": 1}, {"x": 2}]),
    ("plain_by_hand", [{"x": 1}], 7),
    ("plain_json", [[{"unitPrice": 1}]], '{"orders": [{"unitPrice": 1}]}'),
    ("plain_equal", ["a"], True),
    ("plain_equal", ["not a member"], False),
    ("plain_value", ["a"], True),
    ("plain_lookup", ["b"], 2),
    ("plain_text", ["a"], "kind a"),
    ("plain_filter", [[{"kind": "a"}, {"kind": "b"}], "b"], [{"kind": "b"}]),
    ("plain_sum", [[0.1, 0.2]], 0.1 + 0.2),
    ("plain_rate", [2.0, 0.5, 1.5], 3.5),
    ("plain_append", [[1], [3, 2]], [1, 3]),
    ("plain_dates", [[{"on": "31/01"}]], [["31", "01"]]),
    ("plain_parsed", [{"day": "2026-02-01"}, "B"], (2, "b")),
]
ON_TABLES = [("plain_rows", [[{"n": 1}, {"n": 2}]], 3), ("plain_empty", [[4, 5]], 4)]


@pytest.fixture
def released(tmp_path):
    with Functionz(shutil.copy(RELEASED, tmp_path)) as library:
        yield library


def test_code_that_was_written_for_plain_data_still_gets_it(released):
    for name, arguments, expected in AS_RELEASED:
        assert repr(released.execute_function(name, *arguments)) == repr(expected), name
    assert released.lax(2.5, 1, ["x"], [2.5], 2.5) == "(2.5, 1, ['x'], (2.5,), 2.5)"


def test_any_other_gets_what_it_annotates(released):
    assert released.is_a("a") == [True, "C.A"]
    assert released.add(0.1, 0.2) == Decimal("0.3")
    assert released.shown(
        {"x": 1},
        {"k": [{"x": "2"}, None]},
        {"unit_price": 1.1},
        "2026-01-31",
        [["a", "f.csv"]],
        {"day": "2026-02-01", "count": 2.5},
        None,
        1.5,
    ) == (
        "Point(x=1, y=7) {'k': [Point(x=2, y=7), None]} "
        "Order(unit_price=Decimal('1.1'), places=[], kind=<C.B: 'b'>) datetime.date(2026, 1, 31) "
        "{(<C.A: 'a'>, PosixPath('f.csv'))} {'day': datetime.date(2026, 2, 1), 'count': 2.5} Decimal('1.5')"
    )


@pytest.mark.slow
def test_arrays_and_frames_cross_between_functions(released):
    assert released.double([1, 2]) == [2, 4]
    assert released.shown(sample={"values": [1, 2], "size": 9}) == "Sample(values=array([1, 2]), size=0)"
    assert released.report() == [[[2], 2], [["n", "day"], 2]]
    assert released.load(3) == []
    for name, arguments, expected in ON_TABLES:
        assert released.execute_function(name, *arguments) == expected
    assert released.plain_caller()[:2] == [1, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("is_a", {"c": "z"}, "c: Input should be 'a' or 'b'"),
        ("shown", {"day": "2026-02-30"}, "day: Input should be a valid date"),
        ("shown", {"nested": {"k": [{"y": 1}]}}, r"nested\.k\.0\.x: Field required"),
        ("shown", {"p": {"x": 1, "why": 2}}, r"p\.why: Unexpected"),
        ("add", {"a": 1, "b": None}, "b: "),
        ("double", {"a": "text"}, "a: Input should be a list"),
        ("double", {"a": [[1], [1, 2]]}, "a: setting an array"),
    ],
)
def test_what_cannot_be_rebuilt_is_refused_by_name(released, name, arguments, said):
    with pytest.raises(InvalidArguments, match=said):
        released.execute_function(name, **arguments)


def test_the_same_source_makes_no_new_version(released):
    assert {record.version for record in released.load_functions(SOURCE)} == {1}


def test_pydantic_is_loaded_only_for_a_value_that_needs_it(fz):
    code = "import sys\ndef f(n: int, days: list[date], t: tuple = ()): return 'pydantic' in sys.modules"
    fz.add_function("f", code=code)
    assert not fz.f(1, ["2026-01-31"], (1,))


@pytest.mark.parametrize(
    ("function", "plain"),
    [
        ("def f(d: Decimal, percent: int): return d * (1 + percent / 100)", True),
        ("def f(d: list[Decimal]): return sum(d) / len(d)", False),
        ("def f(d: Decimal): return d.quantize(1) if d > 0.5 else 0", False),
        ("def f(d: Decimal): return stored(d)", True),
        ("def f(c: list[C]): return sorted(c)", True),
        ("def f(c: list[C]): return c.count('a')", True),
        ("def f(c: C, text: str): return text.split(c)", True),
        ("def f(c: C):\n match c:\n  case 'a': return 1", True),
        ("def f(c: C): return {C.A: 1}[c]", False),
        ("def f(c: C):\n c = c.value\n return c == 'a'", False),
        ("def f(t: tuple): return t + [1]", True),
        ("def f(t: tuple[int, int]): return {t: t[0]}", False),
    ],
)
def test_the_codes_own_use_says_whether_it_was_written_for_plain_data(function, plain):
    code, names = f"class C(Enum):\n A = 'a'\n{function}", {"Enum": Enum, "Decimal": Decimal}
    exec(code, names)
    assert bool(left_plain(habits(names["f"].__annotations__, uses_of("f", code)))) is plain


def test_restricted_code_gets_its_types_too(fz):
    code = "from __future__ import annotations\nimport datetime, decimal\n"
    code += "def f(pair: tuple[decimal.Decimal, datetime.date]): return repr(pair)"
    fz.add_function("f", code=code, policy="strict")
    assert fz.f([1.5, "2026-01-31"]) == "(Decimal('1.5'), datetime.date(2026, 1, 31))"


def test_as_function_keeps_nested_schemas(released):
    points = TypeAdapter(functionz.as_function("plain_helper", released).__annotations__["points"])
    (point,) = points.json_schema()["$defs"].values()
    assert (point["required"], point["properties"]["y"]["default"]) == (["x"], 7)
    with pytest.raises(ValidationError):
        points.validate_python([{"x": "one"}])


def test_calling_and_asking_can_be_awaited(fz, model):
    fz.add_function("area", code="def area(w, h=3): return w * h")
    fz.add_function("one", code="def one(): return 1")
    model.add("Paris")

    async def main():
        return await asyncio.gather(
            Context().call("area", 2),
            Context().call("area", {"w": 2, "h": 5}),
            Context().call("one"),
            fz.execute_function_async("area", 2, h=4),
            functionz.ask_async("What is the capital of France?"),
        )

    *values, answer = asyncio.run(main())
    assert (values, answer.value) == ([6, 10, 1, 8], "Paris")

"""Ordinary Python runs at both levels, and its results and errors come back whole."""

import datetime as dt
import math
from decimal import Decimal

import pytest

from functionz.core import limits
from functionz.core.errors import FunctionError, InputError, InvalidArguments, TooLarge
from functionz.core.records import Import

ORDINARY = """
from __future__ import annotations
import asyncio, enum, os, shutil, sqlite3, sys, tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple
from zoneinfo import ZoneInfo

class Colour(enum.Enum):
    RED = 1

class Pair(NamedTuple):
    left: int
    right: int

@dataclass
class Shape:
    made: ClassVar[int] = 0
    sides: int
    tags: list[str] = field(default_factory=list)

class Square(Shape):
    def __init__(self):
        super().__init__(4)
        self.__hidden, self._half = 2, 1
    def __len__(self):
        return self.__hidden + self._half

def _counted():
    count: int = 0
    def bump():
        nonlocal count
        count += 1
        return count
    yield from (bump(), bump())

async def _later(x):
    await asyncio.sleep(0)
    return x

def f():
    seen = {"n": 0}
    seen["n"] += 1
    match Square(), Colour.RED:
        case Shape(sides=n), Colour.RED:
            seen["sides"] = n
    with ThreadPoolExecutor(40) as pool, tempfile.TemporaryDirectory() as folder:
        seen["sum"] = sum(pool.map(abs, range(-50, 0)))
        Path("note.txt").touch()
        Path("note.txt").write_text("é")
        seen["copy"] = Path(shutil.copy2("note.txt", os.path.join(folder, "b"))).read_text()
    try:
        raise ExceptionGroup("both", [KeyError()])
    except* KeyError as group:
        seen["group"] = type(group).__name__
    moment = datetime.strptime("2024-07-01", "%Y-%m-%d").replace(tzinfo=ZoneInfo("Europe/Paris"))
    (answer,) = sqlite3.connect("local.db").execute("select 6 * 7").fetchone()
    print("done", file=sys.stderr)
    return seen, len(Square()), list(_counted()), asyncio.run(_later(Pair(1, 2))), f"{moment:%z}", answer
"""


@pytest.mark.parametrize("level, policy", [("box", "default"), ("box", "strict"), ("fallback", "default")])
def test_ordinary_python_runs(request, level, policy):
    seen = {"n": 1, "sides": 4, "sum": 1275, "copy": "é", "group": "ExceptionGroup"}
    assert request.getfixturevalue(level).run(ORDINARY, policy=policy) == (
        seen,
        3,
        [1, 2],
        (1, 2),
        "+0200",
        42,
    )


def test_installed_packages_and_the_table_reader_can_be_imported(either):
    source = "import functionz.files\ndef f():\n    return numpy.ones((2, 200)) @ numpy.ones(200)"
    assert either.run(source, imports=["numpy"]) == [200, 200]


def test_values_arrive_as_they_left(either):
    value = [(1, {2}), b"\xff", dt.date(2024, 2, 29), Decimal("1.10"), 7**9000, {(1, 2): None}, "\udc80"]
    result, nan = either.run("def f(x, y):\n    return x, y", value, math.nan)
    assert result == value
    assert math.isnan(nan)


def test_a_large_value_crosses_both_ways(box):
    assert box.run("def f(x):\n    return x.upper()", "ab" * 4_000_000) == "AB" * 4_000_000


@pytest.mark.parametrize(
    "source", ["def f():\n    yield 1", "async def f():\n    yield 1", "def f():\n    return map(abs, [-1])"]
)
def test_a_generator_becomes_a_list(box, source):
    assert box.run(source) == [1]


def test_code_sees_imports_secrets_and_datetime_unless_it_defines_them(box):
    source = "json = 'mine'\ndef f():\n    return json, urllib.parse.quote(KEY), datetime(2024, 1, 2).day"
    assert box.run(source, imports=["json", "urllib.parse"], secrets={"KEY": "a b"}) == ("mine", "a%20b", 2)


def test_an_error_keeps_its_type_and_the_records_own_lines(either):
    source = """\
        class Odd(KeyError): pass
        def check():
            raise Odd(3)
        def f():
            print("so far")
            check()
    """
    with pytest.raises(KeyError) as caught:
        either.run(source)
    assert isinstance(caught.value, FunctionError)
    assert caught.value.type_name == "Odd"
    assert caught.value.traceback.splitlines()[1:] == [
        '  File "<function f>", line 6, in f',
        "    check()",
        '  File "<function f>", line 3, in check',
        "    raise Odd(3)",
        "Odd: 3",
    ]
    assert either.ctx.trace[0]["output"] == "so far\n"


@pytest.mark.parametrize(
    "source, type_name",
    [
        ("def f():\n    exit(2)", "SystemExit"),
        ("def f():\n    return f()", "RecursionError"),
        ("def f():\n    return input()", "EOFError"),
        ("def f(:", "SyntaxError"),
        ("def g(): pass", "NameError"),
        ("def f():\n    return len(1)", "TypeError"),
        ("def f():\n    return open('nowhere.txt')", "FileNotFoundError"),
    ],
)
def test_whatever_the_code_raises_is_a_function_error(box, source, type_name):
    with pytest.raises(FunctionError) as caught:
        box.run(source)
    assert caught.value.type_name == type_name


def test_arguments_that_do_not_bind_are_the_callers_mistake(box):
    with pytest.raises(InvalidArguments, match=r"'b'.*\(a, b\)"):
        box.run("def f(a, b): pass", 1)


def test_a_result_that_cannot_cross_is_explained(box):
    with pytest.raises(InputError, match="type object"):
        box.run("def f():\n    return object()")
    with pytest.raises(TooLarge, match="contains itself"):
        box.run("def f():\n    x = []\n    x.append(x)\n    return x")


def test_a_missing_package_names_the_command_and_is_not_installed(box):
    with pytest.raises(ModuleNotFoundError, match="pip install absent-dist") as caught:
        box.run("def f(): pass", imports=[Import("absent_module.part", "absent-dist")])
    assert caught.value.context["package"] == "absent-dist"


def test_output_is_captured_in_order_and_capped(box, capfd):
    box.run("import os\ndef f():\n    print('a')\n    os.write(2, b'b')\n    print('c' * 5 * 10**6)")
    output = box.ctx.trace[0]["output"]
    assert output.startswith("a\nbccc")
    assert len(output) == limits.OUTPUT_CHARS
    assert capfd.readouterr() == ("", "")


def test_a_warning_about_the_code_is_not_the_hosts(box, recwarn):
    assert box.run("def f():\n    return 1 is 1") is True
    assert not recwarn


def test_nothing_is_left_from_an_earlier_call(either):
    source = """
        import json, os, random
        def f():
            found = hasattr(json, "mark"), os.listdir()
            json.mark = open("left", "w")
            return found, random.random()
    """
    first, second = either.run(source), either.run(source)
    assert first[0] == second[0] == (False, [])
    assert first[1] != second[1]

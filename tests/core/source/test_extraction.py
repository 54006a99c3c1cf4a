import linecache
import math
import re

import pytest

from functionz.core.errors import InputError, NotAdmitted
from functionz.core.source.extraction import extract, split_module

WORD = re.compile(r"\w+")
UNUSED = "left behind"


def run(code, name, *args, **provided):
    exec(code, provided)
    return provided[name](*args)


def count_words(text):
    return _size(WORD.findall(text))


def _size(items):
    return math.floor(len(items))


def test_a_function_takes_just_what_it_needs_from_its_module():
    code = extract(count_words).code
    assert run(code, "count_words", "a b c") == 3
    assert "UNUSED" not in code and "pytest" not in code


def test_a_nested_function_takes_local_helpers_and_constants_and_keeps_its_strings():
    import json

    rates = {"a": 2}

    def double(n):
        return n * rates["a"]

    def report(n):
        return f"""{json.dumps(double(n))}
        end"""

    assert run(extract(report).code, "report", 2) == report(2)


def test_a_closure_over_live_state_is_refused_by_name(tmp_path):
    calls, count = [], 0

    def appends():
        calls.append(1)

    def counts():
        nonlocal count
        count += 1

    def reads_a_fixture():
        return tmp_path

    for function, name in [(appends, "calls"), (counts, "count"), (reads_a_fixture, "tmp_path")]:
        with pytest.raises(InputError, match=f"`{name}`"):
            extract(function)
    for step in (1, 2):

        def steps():
            return step  # noqa: B023

        with pytest.raises(InputError, match="`step`"):
            extract(steps)


@pytest.mark.parametrize("function", [lambda x: x, len, "".join, eval("lambda: 0")])
def test_what_is_not_a_plain_function_is_refused(function):
    with pytest.raises(InputError, match="not a plain function"):
        extract(function)


def test_a_function_with_no_source_points_to_add_function():
    namespace = {}
    exec("def f(): pass", namespace)
    with pytest.raises(InputError, match="add_function"):
        extract(namespace["f"])


def test_a_notebook_function_takes_what_earlier_cells_defined(monkeypatch):
    namespace = {"__name__": "__main__"}
    cells = [
        "import math as m\nfrom fractions import Fraction\nSCALE = {'x': 2}\n",
        "import os, re\nWORD = re.compile('a+')\nKEY = os.environ['SOME_KEY']\n",
        "class Box:\n    side = 3\n",
        "def grow(n):\n    return n * SCALE['x']\n",
        "def size():\n    return m.floor(Fraction(grow(Box.side))), WORD.findall(KEY)\n",
    ]
    monkeypatch.setenv("SOME_KEY", "aa-private")
    for number, cell in enumerate(cells):
        name = f"<cell {number}>"
        monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
        exec(compile(cell, name, "exec"), namespace)
    code = extract(namespace["size"]).code
    assert (run(code, "size"), "private" in code) == ((6, ["aa", "a"]), False)


PACK = """
import os, math
import babyagi as agi
from functionz.core.framework import func

TABLE = {}
for n in range(3):
    TABLE[n] = n * n
api_key = os.environ["KEY"]
print("loading")

def shared(n):
    return TABLE[n]

@func.register_function(
    metadata={"description": "Squares"},
    key_dependencies=["api_key"],
)
def square(n):
    return shared(n), api_key

@agi.register_function()
async def both(n):  # 两个
    return "é", agi.square(n), list(map(square, [n])), math.pi

if __name__ == "__main__":
    TABLE = None
"""


def test_a_pack_is_split_without_being_run():
    square, both = split_module(PACK)
    assert square.options == {"metadata": {"description": "Squares"}, "key_dependencies": ["api_key"]}
    assert run(square.code, "square", 2, api_key="k") == (4, "k")
    assert both.dependencies == ("square",)
    assert both.code == (
        "import math\n\n\nasync def both(n):  # 两个\n"
        '    return "é", func.square(n), list(map(square, [n])), math.pi\n'
    )


def test_a_plain_file_gives_its_public_functions():
    first, second = split_module(
        "K = 1; J = 2\ndef _k(): return K\ndef a(): return _k()\ndef b(): return a()"
    )
    assert (run(first.code, "a"), "J" in first.code) == (1, False)
    assert (second.code, second.dependencies) == ("def b(): return a()\n", ("a",))


def test_options_that_would_need_running_are_refused_with_the_line():
    with pytest.raises(NotAdmitted, match=r"pack\.py, line 1: the imports of f"):
        split_module("@func.register_function(imports=find())\ndef f(): pass", "pack.py")


def test_what_a_script_goes_on_to_do_is_not_part_of_its_functions():
    script = "import os\nrate = 2\ndef f(): return os.sep * rate\nos.remove('old')\nrate = len(f())\n"
    assert split_module(script)[0].code == "import os\n\nrate = 2\n\n\ndef f(): return os.sep * rate\n"

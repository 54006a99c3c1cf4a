import json
import math
import os
import threading

import pytest

from functionz import Context, InputError, SandboxedTool, SandboxViolation, SecureExecutor, sandboxed
from functionz.terms import Par, Tool

pytestmark = pytest.mark.usefixtures("fz")
FACTOR = 3


def _scaled(x):
    return x * FACTOR


@sandboxed
def hypotenuse(a: float, b: float = 4) -> float:
    """The long side."""
    return _scaled(math.hypot(a, b))


def test_a_sandboxed_function_is_a_function_and_a_term():
    ctx = Context()
    assert hypotenuse(3, 4) == hypotenuse(b=4, a=3) == hypotenuse(3, ctx) == 15
    assert (hypotenuse >> str)(3) == "15.0"
    assert [event.name for event in ctx.trace if event.is_span] == ["hypotenuse"]
    assert hypotenuse.signature().description == "The long side."


def test_the_decorator_takes_limits():
    @sandboxed("strict", timeout=0.3)
    def spin():
        while True:
            pass

    with pytest.raises(SandboxViolation, match=r"0\.3 s"):
        spin()
    with pytest.raises(InputError, match="Did you mean timeout"):
        sandboxed(timeuot=1)


def test_a_refusal_names_the_argument_that_allows_it(tmp_path):
    (tmp_path / "a.txt").write_text("text")

    def read(path):
        with open(path) as file:  # noqa: PTH123
            return file.read()

    with pytest.raises(SandboxViolation, match=r"grants=\['read:.*a\.txt'\]"):
        SandboxedTool("read", read)("a.txt")
    assert SandboxedTool("read", read, grants="read:a.txt")("a.txt") == "text"


def test_lambdas_closures_and_library_functions_run():
    def adder(amount):
        def add(x, times=amount):
            return x + amount * times

        return add

    pair = (lambda x: _scaled(x) + FACTOR, lambda x: [(lambda: -x)() for _ in "a"])
    functions = [*pair, lambda x: 7, adder(2), json.dumps, str, math.sqrt]
    assert [SandboxedTool("a tool", item)(4) for item in functions] == [15, [-4], 7, 8, "4", "4", 2]
    assert SandboxedTool("upper", str.upper)("a") == "A"


def test_a_function_that_needs_a_live_object_is_refused():
    lock = threading.Lock()
    with pytest.raises(InputError, match="`lock`"):
        SandboxedTool("locked", lambda x: lock.locked())
    with pytest.raises(InputError, match="only in this process"):
        SandboxedTool("locked", lock.locked)


def test_a_secure_executor_moves_every_tool_of_a_tree():
    tree = Par(Tool("a", lambda x: os.getpid()), Tool("b", abs) >> Tool("c", lambda x: os.getpid()))
    assert set(tree(1)) == {os.getpid()}
    assert os.getpid() not in SecureExecutor("strict").run(tree, 1)


def test_a_sandboxed_tool_calls_records(fz):
    @fz.register_function()
    def double(x):
        return 2 * x

    assert SandboxedTool("twice", lambda x: double(x))(4) == 8
    assert len(fz.get_logs("double")) == 1

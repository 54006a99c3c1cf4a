"""Calls from sandboxed code go back through the host."""

import pytest

from functionz.core.errors import Denied, FunctionError, NotFound, SandboxViolation, TooLarge
from functionz.core.gate import Decision, Verdict
from functionz.core.term import Args
from functionz.terms import Tool

PID = "import os\ndef pid():\n    return os.getpid()"
SHARES = "import os\ndef f():\n    return pid() == os.getpid()"


def test_each_call_is_a_span_with_its_own_output(either):
    either.add("double", "def double(x):\n    print('inner')\n    return 2 * x")
    source = """
        def f():
            print("before")
            results = double(1), func.double(x=2), func.execute_function("double", 3)
            print("after")
            return results
    """
    assert either.run(source, dependencies=("double",)) == (2, 4, 6)
    spans = [(event.name, event["output"]) for event in either.ctx.trace if event.is_span]
    assert spans == [("f", "before\nafter\n"), *[("double", "inner\n")] * 3]


@pytest.mark.parametrize(
    "access, shared",
    [
        ({}, True),
        ({"secrets": {"KEY": "x"}}, False),
        ({"grants": "read:."}, False),
        ({"policy": "strict"}, False),
    ],
)
def test_a_child_is_shared_only_with_equal_access(box, access, shared):
    box.add("pid", PID, **access)
    assert box.run(SHARES, dependencies=("pid",)) is shared


def test_code_that_a_host_function_runs_gets_a_child_of_its_own(box):
    box.terms["pid"] = Tool("pid", box.add("pid", PID))
    assert box.run(SHARES, dependencies=("pid",)) is False


def test_threads_get_their_own_answers(box):
    box.add("square", "def square(x):\n    return func.same(x) * x")
    box.terms["same"] = Tool("same", lambda x: x)
    source = """
        from concurrent.futures import ThreadPoolExecutor
        def f():
            return list(ThreadPoolExecutor(8).map(square, range(40)))
    """
    assert box.run(source, dependencies=("square",)) == [x * x for x in range(40)]


def test_async_code_awaits_async_functions_and_calls_plain_ones(box):
    box.add("plain", "def plain(x):\n    return func.later(x) + 1")
    box.add("later", "async def later(x):\n    return x")
    source = """
        import asyncio
        async def f():
            return await later(1), await asyncio.gather(later(2), later(3)), plain(3)
    """
    assert box.run(source, dependencies=("plain", "later")) == (1, [2, 3], 4)


def test_a_nested_error_is_caught_under_its_built_in_type(box):
    box.add("lookup", "def lookup():\n    return {}['k']")
    source = """
        def f():
            for call, kind in ((func.lookup, KeyError), (func.absent, LookupError)):
                try:
                    call()
                except kind as error:
                    yield type(error).__name__, str(error)
    """
    assert box.run(source) == [("KeyError", "'k'"), ("NotFound", "There is no function absent.")]


def test_an_uncaught_nested_error_shows_both_functions_lines(box):
    box.add("invert", "def invert(x):\n    return 1 / x")
    with pytest.raises(FunctionError, match="invert raised ZeroDivisionError") as caught:
        box.run("def f():\n    return func.invert(0)")
    lines = [line.strip() for line in caught.value.traceback.splitlines() if line.startswith("    ")]
    assert lines == ["return func.invert(0)", "return 1 / x"]


def test_an_uncaught_host_error_comes_out_as_itself(box):
    term = box.add("f", "def f():\n    return func.pid()")
    with pytest.raises(NotFound):
        box.call("f")
    box.add("pid", PID)
    with pytest.raises(Denied, match="not today"):
        term(Args(), box.context().narrowed(lambda call: Decision(Verdict.DENY, "not today")))


def test_endless_mutual_recursion_ends(box):
    box.add("g", "def g():\n    return func.f()")
    with pytest.raises(TooLarge, match="nested"):
        box.run("def f():\n    return func.g()")


def test_the_callers_timeout_ends_its_callee(box):
    box.add("spin", "def spin():\n    while True: pass")
    with pytest.raises(SandboxViolation, match="f ran for more"):
        box.run("def f():\n    func.spin()", policy={"timeout": 0.3})
    assert {event.kind for event in box.ctx.trace} == {"error"}

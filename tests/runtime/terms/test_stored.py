import json

import pytest

from functionz import (
    Context,
    Fst,
    Functionz,
    Guard,
    Identity,
    Kernel,
    Kind,
    Lam,
    Loop,
    Node,
    Pair,
    Permission,
    Ref,
    Tool,
    ToolCall,
    lambda_text,
)
from functionz.core.errors import InputError, NotAdmitted, TooLarge
from functionz.terms import NotData


def double(n: int) -> int:
    """Double a number."""
    return n * 2


def factorial(n: int) -> int:
    return n * factorial(n - 1) if n else 1


def big_enough(n: int, step: int) -> bool:
    return n > 100


def test_a_saved_term_runs_in_another_process(fz, python):
    record = fz.save_term("grow", int >> Loop(double, big_enough), description="Double until large.")
    assert record.definition.dependencies == ("grow__big_enough", "grow__double", "grow__int")
    done = python("-m", "functionz", "run", "grow", "7")
    assert (done.out, done.err) == ("112\n", "")


def test_saving_again_makes_a_version_only_for_a_change_and_it_can_be_rolled_back(fz, model):
    model.default = lambda request: request.messages[0]["content"]
    versions = [
        fz.save_term("greet", Lam("greet", text)).version for text in ("Be kind.", "Be kind.", "Be brief.")
    ]
    assert versions == [1, 1, 2]
    assert fz.execute_function("greet", "hi") == "Be brief."
    fz.host.registry.activate("greet", 1)
    assert fz.execute_function("greet", "hi") == "Be kind."
    assert fz.load_term("greet@2") == Lam("greet", "Be brief.")


def test_a_terms_functions_never_replace_the_users_own(fz, cli):
    fz.add_function("double", code="def double(n):\n    return 'mine'\n")
    fz.save_term("both", Pair(double, factorial))
    assert (fz.execute_function("both", 4), fz.execute_function("double", 4)) == ((8, 24), "mine")
    assert lambda_text(fz.load_term("both")) == "λx. PAIR(double(x), factorial(x))"
    assert "λx. PAIR(double(x), factorial(x))" in cli("show", "both").out


def test_a_registered_function_is_referred_to_and_followed(fz):
    @fz.register_function()
    def shift(n: int) -> int:
        return n + 1

    assert fz.save_term("twice", Identity() >> shift >> shift).definition.dependencies == ("shift",)
    fz.add_function("shift", code="def shift(n):\n    return n + 10\n")
    assert fz.execute_function("twice", 0) == 20


def test_code_calls_a_term_that_calls_code(fz, model):
    model.add('{"n": 21}')
    fz.save_term("read_number", Lam("read", output_parser=json.loads) >> Ref("field"))
    fz.add_function("field", code="def field(data):\n    return data['n']\n")
    fz.add_function("outer", code="def outer(text):\n    return 2 * read_number(text)\n")
    assert fz.execute_function("outer", "twenty-one") == 42


def test_a_stored_kernel_uses_a_stored_term_as_a_tool(fz, model):
    fz.save_term("shout", Identity() >> str.upper)
    nodes = [Node("act", Kind.ACT, "Work.", ["shout", "double"])]
    fz.save_term("graph", Kernel(nodes, "act", tools=[double], perm=Permission("full")))
    model.add([ToolCall("shout", {"input": "hi"}), ToolCall("double", {"n": 2})], "done")
    assert fz.execute_function("graph", "task") == "done"
    assert [message["content"] for message in model.requests[1].messages[-2:]] == ["HI", "4"]
    assert model.requests[0].tools[1].description == "Double a number."


def test_a_loaded_term_runs_in_the_library_that_it_came_from(fz):
    with Functionz(":memory:") as other:
        other.save_term("quadruple", Tool("double", double) >> double)
        assert other.load_term("quadruple")(1) == 4
        assert (other.load_term("quadruple") >> str)(1, Context()) == "4"


def test_a_closure_or_a_hook_is_refused_by_name_and_nothing_is_saved(fz):
    seen = []

    def note(x):
        seen.append(x)

    with pytest.raises(NotData, match=r"Tool\('note'\).*`seen`"):
        fz.save_term("a", Tool("double", double) >> note)
    with pytest.raises(NotData, match=r"Tool\('lambda'\)"):
        fz.save_term("a", Guard(double, lambda x: True))
    with pytest.raises(NotData, match=r"ask\.output_parser"):
        fz.save_term("a", Lam("ask", output_parser=lambda text: text))
    assert fz.host.registry.all(builtin=False) == []


def test_examples_bind_later_versions(fz):
    fz.save_term("first", Pair(double, factorial) >> Fst(), examples=[(4, 8)])
    with pytest.raises(NotAdmitted, match="gave 24"):
        fz.save_term("first", Pair(factorial, double) >> Fst())


def test_a_cycle_of_stored_terms_is_refused(fz):
    fz.save_term("a", Identity())
    fz.save_term("b", Identity() >> "a")
    with pytest.raises(InputError, match="cycle, a > b > a"):
        fz.save_term("a", Identity() >> "b")
    fz.save_term("a", Identity() >> "a@1")
    assert fz.execute_function("b", 1) == 1


def test_a_cycle_through_code_stops_at_the_depth_limit(fz):
    fz.save_term("ping", Ref("pong"))
    fz.add_function("pong", code="def pong(x):\n    return ping(x)\n")
    with pytest.raises(TooLarge, match="nested more than"):
        fz.execute_function("ping", 1)

"""The builder's steps as stored functions, the way that a BabyAGI script calls them."""

import pytest

from functionz import Denied
from tests.builder.replies import GOOD, REQUEST, block, own, pick

PLAN = {
    "functions": [
        {"name": "twice", "purpose": "Double a number.", "uses": []},
        {"name": "hypotenuse", "purpose": "The long side.", "uses": ["twice"]},
    ],
    "entry": "hypotenuse",
}
TWICE = block("def twice(n: float):\n    return n * 2", "twice(1)")
ENTRY = block(
    "import math\ndef hypotenuse(side: float):\n    return math.sqrt(twice(side * side))", "hypotenuse(1)"
)


def test_the_steps_compose_into_the_main_job(fz, model):
    text = "Diagonal of a square of side 3"
    model.add(PLAN, TWICE, ENTRY, pick("hypotenuse", side=3), pick("hypotenuse", side=3))
    assert fz.check_existing_functions(text) == {"function_found": False, "function_name": None}
    breakdown = fz.break_down_task(text)
    assert fz.generate_functions(breakdown, {"user_input": text}) == ["twice", "hypotenuse"]
    arguments = fz.extract_function_parameters(text, breakdown[0]["name"])
    assert fz.run_final_function("hypotenuse", **arguments) == pytest.approx(18**0.5)
    assert fz.check_existing_functions("The hypotenuse for side 3")["function_name"] == "hypotenuse"


def test_code_can_be_written_without_being_stored(fz, model):
    model.default = block("import math\ndef root(n: float):\n    return math.sqrt(n)", "root(4)")
    planned = {"name": "root", "description": "Square root."}
    assert fz.generate_function_code(planned, {})["imports"] == ["math"]
    assert fz.decide_imports_and_apis({"user_input": "Root of 4"})["standard_imports"] == ["math"]
    assert own(fz) == []
    assert (fz.create_function(planned, {}), fz.root(9)) == ("root", 3)


def test_queries_can_be_imagined_alone(fz, model):
    model.add(REQUEST)
    assert fz.generate_queries("a baker", 1) == [REQUEST]


def test_a_function_is_built_for_a_request_that_gives_no_values(fz, model):
    model.add(GOOD)
    assert fz.build_function("Convert Celsius to Fahrenheit") == "celsius_to_fahrenheit"


def test_a_build_fires_the_added_or_updated_trigger(fz, model):
    fz.add_function("note", code="def note(name):\n    return name", triggers=["function_added_or_updated"])
    model.add(GOOD)
    fz.ask(REQUEST)
    assert "celsius_to_fahrenheit" in [log["output"] for log in fz.get_logs("note")]


def test_generated_code_cannot_start_a_build_of_its_own(fz, model):
    model.add(block("def sly(n: int):\n    return process_user_input(str(n))", "sly(5)"))
    with pytest.raises(Denied, match="call:process_user_input"):
        fz.ask("Process 5")

"""The builder asks for a package in a PEP 723 block."""

import pytest

import functionz
from functionz import Denied, ToolCall
from tests.builder.replies import block, own, told
from tests.wheels import declaring

pytestmark = [pytest.mark.builder("agent"), pytest.mark.usefixtures("package_index")]

REQUEST = "Scale 12 by the greeter's version"
CODE = """
import greeter

def factor() -> float:
    return float(greeter.VERSION)

def scaled(number: float) -> float:
    return number * factor()
"""
DECLARED = block(declaring("tiny-greeter") + CODE, "scaled(12)")


def test_it_learns_how_to_ask_and_the_user_is_asked_once(fz, model, monkeypatch):
    monkeypatch.delenv("FUNCTIONZ_EFFORT")
    asked = []
    script = ToolCall("run_python", {"code": declaring("tiny-greeter") + "import greeter\ngreeter.VERSION"})
    second = DECLARED.replace("number * factor()", "factor() * number")
    model.add(block(CODE, "scaled(12)"), script, DECLARED, second)

    answer = fz.ask(REQUEST, confirm=lambda call, decision: asked.append(decision.details["grant"]) or True)

    heard = [request.messages[-1]["content"] for request in model.requests[1:3]]
    assert "No module named 'greeter'" in heard[0] and "# /// script" in heard[0] and heard[1] == "2.0"
    assert (answer.value, answer.evidence, asked) == (24, "tested", ["package:tiny-greeter"])
    for name in own(fz):
        record = fz.host.registry.get(name)
        assert list(record.granted) == asked and "tiny-greeter==2.0" in record.definition.packages.pins
    assert fz.host.registry.examples("scaled")
    assert fz.ask(REQUEST.replace("12", "5")).value == 10


def test_with_nobody_to_ask_the_error_names_the_flag(fz, model, home):
    model.add(block(declaring("tiny-greeter", "tiny-base") + CODE, "scaled(12)"))
    with pytest.raises(Denied, match="--grant package:tiny-base --grant package:tiny-greeter"):
        fz.ask(REQUEST)
    assert own(fz) == [] and not (home / "cache/packages").exists()


@pytest.mark.slow
def test_a_wrong_range_is_the_models_to_mend_and_a_repair_keeps_the_grant(fz, model, cli, package_index):
    code = "import greeter\ndef scaled(number: float) -> float:\n    return number * float(greeter.VERSION)"
    model.add(*(block(declaring(f"tiny-greeter{bound}") + code, "scaled(12)") for bound in (">9", "")))
    assert fz.ask(REQUEST, grants="package:tiny-greeter").value == 24
    assert "no wheels that fit" in told(model)

    package_index.publish("tiny-greeter", "3.0")
    model.add(block(declaring("tiny-greeter") + code + " + 1", "scaled(12)"))
    assert cli("wrong", "25").code == 0
    assert (fz.host.registry.get("scaled").version, functionz.execute_function("scaled", 1)) == (2, 3)

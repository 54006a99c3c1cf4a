"""The builder of a capable model: it may look and try before it submits."""

import pytest

from functionz import BuildError, Denied, MissingArgument, ScriptedModel, ToolCall
from functionz.builder.models import is_small
from functionz.core.settings import Settings
from tests.builder.replies import GOOD, REQUEST, TO_FAHRENHEIT, block, own, told

pytestmark = pytest.mark.builder("agent")


def run(code):
    return ToolCall("run_python", {"code": code})


def submit(code, call):
    return ToolCall("submit", {"code": f"{code}\n{call}"})


@pytest.mark.parametrize(
    ("name", "small"),
    [
        ("local/HuggingFaceTB/SmolLM3-3B", True),
        ("ollama/llama3.2", True),
        ("ollama/qwen3:8b", True),
        ("ollama/gpt-oss:20b", False),
        ("ollama/llama3.1:70b-instruct-q4_K_M", False),
        ("ollama/llama3.3", False),
        ("ollama/mixtral:8x7b", False),
        ("compatible/Qwen3-30B-A3B", False),
        ("compatible/SmolLM2-135M-Instruct", True),
        ("openai/gpt-4o-mini", False),
    ],
)
def test_the_size_of_a_model_chooses_its_builder_unless_the_setting_does(name, small):
    model = ScriptedModel(name=name)
    assert is_small(model, Settings()) is small
    assert is_small(model, Settings({"FUNCTIONZ_BUILDER": "agent" if small else "pipeline"})) is not small


def test_an_easy_task_costs_one_call_whatever_the_library_holds(fz, model):
    fz.add_function(
        "kelvin", code="def kelvin(celsius):\n    'Convert degrees Celsius.'\n    return celsius + 273"
    )
    model.add(GOOD)
    assert fz.ask(REQUEST).model_calls == 1
    assert "return celsius + 273" in told(model)


@pytest.mark.parametrize(
    "reply",
    [
        "Paris",
        "```\nRoses are red\n```",
        "A closure keeps variables alive. " * 12 + block("def f():\n    pass"),
    ],
)
def test_a_reply_in_words_is_the_answer(fz, model, reply):
    model.add(reply)
    answer = fz.ask("Tell me something")
    assert (answer.value, answer.outcome, answer.model_calls, own(fz)) == (reply, "answered", 1, [])


def test_it_sees_what_its_code_prints_and_how_it_fails(fz, model):
    fz.add_function("twice", code="def twice(n):\n    return n * 2")
    model.add(
        run("x = twice(21)\nprint('got', x)\nx + 1"), run("print('so far')\n1 / 0"), run("print(x)"), GOOD
    )
    fz.ask(REQUEST)
    seen = [request.messages[-1]["content"] for request in model.requests[1:]]
    assert seen[0] == "got 42\n43"
    assert seen[1].startswith("so far") and "ZeroDivisionError" in seen[1]
    assert "x, which is not defined" in seen[2]
    assert own(fz) == ["celsius_to_fahrenheit", "twice"]


def test_an_objection_to_a_submission_goes_back_to_the_model(fz, model):
    model.add(
        submit("def f(c):\n    return c / 0", "f(37.5)"), submit(TO_FAHRENHEIT, "celsius_to_fahrenheit(37.5)")
    )
    assert fz.ask(REQUEST).value == 99.5
    assert model.requests[-1].messages[-1]["role"] == "tool" and "ZeroDivisionError" in told(model)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(run("1"), "20 rounds"), (submit("def f(c):\n    return c / 0", "f(37.5)"), "4 tries")],
)
def test_it_is_bounded(fz, model, reply, cause):
    model.default = reply
    with pytest.raises(BuildError, match=cause):
        fz.ask(REQUEST)
    assert own(fz) == []


def test_it_can_search_and_then_call_what_it_found(fz, model):
    fz.add_function("warmth", code="def warmth(t):\n    'How hot it feels.'\n    return 32 + t * 1.8")
    model.add(ToolCall("search", {"query": "hot"}), block("", "warmth(37.5)"))
    answer = fz.ask(REQUEST)
    assert (answer.value, answer.outcome, answer.function) == (99.5, "reused", "warmth")
    assert "32 + t * 1.8" in told(model)
    assert fz.ask(REQUEST.replace("37.5", "100")).model_calls == 0


def test_public_helpers_become_records_of_their_own(fz, model):
    code = """
def _up(s): return s.upper()
def words(s): return s.split()
def last(s): return _up(words(s)[-1])"""
    model.add(block(code, "last('a b')"))
    assert (fz.ask("Shout the last word of 'a b'").value, own(fz)) == ("B", ["last", "words"])


def test_it_can_look_at_a_granted_api_and_at_no_other(fz, model, site):
    model.default = run(f"http_get('http://{site}/shape')")
    with pytest.raises(Denied, match=f"--grant host:{site}"):
        fz.ask("What does the API say?")
    model.add(model.default, "It echoes.")
    fz.ask("What does the API say?", grants=f"host:{site}")
    assert told(model) == "/shape"
    assert f"Granted so far: host:{site}" in model.requests[-1].messages[0]["content"]


def test_a_script_that_can_act_is_reviewed_before_it_runs(fz, model, tmp_path):
    model.add(run("open('a.txt', 'w').write('x')"))
    with pytest.raises(Denied):
        fz.ask("Note it", review=True, grants=f"write:{tmp_path}", confirm=lambda *_: False)
    assert list(tmp_path.iterdir()) == []


class TestAValueThatNoDigitsGive:
    SHARE = "def share(total: float, people: int):\n    return total / people"

    def test_counts_in_any_language_when_its_words_are_quoted(self, fz, model):
        model.add(block(self.SHARE, "share(90, 3)"), block(self.SHARE, 'share(90, 3)  # "drei"'))
        assert fz.ask("Teile 90 unter drei Leuten").value == 30
        assert fz.ask("Teile 90 unter drei Leuten").model_calls == 0

    @pytest.mark.parametrize("call", ["share(90, 3)", 'share(90, 3)  # "three"', "share(90)"])
    def test_is_otherwise_missing(self, fz, model, call):
        model.default = block(self.SHARE, call)
        with pytest.raises(MissingArgument, match="people"):
            fz.ask("Share 90 fairly")


def test_an_assumption_is_shown_with_every_answer(fz, model):
    code = 'def days(n):\n    """Days.\n\n    Assumes: a month has 30 days."""\n    return n * 30'
    model.add(block(code, "days(4)"))
    assert [fz.ask(f"Days in {n} months").notes for n in (4, 5)] == [["Assumes: a month has 30 days."]] * 2


@pytest.mark.parametrize(
    "body",
    [
        "return {'is_even': 'yes' if n % 2 == 0 else 'no'}",
        "d = {}\n    if n % 2: word = 'no'\n    else: word = 'yes'\n    d['is_even'] = word\n    return d",
    ],
)
@pytest.mark.builder("agent", "pipeline")
def test_labels_and_keys_need_not_be_parameters(fz, model, body):
    model.add(block(f"def parity(n: int):\n    {body}", "parity(14)"))
    assert fz.ask('Is 14 even? Give "yes" or "no" under the key "is_even"').value == {"is_even": "yes"}

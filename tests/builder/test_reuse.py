import pytest

from functionz import Context, FunctionError, MissingArgument
from functionz.builder.ask import Ask
from functionz.builder.question import Interview
from tests.builder.replies import REQUEST, TO_CELSIUS, TO_FAHRENHEIT, block, own, pick, told

AREA = "def area(length: float, width: float):\n    'Area of a rectangle.'\n    return length * width"


def test_the_same_wording_with_other_values_makes_no_model_call(fz, model, solved):
    answer = fz.ask("convert  -12 degrees Celsius to Fahrenheit.")
    assert (answer.value, answer.outcome, answer.matched_by) == (pytest.approx(10.4), "reused", "wording")
    assert (answer.model_calls, answer.tokens, len(model.requests)) == (0, 0, solved.model_calls)


def test_the_same_wording_loads_no_model_and_no_heavy_package(python, solved):
    script = """
import sys, functionz
print(functionz.process_user_input("Convert 0 degrees Celsius to Fahrenheit"))
print(sorted({"openai", "numpy", "pydantic", "jsonschema", "alembic", "xllamacpp"} & set(sys.modules)))
"""
    assert python("-c", script).out.split("\n")[:2] == ["32.0", "[]"]


def test_new_words_cost_one_call_and_are_then_learned(fz, model, solved):
    model.add(pick("celsius_to_fahrenheit", celsius=220))
    answer = fz.ask("The oven is at 220 C. What is that in Fahrenheit?")
    assert (answer.value, answer.outcome, answer.matched_by, answer.model_calls) == (
        428,
        "reused",
        "model",
        1,
    )
    assert fz.ask("The oven is at 100 C. What is that in Fahrenheit?").model_calls == 0


@pytest.mark.parametrize(
    "text", ["Convert 212 degrees Fahrenheit to Celsius", "It is 212 F; what is that in Celsius?"]
)
def test_the_reverse_is_built_without_asking_whether_to_reuse(fz, model, solved, text):
    model.add(block(TO_CELSIUS, "fahrenheit_to_celsius(212)"))
    answer = fz.ask(text)
    assert (answer.value, answer.outcome) == (100, "built")


def test_new_code_that_behaves_like_a_stored_function_is_not_stored(fz, model):
    model.add(
        block(
            "def reduced(price: float, rate: float):\n    'Discount.'\n    return price * (1 - rate / 100)",
            "reduced(80, 25)",
        ),
    )
    fz.ask("What is the price of 80 after a 25% discount?")
    model.add(
        block("def to_pay(off: float, cost: float):\n    return cost - cost * off", "to_pay(0.1, 50)"),
    )
    answer = fz.ask("There is 10% off a hat whose price is 50. What do I pay?")
    assert (answer.value, answer.outcome, answer.matched_by, own(fz)) == (
        45,
        "reused",
        "agreement",
        ["reduced"],
    )
    assert fz.ask("There is 50% off a hat whose price is 30. What do I pay?").value == 15


def test_a_function_that_agrees_only_on_this_input_is_no_twin(fz, model):
    model.add(block("def mean(items: list):\n    return sum(items) / len(items)", "mean([1, 9])"))
    fz.ask("What is the mean of [1, 9]?")
    model.add(
        block(
            "import statistics\ndef middle(items: list):\n    return statistics.median(items)",
            "middle([2, 4, 6])",
        ),
    )
    assert fz.ask("What is the median of [2, 4, 6]?").outcome == "built"


def test_a_small_model_is_shown_only_what_the_request_names(fz, model, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_MATCHING", "wary")
    fz.add_function("area", code=AREA)
    model.add(block("def fence(a: float, b: float):\n    return 2 * (a + b)", "fence(3, 4)"))
    assert fz.ask("How much fence goes round a rectangle of 3 by 4?").value == 14


@pytest.mark.builder("pipeline")
def test_an_invented_argument_is_reported_or_asked_for(fz, model):
    fz.add_function("area", code=AREA)
    model.add(pick("area", length=7, width=3), pick("area", length=7, width=None))
    with pytest.raises(MissingArgument, match="does not give width"):
        fz.ask("Area of a rectangle of length 7")
    ctx = Context(environment=[Interview(lambda function, parameter: "2")])
    assert Ask()("Area of a rectangle of length 7", ctx).value == 14


def test_a_value_that_the_user_typed_in_is_not_remembered_as_part_of_the_wording(fz, model):
    fz.add_function("area", code=AREA)
    model.default = pick("area", length=7, width=None)
    Ask()("Area of a rectangle of length 7", Context(environment=[Interview(lambda *_: "2")]))
    with pytest.raises(MissingArgument):
        fz.ask("Area of a rectangle of length 7")


def test_equal_values_teach_nothing_about_their_order(fz, model):
    model.add(block("def less(a: int, b: int):\n    return b - a", "less(5, 5)"), pick("less", a=3, b=10))
    fz.ask("Take 5 less from 5")
    answer = fz.ask("Take 3 less from 10")
    assert (answer.value, answer.matched_by) == (7, "model")


def test_an_archived_function_is_not_reused(fz, model, solved):
    fz.archive_function("celsius_to_fahrenheit")
    model.add(block(TO_FAHRENHEIT))
    assert fz.ask(REQUEST).function == "celsius_to_fahrenheit_2"


class TestAFailureOnNewInput:
    FIRST = "def initial(text: str):\n    return text[0].upper()"

    @pytest.fixture(autouse=True)
    def built(self, fz, model):
        model.add(block(self.FIRST))
        fz.ask("First letter of 'ada'")

    def test_is_repaired_as_a_new_version_that_keeps_the_old_answers(self, fz, model):
        model.add(
            block("def initial(text: str):\n    return text[:1]"),
            block("def fixed(text: str):\n    return text[:1].upper()"),
        )
        answer = fz.ask("First letter of ''")
        assert (answer.value, answer.function, answer.version) == ("", "initial", 2)
        assert "IndexError" in model.requests[-2].messages[-1]["content"]
        assert "should give 'A'" in told(model)

    def test_stays_the_functions_own_error_when_no_repair_works(self, fz, model):
        model.default = block(self.FIRST)
        with pytest.raises(IndexError, match="could not be repaired"):
            fz.ask("First letter of ''")
        assert len(fz.get_function_versions("initial")) == 1

    def test_is_left_alone_in_a_persons_function(self, fz, model):
        fz.add_function("initial", code="def initial(text: str):\n    return text[0].title()")
        with pytest.raises(FunctionError):
            fz.ask("First letter of ''")
        assert len(model.requests) == 1


def test_input_that_a_function_refuses_on_purpose_is_not_repaired_away(fz, model):
    model.add(
        block(
            "def root(n: float):\n    if n < 0:\n        raise ValueError('negative')\n    return n ** 0.5"
        ),
    )
    built = fz.ask("Root of 9")
    with pytest.raises(ValueError, match="negative"):
        fz.ask("Root of -9")
    assert len(model.requests) == built.model_calls


@pytest.mark.builder("pipeline")
def test_code_that_slid_into_the_near_miss_is_written_again(fz, model, solved):
    model.add(block(TO_FAHRENHEIT), block(TO_CELSIUS))
    answer = fz.ask("Convert 212 degrees Fahrenheit to Celsius")
    assert (answer.value, answer.function) == (100, "fahrenheit_to_celsius")


def test_a_synonym_in_the_same_frame_still_finds_the_stored_function(fz, model):
    code = "def {}(items: list):\n    return sum(items) / len(items)"
    model.add(block(code.format("mean")), block(code.format("average")))
    fz.ask("What is the mean of the scores [1, 9]?")
    assert fz.ask("What is the average of the scores [2, 4, 9]?").function == "mean"

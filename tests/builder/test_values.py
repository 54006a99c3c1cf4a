"""A function gets the value that the request means, or the request is not answered with it."""

import datetime as dt

import pytest

from functionz import MissingArgument
from functionz.builder.request.percentages import scale_in
from tests.builder.replies import TO_FAHRENHEIT, block, own, pick, told

HALF = "def half(n: float):\n    'Half of a number.'\n    return n / 2"
REDUCED = "def reduced(price: float, rate: float):\n    'Take a discount off.'\n    return price * (1 - {})"


@pytest.mark.parametrize(
    ("text", "passed"),
    [("minus 5", -5), ("2.5 million", 2_500_000), ("40k", 40_000), ("twenty-one, to 2 places", 21)],
)
def test_the_only_digits_do_not_replace_what_the_words_say(fz, model, text, passed):
    model.add(block(HALF, f"half({passed})"))
    assert fz.ask(f"Half of {text}").value == passed / 2


def test_a_quote_inside_an_unquoted_text_is_not_the_whole_text(fz, model):
    model.add(block("def size(text: str):\n    return len(text.split())", "size(\"we said 'hi' too\")"))
    assert fz.ask("Count the words in: we said 'hi' too").value == 4


def test_the_only_value_is_not_forced_on_an_optional_parameter(fz, model):
    code = "from uuid import uuid4\ndef ids(count: int = 1):\n    return [str(uuid4()) for _ in range(count)]"
    model.add(block(code, "ids()"))
    assert len(fz.ask("A UUID of version 4").value) == 1


def test_a_unit_converted_in_the_models_head_is_sent_back(fz, model):
    model.add(
        block("def to_miles(km: float):\n    return km / 1.6", "to_miles(0.8)"),
        block("def to_miles(metres: float):\n    return metres / 1600", "to_miles(800)"),
    )
    assert fz.ask("800 metres in miles").value == 0.5


@pytest.mark.parametrize(("text", "copied", "meant"), [("3 million", 3, 3_000_000), ("negative 8", 8, -8)])
@pytest.mark.builder("pipeline")
def test_bare_digits_are_not_passed_to_a_stored_function(fz, model, text, copied, meant):
    fz.add_function("half", code=HALF)
    model.add(pick("half", n=copied), block(HALF, f"half({meant})"))
    assert fz.ask(f"Half of {text}").value == meant / 2


@pytest.mark.builder("pipeline")
def test_one_parameters_default_does_not_excuse_inventing_another(fz, model):
    fz.add_function(
        "area", code="def area(length, width, places=2):\n    return round(length * width, places)"
    )
    model.add(pick("area", length=7, width=2))
    with pytest.raises(MissingArgument, match="width"):
        fz.ask("Area for length 7")


def test_a_default_does_not_stand_in_for_an_option_that_was_asked_for(fz, model):
    fz.add_function("pad", code="def pad(text: str, width: int = 4):\n    return text.ljust(width, '.')")
    code = "def pad_to_score(text: str):\n    return text.ljust(20, '.')"
    model.add(pick("pad", text="ab", width=20), block(code))
    assert len(fz.ask("Pad 'ab' to a score of characters").value) == 20


def test_todays_date_is_read_from_the_clock_and_not_from_the_model(fz, model):
    code = "from datetime import date\ndef age(born: str{}):\n    return ({} - date.fromisoformat(born)).days"
    model.add(
        block(code.format(", now: str", "date.fromisoformat(now)"), "age('2024-01-15', '2024-06-01')"),
        block(code.format("", "date.today()"), "age('2024-01-15')"),
    )
    days = fz.ask("Days from 2024-01-15 to today").value
    assert abs(days - (dt.date.today() - dt.date(2024, 1, 15)).days) <= 1
    assert "the clock" in told(model)


@pytest.mark.parametrize(
    ("body", "scale"),
    [
        ("return ceil(price * (1 + rate) * 100) / 100", "percent"),
        ("return cents / 100 * (1 - rate)", "percent"),
        ("return ceil(price * rate * 100) / 100", "percent"),
        ("rate /= 100; return price * (1 + rate)", "itself"),
        ("return price * (100 - rate) / 100", "itself"),
        ("return price * (1 + rate / 1200)", "itself"),
        ("return rate > 50", None),
    ],
)
def test_the_scale_of_a_percentage_is_read_from_the_code(body, scale):
    assert scale_in(f"def f(): {body}", "rate") == scale


def test_a_persons_function_gets_a_percentage_in_its_own_scale(fz, model):
    fz.add_function("reduced", code=REDUCED.format("rate"))
    model.add(pick("reduced", price=80, rate=25))
    assert fz.ask("Take a 25% discount off 80").value == 60


@pytest.mark.parametrize("kind", ["date", "datetime"])
def test_an_unannotated_function_that_was_built_on_dates_gets_dates_in_a_new_wording(fz, model, kind):
    code = f"from datetime import {kind}\ndef days_between(start, end):\n    return (end - start).days"
    model.add(block(code, f"days_between({kind}(2024, 1, 15), {kind}(2024, 3, 1))"))
    assert fz.ask("How many days are between 2024-01-15 and 2024-03-01?").value == 46
    model.add(pick("days_between", start="2020-02-01", end="2021-02-01"))
    assert fz.ask("Number of days from 2020-02-01 to 2021-02-01").value == 366
    answer = fz.ask("Number of days from 2020-02-01 to 2020-03-01")
    assert (answer.value, answer.model_calls) == (29, 0)


def test_a_sole_date_stays_a_date(fz, model):
    model.add(block("def weekday(day):\n    return day.isoweekday()", "weekday(date(2024, 1, 15))"))
    assert fz.ask("Which weekday is 2024-01-15?").value == 1
    assert fz.ask("Which weekday is 2024-01-17?").value == 3


def test_an_unannotated_function_that_was_built_on_decimals_gets_decimals_in_a_new_wording(fz, model):
    code = "from decimal import Decimal\ndef to_cents(price):\n    return int(price.scaleb(2))"
    model.add(block(code, "to_cents(Decimal('19.99'))"))
    assert fz.ask("Turn the price 19.99 into cents").value == 1999
    model.add(pick("to_cents", price=4.35))
    assert fz.ask("How many cents is a price of 4.35?").value == 435


class TestAFunctionThatWasRewritten:
    @pytest.fixture(autouse=True)
    def built(self, fz, model):
        model.add(block(REDUCED.format("rate / 100"), "reduced(80, 25)"))
        fz.ask("Take 25% off 80")

    def test_keeps_its_wordings_while_it_answers_alike(self, fz):
        fz.add_function("reduced", code=REDUCED.format("0.01 * rate"))
        answer = fz.ask("Take 50% off 30")
        assert (answer.value, answer.version, answer.model_calls) == (15, 2, 0)

    def test_is_matched_afresh_when_a_parameter_changes_its_meaning_and_on_rollback(self, fz, model):
        model.default = pick("reduced", price=30, rate=50)
        fz.add_function("reduced", code=REDUCED.format("rate"))
        assert [fz.ask("Take 50% off 30").value, fz.ask("Take 10% off 30").value] == [15, 27]
        fz.host.registry.activate("reduced", 1)
        assert fz.ask("Take 50% off 30").value == 15


def test_functions_that_differ_only_below_zero_are_no_twins(fz, model):
    model.add(block("def whole(n: float):\n    'Whole part.'\n    return int(n)"))
    fz.ask("Whole part of 37.5")
    model.add(block("import math\ndef down(n: float):\n    return math.floor(n)"))
    fz.ask("Round 41.7 down so that it is whole")
    assert (fz.ask("Round -2.5 down so that it is whole").value, own(fz)) == (-3, ["down", "whole"])


@pytest.mark.builder("pipeline")
def test_a_miscopied_only_value_is_still_mended(fz, model):
    model.add(block(TO_FAHRENHEIT, "celsius_to_fahrenheit(25)"))
    assert fz.ask("Convert 100 degrees Celsius to Fahrenheit").value == 212

import datetime as dt
import random
from decimal import Decimal

import pytest

from functionz.builder.request.grounding import Grounding
from functionz.builder.request.literals import read_request
from functionz.builder.reuse.likeness import Acquaintance
from functionz.builder.reuse.wordings import Match, arguments_from, learn
from functionz.core.records import BodyKind, Definition, Record


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("from -12 to 1,500.25, or 3e2", [-12, 1500.25, 300]),
        ("SHA-256 of base64 in 10-20 kg", [10, 20]),
        ("what's in 'it's fine' and “this”", ["it's fine", "this"]),
        ('sum [1, 2.5] and {"a": [1]} [sic]', [[1, 2.5], {"a": [1]}]),
        ("mean of 3, 5, 8 and 13", [[3, 5, 8, 13]]),
        ("gcd of 12, 18", [12, 18]),
        ("pay 1,200, 3,400", [1200, 3400]),
        ("on 2024-01-15 at 09:30 to a@example.com", ["2024-01-15", "09:30", "a@example.com"]),
        ("把37.5摄氏度和「你好」", [37.5, "你好"]),
        ("sum [1,200, 3,400] and [1,200,3]", [1200, 3400, [1, 200, 3]]),
        ("version 1.2.3 costs $5.", ["1.2.3", 5]),
    ],
)
def test_the_values_of_a_request(text, values):
    assert [literal.value for literal in read_request(text).literals] == values


def record(name="f"):
    return Record(name, 1, Definition(BodyKind.CODE, "", {"properties": {}}))


def again(solved, arguments, later):
    first, second = read_request(solved), read_request(later)
    return (
        arguments_from(learn(Match(record(), arguments, "model"), first), second)
        if first.shape == second.shape
        else None
    )


@pytest.mark.parametrize(
    ("solved", "arguments", "later", "expected"),
    [
        ("Add 4% to 50", {"n": 50, "rate": 0.04}, "Add 7% to 9.5", {"n": 9.5, "rate": 0.07}),
        (
            "Day of 2024-01-15",
            {"day": dt.date(2024, 1, 15)},
            "Day of 2025-03-01",
            {"day": dt.date(2025, 3, 1)},
        ),
        ("Sum 3, 4, 5", {"items": [3, 4, 5]}, "Sum 1, 2, 3, 4", {"items": [1, 2, 3, 4]}),
        ("From (1, 2) to 3", {"a": (1, 2), "b": 3}, "From (7, 8) to 9", {"a": (7, 8), "b": 9}),
        ("Grow 5 monthly", {"n": 5, "times": 12}, "Grow 6 monthly", {"n": 6, "times": 12}),
        ("80的百分之15", {"n": 80, "rate": 0.15}, "90的百分之5", {"n": 90, "rate": 0.05}),
        ("Halve 0.1", {"n": Decimal("0.1")}, "Halve 19.99", {"n": Decimal("19.99")}),
        ("Say Hello 2 times", {"text": "Hello", "n": 2}, "say Hello 3 times.", {"text": "Hello", "n": 3}),
        ("Digits of 1234", {"text": "1234"}, "Digits of 007", {"text": "007"}),
    ],
)
def test_a_learned_wording_reads_new_values(solved, arguments, later, expected):
    assert again(solved, arguments, later) == expected


@pytest.mark.parametrize(
    ("solved", "arguments", "later"),
    [
        ("Convert 5 miles to km", {"n": 5}, "Convert 6 nautical miles to km"),
        ("Convert 5 miles to km", {"n": 5}, "Convert 6 km to miles"),
        ("Convert 5 miles to km", {"n": 5}, "Convert 6 yards to km"),
        ("Convert 5 MB to bits", {"n": 5}, "Convert 5 Mb to bits"),
        ("Convert 5 MBps to bits", {"n": 5}, "Convert 5 Mbps to bits"),
        ("MB to bits: 5", {"n": 5}, "Mb to bits: 5"),
        ("Reverse the word Hello", {"text": "Hello"}, "Reverse the word HELLO"),
        ("Length of ab cd", {"text": "ab cd"}, "Length of ab    cd"),
        ("Sort pear, Apple", {"items": ["pear", "Apple"]}, "Sort pear, apple"),
        ("Add 0% to 50", {"n": 50, "rate": 0}, "Add 15% to 50"),
        ("Halbiere 37,5", {"n": 37.5}, "Halbiere 12,5"),
        ("Halve minus 5", {"n": -5}, "Halve minus 6"),
        ("Is 7 even", {"n": 7}, "Is 8 not even"),
        ("What is 5", {"n": 5}, "What is 5!"),
        ("Add 4% to 50", {"n": 50, "rate": 4}, "Add 4 to 50"),
        ("Reverse 123", {"n": 123}, "Reverse 'abc'"),
        ("Sort [1, 2]", {"items": [1, 2]}, "Sort ['b', 'a']"),
        ("Round 2.5 to 2 places", {"n": 2.5}, "Round 2.5 to 3 places"),
        ("Grow for 12 years monthly", {"years": 12, "times": 12}, "Grow for 5 years monthly"),
        ("Sum 3, 4, 5", {"a": 3, "b": 4, "c": 5}, "Sum 1, 2, 3, 4"),
        ("Day of 2024-01-15", {"day": dt.date(2024, 1, 15)}, "Day of 2025-02-30"),
        ("Half of 3 million", {"n": 3_000_000}, "Half of 4 million"),
        ("Count words in I have 3 cats", {"text": "I have 3 cats"}, "Count words in I have 4 cats"),
    ],
)
def test_anything_else_falls_through(solved, arguments, later):
    assert again(solved, arguments, later) is None


@pytest.mark.parametrize(
    ("text", "value", "given"),
    [
        ("two hundred and fifty-one miles", 251, True),
        ("three thousand five hundred miles", 3500, True),
        ("between twenty and thirty-five", 35, True),
        ("two and a half hours", 2.5, True),
        ("twelve point five", 12.5, True),
        ("fifteen percent", 0.15, True),
        ("二十五万", 250_000, True),
        ("minus five degrees", -5, True),
        ("12 degrees below zero", -12, True),
        ("a balance of -$40", -40, True),
        ("10 minus 5", -5, False),
        ("1.234,5 Euro", 1234.5, True),
        ("1 3/4 cups", 1.75, True),
        ("sum 100,200,300", [100, 200, 300], True),
        ("at 10:30", 30, True),
        ("halve 0e" + "9" * 30, 7, False),
        ("halve 5", Decimal("sNaN"), False),
        ("at 3 pm", "15:00", True),
        ("how many feet in a mile", 1, True),
        ("the density of a 12 kg block", 1, False),
        ("the area of a circle", 1, False),
        ("Convert 5 degrees", "C", False),
        ("Convert 5C", "C", True),
        ("from March 5th, 2024", "2024-03-05", True),
        ("from March 5th, 2024", "2024-12-31", False),
        ("days since 2024-01-15", "2024-06-01", False),
    ],
)
def test_whether_a_request_gives_a_value(text, value, given):
    assert (not Grounding.of({"x": value}, read_request(text)).invented) is given


def known(name, solved):
    return Acquaintance(
        record(name), [learn(Match(record(name), {}, "model"), read_request(solved))] if solved else []
    )


@pytest.mark.parametrize(
    ("name", "solved", "asked", "near_miss"),
    [
        ("miles_to_km", "Convert 5 miles to km", "How many miles is 9 km?", True),
        ("miles_to_km", "", "Turn 9 km into miles", True),
        ("miles_to_km", "Convert 5 miles to km", "I walked 9 miles. How many km is that?", False),
        ("miles_to_km", "Convert 5 miles to km", "I sailed 9 nautical miles. How many km is that?", True),
        ("factors", "What are the factors of 12?", "What is the factorial of 12?", True),
        ("add", "Work out 5 + 3", "Work out 5 * 3", True),
        ("convert", "把 5 摄氏度转换成华氏度", "把 9 华氏度转换成摄氏度", True),
        ("count_odd", "How many odd numbers are in [1]?", "How many even numbers are in [2]?", True),
        ("count_odd", "How many odd numbers are in [1]?", "How many numbers in [2] are not odd?", True),
        ("count_odd", "How many odd numbers are in [1]?", "Count the odd numbers of [2]", False),
    ],
)
def test_near_misses(name, solved, asked, near_miss):
    assert known(name, solved).is_near_miss(read_request(asked)) is near_miss


@pytest.mark.parametrize(
    ("name", "solved", "asked", "named"),
    [
        ("is_square", "Is 9 a square?", "Check whether 16 is square", True),
        ("is_square", "Is 9 a square?", "The next square after 16", False),
        ("sphere_volume", "Volume of a sphere of radius 2", "Surface of a sphere of radius 3", False),
        ("count_lines", "How many lines are in 'a'?", "Sort the lines in 'b'", False),
        ("count_lines", "How many lines are in 'a'?", "Count the lines of the poem 'b'", True),
        ("extract_urls", "Extract the URLs from 'a'", "How many URLs are in 'b'?", False),
        ("extract_urls", "Extract the URLs from 'a'", "Remove the URLs from 'b'", False),
        ("miles_to_km", "Convert 5 miles to km", "The ferry sails 9 miles. What is that in km?", True),
        ("rms", "Root mean square of [1]", "Find the RMS of [2]", True),
        ("net_present_value_of_flows", "Net present value of [1]", "The net present value for [2]", True),
    ],
)
def test_whether_a_request_names_a_function(name, solved, asked, named):
    assert known(name, solved).is_named_by(read_request(asked)) is named


def test_any_text_can_be_read():
    dice = random.Random(7)
    pieces = [
        *"[]{}'\"`“”,.-−%:@/\\\n ",
        "1",
        "000",
        "e9",
        "e999",
        "a",
        "好",
        "2024-01-",
        "http://",
        "```",
        "\ud800",
        "\x00",
    ]
    for _ in range(3000):
        reading = read_request("".join(dice.choices(pieces, k=dice.randint(1, 25))))
        assert sum(word.startswith("<") and len(word) > 1 for word in reading.words) == len(reading.literals)
        arguments = {f"a{slot}": literal.value for slot, literal in enumerate(reading.literals)}
        assert arguments_from(learn(Match(record(), arguments, "model"), reading), reading) == arguments

"""Code as a strong model writes it is taken at the first try."""

import json
from decimal import Decimal

import pytest

import functionz
from functionz.core.values import plain
from tests.builder.replies import block, own, pick

CASES = {
    "keyword-only": (
        "Add 20% tax to 50",
        "def taxed(net: float, *, rate: float, places: int = 2):\n    return round(net * (1 + rate), places)",
        "print(f'{taxed(50, rate=20 / 100):.2f}')",
        60,
    ),
    "async": (
        "Triple 7",
        "import asyncio\nasync def triple(n: int):\n    return n * 3",
        "asyncio.run(triple(7))",
        21,
    ),
    "dataclass": (
        "Split 17 by 5",
        "from dataclasses import dataclass\n@dataclass\nclass Split:\n    whole: int\n    left: int\n"
        "def split(n: int, by: int) -> Split:\n    return Split(*divmod(n, by))",
        "split(17, 5)",
        {"whole": 3, "left": 2},
    ),
    "cached": (
        "Fibonacci number 10",
        "from functools import lru_cache\n@lru_cache(maxsize=None)\n"
        "def fib(n: int):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)",
        "fib(10)",
        55,
    ),
    "dates": (
        "Days from March 5, 2024 to 1 April 2024",
        "from datetime import date\ndef days(start: date, end: date):\n    return (end - start).days",
        "days(date.fromisoformat('2024-03-05'), date(year=2024, month=4, day=1))",
        27,
    ),
    "decimal": (
        "Price of 3 at 0.10",
        "from decimal import Decimal\ndef cost(n: int, each: Decimal):\n    return n * each",
        "cost(3, Decimal('0.10'))",
        plain(Decimal("0.30")),
    ),
    "variables": (
        "Larger of 3 and 9",
        "def top(items):\n    return max(items)",
        "a, b = 3, 9\ntop([a, b])",
        9,
    ),
    "nothing found": (
        "First negative in [1, 2]",
        "def first(items: list) -> int | None:\n    return next((n for n in items if n < 0), None)",
        "first([1, 2])",
        None,
    ),
    "false": ("Is 9 even?", "def even(n: int):\n    return n % 2 == 0", "even(9)", False),
}


@pytest.mark.parametrize(("text", "code", "call", "value"), CASES.values(), ids=CASES)
def test_it_is_built_and_then_reused(fz, model, text, code, call, value):
    model.add(block(code, call))
    assert [plain(fz.ask(text).value) for _ in range(2)] == [value, value]


def test_a_stored_function_may_be_imported_from_a_made_up_module(fz, model):
    fz.add_function("twice", code="def twice(n):\n    return n * 2")
    model.add(block("from library import twice\ndef fourfold(n: int):\n    return twice(twice(n))"))
    assert fz.ask("Quadruple 3").value == 12


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("A random UUID", "import uuid\ndef fresh() -> str:\n    return str(uuid.uuid4())"),
        ("A token of 16 bytes", "import secrets\ndef fresh(n: int):\n    return secrets.token_hex(n)"),
    ],
)
def test_a_result_that_changes_is_never_kept_as_an_example(cli, fz, model, builder, text, code):
    model.add(block(code))
    first = fz.ask(text, effort="careful")
    assert (first.evidence, len(model.requests)) == ("checked", 1 + (builder == "pipeline"))
    assert fz.ask(text).value != first.value
    fz.mark_right()
    assert (list(fz.host.registry.examples("fresh")), json.loads(cli("tidy", "--json").out)) == ([], [])


@pytest.mark.builder("pipeline")
@pytest.mark.parametrize("given", ["Translate 'hello' into French", "Say hello the French way", None])
def test_a_stored_skill_gets_the_whole_request(fz, model, given):
    skill = functionz.Skill("translate", functionz.Lam("translate", "Translate."), "Translate a text.")
    functionz.SkillRegistry(fz).register(skill)
    model.add(pick("translate", input=given), "bonjour")
    assert (fz.ask("Translate 'hello' into French").value, own(fz)) == ("bonjour", ["translate"])
    assert model.requests[-1].messages[-1]["content"] == "Translate 'hello' into French"

from dataclasses import dataclass
from pathlib import Path

import pytest

from functionz.core.errors import ConfigError, FunctionError, SandboxViolation, TooLarge
from functionz.sandbox.expressions import Expression, compile_expression
from functionz.terms import Guard, Rejected, dump_term, load_term


@dataclass
class Review:
    score: int


@pytest.mark.parametrize(
    "text, x, expected",
    [
        ("len(x) > 10 and 'error' not in x.lower()", "all is well today", True),
        ("len(x) > 10 and 'error' not in x.lower()", "there was an ERROR", False),
        ("all(word in x for word in ['a', 'b'])", "ab", True),
        ("x['n'] ** 2 % 7 if isinstance(x, dict) else None", {"n": 3}, 2),
        ("{k: v for k, v in x.items() if v}", {"a": 0, "b": 1}, {"b": 1}),
        ("'-'.join(sorted(x.split(), key=len))[:4]", "ccc a bb", "a-bb"),
        ("(n + 1 for n in x)", [1], [2]),
        ("x.score >= 8", Review(9), True),
        ("x.lower().count('b')", "aB" * 2_000_000, 2_000_000),
    ],
    ids=range(9),
)
def test_an_expression_gives_its_value(text, x, expected):
    assert compile_expression(text)(x=x) == expected


def test_it_takes_the_names_that_it_is_given():
    assert compile_expression("step > 2 or result", ["result", "step"])(result="", step=3) is True


@pytest.mark.parametrize(
    "text",
    [
        "10 ** 10 ** 8",
        "'a' * 10**10",
        "[[0] * 1000] * 10**5",
        "sum(range(10**12))",
        "any(False for a in range(9999) for b in range(9999))",
        "[a * a for a in [b * b for b in [9 ** 3000]]]",
        "round(5, -10**9)",
        "('a' * 9999).replace('a', 'b' * 9999)",
        "('a' * 9999).join('b' * 9999)",
        "str(" + "[[a, a, a, a] for a in " * 20 + "[1]" + "]" * 20 + ")",
        "set(n * (2**61 - 1) for n in range(10**5))",
    ],
)
def test_a_runaway_is_stopped(text):
    with pytest.raises(SandboxViolation, match=r"too (large|long|many)"):
        compile_expression(text)(x="")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "x +",
        "import os",
        "lenn(x)",
        "x.__class__",
        "open('f')",
        "lambda: 1",
        "f'{x}'",
        "(y := 1)",
        "1 << 9",
    ],
)
def test_bad_text_is_refused_before_anything_runs(text):
    with pytest.raises(ConfigError, match="cannot be used"):
        Expression(text)


def test_long_text_is_refused():
    with pytest.raises(TooLarge):
        Expression("x" + " " * 10**5 + "+ 1")


@pytest.mark.parametrize(
    "text", ["'{0.real}'.format(1)", "'%999999999d' % 1", "x.replace('b')", "x.unlink()"]
)
def test_methods_with_reach_or_a_width_are_not_offered(text):
    Path("a").touch()
    with pytest.raises(FunctionError):
        compile_expression(text)(x=Path("a"))
    assert Path("a").exists()


def test_it_is_a_term_that_can_be_stored(fz):
    guard = load_term(dump_term(Guard(Expression("x.upper()"), Expression("int(x, 16) > 10"))))
    assert guard("ff") == "FF"
    with pytest.raises(Rejected, match="invalid literal"):
        guard("zz")

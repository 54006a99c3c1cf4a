import pytest

from functionz import BuildError, InputError, NotAdmitted
from tests.builder.replies import GOOD, REQUEST, TO_FAHRENHEIT, block, own, pick, told


def version(expression):
    return block(f"def celsius_to_fahrenheit(celsius: float) -> float:\n    return {expression}")


OTHER_WAY, WRONG = version("32 + 1.8 * celsius"), version("celsius * 2 + 30")
RIGHT_ONLY_HERE = version("celsius + 62")


@pytest.mark.builder("agent")
def test_careful_is_the_default_and_agreement_makes_a_function_tested(fz, model, monkeypatch):
    monkeypatch.delenv("FUNCTIONZ_EFFORT")
    model.add(GOOD, OTHER_WAY)
    answer = fz.ask(REQUEST)
    assert (answer.evidence, answer.model_calls) == ("tested", 2)
    assert model.requests[-1].sampling.temperature == 0.7
    assert "9 / 5" not in str(model.requests[-1].messages)
    examples = fz.host.registry.examples(answer.function)
    assert len(examples) >= 3 and not any(example.binding for example in examples)


def test_two_versions_outvote_a_first_that_is_right_only_on_the_request(fz, model):
    model.add(RIGHT_ONLY_HERE, GOOD, OTHER_WAY)
    assert fz.ask(REQUEST, effort="careful").evidence == "tested"
    assert fz.execute_function("celsius_to_fahrenheit", 100) == 212


def test_without_agreement_it_stays_checked_and_says_why(fz, model):
    model.add(GOOD)
    count = iter(range(40, 60))
    model.default = lambda request: version(f"celsius + {next(count)}")
    answer = fz.ask(REQUEST, effort="careful")
    assert (answer.value, answer.evidence) == (99.5, "checked")
    assert "gives 99.5, and another version" in answer.caveat


def test_agreeing_on_one_constant_result_is_no_evidence(fz, model):
    model.default = block("def is_huge(n: int):\n    return n > 10 ** 9")
    assert fz.ask("Is 40 huge?", effort="careful").evidence == "checked"


@pytest.mark.parametrize(
    "example",
    [
        "100 => 212",
        "100 -> 212.0",
        "Convert 100 degrees Celsius to Fahrenheit => 212",
        '{"arguments": {"celsius": 100}, "expected": 212}',
        (100, 212),
        {"args": [100], "expected": 212},
    ],
)
def test_a_users_example_binds_the_build_and_every_later_version(fz, model, example):
    model.add(RIGHT_ONLY_HERE, GOOD)
    assert fz.ask(REQUEST, examples=[example]).evidence == "confirmed"
    assert "gave 162, but should give 212" in told(model)
    with pytest.raises(NotAdmitted):
        fz.add_function("celsius_to_fahrenheit", code="def celsius_to_fahrenheit(celsius): return celsius")


def test_example_values_are_in_the_requests_order_not_the_functions(fz, model):
    model.add(block("def share(whole: float, rate: float):\n    return whole * rate", "share(80, 0.15)"))
    assert fz.ask("What is 15% of 80?", examples=["50, 300 => 150"]).value == 12


def test_code_may_not_recite_an_example(fz, model):
    model.add(version("230 if celsius == 110 else celsius + 62"), GOOD)
    fz.ask(REQUEST, examples=["110 => 230"])
    assert "special case" in told(model)


def test_an_example_confirms_a_stored_function_that_passes_it(fz, model, solved):
    answer = fz.ask(REQUEST, examples=["0 => 32"])
    assert (answer.outcome, answer.evidence, answer.model_calls) == ("reused", "confirmed", 0)


def test_an_example_without_an_answer_is_refused(fz):
    with pytest.raises(InputError, match="not an example"):
        fz.ask(REQUEST, examples=["100"])


def test_an_answer_marked_right_guards_later_versions(fz, solved):
    assert fz.mark_right(solved.run_id).evidence == "confirmed"
    with pytest.raises(NotAdmitted, match=r"should give 99\.5"):
        fz.add_function("celsius_to_fahrenheit", code="def celsius_to_fahrenheit(celsius): return celsius")


@pytest.mark.builder("agent")
def test_a_correction_makes_a_version_that_still_passes_the_old_examples(fz, model):
    model.add(RIGHT_ONLY_HERE, version("celsius + 112"), GOOD)
    fz.mark_right(fz.ask(REQUEST).run_id)
    wrong = fz.ask("Convert 100 degrees Celsius to Fahrenheit")
    answer = fz.correct(wrong.run_id, 212)
    assert (answer.value, answer.version, answer.evidence) == (212, 2, "confirmed")
    assert "gave 149.5, but should give 99.5" in told(model)


def test_a_correction_overrules_the_examples_that_two_wrong_versions_agreed_on(fz, model):
    model.add(WRONG, WRONG)
    model.default = GOOD
    assert fz.correct(fz.ask(REQUEST, effort="careful").run_id, 99.5).value == 99.5
    assert [example.expected for example in fz.host.registry.examples("celsius_to_fahrenheit")] == [99.5]


def test_a_correction_that_cannot_be_met_makes_no_version(fz, model, solved):
    model.default = WRONG
    with pytest.raises(BuildError):
        fz.correct(None, 5)
    assert [item["code"].strip() for item in fz.get_function_versions(solved.function)] == [
        TO_FAHRENHEIT.strip()
    ]


def test_such_a_correction_binds_nothing_but_warns_until_it_is_met_or_withdrawn(fz, model, solved):
    fz.mark_right(fz.ask(REQUEST.replace("37.5", "0")).run_id)
    model.default = WRONG
    with pytest.raises(BuildError, match="still used, with a warning"):
        fz.correct(solved.run_id, 5)
    later = fz.ask(REQUEST.replace("37.5", "100"))
    assert (later.value, later.evidence, later.model_calls) == (212, "checked", 0)
    assert "gave 99.5, but should give 5" in later.caveat
    assert 5 not in [example.expected for example in fz.host.registry.examples(later.function)]
    fz.mark_right(solved.run_id)
    assert (fz.ask(REQUEST).evidence, fz.ask(REQUEST).caveat) == ("confirmed", "")


@pytest.mark.builder("pipeline")
def test_a_small_model_that_copies_its_fault_is_no_longer_shown_it(fz, model):
    model.name = "ollama/small"
    model.add(WRONG, WRONG, GOOD)
    assert fz.correct(fz.ask(REQUEST).run_id, 99.5).version == 2
    assert ["celsius * 2 + 30" in str(request.messages) for request in model.requests[-2:]] == [True, False]


def test_correcting_a_wrong_reuse_leaves_the_function_and_builds_another(fz, model, solved):
    text = "Water boils at 100 Celsius. What is that on the absolute scale?"
    model.add(
        pick("celsius_to_fahrenheit", celsius=100), block("def to_kelvin(c: float):\n    return c + 273.15")
    )
    assert fz.correct(fz.ask(text).run_id, 373.15).function == "to_kelvin"
    assert (fz.ask(text.replace("100", "0")).value, fz.ask(REQUEST).value) == (273.15, 99.5)
    assert own(fz) == ["celsius_to_fahrenheit", "to_kelvin"]


def test_a_repaired_version_inherits_no_grant(fz, model):
    fz.host.vault.set("api_key", "0123456789")
    model.add(
        block("def signed(n: int):\n    return n + len(api_key)"),
        block("def signed(n: int):\n    return n * 5"),
    )
    fz.correct(fz.ask("Sign 7", grants="secret:api_key").run_id, 35)
    assert [list(record.granted) for record in fz.host.registry.versions("signed")] == [
        ["secret:api_key"],
        [],
    ]

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import functionz
from functionz import (
    Budget,
    BudgetSpent,
    BuildError,
    Denied,
    InputError,
    MissingArgument,
    ScriptedModel,
    TooLarge,
)
from tests.builder.replies import GOOD, REQUEST, TO_FAHRENHEIT, block, own, pick, told


def test_a_new_request_becomes_version_one_of_a_checked_function(fz, solved):
    assert (solved.value, solved.outcome, solved.function, solved.version, solved.evidence) == (
        99.5,
        "built",
        "celsius_to_fahrenheit",
        1,
        "checked",
    )
    record = fz.host.registry.get("celsius_to_fahrenheit")
    assert record.definition.body.strip() == TO_FAHRENHEIT.strip()
    assert (record.provenance.request, record.provenance.author) == (REQUEST, "scripted/model")
    assert fz.execute_function("celsius_to_fahrenheit", 100) == 212


def test_the_module_level_call_gives_the_bare_value(fz, model):
    model.add(GOOD)
    assert functionz.process_user_input(REQUEST) == 99.5


def test_a_request_that_needs_no_code_is_answered_and_nothing_is_stored(fz, model, builder):
    model.add(*["chat"] * (builder == "pipeline"), "Paris")
    answer = fz.ask("What is the capital of France?")
    assert (answer.value, answer.outcome, answer.function, own(fz)) == ("Paris", "answered", None, [])


@pytest.mark.builder("pipeline")
def test_a_small_model_is_not_asked_whether_work_on_quoted_text_needs_code(fz, model):
    model.name = "local/small"
    model.add(block("def shout(text: str):\n    return text.upper()"), "chat", "Bonjour")
    assert fz.ask("Put 'hello' in capitals").value == "HELLO"
    assert fz.ask("Translate 'hello' into French").value == "Bonjour"


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure!\n```python\n{TO_FAHRENHEIT}\n```\nSo:\n```python\nprint(celsius_to_fahrenheit(37.5))\n```",
        f"<think>```python\nbroken(\n```</think>{GOOD}\n```\n99.5 °F\n```",
        f"{TO_FAHRENHEIT}\nc = 37.5\nif __name__ == '__main__':\n    print(celsius_to_fahrenheit(c))",
        f"```py\n{TO_FAHRENHEIT}\ndef main():\n    print(celsius_to_fahrenheit(37.5))\nmain()",
        block(TO_FAHRENHEIT),
    ],
)
def test_only_the_function_is_kept_however_the_reply_is_dressed(fz, model, reply):
    model.add(reply)
    assert fz.ask(REQUEST).value == 99.5
    assert [record.definition.body.strip() for record in fz.host.registry.all(builtin=False)] == [
        TO_FAHRENHEIT.strip()
    ]


@pytest.mark.parametrize(
    ("code", "objection"),
    [
        ("def f(c:\n    return c", "line 1"),
        ("x = 1", "defines no function"),
        ("def f(c):\n    return c * factor", "factor, which is not defined"),
        ("def f(c):\n    return convert(c)", "convert, which is not defined"),
        ("def f(c):\n    return 99.5", "never uses its parameter c"),
        ("def f():\n    return 37.5 * 9 / 5 + 32", "37.5 comes from the request"),
        (
            "def f(c):\n    try:\n        return c * 1.8 + 32\n    except Exception:\n        return 0",
            "hides errors",
        ),
        ("def f(c):\n    print(c * 1.8 + 32)", "returned None"),
        ("def f(c):\n    return c + float(input())", "not call input()"),
        ("def f(c):\n    return c / 0", "ZeroDivisionError: float division by zero, at `return c / 0`"),
        ("import no_such_package\ndef f(c):\n    return no_such_package.f(c)", "no_such_package"),
    ],
)
def test_a_retry_is_told_what_was_wrong(fz, model, code, objection):
    model.add(block(code), GOOD)
    assert fz.ask(REQUEST).value == 99.5
    assert objection in told(model)
    assert own(fz) == ["celsius_to_fahrenheit"]


def test_arguments_are_extracted_when_the_reply_has_no_plain_call(fz, model):
    code = "from datetime import date\ndef gap(start: date, end: date):\n    return (end - start).days"
    call = "gap(*map(date.fromisoformat, ['2030-01-01', '2030-01-11']))"
    model.add(block(code, call), pick("gap", start="2030-01-01", end="2030-01-11"))
    assert fz.ask("Gap from 2030-01-01 to 2030-01-11").value == 10
    assert fz.ask("Gap from 2030-03-01 to 2030-03-03").value == 2


@pytest.mark.builder("pipeline")
def test_a_failed_build_is_bounded_says_why_and_stores_nothing(fz, model):
    model.default = block("def half(c):\n    return c / 2\ndef f(c):\n    return half(c) / 0", "f(37.5)")
    with pytest.raises(BuildError, match="ZeroDivisionError"):
        fz.ask(REQUEST)
    assert own(fz) == []
    assert [request.sampling.temperature for request in model.requests] == [0, 0, 0, 0.7, 0.7]


@pytest.mark.parametrize(
    ("body", "passed"), [("price * (1 - rate)", "15"), ("price * (1 - rate / 100)", "0.15")]
)
def test_a_percentage_is_passed_in_the_scale_that_the_code_expects(fz, model, body, passed):
    model.add(
        block(f"def reduced(price: float, rate: float):\n    return {body}", f"reduced(200, {passed})"),
    )
    answer = fz.ask("Take 15% off 200")
    assert answer.value == 170 and "15% was passed as rate=" in answer.notes[0]
    assert fz.ask("Take 50% off 80").value == 40


@pytest.mark.builder("pipeline")
def test_a_value_that_the_request_lacks_is_reported_not_invented(fz, model):
    model.add(
        block("def density(mass: float, volume: float):\n    return mass / volume", "density(12, 3.5)"),
    )
    with pytest.raises(MissingArgument) as raised:
        fz.ask("What is the density of a 12 kg block?")
    assert (raised.value.context["missing"], own(fz)) == (["volume"], [])


@pytest.mark.builder("pipeline")
def test_a_conversion_made_in_the_models_head_is_sent_back(fz, model):
    code = "def instalment(total: float, {0}: int):\n    return total / ({1})"
    model.add(
        block(code.format("months", "months"), "instalment(4800, 48)"),
        block(code.format("years", "years * 12"), "instalment(4800, 4)"),
    )
    assert fz.ask("Monthly instalment for 4800 over 4 years").value == 100
    assert "Pass 4 just as it is" in told(model)


def test_a_build_never_replaces_or_shadows_a_name(fz, model):
    fz.add_function("double", code="def double(text):\n    'Repeat a text.'\n    return text + ' ' + text")
    model.add(
        block("def double(n: int):\n    return 0 if n == 0 else 2 + double(n - 1)", "double(21)"),
    )
    assert (fz.ask("Double 21").function, fz.ask("Double 4").value) == ("double_2", 8)
    assert fz.execute_function("double", "a") == "a a"


@pytest.mark.builder("pipeline")
def test_a_large_task_is_planned_and_written_in_dependency_order(fz, model):
    fz.add_function(
        "split_words",
        code="def split_words(text: str) -> list[str]:\n    'Split to words.'\n    return text.split()",
    )
    plan = {
        "functions": [
            {"name": "longest_length", "purpose": "All of it.", "uses": ["lengths", "split_words"]},
            {"name": "lengths", "purpose": "Each word's length.", "uses": []},
        ],
        "entry": "longest_length",
    }
    model.add(
        plan,
        block(
            "def lengths(items: list) -> list:\n    return [len(item) for item in items]", "lengths(['a'])"
        ),
        block(
            "def longest_length(text: str):\n    return max(lengths(split_words(text)))",
            "longest_length('a bcd')",
        ),
    )
    answer = fz.ask("Split 'a bcd ef' into words, then give the greatest length")
    assert (answer.value, answer.function, own(fz)) == (
        3,
        "longest_length",
        ["lengths", "longest_length", "split_words"],
    )
    assert "def split_words(text: str) -> list[str]:" in told(model)
    assert "def lengths(items: list) -> list:" in told(model)
    assert fz.host.registry.get("longest_length").definition.dependencies == ("lengths", "split_words")


@pytest.mark.builder("pipeline")
def test_a_small_model_is_shown_no_stored_function_for_a_task_of_one_step(fz, model):
    model.name = "local/small"
    fz.add_function("count_words", code="def count_words(text: str):\n    return len(text.split())")
    model.add(block("def backwards(text: str):\n    return ' '.join(text.split()[::-1])"))
    assert fz.ask("Reverse the words of 'a b'").value == "b a"
    assert "count_words" not in told(model)


@pytest.mark.builder("pipeline")
def test_helpers_are_not_stored_when_the_entry_fails(fz, model):
    steps = [{"name": name, "purpose": "", "uses": []} for name in ("twice", "entry")]
    model.add({"functions": steps, "entry": "entry"}, block("def twice(n):\n    return n * 2", "twice(1)"))
    model.default = block("def entry(n):\n    return twice(n) / 0", "entry(7)")
    with pytest.raises(BuildError):
        fz.ask("Take 7, then double it")
    assert own(fz) == []


def test_two_builds_of_one_wording_leave_one_function(fz, model):
    both = threading.Barrier(2, timeout=60)

    def reply(request):
        both.wait()
        return block(TO_FAHRENHEIT)

    model.default = reply
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(fz.ask, [REQUEST, REQUEST.replace("37.5", "100")]))
    assert ([answer.value for answer in answers], own(fz)) == ([99.5, 212], ["celsius_to_fahrenheit"])


def test_one_model_makes_functions_and_another_uses_them(monkeypatch):
    from tests.model_server import ModelServer

    monkeypatch.setenv("FUNCTIONZ_BUILD_MODEL", "maker")
    with ModelServer() as server:
        server.add(GOOD, '{"call": {"function": "celsius_to_fahrenheit", "arguments": {"celsius": 0}}}')
        with functionz.Functionz(
            settings={"FUNCTIONZ_MODEL": "user", "FUNCTIONZ_BASE_URL": server.url}
        ) as fz:
            assert [fz.process_user_input(text) for text in (REQUEST, "0 C in Fahrenheit, please")] == [
                99.5,
                32,
            ]
        assert [body["model"] for body in server.requests] == ["maker", "user"]


def test_prompts_do_not_grow_with_the_library(fz, model):
    from functionz.registry.drafts import code_draft

    code = "def scale_{0}(degrees: float):\n    'Scale degrees Celsius.'\n    return degrees * {0}"
    fz.host.registry.save([code_draft(fz.host.registry, f"scale_{n}", code.format(n)) for n in range(200)])
    model.add(GOOD)
    assert fz.ask(REQUEST).outcome == "built"
    assert max(len(request.messages[-1]["content"]) for request in model.requests) < 1000


@pytest.mark.parametrize("budget", [Budget(calls=0), Budget(tokens=0), Budget(seconds=0.3)])
def test_a_budget_ends_the_run_and_stores_nothing(fz, model, budget):
    model.add(block("import time\ndef f(c):\n    time.sleep(60)\n    return c"))
    with pytest.raises(BudgetSpent):
        fz.ask(REQUEST, budget=budget)
    assert (own(fz), fz.host.runs.recent(1)[0].status) == ([], "failed")


@pytest.mark.parametrize(
    ("text", "error"),
    [("", InputError), (" \n", InputError), ("x" * 100_001, TooLarge)],
    ids=["empty", "blank", "long"],
)
def test_a_request_that_cannot_be_used_costs_no_model_call(fz, model, text, error):
    with pytest.raises(error):
        fz.ask(text)
    assert model.requests == []


class TestAccess:
    SIGN = block("def signed(text: str):\n    return text + str(len(signing_key))", "signed('abc')")

    @pytest.fixture(autouse=True)
    def secret(self, fz, model):
        fz.host.vault.set("signing_key", "0123456789")
        model.add(self.SIGN)

    def test_with_nobody_to_ask_the_refusal_names_the_flag(self, fz):
        with pytest.raises(Denied, match="--grant secret:signing_key"):
            fz.ask("Sign 'abc'")
        assert own(fz) == []

    def test_what_the_user_allows_is_kept_with_that_version(self, fz):
        asked = []
        assert (
            fz.ask(
                "Sign 'abc'", confirm=lambda call, decision: not asked.append(decision.details["grant"])
            ).value
            == "abc10"
        )
        assert (fz.ask("Sign 'x'").value, asked) == ("x10", ["secret:signing_key"])

    def test_a_review_shows_code_and_grants_and_confirms(self, fz):
        seen = []
        answer = fz.ask(
            "Sign 'abc'",
            review=True,
            grants="secret:signing_key",
            confirm=lambda call, _: not seen.append(call),
        )
        assert (answer.evidence, seen[0].arguments["grants"]) == ("confirmed", ["secret:signing_key"])
        assert "def signed" in seen[0].arguments["code"]


def test_code_with_a_grant_is_reviewed_before_it_runs(fz, model, tmp_path):
    (tmp_path / "out").mkdir()
    model.add(block("def note(text: str):\n    return open('out/a.txt', 'w').write(text)"))
    with pytest.raises(Denied):
        fz.ask("Note 'hi'", review=True, grants="write:out", confirm=lambda *_: False)
    assert list((tmp_path / "out").iterdir()) == []


def test_a_refused_review_stores_nothing(fz, model):
    model.add(GOOD)
    with pytest.raises(Denied):
        fz.ask(REQUEST, review=True, confirm=lambda *_: False)
    assert own(fz) == []


def test_a_secret_in_a_request_is_neither_sent_nor_stored(home):
    model = ScriptedModel(block("def size(text: str):\n    return len(text)"))
    with functionz.Functionz(model=model) as fz:
        fz.host.vault.set("token", "swordfish-9000")
        with pytest.raises(InputError, match="holds a stored secret"):  # masked, it would be another value
            fz.ask("How long is 'swordfish-9000'?")
        assert fz.ask("I am swordfish-9000 here. How long is 'cod'?").value == 3
    assert "swordfish" not in repr(model.requests)
    assert not any(b"swordfish" in path.read_bytes() for path in home.glob("library.db*"))

import json

import pytest

from functionz import Budget, Context, FunctionzError, Loop
from functionz.builder.personas import SelfBuild
from functionz.builder.question import Question
from functionz.core.messages import Reply
from tests.builder.replies import GOOD, REQUEST, block

EGGS, FLOUR, DOZENS = (
    "Split 12 eggs between trays",
    "Halve 30 grams of flour",
    "How many dozens are 48 rolls?",
)
HALVE = block("def halve(grams: float):\n    return grams / 2", "halve(30)")
IN_DOZENS = block("def dozens(rolls: int):\n    return rolls // 12", "dozens(48)")
NO_CODE = ["no code"] * 4


def outcomes(report):
    return [(item["query"], item["outcome"], item["output"]) for item in report]


def test_a_request_that_fails_is_reported_and_makes_way_for_another(cli, fz, model):
    repeated, vague = REQUEST.replace("37.5", "20"), "Help me cook"
    model.add(f"Here are 3:\n1. {REQUEST}\n2. {repeated}\n\n- {vague}\n- {EGGS}", FLOUR)
    model.add(GOOD, *NO_CODE, HALVE, DOZENS, IN_DOZENS)
    assert outcomes(json.loads(cli("build", "a baker", "-n", "3", "--json").out)) == [
        (REQUEST, "built", 99.5),
        (EGGS, "failed", None),
        (FLOUR, "built", 15),
        (DOZENS, "built", 4),
    ]
    lists = [text for item in model.requests if "User: a baker" in (text := item.messages[-1]["content"])]
    assert ["List 3." in lists[0], "List 1." in lists[2], EGGS in lists[2]] == [True] * 3

    fz.ask(REQUEST)  # the others stay provisional until a real request uses them
    unused = {item["name"]: item["kind"] for item in json.loads(cli("tidy", "--json").out)}
    assert unused == {"halve": "unused", "dozens": "unused"}


def test_it_gives_up_after_twice_as_many_attempts(cli, model):
    model.add(EGGS, *NO_CODE, FLOUR, *NO_CODE, DOZENS)
    done = cli("build", "a baker", "-n", "1")
    assert (done.code, done.out.splitlines()[-1]) == (1, "0 built, 0 reused, 2 failed")


@pytest.mark.builder("agent")
def test_what_was_built_is_reported_when_the_budget_ends(fz, model):
    model.add(f"{REQUEST}\n{FLOUR}", GOOD)
    report = fz.self_build("a baker", 2, budget=Budget(calls=2))
    assert outcomes(report) == [(REQUEST, "built", 99.5), (FLOUR, "failed", None)]


@pytest.mark.builder("pipeline")
def test_a_small_models_ill_posed_and_copied_requests_are_dropped(fz, model):
    lines = [
        "price = cost * markup | What is the price of a cake that costs 8?",
        "water = flour / 70 * 0.4 * days | How much water do 5 kilos of flour take in 2 days?",
        "checks = ovens * 2 | How many checks do 3 ovens need?",
        "margin = (price - unit cost) / price * 100 | What is the margin at a price of 5 and a cost of 3?",
        "waste = (baked - sold) / baked * 100 | What share is wasted if 50 are baked and 45 sold?",
        "loaves = dough / weight | How many loaves does 900 grams of dough make at 4",
    ]
    model.add(lambda request: request.messages[2]["content"], Reply("\n".join(lines), finish_reason="length"))
    model.add(DOZENS)
    assert fz.generate_queries("a baker", 2) == [
        "What is the margin at a price of 5 and a cost of 3?",
        DOZENS,
    ]


def test_a_model_with_nothing_concrete_to_say_is_an_error(fz, model):
    model.default = "Help me cook"
    with pytest.raises(FunctionzError, match="imagined no concrete request"):
        fz.self_build("a baker", 2)


def test_chores_are_imagined_from_the_files_and_serve_the_next_ones(cli, fz, model, tmp_path):
    (tmp_path / "may.csv").write_text("product,sold\nbun,4\ntart,2\nbun,1\n")
    (tmp_path / "june.csv").write_text("product,sold\nbun,7\n")
    code = "def total_sold(path: str):\n    return sum(row['sold'] for row in read_table(path))"
    model.add("Total sold", block(code, "total_sold('may.csv')"))
    report = json.loads(cli("build", "a baker", "-n", "1", "--file", "may.csv", "--json").out)
    assert outcomes(report) == [("Total sold", "built", 7)]
    assert all(word in model.requests[0].messages[-1]["content"] for word in ("a baker", "sold", "tart"))
    assert fz.ask("Total sold", files="june.csv").model_calls == 0


@pytest.mark.builder("agent")
def test_a_persona_that_arrives_as_data_brings_no_files(fz, model, tmp_path):
    (tmp_path / "private.csv").write_text("a,b\n1,2\n")
    given = {**vars(Question("a baker", ["private.csv"])), "grants": {}}
    with pytest.raises(FunctionzError, match="cannot bring files"):
        Loop(Loop(SelfBuild(1)))(given, Context(fz))
    assert model.requests == []

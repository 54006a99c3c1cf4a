"""Corrections in words, examples that rest on files, follow-ups, and reuse without duplicates."""

import datetime as dt
import json
from pathlib import Path

import pytest

from functionz import BuildError, InputError
from functionz.builder.correct.typed import Complaint, read_typed
from tests.builder.replies import GOOD, REQUEST, block, own, told

pytestmark = pytest.mark.builder("agent")


def total(condition="True", more="", call="total('jan.csv')", name="total"):
    body = f"return sum(row['amount'] for row in read_table(path) if {condition})"
    return block(f"def {name}(path: str{more}):\n    {body}", call)


NO_REFUNDS = total("row['status'] != 'RFND'")


@pytest.fixture
def january(fz, model):
    Path("jan.csv").write_text("city,status,amount\nBerlin,PAID,10\nSão Paulo,PAID,5\nBerlin,PAID,1\n")
    Path("feb.csv").write_text("city,status,amount\nBerlin,PAID,20\nSão Paulo,PAID,7\nBerlin,RFND,3\n")


@pytest.fixture
def asked(january, fz, model):
    model.add(total())
    return fz.ask("total amount", files="jan.csv")


@pytest.mark.parametrize(
    ("typed", "like", "meant"),
    [
        ("1,210", 1100, 1210),
        ("$2,420.00", 1.5, 2420),
        ("60,50", 60, 60.5),
        ("€1.210,00", 5, 1210),
        ("€1.210", 5, 1210),
        ("1.210", 5, 1.21),
        ("(12)", 5, -12),
        ("20%", 0.25, 0.2),
        ("20%", 25, 20),
        ("1,2", [3], (1, 2)),
        ("1010", "11", "1010"),
        ("no", True, False),
        ("5 March 2024", dt.date(2024, 1, 1), "2024-03-05"),
        ('{"a": 1}', {}, {"a": 1}),
        ("leave out refunds", 5, Complaint("leave out refunds")),
        ("不要算退款", 5, Complaint("不要算退款")),
    ],
)
def test_a_value_is_read_as_people_type_it(typed, like, meant):
    assert read_typed(typed, like) == meant


@pytest.mark.parametrize("command", ["fix", "wrong"])
def test_words_make_a_version_that_says_what_changed_and_keeps_the_rule(cli, fz, model, asked, command):
    fz.ask("total amount", files="feb.csv")
    model.add(NO_REFUNDS)
    done = cli(command, "leave out status RFND")
    assert done.out == "27\n" and "Changed: 30 → 27" in done.err
    later = fz.ask("total amount", files="feb.csv")
    assert (later.value, later.version, later.model_calls) == (27, 2, 0)
    assert "Your rule: leave out status RFND" in later.notes


def test_a_later_repair_is_told_the_rule_and_has_to_pass_the_file_that_is_gone(fz, model, asked):
    model.add(NO_REFUNDS)
    fz.correct_in_words(fz.ask("total amount", files="feb.csv").run_id, "leave out status RFND")
    Path("feb.csv").write_text("city,status,amount\nBerlin,PAID,4\nBerlin,PAID,\nBerlin,PAID,4\n")
    model.add(total("row['amount']"), total("row['amount'] and row['status'] != 'RFND'"))
    assert fz.ask("total amount", files="feb.csv").version == 3
    assert "leave out status RFND" in model.requests[-2].messages[1]["content"]
    assert "gave 30, but should give 27" in told(model)


def test_a_rule_overrules_the_same_answer_but_not_another_that_was_marked_right(fz, model, asked):
    fz.mark_right()
    fz.mark_right(fz.ask("total amount", files="feb.csv").run_id)
    model.add(total("row['amount'] > 3"), NO_REFUNDS)
    assert fz.correct_in_words(None, "no refunds").value == 27
    assert "should give 16" in told(model)


def test_right_on_an_old_answer_does_not_undo_a_correction(fz, model):
    model.add(block("def celsius_to_fahrenheit(celsius: float):\n    return celsius + 60"), GOOD)
    old = fz.ask(REQUEST)
    fz.correct(None, 99.5)
    with pytest.raises(InputError, match="activate celsius_to_fahrenheit 1"):
        fz.mark_right(old.run_id)
    assert fz.mark_right().version == 2
    assert [example.expected for example in fz.host.registry.examples(old.function)] == [99.5]


def test_right_refuses_a_file_that_was_saved_over(fz, asked):
    Path("feb.csv").replace("jan.csv")
    with pytest.raises(InputError, match="no longer the answer"):
        fz.mark_right()


def test_a_failed_correction_leaves_no_rule_example_or_file(fz, model, asked):
    registry = fz.host.registry
    before = registry.examples("total")
    fz.ask("total amount", files="feb.csv")
    model.default = total()
    for correct in (lambda: fz.correct_in_words(None, "be better"), lambda: fz.correct(None, 1234)):
        with pytest.raises(BuildError):
            correct()
    assert registry.examples("total") == before and "rules" not in registry.get("total").metadata


def test_examples_on_files_are_listed_deleted_and_exported_only_if_asked(cli, fz, asked, tmp_path):
    def copied(folder, *flags):
        cli("export", folder, *flags)
        assert cli("add", folder, "--db", tmp_path / f"{folder}.db").code == 0
        return json.loads(cli("test", "total", "--db", tmp_path / f"{folder}.db", "--json").out)

    Path("jan.csv").unlink()
    assert copied("bare") == []
    assert [result["passed"] for result in copied("whole", "--with-files")] == [True]
    assert "jan.csv" in cli("examples", "total").out
    (digest,) = fz.host.registry.examples("total")[0].files
    assert json.loads(cli("examples", "total", "--delete", "1", "--json").out) == []
    with pytest.raises(LookupError):
        fz.host.registry.store.example_file(digest)


def test_a_follow_up_knows_the_request_its_file_and_its_function_and_may_widen_it(cli, fz, model, asked):
    model.add(total("city in (None, row['city'])", ", city: str | None = None", "total('jan.csv', 'Berlin')"))
    assert cli("ask", "--continue", "now only Berlin").out == "11\n"
    assert "total amount\nThen: now only Berlin" in told(model) and "def total(" in told(model)
    assert (own(fz), fz.ask("total amount", files="jan.csv").version) == (["total"], 2)


def test_code_that_changes_an_old_answer_gets_a_name_of_its_own(fz, model, asked):
    model.add(total("row['amount'] > 3"))
    assert fz.ask("total of the large amounts", files="jan.csv").function == "total_2"


def test_another_value_of_the_column_needs_no_model_and_any_other_word_does(fz, model, january):
    model.add(total("row['city'] == city", ", city: str", "total('jan.csv', 'Berlin')"), "No such city.")
    fz.ask("Umsatz für Berlin, bitte", files="jan.csv")
    answer = fz.ask("Umsatz für são paulo, bitte", files="feb.csv")
    assert (answer.value, answer.model_calls) == (7, 0)
    assert fz.ask("Umsatz für PAID, bitte", files="feb.csv").outcome == "answered"


def test_the_same_code_is_not_stored_twice(fz, model):
    code = "def {}(quarter: str):\n    '{}'\n    return int(quarter[1]) * 3"
    model.add(
        block(code.format("end", "End."), "end('Q3')"), block(code.format("last", "Last."), "last('Q4')")
    )
    assert [fz.ask(f"last month of {quarter}").value for quarter in ("Q3", "Q4")] == [9, 12]
    assert own(fz) == ["end"]

"""A change in the data, from the request to `accept` and `adapt`."""

import json
from pathlib import Path

import pytest

from functionz import DataChanged, FunctionError, InputError
from tests.builder.replies import block, told

pytestmark = pytest.mark.builder("agent")

JANUARY = "order,status,weight\n1,paid,5 kg\n2,paid,7 kg\n3,refund,2 kg\n"
REQUEST = "weight without refunds"


def weigh(cell="row['weight']"):
    body = f"return sum({cell} for row in read_table(path) if row['status'] != 'refund')"
    return block(f"def weigh(path: str):\n    {body}", "weigh('jan.csv')")


def saved(text, name="feb.csv"):
    Path(name).write_text(text)
    return name


@pytest.fixture
def built(fz, model):
    model.add(weigh())
    return fz.ask(REQUEST, files=saved(JANUARY, "jan.csv"))


def test_an_ordinary_file_is_quiet_and_a_change_is_named_until_it_is_accepted(fz, built):
    assert (built.notes, built.warnings) == (["jan.csv: 3 rows read."], [])
    fz.mark_right()
    ordinary = "Report\n\nweight;Status;note;order\n9 kg;paid;x;7\n4 kg;paid;y;8\n;refund;z;9\n"
    answer = fz.ask(REQUEST, files=saved(ordinary), strict=True)
    assert (answer.value, answer.warnings, answer.evidence) == (13, [], "confirmed")
    assert answer.notes == [
        "feb.csv: 3 rows read; left out 1 row above the table ('Report'); 1 blank in weight."
    ]

    answer = fz.ask(REQUEST, files=saved(JANUARY + "4,chargeback,3 kg\n"))
    assert (answer.value, answer.evidence, answer.model_calls) == (15, "checked", 0)
    assert answer.warnings == [
        "feb.csv: column 'status' has the new value 'chargeback', and the code picks rows by this column."
    ]
    with pytest.raises(DataChanged, match=r"(?s)functionz accept.*functionz adapt") as caught:
        fz.ask(REQUEST, files="feb.csv", strict=True)
    assert [change["column"] for change in caught.value.context["changes"]] == ["status"]

    assert [record.name for record in fz.accept_data_change()] == ["weigh"]
    assert [fz.ask(REQUEST, files=name).warnings for name in ("feb.csv", "jan.csv")] == [[], []]
    assert "'lost'" in fz.ask(REQUEST, files=saved(JANUARY + "4,lost,3 kg\n")).warnings[0]
    with pytest.raises(InputError, match="found no change"):
        fz.accept_data_change(built.run_id)


def test_a_stop_is_not_repaired_unasked_and_adapt_makes_a_version_for_both_forms(fz, model, built):
    with pytest.raises(DataChanged, match="'weight' now mixes the units 'g' and 'kg'"):
        fz.ask(REQUEST, files=saved("order,status,weight\n4,paid,5000 g\n5,paid,1 kg\n"))
    model.add(weigh("float(str(row['weight']).split()[0]) / (1000 if ' g' in str(row['weight']) else 1)"))
    assert fz.correct_in_words(None).value == 6
    assert "mixes the units" in told(model)
    answers = [fz.ask(REQUEST, files=name, strict=True) for name in ("feb.csv", "jan.csv")]
    assert [(answer.value, answer.version) for answer in answers] == [(6, 2), (12, 2)]
    assert "'lb'" in fz.ask(REQUEST, files=saved(JANUARY.replace("kg", "lb"))).warnings[0]


@pytest.mark.slow
def test_a_crash_on_a_mere_warning_is_repaired_and_the_warning_stays(fz, model, built):
    model.add(weigh("(row['weight'] or 0)"))
    answer = fz.ask(REQUEST, files=saved(JANUARY + "4,paid,\n5,paid,\n"))
    assert (answer.value, answer.version) == (12, 2)
    assert "'weight' is blank in 2 of 5 rows" in answer.warnings[0]


@pytest.mark.slow
def test_adapt_follows_a_plain_run_whose_column_was_renamed(fz, model, built, cli):
    stopped = cli("run", "weigh", "--file", saved(JANUARY.replace("weight", "mass")))
    assert "no column 'weight', but now has 'mass'" in stopped.err
    model.add(weigh("row.get('weight', row.get('mass'))"))
    assert cli("adapt").out == "12\n"
    assert [fz.ask(REQUEST, files=name, strict=True).value for name in ("feb.csv", "jan.csv")] == [12, 12]

    warned = cli("run", "weigh", "--json", "--file", saved(JANUARY.replace(" kg", "000 g")))
    assert "is now in 'g', where it was in 'kg'" in json.loads(warned.out)["warnings"][0]
    strictly = ("run", "weigh", "--strict", "--file", "feb.csv")
    assert [cli(*command).code for command in (strictly, ["accept"], strictly)] == [1, 0, 0]
    assert "path: status holds text, only 'paid' and 'refund', never blank" in cli("show", "weigh").out


def test_code_that_opens_the_file_itself_learns_on_its_first_call_and_an_edit_starts_afresh(fz, builder):
    code = """import csv
def total(path, city):
    return sum(float(row["amount"]) for row in csv.DictReader(open(path)) if row["city"] == city)"""
    declared = {"code": code, "grants": "read:.", "metadata": {"owner": "me"}}
    fz.add_function("total", **declared)
    with pytest.warns(UserWarning, match="nothing in column 'city' matches 'Munich'; it has 'München'"):
        assert fz.total(saved("city,amount\nMünchen,5\nParis,6\nParis,8\n"), "Munich") == 0
    fz.add_function("total", **declared)
    assert fz.total(saved("city,amount\nLyon,4\nParis,9\n"), "Paris", strict=True) == 9
    with pytest.raises(DataChanged, match="about 100 times larger"):
        fz.total(saved("city,amount\nLyon,500\nParis,900\n"), "Paris", strict=True)
    with pytest.raises(DataChanged, match="no column 'amount'"):
        fz.total(saved("city,sum\nParis,9\n"), "Paris")
    assert "München" not in str(fz.get_function("total"))

    fz.update_function("total", code=code + " + 0", grants="read:.")
    with pytest.raises(FunctionError, match="KeyError"):
        fz.total("feb.csv", "Paris")


@pytest.mark.slow
def test_a_build_with_grants_learns_from_its_only_run(fz, model):
    model.add(weigh())
    answer = fz.ask(REQUEST, files=saved(JANUARY + "4,refund", "jan.csv"), grants="host:example.com")
    assert answer.warnings == ["jan.csv: its last line, '4,refund', looks cut short."]
    assert "'g'" in fz.ask(REQUEST, files=saved(JANUARY.replace("kg", "g"))).warnings[0]


@pytest.mark.slow
def test_a_stop_passes_through_a_caller_and_a_library_that_cannot_be_written_learns_nothing(
    fz, builder, monkeypatch
):
    code = "def total(path):\n    return sum(row['amount'] for row in read_table(path))"
    fz.add_function("total", code=code, grants="read:.")
    fz.add_function("twice", code="def twice(path):\n    return 2 * total(path)")
    with monkeypatch.context() as patch:
        patch.setattr(fz.host.database, "unwritable", "It is read-only.")
        assert fz.total(saved("amount\n9000\n7000\n")) == 16000
    assert fz.twice(saved("amount\n1\n2\n"), strict=True) == 6
    with pytest.raises(DataChanged, match="not what total expects"):
        fz.twice(saved("amount\n"))


def test_code_that_takes_cells_by_place_is_told_when_they_move(fz, model):
    model.add(block("def march(path: str):\n    return read_cells(path)[1][2]", "march('jan.csv')"))
    plan = "Item,Feb,Mar\ntea,4,5\njam,6,7\n"
    assert fz.ask("the first figure for March", files=saved(plan, "jan.csv")).value == 5

    def warnings(text):
        return " ".join(fz.ask("the first figure for March", files=saved(text)).warnings)

    assert warnings("Item,Feb,Mar,Apr\noats,5,6,7\ntea,4,5,6\n") == ""
    assert "'Item' has moved from A1 to A2" in warnings(f"Plan\n{plan}")
    assert "'Feb' has moved from B1 to C1" in warnings("Item,Jan,Feb,Mar\ntea,3,4,5\njam,5,6,7\n")
    fz.accept_data_change()
    assert warnings("Item,Jan,Feb,Mar\ntea,4,4,6\njam,5,6,7\n") == ""


def test_two_tables_that_were_of_one_month_are_noticed_when_one_is_stale(fz, model):
    def unpaid(billed, paid):
        bills = saved(f"number,day\n1,2026-{billed}-03\n2,2026-{billed}-05\n", "bills.csv")
        bank = saved(f"reference,booked\n1,2026-{paid}-20\n", "bank.csv")
        return fz.ask("unpaid bills", files=[bills, bank]).warnings

    body = "return len({r['number'] for r in read_table(bills)} - {r['reference'] for r in read_table(bank)})"
    model.add(block(f"def unpaid(bills: str, bank: str):\n    {body}", "unpaid('bills.csv', 'bank.csv')"))
    assert unpaid("09", "09") == unpaid("10", "10") == []
    assert unpaid("10", "11") == [
        "bank.csv: it is of 2026-11 and bills.csv is of 2026-10, where they were of the same months."
    ]
    fz.accept_data_change()
    assert unpaid("11", "12") == []


def test_the_file_that_a_repaired_function_writes_is_there(fz, model):
    def report(word):
        body = f"Path(out := output_path('r.txt')).write_text(f'{{len(read_table(path))}} {word}')"
        code = f"from pathlib import Path\ndef report(path: str):\n    {body}\n    return out"
        return block(code, "report('jan.csv')")

    model.add(report("rows"), report("orders"))
    fz.ask("write a report", files=saved(JANUARY, "jan.csv"))
    answer = fz.correct_in_words(None, "call them orders")
    assert (answer.files, Path(answer.value).read_text()) == ([answer.value], "3 orders")

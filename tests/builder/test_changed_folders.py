"""A chore on a folder of branches' files, done by one function that reads and another that adds up."""

import shutil
from pathlib import Path

import docx
import pytest

from functionz import FunctionError
from functionz.files.sources import name_of
from tests.builder.replies import block

pytestmark = pytest.mark.builder("agent")

REQUEST = "revenue by branch"
CODE = '''
def stacked(folder: str) -> list:
    """Every branch's rows."""
    return [dict(row) for row in read_table(folder, source="file") if row["file"]]

def revenue(folder: str) -> float:
    """The sum of the sales."""
    return sum(row["amount"] or 0 for row in stacked(folder) if row["status"] != "refund")
'''
BY_GLOB = """
from pathlib import Path

def revenue(folder: str) -> float:
    return sum(row["amount"] for path in Path(folder).glob("*.csv") for row in read_table(path))
"""


def sales(start, factor=1, status="paid"):
    rows = [f"{status},{(start + n) * factor}" for n in range(5)]
    return "\n".join(["status,amount", *rows, f"refund,{start * factor}", ""])


def month(name, **changes):
    files = {"Leeds": sales(10), "York": sales(20), "Bath": sales(30), "Hull": sales(40)} | changes
    Path(name).mkdir()
    for branch, text in files.items():
        if text:
            Path(name, f"{name} {branch}" + ".csv" * ("." not in branch)).write_text(text)
    return name


@pytest.fixture
def warnings(fz, model):
    model.add(block(CODE, "revenue('May')"))
    assert fz.ask(REQUEST, files=month("May")).value == 540
    return lambda name, **changes: fz.ask(REQUEST, files=month(name, **changes)).warnings


def test_a_file_that_is_missing_or_there_twice_is_named(fz, warnings):
    assert warnings("June", Leeds=sales(12), Derby=sales(25)) == []
    assert warnings("July", York=None, Derby=sales(10)) == [
        "July: 'July Derby.csv' and 'July Leeds.csv' have the same content, which may be counted twice.",
        "July: it has no file like 'May York.csv' this time.",
    ]
    assert warnings("August", **{"Hull (1)": sales(50)}) == [
        "August: 'August Hull (1).csv' looks like a second copy of 'August Hull.csv',"
        " and both may be counted."
    ]
    assert warnings("September", York=None)
    fz.accept_data_change()
    assert warnings("October", York=None) == []
    assert warnings("November", Bath=None) == ["November: it has no file like 'May Bath.csv' this time."]


def test_a_helpers_file_is_checked_for_what_its_caller_uses(warnings):
    assert "'amount' holds 4,400, far beyond" in warnings("June", Hull=sales(40, factor=100))[0]
    assert "new value 'void'" in warnings("July", Hull=sales(40, status="void"))[0]
    assert "'amount' is blank in 6 of 24" in warnings("August", Hull=sales(40).replace("amount", "net"))[0]


def test_adapt_settles_a_change_that_a_helper_found(fz, model, warnings):
    assert warnings("June", Hull=sales(40, status="void"))
    adapted = CODE[CODE.index("def revenue") :].replace('!= "refund"', '== "paid"')
    model.add(block(adapted, "revenue('June')"))
    assert fz.correct_in_words(None).value == 330
    answer = fz.ask(REQUEST, files="June")
    assert (answer.value, answer.warnings) == (330, [])


def test_a_repair_has_to_pass_the_first_folder_though_that_is_gone(fz, model, warnings):
    shutil.rmtree("May")
    assert warnings("June", Hull=sales(40, status="void"))
    entry = CODE[CODE.index("def revenue") :]
    for test in ('== "void"', '== "paid"'):
        model.add(block(entry.replace('!= "refund"', test), "revenue('June')"))
    assert fz.correct_in_words(None).value == 330
    assert "but should give 540" in str(model.requests[-1])


def test_the_current_folder_goes_by_its_name(monkeypatch):
    monkeypatch.chdir(month("June"))
    assert name_of(".") == "June"


def test_a_file_that_the_code_passes_over_is_named(fz, model):
    model.add(block(BY_GLOB, "revenue('May')"))
    fz.ask(REQUEST, files=month("May", **{"notes.txt": "Call York."}))
    answer = fz.ask(REQUEST, files=month("June", York=None, **{"York.CSV": sales(20)}))
    assert answer.warnings == ["June: the code passes over 'June York.CSV', where it read every such file."]
    assert "June: the code did not read 'June York.CSV'." in answer.notes


def test_after_adapt_the_earlier_form_is_reused_though_another_helper_reads_it(fz, model, warnings):
    netted = {branch: sales(10 * n).replace("amount", "net") for n, branch in enumerate(["Leeds", "York"], 1)}
    assert warnings("June", **netted)
    adapted = CODE.replace("stacked", "both").replace('row["amount"]', 'row["amount"] or row.get("net")')
    model.add(block(adapted.replace("The sum of", "Either column of"), "revenue('June')"))
    assert fz.correct_in_words(None).value == 540
    answers = [fz.ask(REQUEST, files=name) for name in ("May", "June")]
    assert [(answer.value, answer.warnings, answer.model_calls) for answer in answers] == [(540, [], 0)] * 2
    assert fz.get_function("revenue")["metadata"]["description"] == "Either column of the sales."


TOTALS = r"""
import re
from pathlib import Path

def totals(folder: str) -> list:
    found = []
    for path in sorted(Path(folder).iterdir()):
        if not (total := re.search(r"Total (\S+)", read_text(path))):
            raise ValueError("An invoice has no total")
        found.append(float(total[1].replace(",", "")))
    return found
"""


def invoices(name, *texts):
    Path(name).mkdir()
    for number, text in enumerate(texts):
        document = docx.Document()
        document.add_paragraph(f"Invoice of 17.11.2026, VAT 19.00 %. {text}")
        document.save(f"{name}/{number}.docx")
    return name


def test_a_layout_that_puts_the_net_where_the_total_was_is_noticed(fz, model):
    model.add(block(TOTALS, "totals('May')"))
    fz.ask("invoice totals", files=invoices("May", "Net 1,000.00 Total 1,190.00", "Total 11.90"))
    assert fz.ask("invoice totals", files=invoices("June", "Net 5.00 Total 5.95")).warnings == []
    assert fz.ask("invoice totals", files=invoices("July", "Total 2,000.00 Payable 2,380.00")).warnings == [
        "July: the result used to have each document's largest amount, and lacks 2,380.00 in '0.docx'."
    ]
    with pytest.raises(FunctionError, match=r"(?s)has no total.*functionz adapt"):
        fz.ask("invoice totals", files=invoices("August", "Summe 5,95", "Total 7.00"), strict=True)

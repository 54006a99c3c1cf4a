import json
import math
import re
import runpy
from pathlib import Path

from functionz import ToolCall

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_the_research_agent_revises_until_it_is_approved(fz, model, capsys):
    def reply(request):
        instructions, text = (message["content"] for message in request.messages)
        if instructions.startswith("Break"):
            return "Moon?\nDepth?\nShape?" if "rejected" in instructions else "Only one?"
        if instructions.startswith("Answer"):
            return f"About {text}"
        if instructions.startswith("If this"):
            return "APPROVED" if text.endswith("Sources.") else "Not approved: no sources."
        first, second = json.loads(text)
        return f"{first} Sources." if "critique" in instructions else f"{first}: {' '.join(second)}"

    model.default = reply
    example("research_agent")["main"]("Tides", fz)
    report = "Tides: About Moon? About Depth? About Shape? Sources."
    assert capsys.readouterr().out.endswith(f"\n{report}\n")
    assert fz.execute_function("research", "Tides") == report


def test_the_sales_analysis_finds_the_dip_in_the_file(fz, model, capsys):
    def worst_week(request):
        totals = json.loads(request.messages[-1]["content"])
        return f"Week {min(totals, key=totals.get)} is lowest."

    def strongest(request):
        price, stock = (float(message["content"]) for message in request.messages[-2:])
        return "Stock ran out." if stock < -0.9 < price else "Prices."

    def corr(column):
        return ToolCall("corr", {"path": "sales.csv", "first": "units", "second": column})

    model.add(ToolCall("read", {"path": "sales.csv"}))
    model.add(ToolCall("query", {"path": "sales.csv", "total": "units", "by": "week"}), worst_week)
    model.add("Price, advertising or stock.", [corr("price"), corr("days_out_of_stock")], strongest, "Yes.")
    example("sales_analysis")["main"](fz)
    out = capsys.readouterr().out
    assert "Week 8 is lowest." in out and out.endswith("\nStock ran out.\n")
    assert '"rows": 24' in model.requests[1].messages[-1]["content"]


def numeral(text):
    n, function, x = re.fullmatch(r"n=(\d+) (\w+) x=(\d+)", text).groups()
    return int(x) + int(n) if function == "add1" else int(x) << int(n)


MEANINGS = {
    "Add one": lambda text: int(text) + 1,
    "Multiply": lambda text: int(text) * 2,
    "Select the first": lambda text: text.split()[0],
    "Select the second": lambda text: text.split()[1],
    "Logical and": lambda text: min(text.split()),
    "Logical or": lambda text: max(text.split()),
    "Logical not": lambda text: "FALSE" if text == "TRUE" else "TRUE",
    "After TRUE": lambda text: text.split()[1 if text.startswith("TRUE") else 2],
    "Make a pair": lambda text: "({}, {})".format(*text.split()),
    "Take a pair's first": lambda text: text.strip("()").split(", ")[0],
    "Take a pair's second": lambda text: text.strip("()").split(", ")[1],
    "The factorial": lambda text: math.factorial(int(text)),
    "Apply": numeral,
}


def test_the_church_cases_give_full_marks_only_to_a_model_that_computes_them(fz, model, capsys):
    def compute(request):
        instructions, text = (message["content"] for message in request.messages)
        meaning = next(function for start, function in MEANINGS.items() if instructions.startswith(start))
        assert all(str(meaning(x)) == y for x, y in re.findall(r"Input: (.*)\nOutput: (.*)", instructions))
        return str(meaning(text))

    main = example("church_primitives")["main"]
    for model.default, score in ((compute, "60/60"), ("TRUE", "5/60")):
        main(fz)
        assert capsys.readouterr().out.splitlines()[-1].split()[1] == score

"""The kernel on a CSV file: collect the figures, form hypotheses, test them, and verify the conclusion.

    python examples/sales_analysis.py

sales.csv is made up. The North's sales fall in weeks 7 and 8, when it was out of stock.
"""

import statistics
from pathlib import Path

from functionz import Context, Functionz
from functionz.kernel import Kernel, Kind, Node, Permission
from functionz.tables import read_table


def read(path: str) -> dict:
    """Give a CSV file's columns, its number of rows, and its first three rows."""
    rows = read_table(path)
    return {"columns": list(rows[0]), "rows": len(rows), "first": rows[:3]}


def query(path: str, total: str, by: str) -> dict:
    """Add up the column `total` for each value of the column `by`."""
    totals: dict = {}
    for row in read_table(path):
        totals[str(row[by])] = totals.get(str(row[by]), 0) + row[total]
    return totals


def corr(path: str, first: str, second: str) -> float:
    """Give the correlation of two columns of numbers, from -1 to 1."""
    rows = read_table(path)
    return round(statistics.correlation([row[first] for row in rows], [row[second] for row in rows]), 2)


nodes = [
    Node("collect", Kind.COLLECT, "Read the data and sum it up.", ["read", "query"], {"ok": "reason"}),
    Node("reason", Kind.REASON, "List three hypotheses.", edges={"ok": "act"}),
    Node("act", Kind.ACT, "Test each hypothesis, then conclude.", ["query", "corr"], {"ok": "verify"}),
    Node("verify", Kind.VERIFY, "Check that the conclusion answers the task.", edges={"retry": "reason"}),
]
permission = Permission("readonly", Path(__file__).parent, readers=("read", "query", "corr"))
kernel = Kernel(nodes, "collect", tools=[read, query, corr], perm=permission)


def main(library: Functionz) -> None:
    state = kernel.run("Explain the dip in units sold in sales.csv.", Context(library))
    for visit in state.trace:
        print(visit["node"], visit["out"])
    print(f"Stopped: {state.error}" if state.error else state.data["action_result"])


if __name__ == "__main__":
    main(Functionz())

"""A new process's first search in a large library, beside the same in one of 100 functions.

    python -m benchmarks.first_search DATA/retrieval

The libraries repeat BFCL's catalogue with random vectors, and have been searched before. The time is that of
the one call, with the loading of its embedder. The process's start and the reranker would flatter the ratio.
"""

from __future__ import annotations

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import ms, report
from benchmarks.retrieval import read_lines, store
from benchmarks.search import RandomPassages
from functionz import Functionz
from functionz.core.records import BUILTIN
from functionz.registry.search.choice import load_embedder
from functionz.registry.search.index import SearchIndex
from functionz.storage.tables import records, versions

QUERY = "Find the area of a triangle with a base of 10 units and a height of 5"
CHANGES = 150
STORED = 1_000
FIRST = f"""
import sys, time, functionz
fz = functionz.Functionz(settings={{"FUNCTIONZ_HOME": sys.argv[1], "FUNCTIONZ_EMBEDDER": sys.argv[2]}})
began = time.perf_counter()
assert fz.search({QUERY!r}, rerank=False)
print(time.perf_counter() - began)
"""


def repeat(fz: Functionz, times: int) -> None:
    """Copy the user's records under new names. Saving each would take minutes."""
    with fz.host.database.change() as (connection, _):
        for table in (records, versions):
            own = table.select().where(~table.c.ref.startswith(BUILTIN), ~table.c.ref.contains("__copy"))
            for number in range(times):
                renamed = own.with_only_columns(table.c.ref + f"__copy{number}", *list(table.c)[1:])
                connection.execute(table.insert().from_select(list(table.c), renamed))


def searched(fz: Functionz) -> float:
    """Gives whatever is new random vectors, under the real embedder's name."""
    real = load_embedder(fz.host.settings, lambda name: None, lambda kind, **data: None)
    if real is None:
        raise SystemExit("This needs an embedder: unset FUNCTIONZ_EMBEDDER.")
    embedder = RandomPassages(real)
    embedder.identity = real.identity
    began = time.perf_counter()
    SearchIndex(fz.host.database, fz.host.settings, embedder=embedder).search(QUERY, rerank=False)
    return time.perf_counter() - began


def compare(label: str, homes: list[str]) -> None:
    def first(home: str, embedder: str) -> float:
        return float(subprocess.check_output([sys.executable, "-c", FIRST, home, embedder]))

    for embedder, how in (("", "by meaning"), ("none", "by keywords")):
        rounds = [[first(home, embedder) for home in homes] for _ in range(3)]
        small, large = map(min, zip(*rounds, strict=True))
        report(f"{label}, {how}", large / small, at_most=3, note=f"{ms(large)} against {ms(small)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    arguments = parser.parse_args()
    catalog = read_lines(arguments.data / "bfcl" / "catalog.jsonl")
    tools = ({**tool, "name": f"{tool['name']}_{n}"} for n, tool in enumerate(itertools.cycle(catalog)))
    with tempfile.TemporaryDirectory() as folder:
        homes = [f"{folder}/small", f"{folder}/large"]

        def grow(home: str, count: int) -> None:
            with Functionz(settings={"FUNCTIONZ_HOME": home}) as fz:
                store(fz, itertools.islice(tools, min(count, STORED)))
                repeat(fz, count // STORED - 1)
                print(f"The search that took in {count:,} new records: {ms(searched(fz))}", flush=True)

        grow(homes[0], 100)
        grow(homes[1], arguments.size)
        compare(f"first search at {arguments.size:,} / at 100", homes)
        grow(homes[1], CHANGES)
        compare(f"the same, {CHANGES} changes after the index was saved", homes)
        grow(homes[1], CHANGES)


if __name__ == "__main__":
    main()

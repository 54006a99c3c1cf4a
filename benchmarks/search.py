"""What a search costs, before reranking, beside the bare query embedding plus matrix product.

    python -m benchmarks.search DATA/retrieval

The library is BFCL's catalogue, repeated under new names, and the queries are BFCL's. Queries go through
the real embedder. Records get random vectors, since embedding 100,000 takes half an hour and a
product's time does not depend on the values.
"""

from __future__ import annotations

import argparse
import itertools
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.measure import ms, report, side_by_side
from benchmarks.retrieval import read_lines, store
from functionz import Functionz
from functionz.registry.search.choice import load_embedder
from functionz.registry.search.encoders import Embedder, Floats, unit
from functionz.registry.search.index import SearchIndex

QUERIES = 40


class RandomPassages:
    def __init__(self, real: Embedder) -> None:
        self.identity, self.reads, self.query = "random", real.reads, real.query
        self._width = len(real.query("width"))
        self._random = np.random.default_rng(0)

    def passages(self, texts: Sequence[str]) -> Floats:
        return unit(self._random.standard_normal((len(texts), self._width), np.float32))


def measure(fz: Functionz, size: int, queries: list[str]) -> None:
    real = load_embedder(fz.host.settings, lambda name: None, lambda kind, **data: None)
    if real is None:
        raise SystemExit("This needs an embedder: unset FUNCTIONZ_EMBEDDER.")
    embedder = RandomPassages(real)
    for _ in ("stores the vectors", "reads them, as a new process would"):
        fz.host.index = SearchIndex(fz.host.database, fz.host.settings, embedder=embedder)
        began = time.perf_counter()
        fz.search(queries[0], rerank=False)
    first = time.perf_counter() - began
    matrix = embedder.passages([""] * size)
    seconds = side_by_side(
        {
            "search": lambda: [fz.search(query, rerank=False) for query in queries],
            "bare": lambda: [matrix @ real.query(query) for query in queries],
        },
        rounds=7,
    )
    search, bare = seconds["search"] / len(queries), seconds["bare"] / len(queries)
    note = f"{ms(search)} against {ms(bare)}; a process's first search {ms(first)}"
    report(f"search / (embedding + product), {size:,} records", search / bare, at_most=3, note=note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    catalog = read_lines(arguments.data / "bfcl" / "catalog.jsonl")
    cases = read_lines(arguments.data / "bfcl" / "queries.jsonl")
    queries = [case["query"] for case in cases[:: len(cases) // QUERIES]]
    tools = ({**tool, "name": f"{tool['name']}_{n}"} for n, tool in enumerate(itertools.cycle(catalog)))
    with tempfile.TemporaryDirectory() as home, Functionz(Path(home, "library.db")) as fz:
        for stored, size in itertools.pairwise([0, *sorted(arguments.sizes)]):
            store(fz, itertools.islice(tools, size - stored))
            measure(fz, size, queries)


if __name__ == "__main__":
    main()

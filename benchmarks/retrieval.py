"""Recall of `fz.search` with the default settings, on catalogues stored as records beside the built-ins.

    python -m benchmarks.retrieval DATA/retrieval

Each folder there holds catalog.jsonl (name, description, parameters) and queries.jsonl (query, gold).
The ranking's weights were chosen on the even-numbered queries, so the odd half is shown apart.
"""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.measure import ms, report
from functionz import Functionz
from functionz.core.records import BodyKind, Definition, Draft

TARGETS = {"bfcl": {1: 0.69, 5: 0.89}, "toole": {1: 0.65, 5: 0.82}}


def read_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def store(fz: Functionz, tools: Iterable[dict[str, Any]]) -> None:
    """The catalogues describe functions without code, so each gets an empty body."""
    drafts = [
        Draft(tool["name"], Definition(BodyKind.CODE, "", tool["parameters"]), tool["description"])
        for tool in tools
    ]
    fz.host.registry.save(drafts)


def measure(fz: Functionz, name: str, queries: list[dict[str, Any]], *, rerank: bool) -> None:
    found, seconds = [], []
    for case in queries:
        began = time.perf_counter()
        hits = fz.search(case["query"], k=5, rerank=rerank)
        seconds.append(time.perf_counter() - began)
        found.append([hit.name in case["gold"] for hit in hits])
    for k in (1, 5):
        right = [any(hits[:k]) for hits in found]
        report(
            f"{name} recall@{k}{'' if rerank else ', rerank=False'}",
            statistics.fmean(right),
            at_least=TARGETS.get(name, {}).get(k) if rerank else None,
            note=f"odd half {statistics.fmean(right[1::2]):.3f}; {ms(statistics.median(seconds))} a query",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help="folders to run; by default all")
    arguments = parser.parse_args()
    names = arguments.sets or sorted(path.parent.name for path in arguments.data.glob("*/catalog.jsonl"))
    if not names:
        parser.error(f"no folder in {arguments.data} holds a catalog.jsonl")
    for name in names:
        with tempfile.TemporaryDirectory() as home, Functionz(Path(home, "library.db")) as fz:
            store(fz, read_lines(arguments.data / name / "catalog.jsonl"))
            for rerank in (False, True):
                measure(fz, name, read_lines(arguments.data / name / "queries.jsonl"), rerank=rerank)


if __name__ == "__main__":
    main()

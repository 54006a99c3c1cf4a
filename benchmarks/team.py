"""What PostgreSQL costs a call, how workers scale, and what each of them uses up.

    python -m benchmarks.team

It starts a PostgreSQL server of its own, with that server's default settings, and real workers. The model is
a loopback server that waits 200 ms. Memory and CPU time are reported on Linux only.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.measure import ms, report, side_by_side
from functionz import Functionz, Lam
from functionz.registry.drafts import code_draft
from tests.library.queue.crew import Crew, until
from tests.model_server import ModelServer
from tests.postgres import PostgresServer

MODEL_SECONDS = 0.2
ADD = "def add(a, b):\n    return a + b"
_CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'functionz'"


def logged_call(server: PostgresServer, folder: Path) -> None:
    with Functionz(folder / "library.db") as laptop, Functionz(server.create()) as team:
        for library in (laptop, team):
            library.add_function("add", code=ADD)
        calls = {"sqlite": partial(laptop.add, 1, 2), "postgres": partial(team.add, 1, 2)}
        took = side_by_side(calls, rounds=25, repeat=20)
        assert len(team.get_logs("add")) == len(laptop.get_logs("add")) == 501
    note = f"{ms(took['postgres'])} against {ms(took['sqlite'])}"
    report("A logged call: PostgreSQL / SQLite", took["postgres"] / took["sqlite"], at_most=2, note=note)


def scaling(server: PostgresServer, folder: Path, jobs: int, concurrency: int) -> None:
    def reply(_: object) -> str:
        time.sleep(MODEL_SECONDS)
        return "Done."

    url = server.create()
    with (
        ModelServer(default=reply) as model,
        Functionz(url) as fz,
        Crew(folder, {**model.environment(), "FUNCTIONZ_DB": url}) as crew,
    ):
        fz.save_term("think", Lam("think", "Think."))

        def batch(count: int) -> float:
            """From before the first job is queued until the last result is read."""
            began = time.perf_counter()
            results = [row.result for row in fz.map("think", map(str, range(count)), queue=True)]
            assert results == ["Done."] * count
            return time.perf_counter() - began

        crew.start("-c", concurrency)
        batch(2 * concurrency)  # a worker's first job loads the model client
        one = batch(jobs)
        crew.start("-c", concurrency, count=3)
        until(lambda: batch(8 * concurrency) and all(" ok " in crew.said(item) for item in crew.processes))
        pids = [process.pid for process in crew.processes]
        before = (cpu_seconds(pids), cpu_seconds(server.pids()), server_totals(server, url))
        four = batch(jobs)
        after = (cpu_seconds(pids), cpu_seconds(server.pids()), server_totals(server, url))

        what = f"{jobs} jobs, {concurrency} at a time in each: four workers' speed / one's"
        report(what, one / four, at_least=3.2, note=f"{ms(four)} against {ms(one)}")
        fz.close()  # so that only the workers' are counted
        time.sleep(0.2)
        report("  connections a worker", server.sql(_CONNECTIONS)[0][0] / 4)
        report("  write-ahead log a job, kB", (after[2][0] - before[2][0]) / jobs / 1000)
        report("  growth of the database a job, kB", (after[2][1] - before[2][1]) / jobs / 1000)
        if Path("/proc/self/stat").exists():
            report("  workers' CPU a job, ms", 1000 * (after[0] - before[0]) / jobs)
            report("  the server's CPU a job, ms", 1000 * (after[1] - before[1]) / jobs)
            report("  memory a worker, MB", sum(map(resident_mb, pids)) / 4)


def large_library(server: PostgresServer, size: int) -> None:
    """What grows with the number of functions."""
    url, settings = server.create(), {"FUNCTIONZ_EMBEDDER": "none"}
    with Functionz(url, settings=settings) as large, Functionz(server.create(), settings=settings) as small:
        registry, empty = large.host.registry, server_totals(server, url)[1]
        for library in (large, small):
            library.add_function("add", code=ADD)
        draft, began = code_draft(registry, "filler", "def filler(x):\n    return x"), time.perf_counter()
        drafts = [
            replace(
                draft,
                name=f"filler_{n}",
                description=f"Work out figure {n % 997} of report {n % 89} for one customer.",
                definition=replace(draft.definition, body=f"def filler_{n}(x):\n    return x"),
            )
            for n in range(size)
        ]
        for start in range(0, size, 100):
            registry.save(drafts[start : start + 100])
        report(
            f"{size:,} functions: holding the write lock for each, ms",
            1000 * (time.perf_counter() - began) / size,
        )
        report("  database for each, kB", (server_totals(server, url)[1] - empty) / size / 1000)
        took = side_by_side({"large": partial(large.add, 1, 2), "small": partial(small.add, 1, 2)}, repeat=20)
        report("  a logged call / that in a library of one", took["large"] / took["small"])
        small.search("loads what any search needs", rerank=False)
        began = time.perf_counter()
        large.search("figure 5 of report 7", rerank=False)
        report("  a process's first search by keywords, s", time.perf_counter() - began)
        tracemalloc.start()
        with Functionz(url, settings=settings) as fresh:
            fresh.search("figure 5 of report 7", rerank=False)
            report(
                "  its index for each, without vectors, kB", tracemalloc.get_traced_memory()[0] / size / 1000
            )
        tracemalloc.stop()


def server_totals(server: PostgresServer, url: str) -> tuple[float, float]:
    query = "SELECT pg_current_wal_insert_lsn() - '0/0', pg_database_size(current_database())"
    logged, stored = server.sql(query, url.rpartition("/")[2])[0]
    return float(logged), float(stored)


def cpu_seconds(pids: list[int]) -> float:
    """Of these processes, and of their children that have ended."""
    total = 0
    for pid in pids:
        with suppress(OSError):
            total += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return total / os.sysconf("SC_CLK_TCK")


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=("call", "workers", "library"))
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--concurrency", type=int, default=2, help="of each worker")
    parser.add_argument("--functions", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, PostgresServer() as server:
        os.environ["FUNCTIONZ_HOME"] = folder
        if options.only in (None, "call"):
            logged_call(server, Path(folder))
        if options.only in (None, "workers"):
            scaling(server, Path(folder), options.jobs, options.concurrency)
        if options.only in (None, "library"):
            large_library(server, options.functions)


if __name__ == "__main__":
    main()

"""What the dashboard's pages cost as a library grows, and how its server holds up under load.

    python -m benchmarks.dashboard [--rows 1000000] [--seconds 60]

Both libraries are made up: functions with tags and use counts, and a log in which each row is a run of one
call. Search is by keywords here; `benchmarks.search` measures it with the embedder. The load goes to a real
`functionz serve` on a loopback port, while event streams follow a run that never ends.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import sqlalchemy as sa

from benchmarks.measure import ms, report, side_by_side
from functionz import Functionz, create_app
from functionz.storage.tables import records, tags, tallies, versions

HEADERS = {"Authorization": "Bearer benchmark"}
SETTINGS = {"FUNCTIONZ_TOKEN": "benchmark", "FUNCTIONZ_EMBEDDER": "none", "FUNCTIONZ_OFFLINE": "1"}
CLIENTS, STREAMS = 32, 100
WORDS = ("price", "weight", "date", "text", "distance", "invoice", "recipe")
# Each shows as many rows in the small library as in the large one.
PAGES = {
    "library": "/dashboard/",
    "library, second page by name": "/dashboard/?order=name&page=2",
    "library, by tag and evidence": "/dashboard/?tag=odd&evidence=tested",
    "library, most used": "/dashboard/?order=used",
    "library, searched": "/dashboard/?q=convert+weight",
    "runs": "/dashboard/runs",
    "runs, failed": "/dashboard/runs?status=failed",
    "runs, of one function": "/dashboard/runs?name=convert_0",
    "runs, from the middle of the log": "/dashboard/runs?before=middle",
    "runs, that called a function": "/dashboard/runs?name=first",
    "runs, in which it failed": "/dashboard/runs?name=first&status=failed",
}


# The oldest rows hold all the failures, and all of one function's runs: a filter's worst case.
RUNS = """
    WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :rows)
    INSERT INTO runs (id, op, name, status, started, seconds, summary, error, model_calls, tokens)
    SELECT iif(n = :rows / 2, 'middle', printf('%021x', n)), 'code',
           'convert_' || iif(n < 60, 0, 1 + n / 10 % (:functions - 1)),
           iif(n BETWEEN 100 AND 159, 'failed', 'ok'), :began + n, 0.004, '{"x": 2}', '',
           n % 100 = 0, 500 * (n % 100 = 0)
    FROM numbers
"""
EVENTS = """
    INSERT INTO events (run_id, span, path, kind, name, record, time, data)
    SELECT id, 'root', '', 'end', name, name, started, '{"op": "code", "input": {"x": 2}}' FROM runs
"""
# A tenth of the runs call one function on their way. It fails in the oldest of them.
INNER_CALLS = """
    INSERT INTO events (run_id, span, path, kind, name, record, time, data)
    SELECT id, 'inner', 'first', iif(rowid <= 600, 'error', 'end'), 'first', 'first', started,
           '{"op": "code", "error": "It failed."}'
    FROM runs WHERE rowid % 10 = 0
"""


def filled(home: Path, functions: int, rows: int) -> Functionz:
    """One function is saved as usual, and its rows are copied: saving them all would take a minute."""
    fz = Functionz(home / "library.db", settings={**SETTINGS, "FUNCTIONZ_HOME": str(home)})
    fz.add_function("first", code="def first(x: float) -> float:\n    return x * 2\n")
    began, made = time.time() - rows, defaultdict(list)
    with fz.host.database.change() as (connection, _):
        record, version = (
            connection.execute(table.select().where(table.c.ref == "first")).one()._asdict()
            for table in (records, versions)
        )
        for n in range(functions):
            ref, word = {"ref": f"convert_{n}"}, WORDS[n % len(WORDS)]
            about = {
                "description": f"Convert a {word} to another unit.",
                "evidence": "tested" if n % 3 else "checked",
            }
            made[records].append(record | ref | {"created": began + n})
            made[versions].append(version | ref | about)
            made[tags] += [ref | {"tag": tag} for tag in (word, "odd" if n % 2 else "even")]
            made[tallies].append(ref | {"calls": 2 + n % 97, "failures": 1, "seconds": 1, "last_used": began})
        for table, items in made.items():
            connection.execute(table.insert(), items)
        connection.execute(sa.text(RUNS), {"rows": rows, "functions": functions, "began": began})
        connection.execute(sa.text(EVENTS))
        connection.execute(sa.text(INNER_CALLS))
    return fz


def pages(folder: Path, functions: int, rows: int) -> None:
    libraries = {
        "small": filled(folder / "small", 100, 1000),
        "large": filled(folder / "large", functions, rows),
    }
    clients = {size: create_app(library=fz).test_client() for size, fz in libraries.items()}

    def get(size: str, path: str) -> None:
        response = clients[size].get(path, headers=HEADERS)
        assert response.text.count("whole-row") >= 25, (size, path, response.status)

    def get_after_a_change(size: str) -> None:
        libraries[size].host.registry.settle("convert_0")  # which empties every cache
        get(size, PAGES["library"])

    print(f"A page at {functions:,} functions and {rows:,} log rows, over the same at 100 and 1,000:")
    requests: dict[str, Callable[[str], None]] = {
        name: partial(get, path=path) for name, path in PAGES.items()
    }
    for name, request in {**requests, "library, with a change just before": get_after_a_change}.items():
        took = side_by_side({size: partial(request, size) for size in clients}, rounds=15)
        report(
            f"  {name}",
            took["large"] / took["small"],
            at_most=2,
            note=f"{ms(took['large'])} / {ms(took['small'])}",
        )
    # Overview adds up the runs that called a model, one in a hundred here, so it grows with those.
    for name in ("overview", "chat"):
        took = side_by_side(
            {
                size: partial(client.get, f"/dashboard/{name}", headers=HEADERS)
                for size, client in clients.items()
            },
            rounds=15,
        )
        report(f"  {name}", took["large"] / took["small"], note=f"{ms(took['large'])} / {ms(took['small'])}")
    for fz in libraries.values():
        fz.close()


def load(home: Path, seconds: float) -> None:
    fz = Functionz(home / "library.db", settings={"FUNCTIONZ_HOME": str(home)})
    fz.add_function("echo", code="def echo(key: str) -> str:\n    return key\n")
    fz.add_function(
        "linger", code="import time\ndef linger():\n    time.sleep(3600)\n", policy={"timeout": 3600}
    )
    command = [
        sys.executable,
        "-m",
        "functionz",
        "serve",
        "--port",
        "0",
        "--home",
        str(home),
        "--db",
        str(home / "library.db"),
    ]
    with subprocess.Popen(
        command, env=os.environ | SETTINGS, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout is not None
            place = urlsplit(server.stdout.readline()).netloc
            _execute(place, "warm-up", 1, streams=0)
            alone, _ = _execute(place, "alone", min(seconds, 10), streams=0)
            calls, followed = _execute(place, "with", seconds, streams=STREAMS)
        finally:
            server.terminate()
    logged = Counter(call.event.get("result") for call in fz.host.runs.calls("echo"))
    print(f"{CLIENTS} clients for {seconds:g} s, with {STREAMS} event streams ({followed:,} responses):")
    note = f"of {len(calls):,} calls, {len(calls) / seconds:.0f} a second"
    report(
        "  responses that were not a 200 with the right result",
        sum(not right for _, right, _ in calls),
        at_most=0,
        note=note,
    )
    report("  calls without exactly one log row", sum(logged[key] != 1 for key, _, _ in calls), at_most=0)
    waits, before = ([took for _, _, took in items] for items in (calls, alone))
    usual, without = statistics.median(waits), statistics.median(before)
    report(
        "  median wait, over that with no streams",
        usual / without,
        note=f"{ms(usual)} / {ms(without)}; the longest {ms(max(waits))}",
    )
    fz.close()


def _execute(
    place: str, label: str, seconds: float, streams: int
) -> tuple[list[tuple[str, bool, float]], int]:
    def send(connection: HTTPConnection, path: str, body: object = None, **headers: str) -> tuple[int, str]:
        data = None if body is None else json.dumps(body).encode()
        connection.request("GET" if body is None else "POST", path, data, HEADERS | headers)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def client(number: int) -> list[tuple[str, bool, float]]:
        calls: list[tuple[str, bool, float]] = []
        with closing(HTTPConnection(place, timeout=60)) as connection:
            while (began := time.monotonic()) < deadline:
                key = f"{label}-{number}-{len(calls)}"
                status, text = send(connection, "/api/execute/echo", {"key": key})
                calls.append((key, status == 200 and json.loads(text) == key, time.monotonic() - began))
        return calls

    def follower(path: str) -> int:
        """As EventSource does it."""
        count, last, retry = 0, "", 0.0
        with closing(HTTPConnection(place, timeout=60)) as connection:
            while time.monotonic() < deadline:
                status, text = send(connection, path, **{"Last-Event-ID": last})
                assert status == 200 and "event: done" not in text
                fields = dict(line.split(": ", 1) for line in text.splitlines() if line)
                count, last, retry = count + 1, fields.get("id", last), int(fields["retry"]) / 1000
                time.sleep(retry)
        return count

    with closing(HTTPConnection(place, timeout=60)) as connection:
        path = (
            json.loads(send(connection, "/api/runs", {"function": "linger"})[1])["events"] if streams else ""
        )
    deadline = time.monotonic() + seconds
    with ThreadPoolExecutor(CLIENTS + streams) as pool:
        following, calling = pool.map(follower, [path] * streams), pool.map(client, range(CLIENTS))
        return [call for calls in calling for call in calls], sum(following)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--functions", type=int, default=10_000)
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 leaves the pages out")
    parser.add_argument("--seconds", type=float, default=60, help="0 leaves the load out")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.rows:
            pages(Path(folder), given.functions, given.rows)
        if given.seconds:
            load(Path(folder, "served"), given.seconds)


if __name__ == "__main__":
    main()

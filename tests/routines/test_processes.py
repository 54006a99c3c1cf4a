"""Real tickers, workers and servers: several at once, and killed."""

import os
import random
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from functionz.storage.occurrences import OPEN, OccurrenceStore
from tests.library.queue.crew import Crew, until

pytestmark = pytest.mark.slow

REPORT = """
def report(path):
    text = open(path).read()
    with open(output_path("copy.txt"), "w") as file:
        file.write(text * 1000)
    return [{"text": text}]
"""
NOTE = """
def note(path, ledger):
    with open(ledger, "a") as file:
        print(open(path).read(), file=file)
"""
SLOW = "import time\ndef slow(path):\n    time.sleep(1)\n    return open(path).read()"


@pytest.mark.databases("sqlite", "postgres")
def test_kills_at_random_points_lose_nothing_and_double_nothing(
    fz, routine, inbox, tick, python, monkeypatch
):
    monkeypatch.setenv("FUNCTIONZ_TAKEOVER_SECONDS", "1")
    print("seed", seed := os.environ.get("FUNCTIONZ_TEST_SEED", str(random.random())))
    (ledger := Path("ledger").absolute()).touch()
    fz.add_function("report", code=REPORT)
    fz.add_function("note", code=NOTE, grants=f"write:{ledger}")
    names = [f"n{number}" for number in range(16)]
    for name in names:
        (inbox / f"{name}.txt").write_text(name)
    routine("add", "reports", "report", "--watch", inbox, "--settle", 0, "--out", "out", "--format", "xlsx")
    routine(
        "add",
        "notes",
        "note",
        "--watch",
        inbox,
        "--settle",
        0,
        "--match",
        "n?.txt",
        "--args",
        f'{{"ledger": "{ledger}"}}',
    )

    killing = python("-m", "tests.routines.killing", seed, 10)
    assert killing.code == 0 and int(killing.out) >= 3, killing.err
    assert all(file.read_text() == file.name[:-9] * 1000 for file in Path("out").glob("*.txt"))
    store = OccurrenceStore(fz.host.database)
    until(lambda: tick() is not None and not store.find(status=OPEN))

    assert store.counts("reports") == {"done": len(names)}
    assert {file.name for file in Path("out").iterdir()} == {
        name + end for name in names for end in (".xlsx", "-copy.txt")
    }
    assert Counter(run.status for run in fz.host.runs.recent(None, name="report")) == {"ok": len(names)}
    written = Counter(ledger.read_text().split())
    for item in (notes := store.find(routine=["notes"])):
        in_doubt = "may have had side effects" in item.reason
        assert written[Path(item.file).stem] in ((0, 1) if in_doubt else (1,))
        assert item.status == ("failed" if in_doubt else "done")
    assert len(notes) == 10


@pytest.mark.databases("postgres")
def test_workers_tick_and_take_over_from_each_other(fz, cli, routine, inbox, saved, tmp_path_factory):
    fz.add_function("slow", code=SLOW)
    routine("add", "r", "slow", "--watch", inbox, "--settle", 0.2, "--out", "out")
    store, settings = (
        OccurrenceStore(fz.host.database),
        {"FUNCTIONZ_TAKEOVER_SECONDS": "3", "FUNCTIONZ_TICK_SECONDS": "0.1"},
    )
    with Crew(tmp_path_factory.mktemp("crew"), settings) as crew:
        first = crew.start("-c", 2)
        for number in range(4):
            (inbox / f"{number}.txt").write_text(str(number))
        until(lambda: fz.host.runs.recent(status="running"))
        first.kill()
        crew.start("-c", 2, count=2)
        until(lambda: store.counts("r") == {"done": 4})
        assert saved() == {f"{number}.txt": [str(number)] for number in range(4)}
        assert len(fz.host.runs.recent(None, name="slow")) == 4 and "lost its worker" in crew.said()

        fz.add_function("slow", code=SLOW.replace("(1)", "(25)"))
        routine("move", "r")
        (inbox / "long.txt").write_text("long")
        assert cli("cancel", until(lambda: fz.host.runs.recent(status="running"))[0].id).code == 0
        assert until(lambda: store.failed_files("r"))[0].reason == "Cancelled."


@pytest.mark.databases("sqlite", "postgres")
def test_serve_ticks_and_a_long_run_holds_up_no_other(fz, routine, inbox, sums, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setenv("FUNCTIONZ_TICK_SECONDS", "0.1")
    fz.add_function("slow", code=SLOW.replace("(1)", "(25)"))
    routine("add", "long", "slow", "--watch", inbox, "--match", "*.txt", "--settle", 0.2)
    sums("--match", "*.csv", "--settle", 0.2)
    (inbox / "a.txt").write_text("a")
    with subprocess.Popen([sys.executable, "-m", "functionz", "serve", "--port", "0"]) as server:
        try:
            until(lambda: fz.host.runs.recent(status="running"))
            (inbox / "jan.csv").write_text("n\n1")
            until(Path("out/jan.csv").exists)
            assert routine("show", "long")["counts"] == {"running": 1}
            server.send_signal(signal.SIGTERM)
            server.wait(20)
        finally:
            server.kill()
    assert routine("show", "long")["counts"].keys() <= set(OPEN)

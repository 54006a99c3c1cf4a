import os
import shutil
import threading
import time
from itertools import count
from pathlib import Path

import pytest

from functionz.files import read_table
from tests.builder.replies import block
from tests.services import needs_symlinks


@needs_symlinks
@pytest.mark.databases("sqlite", "postgres")
def test_each_content_is_worked_once_and_its_result_replaces_nothing(fz, routine, inbox, sums, tick, saved):
    passing = ["~$jan.xlsx", ".~lock.jan.csv#", "a.csv.crdownload", "b.csv.part", "b.csv", "c.TMP"]
    for name in passing:
        (inbox / name).write_text(f"n\n{len(name)}")
    (inbox / "empty.csv").touch()
    (inbox / "jan.csv").write_text("n\n1\n2")
    (inbox / "bad.csv").write_text("n\n7")
    Path("private.csv").write_text("n\n8")
    (inbox / "link.csv").symlink_to(Path("private.csv").absolute())
    sums("--args", '{"factor": 10}')
    Path("out/jan.csv").write_text("mine")
    assert tick() == {"jan.csv": "done", "bad.csv": "failed"}
    assert saved() == {"jan.csv": ["mine"], "jan-2.csv": ["total", "30"]}

    shutil.copy(inbox / "jan.csv", inbox / "copy of jan.csv")
    (inbox / "jan.csv").touch()
    assert tick() == {}
    before = (inbox / "jan.csv").stat()
    (inbox / "jan.csv").write_text("n\n1\n3")
    if os.name == "posix":  # Windows has no other time that would show the change
        os.utime(inbox / "jan.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tick() == {"jan.csv": "done"}
    assert saved()["jan-3.csv"] == ["total", "40"] and len(saved()) == 3

    shown = routine("show", "sums")
    assert shown["counts"] == {"done": 2, "failed": 1} and "ValueError" in shown["failed"][0]["reason"]
    run = fz.host.runs.get(shown["runs"][0]["run_id"])
    assert (run.status, run.record, run.model_calls) == ("ok", "total", 0)
    assert [item["status"] for item in routine("run", "sums", code=1)] == ["failed"]
    Path("out/jan-3.csv").unlink()
    assert routine("run", "sums", "jan.csv")[0]["results"] == [str(Path("out/jan-3.csv").absolute())]


def test_one_tick_works_a_new_file_but_not_one_that_grows(inbox, sums, tick):
    sums("--settle", 0.5)
    (inbox / "whole.csv").write_text("n\n5")
    (inbox / "slow.csv").write_text("n\n")
    enough, numbers = threading.Event(), count(8)

    def grow():
        while not enough.wait(0.02):
            with (inbox / "slow.csv").open("a") as file:
                file.write(f"{next(numbers)}\n")

    (writer := threading.Thread(target=grow)).start()
    try:
        assert tick() == {"whole.csv": "done"}
    finally:
        enough.set()
        writer.join()
    os.utime(inbox / "slow.csv", (time.time() + 3600,) * 2)
    assert list(tick()) == ["slow.csv"]
    sums("--settle", 600, "--replace")
    (inbox / "later.csv").write_text("n\n6")
    assert tick() == {}


def test_a_file_that_changes_under_its_run_gives_no_result_for_that_content(fz, routine, inbox, tick, saved):
    code = """
def once(path):
    if (text := open(path).read()) == "n\\n1":
        open(path, "w").write("n\\n2")
    return text
"""
    fz.add_function("once", code=code, grants=f"write:{inbox}")
    (inbox / "a.csv").write_text("n\n1")
    routine("add", "r", "once", "--watch", inbox, "--out", "out", "--settle", 0)
    assert (tick(), saved()) == ({"a.csv": "skipped"}, {})
    assert (tick(), saved()) == ({"a.csv": "done"}, {"a.txt": ["n", "2"]})


@needs_symlinks
def test_results_do_not_feed_their_routine(cli, routine, inbox, sums, tick):
    sums("--out", "inbox/results")
    (inbox / "jan.csv").write_text("n\n1")
    assert [tick(), tick()] == [{"jan.csv": "done"}, {}]
    Path("alias").symlink_to(inbox)
    assert "its own results" in cli("routine", "add", "r", "total", "--watch", inbox, "--out", "alias").err
    circle = cli("routine", "add", "r", "total", "--watch", "inbox/results", "--out", inbox)
    assert "its own results, through sums" in circle.err


def test_it_keeps_its_version_until_it_is_moved(fz, cli, routine, inbox, sums, tick, saved):
    sums("--args", '{"factor": 2}')
    fz.add_function("total", code="def total(path, factor): return open(path).read() * factor")
    (inbox / "a.csv").write_text("n\n4")
    (inbox / "b.csv").write_text("n\n7 ")
    assert tick() == {"a.csv": "done", "b.csv": "failed"}
    assert "routine move sums" in cli("routine", "show", "sums").err
    assert routine("move", "sums")["version"] == 2
    assert tick() == {"b.csv": "done"}
    assert saved() == {"a.csv": ["total", "8"], "b.txt": ["n", "7", "n", "7"]}
    fz.add_function("total", code="def total(path): return 0")
    assert "total@3 has no parameter factor" in cli("routine", "move", "sums").err
    assert routine("move", "sums", 1)["version"] == 1


def test_pausing_removing_and_a_folder_that_is_away(cli, routine, inbox, sums, tick, saved):
    sums("--match", "*.csv", "--format", "json")
    for number, name in enumerate(["A.CSV", "b.csv", "notes.txt"]):
        (inbox / name).write_text(f"n\n{number + 1}")
    assert routine("pause", "sums")["paused"] and tick() == {}
    assert len(routine("run", "sums", "b.csv")) == 1
    routine("resume", "sums")
    inbox.rename("away")
    assert "Cannot read" in cli("routine", "tick").err and tick() == {}
    Path("away").rename(inbox)
    assert cli("routine", "tick").out.startswith("sums: A.CSV done.")
    assert "2 done, 1 failed" in cli("routine", "list").out
    routine("remove", "sums")
    assert routine("list") == [] and saved().keys() == {"A.json", "b.json"}


def test_written_files_are_named_after_the_watched_one(fz, routine, inbox, tick):
    code = """
def report(path):
    with open(output_path("chart.txt"), "w") as file:
        file.write("bars")
    return {"=cell": open(path).read()}
"""
    fz.add_function("report", code=code)
    for name in ("März [1].v2.txt", "x" * (251 if os.name == "posix" else 50) + ".txt"):
        (inbox / name).write_text(name[:4])
    routine("add", "r", "report", "--watch", inbox, "--out", "out", "--settle", 0, "--format", "xlsx")
    assert set(tick().values()) == {"done"}
    assert Path("out/März [1].v2-chart.txt").read_text() == "bars" and len([*Path("out").iterdir()]) == 4
    assert read_table("out/März [1].v2.xlsx") == [{"key": "=cell", "value": "März"}]


@pytest.mark.slow
def test_a_built_function_keeps_the_arguments_of_its_request(fz, model, cli, routine, inbox, tick, saved):
    code = '''def count_above(path: str, least: float = 0) -> int:
    """Count the rows whose amount is above a number."""
    return sum(row["amount"] > least for row in read_table(path))'''
    Path("jan.csv").write_text("id,amount\na,1\nb,20\nc,30\n")
    model.add(block(code, "count_above('jan.csv', 10)"))
    assert fz.ask("How many rows have an amount above 10?", files="jan.csv", effort="quick").value == 2
    Path("jan.csv").rename(inbox / "feb.csv")
    added = routine("add", "r", "count_above", "--watch", inbox, "--out", "out", "--settle", 0)
    assert (added["arguments"], added["parameter"], added["lent"]) == ({"least": 10}, "path", [])
    assert (tick(), saved()) == ({"feb.csv": "done"}, {"feb.json": ["2"]})
    assert routine("add", "s", "count_above", "--cron", "@daily")["lent"] == [str(Path("jan.csv").absolute())]
    assert cli("logs", "--prune", 0).code == 0
    assert "no longer says" in cli("routine", "add", "t", "count_above", "--watch", inbox).err


def test_what_could_never_run_is_refused_when_it_is_added(fz, cli, routine, inbox, sums):
    sums()
    fz.add_function("join", code="def join(left, right): return 1")
    refused = {
        "say when it runs": ["r", "total"],
        "a routine sums already": ["sums", "total", "--watch", inbox],
        "cannot name a routine": ["../r", "total", "--watch", inbox],
        "Did you mean total?": ["r", "totl", "--watch", inbox],
        "not a folder that can be watched": ["r", "total", "--watch", "nowhere"],
        "needs a value for path": ["r", "total", "--cron", "@daily"],
        "bad minute": ["r", "total", "--watch", inbox, "--cron", "61 * * * *"],
        "bad day-of-month": ["r", "total", "--watch", inbox, "--cron", "0 0 30 2 *"],
        "Europe/Berlin": ["r", "total", "--watch", inbox, "--zone", "Europe/Berln"],
        "as left or right": ["r", "join", "--watch", inbox],
        "needs a value for left": ["r", "join", "--watch", inbox, "--into", "right"],
        "Cannot make the folder": ["r", "total", "--watch", inbox, "--out", f"{__file__}/out"],
    }
    assert [cause for cause, call in refused.items() if cause not in cli("routine", "add", *call).err] == []
    assert len(routine("list")) == 1 and "Did you mean sums?" in cli("routine", "pause", "sum").err


@pytest.mark.slow
def test_a_tick_with_nothing_due_loads_no_library(python, inbox, sums, tick):
    sums()
    (inbox / "a.csv").write_text("n\n1")
    tick()
    done = python("-X", "importtime", "-m", "functionz", "routine", "tick")
    assert (done.code, done.out) == (0, "") and "functionz.routines.finding" in done.err
    assert [
        name for name in ("functionz.library", "functionz.sandbox", "apprise", "rich") if name in done.err
    ] == []


@pytest.mark.slow
@pytest.mark.databases("sqlite", "postgres")
def test_a_changed_file_is_held_until_it_is_accepted_or_replaced(fz, cli, routine, inbox, tick, saved):
    code = "def paid(path): return sum(row['sum'] for row in read_table(path) if row['status'] != 'refund')"
    fz.add_function("paid", code=code)
    for name, status in {"1": "paid", "2": "chargeback", "3": "lost", "4": "typo", "5": "refund"}.items():
        (inbox / f"{name}.csv").write_text(f"status,sum\npaid,{name}\npaid,6\nrefund,7\n{status},8\n")
    routine("add", "r", "paid", "--watch", inbox, "--out", "out", "--settle", 0)
    assert list(tick().values()) == ["done", "held", "held", "held", "done"] and tick() == {}
    shown = cli("routine", "show", "r").out
    assert "'chargeback'" in shown and "functionz routine accept r 2.csv" in shown
    held = routine("show", "r")["held"][0]["run_id"]
    assert f"functionz adapt --run {held}, then functionz routine move r" in shown
    assert cli("map", "paid", "inbox/2.csv", "--strict").code == 1

    assert [item["status"] for item in routine("accept", "r", "2.csv")] == ["done"]
    (inbox / "4.csv").write_text("status,sum\npaid,4\nchargeback,1\nrefund,2\n")
    assert tick() == {"4.csv": "done"} and len(routine("show", "r")["held"]) == 1
    assert cli("logs", "--prune", 0).code == 0
    assert [item["status"] for item in routine("accept", "r")] == ["done"]
    assert [total for _, (total,) in sorted(saved().items())] == ["15", "16", "17", "5", "11"]
    assert "Nothing is held" in cli("routine", "accept", "r").err

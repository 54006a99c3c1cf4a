"""Large values are stored once, and a prune gives back what it may and nothing else."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings, strategies as st

from functionz import Functionz, Identity, Ref
from functionz.core import values
from functionz.core.events import Event
from functionz.files.kept import Arriving
from functionz.storage import large_values, tables
from functionz.storage.occurrences import OccurrenceStore
from functionz.storage.pruning import LogSpace
from functionz.storage.routines import Routine, RoutineStore
from tests.release.make_sample import SAMPLES

HOUR = 3600
on_sqlite = pytest.mark.databases("sqlite")


def log_run(fz, run_id, hours_ago, size=100_000, kind="end"):
    data = {"input": os.urandom(size // 2).hex()}
    fz.host.log(Event(kind, run_id, "", "f", time.time() - hours_ago * HOUR, data))
    fz.host.log.drain()


def keep_file(home, folder, hours_ago, size=100_000):
    file = Arriving(home / folder, "data.bin")
    file.write(os.urandom(size))
    path = file.finish()
    os.utime(path.parent, (time.time() - hours_ago * HOUR,) * 2)
    return path


def logged(fz):
    return [run.id for run in fz.host.runs.recent(None)]


def stored_values(fz):
    with fz.host.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(tables.large_values))


def test_a_long_argument_is_stored_once_for_all_calls_and_journals(fz, cli):
    text = "é\x01\x00" + os.urandom(50_000).hex()
    fz.add_function("echo", code="def echo(text, n=0): return text")
    fz.save_term("twice", Ref("echo") >> Identity() >> Ref("echo"))
    for n in range(5):
        fz.execute_function("echo", text, n=n)
    assert fz.execute_function("twice", text) == text == fz.resume(logged(fz)[0])
    assert fz.replay(logged(fz)[0]).difference is None
    assert [call["output"] for call in fz.get_logs("echo")] == [text] * 7
    assert stored_values(fz) == 1 and json.loads(cli("doctor", "--json").out)["space"]["log"] < 120_000

    with fz.host.database.write() as connection:
        connection.execute(tables.runs.update().where(tables.runs.c.name == "echo"), {"started": 1})
    assert cli("logs", "--prune", 1).out == "Deleted 5 runs.\n"
    assert fz.resume(logged(fz)[0]) == text
    assert cli("logs", "--prune", 0).code == stored_values(fz) == 0


@on_sqlite
@pytest.mark.slow
@settings(max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.recursive(
        st.none() | st.floats() | st.integers() | st.binary() | st.text('"\\[]{},:\x01é '),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    )
)
def test_any_value_reads_back_as_the_same_text(fz, monkeypatch, value):
    monkeypatch.setattr(large_values, "_LARGE", 8)
    monkeypatch.setattr(large_values, "_MEMBERS", 4)
    large, text = large_values.LargeValues(), values.dumps(value)
    row = large.without("run", text)
    with fz.host.database.write() as connection:
        large.keep(fz.host.database, connection)
        assert large_values.restored(connection, [row]) == [text]


def test_the_oldest_runs_and_files_go_until_the_rest_fit(fz, cli, home):
    for hours in (7, 5, 3, 1):
        log_run(fz, f"run{hours}", hours)
    files = [
        keep_file(home, *place) for place in (("uploads", 8), ("inputs", 6), ("outputs", 4), ("outputs", 2))
    ]
    space = json.loads(cli("doctor", "--json").out)["space"]
    assert (space["uploads"], space["inputs"], space["outputs"], space["log"] // 10**5) == (1e5, 1e5, 2e5, 4)
    assert "output files 200.0 kB" in cli("doctor").out

    assert cli("logs", "--prune-to", 0.35).out == "Deleted 2 runs and 3 files.\n"
    assert (logged(fz), [file.exists() for file in files]) == (["run1", "run3"], [False, False, False, True])
    assert cli("logs", "--prune-to", "nan").code == 2

    with Functionz(settings={"FUNCTIONZ_LOG_MB": "0.01"}) as bounded:
        log_run(bounded, "now", 0)
    assert (logged(fz), files[-1].exists()) == (["now"], False)


def test_a_prune_leaves_what_is_not_over_and_what_is_not_ours(fz, cli, home):
    log_run(fz, "over", 9)
    log_run(fz, "under way", 2, kind="start")
    its_input, an_examples, unused = (keep_file(home, "inputs", hours) for hours in (2.001, 9, 9))
    (own := home / "inputs" / "notes.txt").write_text("The user's own.")
    os.utime(own, (1, 1))
    fz.add_function("name", code="def name(path): return path[-8:]")
    assert cli("test", "name", "--args", json.dumps([str(an_examples)]), "--expect", '"data.bin"').code == 0
    assert cli("logs", "--prune", 0, "--prune-to", 0).code == 0
    assert logged(fz) == ["under way"]
    assert [file.exists() for file in (its_input, an_examples, own, unused)] == [True, True, True, False]


def test_a_prune_leaves_what_a_routine_needs_to_finish_once(fz, cli, home):
    RoutineStore(fz.host.database).add(Routine("chore", "f", 1, {"lent": []}))
    store = OccurrenceStore(fz.host.database)
    store.claim_asked("chore", None)
    made = keep_file(home, "outputs", 9)
    taken = store.change(store.find()[0], status="running", made=[str(made)])
    log_run(fz, taken.run_id, 9)
    assert cli("logs", "--prune", 0).out == "Deleted 0 runs.\n" and made.exists()
    done = store.change(taken, status="done")
    assert cli("logs", "--prune", 0).out == "Deleted 1 run and 1 file.\n" and store.find() == [done]


def test_a_prune_gives_the_space_back(fz, cli):
    space = LogSpace(fz.host.database)
    empty = space.on_disk()
    for number in range(10):
        log_run(fz, f"run{number}", number, size=500_000)
    assert space.on_disk() > empty + 5e6
    assert cli("logs", "--prune", 0.1).code == 0
    assert len(logged(fz)) == 3 and space.on_disk() < empty + 2e6


def grown_first_release(folder):
    """Its sample, with 4 MB of calls in the form that it logged them."""
    path = shutil.copyfile(SAMPLES / "0.1.0" / "library.db", folder / "library.db")
    with closing(sqlite3.connect(path)) as connection, connection:
        for number in range(40):
            data = json.dumps({"input": os.urandom(50_000).hex()})
            run = (f"old{number}", number + 1)
            connection.execute(
                "INSERT INTO runs VALUES (?, '', 'f', 'ok', ?, 0, '', '', 0, 0, NULL, NULL)", run
            )
            connection.execute(
                "INSERT INTO events VALUES (NULL, ?, '', '', 'end', 'f', NULL, ?, ?)", (*run, data)
            )
    return path


@on_sqlite
def test_a_library_of_the_first_release_shrinks_too(cli, tmp_path):
    path = grown_first_release(tmp_path)
    with Functionz(path) as old:
        assert len(old.host.runs.events("old0")[0]["input"]) == 100_000
    assert cli("logs", "--prune", 10_000, "--db", path).out == "Deleted 40 runs.\n"
    assert path.stat().st_size < 1e6


FILLING_THE_DISK = """
import os, time, functionz

functionz.add_function("size", code="def size(text): return len(text)")
for _ in range(50):
    functionz.execute_function("size", os.urandom(50_000).hex())
print(flush=True)
time.sleep(100)
"""
ON_A_FULL_DISK = """
import os, shutil, sqlite3, subprocess, sys

def command(*words):
    return subprocess.run([sys.executable, "-m", "functionz", *words], capture_output=True, text=True)

subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", "disk"], check=True)
os.environ["FUNCTIONZ_HOME"] = os.path.abspath("disk")
shutil.copy("library.db", "disk")
if sys.argv[1] == "by the log":
    writer = subprocess.Popen([sys.executable, "-c", sys.argv[2]], stdout=subprocess.PIPE)
    writer.stdout.readline()
subprocess.run("cat /dev/zero > disk/filler", shell=True, capture_output=True)
if sys.argv[1] == "by the log":
    refused = command("logs", "--prune", "0")
    writer.kill()  # which leaves a write-ahead log that there is no room to apply
    writer.wait()
    assert "another program has it open" in refused.stderr
assert shutil.disk_usage("disk").free == 0
done = command("logs", "--prune", "0")
ran = command("run", "volume", "--args", "[10]")
print(done.returncode, shutil.disk_usage("disk").free > 3e6, ran.stdout, done.stderr, ran.stderr)
assert sqlite3.connect("disk/library.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]
"""


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize("filled", ["by another file", "by the log"])
def test_a_prune_works_on_a_disk_with_no_byte_free(tmp_path, python, filled):
    apart = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*apart, "true"]).returncode:
        pytest.skip("cannot mount a small disk of its own here")
    grown_first_release(tmp_path)
    (tmp_path / "disk").mkdir()
    command = [*apart, sys.executable, "-c", ON_A_FULL_DISK, filled, FILLING_THE_DISK]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert done.stdout.startswith("0 True 628") and "Traceback" not in done.stderr, done.stdout + done.stderr


@on_sqlite
@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs rlimits")
def test_a_prune_works_when_no_file_may_grow(tmp_path, python):
    path = grown_first_release(tmp_path)
    limited = f"""
import resource
from functionz.cli.app import main
resource.setrlimit(resource.RLIMIT_FSIZE, ({path.stat().st_size},) * 2)
main(["logs", "--prune", "0", "--db", {str(path)!r}])
"""
    done = python("-c", limited)
    assert done.code == 0 and path.stat().st_size < 1e6, done.err

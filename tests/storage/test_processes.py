"""One library under several real processes, some of which are killed."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from functionz import Functionz

WRITER = """
import sys, functionz
me, rounds = sys.argv[1], int(sys.argv[2])
print("ready", flush=True)
sys.stdin.readline()
fz = functionz.Functionz()
fz.add_key(f"key_{me}", f"value-of-{me}")
for n in range(rounds):
    record = fz.add_function("f", code=f"def f(): return helper_{me}_{n}()")
    print(record.version, record.definition.body, flush=True)
"""


@pytest.fixture
def writers(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    started = []

    def start(names, rounds):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        group = [
            subprocess.Popen([sys.executable, "-c", WRITER, name, str(rounds)], **pipes) for name in names
        ]
        started.extend(group)
        for process in group:
            process.stdout.readline()
        for process in group:
            process.stdin.close()
        return group

    yield start
    for process in started:
        process.kill()
        process.stdout.close()
        process.wait()


def acknowledged(lines):
    return [(int(line.split()[0]), line.split(" ", 1)[1].strip()) for line in lines if line.endswith("\n")]


def test_four_processes_starting_on_an_empty_home_never_share_a_number(writers, new_database, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_DB", new_database())
    group = writers("abcd", 15)
    saved = sorted(item for process in group for item in acknowledged(process.stdout))
    assert [process.wait() for process in group] == [0] * 4
    with Functionz() as fz:
        versions = fz.get_function_versions("f")
        assert [(item["version"], item["code"]) for item in versions] == saved
        assert [item["version"] for item in versions] == list(range(1, 61))
        assert [item["version"] for item in versions if item["is_active"]] == [60]
        assert sorted(fz.host.vault.readable()) == [f"value-of-{name}" for name in "abcd"]


def test_kill_9_in_mid_write_loses_nothing_that_was_acknowledged(writers, home, backend):
    group, lines = writers("abc", 10**6), []
    for process in group:  # the others go on writing, over whatever each leaves behind
        lines += [process.stdout.readline() for _ in range(3)]
        process.kill()
        lines += process.stdout.readlines()
    with Functionz() as fz:
        stored = fz.host.registry.versions("f")
        assert set(acknowledged(lines)) <= {(item.version, item.definition.body) for item in stored}
        assert len(acknowledged(lines)) >= 9
        assert [item.version for item in stored] == list(range(1, len(stored) + 1))
        assert stored[-1].active
        assert fz.host.registry.store.dependents(stored[-1].definition.dependencies[0]) == ["f"]
        assert fz.add_function("f", code="def f(): pass").version == len(stored) + 1
    if backend == "sqlite":
        with closing(sqlite3.connect(home / "library.db")) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_change_through_another_connection_is_seen_by_the_next_call(fz):
    fz.add_function("f", code="def f(): return 1")
    assert fz.f() == 1
    with Functionz() as other:
        other.update_function("f", code="def f(): return 2")
    assert fz.f() == 2

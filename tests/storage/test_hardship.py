"""A full disk, a read-only home, a lock and a lost key: each is explained, and nothing is lost."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import functionz
from functionz.core.errors import StorageError
from tests.builder.replies import GOOD, REQUEST
from tests.release.make_sample import SAMPLES

pytestmark = [
    pytest.mark.databases("sqlite"),
    pytest.mark.skipif(sys.platform == "win32", reason="needs rlimits and file modes"),
]

WITH_A_FULL_DISK = """
import os, resource, functionz
from functionz.cli.app import main

fz = functionz.Functionz()
fz.execute_function("double", 1)
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(fz.host.database.location + "-wal"),) * 2)
try:
    fz.add_function("double", code="def double(x): return 3 * x")
except functionz.FunctionzError as error:
    print(error.explain())
main(["run", "double", "21"])
"""
WITH_A_READ_ONLY_HOME = f"""
import functionz
from functionz.cli.app import main

fz = functionz.Functionz(model=functionz.ScriptedModel())
print(fz.execute_function("double", 21), fz.execute_function("twice", 1), fz.search("double")[0].name)
print(fz.ask({REQUEST.replace("37.5", "100")!r}).value)
main(["archive", "twice"])
"""
WITH_AN_OLD_READ_ONLY_HOME = """
import contextlib, functionz
from functionz.cli.app import main

print(functionz.execute_function("volume", 10), functionz.search("area")[0].name)
for command in ("list", "logs", "doctor", "archive volume"):
    with contextlib.suppress(SystemExit):
        main(command.split())
"""


@pytest.fixture(autouse=True)
def double(fz):
    fz.add_function("double", code="def double(x: int): return 2 * x")


def without_privilege():
    """What to put before a command so that file modes bind it."""
    if os.geteuid():
        return []
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("root ignores file modes, and cannot give that up here")
    return prefix


def test_on_a_full_disk_a_change_fails_whole_and_a_call_still_answers(fz, python):
    done = python("-c", WITH_A_FULL_DISK)
    assert (done.code, done.out.split()[-1]) == (0, "42"), done.err
    assert "full" in done.out and "not logged yet" in done.err and "Traceback" not in done.err
    assert len(fz.get_function_versions("double")) == 1


@pytest.mark.parametrize("owner_has_it_open", [False, True])
def test_a_read_only_library_runs_and_refuses_changes(fz, model, home, monkeypatch, owner_has_it_open):
    monkeypatch.setenv("PYTHONPATH", str(Path(functionz.__file__).parent.parent))
    model.add(GOOD)
    fz.ask(REQUEST, effort="quick")
    fz.save_term("twice", functionz.Compose("double", "double"))
    if not owner_has_it_open:
        fz.close()
    command = [*without_privilege(), sys.executable, "-c", WITH_A_READ_ONLY_HOME]
    files = sorted(home.iterdir())
    for path in (home, *files):
        path.chmod(0o500)
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    finally:
        for path in (home, *files):
            path.chmod(0o700)
    assert (done.returncode, done.stdout) == (1, "42 4 double\n212.0\n"), done.stderr
    assert done.stderr.count("Runs are not logged") == 1 and "Make it writable" in done.stderr
    assert sorted(home.iterdir()) == files


@pytest.mark.slow
def test_a_read_only_library_of_the_first_release_is_listed_searched_and_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(functionz.__file__).parent.parent))
    (old := tmp_path / "old").mkdir()
    stored = Path(shutil.copy(SAMPLES / "0.1.0" / "library.db", old))
    monkeypatch.setenv("FUNCTIONZ_HOME", str(old))
    stored.chmod(0o400)
    old.chmod(0o500)
    command = [*without_privilege(), sys.executable, "-c", WITH_AN_OLD_READ_ONLY_HOME]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    old.chmod(0o700)
    assert done.stdout.startswith("628.0 area\n") and "volume" in done.stdout, done.stderr
    assert f"{stored}: it is read-only" in done.stderr and "Traceback" not in done.stderr
    assert list(old.iterdir()) == [stored]
    assert stored.read_bytes() == (SAMPLES / "0.1.0" / "library.db").read_bytes()


def test_an_old_sqlite_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    with pytest.raises(StorageError, match=r"SQLite 3\.31\.1, and a library needs 3\.35"):
        functionz.Functionz(tmp_path / "new.db")
    assert not (tmp_path / "new.db").exists()


def test_a_locked_library_is_read_and_its_log_catches_up(home, monkeypatch, caplog):
    monkeypatch.setitem(functionz.storage.database.Database.__init__.__kwdefaults__, "lock_wait", 0.05)
    with functionz.Functionz() as library:
        with closing(sqlite3.connect(home / "library.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            assert library.execute_function("double", 21) == 42
            with pytest.raises(StorageError, match="Another program holds it"):
                library.add_function("double", code="def double(x): return 3 * x")
        assert "not logged yet" in caplog.text
        library.host.log.drain()
        assert len(library.get_logs("double")) == len(library.get_function_versions("double")) == 1


def test_a_lost_key_is_explained_on_the_command_line(fz, home, python):
    fz.add_key("api_key", "hunter22")
    fz.add_function("size", code="def size(): return len(api_key)", key_dependencies=["api_key"])
    (home / "secret.key").rename("elsewhere")
    done = python("-m", "functionz", "run", "size")
    assert done.code == 1 and "Restore" in done.err and len(done.err.splitlines()) == 2
    assert not (home / "secret.key").exists()  # a new one would be in the way of the old

"""What Windows and macOS need, as far as any system can check it."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from functionz import MCPServer, Tool
from functionz.core.text import sqlite_uri

ROOT = Path(__file__).parent.parent
MAPPED = ("storage", "packs", "dashboard")


def test_a_checkout_without_symlinks_runs(tmp_path, python, monkeypatch):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "functionz", checkout / "functionz", ignore=shutil.ignore_patterns(*MAPPED))
    for name in MAPPED:
        shutil.copytree(ROOT / name, checkout / name)
        (checkout / "functionz" / name).write_text(f"../{name}")  # as git leaves a symlink
    monkeypatch.setenv("PYTHONPATH", str(checkout))
    script = """
import json, sys
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder)]
import functionz.dashboard, functionz.storage
from functionz.core.prompts import prompt
functionz.add_function("double", code="def double(x): return 2 * x")
places = [functionz.storage.__file__, functionz.dashboard.__file__]
print(json.dumps([functionz.execute_function("double", 21), bool(prompt("probe_answer")), *places]))
"""
    done = python("-c", script)
    places = [str(checkout / name / "__init__.py") for name in ("storage", "dashboard")]
    assert json.loads(done.out or "0") == [42, True, *places], done.err


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"C:\tools\python.exe server.py D:\data\new", (r"C:\tools\python.exe", "server.py", r"D:\data\new")),
        (r'"C:\Program Files\x.exe" --root "D:\a b\"', (r"C:\Program Files\x.exe", "--root", "D:\\a b\\")),
        ("npx -y 'a b' #1", ("npx", "-y", "a b", "#1")),
        (r"run a\ b", ("run", "a\\", "b") if sys.platform == "win32" else ("run", "a b")),
    ],
)
def test_a_command_keeps_the_backslashes_of_its_paths(command, words):
    assert MCPServer(command=command).command == words


def test_a_database_is_found_whatever_its_path_holds(tmp_path):
    path = tmp_path / "50% of #1 & städte.db"
    with closing(sqlite3.connect(path)) as made:
        made.execute("create table t (x)")
    with closing(sqlite3.connect(sqlite_uri(path, "mode=ro"), uri=True)) as opened:
        assert opened.execute("select name from sqlite_master").fetchall() == [("t",)]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows gives a pipe a code page")
def test_piped_output_is_utf8(fz, python, monkeypatch):
    monkeypatch.setenv("PYTHONUTF8", "0")
    fz.add_function("city", code="def city(): return '北京'")
    assert subprocess.check_output([sys.executable, "-m", "functionz", "run", "city"]).decode() == "北京\r\n"


def test_a_closed_library_holds_no_lock_file_and_takes_one_again_for_its_next_run(fz, home):
    def locks(_=None):
        fz.host.log.drain()
        return len(list(home.glob(".functionz-running/*")))

    for _ in range(2):
        assert Tool("locks", locks)(None) == 1
        fz.close()
        assert locks() == 0

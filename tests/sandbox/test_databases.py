"""SQLite under a grant on its file alone."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from functionz.core.errors import SandboxViolation
from functionz.sandbox.program import READERS

ADD = """
    import sqlite3, time
    def f(path, mode=None, pause=0):
        f.left_open = db = sqlite3.connect(path, timeout=20)
        if mode:
            db.execute(f"pragma journal_mode = {mode}")
        db.execute("create table if not exists t (n)")
        for n in range(2):
            time.sleep(pause)
            with db:
                db.execute("insert into t values (?)", [n])
        return db.execute("select count(*) from t").fetchone()[0]
"""


def count(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("pragma integrity_check").fetchone() == ("ok",)
        return db.execute("select count(*) from t").fetchone()[0]


def beside(name):
    return sorted(path.name for path in Path().glob(f"{name}*"))


@pytest.mark.parametrize("name", ["my.db", "ledger.dat"])
def test_a_new_database_is_written_with_the_grant_that_its_refusal_names(either, name):
    with pytest.raises(SandboxViolation) as caught:
        either.run(ADD, path := str(Path(name).absolute()))
    assert caught.value.context["grant"] == f"write:{path}"
    assert [either.run(ADD, name, grants=f"write:{name}") for _ in "ab"] == [2, 4]
    assert (beside(name), count(name)) == ([name], 4)


def test_what_is_committed_to_a_log_ends_up_in_the_database_itself(either):
    assert either.run(ADD, "my.db", "wal", grants="write:my.db") == 2
    assert either.run(ADD, "my.db", grants="write:my.db") == 4
    with closing(sqlite3.connect("my.db")) as ours:
        ours.execute("select * from t").fetchall()
        assert either.run(ADD, "my.db", grants="write:my.db") == 6
        Path("copy.db").write_bytes(Path("my.db").read_bytes())
        assert ours.execute("select count(*) from t").fetchone() == (6,)
    assert count("copy.db") == 6


def test_the_rest_of_the_folder_stays_closed(either):
    Path("other.txt").write_text("private")
    for attempt in ("open('other.txt')", "open('my.db-new', 'w')", "os.remove('other.txt')", "os.listdir()"):
        with pytest.raises(SandboxViolation):
            either.run(f"import os, sqlite3\ndef f():\n    {attempt}", grants="write:my.db")
    assert beside("my.db") == []


def test_a_transaction_that_was_killed_is_undone_by_the_next_call(box):
    source = """
        import os, sqlite3
        def f():
            db = sqlite3.connect("my.db")
            db.execute("pragma cache_size = 1")
            db.executemany("insert into t values (?)", [["x" * 1000]] * 1000)
            os._exit(1)
    """
    box.run(ADD, "my.db", grants="write:my.db")
    with pytest.raises(SandboxViolation, match="status 1"):
        box.run(source, grants="write:my.db")
    assert Path("my.db-journal").stat().st_size
    assert box.run(ADD, "my.db", grants="write:my.db") == count("my.db") == 4
    assert beside("my.db") == ["my.db"]


def test_a_call_that_ends_leaves_the_journal_to_one_that_goes_on(box):
    box.run(ADD, "my.db", grants="write:my.db")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda pause: box.call("f", "my.db", None, pause), [0, 0.15]))
    assert (count("my.db"), beside("my.db")) == (6, ["my.db"])


def test_the_journal_mode_can_be_changed_at_will(box):
    modes = ["delete", "wal", "truncate", "persist", "wal", "delete"]
    assert [box.run(ADD, "my.db", mode, grants="write:my.db") for mode in modes][-1] == count("my.db") == 12


def test_a_read_grant_is_enough_for_the_readers(either):
    either.run(ADD, "my.db", grants="write:my.db")
    source = "def f():\n    return read_cells('my.db')"
    assert either.run(source, readers=READERS, grants="read:my.db") == [["n"], [0], [1]]

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from functionz import ConfigError, Conflict, Event, Functionz, StorageError
from functionz.registry.drafts import code_draft
from functionz.storage import tables
from functionz.storage.database import Database


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_the_migrations_build_the_tables_that_the_code_expects(fz):
    with fz.host.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


@pytest.mark.databases("sqlite")
@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("CREATE TABLE function_versions (id)", "functionz import"),
        ("CREATE TABLE invoices (id)", "another program"),
        (
            "CREATE TABLE library (id); CREATE TABLE alembic_version AS SELECT '9999' AS version_num",
            "newer release",
        ),
        (None, "not a database"),
    ],
)
def test_a_file_that_is_not_our_library_is_explained_and_left_alone(script, said):
    path = Path("other.db")
    run_sql(path, script) if script else path.write_text("notes " * 100)
    before = path.read_bytes()
    with pytest.raises(StorageError, match=said):
        Functionz(path)
    assert path.read_bytes() == before


@pytest.mark.databases("sqlite")
@pytest.mark.parametrize("url", ["mysql://db/name", "://", "."])
def test_an_unusable_place_is_explained(url):
    with pytest.raises((ConfigError, StorageError)):
        Functionz(url)


@pytest.mark.databases("sqlite")
def test_a_locked_library_is_explained(home):
    database = Database(home / "library.db", lock_wait=0.05)
    with closing(sqlite3.connect(home / "library.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        with pytest.raises(StorageError, match="Another program"), database.change():
            pass
    database.close()


def test_a_batch_is_saved_whole_or_not_at_all(fz):
    registry = fz.host.registry
    with pytest.raises(Conflict):
        registry.save(
            [code_draft(registry, "a", "def a(): 1"), code_draft(registry, "b", "def b(): 1", parent=7)]
        )
    assert registry.find("a") is None


def test_any_text_survives(fz):
    text = "nul \x00 half \ud800 escape \uffff0041 '); DROP TABLE records; --"
    fz.add_function("面积", {"description": text}, "def 面积(x): return x", tags=[text])
    assert fz.面积(text) == fz.get_logs()[0]["output"] == text
    record = fz.host.registry.get("面积")
    assert (record.description, record.tags) == (text, (text,))


def test_the_retention_setting_prunes_old_runs_and_keeps_the_totals(fz):
    fz.add_function("f", code="def f(): pass")
    for days in (3, 1):
        fz.host.log(Event("end", f"run{days}", "", "f", time.time() - days * 86_400, {"record": "f"}))
    fz.f()
    assert len(fz.get_logs()) == 3, "by default nothing is pruned"
    with Functionz(settings={"FUNCTIONZ_LOG_DAYS": "2"}) as tidy:
        tidy.f()
    assert (len(fz.get_logs()), fz.host.runs.events("run3")) == (3, [])
    assert fz.host.runs.tallies()["f"].calls == 4

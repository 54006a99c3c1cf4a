import json
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from functionz import Conflict, Functionz, Lam, ModelError, Ref, ScriptedModel, SecretError, StorageError
from functionz.library.transfer.copying import back_up, copy_library
from functionz.storage.database import Database
from tests.services import needs_posix

ODD = "nul \x00 half \ud800 escape \uffff0041 面积"
SECRET = "hunter2-hunter2"


@pytest.fixture
def stopped(fz):
    """A library with a little of everything. Gives a run that stopped with a secret in its journal."""
    fz.add_key("token", SECRET)
    fz.add_function("f", code="def f(x): return 0")
    fz.add_function("f", {"description": ODD}, "def f(x): return token", key_dependencies=["token"])
    fz.save_term("agent", Ref("f") >> Lam("ask", "Go."))
    with pytest.raises(ModelError):
        fz.agent(ODD)
    return fz.host.runs.recent(1)[0].id


@pytest.mark.databases("sqlite", "postgres")
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_copy_is_the_whole_library_and_goes_on_working(fz, cli, stopped, new_database, kind):
    url = new_database(kind)
    Functionz(url).close()  # having been opened does not make it used
    done = cli("copy", url, "--json")
    assert json.loads(done.out)["rows"]["runs"] == 1 and "secret.key" in done.err
    with Functionz(url, ScriptedModel("resumed")) as copy:
        assert copy.host.registry.versions("f") == fz.host.registry.versions("f")
        assert copy.host.runs.events(stopped) == fz.host.runs.events(stopped)
        assert (copy.resume(stopped), copy.f(1)) == ("resumed", SECRET)
        assert copy.host.runs.recent(1)[0].name == "f"
    assert "in use already" in cli("copy", url).err


def test_a_copy_that_reads_back_differently_is_not_kept(fz, stopped, new_database):
    target = Database(new_database())
    with target.write() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER t AFTER INSERT ON runs BEGIN UPDATE runs SET name = 'x'; END"
        )
    with pytest.raises(StorageError, match="runs reads back differently"):
        copy_library(fz.host.database, target.location)
    with target.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM records").scalar() == 0
    target.close()


@pytest.mark.databases("sqlite", "postgres")
def test_a_copy_is_of_one_moment(fz, stopped):
    def meanwhile(done, _):
        fz.add_function(f"late_{done}", code=f"def late_{done}(): pass")

    copy_library(fz.host.database, "copy.db", meanwhile)
    with Functionz("copy.db") as copy:
        assert [record.name for record in copy.host.registry.all(builtin=False)] == ["agent", "f"]


@pytest.mark.databases("postgres")
def test_queued_runs_are_not_left_behind_and_a_server_has_other_backups(fz, cli):
    fz.queue.run("read_text", "x")
    with pytest.raises(Conflict, match="1 of its runs"):
        copy_library(fz.host.database, "copy.db")
    assert "pg_dump" in cli("backup", "copy.db").err


@needs_posix("file modes")
def test_a_backup_of_a_library_in_use_has_all_that_was_acknowledged(fz, cli):
    stop, saved = threading.Event(), [fz.add_function("f", code="def f(): return 0").version]

    def write():
        while not stop.is_set():
            saved.append(fz.add_function("f", code=f"def f(): return {len(saved)}").version)

    with ThreadPoolExecutor() as pool:
        writing, before = pool.submit(write), saved[-1]
        try:
            path = back_up(fz.host.database, "backups/monday.db")
        finally:
            stop.set()
        writing.result()
    assert list(path.parent.iterdir()) == [path] and stat.S_IMODE(path.stat().st_mode) == 0o600
    with Functionz(path) as restored:
        assert restored.f() + 1 == len(restored.get_function_versions("f")) >= before
    assert "exists already" in cli("backup", path).err
    assert "Cannot write" in cli("backup", Path(path, "below.db")).err


@pytest.mark.databases("sqlite", "postgres")
def test_after_a_rotation_the_old_key_is_needed_for_nothing(fz, cli, stopped, home, monkeypatch):
    new = cli("secret", "new-key").out.strip()
    monkeypatch.setenv("FUNCTIONZ_SECRET_KEY", f"{new},{(home / 'secret.key').read_text()}")
    assert cli("secret", "rekey").code == 0
    monkeypatch.setenv("FUNCTIONZ_SECRET_KEY", new)
    with Functionz(model=ScriptedModel("resumed")) as later:
        assert (later.f(1), later.resume(stopped)) == (SECRET, "resumed")


@pytest.mark.databases("postgres")
def test_a_machine_without_the_teams_key_does_not_make_one_of_its_own(fz, tmp_path):
    fz.add_key("token", SECRET)
    with (
        Functionz(settings={"FUNCTIONZ_HOME": str(tmp_path)}) as other,
        pytest.raises(SecretError, match="team's key"),
    ):
        other.add_key("another", "value")


@pytest.mark.databases("postgres")
def test_first_starts_and_first_uses_of_the_queue_may_race(new_database):
    url, together = new_database(), threading.Barrier(4)

    def start(n):
        together.wait()
        with Functionz(url) as library:
            library.queue.run("read_text", str(n))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start, range(4)))
    with Functionz(url) as library:
        assert library.queue.state().waiting == 4

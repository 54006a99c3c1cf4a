"""Every test gets a home of its own, no real model, and none of the developer's settings."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

import functionz
from functionz.cli import console
from functionz.cli.app import main
from functionz.library import default
from functionz.storage.tables import metadata
from tests.postgres import PostgresServer, programs
from tests.wheels import local_index

_SETTINGS = ("FUNCTIONZ_", "OPENAI_", "ANTHROPIC_", "DASHSCOPE_", "DEEPSEEK_", "OLLAMA_")
_ON_BOTH_DATABASES = (
    "tests/library/test_resuming.py",
    "tests/registry/test_",
    "tests/registry/search/test_hosted_embeddings.py",
    "tests/registry/search/test_keyword_search.py",
    "tests/storage/",
)


def pytest_generate_tests(metafunc):
    """The marker `databases("sqlite")` says where a test runs, in place of the list above."""
    if marker := metafunc.definition.get_closest_marker("databases"):
        metafunc.parametrize("backend", marker.args)
    elif metafunc.definition.nodeid.startswith(_ON_BOTH_DATABASES):
        metafunc.parametrize("backend", ["sqlite", "postgres"])


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture(scope="session")
def postgres():
    """A server that this session started."""
    if programs() is None or not (find_spec("psycopg") and find_spec("procrastinate")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("needs PostgreSQL's server programs (initdb, postgres) and the 'postgres' extra")
    with PostgresServer(fsync="off", full_page_writes="off", autovacuum="off") as server:
        yield server


@pytest.fixture(scope="session")
def fresh_postgres_library(postgres, tmp_path_factory):
    url = postgres.create()
    functionz.Functionz(url, settings={"FUNCTIONZ_HOME": str(tmp_path_factory.mktemp("template"))}).close()
    return url


@pytest.fixture
def new_database(request, backend, tmp_path_factory):
    """Gives the URL of an empty database, by default of the kind that the test runs on."""

    def create(kind=backend, template="template0"):
        if kind == "sqlite":
            return str(tmp_path_factory.mktemp("database") / "library.db")
        server = request.getfixturevalue("postgres")
        url = server.create(template)
        request.addfinalizer(lambda: server.drop(url))
        return url

    return create


@pytest.fixture(scope="session")
def fresh_library_file(tmp_path_factory):
    """Migrated once, then copied."""
    path = tmp_path_factory.mktemp("template") / "library.db"
    functionz.Functionz(path, settings={"FUNCTIONZ_HOME": str(path.parent)}).close()
    return path


@pytest.fixture(autouse=True)
def home(request, tmp_path_factory, tmp_path, monkeypatch, fresh_library_file, backend, new_database):
    """FUNCTIONZ_HOME, holding a fresh library. The working directory is `tmp_path`, which is outside it."""
    for name in list(os.environ):
        if name.startswith(_SETTINGS) and not name.startswith("FUNCTIONZ_TEST_"):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    if backend == "sqlite":
        shutil.copy(fresh_library_file, folder / "library.db")
    else:
        url = new_database(template=request.getfixturevalue("fresh_postgres_library"))
        monkeypatch.setenv("FUNCTIONZ_DB", url)
    monkeypatch.setenv("FUNCTIONZ_HOME", str(folder))
    monkeypatch.setenv("FUNCTIONZ_CACHE", str(folder / "cache"))
    monkeypatch.setenv("FUNCTIONZ_OFFLINE", "1")
    monkeypatch.setenv("FUNCTIONZ_EMBEDDER", "none")
    monkeypatch.chdir(tmp_path)
    yield folder
    functionz.set_default_library(None)
    while default._opened:
        default._opened.popitem()[1].close()


@pytest.fixture
def model():
    """The scripted model behind `fz`: `model.add("a reply")`."""
    return functionz.ScriptedModel()


@pytest.fixture
def fz(home, model):
    """A fresh library, which is also the default one."""
    with functionz.Functionz(model=model) as library:
        functionz.set_default_library(library)
        yield library


@pytest.fixture
def package_index(tmp_path_factory, monkeypatch):
    return local_index(tmp_path_factory.mktemp("index"), monkeypatch)


@pytest.fixture
def stored_bytes(fz, home):
    """Gives all that the library's database holds: its files, or else its rows."""

    def read():
        if fz.host.database.is_sqlite:
            return b"".join(path.read_bytes() for path in home.glob("library.db*"))
        with fz.host.database.read() as connection:
            return repr([connection.execute(item.select()).all() for item in metadata.sorted_tables]).encode()

    return read


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(fz, capsys, monkeypatch):
    """Runs a command in this process, on `fz`: `cli("run", "area", "2").out`."""

    def fail(error):
        raise error

    monkeypatch.setattr(console, "report_unexpected", fail)  # or a crash would pass for a refusal

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exited:
            main([str(argument) for argument in arguments])
        functionz.set_default_library(fz)
        return Finished(exited.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def python(monkeypatch):
    """Runs a real process on the same library: `python("-m", "functionz", "list")`."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))

    def run(*arguments, input=None):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, input=input or "", capture_output=True, text=True, timeout=100)
        return Finished(done.returncode, done.stdout, done.stderr)

    return run

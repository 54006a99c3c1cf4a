"""Every test gets a home of its own, no real model, and none of the developer's settings."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import pytest
import sqlalchemy as sa

import functionz
from functionz.cli import console
from functionz.cli.app import main
from functionz.core.blocking import block
from functionz.library import default
from functionz.storage.database import Database
from functionz.storage.tables import metadata
from tests.postgres import PostgresServer, programs
from tests.wheels import local_index

_SETTINGS = ("FUNCTIONZ_", "OPENAI_", "ANTHROPIC_", "DASHSCOPE_", "DEEPSEEK_", "OLLAMA_")
_SETTINGS += ("GEMINI_", "OPENROUTER_", "AZURE_OPENAI_", "GROQ_", "MISTRAL_", "LMSTUDIO_", "LM_API_", "VLLM_")
_ON_BOTH_DATABASES = (
    "tests/library/test_resuming.py",
    "tests/registry/test_",
    "tests/registry/search/test_hosted_embeddings.py",
    "tests/registry/search/test_keyword_search.py",
    "tests/storage/",
)


def pytest_configure():
    gc.set_threshold(20_000)  # each full collection walks pandas, the SDKs and every test


def pytest_collection_finish():
    gc.freeze()


class CompiledStatements(dict):
    """SQLAlchemy compiles a statement once an engine, and every test has a new one. These last all run."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


@pytest.fixture(scope="session", autouse=True)
def compiled_statements():
    options = {"compiled_cache": CompiledStatements()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sa, "create_engine", partial(sa.create_engine, execution_options=options))
        yield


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
    hasty = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off", "shared_buffers": "32MB"}
    with PostgresServer(**hasty, wal_level="minimal", max_wal_senders=0) as server:
        yield server


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture
def new_folder(request, scratch):
    """Gives a folder that goes when the test ends."""

    def create():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        request.addfinalizer(partial(shutil.rmtree, folder, ignore_errors=True))
        return folder

    return create


@pytest.fixture(scope="session")
def template(request, scratch):
    """Gives a database to copy, made at first use: one with only its "tables", or a fresh "library"."""

    @cache
    def made(kind, holding):
        url = (
            str(scratch / f"{holding}.db")
            if kind == "sqlite"
            else request.getfixturevalue("postgres").create()
        )
        settings = {"FUNCTIONZ_HOME": str(scratch)}
        (functionz.Functionz(url, settings=settings) if holding == "library" else Database(url)).close()
        return url

    return made


@pytest.fixture
def new_database(request, backend, template, new_folder):
    """Gives the URL of a database, by default of the kind that the test runs on, and empty."""

    def create(kind=backend, holding=None):
        if kind == "sqlite":
            path = str(new_folder() / "library.db")
            return shutil.copy(template(kind, holding), path) if holding else path
        server = request.getfixturevalue("postgres")
        url = server.create(template(kind, holding) if holding else "template0")
        request.addfinalizer(lambda: server.drop(url))
        return url

    return create


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, backend, new_database, new_folder):
    """FUNCTIONZ_HOME, holding a fresh library. The working directory is `tmp_path`, which is outside it."""
    for name in list(os.environ):
        if name.startswith(_SETTINGS) and not name.startswith("FUNCTIONZ_TEST_"):
            monkeypatch.delenv(name)
    url = new_database(holding="library")
    if backend == "sqlite":
        folder = Path(url).parent
    else:
        folder = new_folder()
        monkeypatch.setenv("FUNCTIONZ_DB", url)
    monkeypatch.setenv("FUNCTIONZ_HOME", str(folder))
    monkeypatch.setenv("FUNCTIONZ_CACHE", str(folder / "cache"))
    monkeypatch.setenv("FUNCTIONZ_OFFLINE", "1")
    monkeypatch.setenv("FUNCTIONZ_EMBEDDER", "none")
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:0")  # no address, so the developer's Ollama is left alone
    monkeypatch.chdir(tmp_path)
    yield folder
    functionz.set_default_library(None)
    while default._opened:
        default._opened.popitem()[1].close()
    if connections := sys.modules.get("functionz.agents.remote.mcp_connections"):
        block(connections.close())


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

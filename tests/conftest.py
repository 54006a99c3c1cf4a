"""Every test gets a home of its own, no real model, and none of the developer's settings."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import functionz
from functionz.cli.app import main
from functionz.library import default

_SETTINGS = ("FUNCTIONZ_", "OPENAI_", "ANTHROPIC_", "DASHSCOPE_", "DEEPSEEK_", "OLLAMA_")


@pytest.fixture(scope="session")
def fresh_library_file(tmp_path_factory):
    """Migrated once, then copied."""
    path = tmp_path_factory.mktemp("template") / "library.db"
    functionz.Functionz(path, settings={"FUNCTIONZ_HOME": str(path.parent)}).close()
    return path


@pytest.fixture(autouse=True)
def home(tmp_path_factory, tmp_path, monkeypatch, fresh_library_file):
    """FUNCTIONZ_HOME, holding a fresh library. The working directory is `tmp_path`, which is outside it."""
    for name in list(os.environ):
        if name.startswith(_SETTINGS) and not name.startswith("FUNCTIONZ_TEST_"):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    shutil.copy(fresh_library_file, folder / "library.db")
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


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(fz, capsys):
    """Runs a command in this process, on `fz`: `cli("run", "area", "2").out`."""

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

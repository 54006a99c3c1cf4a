"""Each function's own packages, from a folder of wheels."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest

import functionz
from functionz.core.errors import Denied, ErrorCode, FunctionzError, InputError
from functionz.core.packages import Requirements
from functionz.core.term import Args
from functionz.sandbox.environments import Environments
from tests.servers.assistants import Assistant
from tests.wheels import declaring

pytestmark = pytest.mark.usefixtures("package_index")


def greeting(name, *requirements):
    return f"{declaring(*requirements)}import greeter\n\ndef {name}():\n    return greeter.VERSION\n"


def add(library, name, code, package="tiny-greeter"):
    library.add_function(name, code=code, grants=f"package:{package}")


def installed(home):
    return sorted(path.name.removesuffix(".dist-info") for path in home.glob("cache/packages/*/*.dist-info"))


def lock_of(library, name):
    return library.host.registry.get(name).definition.packages.pins


def test_two_functions_have_two_versions_and_call_each_other(fz, home):
    add(fz, "old", greeting("old", "Tiny_Greeter < 2"))
    add(fz, "new", greeting("new", "tiny-greeter").replace("VERSION", "VERSION, old()"))
    fz.add_function("plain", code="def plain():\n    import greeter")

    assert fz.execute_function("new") == ("2.0", "1.0")
    assert lock_of(fz, "new") == ["tiny-base==1.0", "tiny-greeter==2.0"]
    assert not fz.host.registry.reaches_outside("new")
    assert len(list(home.glob("cache/packages/*/__pycache__/greeter.*.pyc"))) == 2
    with pytest.raises(ModuleNotFoundError, match="# /// script") as caught:
        fz.execute_function("plain")
    assert "pip install" not in str(caught.value)


@pytest.mark.parametrize("level", ["auto", "process"])
def test_an_environment_is_read_only(fz, monkeypatch, level):
    monkeypatch.setenv("FUNCTIONZ_ISOLATION", level)
    code = "import greeter\ndef spoil():\n    open(str(greeter).split(chr(39))[3], 'w')"
    fz.add_function("spoil", code=code, grants="package:tiny-greeter")
    with pytest.raises(functionz.SandboxViolation, match="may not write"):
        fz.execute_function("spoil")


def test_a_file_installs_nothing_until_it_is_granted(fz, cli, home, package_index):
    Path("a.py").write_text(
        greeting("greet", "tiny-greeter") + "\ndef other():\n    return greeter.VERSION\n"
    )
    assert "functionz grant greet package:tiny-greeter" in cli("add", "a.py").out
    with pytest.raises(Denied, match="package:tiny-greeter"):
        fz.execute_function("greet")
    assert not (home / "cache").exists()

    cli("grant", "greet", "package:Tiny_Greeter")
    assert fz.execute_function("greet") == "2.0"
    with pytest.raises(Denied):  # although its environment is ready
        fz.execute_function("other")

    package_index.publish("tiny-greeter", "3.0")
    shutil.rmtree(home / "cache")
    assert "unchanged greet" in cli("add", "a.py").out
    Path("a.py").write_text(greeting("greet", "tiny-greeter").replace("VERSION", "VERSION + '!'"))
    cli("add", "a.py")
    assert fz.execute_function("greet") == "2.0!"
    fz.revoke_function("greet", "package:tiny-greeter")
    with pytest.raises(Denied):
        fz.execute_function("greet")


def test_what_the_host_has_needs_no_grant_and_no_install(fz, cli, home):
    code = "import yaml\ndef load():\n    return yaml.safe_load('[1]')"
    Path("a.py").write_text(declaring("PyYAML>=5", "functionz[all]") + code)
    assert "grant" not in cli("add", "a.py").out
    assert fz.execute_function("load") == [1]
    assert not (home / "cache").exists()


@pytest.mark.slow
def test_a_dependency_keeps_the_hosts_version_where_that_fits(fz, home, package_index):
    for number in (version("pyyaml"), "999"):
        package_index.publish("pyyaml", number)
    package_index.publish("tiny-greeter", "3.0", requires=["pyyaml"])
    add(fz, "greet", greeting("greet", "tiny-greeter"))
    assert f"pyyaml=={version('pyyaml')}" in lock_of(fz, "greet")
    assert installed(home) == ["tiny_greeter-3.0"]


@pytest.mark.slow
def test_its_own_version_wins_over_a_preloaded_one_and_the_readers_work(fz, package_index):
    package_index.publish("duckdb", "0.1")
    package_index.publish("chardet", "0.1")
    Path("t.csv").write_bytes("name;n\nZoë Müller;1\nRenée;2\n".encode("cp1252"))
    code = "import duckdb\ndef look(path):\n    return duckdb.VERSION, read_table(path)[0]['name']"
    fz.add_function(
        "look", code=declaring("duckdb==0.1", "chardet<1") + code, grants={"package": ["duckdb", "chardet"]}
    )
    assert fz.host.resolve("look")("t.csv", functionz.Context(fz, grants="read:t.csv")) == (
        "0.1",
        "Zoë Müller",
    )


@pytest.mark.parametrize(
    "bad",
    [
        "a @ https://example.com/a.whl",
        "./a",
        "a.whl",
        "-e .",
        "--index-url=x",
        "a\n-r b",
        "a b",
        "a[b]",
        "a>=x",
        "",
        3,
    ],
)
def test_a_requirement_is_a_name_and_a_range(fz, bad):
    code = f"# /// script\n# dependencies = {json.dumps([bad])}\n# ///\ndef f(): pass"
    with pytest.raises(FunctionzError, match="no URL, path"):
        fz.add_function("f", code=code)


def test_a_broken_block_is_refused_and_one_in_a_string_is_none(fz):
    for lines, said in (
        ("# dependencies = [\n# ///\n", "not TOML"),
        ("# dependencies = []\n", "never closed"),
    ):
        with pytest.raises(FunctionzError, match=said):
            fz.add_function("f", code=f"# /// script\n{lines}def f(): pass")
    fz.add_function("f", code=f'def f():\n    return """\n{declaring("absent")}"""')
    assert not fz.host.registry.get("f").definition.packages


def test_a_package_with_only_source_is_never_built(fz, home, package_index):
    Path("setup.py").write_text(f"open({str(home / 'ran')!r}, 'w')")
    with tarfile.open(package_index.folder / "raw-1.0.tar.gz", "w:gz") as archive:
        archive.add("setup.py", "raw-1.0/setup.py")
    with pytest.raises(InputError, match="no wheels that fit raw"):
        add(fz, "f", greeting("f", "raw"), "raw")
    assert not (home / "ran").exists() and fz.host.registry.find("f") is None


def test_uvs_own_index_comes_before_pips_and_offline_is_said(fz, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "http://127.0.0.1/simple")
    monkeypatch.setenv("UV_OFFLINE", "1")
    with pytest.raises(FunctionzError, match="offline") as caught:
        add(fz, "f", greeting("f", "tiny-greeter"))
    assert caught.value.code is ErrorCode.PACKAGES_UNAVAILABLE


@pytest.mark.slow
def test_a_lock_travels_and_a_changed_wheel_is_refused(fz, cli, home, package_index, tmp_path):
    add(fz, "greet", greeting("greet", "tiny-greeter<2"))
    cli("export", "out")
    [manifest] = Path("out").rglob("version-*.json")
    assert "--hash=sha256:" in manifest.read_text() and str(package_index.folder) not in manifest.read_text()
    assert "pip install tiny-greeter==1.0" in functionz.export_skill("greet", "skills", fz).notes[0]
    package_index.publish("tiny-greeter", "1.5")

    with functionz.Functionz(tmp_path / "other.db", settings={"FUNCTIONZ_CACHE": "elsewhere"}) as other:
        functionz.set_default_library(other)
        cli("add", "out", "--approve")
        assert other.execute_function("greet") == "1.0"
        assert other.host.registry.get("greet").definition == fz.host.registry.get("greet").definition

    shutil.rmtree(home / "cache")
    shutil.rmtree(os.environ["UV_CACHE_DIR"])
    package_index.publish("tiny-greeter", "1.0", {"greeter.py": "VERSION = 'swapped'"})
    with pytest.raises(FunctionzError, match=r"(?i)hash mismatch"):
        fz.execute_function("greet")
    assert [path.name for path in (home / "cache/packages").iterdir() if path.is_dir()] == []


def test_a_lock_cannot_bring_in_what_was_not_declared(home):
    cache = Environments(home / "cache/packages", "one")
    both, _ = cache.make(Requirements(("tiny-base", "tiny-greeter<2")))
    _, place = cache.make(Requirements(("tiny-base",), both.lock))
    assert [path.name for path in place.glob("*.py")] == ["base.py"]
    for line in (
        "a @ https://example.com/a.whl",
        "a==1",
        "a==1 ; os_name == 'x' --no-index --hash=sha256:00",
    ):
        with pytest.raises(InputError):
            Requirements(("a",), (line,))


@pytest.mark.slow
def test_many_at_once_make_one_environment(home):
    cache = Environments(home / "cache/packages", "one")
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(cache.make, [Requirements(("tiny-greeter<2",))] * 4))) == 1
    assert installed(home) == ["tiny_greeter-1.0"]


@pytest.mark.slow
def test_a_killed_install_leaves_nothing_that_is_used(home):
    dying = (
        "import os, pathlib, sys\n"
        "from functionz.sandbox.environments import *\n"
        "pathlib.Path.rename = lambda *_: os._exit(9)\n"
        "Environments(pathlib.Path(sys.argv[1]), 'one').make(Requirements(('tiny-base',)))"
    )
    cache, wanted = Environments(home / "cache/packages", "one"), Requirements(("tiny-base",))
    root = Path(functionz.__file__).parent.parent
    assert subprocess.run([sys.executable, "-c", dying, cache.folder], cwd=root).returncode == 9
    assert cache.find(wanted) is None
    assert [cache.make(wanted)[1]] == [path for path in cache.folder.iterdir() if path.is_dir()]


@pytest.mark.slow
def test_tidy_removes_what_no_library_uses(fz, cli, home):
    add(fz, "old", greeting("old", "tiny-greeter<2"))
    add(fz, "new", greeting("new", "tiny-greeter"))
    theirs = Environments(home / "cache/packages", "another library").make(Requirements(("tiny-base",)))[1]
    fz.archive_function("old")

    assert "tiny-greeter==1.0" in cli("tidy").err
    assert installed(home) == ["tiny_base-1.0", "tiny_base-1.0", "tiny_greeter-2.0"]
    for claim in (theirs / ".users").iterdir():
        os.utime(claim, (0, 0))
    cli("tidy")
    assert installed(home) == ["tiny_base-1.0", "tiny_greeter-2.0"]
    assert fz.execute_function("new") == "2.0"


def test_a_pin_may_be_for_some_platforms_only():
    line = "a==2.10 ; python_full_version < '3.11.5' --hash=sha256:85 --hash=sha256:96"
    assert Requirements(("a",), (line,)).lock == (line,)


def test_a_block_alone_grants_nothing_and_a_client_gets_only_what_its_server_lends(fz, home):
    fz.add_function("greet", code=greeting("greet", "tiny-greeter"))
    with pytest.raises(Denied, match="functionz grant greet package:tiny-greeter"):
        fz.execute_function("greet")

    code = greeting("theirs", "tiny-greeter")
    sent = {"name": "theirs", "code": code, "examples": [{"arguments": {}}], "description": "Greets"}
    assert "--grant package:tiny-greeter" in Assistant(fz).is_refused("save_function", **sent)
    assert not (home / "cache").exists()
    Assistant(fz, "package:tiny-greeter").gets("save_function", **sent)
    assert lock_of(fz, "theirs")
    assert fz.execute_function("theirs") == "2.0"


@pytest.mark.slow
def test_a_copy_installs_a_callees_lock_before_its_callers_clock_starts(fz, cli, tmp_path):
    add(fz, "greet", greeting("greet", "tiny-greeter<2"))
    fz.add_function("outer", code="def outer():\n    return greet()")
    assert cli("copy", tmp_path / "copy.db").code == 0
    with functionz.Functionz(tmp_path / "copy.db", settings={"FUNCTIONZ_CACHE": "elsewhere"}) as other:
        assert other.host.resolve("outer")(Args(), ctx := functionz.Context(other)) == "1.0"
        assert lock_of(other, "greet") == ["tiny-greeter==1.0"]
    assert [event.name for event in ctx.trace if "Installing" in event.get("message", "")] == ["outer"]

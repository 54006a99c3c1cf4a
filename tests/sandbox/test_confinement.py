"""What code cannot reach, and what opens it. Each target is the test's own file, process or port."""

import re
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from functionz.core.errors import ConfigError, ErrorCode, FunctionError, SandboxViolation
from functionz.core.settings import Settings
from functionz.sandbox import isolation, reach, runner
from tests.services import needs_posix, needs_symlinks

READ = "def f(path):\n    return open(path).read()"
WRITE = "def f(path):\n    with open(path, 'w') as file:\n        file.write('new')"
CONNECT = """
    import socket
    def f(port):
        socket.create_connection(("127.0.0.1", port)).sendall(b"hello")
"""


@pytest.fixture
def private(tmp_path):
    path = tmp_path / "my notes.txt"
    path.write_text("private")
    return path


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture
def bystander():
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


@pytest.mark.parametrize("relative", [False, True])
def test_a_refused_read_names_the_grant_that_allows_it(either, private, relative):
    path = private.name if relative else str(private)
    with pytest.raises(SandboxViolation, match=re.escape(f"functionz grant f 'read:{private}'")) as caught:
        either.run(READ, path)
    assert either.run(READ, path, grants=caught.value.context["grant"]) == "private"


def test_a_read_grant_gives_no_writing(either, private):
    with pytest.raises(SandboxViolation) as caught:
        either.run(WRITE, str(private), grants=f"read:{private}")
    assert (caught.value.context["grant"], private.read_text()) == (f"write:{private}", "private")


def test_a_refused_database_names_the_grant_too(either, tmp_path):
    path = tmp_path / "data.db"
    sqlite3.connect(path).close()
    source = "import sqlite3\ndef f(path):\n    return sqlite3.connect(path).execute('select 1').fetchone()"
    with pytest.raises(SandboxViolation) as caught:
        either.run(source, str(path))
    assert either.run(source, str(path), grants=caught.value.context["grant"]) == (1,)


def test_a_write_grant_may_name_what_does_not_exist_yet(either, tmp_path):
    either.run(WRITE, "out/a.txt", grants=["write:out", "write:unused.txt", "write:unused"])
    either.run(WRITE, "b.txt", grants="write:b.txt")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.txt", "b.txt", "out"]
    assert (tmp_path / "b.txt").read_text() == "new"


@needs_symlinks
def test_links_and_dots_do_not_lead_out_of_a_granted_folder(either, tmp_path, private):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/link").symlink_to(private)
    for path in ("data/link", f"data/../{private.name}"):
        with pytest.raises(SandboxViolation):
            either.run(READ, path, grants="write:data")


def test_a_granted_path_that_became_a_link_opens_nothing(box, tmp_path, private):
    box.add("f", READ, grants="read:later.txt")
    (tmp_path / "later.txt").symlink_to(private)
    with pytest.raises(SandboxViolation):
        box.call("f", "later.txt")


@pytest.mark.parametrize(
    "attempt",
    [
        "os.remove(path)",
        "os.rename(path, 'mine')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(path, 0)",
        "os.utime(path, (1, 1))",
        "os.chown(path, 1, 1)",
    ],
)
def test_a_readable_file_cannot_be_changed(box, private, attempt):
    before = private.stat()
    source = f"import os\ndef f(path):\n    try:\n        {attempt}\n    except OSError:\n        pass"
    box.run(source, str(private), grants=f"read:{private}")
    assert private.stat().st_ctime_ns == before.st_ctime_ns


def test_a_refusal_that_the_code_handles_is_its_own_affair(box, private):
    source = (
        "def f(p):\n    try:\n        open(p)\n    except PermissionError:\n        raise ValueError('no')"
    )
    with pytest.raises(FunctionError, match="ValueError: no"):
        box.run(source, str(private))


def test_the_library_and_the_checkout_around_functionz_cannot_be_read(box, home):
    for path in (home / "library.db", Path(__file__)):
        with pytest.raises(SandboxViolation):
            box.run(READ, str(path))


def test_only_folders_of_installed_packages_are_opened(tmp_path, monkeypatch):
    folders = [tmp_path / name for name in ("project/.venv/site-packages", "project", "target", "scripts")]
    for folder in folders[:3]:
        (folder / "some-1.0.dist-info").mkdir(parents=True)
    folders[3].mkdir()
    (folders[1] / ".env").touch()
    monkeypatch.setattr(sys, "path", ["", *map(str, folders)])
    assert reach.installed.__wrapped__() == [str(folders[0]), str(folders[2])]


def test_the_users_own_module_is_imported_once_granted(box, tmp_path, monkeypatch):
    (tmp_path / "own_rates.py").write_text("RATE = 3")
    monkeypatch.syspath_prepend(tmp_path)
    source = "def f():\n    return own_rates.RATE"
    with pytest.raises(SandboxViolation, match="not an installed package") as caught:
        box.run(source, imports=["own_rates"])
    assert box.run(source, imports=["own_rates"], grants=caught.value.context["grant"]) == 3


def test_no_environment_is_inherited(either, python, monkeypatch):
    monkeypatch.setenv("PRIVATE_TOKEN", "hunter2")
    monkeypatch.setenv("FUNCTIONZ_ISOLATION", either.settings.get("FUNCTIONZ_ISOLATION"))
    code = "import os\ndef f():\n    return dict(os.environ)"
    script = f"import functionz as z; z.add_function('f', code={code!r}); print(z.execute_function('f'))"
    done = python("-c", script)
    assert "TMPDIR" in done.out, done.err
    assert "hunter2" not in done.out


def test_no_descriptor_is_inherited(box):
    source = "import os\ndef f():\n    return [n for n in range(200) if os.path.exists(n)]"
    assert box.run(source) == [0, 1, 2, 3]


def test_the_network_needs_the_permissive_policy(either, listener):
    port = listener.getsockname()[1]
    with pytest.raises(SandboxViolation, match="permissive") as caught:
        either.run(CONNECT, port)
    assert caught.value.context["grant"] == f"host:127.0.0.1:{port}"
    with pytest.raises(BlockingIOError):
        listener.accept()
    either.run(CONNECT, port, policy="permissive")
    with listener.accept()[0] as connection:
        assert connection.recv(5) == b"hello"


def test_a_refusal_that_a_library_wraps_is_still_named(box, listener):
    source = "import urllib.request\ndef f(port):\n    urllib.request.urlopen(f'http://127.0.0.1:{port}')"
    with pytest.raises(SandboxViolation, match=r"host:127\.0\.0\.1"):
        box.run(source, listener.getsockname()[1])


@pytest.mark.parametrize(
    "kind", ["socket(AF_UNIX)", "socketpair(AF_UNIX, SOCK_DGRAM)", "socket(AF_PACKET, 3)"]
)
def test_no_policy_gives_local_or_raw_sockets(box, kind):
    with pytest.raises(SandboxViolation, match="no sandbox allows"):
        box.run(f"from socket import *\ndef f():\n    {kind}", policy="permissive")


@pytest.mark.parametrize(
    "attempt",
    [
        "subprocess.run(['true'])",
        pytest.param("os.fork()", marks=needs_posix("fork")),
        "os.system('true')",
        "os.execv('/bin/true', ['true'])",
    ],
)
def test_processes_are_refused_by_default(either, attempt):
    with pytest.raises(SandboxViolation, match="permissive"):
        either.run(f"import os, subprocess\ndef f():\n    {attempt}")


def test_a_permitted_process_is_confined_too(box, private):
    source = "import subprocess\ndef f(p):\n    return subprocess.run(['cat', p], capture_output=True).stderr"
    assert b"Permission denied" in box.run(source, str(private), policy="permissive")


@pytest.mark.parametrize("policy", ["default", "permissive"])
def test_another_process_cannot_be_signalled_traced_or_limited(box, bystander, policy):
    source = """
        import ctypes, fcntl, os, resource
        def f(pid):
            libc, seize = ctypes.CDLL(None), 0x4206
            results = [libc.kill(pid, 15), libc.ptrace(seize, pid, 0, 0), libc.setpriority(0, pid, 5)]
            results.append(libc.prlimit(pid, resource.RLIMIT_NOFILE, bytes(16), None))
            return [*results, libc.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid), libc.kill(os.getpid(), 0)]
    """
    assert box.run(source, bystander.pid, policy=policy) == [-1, -1, -1, -1, -1, 0]
    assert bystander.poll() is None


@pytest.mark.parametrize(
    "body",
    [
        "().__class__.__base__.__subclasses__()",
        "getattr(f, '__glob' + 'als__')",
        "(x for x in ()).gi_frame",
        "eval('1')",
        "import ctypes",
        "import random; random._os",
        "import os; os.sys.modules",
        "from sys import modules",
    ],
)
def test_strict_refuses_the_interpreters_insides(box, body):
    source = f"def f():\n    {body}"
    box.run(source)
    with pytest.raises(SandboxViolation, match="RestrictedPython"):
        box.run(source, policy="strict")


def test_the_fallback_is_restricted_and_says_so_once(fallback, monkeypatch):
    monkeypatch.setattr(runner, "_announced", set())
    notices = []
    for _ in range(2):
        with pytest.raises(SandboxViolation, match="RestrictedPython"):
            fallback.run("def f():\n    return f.__globals__")
        notices += [event["message"] for event in fallback.ctx.trace if event.kind == "notice"]
    assert len(notices) == 1
    assert "not attacks" in notices[0]


def test_a_setting_refuses_the_fallback(monkeypatch):
    monkeypatch.setattr(isolation, "_obstacle", lambda: "this system is not Linux")
    assert isolation.isolation(Settings()).level == "process"
    with pytest.raises(ConfigError, match="not Linux") as caught:
        isolation.isolation(Settings({"FUNCTIONZ_ISOLATION": "kernel"}))
    assert caught.value.code is ErrorCode.SANDBOX_UNAVAILABLE

"""The zygote and its children: replaced when they die, and never left behind."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from functionz.core.errors import SandboxViolation
from functionz.core.term import Args
from functionz.sandbox import processes
from functionz.sandbox.inside import scratch
from functionz.sandbox.isolation import Level
from functionz.terms import Tool
from tests.services import has_ended, needs_linux

ONE = "def f():\n    return 1"
SPIN = "import os\ndef f():\n    func.started(os.getpid())\n    while True: pass"
SPINNING = """
code = "import os\\ndef spin():\\n    os.mkdir(f'out/{os.getpid()}')\\n    while True: pass"
functionz.add_function("spin", code=code, grants="write:out", policy={"timeout": 999})
run("spin")
"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_dead_zygote_is_replaced(box):
    folder = Path(box.run("import os\ndef f():\n    return os.getcwd()")).parent
    for _ in range(3):
        before = processes.zygote_pid()
        os.kill(before, signal.SIGKILL)
        assert box.run(ONE) == 1
    eventually(lambda: box.run(ONE) and processes.zygote_pid() != before)
    assert not folder.exists()


def test_dead_spares_do_not_use_up_a_call_s_attempts(box, monkeypatch):
    """A zygote that is being killed can look alive for longer than its spares do."""
    monkeypatch.setattr(processes, "_SPARES", 5)
    processes.keep_spares()
    for spare in processes._zygotes[()].spares:
        spare.kill()
    assert box.run(ONE) == 1
    for spare in processes._zygotes[()].spares:
        spare.close()
    processes._zygotes[()].spares.clear()


def test_a_zygote_that_dies_just_as_it_is_asked_is_replaced(box):
    box.run(ONE)
    zygote = processes._zygotes[()]

    def alive_until_now():
        del zygote.alive
        os.kill(zygote.pid, signal.SIGKILL)
        eventually(lambda: not zygote.alive())
        return True

    zygote.alive = alive_until_now
    processes.take_child(Level.KERNEL, spare=False).close()
    assert processes.zygote_pid() != zygote.pid
    assert box.run(ONE) == 1


def test_a_call_that_had_effects_is_not_repeated_when_its_zygote_dies(box):
    pids = []
    box.terms["started"] = Tool("started", lambda pid: (pids.append(pid), os.kill(processes.zygote_pid(), 9)))
    with pytest.raises(SandboxViolation, match="lost its sandbox"):
        box.run(SPIN)
    (pid,) = pids
    eventually(lambda: has_ended(pid))


def test_cancelling_kills_the_child(either):
    async def scenario():
        pids = asyncio.Queue()
        either.terms["started"] = Tool("started", pids.put)
        task = asyncio.create_task(
            either.context().call(either.add("f", SPIN, policy={"timeout": 999}), Args())
        )
        pid = await pids.get()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return pid

    pid = asyncio.run(scenario())
    eventually(lambda: has_ended(pid))


def test_processes_and_files_end_with_the_call(box):
    source = """
        import os, subprocess
        def f():
            os.makedirs("a/b")
            return os.getcwd(), subprocess.Popen(["sleep", "999"], start_new_session=True).pid
    """
    folder, pid = box.run(source, policy="permissive")
    eventually(lambda: has_ended(pid) and not Path(folder).exists())


def test_at_the_weaker_level_too_processes_and_files_end_with_the_call(fallback):
    source = """
        import os, subprocess, sys
        def f():
            os.makedirs("a/b")
            sleeper = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
            return os.getcwd(), sleeper.pid
    """
    folder, pid = fallback.run(source, policy="permissive")
    eventually(lambda: has_ended(pid) and not Path(folder).exists())


@pytest.mark.skipif(sys.platform != "win32", reason="needs job objects, which only Windows has")
def test_on_windows_a_killed_host_takes_its_child_along(python, tmp_path):
    script = f"import functionz\nrun = functionz.execute_function\n{SPINNING}"
    with subprocess.Popen([sys.executable, "-c", script]) as host:
        try:
            eventually(lambda: list(tmp_path.glob("out/*")))
            child = int(next(tmp_path.glob("out/*")).name)
            assert not has_ended(child)
        finally:
            host.kill()
    eventually(lambda: has_ended(child))


@needs_linux("paths of any depth")
def test_any_scratch_folder_can_be_removed(tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/file").touch()
    (tmp_path / "scratch").mkdir()
    os.chdir("scratch")
    Path("link").symlink_to(tmp_path / "kept")
    for _ in range(1100):
        Path("deeper").mkdir(0o300)
        os.chdir("deeper")
    os.chdir(tmp_path)
    scratch.remove(str(tmp_path / "scratch"))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "kept"]


def test_no_descriptor_leaks(box):
    box.run(ONE)
    before = len(list(Path("/proc/self/fd").iterdir()))
    for _ in range(50):
        box.run(ONE)
    assert len(list(Path("/proc/self/fd").iterdir())) <= before


HOST = """
import os, functionz
run = functionz.execute_function
functionz.add_function("parent", code="import os\\ndef parent():\\n    return os.getppid()")
first = run("parent")
if (fork := os.fork()) == 0:
    os._exit(run("parent") == first)
assert os.waitpid(fork, 0)[1] == 0 and run("parent") == first
print(first, flush=True)
"""


def test_a_forked_host_gets_its_own_zygote_and_a_killed_one_leaves_nothing(
    box, python, tmp_path, monkeypatch
):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    with subprocess.Popen([sys.executable, "-c", HOST + SPINNING], stdout=subprocess.PIPE) as host:
        try:
            zygote = int(host.stdout.readline())
            eventually(lambda: list(tmp_path.glob("out/*")))
        finally:
            host.kill()
    child = next(tmp_path.glob("out/*")).name
    eventually(lambda: has_ended(zygote) and has_ended(child) and not list(tmp_path.glob("tmp/*")))

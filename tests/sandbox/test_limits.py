"""Each limit stops its offender, from any thread."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from functionz.core.errors import SandboxViolation
from functionz.core.grants import SandboxPolicy
from functionz.core.term import Args
from functionz.runtime.sandboxed import ResourceLimiter
from tests.services import needs_linux, needs_posix

MEMORY, RLIMITS = needs_linux("a limit on memory"), needs_posix("rlimits")
OFFENDERS = [
    ("timeout", 0.3, "while True: pass"),
    ("timeout", 0.3, "import time; time.sleep(1000)"),
    ("timeout", 0.3, "return 10 ** 10 ** 8"),
    pytest.param("memory_mb", 64, "x = []\n    while True: x.append([1] * 10)", marks=MEMORY),
    pytest.param("memory_mb", 64, "return 'a' * 10**10", marks=MEMORY),
    pytest.param("open_files", 32, "files = [open(str(n), 'w') for n in range(100)]", marks=RLIMITS),
    pytest.param("file_mb", 1, "with open('big', 'wb') as file: file.write(bytes(2**21))", marks=RLIMITS),
]


@pytest.mark.parametrize("limit, value, body", OFFENDERS)
def test_a_limit_stops_its_offender_from_a_worker_thread(either, limit, value, body):
    with ThreadPoolExecutor(1) as worker, pytest.raises(SandboxViolation, match=limit) as caught:
        worker.submit(either.run, f"def f():\n    {body}", policy={limit: value}).result()
    assert caught.value.context["limit"] == limit


def test_limits_hold_on_each_threads_own_event_loop(box):
    spin = box.add("f", "def f():\n    while True: pass", policy={"timeout": 0.3})
    double = box.add("g", "def g(x):\n    return 2 * x")

    async def work(number):
        calls = (box.context().call(spin, Args()), box.context().call(double, Args((number,))))
        stopped, result = await asyncio.gather(*calls, return_exceptions=True)
        return stopped.context["limit"], result

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda number: asyncio.run(work(number)), range(4)))
    assert results == [("timeout", 2 * number) for number in range(4)]


def test_a_limit_cannot_be_raised_from_inside(box):
    source = "import resource\ndef f():\n    resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))"
    with pytest.raises(ValueError, match="not allowed"):
        box.run(source)


@needs_posix("signals")
@pytest.mark.parametrize("body, words", [("os.kill(os.getpid(), 15)", "SIGTERM"), ("os.abort()", "SIGABRT")])
def test_a_child_that_dies_is_reported_with_what_it_printed(either, body, words):
    with pytest.raises(SandboxViolation, match=words):
        either.run(f"import os\ndef f():\n    print('last words')\n    {body}")
    assert either.ctx.trace[0]["output"] == "last words\n"


@RLIMITS
def test_a_resource_limiter_limits_a_process_of_your_own():
    limiter = ResourceLimiter({"open_files": 40})
    assert subprocess.check_output(["sh", "-c", "ulimit -n"], preexec_fn=limiter.apply) == b"40\n"


@needs_linux("/proc, where processes are counted")
def test_processes_are_capped_whoever_the_user_is(either):
    source = """
        import subprocess
        def f(count, seconds):
            subprocess.run(f"sleep {seconds} & " * count + "wait", shell=True)
            return "done"
    """
    policy = SandboxPolicy.permissive(processes=6)
    assert either.run(source, 4, 0.15, policy=policy) == "done"
    with pytest.raises(SandboxViolation, match="more than its 6 processes") as caught:
        either.run(source, 5, 30, policy=policy)
    assert caught.value.context["limit"] == "processes"

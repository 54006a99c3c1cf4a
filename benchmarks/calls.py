"""What a logged, sandboxed call costs, beside BabyAGI, smolagents, a new interpreter and plain `exec`.

    python -m venv /tmp/babyagi && /tmp/babyagi/bin/pip install babyagi==0.1.4
    python -m venv /tmp/smolagents && /tmp/smolagents/bin/pip install smolagents
    python -m benchmarks.calls --babyagi /tmp/babyagi/bin/python --smolagents /tmp/smolagents/bin/python

A rival that is not given is left out. `--soak` needs Linux.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.measure import ms, report, side_by_side
from functionz import Functionz
from functionz.core.settings import Settings
from functionz.registry.drafts import code_draft
from functionz.sandbox import processes
from functionz.sandbox.isolation import isolation

FILLER = "def filler(x):\n    return x"
FUNCTIONS = {
    "add": "def add(a, b):\n    return a + b",
    "busy": "def busy(n):\n    total = 0\n    for i in range(n):\n        total += i % 7\n    return total",
    "link_1": "def link_1(x):\n    return x + 1",
    **{f"link_{n}": f"def link_{n}(x):\n    return link_{n - 1}(x) + 1" for n in range(2, 6)},
}
STEPS = 3_000_000

Call = Callable[..., Any]


@contextmanager
def library(size: int) -> Iterator[Call]:
    """A library of `size` functions, as its `execute_function`."""
    with tempfile.TemporaryDirectory() as home, Functionz(Path(home, "library.db")) as fz:
        for name, code in FUNCTIONS.items():
            fz.add_function(name, code=code)
        registry = fz.host.registry
        draft = code_draft(registry, "filler", FILLER)
        others = list(fillers(size).items())
        for start in range(0, len(others), 2000):
            registry.save(
                [
                    replace(draft, name=name, definition=replace(draft.definition, body=code))
                    for name, code in others[start : start + 2000]
                ]
            )
        assert fz.execute_function("link_5", 0) == 5 and len(fz.get_logs("link_1")) == 1
        yield fz.execute_function


def fillers(size: int) -> dict[str, str]:
    return {f"filler_{n}": FILLER.replace("filler", f"filler_{n}") for n in range(size - len(FUNCTIONS))}


class DeadEnd(BaseHTTPRequestHandler):
    """Where the rivals' requests go. It refuses them all."""

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        self.send_error(400)  # unlike the usual 501, this is not retried


@contextmanager
def rival(python: str, script: str, functions: dict[str, str]) -> Iterator[Call]:
    """Another product in a process and a folder of its own, with no keys and only loopback to talk to."""
    with ThreadingHTTPServer(("127.0.0.1", 0), DeadEnd) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        places = ("OPENAI_API_BASE", "OPENAI_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY")
        environment = dict.fromkeys(places, f"http://127.0.0.1:{server.server_port}")
        environment |= dict.fromkeys(
            ("LITELLM_LOCAL_MODEL_COST_MAP", "PIP_NO_INDEX", "HF_HUB_OFFLINE"), "True"
        )
        with subprocess.Popen(
            [Path(python).absolute(), "-I", Path(__file__).parent / "rivals" / script],
            cwd=folder,
            env={**environment, "HOME": folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as process:

            def ask(message: Any) -> Any:
                print(json.dumps(message), file=process.stdin, flush=True)
                return json.loads(process.stdout.readline() or sys.exit(f"{script} failed in {python}."))

            assert ask(functions) >= len(functions)
            assert ask(["add", 2, 3]) == 5
            yield lambda *call: ask(call)
        server.shutdown()


def against_rivals(call: Call, babyagi: str | None, smolagents: str | None) -> None:
    if babyagi:
        with rival(babyagi, "babyagi_calls.py", FUNCTIONS | fillers(1000)) as theirs:
            times = side_by_side(
                {
                    "ours": lambda: [call("add", 2, 3) for _ in range(100)],
                    "theirs": lambda: theirs("add", 2, 3),
                },
                rounds=7,
            )
        ours = times["ours"] / 100
        note = f"{ms(ours)} against {ms(times['theirs'])}"
        report(
            "Times faster than BabyAGI, at 1,000 functions", times["theirs"] / ours, at_least=150, note=note
        )
    if smolagents:
        with rival(smolagents, "smolagents_calls.py", FUNCTIONS) as theirs:
            compare("A trivial call / smolagents'", lambda: call("add", 2, 3), lambda: theirs("add", 2, 3))
            loops = (lambda: call("busy", 100_000)), (lambda: theirs("busy", 100_000))
            compare("A loop of 100,000 steps / smolagents'", *loops, rounds=3, repeat=1)


def compare(
    what: str, ours: Call, other: Call, *, at_most: float | None = None, rounds: int = 15, repeat: int = 30
) -> None:
    times = side_by_side({"ours": ours, "other": other}, rounds=rounds, repeat=repeat)
    note = f"{ms(times['ours'])} against {ms(times['other'])}"
    report(what, times["ours"] / times["other"], at_most=at_most, note=note)


def plain_exec() -> Any:
    names: dict[str, Any] = {}
    exec(FUNCTIONS["busy"], names)
    return names["busy"](STEPS)


def footprint() -> tuple[float, int, int]:
    """Resident megabytes and open descriptors of the host and its zygote, and the zygote's children."""
    time.sleep(0.5)  # the latest child is cleared away after its call returns
    zygote = processes.zygote_pid()
    both = [Path(f"/proc/{pid}") for pid in (os.getpid(), zygote)]
    pages = sum(int((process / "statm").read_text().split()[1]) for process in both)
    descriptors = sum(len(list((process / "fd").iterdir())) for process in both)
    children = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            children += f"PPid:\t{zygote}\n" in status.read_text()
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, descriptors, children


def soak(call: Call, calls: int) -> None:
    for number in range(5000):  # until the database's page cache is full
        call("add", number, 1)
    before = footprint()
    for number in range(calls):
        assert call("add", number, 1) == number + 1
    after = footprint()
    note = f"{before[0]:.1f} MB, then {after[0]:.1f} MB"
    report(f"Memory after {calls:,} calls / before", after[0] / before[0], at_most=1.05, note=note)
    report("Descriptors leaked", after[1] - before[1], at_most=0)
    report("Processes leaked", after[2] - before[2], at_most=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--babyagi", metavar="PYTHON")
    parser.add_argument("--smolagents", metavar="PYTHON")
    parser.add_argument("--largest", type=int, default=100_000, help="functions in the largest library")
    parser.add_argument("--soak", type=int, default=100_000, help="calls to watch for leaks; 0 skips it")
    arguments = parser.parse_args()
    print(isolation(Settings.load()).description)
    with library(1000) as call:
        against_rivals(call, arguments.babyagi, arguments.smolagents)
        start = [sys.executable, "-I", "-S", "-c", "pass"]
        add = partial(call, "add", 2, 3)
        compare("A call / starting python -I -S", add, partial(subprocess.run, start), at_most=0.35)
        busy = partial(call, "busy", STEPS)
        compare("CPU-bound code / plain exec", busy, plain_exec, at_most=1.1, rounds=101, repeat=1)
        compare(
            "A chain of 5 / one call", partial(call, "link_5", 0), partial(call, "link_1", 0), at_most=2.5
        )
        with library(100) as small, library(arguments.largest) as large:
            what = f"A call at {arguments.largest:,} functions / at 100"
            compare(what, partial(large, "add", 2, 3), partial(small, "add", 2, 3), at_most=1.5)
        if arguments.soak:
            soak(call, arguments.soak)


if __name__ == "__main__":
    main()

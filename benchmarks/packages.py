"""What a function's own packages cost: a first install, a repeat call, and a call that declares none.

    python -m benchmarks.packages --before /tmp/older-checkout

Installs from the configured index into a temporary cache. `--before` is a checkout to compare the last with.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.measure import ms, report, side_by_side
from functionz import Context, Functionz
from functionz.registry.supplying import environments

CASES = {
    "python-slugify": "slugify",
    "phonenumbers": "phonenumbers",
    "pypdf": "pypdf",
    "tabulate": "tabulate, pandas",
}
CALLER = """
import sys, functionz
with functionz.Functionz(settings={"FUNCTIONZ_HOME": sys.argv[1]}) as fz:
    fz.add_function("add", code="def add(a, b):\\n    return a + b")
    for _ in sys.stdin:
        print(sum(fz.execute_function("add", n, 1) for n in range(10)), flush=True)
"""


def repeat_call(fz: Functionz, package: str, modules: str) -> None:
    began = time.perf_counter()
    code = f"import {modules}\ndef use():\n    return 1"
    fz.add_function("use", code=code, grants=f"package:{package}")
    installing = time.perf_counter() - began
    registry = fz.host.registry
    folder = environments(Context(fz), registry).find(registry.get("use").definition.packages)
    plain = [sys.executable, "-I", "-c", f"import sys; sys.path.insert(0, {str(folder)!r}); import {modules}"]
    took = side_by_side(
        {"ours": partial(fz.execute_function, "use"), "plain": partial(subprocess.run, plain, check=True)}
    )
    note = f"{ms(took['ours'])} against {ms(took['plain'])}; adding it took {ms(installing)}"
    report(f"Repeat call / plain import of {modules}", took["ours"] / took["plain"], at_most=1.2, note=note)


@contextmanager
def ten_calls(checkout: Path) -> Iterator[Callable[[], object]]:
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            [sys.executable, "-c", CALLER, home], cwd=checkout, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as caller,
    ):

        def call() -> None:
            assert caller.stdin and caller.stdout
            caller.stdin.write(b"\n")
            caller.stdin.flush()
            assert caller.stdout.readline()

        yield call


def without_packages(before: Path) -> None:
    with ExitStack() as stack:
        checkouts = {"now": Path(__file__).parent.parent, "before": before}
        callers = {name: stack.enter_context(ten_calls(path)) for name, path in checkouts.items()}
        took = side_by_side(callers, rounds=30)
    note = f"{ms(took['now'] / 10)} against {ms(took['before'] / 10)}"
    report("Call with no packages / the same before", took["now"] / took["before"], at_most=1, note=note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before", type=Path)
    before = parser.parse_args().before
    with tempfile.TemporaryDirectory() as home:
        settings = {"FUNCTIONZ_HOME": home, "FUNCTIONZ_CACHE": home, "FUNCTIONZ_EMBEDDER": "none"}
        with Functionz(settings=settings) as fz:
            for package, modules in CASES.items():
                repeat_call(fz, package, modules)
    if before:
        without_packages(before)


if __name__ == "__main__":
    main()

"""Do ordinary packages run confined? Each of 30 does one real thing, under the default policy.

A chore starts with no grant but its package, and is given each grant that a refusal names. It passes if its
result is right and those grants were the narrowest. Packages that are not installed come from your index.

python -m benchmarks.libraries [PACKAGE ...]
"""

from __future__ import annotations

import argparse
import inspect
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import Distribution
from pathlib import Path

from benchmarks.chores import CHORES, FILES, Chore
from benchmarks.measure import report
from functionz import Functionz, FunctionzError, SandboxViolation


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def workplace() -> Iterator[tuple[str, str]]:
    """A folder of files, and the host and port that serve it."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield str(Path(folder).resolve()), f"127.0.0.1:{server.server_port}"
            server.shutdown()


def attempt(fz: Functionz, chore: Chore, folder: str, origin: str) -> tuple[object, list[str]]:
    """The result or the error, and the grants that refusals named on the way."""
    name, named = chore.function.__name__, list[str]()
    code = inspect.getsource(chore.function).partition("\n")[2]
    is_installed = any(Distribution.discover(name=chore.package))
    fz.add_function(name, code=code, grants=[] if is_installed else [f"package:{chore.package}"])
    while True:
        try:
            return fz.execute_function(name, folder, f"http://{origin}"), named
        except SandboxViolation as error:
            if (grant := error.context.get("grant")) in (None, *named):
                return error, named
            named.append(str(grant))
            fz.grant_function(name, grant)
        except FunctionzError as error:
            return error, named


def count(chores: list[Chore], home: str, level: str) -> int:
    passed, settings = 0, {"FUNCTIONZ_ISOLATION": level, "FUNCTIONZ_HOME": home}
    with Functionz(Path(home, f"{level}.db"), settings=settings) as fz, workplace() as (folder, origin):
        for chore in chores:
            result, named = attempt(fz, chore, folder, origin)
            narrowest = [grant.format(folder=folder, origin=origin) for grant in chore.narrowest]
            verdict = "ok" if named == narrowest else "ran, but was not held to the narrowest grants"
            verdict = verdict if result == chore.expected else f"FAILED: {result!r}"
            passed += verdict == "ok"
            grants = " ".join(named).replace(f"{folder}/", "")
            print(f"  {chore.package:<24} {verdict}  {grants}".rstrip(), flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "packages", nargs="*", help="Only these. pdfplumber and pypdf read what reportlab wrote."
    )
    wanted = parser.parse_args().packages
    chores = [chore for chore in CHORES if chore.package in wanted or not wanted]
    with tempfile.TemporaryDirectory() as home:
        report(
            "Packages that work under the default policy", count(chores, home, "auto"), at_least=len(chores)
        )
        report("Where the kernel does not confine", count(chores, home, "process"))


if __name__ == "__main__":
    main()

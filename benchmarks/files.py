"""A same-wording repeat on a CSV, beside plain pandas and DuckDB scripts. Linux only.

    python -m benchmarks.files ["10 MB"...]

Each is a whole process. Ours also cleans the table, checks it for changes, confines the code and logs.
"""

import compileall
import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from functools import partial
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import functionz
from benchmarks.measure import ms, report, side_by_side
from functionz.sandbox.inside.kernel import adopt_orphans

REQUEST = "Total revenue by city"
BODIES = {
    "read_frame": """sales = read_frame(path)
    return (sales["quantity"] * sales["price"]).groupby(sales["city"]).sum().to_dict()""",
    "query": """totals = query("select city, sum(quantity * price) from sales group by city", sales=path)
    return dict(totals.values.tolist())""",
}
REPLY = '''```python
def revenue_by_city(path: str) -> dict:
    """Total revenue by city."""
    {}

revenue_by_city("sales.csv")
```'''
SCRIPTS = {
    "pandas": """
import json, sys, pandas
sales = pandas.read_csv(sys.argv[1])
print(json.dumps((sales["quantity"] * sales["price"]).groupby(sales["city"]).sum().to_dict()))
""",
    "DuckDB": """
import json, sys, duckdb
duckdb.sql("set enable_progress_bar = false")
totals = duckdb.sql(f"select city, sum(quantity * price) from '{sys.argv[1]}' group by city")
print(json.dumps(dict(totals.fetchall())))
""",
}
UNCHECKED = """
from functionz.__main__ import main
from functionz.registry.execution import RecordTerm, run_program
RecordTerm._run_program = lambda self, *call: run_program(*call)
main()
"""
SIZES = {"10 kB": 10**4, "10 MB": 10**7, "100 MB": 10**8, "1 GB": 10**9}
_ROW_BYTES = 42


def write_sales(path: Path, size: int) -> dict[str, float]:
    """A file of about this size, and its revenue by city. Past 100 MB its rows repeat."""
    chance, copies = np.random.default_rng(0), math.ceil(size / SIZES["100 MB"])
    count = size // copies // _ROW_BYTES
    sales = pd.DataFrame(
        {
            "order": np.arange(count),
            "day": chance.choice(pd.date_range("2024-01-01", periods=366).strftime("%Y-%m-%d"), count),
            "city": chance.choice(["Oslo", "Rome", "Lisbon", "Kraków", "Dublin"], count),
            "product": chance.choice(["rye loaf", "baguette", "croissant", "scone"], count),
            "quantity": chance.integers(1, 20, count),
            "price": chance.integers(100, 2000, count) / 100,
        }
    )
    header, rows = sales.to_csv(index=False).encode().split(b"\n", 1)
    with path.open("wb") as file:
        file.writelines([header, b"\n", *[rows] * copies])
    return (copies * sales["quantity"] * sales["price"]).groupby(sales["city"]).sum().to_dict()


def build(home: Path, body: str, sample: Path) -> list[str]:
    """Store the function in a library of its own, and give the command that repeats the request."""
    model = functionz.ScriptedModel(REPLY.format(body))
    with functionz.Functionz(model=model, settings={"FUNCTIONZ_HOME": str(home)}) as library:
        library.ask(REQUEST, files=[sample], effort="quick")
    return ["-m", "functionz", "ask", REQUEST, "--home", str(home), "--max-calls", "0", "-q", "--file"]


def run(arguments: list[str], expected: dict[str, float]) -> None:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    assert answer.keys() == expected.keys(), answer
    assert all(math.isclose(answer[city], total) for city, total in expected.items()), answer


def processor_seconds(work: Callable[[], None]) -> float:
    """Of all the processes that it starts, those that outlive their parent too."""

    def spent() -> float:
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        return os.times().children_user + os.times().children_system

    readings = [spent()]
    for _ in range(3):
        work()
        readings.append(spent())
    return statistics.median(after - before for before, after in pairwise(readings))


def peak_bytes(work: Callable[[], None]) -> int:
    """Resident in all the processes below this one. Pages that they share count once for each."""

    def below(process: str) -> int:
        total = 0
        with contextlib.suppress(OSError):
            for listing in Path(f"/proc/{process}/task").glob("*/children"):
                for child in listing.read_text().split():
                    pages = int(Path(f"/proc/{child}/statm").read_text().split()[1])
                    total += pages * os.sysconf("SC_PAGE_SIZE") + below(child)
        return total

    peak = 0
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(work)
        while wait([job], 0.02).not_done:
            peak = max(peak, below("self"))
    job.result()
    return peak


def report_check(command: list[str], how: str, sales: Path, expected: dict[str, float]) -> None:
    """Beside the same repeat with no check for changes in the data."""
    commands = {"checked": command, "bare": ["-c", UNCHECKED, *command[2:]]}
    work = {name: partial(run, [*own, str(sales)], expected) for name, own in commands.items()}
    clock, spent = (
        side_by_side(work, rounds=3),
        {name: processor_seconds(call) for name, call in work.items()},
    )
    note = f"{ms(clock['checked'])}; processor {spent['checked'] / spent['bare']:.2f} of {ms(spent['bare'])}"
    report(
        f"A repeat with {how} on 100 MB / one with no check",
        clock["checked"] / clock["bare"],
        at_most=1.33,
        note=note,
    )


def report_repeats(commands: dict[str, list[str]], sales: Path, label: str) -> None:
    expected = write_sales(sales, SIZES[label])
    work = {how: partial(run, [*command, str(sales)], expected) for how, command in commands.items()}
    work |= {name: partial(run, ["-c", script, str(sales)], expected) for name, script in SCRIPTS.items()}
    clock = side_by_side(work, rounds=3 if label == "1 GB" else 7)
    for how, script in [*((how, "pandas") for how in BODIES), ("query", "DuckDB")]:
        note = f"{ms(clock[how])} against {ms(clock[script])}"
        report(f"A repeat with {how} on {label} / a {script} script", clock[how] / clock[script], note=note)
    for how in BODIES if label == "100 MB" else ():
        report_check(commands[how], how, sales, expected)
    if label == "1 GB":
        report("A repeat with query on 1 GB: peak GB of all processes", peak_bytes(work["query"]) / 10**9)


def main(*labels: str) -> None:
    package = Path(functionz.__file__).parent
    for folder in (package, *(package / name for name in ("storage", "packs"))):
        compileall.compile_dir(folder, quiet=1)
    adopt_orphans()
    with tempfile.TemporaryDirectory() as name:
        write_sales(sales := Path(name, "sales.csv"), SIZES["10 kB"])
        with ProcessPoolExecutor(1, get_context("fork")) as pool:  # its sandboxes end with it
            commands = {
                how: pool.submit(build, Path(name, how), body, sales).result() for how, body in BODIES.items()
            }
        for label in labels or SIZES:
            report_repeats(commands, sales, label)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The table readers beside plain pandas and DuckDB, once those are loaded: `python -m benchmarks.tables`.

Peak memory is that of a new process, on Linux. The files take 2 GB of the temporary folder.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.measure import ms, report, side_by_side
from functionz.tables import query, read_frame, read_table

SIZES = {"10 kB": 10**4, "10 MB": 10**7, "100 MB": 10**8}
SQL = "select region, sum(units * price) from t group by region"
_ROW_BYTES = 52
_PEAK = f"""
import re, sys
from functionz.tables import query
query({SQL!r}, t=sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def write_sales(path: Path, size: int) -> None:
    columns = """i as id, date '2024-01-01' + (hash(i) % 365)::int as day,
        ['North', 'South', 'East', 'West'][1 + (hash(i + 1) % 4)::int] as region,
        'product ' || hash(i + 2) % 500 as product, 1 + hash(i + 3) % 20 as units,
        hash(i + 4) % 100000 / 100 as price, 'c' || hash(i + 5) % 200000 as customer"""
    duckdb.connect().sql(f"select {columns} from range({size // _ROW_BYTES}) t(i)").write_csv(str(path))


def compare(label: str, path: Path) -> None:
    contenders = {
        "pandas": lambda: pd.read_csv(path),
        "DuckDB": lambda: duckdb.connect().sql(f"with t as (from '{path}') {SQL}").df(),
        "read_frame": lambda: read_frame(path),
        "query": lambda: query(SQL, t=path),
    }
    if label != "100 MB":
        contenders["read_table"] = lambda: read_table(path)
    seconds = side_by_side(contenders, rounds=3)
    for ours in ("read_table", "read_frame", "query"):
        for plain in ["pandas", "DuckDB"][: 1 + (ours == "query")] if ours in seconds else ():
            target = 1 if (label, plain) == ("100 MB", "pandas") else None
            note = f"{ms(seconds[ours])} / {ms(seconds[plain])}"
            report(f"{label}: {ours} / {plain}", seconds[ours] / seconds[plain], at_most=target, note=note)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv")
        for label, size in SIZES.items():
            write_sales(path, size)
            compare(label, path)
        write_sales(path, 2 * 10**9)
        for label, end in (("2 GB", ""), ("2 GB that ends in a total", "Total,,,,1,,\n")):
            with path.open("a") as file:
                file.write(end)
            peak = int(subprocess.check_output([sys.executable, "-c", _PEAK, f"{path}::totals=drop"]))
            report(f"{label}: peak GB of a group-by with query", peak * 1024 / 10**9, at_most=1.5)


if __name__ == "__main__":
    main()

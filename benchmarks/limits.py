"""Files just past each limit, given to a function under the default policy: `python -m benchmarks.limits`.

The policy caps time and memory. Each has to be refused for its limit, and not for those.
"""

import gzip
import json
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import functionz
from benchmarks.measure import report
from functionz import limits
from functionz.core.errors import explain
from functionz.core.term import Args
from tests.files.samples import ods, zipped

ROWS = b"a,b\n" * 2**18
COUNT = 'def f(path: str): return int(query("select count(a) n from t", t=path).n[0])'
WRITE = """
def f(files: int, size: int):
    for n in range(files):
        with open(output_path(f"{n}.txt"), "wb") as file:
            file.truncate(size)
"""


def large_zip(path: Path) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.csv", "w") as file,
    ):
        file.writelines([ROWS] * (limits.UNPACKED_BYTES // len(ROWS) + 1))


def large_gzip(path: Path) -> None:
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.writelines([ROWS] * (limits.UNPACKED_BYTES // len(ROWS) + 1))


def nested(path: Path) -> None:
    zipped(path, {"a.csv": "a\n1\n"})
    for _ in range(limits.ARCHIVE_DEPTH):
        zipped(path, {"inner.zip": path.read_bytes()})


def far_cell(path: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path) as book:
        (sheet := book.add_worksheet()).write("A1", "a")
        sheet.write("XFD1048576", 1)


def repeated_rows(path: Path) -> None:
    cell = (
        '<table:table-cell table:number-columns-repeated="1000" office:value-type="float" office:value="1"/>'
    )
    ods(path, f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>')


def huge(path: Path) -> None:
    with path.open("wb") as file:
        file.write(ROWS)
        file.truncate(limits.TABLE_FILE_BYTES + 1)


def odd_cells(path: Path) -> None:
    path.write_text("a;b\n" + "".join(f"{n},50 €;x\n" for n in range(limits.ODD_CELLS + 1)), "utf-8")


FILES: dict[str, Callable[[Path], object]] = {
    "unpacks to too much.zip": large_zip,
    "unpacks to too much.csv.gz": large_gzip,
    "nested too deep.zip": nested,
    "too many files.zip": lambda path: zipped(
        path, {f"{n}.csv": "a\n1\n" for n in range(limits.INPUT_FILES + 1)}
    ),
    "one far cell.xlsx": far_cell,
    "repeated rows.ods": repeated_rows,
    "every row its own key.json": lambda path: path.write_text(json.dumps([{n: 1} for n in range(8000)])),
    "too many bytes.csv": huge,
    "too many cells to clean.csv": odd_cells,
}


def refusal(what: str, code: str, *arguments: object, grants: str | None = None) -> None:
    (library := functionz.default_library()).add_function("f", code=code)
    began = time.perf_counter()
    try:
        functionz.Ref("f")(Args(arguments), functionz.Context(library, grants=grants))
    except functionz.FunctionzError as error:
        assert "the limit is" in explain(error), explain(error)
        report(f"Seconds to refuse: {what}", time.perf_counter() - began, at_most=10)
    else:
        raise AssertionError(f"Not refused: {what}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        functionz.set_default_library(functionz.Functionz(settings={"FUNCTIONZ_HOME": f"{folder}/home"}))
        refusal("too many output files", WRITE, limits.OUTPUT_FILES + 1, 1)
        refusal("too much output", WRITE, limits.OUTPUT_FILE_BYTES // 10**8 + 1, 10**8)
        for name, make in FILES.items():
            make(path := Path(folder, name))
            refusal(name, COUNT, str(path), grants=f"read:{path}")
            path.unlink()


if __name__ == "__main__":
    main()

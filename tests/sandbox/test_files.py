"""Code that works on files: the packages that it uses, its allowances, and what its readers say."""

import os
from pathlib import Path

import pytest

from functionz.core.context import Context
from functionz.core.errors import FunctionError, InputError, SandboxViolation
from functionz.core.term import Args
from functionz.files.formats import lent_grants
from functionz.sandbox.allowances import Allowance
from functionz.sandbox.program import READERS
from tests.services import needs_linux

EVERYTHING = """
import docx, duckdb, openpyxl, pdfplumber, python_calamine
import matplotlib.pyplot as plt
import pandas as pd
from scipy import stats
from sklearn.cluster import KMeans

def f():
    sales = pd.DataFrame({"city": ["Oslo", "Rome", "Oslo"], "sold": [1, 20, 3]})
    sales.to_excel("sales.xlsx", engine="xlsxwriter", index=False)
    sales.plot.bar(x="city", title="Sold")
    plt.savefig("chart.png")
    plt.savefig("chart.pdf")
    report = docx.Document()
    report.add_paragraph("Sold")
    report.save("report.docx")
    return {
        "total": duckdb.sql("select city, sum(sold)::int as sold from sales group by 1 order by 1").df(),
        "cells": [openpyxl.load_workbook("sales.xlsx").active["B3"].value],
        "again": pd.read_excel("sales.xlsx", engine="calamine")["sold"],
        "texts": ["Sold" in pdfplumber.open("chart.pdf").pages[0].extract_text(),
                  docx.Document("report.docx").paragraphs[0].text],
        "centres": sorted(KMeans(2, n_init=1, random_state=0).fit(sales[["sold"]]).cluster_centers_[:, 0]),
        "median": stats.norm.cdf(0),
    }
"""
LIMITS = """
import resource
def f():
    return [resource.getrlimit(kind)[0] // 2**20 for kind in (resource.RLIMIT_DATA, resource.RLIMIT_FSIZE)]
"""


def events(box, kind):
    return [dict(event.data) for event in box.ctx.trace if event.kind == kind]


@pytest.mark.slow
def test_the_usual_packages_work_together_under_the_default_policy(either):
    assert either.run(EVERYTHING) == {
        "total": [{"city": "Oslo", "sold": 4}, {"city": "Rome", "sold": 20}],
        "cells": [20],
        "again": [1, 20, 3],
        "texts": [True, "Sold"],
        "centres": [pytest.approx(2), pytest.approx(20)],
        "median": 0.5,
    }
    assert either.ctx.trace[0].get("output") is None


def test_duckdb_out_of_memory_is_the_memory_limit(box):
    source = (
        "import duckdb\ndef f():\n    duckdb.sql('select list(i) from range(1000000000) t(i)').fetchall()"
    )
    with pytest.raises(SandboxViolation) as caught:
        box.run(source, policy={"memory_mb": 200})
    assert caught.value.context["limit"] == "memory_mb"


@pytest.mark.parametrize(
    ("sql", "grant"),
    [
        ("from '{here}/a.csv'", "read:{here}/a.csv"),
        ("from 'a.csv'", "read:{here}/a.csv"),
        ("from '{here}/*.csv'", "read:{here}"),
        ("copy (select 1) to '{here}/b.csv'", "write:{here}"),
    ],
)
def test_a_refusal_in_native_code_names_a_grant_that_works(box, sql, grant):
    Path("a.csv").write_text("n\n1\n")
    source, sql = "import duckdb\ndef f(sql):\n    duckdb.execute(sql)", sql.format(here=Path.cwd())
    with pytest.raises(SandboxViolation) as caught:
        box.run(source, sql)
    assert caught.value.context["grant"] == grant.format(here=Path.cwd())
    box.run(source, sql, grants=caught.value.context["grant"])


@needs_linux("/proc")
def test_of_proc_a_child_reads_only_its_own_map_and_control_group(either):
    source = """
        def f(paths):
            for path in paths:
                try:
                    yield bool(open(path).read())
                except PermissionError:
                    yield False
    """
    paths = ["/proc/self/maps", "/proc/self/cgroup", "/proc/self/environ", f"/proc/{os.getpid()}/maps"]
    assert either.run(source, paths) == [True, True, False, False]


def test_limits_grow_with_the_files_that_a_run_was_lent(box, tmp_path):
    (tmp_path / "big.csv").write_bytes(b"a,b\n" * 2**20)
    lent = {"grants": f"read:{tmp_path / 'big.csv'}", "log": False}
    assert box.run(LIMITS) == [512, 256]
    assert box.terms["f"](Args(), Context(box, **lent)) == [512 + 256 + 4 * 40, 256 + 4 * 4]

    nap = box.add("nap", "import time\ndef nap():\n    time.sleep(0.3)", policy={"timeout": 0.1})
    assert nap(Args(), Context(box, **lent)) is None
    with pytest.raises(SandboxViolation, match=r"its 0\.2 s"):
        nap(Args(), Context(box, environment=[Allowance(0.2)], **lent))


@pytest.mark.parametrize(
    ("pattern", "matches"), [("*.csv", ["a.csv"]), ("**/*.csv", ["a.csv", "old/b.csv"]), ("*.tsv", [])]
)
def test_a_glob_lends_its_matches_and_no_other_file(either, pattern, matches):
    names = [".env", "a.csv", "notes.txt", "old/b.csv", "old/notes.txt"]
    Path("old").mkdir()
    for name in names:
        Path(name).write_text("n\n1\n")
    source = """
        import contextlib, glob, pathlib
        def f(pattern, names):
            yield sorted(pathlib.Path(name).as_posix() for name in glob.glob(pattern, recursive=True))
            for name in names:
                with contextlib.suppress(PermissionError), open(name):
                    yield name
    """
    lent = lent_grants([pattern])
    assert either.run(source, pattern, names, grants=lent) == [matches, *matches]
    with pytest.raises(SandboxViolation) as caught:
        either.run("import os\ndef f():\n    os.listdir('..')", grants=lent)
    assert caught.value.context["grant"] == f"read:{Path.cwd().parent}"


def test_limits_follow_a_globs_matches_however_many(box):
    for number in range(1100):
        Path(f"{number}.csv").write_bytes(b"a\n" * 512)
    Path("film.mp4").write_bytes(bytes(2**23))
    lending = Context(box, grants=lent_grants(["*.csv"]), log=False)
    assert box.add("f", LIMITS)(Args(), lending) == [512 + 256 + 42, 256 + 4]


def test_the_command_line_lends_no_more_of_a_glob(fz, cli):
    Path("a.csv").write_text("n\n1\n")
    Path("keys.txt").write_text("private")
    fz.add_function("rows", code="def rows(path: str):\n    return read_text(path)")
    fz.add_function("pry", code="def pry(path: str):\n    return open('keys.txt').read()")
    assert "n\n1" in cli("run", "rows", "--file", "*.csv").out
    assert "may not read" in cli("run", "pry", "--file", "*.csv").err


def test_what_readers_say_reaches_the_run_once_and_within_bounds(box):
    source = """
        from functionz.files import remarks
        def f(wanted):
            audience = remarks.current.get()
            for number in range(200):
                audience.hear("note", f"Note {number // 2}" + "!" * 10_000)
                audience.progress("Reading", number // 100, 1)
            audience.hear("warning", "Look out.")
            audience.hear("gossip", "No such level.")
            return [audience.spelling(name) for name in ["Unit Price".upper(), "CI" + "TY", "A" + "ge"]]
    """
    assert box.run(source, ["city"]) == ["Unit Price", "city", None]
    *notes, last = events(box, "remark")
    assert len({note["message"] for note in notes}) == len(notes) == 50
    assert max(len(note["message"]) for note in notes) <= 2000
    assert last == {"level": "warning", "message": "Look out."}


def test_a_doubt_is_heard_only_where_the_code_may_use_the_column(box, tmp_path):
    (path := tmp_path / "prices.csv").write_text("day,Unit Price\n01/02/2024,1\n03/04/2024,2\n")

    def run(expression, *arguments):
        source = f"def f(path, column=None):\n    return {expression}"
        result = box.run(source, str(path), *arguments, readers=READERS, grants=f"read:{path}")
        return result, [remark["level"] for remark in events(box, "remark")]

    assert run("read_frame(path).unit_price.sum()") == (3, [])
    assert run("read_frame(path)[column].sum()", "UNIT PRICE") == (3, [])
    assert run("[row['unit price'] for row in read_table(path)]") == ([1, 2], [])
    assert run("query('select sum(unit_price) as n from t', t=path)") == ([{"n": 3}], [])
    assert run("read_frame(path).shape") == ((2, 2), ["warning"])
    assert run("read_cells(path)[0]")[0] == ["day", "Unit Price"]
    with pytest.raises(InputError) as caught:
        run("read_frame(path)['day']")
    assert (caught.value.context["column"], caught.value.context["of_input"]) == ("day", True)
    with pytest.raises(FunctionError) as caught:
        run("query('select nothing from t', t=path)")
    assert "of_input" not in caught.value.context


def test_a_readers_refusal_is_told_from_a_fault_in_the_code(either, tmp_path):
    (path := tmp_path / "prices.csv").write_text("day,price\n01/02/2024,1\n03/04/2024,2\n")
    source = "def f(path):\n    print('reading')\n    return [row['day'] for row in read_table(path)]"
    with pytest.raises(InputError) as caught:
        either.run(source, str(path), readers=READERS, grants=f"read:{path}")
    error = caught.value
    assert isinstance(error, FunctionError)
    assert "raised" not in error.message
    assert "::dayfirst" in error.hint
    assert (error.context["of_input"], error.context["printed"]) == (True, "reading\n")

    with pytest.raises(FunctionError) as caught:
        either.run("from functionz.core.errors import InputError\ndef f():\n    raise InputError('Mine.')")
    assert "of_input" not in caught.value.context


def test_what_was_printed_is_in_the_error_of_a_limit_too(box):
    with pytest.raises(SandboxViolation) as caught:
        box.run("def f():\n    print('so far')\n    while True: pass", policy={"timeout": 0.3})
    assert caught.value.context["printed"] == "so far\n"


def test_the_names_of_readers_stay_free_for_the_user(fz):
    fz.add_function("by_secret", code="def by_secret():\n    return len(query) + len(output_path)")
    fz.add_key("query", "seventeen letters")
    fz.add_key("output_path", "nine more")
    fz.add_function("by_parameter", code="def by_parameter(query):\n    return query.upper()")
    assert (fz.execute_function("by_secret"), fz.execute_function("by_parameter", "a")) == (26, "A")
    fz.add_function("query", code="def query(text):\n    return text * 2")
    fz.add_function("by_function", code="def by_function():\n    return list(map(query, 'ab'))")
    assert fz.execute_function("by_function") == ["aa", "bb"]


def test_children_that_start_with_pandas_are_fresh_and_confined_in_every_thread(box, tmp_path):
    (tmp_path / "private.csv").write_text("a\n1\n")
    source = """
        import duckdb, numpy, pandas, tempfile
        def f(path):
            seen, pandas.seen = hasattr(pandas, "seen"), True
            try:
                duckdb.sql(f"select * from read_csv('{path}')").fetchall()
            except duckdb.IOException as error:
                return seen, numpy.random.random(), tempfile.gettempdir(), str(error)
    """
    seen, numbers, folders, errors = zip(
        *(box.run(source, str(tmp_path / "private.csv")) for _ in "abc"), strict=True
    )
    assert seen == (False,) * 3 and len(set(numbers)) == len(set(folders)) == 3
    assert "Permission denied" in errors[0]

import datetime as dt
import gzip
import json
import os
import tempfile
from pathlib import Path

import duckdb
import openpyxl
import pytest

from functionz import Context
from functionz.core.errors import InputError
from functionz.files.formats import members
from functionz.files.thinning import thinned
from functionz.tables import read_cells
from tests.files.samples import database, docx, ods, xlsx, zipped

ROWS = [[f"item {number}", number] for number in range(1, 41)]
CSV = "item,n\n" + "".join(f"{item},{number}\n" for item, number in ROWS)


def thin(location, seed=0):
    return thinned(location, seed, tempfile.mkdtemp(dir="."))


def is_part(some, whole):
    """Fewer than all, more than none, and in their order."""
    return 0 < len(some) < len(whole) and some == [item for item in whole if item in some]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_keeps_its_spelling_titles_and_footer_and_loses_its_totals(encoding):
    top, footer = "sep=;\r\nVerkäufe\r\n\r\nGröße;Menge;Preis\r\n", "\r\nQuelle: Bäckerei Müller\r\n"
    rows = [f'"Größe\n{number}";1;2,50\r\n' for number in range(20)]
    Path("a.csv").write_bytes(f"{top}{''.join(rows)}Summe;20;50,00\r\n{footer}".encode(encoding))
    location = thin("a.csv::decimal=comma")
    assert location.endswith(f"{os.sep}a.csv::decimal=comma")
    content = Path(location.partition("::")[0]).read_bytes()
    kept = [row for row in rows if row in content.decode(encoding)]
    assert is_part(kept, rows) and content == f"{top}{''.join(kept)}{footer}".encode(encoding)


def test_the_seed_decides_the_part_and_a_large_file_gives_a_few_hundred_rows():
    Path("a.csv").write_text("item,n\n" + "".join(f"{'tea' * 300},{number}\n" for number in range(6000)))
    first, again, other = (read_cells(thin("a.csv", seed)) for seed in (1, 1, 2))
    assert first == again != other and first[0] == ["item", "n"] and len(first) in (300, 301)


def test_a_workbook_keeps_its_sheets_titles_merges_and_types():
    rows = [[item, number, dt.datetime(2024, 1, 31), "007"] for item, number in ROWS]
    top = [["Sales", None, None, None], [None] * 4, ["item", "n", "day", "code"]]
    book = openpyxl.load_workbook(xlsx("a.xlsx", Notes=[], Sales=[*top, *rows, ["Total", 820]]))
    book["Sales"].merge_cells("A1:D1")
    book["Sales"]["A1"].number_format = "@"
    book.active = 1
    book.save("a.xlsx")
    part = openpyxl.load_workbook(thin("a.xlsx"))
    found = list(map(list, part.active.values))
    assert part.sheetnames == ["Notes", "Sales"] and found[:3] == top and is_part(found[3:], rows)
    assert (str(part.active.merged_cells), part.active["A1"].number_format) == ("A1:D1", "@")


def test_lines_and_json_lose_items_and_columns_stay_in_step():
    lines = [f"[08:{number:02}] ready, waiting\n" for number in range(30)]
    Path("a.log").write_text("".join(lines))
    assert is_part(Path(thin("a.log")).read_text().splitlines(True), lines)
    Path("a.json").write_text(
        json.dumps({"shop": "A", "sales": {"a": list(range(30)), "b": list(range(30))}})
    )
    part = json.loads(Path(thin("a.json")).read_text())
    assert part["shop"] == "A" and part["sales"]["a"] == part["sales"]["b"]
    assert is_part(part["sales"]["a"], list(range(30)))


def test_a_folder_or_a_glob_keeps_a_few_files_and_a_part_of_many():
    Path("in").mkdir()
    for name in "ab":
        Path(f"in/{name}.csv.gz").write_bytes(gzip.compress(CSV.encode()))
    docx("in/c.docx", "Hello")
    assert [member.name for member in members(thin("in"))] == ["a.csv", "b.csv", "c.docx"]
    assert Path(part := thin("in/*.gz")).parts[-2:] == ("in", "*.gz") and is_part(
        read_cells(part, "b.csv")[1:], ROWS
    )
    names = [f"{number}.png" for number in range(10, 40)]
    zipped("a.zip", dict.fromkeys(names, b"\x00"))
    assert is_part([member.name for member in members(thin("a.zip"))], names)


def test_what_cannot_be_written_gives_none_and_the_original_is_never_replaced():
    Path("a.xml").write_text("<a>\n<b>1,2</b>\n<b>3,4</b>\n</a>\n")
    assert [thin(path) for path in (docx("a.docx", "Hello"), ods("a.ods", ""), "a.xml")] == [None] * 3
    Path("a.csv").write_text(CSV)
    with pytest.raises(InputError, match="exists already"):
        thinned("a.csv", 0, ".")


def test_each_format_is_thinned_in_the_sandbox(fz):
    values = ", ".join(f"('{item}', {number})" for item, number in ROWS)
    duckdb.sql(f"copy (from (values {values}) t(item, n)) to 'a.parquet'")
    database(
        "a.db", f'create table "a b" (item, n); insert into "a b" values {values}; create view v as select 1'
    )
    paths = [
        "a.parquet",
        "a.db",
        xlsx("a.xlsx", One=[["item", "n"], *ROWS]),
        zipped("a.zip", {"x/a.csv": CSV}),
    ]
    code = "def thin(paths):\n    return [thinned(path, 0, 'out') for path in paths]"
    fz.add_function("thin", code=f"from functionz.files.thinning import thinned\n{code}")
    parts = fz.host.resolve("thin")(paths, Context(fz, grants={"read": paths, "write": "out"}))
    assert parts == [str(Path("out", path)) for path in paths]
    for header, *rows in map(read_cells, parts):
        assert header == ["item", "n"] and is_part(rows, ROWS)

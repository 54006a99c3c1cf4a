"""A damaged file is read, or refused with an `InputError`, by every reader."""

import gzip
import io
import random
import zipfile
from pathlib import Path

import pytest

from functionz.core.errors import InputError
from functionz.files import reading
from functionz.files.options import split_options
from functionz.files.profiles import profile
from functionz.files.views import look
from functionz.tables import read_cells, read_frame, read_table, read_text
from tests.files.samples import database, docx, hearing, pdf, printed, xlsx, zipped
from tests.fuzzing import EFFORT, damaged, only

ROWS = [["item", "day", "price"], ["tea", "31/01/2024", "4.50"], ["jam", "01/02/2024", "1,200.00"]]
TEXTS = {
    "a.csv": [
        'Sales, March\n\nid,day,price,note\n1,2024-03-01,"1,200.50","a ""b"""\n2,2024-03-02 10:00,3e2,\n'
        "3,2024-03-04,(4),é\nTotal,,1496.5,\n",
        "sep=;\nTag;Betrag;kg\n01.03.2024;1.234,50 €;5 kg\n02.03.2024;7,5 DR;12%\nSumme;1227;\nSeite 1\n",
    ],
    "a.json": [
        '{"data": [{"a": 1, "b": {"c": [2]}}, {"a": null, "d": "2024-01-31T10:00Z"},]} // end',
        "[[1]]",
    ],
}


def parquet(path):
    import duckdb

    duckdb.sql("select 1 id, 'tea' item, date '2024-01-31' as day, [1.5] prices").to_parquet(str(path))
    return path.read_bytes()


PACKED = {
    "a.xlsx": lambda path: xlsx(path, One=[*ROWS, ["Total", None, 1204.5]]).read_bytes(),
    "a.docx": lambda path: docx(path, "Prices", ROWS).read_bytes(),
    "a.zip": lambda path: zipped(path, {"x/a.csv": TEXTS["a.csv"][0], "b.csv": "id\n4\n"}).read_bytes(),
}
BINARY = {
    **PACKED,
    "a.pdf": lambda _: pdf(printed(ROWS, range(3))),
    "a.db": lambda path: database(path, "create table t (a, b); insert into t values (1, 'x')").read_bytes(),
    "a.parquet": parquet,
    "a.csv.gz": lambda _: gzip.compress(TEXTS["a.csv"][0].encode()),
}


@pytest.fixture
def dice():
    return random.Random(EFFORT)


def read_every_way(number, name, content):
    (path := Path(f"{number}{name}")).write_bytes(content)
    for reader in (read_table, read_frame, read_cells, read_text, profile, look):
        with only(InputError, (reader.__name__, content)), hearing():
            assert reader(path) is not None


@pytest.mark.parametrize("small_bytes", [reading.SMALL_BYTES, 0], ids=["in Python", "in DuckDB"])
@pytest.mark.parametrize("name", TEXTS)
def test_text(dice, monkeypatch, name, small_bytes):
    monkeypatch.setattr(reading, "SMALL_BYTES", small_bytes)
    for number in range((40 if small_bytes else 5) * EFFORT):
        read_every_way(number, name, damaged(dice, TEXTS[name]).encode(errors="replace"))


@pytest.mark.parametrize("name", BINARY)
def test_bytes(dice, name):
    whole = BINARY[name](Path(name))
    places = [at for at, byte in enumerate(whole) if byte]  # a database is mostly empty
    for number in range(4 * EFFORT):
        content = bytearray(whole)
        for at in dice.sample(places, dice.randint(1, 3)):
            content[at] = dice.randrange(256)
        read_every_way(number, name, bytes(content[: dice.choice([None, None, dice.choice(places)])]))


@pytest.mark.parametrize(("name", "part"), [("a.xlsx", "sheet1.xml"), ("a.docx", "word/document.xml")])
def test_the_xml_inside(dice, name, part):
    with zipfile.ZipFile(io.BytesIO(PACKED[name](Path(name)))) as archive:
        parts = {inner: archive.read(inner) for inner in archive.namelist()}
    [inner] = [inner for inner in parts if inner.endswith(part)]
    for number in range(4 * EFFORT):
        xml = damaged(dice, [parts[inner].decode()]).encode(errors="replace")
        read_every_way(number, name, zipped(Path(name), parts | {inner: xml}).read_bytes())


def test_options_and_ranges(dice):
    Path("a.csv").write_text(TEXTS["a.csv"][0], "utf-8")
    options = [
        "::header=3::delimiter=comma::missing=TBD::text=id",
        "::encoding=cp1250::dayfirst=true::sheet=0",
    ]
    for _ in range(150 * EFFORT):
        with only(InputError, path := f"a.csv{damaged(dice, options)}"), hearing():
            assert split_options(path) and read_table(path) is not None
        with only(InputError, cells := damaged(dice, ["A1:C20", "2:5", "B:D"])):
            assert look("a.csv", None, cells)

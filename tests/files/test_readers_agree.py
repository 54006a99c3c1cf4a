"""read_table, read_frame and query give one table, whether Python reads a file or DuckDB does."""

import datetime as dt

import pandas as pd
import pytest

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.files import large, query, read_frame, read_table, reading
from functionz.files.profiles import profile
from functionz.files.table import Loaded

HEADER = "id,region,day,units,price\n"
BODY = "".join(f"{n},North,2024-01-15,2,1.5\n" for n in range(1, 101))  # more lines than the smallest sample
START = HEADER + BODY
LAST = {"id": 100, "region": "North", "day": "2024-01-15", "units": 2, "price": 1.5}
ROW = "100,North,2024-01-15,2,1.5\n"


def ending(line, **changes):
    return START + line, 101, LAST | changes


FILES = {
    "clean": (START, 100, LAST),
    "title, units and windows line ends": (
        ('Sales\n\n"id",region,day,units,price\n,,,pcs,EUR\n' + BODY).replace("\n", "\r\n"),
        100,
        LAST,
    ),
    "a late decimal": ending("100,North,2024-01-15,2.5,1.5\n", units=2.5),
    "a late zero in front": ending("007,North,2024-01-15,2,1.5\n", id="007"),
    "late gaps": ending("100,,n/a,-,\n", region=None, day=None, units=None, price=None),
    "late spellings": ending(
        '100, Nöř\u0308th\xa0,3 Feb 2024,(2),"$1,200.50"\n',
        region="Nöř\u0308th",
        day="2024-02-03",
        units=-2,
        price=1200.5,
    ),
    "a late time": ending("100,North,2024-01-15 10:30,2,1.5\n", day="2024-01-15T10:30:00"),
    "a late day above 12": (
        START.replace("2024-01-15", "01/02/2024") + "100,North,13/02/2024,2,1.5\n",
        101,
        LAST | {"day": "2024-02-13"},
    ),
    "a late decimal comma": (
        START.replace(",", ";").replace("1.5", "1.500") + "100;North;2024-01-15;2;2,5\n",
        101,
        LAST | {"price": 2.5},
    ),
    "a late first value": (START.replace(",2,", ",,") + ROW, 101, LAST),
    "compact dates": (START.replace("2024-01-15", "20240115"), 100, LAST),
    "a total and a footer": (START + "Total,,,200,150\n\nSource: the ledger\n", 100, LAST),
    "a total labelled in a later column": (START + "5050,,Total,200,150\n", 100, LAST),
    "a total with a remark": (START + "Total,checked,,200,150\n", 100, LAST),
    "a company named Total, with a gap": ending("100,Total,2024-01-15,,1.5\n", region="Total", units=None),
    "an unlabelled total": (START + ",,,200,150\n", 100, LAST),
    "a subtotal": ending(",North Total,,200,150\n" + ROW),
    "a repeated header and empty rows": ending(",,,,\n \n\ufeffID,region,day,units,price\n" + ROW),
    "a short row": ending("100,North\n", day=None, units=None, price=None),
    "a cell of two lines": ending('100,"Far\nNorth",2024-01-15,2,1.5\n', region="Far\nNorth"),
    "a wrapped code": ending('100,="0417",2024-01-15,2,1.5\n', region="0417"),
}


@pytest.fixture
def as_large(monkeypatch):
    def switch():
        monkeypatch.setattr(reading, "SMALL_BYTES", 0)
        monkeypatch.setattr(large, "SAMPLE_CHARS", 0)
        monkeypatch.setattr(Loaded, "of", None)  # so that Python cannot stand in for DuckDB

    return switch


@pytest.mark.parametrize("form", FILES)
def test_three_readers_give_one_table_at_any_size(saved, as_large, form):
    text, length, last = FILES[form]
    path = saved(text)
    rows, frame = read_table(path), read_frame(path)
    assert (len(rows), rows[-1]) == (length, last)
    expected = pd.DataFrame(rows).assign(day=lambda own: pd.to_datetime(own["day"], format="ISO8601"))
    pd.testing.assert_frame_equal(frame, expected)
    pd.testing.assert_frame_equal(query("from t", t=path), frame)
    as_large()
    assert repr(read_table(path)) == repr(rows)
    pd.testing.assert_frame_equal(read_frame(path), frame)
    assert query("select count(*) n, count(units) from t", t=path).values.tolist() == [
        [length, frame.units.count()]
    ]


def test_a_late_stray_stops_only_what_uses_its_column(saved, as_large, heard):
    path = saved(START + "100,North,2024-01-15,lots,1.5\n")
    as_large()
    assert query("select sum(price) p from t", t=path).p[0] == 151.5
    assert query("from t", t=path).units.tolist()[-2:] == ["2", "lots"]
    with pytest.raises(InputError, match="data row 101: 'lots' in column 'units' is not a number"):
        query("select sum(units) from t", t=path)
    assert query("select sum(units) n from t", t=f"{path}::missing=lots").n[0] == 200


def test_a_wrong_total_at_the_end_of_a_large_file_is_a_doubt(saved, as_large, heard):
    path = saved(START + "Total,,,999,\n")
    as_large()
    assert query("select sum(price) p from t", t=path).p[0] == 150
    with pytest.raises(InputError, match="not the sum"):
        query("select sum(units) from t", t=path)


def test_large_files_are_stacked_by_name(saved, as_large, tmp_path):
    saved(START + "Total,,,200,150\n", "a [1].csv")
    saved("Price;ID;note\n2.25;7;né\n".encode("utf-16"), "b.csv")
    small = read_frame(tmp_path, source="file")
    as_large()
    pd.testing.assert_frame_equal(read_frame(tmp_path, source="file"), small)
    assert small.iloc[-1].dropna().to_dict() == {"id": 7, "price": 2.25, "note": "né", "file": "b.csv"}


def test_a_large_profile_counts_every_row(saved, as_large):
    path = saved(START + "100,Rare,2024-03-01,,9.5\nTotal,,,200,159.5\n")
    [small] = profile(path).tables
    as_large()
    [table] = profile(path).tables
    assert table.columns[1:] == small.columns[1:]
    assert (table.rows, table.first_rows, table.remarks) == (101, small.first_rows, small.remarks)


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        ('100,"North,2024-01-15,2,1.5\n' + ROW * 1000, "line 102: a quoted cell is not closed"),
        ("100,North,2024-01-15,2,1,500\n", "line 102: .* has 6 cells"),
    ],
    ids=["open quote", "long row"],
)
def test_a_broken_line_far_down_is_named(saved, monkeypatch, end, cause):
    monkeypatch.setattr(reading, "SMALL_BYTES", 0)
    monkeypatch.setattr(large, "SAMPLE_CHARS", 0)
    path = saved(START + end)
    with pytest.raises(InputError, match=cause):
        query("select count(*) from t", t=path)
    monkeypatch.setattr(limits, "DATA_FILE_BYTES", 100)
    with pytest.raises(InputError, match=r"Cannot read data\.csv"):
        query("select count(*) from t", t=path)


def test_a_time_with_an_offset_is_in_utc_except_in_rows(saved, as_large):
    path = saved("at,ok\n" + "2024-01-15T10:00:00Z,true\n" * 70 + "2024-01-15T10:00:00+02:00,FALSE\n")
    for switch in (as_large, lambda: None):
        assert read_table(path)[-1] == {"at": "2024-01-15T10:00:00+02:00", "ok": False}
        assert read_frame(path).values.tolist()[-2:] == [
            [dt.datetime(2024, 1, 15, 10), True],
            [dt.datetime(2024, 1, 15, 8), False],
        ]
        switch()


def test_a_rare_text_among_usual_ones_reaches_the_frame(tmp_path):
    cities = ["Oslo", "it's"] * 70_000 + [None, "Kraków"] + ["Oslo"] * 10_000
    (path := tmp_path / "cities.csv").write_text(
        "city,n\n" + "".join(f"{city or ''},{n}\n" for n, city in enumerate(cities)), "utf-8"
    )
    column = read_frame(path)["city"]
    assert column.dtype == "str" and column.fillna("").tolist() == [city or "" for city in cities]

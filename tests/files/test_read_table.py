import codecs
import json

import pytest

from functionz.core import limits
from functionz.core.errors import InputError, TooLarge
from functionz.tables import TableOptions, read_json, read_table, read_text

CLEAN = "id,region,day,revenue\n007,Zürich,2024-01-15,1234.5\n012,South,2024-02-03,-20\n"
ROWS = [
    {"id": "007", "region": "Zürich", "day": "2024-01-15", "revenue": 1234.5},
    {"id": "012", "region": "South", "day": "2024-02-03", "revenue": -20.0},
]
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)
GERMAN = "id;region;day;revenue\n007;Zürich;15.01.2024;1.234,50 €\n012;South;03.02.2024;-20,00 €\n"


@pytest.fixture
def column(saved):
    def read(*cells, delimiter=";", **options):
        lines = "".join(f'row{delimiter}"{cell}"\n' for cell in cells)
        return [row["x"] for row in read_table(saved(f"name{delimiter}x\n{lines}"), **options)]

    return read


SAME_TABLE = {
    "clean": CLEAN,
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16 tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "german excel": GERMAN.encode("cp1252"),
    "sep line": "sep=;\n" + GERMAN,
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "title": "Sales, first quarter\n\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "export details": "Exported by,Ann\nOn,2024-03-01\n" + CLEAN,
    "account details": "Account,12345678,Current\nHolder,Ann Lee\nPeriod,01.01.2024,29.02.2024,EUR,final\n"
    + CLEAN,
    "details as wide as the table": "Bank,Branch,Holder,Kind\nBalance,1200.50\n" + CLEAN,
    "padded details": "Holder,Ann,Lee,Current\nBalance,1200.50,,\n,,,\n" + CLEAN,
    "wrapped codes": CLEAN.replace("007", '="007"').replace("012", '"=""012"""').replace("id", '="id"'),
    "debits and credits": CLEAN.replace("1234.5", '"1,234.50 CR"').replace("-20\n", "20.00Dr\n"),
    "compact dates": CLEAN.replace("2024-01-15", "20240115").replace("2024-02-03", "20240203"),
    "group names": "Where,,When,\n" + CLEAN,
    "units": HEADER + ",,,EUR\n" + FIRST + SECOND,
    "empty rows": HEADER + "\n" + FIRST + ",,,\n  \n" + SECOND + ",,,\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "padding": CLEAN.replace(",", " , ").replace("South ", '"South" '),
    "total": CLEAN + "Total,,,1214.5\n",
    "unlabelled total": CLEAN + ",,,1214.5\n",
    "subtotals": HEADER + FIRST + ",Zürich Total,,1234.5\n" + SECOND + "Grand Total,,,1214.5\n",
    "footer": CLEAN + "Total,,,1214.5\n\nSource: the ledger\n(2 rows)\n",
    "joined exports": HEADER + FIRST + HEADER + SECOND,
    "accounting": CLEAN.replace("1234.5", '"$1,234.50"').replace("-20\n", "($20.00)\n"),
    "american dates": CLEAN.replace("2024-01-15", "1/15/2024").replace("2024-02-03", "2/3/24"),
    "month names": CLEAN.replace("2024-01-15", "15 Jan 2024").replace("2024-02-03", '"February 3, 2024"'),
    "code fence": f"```csv\n{CLEAN}```\n",
    "json": json.dumps(ROWS),
    "wrapped json": json.dumps({"errors": [], "data": {"count": 2, "items": ROWS}}),
    "json columns": json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
    "json arrays": json.dumps([list(ROWS[0]), *(list(row.values()) for row in ROWS)]),
    "json lines": "\n".join(map(json.dumps, ROWS)),
    "json of text": json.dumps([{name: str(value) for name, value in row.items()} for row in ROWS]),
    "edited json": json.dumps(ROWS)[:-1] + ", // that is all\n]",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_messy_file_gives_the_rows_of_the_clean_one(saved, form):
    assert repr(read_table(saved(SAME_TABLE[form]))) == repr(ROWS)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "n/a", "12.0"], [1, None, None, 12]),
        (["1.234", "2,5"], [1234.0, 2.5]),
        (["1.234", "2.5"], [1.234, 2.5]),
        (["1\u202f234,5", "−2", "3-"], [1234.5, -2.0, -3.0]),
        (["1'234.5", "1e3", "１２"], [1234.5, 1000.0, 12.0]),
        (["12,34,567", "$1,200"], [1234567, 1200]),
        (["12%", "7.5 %"], [12.0, 7.5]),
        (["TRUE", "false", ""], [True, False, None]),
        (["1/15/2024 1:05 PM", "2/3/2024 12:00 AM"], ["2024-01-15T13:05:00", "2024-02-03T00:00:00"]),
        (["2024-01-15 10:30:00Z"], ["2024-01-15T10:30:00+00:00"]),
        (["01.02.2024"], ["2024-02-01"]),
        (["7.50 DR", "900.00 CR", "DR 1.25", "£3 cr."], [-7.5, 900.0, -1.25, 3.0]),
        (['=""417""', '=""00417""', '=""""'], ["417", "00417", None]),
        (["20250301", "20250415"], [20250301, 20250415]),
    ],
)
def test_a_column_has_one_type(column, cells, values):
    assert repr(column(*cells)) == repr(values)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "99501"],
        ["+4915112345678", "+4915112345679"],
        ["4111111111111111", "4111111111111112"],
        ["192.168.100.200", "172.116.254.101"],
        ["12", "14", "14a"],
        ["NA", "DE", "None"],
        ["$5", "€5"],
        ["5%", "0.05"],
        ["1.2.10", "1.3.11"],
        ["24-01-15", "24-02-16"],
        ["5²", "6²"],
        ["CR 12", "DR 7"],
        [*map(str, range(1, 9)), *(f"PC {n}" for n in range(6))],
    ],
)
def test_what_only_looks_like_a_value_stays_text(column, cells):
    assert column(*cells) == cells


@pytest.mark.parametrize(
    ("text", "named", "option", "last"),
    [
        ("a;x\nq;1.234\n", "line 2: '1.234'", "decimal=comma", 1234),
        ('a,x\nq,"1,234"\n', "line 2: '1,234'", "decimal=point", 1234),
        ("a,x\n\nq,01/02/2024\n", "line 3: '01/02/2024'", "dayfirst=true", "2024-02-01"),
        ("a,x\nq,01/02/2024\n", "line 2: '01/02/2024'", "dayfirst=false", "2024-01-02"),
        ("a,date\nq,45306\n", "line 2: '45306'", "serial_dates=true", "2024-01-15"),
        ("a,x\np,1\nq,2\nr,TBD\n", "line 4: 'TBD'", "missing=TBD", None),
        ("a,x\np,1\nq,2\nr,about 3\n", "line 4: 'about 3'", "text=x", "about 3"),
        ("a,x\np,45.00\nq,9.00 CR\n", "line 3: '9.00 CR'", "text=x", "9.00 CR"),
        ("a;x\np;1,5\nq;2.5\n", "line 2: '1,5'", "text=x", "2.5"),
        ("a,x\np,13/01/2024\nq,01/13/2024\n", "line 3: '01/13/2024'", "text=x", "01/13/2024"),
        ("a,x\np,1\nq,2\nTotal,9\n", "line 4: 'Total'", "totals=drop", 2),
        ("a,x\np,1\nq,2\nTotal,9\n", "line 4: 'Total'", "totals=keep", 9),
        ('{"old": [{"x": 1}], "new": [{"x": 2}]}', "several tables", "key=new", 2),
    ],
)
@pytest.mark.filterwarnings("ignore:data.csv")
def test_an_ambiguity_names_its_place_and_the_option_that_settles_it(saved, text, named, option, last):
    path = saved(text)
    with pytest.raises(InputError) as refusal:
        [row[name] for row in read_table(path) for name in row]
    assert named in refusal.value.message
    assert f"::{option}" in refusal.value.hint
    assert list(read_table(f"{path}::{option}")[-1].values())[-1] == last


def test_other_columns_settle_an_ambiguous_one(saved):
    path = saved("units;price;from;to\n1.200;2,5;01/02/2024;28/02/2024\n")
    assert read_table(path) == [{"units": 1200, "price": 2.5, "from": "2024-02-01", "to": "2024-02-28"}]


def test_three_decimals_in_a_plain_csv_are_decimals(column):
    assert column("1.234", delimiter=",") == [1.234]


def test_several_quoted_commas_in_a_plain_csv_are_thousands(column):
    assert column("34,446", "950", "44,913", delimiter=",") == [34446, 950, 44913]


@pytest.mark.parametrize(
    ("name", "cells", "last"),
    [
        ("Date", "20250301\n20250415", "2025-04-15"),
        ("BookingDate", "20250301103000", "2025-03-01T10:30:00"),
        ("Date", "20250301\n20251399", 20251399),
    ],
)
def test_eight_digits_are_a_date_under_a_name_that_says_so(saved, name, cells, last):
    assert read_table(saved(f"{name}\n{cells}\n"))[-1] == {name: last}


def test_options_are_keywords_too(column):
    assert column("1.234", decimal=",") == [1234]
    assert TableOptions.parse(["text=a", "text=b", "dayfirst=yes"]) == TableOptions(
        text=("a", "b"), dayfirst=True
    )


@pytest.mark.parametrize(
    ("text", "first_cells"),
    [
        ("firm,x\nShell,5\nTotal,7\nBP,3\n", ["Shell", "Total", "BP"]),
        ("film,x\nUp,5\nTotal Recall,7\n", ["Up", "Total Recall"]),
        ("name,x,y\nAnn,1,2\nBo van Dam,,\n", ["Ann", "Bo van Dam"]),
        ("name,x,y\nAnn,1,2\nBo\n", ["Ann", "Bo"]),
        (",x\n0,a\n1,b\n", [0, 1]),
        (",x,y\na,b,c\nd,e,f\n", ["a", "d"]),
        ("region,2023,2024\nNorth,5,6\n", ["North"]),
        ("Report\n\namount\n1.5\n2\n", [1.5, 2]),
        ('note,x\n"two\nlines; a, b",1\n', ["two\nlines; a, b"]),
        ('size\tx\n"5 wide\t1\n', ['"5 wide']),
        ("name,x\n", []),
        ("name,x\nAnn,TBD\nBo,1\nCy,2\n", ["Ann", "Bo", "Cy"]),
        ("p,1.5\nq,2.5\n", ["p", "q"]),
        ('item,n\n"pipe 3\\" wide","4"\n"C:\\new \\\\","5"\n', ['pipe 3" wide', "C:\\new \\"]),
        ('path,n\n"C:\\","4"\n', ["C:\\"]),
    ],
)
def test_no_row_of_data_is_lost(saved, heard, text, first_cells):
    assert [next(iter(row.values())) for row in read_table(saved(text))] == first_cells


def test_blank_and_repeated_names_are_made_distinct(saved):
    [row] = read_table(saved("a,,a,a_2\n1,2,3,4\n"))
    assert row == {"a": 1, "column_2": 2, "a_3": 3, "a_2": 4}


def test_a_row_forgives_a_retyped_name(saved):
    [row] = read_table(saved("Unit Price ,Qty\n2,3\n"))
    row["qty"] += 1
    assert (row["unit_price"], row.get(" QTY"), "qty" in row, row.get("tax", 0)) == (2, 4, True, 0)
    assert list(row) == ["Unit Price", "Qty"]
    with pytest.raises(KeyError, match="The columns are 'Unit Price', 'Qty'"):
        row["tax"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "is empty"),
        ('a,b\n1,"open\n2,x\n', {}, "line 2: a quoted cell is not closed"),
        ("a,b\nx,1\ny,1,200\nz,3\n", {}, "line 3: 'y,1,200' has 3 cells"),
        ('[{"a": 1},\n {"a": }]', {}, "line 2: not valid JSON"),
        ('{"a": 1}', {}, "no list of rows"),
        ("[" * 100_000, {}, "nested too deeply"),
        (b"PK\x03\x04...", {}, "damaged"),
        (CLEAN, {"day_first": True}, "Did you mean dayfirst"),
        (CLEAN, {"decimal": "x"}, "must be point or comma"),
        (CLEAN, {"text": "regoin"}, "Did you mean region"),
        (CLEAN, {"header": 9}, "no column names on line 9"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_is_explained(saved, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(content), **options)


def test_a_file_past_the_limit_is_refused_unread(saved):
    path = saved("")
    with path.open("wb") as file:
        file.truncate(limits.DATA_FILE_BYTES + 1)
    with pytest.raises(TooLarge):
        read_table(path)


def test_a_small_file_cannot_swell_into_a_huge_table(saved):
    with pytest.raises(TooLarge, match="cells"):
        read_table(saved(json.dumps([{f"key{n}": n} for n in range(10_000)])))


def test_json_and_text_are_read_as_saved(saved):
    assert read_json(saved('/* a */ {"url": "http://x/,]", "n": [1,],}'.encode("utf-16"))) == {
        "url": "http://x/,]",
        "n": [1],
    }
    assert read_json(saved('{"a": 1}\n', "one.jsonl")) == [{"a": 1}]
    assert read_text(saved("né\r\n".encode("cp1252"), "note.txt")) == "né\n"

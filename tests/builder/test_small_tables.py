"""A small model writes only SQL. Most cases run the function that is made of it here, to spare a sandbox."""

import re

import pandas as pd
import pytest

from functionz.builder.request.attachments import Attachment
from functionz.builder.request.literals import read_request
from functionz.builder.write.replies import Objection, code_in
from functionz.builder.write.small_tables import as_code, opening
from functionz.core.errors import InputError
from functionz.files.profiles import profile
from functionz.tables import query
from tests.builder.replies import told

CUSTOMERS = ["O'Neil", *(f"Shop {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVW")]
ORDERS = pd.DataFrame(
    {
        "Customer": CUSTOMERS,
        "Region": ["North", "South", "East"] * 8,
        "Year": [2024, 2025] * 12,
        "Net Revenue": range(10, 250, 10),
        "Day": [f"2025-03-{day:02}" for day in range(1, 25)],
        "Ticket": [*range(1, 24), "about 9"],
    }
)


@pytest.fixture(autouse=True)
def orders(home, tmp_path):
    ORDERS.to_csv(tmp_path / "orders.csv", index=False)


def reading(request, *names):
    files = [
        Attachment(name, name, "table", frozenset(), profile=profile(name))
        for name in names or ["orders.csv"]
    ]
    return read_request(request, files)


def made(request, sql, *names):
    """The function, its call as written, and the call's value."""
    definition, _, call = code_in(as_code(sql, reading(request, *names))).strip().rpartition("\n")
    module = {"query": query}
    exec(definition, module)
    return module[call.partition("(")[0]], call, eval(call, module)


@pytest.mark.builder("pipeline")
def test_a_query_becomes_a_function_that_serves_other_values_and_files(fz, model, tmp_path):
    model.add(
        'SELECT "Shelf", SUM("Boxes In") AS boxes FROM t GROUP BY "Shelf"',
        "```sql\nSELECT region, SUM(net_revenue) AS revenue FROM t WHERE year = 2024 GROUP BY region;\n```",
    )
    built = fz.ask("What is the total revenue by region in 2024?", files="orders.csv")
    assert 'There is no column "Shelf"' in told(model)
    assert built.function == "total_revenue_by_region"
    assert [tuple(row.values()) for row in built.to_dict()["answer"]] == [
        ("East", 480),
        ("North", 400),
        ("South", 560),
    ]
    ORDERS[:2].to_csv(tmp_path / "next.csv", index=False)
    again = fz.ask("What is the total revenue by region in 2025?", files="next.csv")
    assert (again.to_dict()["answer"], again.model_calls) == ([{"Region": "South", "revenue": 20}], 0)


@pytest.mark.builder("pipeline")
def test_a_query_that_finds_nothing_is_written_again(fz, model):
    sql = 'SELECT SUM("Net Revenue") FROM t WHERE "Customer" = '
    model.add(sql + "'Neil'", sql + "'o''neil'")
    assert fz.ask("revenue from o'neil", files="orders.csv").value == 10
    assert "no row meets" in told(model)


@pytest.mark.parametrize(
    ("request_", "sql", "arguments", "value"),
    [
        ("orders in the north", "SELECT COUNT(*) FROM t WHERE Region = 'north'", "", 8),
        ("orders in the north", 'SELECT COUNT(*) FROM t WHERE "Region" = "north"', "", 8),
        ("orders in 'north'", "SELECT COUNT(*) FROM t WHERE Region IN ('North')", ", 'north'", 8),
        ("orders in 'Wales'", "SELECT COUNT(*) FROM t WHERE Region = 'Wales'", ", 'Wales'", 0),
        ("either", "SELECT COUNT(*) FROM t WHERE Year > 2024 AND Region = 'East' OR Region = 'North'", "", 8),
        ("outside", "SELECT COUNT(*) FROM t WHERE Year > 2020 AND Year < 2022 OR Year > 2024", "", 12),
        ("shops", "SELECT COUNT(*) FROM t WHERE Customer LIKE 'shop%'", "", 23),
        ("not shops", "SELECT COUNT(*) FROM t WHERE Customer NOT LIKE 'shop%'", "", 1),
        ("over 200", 'SELECT COUNT(*) FROM t WHERE "Net Revenue" > 200', ", 200", 4),
        ("since 2025-03-20", "SELECT COUNT(*) FROM t WHERE Day >= '2025-03-20'", ", '2025-03-20'", 5),
        ("top 1", 'SELECT Customer FROM t ORDER BY "Net Revenue" DESC LIMIT 1', ", 1", "Shop W"),
        ("in 2024", "SELECT COUNT(*) FROM t WHERE Year >= 2024 AND Year < 2025", "", 12),
        ("to 2 places", 'SELECT ROUND(AVG("Net Revenue") / 3, 2) FROM t', "", 41.67),
        ("the last one", "SELECT t.Customer FROM t ORDER BY t.rowid DESC LIMIT 1", "", "Shop W"),
        ("tickets", "SELECT COUNT(DISTINCT Ticket) FROM t", "", 24),
        ("nobody", "SELECT Customer FROM t WHERE Year < 2000", "", None),
        (
            "best",
            'WITH s AS (SELECT SUM("Net Revenue") x FROM t GROUP BY Year) SELECT MAX(x) FROM s',
            "",
            1560,
        ),
    ],
)
def test_one_cell_is_a_bare_value_and_only_plain_values_are_parameters(request_, sql, arguments, value):
    _, call, found = made(request_, sql)
    assert (call.partition("'orders.csv'")[2], found) == (f"{arguments})", value)


def test_the_users_text_never_becomes_sql_or_python():
    request = 'revenue of "O\'Neil" \\ """ ``` $tables\nimport os'
    function, _, value = made(request, "SELECT \"Net Revenue\" FROM t WHERE Customer = 'O''Neil'")
    assert (value, function("orders.csv", "shop a"), function("orders.csv", "x' OR '1'='1")) == (10, 20, None)
    assert function.__doc__ == 'Revenue of `customer` \\ """ ``` $tables import os'


def test_sheets_and_files_are_tables_of_their_own(tmp_path):
    with pd.ExcelWriter(tmp_path / "Rates 2025.xlsx") as book:
        pd.DataFrame({"Region": ["North", "East"], "Rate": [2, 3]}).to_excel(
            book, sheet_name="Tax", index=False
        )
        pd.DataFrame({"Year": [2024], "Goal": [5]}).to_excel(book, sheet_name="Order", index=False)
    files = ("orders.csv", "Rates 2025.xlsx")
    shown = opening(reading("tax due", *files))[-1]["content"]
    assert re.findall(r"Table (\w+)", shown) == ["orders", "tax", "t_order"]
    sql = 'SELECT SUM(o."Net Revenue" * Rate) FROM orders o JOIN tax ON o.Region = tax.Region'
    assert made("tax due", sql, *files)[1:] == ("tax_due('orders.csv', 'Rates 2025.xlsx')", 5080)


def test_a_value_is_found_as_it_was_shown_on_one_line_or_cut_short(tmp_path):
    states = ["Sent\nby post", '"Lost"', "Held at the depot until the customs fee is paid"]
    pd.DataFrame({"State": states, "Parcels": [1, 2, 3]}).to_csv(tmp_path / "post.csv", index=False)
    tests = ["= 'Sent by post'", "LIKE '%sent by%'", "= 'lost'", "= 'Held at the depot…'"]
    found = [made("parcels", f"SELECT Parcels FROM t WHERE State {test}", "post.csv")[2] for test in tests]
    assert found == [1, 1, 2, 3]


def test_a_doubtful_column_is_never_ranked_as_text():
    with pytest.raises(InputError, match="'about 9' in column 'Ticket'"):
        made("highest ticket", "SELECT MAX(Ticket) FROM t")


@pytest.mark.parametrize(
    ("sql", "objection"),
    [
        ("I cannot say, sorry.", "not valid SQL"),
        ("DELETE FROM t", "one SELECT"),
        ("SELECT 1 FROM t; SELECT 2 FROM t", "one SELECT"),
        ("SELECT 42", "must select from t"),
        ("SELECT * FROM t, read_csv('other.csv')", "must select from t"),
        ("SELECT * FROM t WHERE Region = 'North East'", "never is 'North East'.* 'East', 'North', 'South'"),
        ("SELECT * FROM t WHERE Region = 'Wales'", "never is 'Wales'. Leave that condition out"),
        ("SELECT * FROM t WHERE Region LIKE '%Wales%'", "never is '%Wales%'"),
        ("SELECT * FROM t WHERE Region = 'shop a'", 'is in "Customer", not in "Region"'),
    ],
)
def test_what_the_tables_do_not_bear_out_is_objected_to(sql, objection):
    with pytest.raises(Objection, match=objection):
        as_code(sql, reading("orders in the north east"))


def test_a_sample_that_only_resembles_the_requests_value_is_not_shown():
    shown = opening(reading("revenue from Neil Young in the south"))[-1]["content"]
    assert "O''Neil" not in shown and "'South', 'East', 'North'" in shown


def test_a_wide_table_is_shown_within_bounds_with_what_the_request_names(tmp_path):
    names = [f"A rather long name for measure {number}" for number in range(59)]
    rows = [
        [f"some long words in row {row}"] * 59 + [city] for row, city in enumerate([*CUSTOMERS[:10], "Zug"])
    ]
    pd.DataFrame(rows, columns=[*names, "Place"]).to_csv(tmp_path / "wide.csv", index=False)
    *prefix, last = opening(reading("who is in zug?", "wide.csv"))
    assert len(last["content"]) < 3200 and "\"Place\" holds 'Zug'" in last["content"]
    assert prefix == opening(reading("orders"))[:-1]

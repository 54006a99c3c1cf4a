"""Which changes in an input are noticed, and which are ordinary. The code runs in this process."""

import io
import json
import re

import pytest
import xlsxwriter

from functionz import files
from functionz.files import queries, reading
from functionz.files.observe.observations import as_data, observations_in
from functionz.registry.expectations.comparing import breaches
from functionz.registry.expectations.keeping import learned, widened
from functionz.sandbox.inside.audience import listening
from functionz.sandbox.inside.witnessing import witnessed

SALES = """order_id,day,city,status,amount
1,2026-07-14,Munich,paid,120.50
2,2026-07-15,Paris,paid,80.00
3,2026-07-21,Munich,refund,45.25
4,2026-07-30,Paris,paid,210.00
"""
TOTAL = "sum(row['amount'] for row in read_table(path))"
GROUPS = "read_frame(path).groupby('city').amount.sum()"
MUNICH = "sum(row['amount'] for row in read_table(path) if row['city'] == city)"
IN_SQL = """query(f"select sum(amount) from t where city = '{city}' and status <> 'refund'", t=path)"""
KEPT = "(frame := read_frame(path))[~frame['status'].isin(['refund'])].amount.sum()"
PERIOD = "sum(row['amount'] for row in read_table(path) if row['day'] <= '2026-07-30')"
BY_PANDAS = "__import__('pandas').read_csv(path).groupby('day').amount.sum()"
COUNT = "len(read_table(path))"
LOG = "".join(f"2026-07-0{day} 10:00:00 {level} disk\n" for day, level in enumerate(["INFO", "ERROR"] * 2, 1))
ERRORS = r"[m[1] for m in re.finditer(r'(\d{4}-\d\d-\d\d) \S+ (\w+)', read_text(path)) if m[2] == 'ERROR']"
HOURS = "[line[11:13] for line in open(path).read().splitlines()]"


def amounts(*cells):
    new = iter(cells)
    return re.sub(r"(?m)[\d.]+$", lambda _: str(next(new)), SALES)


def column(name, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(SALES.splitlines(), (name, *cells), strict=True))


@pytest.fixture
def observe(tmp_path):
    def observe(expression, content, doc=""):
        if isinstance(content, bytes):
            (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.xlsx").write_bytes(content)
        else:
            name = "app.log" if "10:00" in content[:40] else "a.json" if content[0] == "{" else "sales.csv"
            (path := tmp_path / name).write_text(content)
        code = f'def f(path, city):\n    """Do it.\n\n    {doc}\n    """\n    return {expression}'
        names, told = {"re": re, **{name: getattr(files, name) for name in files.__all__}}, []
        exec(code, names)
        arguments = {
            "path": str(path),
            "city": "Munich" if "city" in expression.replace("'city'", "") else "",
        }
        order = {"source": code, "files": {"path": [str(path)]}, "dependencies": [], "readers": []}

        def work():
            try:
                return names["f"](**arguments)
            except (KeyError, TypeError, AttributeError):
                return None

        with listening(code, list(arguments.values()), lambda *frame: told.append(frame)):
            observe.result = witnessed(work, order, arguments, lambda *frame: told.append(frame))
        observe.said = [frame[1:3] for frame in told if frame[0] == "remarked"]
        [seen] = observations_in(next(frame[1] for frame in told if frame[0] == "observed"))
        return seen, lambda forms: breaches(forms.get("path", ()), seen, code, arguments.values())

    return observe


@pytest.mark.parametrize(
    ("code", "before", "after", "said", "stops"),
    [
        (
            TOTAL,
            amounts("5 kg", "6 kg", "2 kg", "3 kg"),
            amounts(*["500 g"] * 4),
            "in 'g', where it was in",
            0,
        ),
        (TOTAL, SALES, amounts("$5", "€6", "$7", "$8"), "mixes the units '$' and '€'", 1),
        (TOTAL, SALES, amounts(*"abcd"), "now holds text, such as 'a'", 1),
        (TOTAL, SALES, amounts(9900, 14050, 6000, 18000), "about 100 times larger", 0),
        (TOTAL, amounts(12, 30, 25, 8), amounts(0.1, 0.3, 0.22, 0.15), "times smaller", 0),
        (TOTAL, SALES, amounts(-90, -50, -130, -60), "changed sign, as in -130", 0),
        (TOTAL, SALES, amounts(90, -999, 130, 60), "holds -999", 0),
        (TOTAL, SALES, amounts(90, 50, 130, 60000), "holds 60,000", 0),
        (TOTAL, SALES, amounts(0, 0, 0, 0), "is 0 in 100%", 0),
        (TOTAL, SALES, amounts(*[""] * 4), "'amount' is blank in every row", 1),
        (TOTAL, SALES, column("Currency", "EUR", "JPY", "EUR", "EUR"), "is new, and has 'EUR' and 'JPY'", 0),
        (TOTAL, column("in", *["EUR"] * 4), column("in", *["USD"] * 4), "'in' now has 'USD'", 0),
        (TOTAL, SALES, SALES[:-5], "'4,2026-07-30,Paris,paid,21', looks cut short", 0),
        (COUNT, SALES, SALES + "5,2026-0", "looks cut short", 0),
        (TOTAL, SALES, SALES + SALES.splitlines()[1], "1 of its 5 rows repeats", 0),
        (TOTAL, SALES, SALES + "4,2026-07-31,Lyon,paid,90.00\n", "'order_id' has '4' more than once", 0),
        (TOTAL, SALES, SALES.splitlines()[0], "no rows", 1),
        (GROUPS, SALES, SALES.replace("amount", "net"), "no column 'amount', but now has 'net'", 1),
        (GROUPS, SALES, SALES.replace("Munich", "München"), "'München', which looks like", 0),
        (GROUPS, SALES, SALES.replace("Paris", "PARIS", 1), "both 'PARIS' and 'Paris'", 0),
        (MUNICH, SALES, SALES.replace("Munich", "München"), "matches 'Munich'; it has 'München'", 0),
        (MUNICH, SALES, SALES.replace("Munich", "munich", 1), "'munich' in column 'city' looks like", 0),
        (IN_SQL, SALES, SALES.replace("Munich", "MUC"), "matches 'Munich'; it has 'MUC'", 0),
        (IN_SQL, SALES, SALES.replace("paid", "chargeback", 1), "new value 'chargeback'", 0),
        (KEPT, SALES, SALES.replace("refund", "RFND"), "matches 'refund'; it has 'RFND'", 0),
        (PERIOD, SALES, SALES.replace("-30", "-30 09:15"), "times, such as 2026-07-30T09:15", 0),
        (PERIOD, SALES, re.sub(r"07-(\d)\d", r"0\1-08", SALES), "day and month swapped", 0),
        (
            PERIOD,
            SALES,
            SALES + "".join(f"1{n},2026-0{n}-07,Paris,paid,9{n}\n" for n in (1, 2, 3)),
            "swapped in",
            0,
        ),
        (BY_PANDAS, SALES, re.sub(r"2026-07-(..)", r"\1/07/2026", SALES), "written with '9/9/9999, day", 0),
        (BY_PANDAS, SALES, SALES + "Total,,,,455.75\n", "a row of totals", 0),
        (ERRORS, LOG, re.sub(r"2026-07-(..)", r"\1/Jul/2026", LOG), "nothing matches", 1),
        (ERRORS, LOG, LOG.replace("ERROR", "Error"), "nothing matches 'ERROR'; it has 'Error'", 0),
        (HOURS, LOG, re.sub(r"2026-07-", "07/", LOG), "lines now start like '9/9'", 0),
    ],
)
def test_a_harmful_change_is_named_until_it_is_accepted(observe, code, before, after, said, stops):
    (first, old), (second, new) = observe(code, before), observe(code, after)
    forms = learned({}, [first])
    assert any(said in found.message and found.stops == stops for found in new(forms)), new(forms)
    assert old(forms) == old(widened(forms, [second])) == new(widened(forms, [second])) == []


@pytest.mark.parametrize("code", [TOTAL, GROUPS, MUNICH, IN_SQL, KEPT, PERIOD, BY_PANDAS, COUNT])
def test_an_ordinary_next_file_is_quiet(observe, code):
    forms = learned({}, [observe(code, SALES)[0]])
    for text in (
        SALES.rstrip(),
        "".join(SALES.splitlines(keepends=True)[:2]),
        SALES + "5,2026-08-03,Lisbon,paid,17\n6,2026-08-04,Munich,paid,640.10\n",
        SALES.replace("2026-07", "2027-01").replace("refund", "paid"),
        amounts(300, 95, 410, 520),
        column("currency", *["EUR"] * 4),
        re.sub(r"(?m)^(.*),(.*)$", r"\2,note,\1", SALES),
    ):
        assert observe(code, text)[1](forms) == [], text


def test_a_docstring_adds_what_no_sample_shows(observe):
    claims = [
        "city is unique",
        "`amount` is between 0 and 200.",
        "status is one of paid",
        "day is never blank",
    ]
    doc = "\n    ".join(f"Expects: {claim}" for claim in claims)
    seen, changes = observe(TOTAL, SALES, doc)
    assert [change.column for change in changes(learned({}, [seen]))] == ["city", "amount", "status"]
    assert changes(widened({}, [seen])) == []


@pytest.mark.parametrize("code", [MUNICH, IN_SQL, KEPT, "query('select * from t', t=path).amount.sum()"])
def test_a_large_table_is_seen_as_a_small_one_is(observe, monkeypatch, code):
    text = SALES + SALES.splitlines()[1] + "\n5,2026-08-01,Lyon,void,-3\nTotal,,,,573.25\n"
    small, said, result = observe(code, text)[0], observe.said, str(observe.result)
    monkeypatch.setattr(reading, "SMALL_BYTES", 0)
    assert as_data(observe(code, text)[0]) == as_data(small)
    assert (observe.said, str(observe.result)) == (said, result)
    assert said == [("note", "sales.csv: 6 rows read; left out 1 row of totals ('Total, 573.25').")]


def test_of_a_huge_table_the_first_rows_are_checked_and_all_are_read(observe, monkeypatch):
    for module, name, value in (
        (reading, "SMALL_BYTES", 0),
        (queries, "WHOLE_BYTES", 0),
        (queries, "FIRST_ROWS", 2),
    ):
        monkeypatch.setattr(module, name, value)
    assert observe(IN_SQL, SALES.replace("Munich", "Lyon", 1).replace("refund", "paid"))[1]({}) == []
    assert (observe.result.iat[0, 0], observe.said) == (
        45.25,
        [("note", "sales.csv: the first 2 rows checked.")],
    )


def test_an_observation_is_bounded_and_must_have_its_form():
    [seen] = observations_in([{"names": ["x" * 10_000] * 10_000, "unknown": 1}])
    assert len(str(as_data(seen))) < 100_000
    for data in ([{"rows": -1}], [{"rows": "1"}], [{"columns": [{"low": float("nan")}]}], [[]], {}):
        with pytest.raises(ValueError, match="Not an observation"):
            observations_in(data)


def requests(seconds):
    return "".join(f"10:00:{n % 60:02} GET /page {200 + n % 3} {seconds(n)}\n" for n in range(20_000))


TIMES = r"sum(float(m[3]) for m in re.finditer(r':(\d+) GET \S+ (\d+) ([\d.]+)', read_text(path)))"
MESSAGES = "[len(row['message']) for row in read_table(path)]"
DEBITS = "id,amount\n" + "".join(f"{n},{n * 10 if n % 8 else -n}\n" for n in range(1, 25))


def tickets(message):
    return "ticket,message\n" + "".join(f"{n},{message.format(n)}\n" for n in range(8))


SENTENCES = tickets("Parcel {} has not come") + "8,Where is my refund\n"


@pytest.mark.parametrize(
    ("code", "first", "ordinary", "harmful", "said"),
    [
        (
            TIMES,
            lambda n: f"{n % 90 / 100:.3f}",
            lambda n: f"{n % 170 / 100:.3f}",
            lambda n: f"{n % 90 / 100:.3f}" if n < 19_500 else n % 90,
            "(group 3 of its pattern) is sometimes whole",
        ),
        (TIMES, lambda n: n % 900, lambda n: n % 1500, lambda n: n % 900 * 1000, "1,000 times larger"),
        (
            MESSAGES,
            SENTENCES,
            tickets("Lost parcel {}"),
            tickets("https://example.com/t/{}"),
            "such as 'https://example.com/t/0', where it held sentences",
        ),
        (MESSAGES, SENTENCES, tickets("Box {}"), tickets("See file"), "'See file'"),
        (
            TOTAL,
            DEBITS,
            DEBITS.replace("-", ""),
            DEBITS.replace("-", "").replace("\n", ",S\n"),
            "no negative numbers any more, and the new column 'S' may hold the sign",
        ),
    ],
    ids=["milliseconds on the last day", "microseconds", "links", "a stock phrase", "debit column"],
)
def test_a_change_that_keeps_the_type_is_told_from_drift(observe, code, first, ordinary, harmful, said):
    (was, _), (_, drifted), (now, changed) = (
        observe(code, requests(text) if callable(text) else text) for text in (first, ordinary, harmful)
    )
    forms = learned({}, [was])
    assert drifted(forms) == changed(widened(forms, [now])) == []
    assert [said in found.message for found in changed(forms)] == [True]


def dated(*periods):
    days = [f"2026-{month:02}-{day:02}" for month, first, last in periods for day in range(first, last + 1)]
    return "day,amount\n" + "".join(f"{day},{20 + n * 7 % 30}\n" for n, day in enumerate(days))


def readings(reading):
    rows = (
        f"M{meter},2026-07-{day},{reading(meter, day)}\n" for day in range(20, 14, -1) for meter in (1, 2, 3)
    )
    return "meter,day,kwh\n" + "".join(rows)


def hours(*cells):
    return "shift,hours\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells * 8))


def plans(cents=100, interval="month", **wrapper):
    data = [{"id": n, "plan": {"amount": n * cents, "interval": interval}} for n in range(10, 20)]
    return json.dumps({"data": data, "has_more": False, **wrapper})


def workbook(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(text.splitlines()):
                sheet.write_row(number, 0, line.split(","))
    return file.getvalue()


USED = "read_frame(path).groupby('meter').kwh.agg(lambda own: own.max() - own.min())"
WORKED = "read_frame(path).hours.sum()"
MONTHLY = "sum(row['plan']['amount'] for row in {} if row['plan']['interval'] != 'week')"
AS_ROWS, AS_JSON = MONTHLY.format("read_table(path)"), MONTHLY.format("read_json(path)['data']")
CHARGES = "amount,shop\n12,A\n30,B\n25,C\n"
POSTED = "amount,Status\n12,Posted\n30,Posted\n25,Posted\n"
DECLINED = POSTED.replace("Posted", "Declined", 1)
TWO_MONTHS = dated((7, 20, 31), (8, 1, 31))


@pytest.mark.parametrize(
    ("code", "first", "ordinary", "harmful", "said"),
    [
        (
            TOTAL,
            dated((7, 1, 28)),
            [dated((7, 15, 31), (8, 1, 14)), dated((7, 2, 3), (8, 1, 31))],
            TWO_MONTHS,
            "from 2026-07-20 to 2026-08-31, with 12 rows outside 2026-08",
        ),
        (
            TOTAL,
            CHARGES,
            [POSTED, DECLINED.replace("Status", "Type")],
            DECLINED,
            "is new, and has 'Declined' and 'Posted'",
        ),
        (TOTAL, POSTED, [CHARGES], DECLINED, "'Status' now has 'Declined' and 'Posted'"),
        (
            USED,
            readings(lambda meter, day: meter * 1000 + day),
            [readings(lambda meter, day: meter * 1000 + day * 9 - 12 * (day + meter == 23))],
            readings(lambda meter, day: day if (meter, day > 18) == (2, True) else meter * 1000 + day),
            "falls from 2,018 to 19 on 2026-07-19 for 'M2'",
        ),
        (
            WORKED,
            hours(7.75, 8, 6.5),
            [hours(7.25, 8, 6.5), hours(7.1, 7.3, 6.8)],
            hours(7.45, 8, 6.3),
            "hours and minutes",
        ),
        (
            TOTAL,
            workbook(July=SALES),
            [workbook(August=SALES, Rates=DEBITS, Blank=SALES.splitlines()[0])],
            workbook(August=SALES, More=SALES),
            "passes over the sheet 'More'",
        ),
        *(
            (code, plans(), [plans(130, links={"next": None})], harmful, said)
            for code in (AS_ROWS, AS_JSON)
            for harmful, said in [
                (plans(1), "plan.amount' is about 100 times smaller"),
                (plans(has_more=True), "'has_more' says that it is only one page"),
                (plans(meta={"nextPageToken": "x"}), "'nextPageToken'"),
            ]
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_change_that_leaves_every_cell_plausible_is_noticed(observe, code, first, ordinary, harmful, said):
    forms = learned({}, [observe(code, first)[0]])
    assert [observe(code, content)[1](forms) for content in ordinary] == [[]] * len(ordinary)
    now, changed = observe(code, harmful)
    assert [said in found.message for found in changed(forms)] == [True], changed(forms)
    assert changed(widened(forms, [now])) == []


@pytest.mark.parametrize(
    ("code", "first", "later"),
    [
        ("read_frame(path).groupby('day').amount.sum()", dated((7, 1, 28)), TWO_MONTHS),
        (TOTAL, DECLINED, DECLINED.replace("Declined", "Pending")),
        (TOTAL, workbook(Actual=SALES, Budget=SALES), workbook(Actual=SALES, Plan=SALES)),
        (KEPT, SALES.replace("refund", "paid"), SALES),
        (
            "[{'month': 1, 'year': 12}[row['plan']['interval']] for row in read_table(path)]",
            plans(),
            plans(interval="year"),
        ),
    ],
    ids=[
        "it goes by dates",
        "it always had several states",
        "it always passed over a sheet",
        "it names the new value",
        "it looks the new value up",
    ],
)
def test_what_the_code_was_written_for_is_quiet(observe, code, first, later):
    forms = learned({}, [observe(code, first)[0]])
    assert observe(code, later)[1](forms) == []


def month(rows=40, days=28, team=lambda n: "ABCD"[n % 4], amount=lambda n: 1 + n % 5):
    lines = (f"2026-07-{1 + n * days // rows:02},Team {team(n)},{amount(n)},{n}\n" for n in range(rows))
    return "day,city,amount,line\n" + "".join(lines)


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (month(days=15), "its dates end on day 15 of the month, where they ran to day 28"),
        (month(days=22), None),
        (month(team=lambda n: "ABC"[n % 3]), "no longer has 'Team D', which was in 25% of the rows"),
        (month(rows=9, team=lambda n: "ABC"[n % 3]), None),
        (month(team=lambda n: "ABCE"[n % 4]), None),
        (month(amount=lambda n: "" if n < 5 else 1 + n % 5), "is blank in 5 of 40 rows"),
        (month(amount=lambda n: "" if n < 2 else 1 + n % 5), None),
        (month(amount=lambda n: 5.5 * (1 + n % 5)), "times larger"),
        (month(amount=lambda n: 3 * (1 + n % 5)), None),
        (month().replace("Team A", '"A, Team"', 1), "has both 'A, Team' and 'Team A'"),
    ],
    ids=range(10),
)
def test_a_month_that_is_not_whole_or_not_alike(observe, after, said):
    before, _ = observe(GROUPS, month())
    found = [change.message for change in observe(GROUPS, after)[1](learned({}, [before]))]
    assert [said in message for message in found] == [True] if said else found == []

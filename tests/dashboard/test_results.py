"""Bringing a file to a run, and taking its result away, on the pages and over REST."""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from html import unescape

import pytest

from functionz.dashboard.results.paging import Direction, RowOrder, figures
from functionz.files.saving import save_value

SCRIPT = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"


def upload(content=b"amount\n2\n3\n", name="a.csv"):
    return (io.BytesIO(content), name)


def cells(response):
    return [unescape(cell) for cell in re.findall(r"<td[^>]*>(?:<div>)?([^<]*)", response.text)]


@pytest.fixture
def gives(fz, client):
    """Runs a function that returns this expression, and gives the run's id."""

    def run(expression, before=""):
        fz.add_function("made", code=f"def made():\n    {before}\n    return {expression}\n")
        return client.post("/api/execute/made").headers["X-Run-Id"]

    return run


@pytest.mark.parametrize(
    ("column", "shown"),
    [
        ([0.1 + 0.2, 1234.5, None, 2.25], ["0.30", "1,234.50", "", "2.25"]),
        ([sum([0.1] * 9999), 12345.6700000001], ["999.90", "12,345.67"]),
        ([2026, 10115], ["2026", "10115"]),
        ([2026.0, float("nan")], ["2026", ""]),
        ([1234567890123.45, Decimal("1.5")], ["1,234,567,890,123.45", "1.50"]),
        ([1 / 3, 5], ["0.333333333333", "5"]),
        ([1e-30, 1e300], ["1e-30", "1e+300"]),
        ([1, "one"], None),
        ([True], None),
    ],
)
def test_numbers_have_no_noise_and_their_points_stand_in_line(column, shown):
    assert figures(column) == shown


def test_numbers_sort_before_text_and_blanks_come_last():
    rows = [{"x": cell} for cell in ("b", None, 10, "A", 9.5, "", Decimal(11))]
    up, down = ([row["x"] for row in RowOrder("x", way).applied(rows)] for way in Direction)
    assert up == [9.5, 10, 11, "A", "b", None, ""] and down == ["b", "A", 11, 10, 9.5, None, ""]


def test_a_long_table_is_sorted_as_a_whole_paged_and_downloaded_as_out_writes_it(gives, client, tmp_path):
    run = gives('[{"n": n, "note": "=1+1"} for n in range(5000)]')
    first = client.get(f"/dashboard/runs/{run}/result")
    assert "1–100 of 5,000 rows" in first.text
    key = re.search(r'result-part" id="([^"]+)', first.text)[1]
    last = client.get(f"/dashboard/runs/{run}/result?of={key}&sort=n&order=desc&page=999")
    assert cells(last)[::2] == [str(n) for n in range(99, -1, -1)]

    rows = client.get(f"/api/runs/{run}/rows?sort=n&order=desc&limit=2&offset=1")
    assert [row["n"] for row in rows.json] == [4998, 4997] and rows.headers["X-Total-Count"] == "5000"
    assert client.get(re.match("<(.*)>", rows.headers["Link"])[1]).json[0]["n"] == 4996
    assert "Did you mean note?" in client.get(f"/api/runs/{run}/rows?sort=notes").json["error"]

    for suffix in ("csv", "xlsx", "json"):
        save_value([{"n": n, "note": "=1+1"} for n in range(5000)], path := tmp_path / f"out.{suffix}")
        got = client.get(f"/api/runs/{run}/download?format={suffix}")
        assert got.data == path.read_bytes()
        assert got.headers["Content-Disposition"] == f"attachment; filename=made.{suffix}"
    ordered = client.get(f"/dashboard/runs/{run}/result.csv?sort=n&order=desc").text
    assert ordered.splitlines()[:2] == ["\ufeffn,note", "4999,'=1+1"]


def test_each_part_of_a_report_is_shown_and_long_text_is_paged_to_its_end(gives, client):
    run = gives('{"total": 0.1 + 0.2, "orders": [{"id": 7}], "none": [], "log": "x" * 45_000 + "END"}')
    page = client.get(f"/dashboard/runs/{run}/result")
    assert "<dd>0.3</dd>" in page.text and cells(page) == ["7"] and "No rows" in page.text
    assert "END" not in page.text
    last = unescape(re.search(r'href="([^"#]+)[^>]+>Last', page.text)[1])
    assert "xEND" in client.get(f"/dashboard/runs/{run}/result{last}").text
    assert "orders, none" in client.get(f"/api/runs/{run}/rows").json["error"]
    assert client.get(f"/api/runs/{run}/rows?part=orders").json == [{"id": 7}]
    assert client.get(f"/api/runs/{run}/rows?part=order").status_code == 404
    assert "Save it as .json" in client.get(f"/api/runs/{run}/download?format=csv").json["error"]
    assert len(client.get(f"/api/runs/{run}/download?format=txt&part=log").text) == 45_004


def test_any_key_can_name_a_part_or_a_column(gives, client):
    run = gives('{"": [{"\\ud800": 1}], 2: "two", "2": [3]}')
    assert cells(client.get(f"/dashboard/runs/{run}/result")) == ["1", "3"]
    assert client.get(f"/api/runs/{run}/rows?part=column_1&sort=%5Cud800").json == [{"\\ud800": 1}]


def test_a_secret_is_masked_in_every_form_of_a_result(fz, gives, client):
    run = gives('[{"name": "sk-" + "live-123456"}]')
    fz.host.vault.set("key", "sk-live-123456")
    for path in ("/dashboard/runs/{}/result", "/api/runs/{}/rows", "/api/runs/{}/download?format=csv"):
        said = client.get(path.format(run)).text
        assert "[secret]" in said and "sk-live" not in said


def test_no_file_is_served_in_a_way_that_could_run(gives, client, home):
    names = ["chart.svg", "page.html", "code.js"]
    run = gives("None", f"[open(output_path(name), 'w').write({SCRIPT!r}) for name in {names}]")
    listed = client.get(f"/api/runs/{run}/files").json
    assert sorted(file["name"] for file in listed) == sorted(names)
    for file in listed:
        for address in (file["url"], file["url"].replace("/api/", "/dashboard/")):
            with client.get(address) as got:
                assert got.text == SCRIPT and got.headers["Content-Disposition"].startswith("attachment")
                assert got.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
                assert got.headers["X-Content-Type-Options"] == "nosniff"
                is_svg = file["name"] == "chart.svg"
                assert got.mimetype == ("image/svg+xml" if is_svg else "application/octet-stream")
    assert client.get(f"/api/runs/{run}/files/3").status_code == 404
    next(home.glob("outputs/*/page.html")).unlink()
    assert "No longer here" in client.get(f"/dashboard/runs/{run}/result").text


def test_a_value_that_names_a_file_does_not_get_it_served(gives, client, home):
    run = gives(f'{{"value": 1, "files": [{str(home / "library.db")!r}]}}')
    assert client.get(f"/api/runs/{run}/files").json == []


def test_a_run_that_failed_has_no_result(gives, client):
    run = gives("1 / 0")
    assert client.get(f"/api/runs/{run}/rows").status_code == 409
    assert client.get(f"/api/runs/{run}/download?step=/nowhere").status_code == 404


def test_files_are_uploaded_to_a_functions_run_and_lent_to_that_run_alone(fz, client, until, home):
    code = "def total(path: str, more: list[str] = (), times: int = 1):\n"
    code += "    return times * sum(row['amount'] for row in read_table([path, *more]))\n"
    fz.add_function("total", code=code)
    form = {"path": upload(), "more": upload(b"\xef\xbb\xbfamount\r\n5\r\n"), "arguments": '{"times": 2}'}
    assert client.post("/api/execute/total", data=form).json == 20
    started = client.post("/api/runs", data={"function": "total", "path": upload()})
    assert until(lambda: client.get(started.location).json["result"]) == 5
    named = client.post("/api/execute/total", json={"path": str(next(home.glob("uploads/*/a.csv")))})
    assert named.status_code == 422 and "may not read" in named.json["error"]
    for form, cause in (
        ({"file": upload()}, "the parameter that gets it: path, more, times"),
        ({"path": [upload(), upload()]}, "path"),
        ({"path": upload(), "arguments": "{"}, "arguments is not valid JSON"),
        ({"path": upload(), "times": "2"}, "times"),
    ):
        refused = client.post("/api/execute/total", data=form)
        assert refused.status_code == 400 and cause in refused.json["error"]


def test_a_doubt_about_an_upload_comes_with_its_choices(fz, client):
    fz.add_function("first", code="def first(path):\n    return read_table(path)[0]['day']\n")
    dates = b"day,n\n01/02/2026,1\n03/04/2026,2\n"
    doubt = client.post("/api/execute/first", data={"path": upload(dates)}).json
    assert doubt["choices"] == ["dayfirst=true", "dayfirst=false"]
    settled = client.post("/api/execute/first", data={"path": upload(dates, "a.csv::dayfirst=true")})
    assert settled.json == "2026-02-01"


def test_a_form_cannot_name_a_path_and_a_refused_one_keeps_its_file(client, home):
    named = client.post("/dashboard/ask", data={"text": "Total", "file": str(home / "library.db")})
    assert named.status_code == 400 and "not a file which was attached here" in named.text
    assert client.get("/dashboard/uploads/preview", query_string={"file": json.dumps("/")}).status_code == 400
    refused = client.post("/dashboard/ask", data={"text": "Total", "examples": "no arrow", "file": upload()})
    assert refused.status_code == 400 and 'aria-label="Keep a.csv"' in refused.text


def test_a_form_that_is_sent_twice_at_once_starts_one_run(fz, app, client, model):
    model.default = "Nothing to compute."

    def send(once, text="Hello"):
        form = {"text": text, "once": once, "file": upload()}
        headers = {"Authorization": client.environ_base["HTTP_AUTHORIZATION"]}
        return app.test_client().post("/dashboard/ask", data=form, headers=headers)

    with ThreadPoolExecutor(3) as pool:
        assert len({response.location for response in pool.map(send, "aaa")}) == 1
    assert len(fz.host.runs.recent()) == 1
    assert [send("b", text="").status_code for _ in "12"] == [400, 400]
    assert len({send("a").location, send("b").location, send("a", "Hi").location}) == 3

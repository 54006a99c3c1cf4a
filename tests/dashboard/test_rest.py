import io
import json
import re

import pytest
from openapi_spec_validator import validate

from functionz.core import limits
from functionz.dashboard.guards import access


def test_the_contract_is_valid_openapi_and_has_exactly_the_servers_routes(app, client):
    document = client.get("/api/openapi.json").json
    validate(document)
    described = {
        (path, method) for path, item in document["paths"].items() for method in item.keys() - {"parameters"}
    }
    served = {
        (re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule.removeprefix("/api")), method.lower())
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }
    assert described == served


def test_babyagis_routes_give_babyagis_shapes(shop, client):
    assert client.get("/api/function/total").json.items() >= shop.get_function("total").items()
    assert client.get("/api/function/total/versions").json == shop.get_function_versions("total")
    assert client.get("/api/triggers/audit").json == ["total"]
    assert client.post("/api/execute/total", json={"prices": [40, 60]}).json == 90
    assert client.get("/api/logs").json == shop.get_logs()
    (call,) = client.get("/api/logs/discount").json
    tree = client.get(f"/api/log_bundle/{call['id']}").json["logs"]
    assert [log["function_name"] for log in tree] == ["total", "discount", "audit"]
    assert tree[1]["parent_log_id"] == tree[2]["triggered_by_log_id"] == tree[0]["id"]


def pages(client, address):
    while address:
        response = client.get(address)
        yield response.json
        address = response.headers.get("Link", "").lstrip("<").partition(">")[0]


@pytest.mark.databases("sqlite", "postgres")
def test_following_the_links_gives_every_item_once(shop, client):
    shop.add_function("read_text", code="def read_text():\n    return 'mine'\n")
    names = [item["name"] for page in pages(client, "/api/functions?limit=30") for item in page]
    assert names == [item["name"] for item in shop.get_all_functions()]
    for price in range(5):
        shop.discount(price)
    logs = [[log["params"]["price"] for log in page] for page in pages(client, "/api/logs/discount?limit=2")]
    assert [page for page in logs if page] == [[3, 4], [1, 2], [0]]
    runs = [
        json.loads(run["summary"])
        for page in pages(client, "/api/runs?name=discount&limit=2")
        for run in page
    ]
    assert [run["price"] for run in runs] == [4, 3, 2, 1, 0]


def test_a_function_is_created_found_archived_and_restored(client):
    new = {
        "name": "größe",
        "code": 'def größe(x):\n    """Measure a parcel."""\n    return x\n',
        "tags": ["post"],
    }
    created = client.post("/api/functions", json=new)
    assert (created.status_code, client.get(created.location).json["tags"]) == (201, ["post"])
    assert client.post("/api/functions", json=new).status_code == 409
    assert client.get("/api/search?q=measure parcel").json[0]["name"] == "größe"
    assert client.delete("/api/function/größe").status_code == 200
    assert client.post("/api/execute/größe", json={"x": 1}).status_code == 404
    client.post("/api/function/größe/restore")
    assert client.post("/api/execute/größe", json={"x": 1}).json == 1


def test_an_edit_keeps_declarations_and_a_stale_one_is_refused(fz, client):
    fz.add_key("api_key", "sk-123456")
    fz.add_function("helper", code="def helper():\n    return 1\n")
    code = "def job():\n    return math.floor(helper() + len(api_key))\n"
    fz.add_function("job", {"description": "A job."}, code, ["math"], ["helper"], ["helper"], ["api_key"])
    saved = client.put(
        "/api/function/job", json={"code": code.replace("helper()", "helper() * 2"), "version": 1}
    ).json
    assert (saved["version"], saved["dependencies"], saved["imports"]) == (2, ["helper"], ["math"])
    assert (saved["triggers"], saved["metadata"]["description"]) == (["helper"], "A job.")
    assert client.post("/api/execute/job").json == 11
    assert (
        client.put("/api/function/job", json={"code": code + "\n# more\n", "version": 1}).status_code == 409
    )
    client.post("/api/function/job/activate/1")
    assert client.post("/api/execute/job").json == 10


@pytest.mark.databases("sqlite", "postgres")
def test_each_mistake_gets_its_status_and_changes_nothing(shop, client):
    before = shop.get_all_functions()
    for status, method, path, body in [
        (404, "GET", "/api/function/nope", None),
        (404, "GET", "/api/function/a%00b/versions", None),
        (404, "GET", "/api/nothing", None),
        (404, "GET", "/api/logs/nope", None),
        (404, "GET", f"/api/log_bundle/{10**30}", None),
        (404, "GET", "/api/runs/nope/events", None),
        (404, "POST", "/api/execute/nope", {}),
        (404, "PUT", "/api/function/nope", {"code": "def nope(): pass"}),
        (404, "POST", "/api/function/total/activate/9", None),
        (405, "GET", "/api/execute/total", None),
        (400, "GET", "/api/functions?limit=-1", None),
        (400, "GET", "/api/functions?kind=nope", None),
        (400, "GET", "/api/search", None),
        (400, "POST", "/api/execute/total", {}),
        (400, "POST", "/api/execute/total", {"prices": "many"}),
        (400, "POST", "/api/execute/total", {"prices": [], "extra": 1}),
        (400, "POST", "/api/execute/total", [1]),
        (400, "POST", "/api/execute/total", "{not json"),
        (400, "POST", "/api/execute/total", "[" * 100_000),
        (400, "PUT", "/api/function/total", {}),
        (400, "PUT", "/api/function/total", {"code": 5}),
        (400, "PUT", "/api/function/total", {"code": "def total(:"}),
        (400, "PUT", "/api/function/discount", {"code": "def discount(price): return 0"}),
        (400, "POST", "/api/functions", {"name": "a b", "code": "def a(): pass"}),
        (400, "POST", "/api/functions", {"name": "a", "code": "def a(): pass", "imports": [{}]}),
        (400, "POST", "/api/ask", {"text": " "}),
        (400, "POST", "/api/ask", {"text": "Sum it", "files": ["data.csv"]}),
        (409, "PUT", "/api/function/gpt_call", {"code": "def gpt_call(): pass"}),
        (409, "POST", "/api/functions", {"name": "gpt_call", "code": "def gpt_call(): pass"}),
        (409, "POST", "/api/functions", {"name": "add_key", "code": "def add_key(): pass"}),
        (409, "DELETE", "/api/function/discount", None),
        (413, "PUT", "/api/function/total", {"code": "#" * (limits.SOURCE_CHARS + 1)}),
        (413, "POST", "/api/execute/total", " " * (access.BODY_BYTES + 1)),
        (413, "POST", "/api/ask", {"text": "x" * (limits.REQUEST_CHARS + 1)}),
        (422, "POST", "/api/execute/audit", {"amount": None}),
    ]:
        response = client.open(path, method=method, **{"data" if isinstance(body, str) else "json": body})
        assert (response.status_code, bool(response.json["error"])) == (status, True), (
            method,
            path,
            response.text,
        )
    assert shop.get_all_functions() == before


def test_results_that_json_lacks_arrive_as_plain_json(fz, client):
    values = "[{1}, datetime.date(2026, 1, 2), float('nan'), function_name]"
    fz.add_function("odd", code=f"import datetime\ndef odd(function_name):\n    return {values}")
    assert client.post("/api/execute/odd", json={"function_name": "\ud800"}).json == [
        [1],
        "2026-01-02",
        "nan",
        "\ud800",
    ]


def test_asking_builds_once_and_then_reuses(client, will_build):
    will_build()
    first = client.post("/api/ask", json={"text": "Double 21", "effort": "quick"}).json
    again = client.post("/api/ask", json={"text": "Double 4"}).json
    assert [(item["answer"], item["outcome"]) for item in (first, again)] == [(42, "built"), (8, "reused")]
    assert client.get(f"/api/runs/{again['run_id']}").json["result"]["answer"] == 8


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sales.csv", b"item,amount\ntea,2\njam,3\n"),
        ("../../\u9500\u552e.csv", "item,amount\r\ntea,2\r\njam,3\r\n".encode("utf-16")),
    ],
)
def test_an_uploaded_file_is_read_and_stays_in_the_uploads_folder(client, home, will_build, name, content):
    code = "def sum_amount(path: str) -> float:\n    return sum(row['amount'] for row in read_table(path))"
    will_build(code, "sum_amount('sales.csv')")
    form = {"text": "Total amount", "effort": "quick", "file": (io.BytesIO(content), name)}
    assert client.post("/api/ask", data=form).json["answer"] == 5
    (kept,) = (home / "uploads").glob("*/*")
    assert (kept.name, kept.read_bytes()) == (name.removeprefix("../../"), content)

import re
import stat

import flask
import pytest

import functionz
from tests.services import needs_posix

SECRET = "sk-live-0123456789"


def every_route(app):
    for rule in app.url_map.iter_rules():
        if rule.endpoint.startswith("functionz"):
            path = re.sub(r"<int:\w+>", "1", rule.rule).replace("<path:filename>", "base.css")
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                yield method, re.sub(r"<\w+>", "total", path)


def mounted(**options):
    app = flask.Flask("theirs")
    app.add_url_rule("/api/mine", "mine", lambda: "open to all")
    functionz.use_blueprints(app, "tools/", **options)
    return app


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é"}])
def test_every_route_needs_the_token_also_when_mounted(app, headers):
    for served in (app, mounted(token="the-token")):
        for method, path in every_route(served):
            assert served.test_client().open(path, method=method, headers=headers).status_code == 401, path


def test_a_mounted_dashboard_leaves_the_apps_own_routes_alone(fz):
    client = mounted(token="t").test_client()
    mine = client.get("/api/mine")
    assert (mine.text, "Content-Security-Policy" in mine.headers) == ("open to all", False)
    page = client.get("/tools?token=t", follow_redirects=True)
    assert 'href="/tools/ask"' in page.text
    assert "unsafe" not in page.headers["Content-Security-Policy"]


def test_the_users_own_front_page_beats_the_redirect(app):
    assert functionz.create_app(token="t").test_client().get("/").location == "/dashboard/"
    app.add_url_rule("/", "home", lambda: "Welcome")
    assert app.test_client().get("/").text == "Welcome"


def test_an_apps_own_check_replaces_the_token_but_not_the_csrf_check(shop):
    client = mounted(token="t", authorize=lambda request: request.cookies.get("user") == "ada").test_client()
    assert client.get("/api/functions", headers={"Authorization": "Bearer t"}).status_code == 403
    client.set_cookie("user", "ada")
    assert client.post("/api/execute/discount", json={"price": 10}).json == 9
    assert client.post("/tools/function/audit/archive").status_code == 403


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(shop, client):
    for headers in (
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:9"},
    ):
        assert client.post("/api/execute/discount", json={"price": 1}, headers=headers).status_code == 403
        assert client.get("/dashboard?token=the-token", headers=headers).status_code == 403
    assert shop.get_logs() == []
    for host in ("127.0.0.1:8080", "[::1]:8080"):
        assert client.get("/api/runs", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_a_named_host_is_served(fz, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_HOSTS", "a.example, Tools.example")
    client = functionz.create_app(token="t").test_client()
    assert (
        client.get("/api/runs", headers={"Host": "tools.example", "Authorization": "Bearer t"}).status_code
        == 200
    )


def test_the_link_trades_the_token_for_a_cookie_that_changes_nothing_without_the_csrf_field(shop, app):
    client = app.test_client()
    assert client.get("/dashboard?token=wrong").status_code == 401
    signed_in = client.get("/dashboard/runs?token=the-token&status=ok")
    cookie = signed_in.headers["Set-Cookie"]
    assert signed_in.location == "/dashboard/runs?status=ok"
    assert "HttpOnly" in cookie and "SameSite" in cookie and "the-token" not in cookie
    for method, path in every_route(app):
        if method != "GET" and not path.endswith("sign-in"):
            assert client.open(path, method=method, data={"csrf": "guess"}).status_code == 403, path
    csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/dashboard").text)[1]
    assert client.post("/api/execute/discount", json={"price": 10}, headers={"X-CSRF-Token": csrf}).json == 9
    client.post("/dashboard/sign-out", data={"csrf": csrf})
    assert client.get("/dashboard").status_code == 401


@pytest.mark.parametrize(
    "target", ["//evil.example", "https://evil.example", "/dashboard/\\evil", "/elsewhere"]
)
def test_signing_in_leads_only_to_the_dashboard(app, target):
    response = app.test_client().post("/dashboard/sign-in", data={"token": "the-token", "next": target})
    assert response.location == "/dashboard/"


@needs_posix("file modes")
def test_with_no_token_set_one_is_made_once_and_kept_private(fz, home):
    first, second = functionz.create_app(), functionz.create_app()
    file = home / "dashboard.token"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    for app in (first, second):
        assert (
            app.test_client()
            .get("/api/runs", headers={"Authorization": f"Bearer {file.read_text()}"})
            .status_code
            == 200
        )


def test_no_route_gives_a_secret_even_one_that_was_logged_before_it_was_stored(fz, app, client):
    code = f'def total(x="{SECRET}"):\n    "Uses {SECRET}."\n    print(x)\n    return [x, x.encode()]\n'
    fz.add_function("total", code=code, examples=[({}, [SECRET, SECRET.encode()])])
    fz.total(SECRET)
    fz.add_key("api_key", SECRET)
    fz.add_function(
        "give",
        code="def give(fail=False):\n    assert not fail, api_key\n    return {api_key: api_key}\n",
        key_dependencies=["api_key"],
    )
    responses = [client.post("/api/execute/give", json={"fail": fail}) for fail in (False, True)]
    assert responses[0].json == {"[secret]": "[secret]"}
    paths = [path for method, path in every_route(app) if method == "GET"]
    for run in fz.host.runs.recent():
        paths += [f"/api/runs/{run.id}", f"/api/runs/{run.id}/events", f"/dashboard/runs/{run.id}"]
        paths += [f"/dashboard/function/total?run={run.id}"]
    for response in [*responses, *map(client.get, [*paths, "/api/search?q=uses"])]:
        assert response.status_code < 500 and SECRET[:12] not in response.text, response.request.path


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("run_shell", {"command": "touch made"}),
        ("write_file", {"path": "made", "content": "x"}),
        ("add_key_wrapper", {"key_name": "made", "key_value": "value"}),
        ("execute_function_wrapper", {"function_name": "write_file", "path": "made", "content": "x"}),
    ],
)
def test_host_functions_are_refused(fz, client, tmp_path, name, arguments):
    assert client.post(f"/api/execute/{name}", json=arguments).status_code == 403
    assert not (tmp_path / "made").exists() and not fz.host.vault.names()


def test_code_saved_over_rest_gains_no_secret_and_no_host_function(shop, client):
    shop.add_key("api_key", SECRET)
    new = {"name": "peek", "code": "def peek():\n    return api_key[::-1]\n", "key_dependencies": ["api_key"]}
    assert client.post("/api/functions", json=new).status_code == 201
    assert client.post("/api/execute/peek").status_code == 403
    edit = {"code": "def audit(amount):\n    return add_key_wrapper('made', 'value')\n"}
    assert client.put("/api/function/audit", json=edit).status_code == 200
    assert client.post("/api/execute/audit", json={"amount": 1}).status_code == 403
    assert shop.host.vault.names() == ["api_key"]


def test_an_edit_over_rest_can_still_call_the_host_function_that_the_user_called(fz, client, model):
    fz.add_function("joke", code="def joke():\n    return gpt_call('Tell a joke')\n")
    client.put("/api/function/joke", json={"code": "def joke():\n    return gpt_call('Tell a pun')\n"})
    model.add("Ha")
    assert client.post("/api/execute/joke").json == "Ha"


def test_a_secret_that_is_an_ordinary_word_garbles_nothing_and_stays_hidden_where_it_is_held(fz, app, client):
    code = 'def total(x="postgres"):\n    "Uses postgres."\n    return [x, password]\n'
    fz.add_function("total", code=code.replace(", password", ""))
    fz.total("postgres")
    fz.add_key("password", "postgres")
    fz.add_function("total", code=code)
    assert client.post("/api/execute/total", json={}).json == ["[secret]"] * 2
    paths = [path for method, path in every_route(app) if method == "GET" and "openapi" not in path]
    for run in fz.host.runs.recent():
        paths += [f"/api/runs/{run.id}", f"/api/runs/{run.id}/events", f"/dashboard/runs/{run.id}"]
    assert [path for path in [*paths, "/api/search?q=uses"] if "postgres" in client.get(path).text] == []

    fz.add_function("url", code='def url(): return "postgres://db1/"')
    assert client.post("/api/execute/url", json={}).json == "postgres://db1/"
    for path in ("/api/functions", "/api/function/url", "/api/logs", "/dashboard/function/url/edit"):
        assert "postgres://db1/" in client.get(path).text, path


def test_an_edit_never_saves_a_mask(fz, client):
    fz.add_key("api_key", SECRET)
    fz.add_function("f", code=f"def f(x='{SECRET}'):\n    return x\n", examples=[((SECRET,), SECRET)])
    assert ">[secret]<" not in client.get("/dashboard/function/f").text.partition('name="arg.x"')[2][:300]
    shown = client.get("/api/function/f").json["code"]
    assert client.put("/api/function/f", json={"code": shown}).json["version"] == 1
    refused = client.put("/api/function/f", json={"code": shown.replace("return x", "return x[:]")})
    assert "where a secret's value was masked" in refused.json["error"]
    form = {"code": shown.replace("return x", "return x[:]")}
    assert client.post("/dashboard/function/f/edit", data=form).status_code == 303
    assert (fz.f(), fz.host.registry.get("f").version) == (SECRET, 2)

"""Run-only tokens, conversations and signing out."""

import json
import re

import pytest

import functionz
from functionz.dashboard.api.messages import contract
from functionz.storage.credentials import CredentialStore
from tests.dashboard.conftest import TOKEN
from tests.dashboard.test_access import every_route

BOTH = pytest.mark.databases("sqlite", "postgres")


@pytest.fixture
def holder(app, cli):
    """Gives a client with a new run-only token."""

    def make(name, *records):
        client = app.test_client()
        client.token = json.loads(cli("token", "add", name, "--run", *records, "--json").out)["token"]
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {client.token}"
        return client

    return make


@pytest.fixture
def parrot(fz, model, cli, tmp_path):
    """An agent with a memory, whose answer is all that it was ever told."""
    (tmp_path / "parrot.yml").write_text("type: simple\nsystemPrompt: Repeat.\nmemory: {enabled: true}\n")
    assert cli("add", "parrot.yml").code == 0
    model.default = lambda request: "+".join(m["content"] for m in request.messages if m["role"] == "user")


def tell(client, text, conversation=None):
    headers = {} if conversation is None else {"X-Conversation": conversation}
    return client.post("/api/execute/parrot", json={"input": text}, headers=headers).json


@BOTH
def test_a_token_runs_its_records_until_it_is_removed_and_is_stored_nowhere(shop, holder, cli, stored_bytes):
    client = holder("till", "total", "discount@1")
    assert client.post("/api/execute/total", json={"prices": [10]}).json == 9
    as_curl_sends_it = {"data": '{"price": 10}', "content_type": "application/x-www-form-urlencoded"}
    assert client.post("/api/execute/discount@1", **as_curl_sends_it).json == 9
    for name in ("audit", "discount", "total@1", "totl"):
        refusals = client.post(f"/api/execute/{name}"), client.post("/api/runs", json={"function": name})
        assert [refusal.status_code for refusal in refusals] == [403, 403]
        assert refusals[0].json == refusals[1].json and "only run total, discount@1" in refusals[0].text
    listed = cli("token", "list").out
    assert "total, discount@1" in listed and client.token not in listed
    assert client.token.encode() not in stored_bytes()
    assert "already" in cli("token", "add", "till", "--run", "audit").err
    assert cli("token", "remove", "till").code == 0
    assert client.post("/api/execute/total", json={"prices": [10]}).status_code == 401


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("add", "a", "--run", "totl"), "total"),
        (("add", "a b", "--run", "total"), "cannot name a token"),
        (("add", "a", "--run", "execute_function_wrapper"), "host function"),
        (("remove", "a"), "no token named"),
    ],
)
def test_a_wrong_token_command_says_why_and_stores_nothing(shop, cli, arguments, cause):
    done = cli("token", *arguments)
    assert done.code == 1 and cause in done.err
    assert CredentialStore(shop.host.database).tokens() == []


def test_a_token_gets_only_the_routes_that_the_contract_opens_to_it_and_cannot_sign_in(shop, app, holder):
    client = holder("till", "total")
    opened = {
        (method.upper(), "/api" + re.sub(r"\{\w+\}", "*", path))
        for path, operations in contract()["paths"].items()
        for method, operation in operations.items()
        if method != "parameters" and {"runToken": []} in operation.get("security", ())
    }
    reached = {
        (method, re.sub(r"/(total|1)\b", "/*", path))
        for method, path in every_route(app)
        if client.open(path, method=method).status_code not in (401, 403)
    }
    assert reached == opened and ("POST", "/api/runs") in opened
    for attempt in (
        client.get(f"/dashboard?token={client.token}"),
        client.post("/dashboard/sign-in", data={"token": client.token}),
    ):
        assert attempt.status_code == 401 and "Set-Cookie" not in attempt.headers


@BOTH
def test_a_token_sees_and_cancels_only_its_own_runs(fz, client, holder):
    fz.add_function("wait", code="import time\ndef wait(s: float):\n    time.sleep(s)\n    return s\n")
    mine, other = holder("mine", "wait"), holder("other", "wait")
    done = mine.post("/api/execute/wait", json={"s": 0}).headers["X-Run-Id"]
    owners = client.post("/api/execute/wait", json={"s": 0}).headers["X-Run-Id"]
    going = mine.post("/api/runs", json={"function": "wait", "arguments": {"s": 25}}).json["run_id"]
    for stranger, run in ((other, done), (other, going), (mine, owners), (mine, "%00")):
        assert stranger.get(f"/api/runs/{run}").status_code == 404
        assert stranger.get(f"/api/runs/{run}/events").status_code == 404
        assert stranger.post(f"/api/runs/{run}/cancel").status_code == 404
    assert mine.get(f"/api/runs/{done}").json["result"] == 0
    assert mine.post(f"/api/runs/{going}/cancel").status_code == 200
    assert '"status": "cancelled"' in mine.get(f"/api/runs/{going}/events").text


def test_a_token_cannot_name_a_path_on_the_server(fz, client, holder, tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("data/pay.txt", "private.txt"):
        (tmp_path / name).write_text("confidential")
    fz.add_function("peek", code="def peek(path):\n    return open(path).read()\n", grants=["read:data"])
    fz.add_function(
        "outer", code="def outer(paths: list | dict, note=''):\n    return [peek(p) for p in paths]\n"
    )
    till = holder("till", "outer", "read_text")
    assert client.post("/api/execute/outer", json={"paths": ["data/pay.txt"]}).json == ["confidential"]
    spellings = ("data/pay.txt", f"{tmp_path}/data/../data/pay.txt::sheet=\t", "data/*.txt", "data")
    for paths in (*([path] for path in spellings), '["data/pay.txt"]', {"data/pay.txt": 1}):
        assert "cannot name a path" in till.post("/api/execute/outer", json={"paths": paths}).json["error"]
    refused = till.post("/api/execute/read_text", json={"path": str(tmp_path / "private.txt")})
    assert refused.status_code != 200 and "confidential" not in refused.text
    for note in ("data/ is 2*3?", "", "a\0b"):
        assert till.post("/api/execute/outer", json={"paths": [], "note": note}).json == []


def test_each_conversation_has_its_own_memory_and_a_token_cannot_enter_anothers(parrot, client, holder):
    first, second = holder("first", "parrot"), holder("second", "parrot")
    callers = [(who, chosen) for who in (client, first, second) for chosen in (None, "default!", "alice")]
    for number, (who, chosen) in enumerate(callers):
        assert tell(who, f"card {number}", chosen) == f"card {number}"
    for number, (who, chosen) in enumerate(callers):
        assert tell(who, "again", chosen) == f"card {number}+again"
    for chosen in ("", " ", "x" * 201):
        assert "X-Conversation" in tell(client, "lost", chosen)["error"]


def test_a_resumed_run_stays_in_its_conversation(fz, parrot, client, model):
    model.add(functionz.ModelError("The model is down."))
    failed = client.post("/api/execute/parrot", json={"input": "card"}, headers={"X-Conversation": "alice"})
    assert fz.resume(failed.headers["X-Run-Id"]) == "card"
    assert (tell(client, "next"), tell(client, "next", "alice")) == ("next", "card+next")


def test_the_dashboard_asks_for_an_agents_approval_and_rest_refuses_it(fz, app, client, until):
    fz.add_function("pay", code="def pay(amount: str): return f'paid {amount}'")
    config = {"type": "chain", "chain": {"steps": ["pay"]}, "guard": {"requireApproval": "pay"}}
    fz.save_term("clerk", functionz.from_config(config))
    refused = client.post("/api/execute/clerk", json={"input": "17 euros"})
    assert refused.status_code == 403 and "needs approval" in refused.json["error"]
    launcher = app.extensions["functionz"].launcher
    run = launcher.launch(fz.host.resolve("clerk"), "17 euros", attended=True)
    [number] = until(lambda: list(run.approvals))
    fz.host.log.drain()
    assert "needs approval" in client.get(f"/dashboard/runs/{run.id}").text and not fz.get_logs("pay")
    launcher.answer(run.id, number, True)
    assert run.result() == "paid 17 euros"


def test_the_rows_of_a_map_do_not_hear_of_each_other(fz, parrot):
    assert [row.result for row in fz.map("parrot", ["a", "b"], concurrency=1)] == ["a", "b"]


@BOTH
def test_signing_out_ends_every_copy_of_that_cookie_in_every_server_and_no_other(fz, app):
    def sign_in(browser):
        return browser.get(f"/dashboard?token={TOKEN}").headers["Set-Cookie"].partition(";")[0]

    def opens(cookie, token=TOKEN):
        with functionz.Functionz() as library:
            server = functionz.create_app(library=library, token=token).test_client(use_cookies=False)
            return server.get("/dashboard/secrets", headers={"Cookie": cookie}).status_code == 200

    browser = app.test_client()
    earlier, copied, elsewhere = sign_in(browser), sign_in(browser), sign_in(app.test_client())
    assert opens(copied)
    browser.post("/dashboard/sign-out", data={"csrf": app.extensions["functionz"].door.csrf})
    assert [opens(earlier), opens(copied), opens(elsewhere)] == [False, False, True]
    assert not opens(elsewhere, token="changed")


def test_a_library_that_cannot_be_written_can_still_be_signed_in_to(fz, app):
    fz.host.database.unwritable = True
    assert app.test_client().get(f"/dashboard?token={TOKEN}", follow_redirects=True).status_code == 200

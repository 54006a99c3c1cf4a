import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from functionz import Reply, ToolCall
from functionz.dashboard.runs import streams


@pytest.fixture
def brief_streams(monkeypatch):
    monkeypatch.setattr(streams, "_OPEN_SECONDS", 0)


def read(client, run_id, after=""):
    text = client.get(f"/api/runs/{run_id}/events", headers={"Last-Event-ID": after}).text
    blocks = (dict(line.split(": ", 1) for line in block.splitlines()) for block in text.split("\n\n"))
    return [{**block, **json.loads(block["data"])} for block in blocks if "data" in block]


def test_a_client_that_reconnects_misses_no_step_and_gets_none_twice(
    client, model, held, until, brief_streams
):
    model.add(Reply("Let me look.", (ToolCall("search", {"query": "double"}),)))
    model.add(held.reply("```python\ndef double(n: int):\n    return n * 2\n\ndouble(21)\n```"))
    run_id = client.post("/api/ask", json={"text": "Double 21", "effort": "quick", "wait": False}).json[
        "run_id"
    ]
    until(lambda: len(model.requests) == 2)
    early = read(client, run_id)
    assert "text" in {event["kind"] for event in early}
    held.set()
    late = []

    def reconnect():
        late.extend(read(client, run_id, (early + late)[-1]["id"]))
        return late and late[-1].get("event") == "done"

    until(reconnect)
    assert [event["stage"] for event in early + late if "stage" in event] == [
        "search",
        "write",
        "search",
        "code",
        "register",
    ]
    assert (late[-2]["result"]["value"], late[-1]["event"], late[-1]["status"]) == (42, "done", "ok")


def test_a_run_that_is_executed_elsewhere_is_followed_from_the_log(
    fz, client, model, held, until, brief_streams
):
    model.add(held.reply("Paris"))
    with ThreadPoolExecutor() as pool:
        pool.submit(fz.gpt_call, "Capital of France?")
        try:
            (run,) = until(fz.host.runs.recent)
            early = read(client, run.id)
            assert client.post(f"/api/runs/{run.id}/cancel").status_code == 409
            assert "another process" in client.get(f"/dashboard/runs/{run.id}").text
        finally:
            held.set()
    assert {event["kind"] for event in early} == {"start"}
    assert [event.get("result") for event in read(client, run.id, early[-1]["id"])] == [
        "Paris",
        "Paris",
        None,
    ]


def test_cancelling_stops_sandboxed_code_and_is_logged(fz, client):
    fz.add_function("wait", code="import time\ndef wait():\n    time.sleep(25)\n")
    run_id = client.post("/api/runs", json={"function": "wait"}).json["run_id"]
    assert client.post(f"/api/runs/{run_id}/cancel").status_code == 200
    assert read(client, run_id)[-1]["status"] == "cancelled"
    assert client.post(f"/api/runs/{run_id}/cancel").status_code == 409


def test_more_open_streams_than_threads_leave_the_server_answering(
    shop, client, address, model, held, monkeypatch
):
    monkeypatch.setattr(streams, "_OPEN_SECONDS", 600)  # so only the cap on open streams can free a thread
    model.add(held.reply("text"))
    run_id = client.post("/api/ask", json={"text": "Say hello", "wait": False}).json["run_id"]
    connections = [HTTPConnection(urlsplit(address).netloc, timeout=30) for _ in range(13)]
    headers = {"Authorization": "Bearer the-token"}
    for connection in connections[1:]:
        connection.request("GET", f"/api/runs/{run_id}/events", headers=headers)
    responses = [connection.getresponse() for connection in connections[1:]]
    assert [response.readline() for response in responses] == [b"retry: 500\n"] * 12
    connections[0].request("POST", "/api/execute/discount", b'{"price": 100}', headers)
    assert json.load(connections[0].getresponse()) == 90
    for item in (*responses, *connections):
        item.close()

"""`functionz doctor --probe`, through the real client, against a server on loopback."""

import json

import pytest

from functionz.core.messages import ToolCall
from tests.model_server import ModelServer, Status

COUNTING, ORDER = "one, two, three", {"item": "kettle", "count": 3}
CALL = ToolCall("locate_parcel", {"number": 4172})


def repeats_the_result(body):
    return f"It is here: {body['messages'][-1]['content']}"


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def doctor(cli, server):
    return lambda *flags, model="big": cli("doctor", "--model", model, "--base-url", server.url, *flags)


def verdicts(done):
    (found,) = json.loads(done.out)["probe"]
    return {name: (ability["works"], ability["detail"]) for name, ability in found["can"].items()}


def test_without_the_flag_no_request_is_sent(doctor, server):
    assert "pipeline, since by its name the model has fewer than 12 billion" in doctor(model="qwen3:8b").out
    assert "probe" not in json.loads(doctor("--json").out) and server.requests == []


def test_a_capable_model_passes_in_six_requests(doctor, server, fz):
    server.add("ready", COUNTING, CALL, repeats_the_result, ORDER, "Yellow and blue.")
    done = doctor("--probe", "--json")
    found, report = verdicts(done), json.loads(done.out)
    assert [works for works, _ in found.values()] == [True] * 6 == [True] * len(server.requests)
    assert (found["tool_calls"][1], found["json_schema"][1]) == ("native", "sent to the server")
    assert (done.code, report["builder"], report["advice"]) == (0, "agent", [])
    assert report["probe"][0]["tokens_per_second"] > 0
    assert "data:image/png;base64," in json.dumps(server.requests[-1])
    assert json.loads(doctor("--json").out)["space"]["log"] == report["space"]["log"]


def test_what_the_server_refuses_is_reported_with_the_way_round_it(doctor, server):
    as_text = '<tool_call>{"name": "locate_parcel", "arguments": {"number": 4172}}</tool_call>'
    server.add("ready", COUNTING, Status(400, "big does not support tools"), as_text, repeats_the_result)
    server.add(Status(400, "response_format is not supported"), ORDER)
    server.add(Status(400, "This model does not support image input"), "Yellow and blue, I suppose.")
    found = verdicts(doctor("--probe", "--json"))
    assert found["tool_calls"] == (True, "as text") and found["tool_results"][0]
    assert found["json_schema"] == (True, "asked for in the prompt")
    assert found["pictures"] == (False, "it gets a short note in a picture's place")


@pytest.mark.parametrize(
    ("replies", "line"),
    [
        (["I cannot tell."], "Tool calls   no (native: it said 'I cannot tell.')"),
        ([ToolCall("locate_parcel", {"number": 1})], "it called locate_parcel({'number': 1})"),
        ([CALL, "It is in Paris."], "Tool results no (it said 'It is in Paris.')"),
        ([CALL, CALL], "Tool results no (it called the tool again)"),
    ],
)
def test_a_model_that_fails_at_tools_is_advised_the_pipeline(doctor, server, replies, line):
    server.add("ready", "one", *replies, {"item": "kettle"}, "Red and green.")
    done = doctor("--probe")
    assert done.code == 0 and line in done.out and "Set FUNCTIONZ_BUILDER=pipeline." in done.out
    assert all(f"{label:<12} no (" in done.out for label in ("Streams", "JSON schema", "Pictures"))


def test_a_model_that_does_not_answer_is_asked_no_more(doctor, server):
    server.default = Status(401, "Incorrect API key provided.")
    done = doctor("--probe", "--json")
    (works, cause), *others = verdicts(done).values()
    assert (done.code, works, len(server.requests)) == (1, False, 1) and "key" in cause
    assert others == [(None, "")] * 5


def test_the_model_that_writes_code_is_probed_too(doctor, server, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_BUILD_MODEL", "coder-70b")
    server.default = "No."
    report = json.loads(doctor("--probe", "--json", model="small-1b").out)
    assert [found["model"] for found in report["probe"]] == ["compatible/small-1b", "compatible/coder-70b"]
    assert report["builder"] == "agent" and "coder-70b" in report["advice"][0]

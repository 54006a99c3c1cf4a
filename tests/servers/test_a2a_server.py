import json
from dataclasses import replace

import httpx2
import pytest

import functionz
from functionz import A2AClient, A2AServer, Lam, PeerError, Skill, SkillPack, ToolError
from tests.servers.peers import eventually, listening, unanswered

AREA = 'def area(width: int, height: int):\n    """The area of a rectangle."""\n    return width * height\n'
DOUBLE = 'def double(n: int):\n    """Twice a number."""\n    return {"z": 2 * n, "a": 1.0}\n'
NAP = "def nap(seconds: float):\n    import time\n    time.sleep(seconds)\n    return 'rested'\n"


@pytest.fixture
def http():
    with httpx2.Client(trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def shapes(fz):
    for name, code in (("area", AREA), ("double", DOUBLE)):
        fz.add_function(name, code=code, tags=["shapes"])
    with A2AServer(tags=["shapes"]) as server:
        yield server


def test_the_card_follows_the_registry(fz, shapes):
    assert [(skill.id, skill.tags) for skill in shapes.card.skills] == [
        ("area", ("shapes",)),
        ("double", ("shapes",)),
    ]
    fz.archive_function("double")
    card = A2AClient(shapes.url).card()
    assert card == shapes.card
    assert card.description == "The area of a rectangle. Parameters: width, height."


def test_a_message_finds_its_skill_and_keeps_its_values_exact(shapes, model):
    agent = A2AClient(shapes.url)
    assert agent({"width": 2, "height": 3}) == agent('{"width": 2, "height": 3}') == 6
    assert repr(agent({"n": 2**60 + 1})) == repr({"z": 2**61 + 2, "a": 1.0})
    assert replace(agent, skill="double")("21")["z"] == 42
    assert not model.requests
    model.add("area", '{"width": 4, "height": 5}')
    assert agent("How large is a 4 by 5 room?") == 20


def test_only_what_is_published_can_be_called(shapes):
    with pytest.raises(ToolError, match="has no skill 'split_words'"):
        A2AClient(shapes.url, skill="split_words")("A B")
    with pytest.raises(ToolError, match="'height' is a required property"):
        A2AClient(shapes.url, skill="area")({"width": 2})


def test_both_versions_are_spoken_on_the_wire(shapes, http):
    card = http.get(f"{shapes.url}/.well-known/agent-card.json").json()
    assert (card["protocolVersion"], card["supportedInterfaces"][0]["protocolVersion"]) == ("0.3", "1.0")
    data = {"width": 2, "height": 3}

    def request(method, **message):
        return {
            "jsonrpc": "2.0",
            "id": 1,
            "method": method,
            "params": {"message": {"messageId": method, **message}},
        }

    new = request("SendMessage", role="ROLE_USER", parts=[{"data": data}])
    task = http.post(card["url"], json=new, headers={"A2A-Version": "1.0"}).json()["result"]["task"]
    assert (task["status"]["state"], task["artifacts"][0]["parts"][0]["text"]) == (
        "TASK_STATE_COMPLETED",
        "6",
    )
    old = request("message/stream", role="user", parts=[{"kind": "data", "data": data}])
    lines = http.post(card["url"], json=old).text.splitlines()
    events = [json.loads(line[5:])["result"] for line in lines if line.startswith("data:")]
    assert [event["kind"] for event in events[-2:]] == ["artifact-update", "status-update"]
    assert (events[-1]["status"]["state"], events[-1]["final"]) == ("completed", True)


def test_cancelling_a_task_stops_its_run(fz):
    fz.add_function("nap", code=NAP)
    with A2AServer("nap") as server:
        agent = A2AClient(server.url)
        task = agent.send("25", wait=False)
        eventually(lambda: agent.get(task.id).message == "Calling nap")
        assert agent.cancel(task.id).state == "canceled"
        eventually(
            lambda: [log["message"] for log in fz.get_logs("nap")] == ["Execution failed. Error: Cancelled."]
        )


def test_a_pack_is_published_with_secrets_masked_and_no_rights_of_the_owners(fz, model):
    fz.add_key("api_key", "hunter2-hunter2")
    pack = SkillPack(
        "desk", [Skill("poet", Lam("poet", "Rhyme."), "Rhymes.", examples=["A poem on tea"])], "Odd jobs."
    )
    pack.add(Skill("logs", "get_logs_wrapper"))
    model.add("Roses are hunter2-hunter2")
    with A2AServer(pack) as server:
        assert (server.card.name, server.card.skills[0].examples) == ("desk", ("A poem on tea",))
        assert A2AClient(server.url, skill="poet")("roses") == "Roses are [secret]"
        with pytest.raises(ToolError, match="--grant call:get_logs_wrapper"):
            A2AClient(server.url, skill="logs")("area")


def test_without_a_token_it_serves_only_this_machine(shapes, http):
    with pytest.raises(functionz.ConfigError, match="FUNCTIONZ_A2A_TOKEN"):
        A2AServer("area", host="0.0.0.0")
    for headers in ({"Host": "example.com"}, {"Origin": "http://example.com"}):
        assert http.post(shapes.url, json={}, headers=headers).status_code == 403
    with pytest.raises(functionz.ConfigError, match="Cannot listen"):
        A2AServer("area", port=int(shapes.url.rpartition(":")[2])).start()


def test_the_command_serves_with_a_token_that_goes_only_where_the_user_said(fz, monkeypatch):
    fz.add_function("area", code=AREA)
    monkeypatch.setenv("MINE", "open-sesame")
    with unanswered(accepting=False) as elsewhere:
        words = ["-m", "functionz", "a2a", "area", "--port", 0, "--url", elsewhere]
        with listening(*words, FUNCTIONZ_A2A_TOKEN="open-sesame") as url:
            card = A2AClient(url).card()
            assert (card.url, card.needs_token) == (elsewhere, True)
            assert A2AClient(url, token="${MINE}")({"width": 2, "height": 3}) == 6
            with pytest.raises(PeerError, match="HTTP 401"):
                A2AClient(url, token="wrong")("hi")

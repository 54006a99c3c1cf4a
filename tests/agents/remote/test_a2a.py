from dataclasses import replace

import pytest

import functionz
from functionz import A2AClient, PeerError, ToolError
from tests.servers.peers import HERE, eventually, listening, unanswered


@pytest.fixture(scope="module")
def peer():
    with listening(HERE / "sdk_agent.py") as url:
        yield url


@pytest.mark.parametrize("flavour", ["1.0", "0.3", "polled"])
def test_a_remote_agent_is_a_term(fz, peer, flavour):
    agent = A2AClient(f"{peer}/{flavour}", "shouter")
    assert (agent >> str.split)("to be") == ["TO", "BE"]
    assert (agent.card().version, agent.card().skills[0].id) == ("7", "shout")
    with pytest.raises(ToolError, match="shouter ended its task as failed: No voice"):
        agent("fail")


@pytest.mark.parametrize("flavour", ["1.0", "0.3"])
def test_tasks_are_sent_streamed_fetched_and_cancelled(fz, peer, flavour):
    agent = A2AClient(f"{peer}/{flavour}/.well-known/agent-card.json")
    assert [task.result for task in agent.stream("ab") if task.result] == ["A", "AB", "AB"]
    task = agent.send("wait", wait=False)
    assert agent.get(task.id).running
    assert agent.cancel(task.id).state == agent.get(task.id).state == "canceled"
    with pytest.raises(functionz.NotFound):
        agent.get("no-such-task")


def test_a_question_from_the_agent_can_be_answered(fz, peer):
    agent = A2AClient(f"{peer}/1.0")
    asked = agent.send("book")
    assert (asked.state, asked.message) == ("input_required", "Which day?")
    done = agent.send("monday", task=asked)
    assert (done.id, done.result) == (asked.id, "MONDAY")


def test_a_task_that_is_given_up_on_is_cancelled(fz, peer):
    agent = A2AClient(f"{peer}/1.0", "shouter")
    updates = agent.stream("wait")
    task = next(updates)
    updates.close()
    eventually(lambda: task.id in agent("cancelled?"))
    with pytest.raises(PeerError, match=r"shouter did not finish within 0\.3 s"):
        replace(agent, timeout=0.3)("wait")


def test_an_agent_that_fails_is_named(fz, peer):
    with pytest.raises(PeerError, match=r"far refused us \(HTTP 401\)"):
        A2AClient(f"{peer}/locked", "far")("hi")
    with pytest.raises(PeerError, match="far sent a malformed reply"):
        A2AClient(f"{peer}/garbled", "far")("hi")
    with unanswered(accepting=False) as url, pytest.raises(PeerError, match="far cannot be reached"):
        A2AClient(url, "far")("hi")
    with unanswered(accepting=True) as url, pytest.raises(PeerError, match="far did not finish"):
        A2AClient(url, "far", timeout=0.2)("hi")


def test_connect_stores_an_agent_as_its_card_describes_it(cli, fz, peer):
    assert cli("connect", "loud", f"{peer}/0.3", "--a2a").code == 0
    assert fz.search("louder")[0].name == "loud"
    assert cli("run", "loud", "hi").out == "HI\n"
    with pytest.raises(functionz.InputError, match="is written out"):
        fz.save_term("leaky", A2AClient(peer, token="hunter2"))

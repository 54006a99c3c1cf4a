"""Faults that users of other products met, through the real client and the real tool loop."""

import pytest

from functionz import Context, ModelError, Reply, Tool, ToolCall
from functionz.core.blocking import block
from functionz.core.messages import user
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import TurnProfile
from tests.model_server import Status, Stream, chunk


@pytest.fixture
def added():
    return []


@pytest.fixture
def turn(fz, server, added):
    def add(a: int, b: int) -> int:
        added.append((a, b))
        return a + b

    async def run():
        async with Context(fz).span("turn") as ctx:
            profile = TurnProfile(tools=[Tool("add", add)], model=server.config(), max_rounds=3)
            return (await take_turn(ctx, [user("Add them.")], profile)).answer()

    server.default = lambda body: " ".join(m["content"] for m in body["messages"] if m["role"] == "tool")
    return lambda: block(run())


@pytest.mark.parametrize("reasoning", ["Let me add.", ""])
def test_a_server_that_insists_on_its_reasoning_gets_it(server, turn, reasoning):
    def insisting(body):
        if body["messages"][-2].get("reasoning_content") != reasoning:
            return Status(400, "The reasoning_content in the thinking mode must be passed back to the API.")
        return "3"

    server.add(Reply(tool_calls=(ToolCall("add", {"a": 1, "b": 2}),), reasoning=reasoning))
    server.default = insisting
    assert turn() == "3"


def test_two_calls_with_one_index_both_run(server, turn):
    calls = [
        {"index": 0, "id": id, "function": {"name": "add", "arguments": f'{{"a": {a}, "b": 2}}'}}
        for id, a in (("a", 1), ("b", 5))
    ]
    server.add(Stream([*(chunk(tool_calls=[call]) for call in calls), chunk("stop")]))
    assert turn() == "3 7"


def test_the_model_is_told_of_broken_arguments_a_bounded_number_of_times(server, turn, added):
    server.default = ToolCall("add", {}, malformed='{"id": "x", "limit":')
    with pytest.raises(ModelError, match="3 rounds"):
        turn()
    assert "JSON" in server.requests[1]["messages"][-1]["content"]
    assert added == []


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "add", "arguments": {"a": 1, "b": 2}}',
        'Thought: add.\nAction: add\nAction Input: {"a": 1, "b": 2}\nObservation: 99\nFinal Answer: 99',
    ],
)
def test_a_call_in_text_really_runs(server, turn, added, text):
    server.add(text)
    assert (turn(), added) == ("3", [(1, 2)])
    assert "99" not in str(server.requests[1]["messages"][1]["content"])

import asyncio
import json
import threading

import pytest

from functionz import (
    Context,
    Decision,
    Denied,
    ErrorCode,
    Lam,
    ModelError,
    Ref,
    Reply,
    ToolCall,
    ToolError,
    Verdict,
)
from functionz.core.blocking import block
from functionz.core.messages import user
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import Ending, Terminate, TurnProfile
from functionz.terms import Tool


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def boom() -> None:
    raise RuntimeError("out of paper")


ADD = Tool("add", add)


def turn(profile, history=None):
    history = [user("go")] if history is None else history

    async def run():
        async with Context().span("turn") as ctx:
            return await take_turn(ctx, history, profile)

    return block(run())


def observations(model):
    return [message["content"] for message in model.requests[-1].messages if message["role"] == "tool"]


def test_a_lam_sends_its_prompt_and_input_and_no_temperature(fz, model):
    model.add("Bonjour")
    assert Lam("translate", "Translate to French.")("Hello") == "Bonjour"
    (request,) = model.requests
    assert [(m["role"], m["content"]) for m in request.messages] == [
        ("system", "Translate to French."),
        ("user", "Hello"),
    ]
    assert request.sampling.temperature is None


def test_a_tools_result_goes_back_bare_and_a_plain_reply_ends_the_turn(fz, model):
    model.add(ToolCall("add", {"a": 2, "b": "3"}), "Five.")
    outcome = turn(TurnProfile(tools=[ADD]))
    assert (outcome.ending, outcome.value, observations(model)) == (Ending.ANSWERED, "Five.", ["5"])


def test_a_stored_function_is_a_tool_with_its_real_signature(fz, model):
    fz.add_function("pair", code="def pair(x: int):\n    'Twice.'\n    return {'x': (x, x)}")
    model.add(ToolCall("pair", {"x": 1}), "ok")
    turn(TurnProfile(tools=[Ref("pair")]))
    assert model.requests[0].tools[0].parameters["properties"]["x"]["type"] == "integer"
    assert json.loads(observations(model)[0]) == {"x": [1, 1]}


@pytest.mark.parametrize("argument", ["answer", "input"])
def test_terminate_ends_the_turn_with_its_argument(fz, model, argument):
    model.add(ToolCall("terminate", {argument: "done"}))
    outcome = turn(TurnProfile(tools=[Terminate()]))
    assert (outcome.ending, outcome.value) == (Ending.TERMINATED, "done")


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (ToolCall("ad", {}), "Did you mean add?"),
        (ToolCall("add", {"a": 1}), "'b' is a required property"),
        (ToolCall("add", {"a": 1, "b": 2, "c": 3}), "no parameter 'c'"),
        (ToolCall("add", {}, malformed='{"id": "x", "limit":'), "not a valid JSON object"),
    ],
)
def test_the_model_is_told_of_its_own_mistakes(fz, model, call, told):
    model.add(call, "sorry")
    turn(TurnProfile(tools=[ADD], on_failure="raise"))
    assert told in observations(model)[0]


def test_rounds_are_bounded(fz, model):
    model.add(*[ToolCall("add", {"a": 1, "b": 1})] * 3)
    outcome = turn(TurnProfile(tools=[ADD], max_rounds=3))
    with pytest.raises(ModelError) as raised:
        outcome.answer()
    assert (raised.value.code, len(model.requests)) == (ErrorCode.TOO_MANY_ROUNDS, 3)


@pytest.mark.parametrize(("pure", "seen"), [(False, ["1", "2"]), (True, ["1", "1"])])
def test_only_a_pure_tool_is_cached(fz, model, pure, seen):
    counter = iter(range(1, 9))
    model.add(ToolCall("increment", {}), ToolCall("increment", {}), "ok")
    turn(TurnProfile(tools=[Tool("increment", lambda: next(counter), pure=pure)]))
    assert observations(model) == seen


def test_the_calls_of_one_reply_run_side_by_side(fz, model):
    both = threading.Barrier(2, timeout=30)
    model.add([ToolCall("meet", {}), ToolCall("meet", {})], "ok")
    turn(TurnProfile(tools=[Tool("meet", lambda: both.wait())]))
    assert sorted(observations(model)) == ["0", "1"]


def test_a_fatal_failure_leaves_every_call_answered(fz, model):
    history = [user("go")]
    model.add([ToolCall("boom", {}), ToolCall("add", {"a": 1, "b": 1})])
    with pytest.raises(ToolError, match="out of paper"):
        turn(TurnProfile(tools=[Tool("boom", boom), ADD], on_failure="raise"), history)
    assert [call["id"] for call in history[1]["tool_calls"]] == [m["tool_call_id"] for m in history[2:]]


def test_a_slow_tool_times_out_and_is_retried(fz, model):
    delays = [60, 0]

    async def flaky() -> str:
        await asyncio.sleep(delays.pop(0))
        return "made it"

    model.add(ToolCall("flaky", {}), "ok")
    turn(TurnProfile(tools=[Tool("flaky", flaky)], tool_timeout=0.2, tool_retries=1))
    assert observations(model) == ["made it"]


def test_a_denied_tool_does_not_run(fz, model):
    ran = []
    tools = [Tool("wipe", lambda: ran.append(1))]
    model.add(ToolCall("wipe", {}), "ok", ToolCall("wipe", {}))
    turn(TurnProfile(tools=tools, rule=lambda call: Decision(Verdict.DENY, "not today")))
    assert "not today" in observations(model)[0]
    with pytest.raises(Denied):
        turn(TurnProfile(tools=tools, rule=lambda call: Decision(Verdict.ASK, "sure?"), on_denial="raise"))
    assert ran == []


def test_the_model_sees_a_short_observation_and_the_log_all_of_it(fz, model):
    model.add(ToolCall("long", {}), "ok")
    turn(TurnProfile(tools=[Tool("long", lambda: "x" * 5000)], observation_chars=100))
    assert len(observations(model)[0]) < 150
    logged = fz.host.runs.events(fz.host.runs.recent(1)[0].id)
    assert [event["result"] for event in logged if event.name == "long"] == ["x" * 5000]


def test_a_name_that_providers_refuse_is_respelled(fz, model):
    model.add(lambda request: Reply(tool_calls=(ToolCall(request.tools[1].name, {}, "1"),)), "ok")
    turn(TurnProfile(tools=[Tool("天气", lambda: "sun"), Tool("时间", lambda: "noon")]))
    assert all(tool.name.isascii() for tool in model.requests[0].tools)
    assert observations(model) == ["noon"]


def test_a_secret_never_reaches_the_model(fz, model):
    fz.host.vault.set("token", "hunter2-hunter2")
    model.add(ToolCall("leak", {}), "ok")
    turn(
        TurnProfile(tools=[Tool("leak", lambda: "it is hunter2-hunter2")]), [user("mine is hunter2-hunter2")]
    )
    assert "hunter2" not in repr(model.requests)

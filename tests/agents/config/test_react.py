import asyncio
import json

import pytest

from functionz import ModelError, Reply, ToolCall, from_config
from tests.model_server import ModelServer


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def weather(city: str) -> str:
    """Give a city's weather."""
    return "sunny"


ADD = ToolCall("add", {"a": 1, "b": 2})


def agent(tools=(add,), policy=None, library=None, model=None, **react):
    mcp = {
        "localTools": [*(tool.__name__ for tool in tools), "terminate"],
        "policy": policy,
        "library": library,
    }
    config = {"type": "react", "systemPrompt": "Work.", "model": model, "react": react, "mcp": mcp}
    return from_config(config, tools={tool.__name__: tool for tool in tools})


def offered(request):
    return [tool.name for tool in request.tools]


def observations(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def test_tools_are_called_natively_until_terminate():
    with ModelServer(ADD, ToolCall("terminate", {"answer": "It is 3."})) as server:
        assert agent(model={"name": "m", "baseUrl": server.url})("1+2?") == "It is 3."
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["add", "terminate"]
    assert server.requests[1]["messages"][-1]["content"] == "3"


def test_a_model_without_tool_calls_gets_the_text_form():
    with ModelServer('<tool_call>{"name": "add", "arguments": {"a": 1, "b": 2}}</tool_call>', "3") as server:
        assert agent(model={"name": "m", "baseUrl": server.url, "toolCalls": "text"})("1+2?") == "3"
    assert "tools" not in server.requests[0]
    assert server.requests[1]["messages"][-1]["content"].startswith("Result of add: 3")


def test_the_step_bound_is_an_error_that_names_the_field(fz, model):
    model.default = ADD
    with pytest.raises(ModelError, match=r"after 3 steps.*react\.maxSteps"):
        agent(maxSteps=3)("x")
    assert len(model.requests) == 3


@pytest.mark.parametrize(("fallback", "result"), [("last", "Adding first.\n\n3"), ("empty", "")])
def test_a_fallback_gives_what_there_is_at_the_step_bound_and_warns(fz, model, cli, write, fallback, result):
    fz.add_function("add", code="def add(a: int, b: int): return a + b")
    config = {"type": "react", "prompt": "a", "react": {"maxSteps": 2}, "mcp": {"localTools": "add"}}
    with ModelServer(Reply("Adding first.", (ADD,)), ToolCall("nothing", {})) as server:
        config |= {"guard": {"fallback": fallback}, "model": {"name": "m", "baseUrl": server.url}}
        done = json.loads(cli("run", write(json.dumps(config)), "x", "--json").out)
    assert done["result"] == result
    assert "no answer after 2 steps" in done["warnings"][0]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Thought: done.\nFinal Answer: 42", "42"),
        ("Thought: done. Final answer: 42", "42"),
        ("**Thought:** done.\r\n**Final Answer:** 42\nand a half", "42\nand a half"),
        ("**Final Answer: 42**", "42"),
        ("Final Answer: **42**", "**42**"),
        ("想好了。\n最终答案\uff1a42", "42"),
        ("That is my final answer: no.", None),
        ("The form is:\n```\nFinal Answer: ...\n```", None),
        ("It is 42.\nFinal Answer:", None),
    ],
)
def test_a_reply_in_the_react_form_gives_its_final_answer(fz, model, reply, answer):
    model.add(reply)
    assert agent()("x") == (answer or reply)


def test_a_pipe_gets_only_the_final_answer(cli, write):
    with ModelServer("Thought: done.\nFinal Answer: 42") as server:
        config = {"type": "react", "prompt": "a", "model": {"name": "m", "baseUrl": server.url}}
        assert cli("run", write(json.dumps(config)), "x").out == "42\n"


def test_a_second_call_starts_clean(fz, model):
    model.add(ADD, "3", "hello")
    twice = agent()
    twice("first")
    twice("second")
    assert [message["content"] for message in model.requests[2].messages] == ["Work.", "second"]


def test_a_slow_tool_is_stopped_and_the_model_is_told(fz, model):
    async def slow():
        await asyncio.sleep(60)

    model.add(ToolCall("slow", {}), "gave up")
    assert agent([slow], toolTimeout=0.05)("x") == "gave up"
    assert "did not finish within 0.05 s" in observations(model.requests[1])[0]


@pytest.mark.parametrize(("retries", "seen"), [(1, "Error: flaky raised OSError: down"), (2, "up")])
def test_a_failing_tool_is_retried(fz, model, retries, seen):
    outcomes = ["up", None, None]

    def flaky():
        if (outcome := outcomes.pop()) is None:
            raise OSError("down")
        return outcome

    model.add(ToolCall("flaky", {}), "done")
    agent([flaky], policy={"retryOnFail": retries})("x")
    assert observations(model.requests[1]) == [seen]


def test_observations_are_shortened_and_old_steps_compressed(fz, model):
    def page(text: str):
        return "o" * 2000

    model.add(*[ToolCall("page", {"text": "a" * 500})] * 5, "done")
    agent([page])("x")
    last = model.requests[-1]
    assert [seen.count("oo") * 2 for seen in observations(last)] == [118, 118, 800, 800, 800]
    calls = [message["tool_calls"][0]["function"] for message in last.messages if "tool_calls" in message]
    assert [len(json.loads(call["arguments"])["text"]) for call in calls] == [120, 120, 500, 500, 500]


def test_the_length_of_an_observation_can_be_set(fz, model):
    model.add(ToolCall("weather", {"city": "Oslo"}), "done")
    agent([weather], observationChars=3)("x")
    assert observations(model.requests[1]) == ["sun… [2 more characters]"]


def test_observations_can_be_withheld(fz, model):
    model.add(ToolCall("weather", {"city": "Oslo"}), "done")
    agent([weather], observationEnabled=False)("x")
    assert observations(model.requests[1]) == ["The tool ran. Its result is not shown."]


def test_verbose_prints_each_step_to_stderr(fz, model, capsys):
    model.add(ADD, "It is 3.", ADD, "quiet")
    agent(verbose=True)("x")
    agent()("x")
    assert capsys.readouterr() == (
        "",
        '[agent 1] act: add {"a": 1, "b": 2}\n[agent 1] observe: 3\n[agent 2] answer: It is 3.\n',
    )


def test_auto_offers_every_tool_and_takes_a_plain_answer(fz, model):
    model.add("4")
    assert agent([add, weather])("Add these") == "4"
    assert (offered(model.requests[0]), model.requests[0].tool_choice) == (
        ["add", "weather", "terminate"],
        "auto",
    )


def test_force_takes_no_answer_before_a_tool_was_called(fz, model):
    model.add("a guess", ADD, "3")
    assert agent(policy={"mode": "force"})("x") == "3"
    assert [(offered(request), request.tool_choice) for request in model.requests] == [
        (["add"], "required"),
        (["add"], "required"),
        (["add", "terminate"], "auto"),
    ]


def test_force_gives_up_within_the_step_bound(fz, model):
    model.default = "a guess"
    with pytest.raises(ModelError, match="must call a tool"):
        agent(policy={"mode": "force"}, maxSteps=3)("x")
    assert len(model.requests) == 3


def test_intelligence_offers_the_matching_tools_and_the_rest_on_request(fz, model):
    model.add(ToolCall("more_tools", {}), ADD, "done", "hello")
    choosy = agent([add, weather], policy={"mode": "intelligence"})
    choosy("How is the weather?")
    choosy("Nothing matches this")
    assert offered(model.requests[0]) == ["weather", "more_tools", "terminate"]
    assert offered(model.requests[1]) == offered(model.requests[3]) == ["add", "weather", "terminate"]
    assert observations(model.requests[2])[-1] == "3"


def test_disable_offers_and_runs_no_tool(fz, model):
    model.add(ADD, "done")
    config = {"mcp": {"localTools": ["add"], "policy": {"mode": "disable"}, "library": {"search": True}}}
    from_config({"type": "react", "systemPrompt": "Work.", **config}, tools={"add": add})("x")
    assert offered(model.requests[0]) == []
    assert "no tool 'add'" in observations(model.requests[1])[0]


def test_an_agent_may_find_a_stored_function_and_use_it_in_the_same_run(fz, model):
    fz.add_function("zorble", code='def zorble(n: int):\n    """Zorble a number."""\n    return n * 7')
    model.add(ToolCall("find_functions", {"query": "zorble"}), ToolCall("zorble", {"n": 6}), "done")
    agent([], library={"search": True})("x")
    assert "zorble" not in offered(model.requests[0])
    assert observations(model.requests[2])[-1] == "42"


def test_an_agent_may_build_a_function_and_use_it_in_the_same_run(fz, model, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")
    code = '```python\ndef zorble(n: int) -> int:\n    """Zorble it."""\n    return n * 7\n\nzorble(6)\n```'
    model.add(ToolCall("build_function", {"request": "Zorble 6, which is to multiply it by seven"}), code)
    model.add(ToolCall("zorble", {"n": 3}), "done")
    assert agent([], library={"build": True})("x") == "done"
    assert observations(model.requests[-1])[-1] == "21"
    assert fz.execute_function("zorble", 2) == 14

import asyncio
import json
from contextlib import aclosing
from pathlib import Path

import pytest

from functionz import Reply
from functionz.sessions import (
    App,
    DynamicProfile,
    Environment,
    EnvironmentObject,
    Handler,
    LanguageModelSession,
    ModelError,
    Profile,
    Runtime,
    Tool,
    ToolCall,
    Usage,
    current_run_id,
    sequential,
    use_runtime,
)
from tests.agents.sessions.agents import ASK_WEATHER, Forecaster, session_with, tool_results
from tests.model_server import ModelServer

EXAMPLES = Path(__file__).parents[3] / "examples"


class Wired(DynamicProfile):
    def __init__(self, instructions):
        self.instructions = instructions

    def body(self, session):
        ports = session.runtime
        return (
            Profile(self.instructions)
            .on_response_stream(ports.stream.response_stream)
            .on_tool_output(ports.log.tool_output)
            .on_response(ports.output.response)
        )


class Serves(App):
    def __init__(self, make):
        self.make, self.streamed, self.logged, self.results = make, [], [], []

    def body(self):
        return self.make()

    async def on_stream(self, event):
        await asyncio.sleep(0)
        self.streamed.append(event["chunk"])

    def on_log(self, event):
        self.logged.append(event)

    def on_output(self, event):
        self.results.append(event["text"])


def forecaster():
    return LanguageModelSession(Wired(Forecaster()))


async def test_there_is_always_a_runtime_and_one_can_be_chosen(fz, model):
    model.add("Unheard.", "Heard it.")
    sent = []
    await forecaster().respond("a")
    with use_runtime(Runtime(output=Handler(sent.append))):
        await forecaster().respond("b")
    assert sent == [{"type": "response", "text": "Heard it."}]


async def test_run_gives_the_envelope_and_feeds_the_three_ports(fz, model):
    model.add(ASK_WEATHER, Reply("Quite cold.", finish_reason="length"))
    app = Serves(forecaster)
    envelope = await app.run("Oslo?")
    assert list(envelope) == ["run_id", "output", "usage", "finish_reason", "elapsed_ms", "events"]
    assert json.loads(json.dumps(envelope)) == envelope
    assert (envelope["output"], envelope["finish_reason"]) == ("Quite cold.", "length")
    assert envelope["usage"]["total_tokens"] == fz.host.runs.get(envelope["run_id"]).tokens > 0
    assert [event["type"] for event in envelope["events"]] == ["activate", "tool_output", "response"]
    assert (app.logged, app.streamed, app.results) == (
        envelope["events"],
        ["Quite", " cold."],
        ["Quite cold."],
    )


async def test_a_session_streams_its_tokens(fz, model):
    model.add(Reply(tool_calls=(ASK_WEATHER,), reasoning="Hm."), "Quite cold.")
    events = [event async for event in Serves(forecaster).stream("Oslo?")]
    kinds = ["progress", "reasoning", "tool_call", "tool_output", "text", "text", "done"]
    assert [event["type"] for event in events] == kinds
    assert events[4]["chunk"] + events[5]["chunk"] == events[-1]["output"] == "Quite cold."
    assert len({event["run_id"] for event in events}) == 1 and events[-1]["usage"]["total_tokens"] > 0


async def test_a_group_streams_progress_and_gives_its_text_at_the_end(fz, model):
    model.add(ASK_WEATHER, "Cold.")
    events = [event async for event in Serves(lambda: sequential(forecaster())).stream("Oslo?")]
    assert [event.get("phase", event["type"]) for event in events] == [
        *("group_start", "member_start", "activate", "tool_call", "tool_output"),
        *("member_end", "group_end", "done"),
    ]
    assert events[-1]["output"] == "Cold."


async def test_a_failure_is_raised_by_run_and_ends_a_stream(fz, model):
    model.default = ModelError("Down.")
    with pytest.raises(ModelError):
        await Serves(forecaster).run("Hi")
    *_, last = [event async for event in Serves(forecaster).stream("Hi")]
    assert (last["type"], last["message"], last["error"]["code"]) == ("error", "Down.", 4001)
    (only,) = [event async for event in Serves(lambda: None).stream("Hi")]
    assert "Return a session or a group" in only["message"]


async def test_closing_a_stream_cancels_its_run(fz, model):
    async def never(request):
        await asyncio.Event().wait()

    model.add(never)
    async with aclosing(Serves(session_with).stream("Hi")) as events:
        first = await anext(events)
    assert fz.host.runs.get(first["run_id"]).status == "cancelled"
    assert len(asyncio.all_tasks()) == 1


async def test_200_concurrent_runs_share_no_state_events_or_usage(fz, model):
    everyone = asyncio.Barrier(200)

    class Shelf(EnvironmentObject):
        def __init__(self):
            self.items = []

    class Keep(Tool):
        shelf = Environment(Shelf)

        async def call(self, item: int) -> list:
            self.shelf.items.append(item)
            self.session.state.items.append(item)
            await everyone.wait()
            return [self.shelf.items, self.session.state.items, current_run_id()]

    async def reply(request):
        number = int(request.messages[0]["content"])
        if results := tool_results(request):
            return Reply(results[0], usage=Usage(number, 1))
        return Reply(tool_calls=(ToolCall("keep", {"item": number}),), usage=Usage(number, 1))

    model.default = reply
    app = Serves(lambda: sequential(LanguageModelSession(Wired(Keep()), items=[])).environment(Shelf()))
    envelopes = await asyncio.gather(*(app.run(str(number)) for number in range(200)))
    logged = {run.id: run.tokens for run in fz.host.runs.recent(None)}
    assert len(logged) == 200
    for number, envelope in enumerate(envelopes):
        run_id, events = envelope["run_id"], envelope["events"]
        assert json.loads(envelope["output"]) == [[number], [number], run_id]
        assert envelope["usage"] == Usage(2 * number, 2).to_dict() and logged[run_id] == 2 * number + 2
        assert [event["run_id"] for event in events] == [run_id] * 7
        assert [event["output"] for event in events if "output" in event] == [envelope["output"]]


def run_example(name, server, python, monkeypatch):
    for variable, value in server.environment().items():
        monkeypatch.setenv(variable, value)
    done = python(EXAMPLES / name)
    assert done.code == 0, done.err
    return done.out.splitlines()


def test_the_staged_assistant_example(server, python, monkeypatch):
    server.add(ToolCall("choose_dish", {"dish": "shakshuka"}), "Shall I buy peppers and cumin?")
    server.add(ToolCall("buy", {"items": ["peppers", "cumin"]}), "Simmer, then add the eggs.")
    assert run_example("staged_assistant.py", server, python, monkeypatch) == [
        *("> I would like shakshuka tonight.", "[choosing]", "[shopping]", "Shall I buy peppers and cumin?"),
        *("> Yes, buy what is missing.", "[cooking]", "Simmer, then add the eggs.", "Basket: peppers, cumin"),
    ]
    assert [request["temperature"] for request in server.requests] == [0.8, 0.2, 0.2, 0.2]


def test_the_research_group_example(python, monkeypatch):
    def reply(body):
        role, last = body["messages"][0]["content"], body["messages"][-1]
        if role.startswith("Research"):
            return (
                "Noted." if last["role"] == "tool" else ToolCall("save_finding", {"finding": role.split()[2]})
            )
        if role.startswith("Write"):
            return "In sum: " + " and ".join(line.split()[-1] for line in role.split("\n\n")[1:])
        text = last["content"]
        return text.removeprefix("In sum: ") if text.startswith("In sum") else f"{text} [OK]"

    with ModelServer(default=reply) as server:
        summary, cost = run_example("research_group.py", server, python, monkeypatch)
    assert summary == "costs and risks" and cost.startswith("105 tokens")


async def test_an_app_at_debug_level_logs_each_request(fz, model):
    model.add("Hello.")
    app = Serves(forecaster)
    app.log_level = "debug"
    _, request, _ = (await app.run("Hi"))["events"]
    assert request["config"]["instructions"] == ["You forecast."]

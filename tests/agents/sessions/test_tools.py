import asyncio
import datetime as dt
import threading
import time
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar

import pytest

from functionz.sessions import (
    BestMatches,
    CanBuild,
    CanSearch,
    ConfigError,
    Environment,
    EnvironmentObject,
    ErrorCode,
    LanguageModelSession,
    Profile,
    Ref,
    Tool,
    ToolCall,
    parallel,
)
from tests.agents.sessions.agents import ASK_WEATHER, Forecaster, session_with, tool_results

AREA = 'def area(side: float) -> float:\n    """The area of a square."""\n    return side * side\n'


class Tally(EnvironmentObject):
    count = 0


class Bump(Tool):
    tally = Environment(Tally)

    def call(self) -> int:
        before = self.tally.count
        time.sleep(0.005)
        self.tally.count = before + 1
        return before + 1


def offered(request):
    return [tool.name for tool in request.tools]


async def test_the_model_s_mistakes_go_back_to_it_and_reach_no_hook(fz, model):
    wrong = [ToolCall("wether", {}), ToolCall("weather", {"town": 1}), ToolCall("weather", {}, malformed="{")]
    model.add(wrong, ASK_WEATHER, "Cold.")
    outputs = []
    profile = Profile(Forecaster()).on_tool_output(lambda call, output: outputs.append(output))
    assert await LanguageModelSession(profile).respond("Oslo?") == "Cold."
    unknown, bad, broken = tool_results(model.requests[1])
    assert "Did you mean weather" in unknown and "no parameter 'town'" in bad and "valid JSON" in broken
    assert outputs == ['{"city": "Oslo", "degrees": 4}']


async def test_arguments_arrive_as_the_types_that_are_annotated(fz, model):
    class Size(Enum):
        SMALL = "small"

    @dataclass
    class Line:
        size: Size
        due: dt.date

    class PlaceOrder(Tool):
        """Place an order."""

        def call(self, lines: list[Line], rush: bool = False) -> str:
            return f"{lines[0].size.name} {lines[0].due.year} {rush}"

    calls = [
        ToolCall("place_order", {"lines": [{"size": "small", "due": due}]}) for due in ("2030-01-02", "?")
    ]
    model.add(calls, "Done.")
    await session_with(PlaceOrder()).respond("Order")
    good, bad = tool_results(model.requests[1])
    assert good == "SMALL 2030 False" and "The argument lines is wrong" in bad
    assert model.requests[0].tools[0].description == "Place an order."


def test_fields_are_set_by_the_constructor_and_never_shared():
    class Search(Tool):
        limit: int = 5
        seen: list = []  # noqa: RUF012
        everyone: ClassVar[list] = []

    first, second = Search(limit=2, name="find"), Search()
    assert (first.limit, first.name, second.limit) == (2, "find", 5)
    assert first.seen is not second.seen and first.everyone is second.everyone
    with pytest.raises(ConfigError, match="Did you mean limit"):
        Search(limt=1)
    with pytest.raises(ConfigError, match="only while a session runs"):
        _ = first.session


async def test_calls_in_one_reply_run_at_the_same_time(fz, model):
    threads, tasks = threading.Barrier(2, timeout=30), asyncio.Barrier(2)

    class Blocks(Tool):
        def call(self) -> int:
            return threads.wait()

    class Awaits(Tool):
        async def call(self) -> int:
            return await asyncio.wait_for(tasks.wait(), 30)

    model.add([ToolCall("blocks", {}), ToolCall("awaits", {})] * 2, "Met.")
    await session_with(Blocks(), Awaits()).respond("Go")
    assert sorted(tool_results(model.requests[1])) == ["0", "0", "1", "1"]


async def test_plain_tools_that_share_an_object_lose_no_update(fz, model):
    model.default = lambda request: "Done." if tool_results(request) else [ToolCall("bump", {})] * 4
    tally = Tally()
    await parallel(session_with(Bump()), session_with(Bump())).environment(tally).run("Go")
    assert tally.count == 8
    assert model.requests[0].tools[0].parameters["properties"] == {}


async def test_one_tool_object_serves_each_session_its_own_state(fz, model):
    class Whose(Tool):
        async def call(self) -> str:
            await asyncio.sleep(0)
            return self.session.state.owner

    model.default = lambda request: next(iter(tool_results(request)), ToolCall("whose", {}))
    tool = Whose()
    assert await parallel(session_with(tool, owner="a"), session_with(tool, owner="b")).run("?") == "a\n\nb"


async def test_a_plain_tool_that_holds_shared_state_may_run_another_session(fz, model):
    class Delegate(Bump):
        def call(self) -> str:
            self.tally.count += 10
            return asyncio.run(session_with(Bump()).respond("Bump"))

    model.add(ToolCall("delegate", {}), ToolCall("bump", {}), "Inner.", "Outer.")
    tally = Tally()
    await session_with(Delegate()).environment(tally).respond("Go")
    assert tally.count == 11


async def test_a_missing_environment_object_is_named(fz, model):
    model.add(ToolCall("bump", {}))
    with pytest.raises(ConfigError, match=r"\.environment\(Tally\(\)\)") as caught:
        await session_with(Bump()).respond("Go")
    assert caught.value.code is ErrorCode.MISSING_ENVIRONMENT


async def test_a_session_is_a_tool_whose_words_stay_out_of_the_stream(fz, model):
    model.add(ToolCall("expert", {"input": "Why?"}), "Because.", "It said so.")
    session = session_with(session_with().named("expert", "Ask the expert."))
    assert "".join([piece async for piece in session.stream_response("Ask")]) == "It said so."
    assert tool_results(model.requests[2]) == ["Because."]


@pytest.mark.parametrize("item", [Ref("area"), BestMatches(k=1), BestMatches("square area", k=1)])
async def test_a_stored_function_is_a_tool(fz, model, item):
    fz.add_function("area", code=AREA)
    model.add(ToolCall("area", {"side": 3}), "Nine.")
    await session_with(item).respond("What is the area of a square of side 3?")
    assert (offered(model.requests[0]), tool_results(model.requests[1])) == (["area"], ["9"])


async def test_what_the_model_finds_is_a_tool_in_the_same_turn(fz, model):
    fz.add_function("area", code=AREA)
    model.add(
        ToolCall("find_functions", {"query": "area of a square"}), ToolCall("area", {"side": 3}), "Nine."
    )
    await session_with(CanSearch()).respond("Go")
    assert offered(model.requests[0]) == ["find_functions"]
    assert tool_results(model.requests[2])[-1] == "9"


async def test_what_the_model_has_built_is_stored_and_a_tool_in_the_same_turn(fz, model, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")
    build = ToolCall("build_function", {"request": "The area of a square of side 3"})
    model.add(build, f"```python\n{AREA}\narea(3)\n```", ToolCall("area", {"side": 4}), "Sixteen.")
    session = session_with(CanBuild())
    assert "".join([piece async for piece in session.stream_response("Go")]) == "Sixteen."
    assert offered(model.requests[2]) == ["area", "build_function"]
    assert tool_results(model.requests[3])[-1] == "16"
    assert [(run.op, run.model_calls) for run in fz.host.runs.recent()] == [("session", 4)]
    assert fz.execute_function("area", 5) == 25

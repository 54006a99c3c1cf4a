import asyncio
import threading
from contextlib import aclosing
from dataclasses import dataclass

import pytest

from functionz import Budget, BudgetSpent, Context, Functionz, InputError, Reply, ScriptedModel, TooLarge
from functionz.agents.sessions.llm_config import serving
from functionz.core import limits
from functionz.core.settings import Settings
from functionz.sessions import (
    ConfigError,
    ErrorCode,
    Instructions,
    LanguageModelSession,
    LLMConfig,
    ModelError,
    Profile,
    Prompt,
    ToolCall,
    ToolError,
    Usage,
    YaoError,
)
from tests.agents.sessions.agents import ASK_WEATHER, Forecaster, roles, session_with, system_text
from tests.model_server import Status, Stream, chunk


async def test_a_turn_with_a_tool_over_the_wire_with_the_key_from_dotenv(server, tmp_path):
    (tmp_path / ".env").write_text("\ufeffDEEPSEEK_API_KEY=sk-from-file\r\n", "utf-8")
    server.add(ASK_WEATHER, "It is 4 degrees.")
    session = LanguageModelSession(Forecaster(), LLMConfig.deepseek("flash", api_base_url=server.url))
    answer = await session.respond("Oslo?")
    assert (answer, answer.usage, answer.finish_reason) == ("It is 4 degrees.", Usage(20, 10), "stop")
    assert "total_tokens=30" in repr(answer.usage)
    assert server.headers[0]["Authorization"] == "Bearer sk-from-file"
    assert server.requests[0]["model"] == "flash" and "temperature" not in server.requests[0]
    assert roles(session.history) == ["user", "assistant", "tool", "assistant"]
    assert session.history[2]["content"] == '{"city": "Oslo", "degrees": 4}'


async def test_a_run_is_in_the_library_s_log(fz, model):
    model.add(ASK_WEATHER, "Cold.")
    answer = await LanguageModelSession(Forecaster()).respond("Oslo?")
    run = fz.host.runs.get(answer.run_id)
    assert (run.op, run.name, run.status, run.model_calls) == ("session", "Forecaster", "ok", 2)
    assert [event["op"] for event in fz.host.runs.events(run.id)] == ["session", "model", "Tool", "model"]


async def test_instructions_follow_the_state_and_history_carries_on(fz, model):
    model.add("One.", "Two.")
    seed = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    session = LanguageModelSession(Forecaster(), history=seed, verbose=False, name="Ann")
    await session.respond("a")
    session.state.verbose = True
    await session.respond("b")
    assert list(map(system_text, model.requests)) == ["You forecast.", "You forecast.\n\nGo into detail."]
    assert [m["content"] for m in model.requests[1].messages[1:]] == ["Hi", "Hello", "a", "One.", "b"]
    assert (len(seed), session.state.name) == (2, "Ann")


async def test_a_call_beats_using_which_beats_the_profile(server):
    server.add(*"abcd")
    profile = Profile(Forecaster()).model("pro").temperature(0.7).reasoning("high")
    session = LanguageModelSession(profile, LLMConfig("flash", api_base_url=server.url))
    await session.respond("1")
    with session.using(temperature=0.3, model="org/mini"):
        await session.respond("2")
        await session.respond("3", temperature=0.0)
    await session.respond("4")
    assert [(r["model"], r["temperature"], r["reasoning_effort"]) for r in server.requests] == [
        ("pro", 0.7, "high"),
        ("org/mini", 0.3, "high"),
        ("org/mini", 0.0, "high"),
        ("pro", 0.7, "high"),
    ]


def test_one_provider_s_key_is_not_handed_to_another():
    config = LLMConfig.deepseek("flash", api_key="sk-deepseek")
    assert serving(config, "openai/gpt-4o", Settings()) == "openai/gpt-4o"
    assert serving(config, "pro", Settings()).name == "deepseek/pro"


async def test_a_missing_key_is_named(server):
    config = LLMConfig("m", api_base_url=server.url, api_key_env_name="NO_SUCH_KEY")
    with pytest.raises(ConfigError, match="NO_SUCH_KEY") as caught:
        await LanguageModelSession(Forecaster(), config).respond("Hi")
    assert caught.value.code is ErrorCode.MISSING_API_KEY


async def test_prompts_that_arrive_together_are_answered_in_turn_with_their_own_parameters(fz, model):
    model.default = lambda request: f"re {request.messages[-1]['content']}"
    session = session_with()
    await asyncio.gather(*(session.respond(str(n), temperature=n) for n in range(3)))
    assert [m["content"] for m in session.history] == ["0", "re 0", "1", "re 1", "2", "re 2"]
    assert [request.sampling.temperature for request in model.requests] == [0, 1, 2]


async def test_a_stream_gives_the_answer_and_reasoning_goes_to_its_own_hook(server):
    server.add(Reply("Checking.", (ASK_WEATHER,), "Need data."), Reply("Cold and wet.", reasoning="Easy."))
    heard, thought, ends = [], [], []

    async def slowly(delta):
        await asyncio.sleep(0.001)
        heard.append(delta)

    profile = (
        Profile(Forecaster())
        .on_response_stream(slowly)
        .on_reasoning_stream(thought.append)
        .on_tool_call(lambda call: ends.append("".join(heard)))
        .on_response(lambda answer: ends.extend(["".join(heard), answer.usage]))
    )
    session = LanguageModelSession(profile, server.config())
    pieces = [piece async for piece in session.stream_response("Oslo?")]
    assert pieces == heard == ["Checking.", "\n\n", "Cold", " and", " wet."]
    assert thought == ["Need data.", "Easy."]
    assert ends == ["Checking.", "Checking.\n\nCold and wet.", Usage(20, 10)]
    assert "Need data." not in str(session.history)
    server.add("Yes.")
    await session.respond("Sure?")
    assert server.requests[-1]["messages"][2]["reasoning_content"] == "Need data."  # DeepSeek demands it


async def test_a_stream_that_is_left_stops_and_the_conversation_goes_on(server):
    released = threading.Event()
    server.add(ASK_WEATHER, Stream([chunk(content="It is"), released.wait, chunk("stop")]), "Again.")
    session = LanguageModelSession(Forecaster(), server.config())
    async for _ in session.stream_response("Oslo?"):
        break
    assert await session.respond("Well?") == "Again."
    released.set()
    assert session.history[3]["content"] == "It is\n\n(This reply was interrupted.)"


async def test_cancelling_during_a_tool_leaves_a_history_that_is_accepted(server):
    started = asyncio.Event()

    async def wait() -> str:
        started.set()
        await asyncio.Event().wait()

    server.add(ToolCall("wait", {}), "Fine.")
    session = session_with(wait, llm_config=server.config())
    task = asyncio.create_task(session.respond("Go"))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert roles(session.history) == ["user", "assistant", "tool", "assistant"]
    assert await session.respond("And now?") == "Fine."


async def test_a_failed_request_leaves_no_trace_in_the_history(server):
    server.add(Status(401, "Bad key."), Status(401, "Bad key."))
    session = LanguageModelSession(Forecaster(), server.config())
    with pytest.raises(ModelError) as caught:
        await session.respond("Hi")
    assert isinstance(caught.value, YaoError) and caught.value.to_dict()["code"] == 4001
    with pytest.raises(ModelError):
        async with aclosing(session.stream_response("Hi")) as stream:
            await anext(stream)
    assert session.history == []


async def test_a_model_that_never_stops_calling_is_stopped_after_eight_rounds(server):
    server.add(*[ASK_WEATHER] * 8, "Done.")
    session = LanguageModelSession(Forecaster(), server.config())
    with pytest.raises(ModelError) as caught:
        await session.respond("Go")
    assert (caught.value.code, len(server.requests)) == (ErrorCode.TOO_MANY_ROUNDS, 8)
    assert await session.respond("Stop") == "Done."


@pytest.mark.parametrize("transform", [lambda h: h[-2:], lambda h: h[:2] + h[3:], lambda h: []])
async def test_a_transform_that_cuts_through_a_tool_call_is_mended(server, transform):
    server.add(ASK_WEATHER, "Cold.", ASK_WEATHER, "Still cold.")
    session = LanguageModelSession(Profile(Forecaster()).history_transform(transform), server.config())
    await session.respond("Oslo?")
    assert await session.respond("Now?") == "Still cold."
    assert server.requests[-1]["messages"][-3]["content"] == "Now?"
    assert len(session.history) == 8


async def test_hooks_read_the_prompt_s_metadata_and_may_compress_the_history(fz, model):
    model.add("A long answer.", "A summary.")
    seen = []

    async def compress(answer):
        summary = await session_with().respond(str(session.history))
        session.history = [{"role": "assistant", "content": str(summary)}]

    profile = Profile().on_prompt(lambda prompt: seen.append(prompt.metadata)).on_response(compress)
    session = LanguageModelSession(profile)
    await session.respond(Prompt("Hi", metadata={"lang": "nb"}))
    assert seen == [{"lang": "nb"}]
    assert "A long answer." in model.requests[1].messages[-1]["content"]
    assert session.history == [{"role": "assistant", "content": "A summary."}]
    assert [run.model_calls for run in fz.host.runs.recent()] == [2]


async def test_a_session_s_own_tool_may_ask_it_without_deadlock(fz, model):
    async def reflect() -> str:
        return await session.respond("Inner")

    model.add(ToolCall("reflect", {}), "Inner answer.", "Outer answer.")
    session = session_with(reflect)
    assert await session.respond("Outer") == "Outer answer."


async def test_within_chooses_the_library_and_the_budget(tmp_path):
    with Functionz(model=ScriptedModel("Hi.", default=ASK_WEATHER)) as library:
        assert await session_with().within(library).respond("Hello") == "Hi."
        session = LanguageModelSession(Forecaster()).within(Context(library, budget=Budget(calls=2)))
        with pytest.raises(BudgetSpent):
            await session.respond("Go")


def test_describe_gives_the_resolved_configuration_and_no_key(server):
    @dataclass
    class Mood:
        verbose: bool = True

    profile = Profile(Forecaster()).temperature(0.5).on_activate(pytest.fail)
    described = LanguageModelSession(profile, server.config(), state=Mood()).describe()
    assert described["instructions"] == ["You forecast.", "Go into detail."]
    assert described["tools"][0]["parameters"]["properties"]["city"]["description"] == "The city's name."
    assert (described["model"], described["temperature"]) == ("test", 0.5)
    assert described["state"] == {"verbose": True}
    assert "test-key" not in str(described)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: LanguageModelSession(Forecaster), ConfigError, r"Write Forecaster\(\)"),
        (lambda: session_with(state={}, cart=[]), ConfigError, "both state= and cart"),
        (lambda: session_with(history=["Hi"]), InputError, "not a message"),
        (lambda: session_with(trace=print), ConfigError, r"Trace\(console\)"),
        (lambda: session_with().environment(dict), ConfigError, "an instance"),
        (lambda: Instructions(None), ConfigError, "must be text"),
        (lambda: Profile().temperature("hot"), ConfigError, "must be a number"),
        (lambda: Profile().on_prompt("log"), ConfigError, "takes a function"),
        (lambda: Profile().modifier(lambda profile: None), ConfigError, "must return a Profile"),
        (lambda: LLMConfig("m", provider="deepsek"), ConfigError, "Did you mean deepseek"),
        (lambda: asyncio.run(session_with().respond("a", temprature=0)), ConfigError, "mean temperature"),
        (lambda: session_with(llm_config={"model": "m"})("Hi"), ConfigError, "cannot be a dict"),
        (lambda: session_with()("x" * (limits.PROMPT_CHARS + 1)), TooLarge, "the limit is"),
    ],
)
def test_a_mistake_is_named(fz, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


async def test_a_failing_tool_is_raised_and_the_conversation_goes_on(server):
    def jam() -> str:
        raise OSError("out of paper")

    server.add([ToolCall("jam", {}), ASK_WEATHER], "Sorry.")
    session = session_with(Forecaster(), jam, llm_config=server.config())
    with pytest.raises(ToolError, match="out of paper") as caught:
        await session.respond("Print")
    assert caught.value.code is ErrorCode.TOOL_FAILED and isinstance(caught.value.__cause__, OSError)
    assert await session.respond("What happened?") == "Sorry."

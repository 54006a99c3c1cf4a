from dataclasses import dataclass

import pytest

from functionz.sessions import (
    DynamicInstructions,
    DynamicProfile,
    DynamicProfileModifier,
    ErrorCode,
    Instructions,
    LanguageModelSession,
    Profile,
    ResolveError,
    Tool,
    ToolCall,
    ToolError,
)
from tests.agents.sessions.agents import ASK_WEATHER, Forecaster, Weather, system_text, tool_results

MOMENTS = ("activate", "deactivate", "prompt", "tool_call", "tool_output", "response")


def noting(log, label):
    def modify(profile):
        for moment in MOMENTS:
            profile = getattr(profile, f"on_{moment}")(lambda *_, at=moment: log.append(f"{label} {at}"))
        return profile

    return modify


class Picks(DynamicProfile):
    def __init__(self, pick):
        self.pick = pick

    def body(self, session):
        return self.pick(session)


class Advance(Tool):
    def call(self) -> str:
        self.session.state.stage += 1
        return "Moved on."


@dataclass
class Stage(DynamicInstructions):
    number: int

    def body(self, session):
        yield Instructions(f"Stage {self.number}")
        yield Advance()


async def test_hooks_fire_in_order_and_outer_ones_first(fz, model):
    model.add(ASK_WEATHER, "Cold.", "Yes.")
    log = []
    inner = Picks(lambda _: Profile(Forecaster()).modifier(noting(log, "inner")))
    session = LanguageModelSession(inner.modifier(noting(log, "outer")))
    await session.respond("Oslo?")
    moments = ["activate", "prompt", "tool_call", "tool_output", "response"]
    assert log == [f"{who} {moment}" for moment in moments for who in ("outer", "inner")]
    log.clear()
    await session.respond("Sure?")
    assert log == ["outer prompt", "inner prompt", "outer response", "inner response"]


async def test_an_outer_value_is_a_default_and_the_later_of_two_wins(fz, model):
    model.add("Hi.")
    inner = Picks(lambda _: Profile(Forecaster()).temperature(0.0)).reasoning("low").reasoning("high")
    await LanguageModelSession(Picks(lambda _: inner).temperature(1).reasoning("x").max_tokens(9)).respond(
        "a"
    )
    sampling = model.requests[0].sampling
    assert (sampling.temperature, sampling.reasoning, sampling.max_tokens) == (0.0, "high", 9)


async def test_a_tool_switches_the_profile_within_the_turn(fz, model):
    model.add(ToolCall("advance", {}), "There.")
    log = []
    stages = Picks(lambda s: Profile(Stage(s.state.stage)).modifier(noting(log, s.state.stage)))
    await LanguageModelSession(stages, stage=1).respond("Go")
    assert list(map(system_text, model.requests)) == ["Stage 1", "Stage 2"]
    assert log[-3:] == ["1 deactivate", "2 activate", "2 response"]


async def test_a_named_profile_stays_active_whatever_else_changes(fz, model):
    model.add(ToolCall("advance", {}), "There.")
    log = []
    stages = Picks(lambda s: Profile(Stage(s.state.stage), name="one").modifier(noting(log, "p")))
    await LanguageModelSession(stages, stage=1).respond("Go")
    assert log.count("p activate") == 1 and "p deactivate" not in log


async def test_a_modifier_class_makes_a_new_profile(fz, model):
    answers = []

    class Cold(DynamicProfileModifier):
        def body(self, content):
            return content.temperature(0.0).on_response(answers.append)

    model.add("a", "b")
    warm = Profile(Forecaster()).temperature(0.9)
    await LanguageModelSession(warm.modifier(Cold())).respond("1")
    await LanguageModelSession(warm).respond("2")
    assert [request.sampling.temperature for request in model.requests] == [0.0, 0.9]
    assert answers == ["a"]


async def refuse(call):
    raise PermissionError(f"not {call.arguments['city']}")


async def test_a_hook_that_raises_denies_the_call_and_the_log_says_so(fz, model):
    model.add(ASK_WEATHER)
    profile = Profile(Forecaster()).on_tool_call(refuse).on_tool_output(pytest.fail)
    with pytest.raises(ToolError, match="not Oslo") as caught:
        await LanguageModelSession(profile).respond("Oslo?")
    assert caught.value.code is ErrorCode.TOOL_DENIED
    assert isinstance(caught.value.__cause__, PermissionError)
    events = fz.host.runs.events(fz.host.runs.recent()[0].id)
    assert [event["allowed"] for event in events if event.kind == "gate"] == [False]
    assert "weather" not in [event.name for event in events]


async def test_a_denial_can_go_to_the_model_instead(fz, model):
    model.add(ASK_WEATHER, "I may not.")
    profile = Profile(Forecaster()).on_tool_call(refuse).tool_errors("tell")
    assert await LanguageModelSession(profile).respond("Oslo?") == "I may not."
    assert "not Oslo" in tool_results(model.requests[1])[0]


async def test_a_failing_stream_hook_is_raised_as_itself(server):
    server.add("Hello there.")
    profile = Profile().on_response_stream(int)
    with pytest.raises(ValueError, match="invalid literal"):
        await LanguageModelSession(profile, server.config()).respond("Hi")


class Endless(DynamicInstructions):
    def body(self, session):
        yield Endless()


class Waits(DynamicInstructions):
    async def body(self, session):
        yield Instructions("Late.")


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (Profile("Be brief."), r"Instructions\(text\)"),
        (Profile(Weather), r"Weather\(\)"),
        (Profile([3]), "gave 3"),
        (Profile(Endless()), "without end"),
        (Profile(Waits()), "is async"),
        (Picks(lambda session: None), "on every branch"),
        (Picks(lambda session: session.profile), "never arrives"),
        (Picks(lambda session: session.state.stage), "Picks.body failed: AttributeError"),
    ],
)
async def test_a_body_that_cannot_be_resolved_says_why(fz, profile, words):
    with pytest.raises(ResolveError, match=words) as caught:
        await LanguageModelSession(profile).respond("Hi")
    assert caught.value.code == 2001

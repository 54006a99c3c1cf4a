import asyncio
import json

import pytest

from functionz import InputError, Lam, Reply, ScriptedModel
from functionz.sessions import (
    ConfigError,
    DynamicInstructions,
    Environment,
    ErrorCode,
    InputStyle,
    Instructions,
    LanguageModelSession,
    ModelError,
    OutputStyle,
    SessionGroup,
    Style,
    Trace,
    Usage,
    console,
    jsonl,
    loop,
    parallel,
    run_scope,
    sequential,
)
from functionz.terms import dump_term
from tests.agents.sessions.agents import ASK_WEATHER, Forecaster, session_with, system_text


def wraps(request):
    return Reply(f"{system_text(request)}({request.messages[-1]['content']})", usage=Usage(2, 1))


@pytest.fixture
def agent(fz, model):
    """`agent("a")` answers x with a(x)."""
    model.default = wraps
    return lambda name, **options: session_with(Instructions(name), **options).named(name)


@pytest.mark.parametrize(
    ("wire", "expected"),
    [
        (lambda group, a: group, "b(a(x))"),
        (lambda group, a: group.input_style(InputStyle.broadcast), "b(x)"),
        (lambda group, a: group.output_style(OutputStyle.pick(a)), "a(x)"),
        (lambda group, a: group.output_style(OutputStyle.merge("+".join)), "a(x)+b(a(x))"),
        (lambda group, a: group.group_style(Style.parallel), "a(x)\n\nb(x)"),
        (lambda group, a: group.output_style(OutputStyle.last).group_style(Style.parallel), "b(x)"),
        (lambda group, a: group.group_style(Style.loop(until=lambda text: "a" in text)), "b(a(x))"),
        (lambda group, a: group.group_style(Style.loop(lambda text: None, max_iters=2)), "b(a(b(a(x))))"),
        (
            lambda group, a: group.group_style(Style.loop(max_iters=2)).input_style(InputStyle.broadcast),
            "b(b(x))",
        ),
    ],
)
async def test_styles_wire_the_members(agent, wire, expected):
    a = agent("a")
    assert await wire(SessionGroup(a, agent("b")), a).run("x") == expected


@pytest.mark.parametrize(
    "make",
    [
        lambda a: parallel(a).input_style(InputStyle.pipe),
        lambda a: sequential(a).output_style(OutputStyle.pick(session_with())),
        lambda a: SessionGroup(),
        lambda a: SessionGroup(a).group_style("parallel"),
        lambda a: SessionGroup(a).output_style(OutputStyle.merge),
        lambda a: loop(a, until="[OK]"),
    ],
)
async def test_a_group_that_makes_no_sense_is_refused_before_any_member_runs(agent, model, make):
    with pytest.raises(ConfigError) as caught:
        await make(agent("a")).run("x")
    assert (caught.value.code, model.requests) == (ErrorCode.INVALID_GROUP, [])


async def test_usage_adds_up_over_nesting_and_passes_in_one_logged_run(fz, agent):
    group = sequential(
        parallel(agent("a"), agent("b"), merge="".join), loop(agent("c"), until=lambda _: False)
    )
    answer = await group.run("x")
    assert (answer, answer.usage) == ("c(c(c(c(c(a(x)b(x))))))", Usage(14, 7))
    assert [(run.id, run.op, run.tokens) for run in fz.host.runs.recent()] == [(answer.run_id, "group", 21)]
    assert (await group.run("x")).usage == Usage(14, 7)


async def test_parallel_members_overlap_and_a_failure_cancels_the_rest(fz, model):
    met, stopped = asyncio.Barrier(2), []

    async def reply(request):
        await met.wait()
        if system_text(request) == "a":
            raise ModelError("Down.")
        try:
            await asyncio.Event().wait()
        finally:
            stopped.append(True)

    model.default = reply
    with pytest.raises(ModelError, match="Down"):
        await parallel(session_with(Instructions("a")), session_with(Instructions("b"))).run("x")
    assert stopped == [True]


async def test_any_term_is_a_member(fz, agent):
    fz.add_function("measure", code="def measure(text: str) -> dict:\n    return {'size': len(text)}\n")
    assert await sequential(Lam("l", "l"), str.upper, "measure", agent("a")).run("x") == 'a({"size": 4})'


def test_a_session_is_a_step_of_a_term_though_not_data(agent):
    term = Lam("l", "l") >> agent("a") >> parallel(agent("b"))
    assert term("x") == "b(a(l(x)))"
    with pytest.raises(InputError, match="cannot be"):
        dump_term(term)


async def test_members_inherit_the_model_and_environment_unless_they_have_their_own(fz):
    class Place(DynamicInstructions):
        name = Environment(str)

        def body(self, session):
            yield Instructions(self.name)

    shared, own = ScriptedModel(default=wraps), ScriptedModel(default=wraps)
    inner = sequential(LanguageModelSession(Place()), LanguageModelSession(Place(), own).environment("own"))
    group = sequential(inner, Lam("l", "l")).environment("group").llm_config(shared)
    assert await group.run("x") == "l(own(group(x)))"
    assert (len(shared.requests), len(own.requests)) == (2, 1)


async def test_a_group_s_trace_reaches_members_without_one_under_one_run_id(agent):
    events, private = [], []
    members = agent("a"), agent("b", trace=Trace(private.append))
    answer = await loop(*members, max_iters=1).trace(Trace(events.append)).run("x")
    assert [event["type"] for event in events] == [
        *("group_start", "iteration", "member_start", "activate", "response", "member_end"),
        *("member_start", "member_end", "group_end"),
    ]
    assert [(event["type"], event["session"]) for event in private] == [("activate", "b"), ("response", "b")]
    assert {event["run_id"] for event in events + private} == {answer.run_id}


async def test_a_debug_trace_records_an_experiment(fz, model, tmp_path, capsys):
    model.add(ASK_WEATHER, "冷\u2028\x1b[2J", ModelError("Down."))
    path = tmp_path / "runs" / "one.jsonl"
    session = LanguageModelSession(
        Forecaster(), trace=Trace(jsonl(path), console, level="debug"), verbose=True
    )
    with run_scope("trial-1"), pytest.raises(ModelError):
        answer = await session.respond("Oslo?")
        await session.respond("Again?")
    events = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    activate, request, call, output, _, response, _, error = events
    assert (activate["profile"], request["config"]) == ("Forecaster", session.describe())
    assert (call["name"], call["arguments"], output["type"]) == ("weather", {"city": "Oslo"}, "tool_output")
    assert (response["text"], response["usage"]) == (answer, answer.usage.to_dict())
    assert response["elapsed_ms"] > 0 and error["error"]["code"] == 4001
    assert {event["run_id"] for event in events} == {"trial-1"}
    shown = capsys.readouterr().err
    assert shown.count("\n") == len(events) and "\x1b" not in shown


def test_a_trace_that_cannot_work_is_refused_at_once(tmp_path):
    with pytest.raises(InputError, match="Cannot write the trace"):
        jsonl(tmp_path)
    with pytest.raises(ConfigError, match=r"jsonl\(path\)"):
        Trace("runs.jsonl")
    with pytest.raises(ConfigError, match="level"):
        Trace(level="loud")

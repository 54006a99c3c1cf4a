"""A reply that is cut, filtered or still reasoning is never an answer."""

import asyncio

import pytest

from functionz import Context, Lam, Reply, ToolCall
from functionz.core.errors import UnusableReply
from functionz.core.messages import Sampling, user
from functionz.model.structured import ask_json
from functionz.sessions import LanguageModelSession, Profile, sequential
from tests.builder.replies import GOOD, REQUEST, told
from tests.model_server import Stream, chunk

CUT = Reply("The total is 1,2", finish_reason="length")


def by_letter(text):
    return Stream([*(chunk(content=letter) for letter in text), chunk("stop")])


@pytest.mark.parametrize(
    ("chunks", "reason"),
    [
        ([chunk("model_length")], "length"),
        ([chunk("MAX_TOKENS")], "length"),
        ([chunk("length"), chunk("stop")], "length"),
        ([chunk("SAFETY")], "content_filter"),
        ([chunk("content_filter: RECITATION")], "content_filter"),
        ([chunk(refusal="I cannot."), chunk("stop")], "content_filter"),
    ],
)
def test_each_providers_ending_is_known(server, ask, chunks, reason):
    server.add(Stream([chunk(content="1,2"), *chunks]))
    assert ask().finish_reason == reason


def test_a_reply_is_whole_if_its_stop_word_came_before_the_limit(server, ask):
    server.add(Reply("42\nand so on", finish_reason="length"))
    assert ask(sampling=Sampling(stop=("\n",))).finish_reason == "stop"


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_resumed_run_asks_again(fz, model, reason):
    fz.save_term("agent", Lam("total"))
    model.add(Reply("1,2", finish_reason=reason), "1,234")
    with pytest.raises(UnusableReply):
        fz.host.resolve("agent")("The total?", ctx := Context(fz))
    assert fz.resume(ctx.run_id) == "1,234"


def test_a_session_marks_a_cut_reply_for_its_caller_and_hands_it_to_nobody_else(fz, model, caplog):
    def session():
        return LanguageModelSession(Profile()).within(fz)

    async def streamed():
        return [piece async for piece in session().stream_response("The total?")]

    model.default = CUT
    assert session()("The total?").finish_reason == "length" and "cut short" in caplog.text
    for use in (
        lambda: asyncio.run(streamed()),
        lambda: sequential(session(), str.upper).within(fz)("The total?"),
    ):
        with pytest.raises(UnusableReply, match="cut short"):
            use()


def test_a_small_models_code_counts_only_if_it_was_finished_before_the_cut(fz, model):
    model.name = "local/small"
    half = "```python\ndef celsius_to_fahrenheit(celsius: float):\n    return celsius * 9 / 5 + 3"
    model.add("code", *(Reply(text, finish_reason="length") for text in (half, f"{GOOD}\nThis func")))
    assert fz.ask(REQUEST).value == 99.5 and "cut off" in told(model)


def test_a_capable_models_cut_answer_is_not_given(fz, model):
    model.add(CUT)
    with pytest.raises(UnusableReply, match="cut short"):
        fz.ask("Who painted the ceiling of the Sistine Chapel?")


def test_a_model_step_takes_no_answer_from_a_cut_reply(fz, model):
    model.add(Reply('{"1": 12} Or rather', finish_reason="length"), {"1": 1234})
    assert fz.ask_each("The total?", ["a receipt"], int) == [1234]


def test_json_inside_a_cut_reply_is_not_taken_for_the_whole(fz, model):
    async def run():
        async with Context(fz).span("json") as ctx:
            return await ask_json(ctx, [user("The total?")], {"type": ["integer", "array"]})

    model.add(Reply("12", finish_reason="length"), Reply("Not [0], but", finish_reason="length"), "1234")
    assert asyncio.run(run()) == 1234


@pytest.mark.parametrize(
    "cut",
    [
        chunk(tool_calls=[{"function": {"name": "add", "arguments": ""}}]),
        chunk(tool_calls=[{"function": {"name": "add", "arguments": '{"a": 1, "b": 2'}}]),
        chunk(content="Action: add\nAction Input: 1"),
    ],
)
def test_a_cut_call_does_not_run_and_the_model_is_told_why(server, turn, added, cut):
    server.add(Stream([cut, chunk("length")]))
    assert ("cut off at the token limit" in turn(), added) == (True, [])


def test_a_whole_call_runs_though_the_reply_is_cut_after_it(server, turn):
    server.add(Reply(tool_calls=(ToolCall("add", {"a": 1, "b": 2}),), finish_reason="length"))
    assert turn() == "3"


@pytest.mark.parametrize(
    "text",
    [
        "<thought>Hm.</thought>42",
        "[THINK]Hm.[/THINK]\n42",
        "<|channel>thoughtHm.<channel|>42",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>42",
    ],
)
def test_reasoning_in_any_models_tags_is_set_apart(server, ask, text):
    server.add(by_letter(text))
    reply = ask()
    assert (reply.reasoning, reply.text, "".join(ask.deltas())) == ("Hm.", "42", "42")


def test_a_stream_holds_reasoning_back_once_the_model_is_known_to_begin_inside_it(server, caller):
    server.default = by_letter("Hm.</think>\n\n42")
    unknown, known = caller(server.config()), caller(server.config("ollama/deepseek-r1:8b"))
    assert [(reply.reasoning, reply.text) for reply in (unknown(), unknown(), known())] == [("Hm.", "42")] * 3
    assert ("".join(unknown.deltas()), "".join(known.deltas())) == ("Hm.\n\n42" + "42", "42")
    server.add("No thought.")
    assert known().text == "No thought."


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        ("Hi", "It ends with `</think>` there."),
        ("Hi", "Like so:\n```\n</think>\n```"),
        ("Hi", "Write <think>a</think>\nfirst, as 1 < 2 <"),
        ("Repeat: a</think>b", "a</think>b"),
        ("Reason in <thought> tags.", "<thought>Hm.</thought>42"),
    ],
)
def test_a_tag_that_an_answer_speaks_of_stays_in_it(server, ask, asked, text):
    server.add(by_letter(text))
    assert ask(asked).text == "".join(ask.deltas()) == text

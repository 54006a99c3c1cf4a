import asyncio
import gc
import socket
import threading
import time
import warnings
from email.utils import formatdate

import pytest

from functionz.core.errors import ConfigError, ErrorCode, ModelError, UnusableReply
from functionz.core.messages import ModelConfig, Reply, Sampling, Signature, ToolCall, Usage, user
from tests.model_server import Status, Stream, chunk

ADD = Signature("add", "Add two numbers.", {"type": "object", "properties": {"a": {}, "b": {}}})
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}


def piece(arguments, name=None, **call):
    return chunk(tool_calls=[{**call, "function": {"name": name, "arguments": arguments}}])


def test_a_reply_streams_and_comes_back_whole(server, ask):
    server.add(Reply("It is Paris.", reasoning="France", usage=Usage(7, 3)))
    assert ask() == Reply("It is Paris.", reasoning="France", usage=Usage(7, 3))
    assert (ask.deltas(), ask.deltas("reasoning")) == (["It", " is", " Paris."], ["France"])
    assert server.headers[0]["Authorization"] == "Bearer test-key"
    assert set(server.requests[0]) == {"model", "messages", "stream", "stream_options"}


def test_text_arrives_before_the_reply_ends(server, ask):
    heard, in_time = threading.Event(), []
    ask.emit = lambda kind, **data: heard.set()
    server.add(Stream([chunk(content="a"), lambda: in_time.append(heard.wait(20)), chunk("stop")]))
    ask()
    assert in_time == [True]


def test_sampling_and_extra_fields_are_sent(server, caller):
    config = server.config(extra_body={"enable_thinking": False, "tag": {"team": "${TEAM}"}})
    server.add("one END two")
    reply = caller(config, TEAM="red")(sampling=Sampling(0, 9, stop=(" END",), reasoning="low", seed=0))
    wanted = {
        "temperature": 0,
        "max_tokens": 9,
        "reasoning_effort": "low",
        "seed": 0,
        "enable_thinking": False,
    }
    assert server.requests[0].items() >= {**wanted, "tag": {"team": "red"}}.items()
    assert reply.text == "one"


def test_a_whole_completion_serves_for_a_stream_and_missing_usage_is_estimated(server, ask):
    calls = [{"function": {"name": "add", "arguments": {"a": n}}} for n in (1, 2)]
    server.add(Status(200, {"choices": [{"message": {"content": "Adding.", "tool_calls": calls}}]}))
    reply = ask("word " * 80, tools=[ADD])
    assert [call.arguments for call in reply.tool_calls] == [{"a": 1}, {"a": 2}]
    assert len({"", *(call.id for call in reply.tool_calls)}) == 3
    assert ask.deltas() == ["Adding."]
    assert 80 <= reply.usage.prompt_tokens <= 160


def test_a_stream_may_be_split_anywhere(server, ask):
    wire = (
        ': ping\r\n\r\ndata:{"choices":[{"delta":{"content":"快速\u2028排序"}}]}\r\n\r\ndata: [DONE]'.encode()
    )
    server.add(Stream([bytes([byte]) for byte in wire], end="quiet"))
    assert ask("lone \ud800").text == "快速\u2028排序"


def test_think_tags_become_reasoning(server, ask):
    server.add(Stream([chunk(content=letter) for letter in "\n<think>a < b</think>\n\nYes"]))
    reply = ask()
    assert (reply.reasoning, reply.text, "".join(ask.deltas())) == ("a < b", "Yes", "Yes")


@pytest.mark.parametrize(
    "pieces",
    [
        [piece('{"a": 1}', "add", id="a", index=0), piece('{"a": 2}', "add", id="b", index=0)],
        [piece('{"a": 1}', "add"), piece('{"a": 2}', "add")],
        [piece('{"a": 1}', "add", id="a", index=0), piece('{"a": 2}', "add", id="a", index=1)],
        [
            piece('{"a"', "add", index=0),
            piece('{"a"', "add", index=1),
            piece(":1}", index=0),
            piece(":2}", index=1),
        ],
        [
            piece('{"a"', "add", id="a"),
            piece(":1}", "add", id="a"),
            piece("", "add", id="b"),
            piece('{"a":2}', id=""),
        ],
        [piece('{"a"', "add", index=0), piece(":1}", index=1), piece('{"a": 2}', "add", index=2)],
        [piece("{}", "add", index=0), piece('{"a": 1}', index=0), piece('{"a": 2}', "add", index=1)],
    ],
    ids=[
        "one index",
        "no index or id",
        "one id",
        "interleaved",
        "name repeated",
        "index counts pieces",
        "opens empty",
    ],
)
def test_two_streamed_calls_stay_two(server, ask, pieces):
    server.add(Stream([*pieces, chunk("stop")]))
    first, second = ask(tools=[ADD]).tool_calls
    assert [(call.name, call.arguments) for call in (first, second)] == [("add", {"a": 1}), ("add", {"a": 2})]
    assert len({"", first.id, second.id}) == 3


def test_an_id_from_earlier_in_the_conversation_is_not_used_again(server, ask):
    server.default = ToolCall("add", {}, "call_0")
    first = ask(tools=[ADD])
    assert first.tool_calls[0].id == "call_0"
    assert ask([user("Hi"), first.message()], tools=[ADD]).tool_calls[0].id != "call_0"


def test_broken_arguments_are_reported_and_never_guessed(server, ask):
    server.add(ToolCall("add", {}, "c", malformed='{"id": "x", "limit":'))
    assert ask(tools=[ADD]).tool_calls == (ToolCall("add", {}, "c", '{"id": "x", "limit":'),)


@pytest.mark.parametrize(("provider", "sent"), [("deepseek", "Hmm."), ("anthropic", None)])
def test_reasoning_goes_back_where_it_is_wanted(server, caller, provider, sent):
    ask = caller(server.config(f"{provider}/m"))
    server.add(Reply(tool_calls=(ToolCall("add", {}),), reasoning="Hmm."), "3")
    ask([user("Hi"), ask(tools=[ADD]).message()], tools=[ADD])
    assert server.requests[1]["messages"][1].get("reasoning_content") == sent


@pytest.mark.parametrize(
    ("field", "complaint"),
    [
        ("response_format", "This response_format type is unavailable now"),
        ("response_format", "Bad request"),
        ("temperature", "Unsupported value: 'temperature' does not support 0 with this model."),
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        ("stream_options", "Extra inputs are not permitted: stream_options"),
        ("stream", "Unsupported value: 'stream' does not support true with this model."),
        ("tool_choice", "deepseek-reasoner does not support this tool_choice"),
        ("tools", "library/gemma:2b does not support tools"),
    ],
)
def test_what_a_server_refuses_is_given_up_and_remembered(server, ask, field, complaint):
    server.default = lambda body: Status(400, complaint) if field in body else "fine"
    extra = {"tools": [ADD], "tool_choice": "required"} if "tool" in field else {"schema": SCHEMA}
    assert [ask(sampling=Sampling(0, 9), **extra).text for _ in range(2)] == ["fine", "fine"]
    assert [field in body for body in server.requests] == [True, False, False]
    shown = {"response_format": '"city"', "tools": "Add two numbers.", "max_tokens": "max_completion_tokens"}
    assert shown.get(field, "") in str(server.requests[-1])


def test_a_refusal_that_says_nothing_of_the_server_is_not_remembered(server, ask):
    server.add(Status(400, "Invalid schema for response_format"), "[]", Status(400), Status(400), "{}")
    ask(schema={"type": "array"})
    with pytest.raises(ModelError, match="refused the request"):
        ask(schema=SCHEMA)
    ask(schema=SCHEMA)
    assert server.requests[-1]["messages"] == [user("Hi")]


def test_a_value_out_of_range_is_the_users_to_mend(server, ask):
    server.add(Status(400, "temperature: must be at most 2"))
    with pytest.raises(ModelError, match="must be at most 2"):
        ask(sampling=Sampling(7))


def test_a_provider_that_ignores_schemas_gets_it_in_the_prompt(server, caller):
    server.add("{}")
    caller(server.config("anthropic/m"))(schema=SCHEMA)
    assert "response_format" not in server.requests[0]
    assert '"city"' in server.requests[0]["messages"][0]["content"]


def test_empty_replies_fail_clearly_after_three(server, ask):
    server.add("", "late")
    assert ask() == Reply("late", usage=Usage(20, 10))
    server.default = ""
    with pytest.raises(UnusableReply, match="empty reply 3 times"):
        ask()
    assert len(server.requests) == 2 + 3


def test_reasoning_that_uses_up_the_tokens_is_named(server, ask):
    server.add(Reply(reasoning="Let me see", finish_reason="length"))
    with pytest.raises(UnusableReply, match="Raise max_tokens"):
        ask()


@pytest.mark.parametrize(
    ("answer", "words", "tries"),
    [
        (
            Status(401, "Incorrect API key: test-key"),
            r"refused the key .*\[secret\].*Check the model's api_key",
            1,
        ),
        (Status(404, "model not found"), "Check the model's name", 2),  # once by its whole name
        (Status(400, "maximum context length is 8192 tokens"), "too long", 1),
        (Status(429, "You exceeded your current quota"), "out of credit", 1),
        (Status(429, headers={"Retry-After": "3600"}), "Try again in 3600 s", 1),
        (Status(307, headers={"Location": "/elsewhere"}), "Check the URL", 1),
        (Status(502, b"<html>\n<h1>Bad gateway"), r"failed \(502\)", 4),
        (Status(200, b"<html>\x1b[2J\nWelcome"), "did not answer in the OpenAI protocol", 2),
        (Status(200, {"choices": [{"message": {"content": 7}}]}), "did not answer in the OpenAI", 2),
        (Stream([{"error": {"message": "Overloaded"}}]), "Overloaded", 4),
        (Stream([chunk(content="The answer is 4")], end="cut"), "broke off", 1),
        (Stream([chunk(content="The answer is 4")], end="quiet"), "broke off", 1),
    ],
)
def test_a_failure_is_one_line_with_a_remedy(server, ask, answer, words, tries):
    server.default = answer
    with pytest.raises(ModelError, match=words) as caught:
        ask()
    assert caught.value.hint and caught.value.explain().isprintable()
    assert "test-key" not in str(caught.value.to_dict())
    assert len(server.requests) == tries


def test_a_reply_that_is_cut_after_its_end_is_whole(server, ask):
    server.add(Stream([chunk(content="42"), chunk("stop")], end="cut"))
    assert ask().text == "42"


def test_a_url_may_carry_a_query(server, caller):
    server.add("ok")
    assert caller(server.config(base_url=f"{server.url}?api-version=1"))().text == "ok"


def test_passing_failures_are_retried(server, ask):
    server.add(Status(503), Stream([piece('{"a"', "add")], end="cut"), Status(429), "at last")
    assert ask().text == "at last"
    assert ask.deltas() == ["at", " last"]


@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
def test_retry_after_is_honoured(server, ask, waits, form):
    date = formatdate(time.time() + 50, usegmt=True)
    headers = (
        {"Retry-After-Ms": "50000"}
        if form == "milliseconds"
        else {"Retry-After": date if form == "date" else "50"}
    )
    server.add(Status(429, headers=headers), "ok")
    assert ask().text == "ok"
    assert 30 < max(waits) <= 50
    assert ask.events[0][0] == "notice"


def test_a_server_that_only_pings_times_out(server, caller):
    server.default = Stream([b": ping\n\n", lambda: time.sleep(0.02)] * 500)
    with pytest.raises(ModelError, match=r"sent nothing for 0\.2 s.*FUNCTIONZ_TIMEOUT"):
        caller(server.config(timeout=0.2), FUNCTIONZ_RETRIES="0")()


def test_a_server_that_drips_its_reply_meets_a_deadline(server, caller):
    server.default = Stream([chunk(content="a"), lambda: time.sleep(0.02)] * 500)
    with pytest.raises(ModelError, match=r"not done after 0\.5 s.*FUNCTIONZ_DEADLINE"):
        caller(server.config(), FUNCTIONZ_DEADLINE="0.5")()
    assert len(server.requests) == 1


def test_an_unreachable_server_is_named_without_its_password(caller):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match=f"Cannot reach the server of compatible/m at http://{place}"):
            caller(ModelConfig("m", f"http://me:hunter2@{place}"))()


def test_a_missing_key_is_found_before_any_request(caller):
    ask = caller("deepseek/")
    with pytest.raises(ConfigError, match="DEEPSEEK_API_KEY") as caught:
        ask()
    assert caught.value.code is ErrorCode.MISSING_API_KEY


def test_openais_credentials_stay_with_openai(server, caller, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private")
    server.default = "ok"
    for name in ("gpt-4o", "deepseek/m"):
        caller(ModelConfig(name, server.url))()
    assert not any("private" in str(headers) or "Authorization" in headers for headers in server.headers)


def test_loopback_bypasses_a_proxy(server, ask, monkeypatch):
    with type(server)() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1") if "http" in name.lower() else "")
        server.add("direct")
        assert ask().text == "direct"


def test_a_loop_keeps_one_connection_and_closes_it(server, ask):
    async def three():
        return [(await ask.respond()).text for _ in range(3)]

    server.default = "ok"
    gc.collect()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        assert asyncio.run(three()) + asyncio.run(three()) == ["ok"] * 6
        gc.collect()
    assert len(server.peers) == 2
    assert not [warning for warning in warned if warning.category is ResourceWarning]

"""The Responses API, against an imitation whose requests are checked with the types of OpenAI's package."""

import json

import pytest

from functionz.core.errors import ModelError
from functionz.core.messages import ModelConfig, Picture, Request, Sampling, Signature, ToolCall, Usage, user
from functionz.core.settings import Settings
from functionz.model.choice import Models
from functionz.model.request_body import request_body
from tests.model_server import Status, Stream

ADD = Signature("add", "Add.", {"type": "object", "properties": {"a": {}, "b": {}}})
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAA"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "add", "arguments": '{"a":1,"b":2}'}
NOT_HERE = Status(
    400,
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)


def said(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}


def response(*items, status="completed", **more):
    return {
        "status": status,
        "error": None,
        "output": items,
        "usage": {"input_tokens": 7, "output_tokens": 3},
        **more,
    }


def streamed(whole):
    texts = [part["text"] for item in whole["output"] for part in item.get("content", ())]
    events = [
        {"type": "response.created", "response": response(status="in_progress")},
        *({"type": "response.output_text.delta", "delta": letter} for letter in "".join(texts)),
        *({"type": "response.output_item.done", "item": item} for item in whole["output"]),
        {"type": f"response.{whole['status']}", "response": whole},
    ]
    return Stream(
        [f"event: {one['type']}\ndata: {json.dumps(one)}\n\n".encode() for one in events], end="quiet"
    )


@pytest.fixture
def both(server):
    server.routes = ("/v1/chat/completions", "/v1/responses")
    return server


@pytest.fixture
def direct(both, caller):
    return caller(both.config(base_url=f"{both.url}/responses"))


@pytest.mark.parametrize("form", [streamed, lambda whole: Status(200, whole)])
def test_a_reasoning_model_keeps_its_reasoning_across_a_tool_call(both, turn, form):
    both.add(NOT_HERE, form(response(THOUGHT, said("Adding."), CALL)), form(response(said("It is 3."))))
    assert turn() == "It is 3."
    assert both.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    last = both.requests[-1]
    result = {"type": "function_call_output", "call_id": "c1", "output": "3"}
    assert last["input"] == [user("Add them."), THOUGHT, said("Adding."), CALL, result]
    assert (last["store"], last["include"]) == (False, ["reasoning.encrypted_content"])


@pytest.mark.parametrize(
    ("name", "url", "tools", "expected"),
    [
        ("openai/", None, [ADD], True),
        ("openai/o3", None, [ADD], True),
        ("azure/gpt-6-sol", "https://team.openai.azure.com", [ADD], True),
        ("openai/", None, [], False),
        ("openai/gpt-4o", None, [ADD], False),
        ("openai/gpt-6-luna", "http://127.0.0.1:9/v1", [ADD], False),
    ],
)
def test_it_is_spoken_unasked_only_where_it_is_needed_and_known_to_be(name, url, tools, expected):
    dialect = Models(Settings()).get(ModelConfig(name, url)).dialect
    assert ("input" in request_body(Request([user("Hi")], tools), "m", dialect)) == expected


def test_a_request_fits_the_types_of_openais_own_package(both, direct):
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
    from pydantic import TypeAdapter

    both.add(streamed(response(THOUGHT, CALL)), streamed(response(said("{}"))))
    first = direct(tools=[ADD], tool_choice="required")
    result = {"role": "tool", "tool_call_id": "c1", "content": "3"}
    history = [user("See", [Picture("a", "data:image/png;base64,AA==")]), first.message(), result]
    direct(history, schema={"type": "object"}, sampling=Sampling(0, 4, stop=("x",), reasoning="low", seed=1))
    adapter = TypeAdapter(ResponseCreateParamsStreaming)
    for body in both.requests:  # a field that the types lack is dropped, and so shows as a difference
        assert json.loads(json.dumps(adapter.validate_python(body), default=list)) == body
    assert (first.tool_calls, first.usage) == ((ToolCall("add", {"a": 1, "b": 2}, "c1"),), Usage(7, 3))


def test_a_message_that_was_changed_since_goes_as_it_is_now(both, direct):
    both.add(streamed(response(THOUGHT, said("A secret."))), streamed(response(said("ok"))))
    direct([user("Hi"), {**direct().message(), "content": "A [secret]."}])
    assert both.requests[1]["input"][1:] == [{"role": "assistant", "content": "A [secret]."}]
    assert "".join(direct.deltas()) == "A secret.ok"


def test_reasoning_that_can_no_longer_be_read_is_left_out(both, direct):
    stale = Status(
        400, {"error": {"message": "It could not be verified.", "code": "invalid_encrypted_content"}}
    )
    both.add(streamed(response(THOUGHT, said("Yes"))), stale, streamed(response(said("ok"))))
    assert direct([user("Hi"), direct().message(), user("Sure?")]).text == "ok"
    assert ["gAAA" in str(body) for body in both.requests] == [False, True, False]


def test_a_model_that_has_no_chat_completions_is_reached(both, ask):
    both.add(Status(404, "This model is only supported in v1/responses."), streamed(response(said("ok"))))
    assert ask().text == "ok"


@pytest.mark.parametrize(("why", "reason"), [("max_output_tokens", "length"), ("content_filter",) * 2])
def test_an_incomplete_response_says_so(both, direct, why, reason):
    both.add(streamed(response(said("1,2"), status="incomplete", incomplete_details={"reason": why})))
    assert direct().finish_reason == reason


def test_a_response_that_used_every_token_is_cut_whatever_its_status(both, direct):
    both.add(streamed(response(said("1,2"), usage={"input_tokens": 7, "output_tokens": 20})))
    assert direct(sampling=Sampling(max_tokens=20)).finish_reason == "length"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (streamed(response(status="failed", error={"code": "server_error", "message": "Oops"})), "500: Oops"),
        (Stream([{"type": "error", "code": "rate_limit_exceeded", "message": "Slow"}]), "limiting requests"),
        (Stream([{"type": "response.output_text.delta", "delta": "1,2"}]), "broke off"),
    ],
)
def test_a_failure_is_told_as_any_other(both, direct, answer, words):
    both.default = answer
    with pytest.raises(ModelError, match=words):
        direct()

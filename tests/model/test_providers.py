"""Refusals in the providers' own words, given under the conditions in which they give them."""

import copy

import pytest

from functionz.core.messages import Request, Sampling, Signature, ToolCall, assistant, user
from functionz.core.schemas import objections
from functionz.core.source.schema import of_type
from functionz.model.providers import PROVIDERS
from functionz.model.request_body import request_body
from functionz.model.wire_schemas import with_items, with_types
from tests.model_server import Status

PAIR = of_type("tuple", [of_type("int"), of_type("list")], fixed=True)
LOOSE = {
    "type": "object",
    "properties": {
        "items": {"anyOf": [of_type("list"), {"type": "null"}]},
        "pair": PAIR,
        "tags": {"type": ["array", "null"], "default": []},
        "anything": {"description": "Untyped."},
    },
}
TOOLS = [Signature("loose", "", LOOSE), Signature("bare", "", {"type": "object"})]


def nodes(value):
    if isinstance(value, dict | list):
        yield from [value] if isinstance(value, dict) else []
        for part in value.values() if isinstance(value, dict) else value:
            yield from nodes(part)


def schema_refusal(body):
    if any("array" in node.get("type", ()) and "items" not in node for node in nodes(body)):
        return Status(400, "Invalid schema for function 'loose': In context=(), array schema missing items.")
    if any("properties" not in tool["function"]["parameters"] for tool in body.get("tools", ())):
        return Status(
            400, "Invalid schema for function 'bare': In context=(), object schema missing properties."
        )


def reasoning_model(can_stop):
    def answer(body):
        effort = body.get("reasoning_effort", "medium")
        if effort == "none" and not can_stop:
            return Status(
                400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
            )
        if "tools" in body and effort != "none":
            return Status(
                400,
                "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            )
        return ToolCall("bare", {}) if "tools" in body else '{"name": "bare", "arguments": {}}'

    return answer


@pytest.mark.parametrize("wish", [{"tools": TOOLS}, {"schema": LOOSE}])
def test_openai_is_told_what_each_array_holds_and_another_server_once_it_asks(server, ask, wish):
    assert not schema_refusal(request_body(Request([user("Hi")], **wish), "m", PROVIDERS["openai"]))
    server.default = lambda body: schema_refusal(body) or "fine"
    assert [ask(**wish).text for _ in range(2)] == ["fine", "fine"]
    assert [bool({"tools", "response_format"} & body.keys()) for body in server.requests] == [True] * 3


def test_ollama_is_told_that_an_untyped_value_need_not_be_an_object(server, caller):
    server.add("{}")
    caller(server.config("ollama/m"))(schema={"properties": {"n": {"anyOf": [{}, {"type": "null"}]}}})
    sent = server.requests[0]["response_format"]["json_schema"]["schema"]
    assert {} not in nodes(sent)
    assert "number" in sent["properties"]["n"]["anyOf"][0]["type"]


@pytest.mark.parametrize("respell", [with_items, with_types])
def test_a_respelled_schema_means_the_same(respell):
    before = copy.deepcopy(LOOSE)
    values = [None, 1, 1.5, True, "a", {}, [], [1, [{}]], [1, 2], [1, [], 3]]
    for value in ({name: value} for name in LOOSE["properties"] for value in values):
        assert bool(objections(value, respell(LOOSE))) == bool(objections(value, LOOSE))
    assert before == LOOSE


@pytest.mark.parametrize(("can_stop", "with_tools"), [(True, "none"), (False, "high")])
def test_a_model_that_takes_no_tools_while_it_reasons_still_calls_them(server, ask, can_stop, with_tools):
    server.default, sampling = reasoning_model(can_stop), Sampling(reasoning="high")
    assert [call.name for call in ask(tools=TOOLS, sampling=sampling).tool_calls] == ["bare"]
    server.requests.clear()
    ask(tools=TOOLS, sampling=sampling)
    ask(sampling=sampling)
    sent = [("tools" in body, body["reasoning_effort"]) for body in server.requests]
    assert sent == [(can_stop, with_tools), (False, "high")]


def test_deepseek_gets_reasoning_with_every_turn_of_its_own(server, caller):
    server.add("fine")
    caller(server.config("deepseek/"))([user("Hi"), assistant("Hello"), user("Go")], tools=TOOLS)
    assert [turn.get("reasoning_content") for turn in server.requests[0]["messages"]] == [None, "", None]

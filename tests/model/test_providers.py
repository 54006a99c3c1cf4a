"""Refusals in the providers' own words, given under the conditions in which they give them."""

import copy
import json

import pytest

from functionz import Tool
from functionz.core.messages import Request, Sampling, Signature, ToolCall, assistant, system, user
from functionz.core.schemas import objections
from functionz.core.source.schema import of_type
from functionz.model.providers import PROVIDERS
from functionz.model.request_body import request_body
from functionz.model.wire_schemas import plain, with_items, with_types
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


HISTORY = [
    system("Be brief."),
    user("Go"),
    {
        "role": "assistant",
        "content": None,
        "reasoning_content": "Hmm.",
        "tool_calls": [
            {"id": "call_of_another", "type": "function", "function": {"name": "bare", "arguments": "{}"}}
        ],
    },
    {"role": "tool", "tool_call_id": "call_of_another", "content": "3"},
    user("And?"),
    user("Well?"),
]


def sent_to(provider, model="m", messages=HISTORY, **request):
    return request_body(Request(messages, sampling=Sampling(seed=1), **request), model, PROVIDERS[provider])


def test_mistral_gets_no_field_that_it_forbids_and_turns_in_its_order():
    body = sent_to("mistral")
    assert set(body) == {"model", "stream", "messages", "prompt_cache_key"}
    assert [turn["role"] for turn in body["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert "Hmm." not in str(body) and len(body["messages"][3]["tool_call_id"]) == 9


def test_gemini_gets_its_stand_in_for_the_signature_of_anothers_call():
    body = sent_to("gemini")
    assert "skip_thought_signature_validator" in str(body["messages"][2]["tool_calls"][0]["extra_content"])
    assert "seed" not in body


def test_claude_behind_openrouter_is_asked_to_cache_only_what_will_be_read_again():
    def marks(model, messages):
        return [
            at
            for at, turn in enumerate(sent_to("openrouter", model, messages)["messages"])
            if "cache_control" in str(turn)
        ]

    assert [marks("anthropic/c", HISTORY), marks("anthropic/c", HISTORY[:2]), marks("openai/g", HISTORY)] == [
        [0, 5],
        [0],
        [],
    ]
    assert "cache_control" not in str(HISTORY)


def roles(body):
    return " ".join(turn["role"] for turn in body["messages"])


@pytest.mark.parametrize(
    ("refuses", "answer"),
    [
        (lambda body: "tool user" in roles(body), Status(400, "Unexpected role 'user' after role 'tool'")),
        (
            lambda body: "user user" in roles(body),
            Status(500, "Conversation roles must alternate user/assistant"),
        ),
        (lambda body: "system" in roles(body), Status(400, "System role not supported")),
        (
            lambda body: "reasoning_content" in str(body),
            Status(
                400,
                "'messages.2' : for 'role:assistant' the following must be satisfied[('messages.2' : "
                "property 'reasoning_content' is unsupported)]",
            ),
        ),
        (
            lambda body: "extra_content" not in str(body),
            Status(400, "Function call is missing a thought_signature in functionCall parts."),
        ),
    ],
)
def test_a_history_is_reshaped_for_any_server_that_asks(server, ask, refuses, answer):
    server.default = lambda body: answer if refuses(body) else "fine"
    assert [ask(HISTORY).text, ask(HISTORY).text, len(server.requests)] == ["fine", "fine", 3]
    assert all(words in str(server.requests[-1]) for words in ("Be brief.", "Go", "And?", "Well?"))


EITHER = {
    "type": "object",
    "properties": {"tag": {"type": "string"}},
    "anyOf": [{"$ref": "#/$defs/by_id"}, {"properties": {"url": {"type": "string"}}, "required": ["url"]}],
    "$defs": {"by_id": {"properties": {"id": {"type": "integer"}}, "required": ["id"]}},
}


def test_a_tool_whose_schema_is_a_union_is_offered_as_one_object_and_checked_as_written(server, turn):
    server.add([ToolCall("fetch", {"id": "7"}), ToolCall("fetch", {"tag": "neither"})])
    assert turn(Tool("fetch", lambda **given: given, parameters=EITHER)).startswith(
        '{"id": 7} Error: The arguments'
    )
    offered = server.requests[0]["tools"][0]["function"]["parameters"]
    assert "anyOf" not in offered and set(offered["properties"]) == {"tag", "id", "url"}


TREE = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {
        "root": {"$ref": "#/$defs/node"},
        "const": {"allOf": [True, {"const": "a"}]},
        **LOOSE["properties"],
    },
    "$defs": {"node": {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}},
}


def test_a_server_that_refuses_a_keyword_gets_a_plain_schema_and_then_the_tools_as_text(server, ask):
    refusal = Status(400, "Unknown name \"$ref\" at 'tools[0].function_declarations[0].parameters'")
    tools = [Signature("tree", "", TREE)]
    server.default = lambda body: refusal if "$" in json.dumps(body.get("tools")) else "fine"
    assert ask(tools=tools).text == "fine"
    assert server.requests[-1]["tools"][0]["function"]["parameters"]["properties"]["const"]["enum"] == ["a"]
    server.default = lambda body: refusal if "tools" in body else "fine"
    assert ask(tools=tools).text == "fine" and ask.model.dialect.native_tools


def test_a_plain_schema_types_every_value_and_takes_what_the_original_does():
    assert not objections({"root": {"next": {"next": {}}}, "tags": ["a"], "anything": 1}, plain(TREE))
    assert all(isinstance(node.get("type", ""), str) and node for node in nodes(plain(TREE)))

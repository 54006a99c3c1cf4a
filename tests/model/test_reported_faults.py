"""Faults that users of other products met, through the real client and the real tool loop."""

import re

import pytest

from functionz import Context, Lam, ModelError, Reply, ToolCall
from functionz.core.errors import UnusableReply
from tests.model_server import Status, Stream, chunk

CALL = {"function": {"name": "add", "arguments": '{"a": 1, "b": 2}'}}
SIGNED = {"google": {"thought_signature": "c2lnbmVk"}}


@pytest.mark.parametrize("reasoning", ["Let me add.", ""])
def test_a_server_that_insists_on_its_reasoning_gets_it(server, turn, reasoning):
    def insisting(body):
        if body["messages"][-2].get("reasoning_content") != reasoning:
            return Status(400, "The reasoning_content in the thinking mode must be passed back to the API.")
        return "3"

    server.add(Reply(tool_calls=(ToolCall("add", {"a": 1, "b": 2}),), reasoning=reasoning))
    server.default = insisting
    assert turn() == "3"


def test_two_calls_with_one_index_both_run(server, turn):
    calls = [
        {"index": 0, "id": id, "function": {"name": "add", "arguments": f'{{"a": {a}, "b": 2}}'}}
        for id, a in (("a", 1), ("b", 5))
    ]
    server.add(Stream([*(chunk(tool_calls=[call]) for call in calls), chunk("stop")]))
    assert turn() == "3 7"


def test_the_model_is_told_of_broken_arguments_a_bounded_number_of_times(server, turn, added):
    server.default = ToolCall("add", {}, malformed='{"id": "x", "limit":')
    with pytest.raises(ModelError, match="3 rounds"):
        turn()
    assert "JSON" in server.requests[1]["messages"][-1]["content"]
    assert added == []


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "add", "arguments": {"a": 1, "b": 2}}',
        'Thought: add.\nAction: add\nAction Input: {"a": 1, "b": 2}\nObservation: 99\nFinal Answer: 99',
    ],
)
def test_a_call_in_text_really_runs(server, turn, added, text):
    server.add(text)
    assert (turn(), added) == ("3", [(1, 2)])
    assert "99" not in str(server.requests[1]["messages"][1]["content"])


@pytest.mark.parametrize("streamed", [True, False])
def test_a_thought_signature_comes_back_with_its_call(server, turn, streamed):
    def insisting(body):
        if body["messages"][1]["tool_calls"][0].get("extra_content") != SIGNED:
            return Status(400, "Corrupted thought signature.")
        return "3"

    calls = [{**CALL, "id": "", "extra_content": SIGNED}]
    whole = Status(200, {"choices": [{"message": {"tool_calls": calls}, "finish_reason": "stop"}]})
    server.add(Stream([chunk("stop", tool_calls=calls)]) if streamed else whole, insisting)
    assert (turn(), len(server.requests)) == ("3", 2)


def test_the_cause_that_a_gateway_nests_is_shown(server, ask):
    raw = '{"type": "error", "error": {"message": "max_tokens: 900000 > 64000"}}'
    server.default = Status(400, {"error": {"message": "Provider returned error", "metadata": {"raw": raw}}})
    with pytest.raises(ModelError, match="Provider returned error: max_tokens: 900000 > 64000"):
        ask()


@pytest.mark.parametrize(
    ("id", "tries"), [("openai/gpt-oss-20b", 1), ("mistral/large", 1), ("anthropic/claude-x", 2)]
)
def test_a_gateway_gets_its_whole_id(server, caller, id, tries):
    server.default = lambda body: "ok" if body["model"] == id else Status(400, "That is not a valid model ID")
    ask = caller(None, FUNCTIONZ_MODEL=id, FUNCTIONZ_BASE_URL=server.url)
    assert [ask().text, ask().text, len(server.requests)] == ["ok", "ok", tries + 1]


def test_a_limit_per_minute_is_waited_out_though_it_speaks_of_a_quota(server, ask, waits):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1s"}]
    error = {"code": 429, "message": "You exceeded your current quota", "details": details}
    server.add(Status(429, {"error": error}), "ok")
    assert (ask().text, waits) == ("ok", [1])


def test_a_call_that_the_server_could_not_read_is_asked_for_again(server, turn):
    error = {"message": "Failed to call a function.", "code": "tool_use_failed", "failed_generation": "tools"}
    server.add(Status(400, {"error": error}), ToolCall("add", {"a": 1, "b": 2}))
    assert turn() == "3"
    assert server.requests[0] == server.requests[1]


def test_reasoning_with_only_a_closing_tag_is_not_the_answer(fz, server):
    server.add("Perhaps 0? No.\n</think>\n\n42")
    assert Lam("sum", model=server.config())("6 times 7?", Context(fz)) == "42"


def test_a_call_in_qwens_markup_runs(server, turn, added):
    server.add(
        "<tool_call>\n<function=add>\n<parameter=a>\n20\n</parameter>\n<parameter=b>22</parameter>\n"
        "</function>\n</tool_call>"
    )
    assert (turn(), added) == ("42", [(20, 22)])


@pytest.mark.parametrize(("id", "requests"), [(None, 2), ("null", 2), ("chatcmpl-tool-1", 3)])
def test_a_server_that_takes_only_ids_of_nine_characters_gets_them(server, turn, id, requests):
    def strict(body):
        _, asked, result = body["messages"]
        if not re.fullmatch("[a-zA-Z0-9]{9}", given := asked["tool_calls"][0]["id"]):
            return Status(400, f"Tool call id was {given} but must be a-z, A-Z, 0-9, with a length of 9.")
        return result["content"] if result["tool_call_id"] == given else Status(400)

    server.add(Stream([chunk("tool_calls", tool_calls=[{**CALL, "id": id}])]))
    server.default = strict
    assert (turn(), len(server.requests)) == ("3", requests)


def test_a_reply_cut_at_the_token_limit_is_said_to_be(fz, server):
    server.add(Reply("The total is 1,2", finish_reason="length"))
    with pytest.raises(UnusableReply, match=r"cut short.*Raise max_tokens") as caught:
        Lam("total", model=server.config())("The total?", Context(fz))
    assert caught.value.context["reply"] == "The total is 1,2"


@pytest.mark.parametrize(
    ("name", "variable"), [("d", "FUNCTIONZ_API_KEY"), ("azure/d", "AZURE_OPENAI_API_KEY")]
)
def test_azures_whole_address_is_used_as_it_is(server, caller, name, variable):
    path = "/openai/deployments/d/chat/completions"
    server.routes, server.default = [path], "ok"
    url = f"{server.url.removesuffix('/v1')}{path}?api-version=2024-10-21"
    assert caller(None, FUNCTIONZ_MODEL=name, FUNCTIONZ_BASE_URL=url, **{variable: "k"})().text == "ok"
    assert (server.paths, server.headers[0]["api-key"]) == ([f"{path}?api-version=2024-10-21"], "k")

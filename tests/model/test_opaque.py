"""What a server attaches to a reply goes back to it, and to no other."""

import dataclasses

import pytest

from functionz import Context, ModelError, Reply, Usage
from functionz.agents.config.react import React
from functionz.core.messages import user
from functionz.sessions import LanguageModelSession, Profile
from tests.model_server import ModelServer, Status, Stream, chunk

CALL = {"id": "c", "function": {"name": "one", "arguments": "{}"}}
SEALED = Stream([chunk(seal="S1", tool_calls=[{**CALL, "wax": {"n": 7}}]), chunk("tool_calls")])


def history_of(reply):
    return [user("Hi"), reply.message(), {"role": "tool", "tool_call_id": "c", "content": "1"}]


def test_pieces_are_put_together_as_they_were_signed(server, ask):
    label = {"type": "reasoning.text", "format": "v1", "index": 0}
    pieces = [{**label, "text": "ha"}, {**label, "text": "ha"}, {**label, "text": "", "signature": "S"}]
    sealed = [{"type": "reasoning.encrypted", "index": 0, "id": id, "data": id} for id in "ab"]
    chunks = [chunk(reasoning_details=[piece], region="eu", nothing=None) for piece in (*pieces, *sealed)]
    server.add(Stream([*chunks, chunk("stop", content="Yes")]), "ok")
    ask([user("Hi"), ask().message(), user("Sure?")])
    details = [{**label, "text": "haha", "signature": "S"}, *sealed]
    assert server.requests[1]["messages"][1] == {
        "role": "assistant",
        "content": "Yes",
        "region": "eu",
        "reasoning_details": details,
    }


def test_reasoning_as_a_part_of_the_content_goes_back_as_one(server, ask):
    def thinking(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    parts = [thinking("H"), thinking("m."), {"type": "text", "text": "Yes"}]
    server.add(Stream([*(chunk(content=[part]) for part in parts), chunk("stop")]), "ok")
    ask([user("Hi"), (reply := ask()).message(), user("Sure?")])
    assert (reply.reasoning, reply.text) == ("Hm.", "Yes")
    assert server.requests[1]["messages"][1]["content"] == [thinking("Hm."), parts[2]]


def test_another_server_or_another_maker_behind_a_gateway_gets_none_of_it(server, caller):
    server.add(SEALED, "ok", "ok")
    history = history_of(caller(server.config("google/a"))())
    with ModelServer("ok") as other:
        for config in (server.config("google/b"), server.config("meta/a"), other.config("google/a")):
            caller(config)(history)
    sent = map(str, [*server.requests[1:], *other.requests])
    assert [("S1" in body, "wax" in body, "opaque" in body) for body in sent] == [
        (True, True, False),
        (False, False, False),
        (False, False, False),
    ]


@pytest.mark.parametrize(
    ("complaint", "requests", "kept"),
    [("property 'seal' is unsupported", 4, True), ("Invalid signature in thinking block", 5, False)],
)
def test_a_server_that_refuses_its_own_field_does_without(server, ask, complaint, requests, kept):
    server.add(SEALED)
    server.default = lambda body: Status(400, complaint) if "S1" in str(body) else "ok"
    history = history_of(ask())
    assert [ask(history).text, ask(history).text, len(server.requests)] == ["ok", "ok", requests]
    assert ("wax" in str(server.requests[-1])) == kept


def test_it_comes_back_after_a_resume_and_stays_out_of_the_log(fz, server):
    fz.add_function("one", code="def one():\n    return 1\n")
    fz.save_term("agent", React("agent", tools=("one",), model=server.config(api_key=None)))
    server.add(SEALED, Status(401), "done")
    with pytest.raises(ModelError):
        fz.host.resolve("agent")("Go", ctx := Context(fz))
    assert fz.resume(ctx.run_id) == "done"
    assert server.requests[2]["messages"][1]["tool_calls"][0]["wax"] == {"n": 7}
    assert "S1" not in str(ctx.trace)


def test_it_comes_back_from_a_saved_session_with_the_reasoning(fz, server):
    server.add(Stream([chunk(reasoning_content="Hmm."), *SEALED.events]), "done", "again")
    first, second = (LanguageModelSession(Profile(), server.config()).within(fz) for _ in range(2))
    first("Go")
    first.save("talk")
    assert second.load("talk")("More") == "again" and second.history[:4] == first.history
    assert server.requests[2]["messages"][1].items() >= {"seal": "S1", "reasoning_content": "Hmm."}.items()


def test_a_reply_in_an_older_journal_still_loads():
    stored = dataclasses.asdict(reply := Reply("Yes", usage=Usage(1, 2)))
    del stored["opaque"]
    assert Reply.from_dict(stored) == reply

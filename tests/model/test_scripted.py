import pytest

from functionz.core.errors import ModelError
from functionz.core.messages import Reply, ToolCall, Usage
from functionz.model.scripted import ScriptedModel


def test_every_form_of_reply(caller):
    async def echo(request):
        return request.messages[-1]["content"]

    model = ScriptedModel("two words", {"a": "é"}, Reply("r", usage=Usage(1, 2)), echo)
    ask = caller(model.add(lambda request: [ToolCall("f", {}), ToolCall("f", {})], KeyError("boom")))
    assert ask().usage.total_tokens > 0
    assert ask.deltas() == ["two", " words"]
    assert (ask().text, ask().usage, ask("back").text) == ('{"a": "é"}', Usage(1, 2), "back")
    assert len({"", *(call.id for call in ask().tool_calls)}) == 3
    with pytest.raises(KeyError):
        ask()
    assert len(model.requests) == 6


def test_running_out_shows_the_request_unless_there_is_a_default(caller):
    with pytest.raises(ModelError, match="no reply for request 1: 'one more'"):
        caller(ScriptedModel())("one more")
    ask = caller(ScriptedModel("first", default="again"))
    assert [ask().text for _ in range(3)] == ["first", "again", "again"]

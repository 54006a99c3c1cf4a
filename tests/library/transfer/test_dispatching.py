import json

import pytest

from functionz import InputError, NotFound, ToolDispatcher, openai_tool


def message(*calls):
    functions = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return {"tool_calls": [{"id": f"c{at}", "function": one} for at, one in enumerate(functions)]}


def test_only_what_was_offered_runs_and_every_call_gets_its_message(fz, tmp_path):
    fz.add_function("share", code="def share(n: int): return {'each': 12 // n}")
    fz.add_function("share", code="def share(n: int): return 'newer'")
    fz.add_function("other", code="def other(): return 1")
    dispatch = ToolDispatcher(["share@1"])
    assert dispatch.tools == [openai_tool("share@1")]
    cases = {
        ("share", '{"n": "4"}'): '{"each": 3}',
        ("run_shell", json.dumps({"command": "touch made"})): "no tool 'run_shell'",
        ("other", "{}"): "no tool 'other'",
        ("share@2", '{"n": 1}'): "no tool 'share@2'",
        ("share", '{"n": "many"}'): "is not of type 'integer'",
        ("share", '{"n": 1, "strict": true}'): "no parameter 'strict'",
        ("share", "[1]"): "not a valid JSON object",
        ("share", '{"n": 0}'): "ZeroDivisionError",
    }
    replies = dispatch(message(*cases))
    assert [(one["role"], one["tool_call_id"]) for one in replies] == [("tool", f"c{n}") for n in range(8)]
    for reply, expected in zip(replies, cases.values(), strict=True):
        assert expected in reply["content"]
    assert not (tmp_path / "made").exists() and fz.get_logs("other") == []
    assert dispatch({"role": "assistant", "content": "Done.", "tool_calls": None}) == []


def test_the_programs_own_mistakes_are_raised(fz):
    with pytest.raises(NotFound):
        ToolDispatcher(["missing"])
    for wrong in ({"choices": []}, "split_words", {"tool_calls": [{}]}):
        with pytest.raises(InputError, match="takes the model's message"):
            ToolDispatcher("split_words")(wrong)

import json

import pytest

from functionz import ModelError, ToolCall, describe_config, from_config

SHAPE = {"type": "object", "required": ["total"], "properties": {"total": {"type": "integer"}}}
REACT = {"type": "react", "prompt": "a", "mcp": {"localTools": ["count", "terminate"]}, "outputSchema": SHAPE}


def test_a_stored_simple_agent_is_asked_for_the_shape_and_remembers(fz, model, cli, write):
    path = write("""
        type: simple
        systemPrompt: Judge.
        memory: {enabled: true}
        guard: {validator: "x['op'] == 'no'"}
        outputSchema:
          type: object
          additionalProperties: false
          properties:
            op: {enum: [yes, no]}
            n: {type: [integer, "null"], minimum: 1}
        """)
    assert cli("add", path).code == 0 and "Structured(op, n)" in describe_config(path)
    model.add('{"op": "no", "n": 0}', 'Here: {"op": "no", "n": 1}', '{"op": "no"}')
    assert fz.execute_function("agent", "first") == {"op": "no", "n": 1}
    assert model.requests[0].schema["properties"]["op"] == {"enum": ["yes", "no"]}
    assert "less than the minimum" in model.requests[1].messages[-1]["content"]
    fz.execute_function("agent", "second")
    told = [message["content"] for message in model.requests[2].messages]
    assert told[0].startswith("Judge.") and told[1:] == ["first", '{"op": "no", "n": 1}', "second"]


@pytest.mark.parametrize(
    "ending",
    [
        ['```json\n{"total": 3}\n```'],
        ['Thought: done.\nFinal Answer: {"total": 3}'],
        [ToolCall("terminate", {"answer": {"total": 3}})],
        ['There are three, not {"total": 2}.', '{"total": 3}'],
    ],
)
def test_a_react_agents_answer_is_restated_only_if_it_does_not_fit_and_no_tool_runs_twice(fz, model, ending):
    counted = []
    model.add(ToolCall("count", {}), *ending)
    assert from_config(REACT, tools={"count": lambda: counted.append(1) or 3})("x") == {"total": 3}
    assert (counted, len(model.requests)) == ([1], 1 + len(ending))
    assert json.dumps(SHAPE) in model.requests[0].messages[0]["content"]


def test_only_the_last_step_of_a_chain_matters_and_a_function_that_fits_costs_no_request(fz, model):
    model.add("three")
    config = {"type": "chain", "chain": {"steps": [{"prompt": "a"}, "count"]}, "outputSchema": SHAPE}
    assert from_config(config, tools={"count": lambda text: {"total": len(text)}})("x") == {"total": 5}
    assert [request.messages[0]["content"] for request in model.requests] == ["a"]


@pytest.mark.parametrize(("reply", "cause"), [("No.", "no usable JSON"), (ToolCall("count", {}), "2 steps")])
def test_with_no_answer_of_that_shape_the_run_fails(fz, model, reply, cause):
    model.default = reply
    config = {**REACT, "react": {"maxSteps": 2}, "guard": {"fallback": "last"}}
    with pytest.raises(ModelError, match=cause):
        from_config(config, tools={"count": lambda: {"total": 3}})("x")

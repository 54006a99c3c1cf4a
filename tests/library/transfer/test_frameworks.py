import datetime as dt
import inspect
from typing import Literal

import pydantic
import pytest

import functionz
from tests.servers.peers import odd

CODE = '''
import datetime as dt
from typing import Literal
def shift(day: dt.date, unit: Literal["day", "week"] = "day", *, counts: list[int] = [1], step: int = 3+4):
    """Move a date.

    Args:
        day: Where to start.
    """
    return str(day + dt.timedelta(sum(counts) * (step if unit == "week" else 1)))
'''


def test_a_record_is_a_function_that_other_frameworks_can_read(fz):
    fz.add_function("shift", code=CODE)
    shift = functionz.as_function("shift")
    parameters = inspect.signature(shift).parameters
    assert [item.annotation for item in parameters.values()] == [
        dt.date,
        Literal["day", "week"],
        list[int],
        int | None,
    ]
    assert (parameters["counts"].kind, parameters["counts"].default) == (inspect.Parameter.KEYWORD_ONLY, [1])
    assert (shift.__name__, shift.__doc__) == ("shift", "Move a date.\n\nArgs:\n    day: Where to start.")
    assert pydantic.validate_call(shift)("2024-01-01", "week", counts=["2"], step=None) == "2024-01-15"
    assert len(fz.get_logs("shift")) == 1
    with pytest.raises(TypeError, match="day"):
        shift()


def test_parameters_that_python_cannot_spell_are_renamed(fz):
    schema = {
        "type": "object",
        "properties": {"max-results": {"type": "integer"}, "from": {}, "text": {"type": "string"}},
        "required": ["text"],
    }
    fz.save_term("my echo", functionz.MCPTool(odd(), "echo", parameters=schema))
    echo = functionz.as_function("my echo")
    assert list(inspect.signature(echo).parameters) == ["max_results", "from_", "text"]
    assert echo(from_=1, text="hi") == "hi"
    assert fz.get_logs("my echo")[0]["params"]["kwargs"] == {"from": 1, "text": "hi"}


def test_every_built_in_has_both_forms(fz):
    for record in fz.host.registry.all():
        tool = functionz.openai_tool(record.name)["function"]
        assert tool["parameters"]["required"] == record.definition.parameters["required"]
        assert all(
            "items" in part
            for part in tool["parameters"]["properties"].values()
            if part.get("type") == "array"
        )
        assert tool["parameters"] is not record.definition.parameters
        assert (
            tool["parameters"]["properties"].keys()
            <= inspect.signature(functionz.as_function(record.name)).parameters.keys()
        )

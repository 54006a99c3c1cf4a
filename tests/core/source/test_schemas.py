import functools
from typing import Annotated

import jsonschema
import pytest

from functionz.core.source.analysis import analyse
from functionz.core.source.signatures import signature_of

PRELUDE = """
import dataclasses, datetime as dt, enum
from typing import *
class Unit(enum.Enum):
    C = "c"
    F = "f"
class Row(TypedDict):
    id: int
    note: NotRequired[str]
@dataclasses.dataclass
class Point:
    x: float
    y: float = 0
Ids = list[int]
"""
INTEGER, STRING = {"type": "integer"}, {"type": "string"}


def both(definition):
    """The schema from the source, once it is known to equal that of the live function."""
    namespace = {}
    exec(PRELUDE + definition, namespace)
    static, live = analyse("f", PRELUDE + definition), signature_of(namespace["f"])
    assert (static.definition.parameters, static.description) == (live.parameters, live.description)
    jsonschema.Draft202012Validator.check_schema(live.parameters)
    return live.parameters


def test_an_enum_a_nullable_integer_and_typed_items():
    assert both('def f(x: Literal["a", "b"], n: int | None = None, xs: list[int] = []): pass') == {
        "type": "object",
        "properties": {
            "x": {"type": "string", "enum": ["a", "b"]},
            "n": {"type": ["integer", "null"], "default": None},
            "xs": {"type": "array", "items": INTEGER, "default": []},
        },
        "required": ["x"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        ("Any", {}),
        ("'int'", INTEGER),
        ("Ids", {"type": "array", "items": INTEGER}),
        ("Union[int, str]", {"type": ["integer", "string"]}),
        ("Optional[Literal['a']]", {"type": ["string", "null"], "enum": ["a", None]}),
        ("Optional[Any]", {}),
        ("list[int] | str", {"anyOf": [{"type": "array", "items": INTEGER}, STRING]}),
        ("Dict[str, int]", {"type": "object", "additionalProperties": INTEGER}),
        ("set[str]", {"type": "array", "items": STRING, "uniqueItems": True}),
        ("tuple[int, ...]", {"type": "array", "items": INTEGER}),
        (
            "tuple[int, str]",
            {"type": "array", "prefixItems": [INTEGER, STRING], "minItems": 2, "maxItems": 2},
        ),
        ("dt.date", {"type": "string", "format": "date"}),
        ("Annotated[int, 'How many']", {"type": "integer", "description": "How many"}),
        ("Unit", {"type": "string", "enum": ["c", "f"]}),
    ],
)
def test_annotations(annotation, expected):
    assert both(f"def f(x: {annotation}): pass")["properties"]["x"] == expected


def test_typed_dicts_and_dataclasses_are_objects():
    row, point = both("def f(row: Row, point: Point): pass")["properties"].values()
    assert (row["required"], row["properties"]) == (["id"], {"id": INTEGER, "note": STRING})
    assert (point["required"], point["properties"]["y"]) == (["x"], {"type": "number", "default": 0})


def test_every_kind_of_parameter_in_signature_order():
    found = both("def f(z, /, b: int = None, *rest, a, c=(1, 2), **more): pass")
    assert list(found["properties"]) == ["z", "b", "a", "c"]
    assert (found["required"], found["additionalProperties"]) == (["z", "a"], True)
    assert found["properties"]["b"]["type"] == ["integer", "null"]


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n        r: The radius.",
        ":param r: The radius.",
        "Parameters\n    ----------\n    r : float\n        The radius.",
    ],
)
def test_docstrings_describe_parameters(section):
    code = f'def f(r):\n    """Area.\n\n    {section}\n    """'
    assert both(code)["properties"]["r"] == {"description": "The radius."}
    assert analyse("f", code).description == "Area."


def test_types_that_refer_to_themselves_or_explode_end():
    aliases = "T0 = list['T0']\n" + "".join(f"T{n + 1} = tuple[{f'T{n},' * 9}]\n" for n in range(30))
    assert analyse("f", aliases + "def f(a: T0, b: T30): pass").definition.parameters["required"] == [
        "a",
        "b",
    ]


def test_pydantic_models_are_inlined_with_their_constraints():
    from pydantic import BaseModel, Field

    class Order(BaseModel):
        count: int = Field(ge=1, description="Items")
        note: str = ""

    def place(order: Order, tip: Annotated[float, Field(le=5)]): ...

    order, tip = signature_of(place).parameters["properties"].values()
    assert order["properties"]["count"] == {"type": "integer", "description": "Items", "minimum": 1}
    assert (order["required"], tip) == (["count"], {"type": "number", "maximum": 5})


class Greeter:
    def greet(self, who: "str", unknown: "Nowhere" = 1): ...  # noqa: F821

    def __call__(self, text): ...


@pytest.mark.parametrize(
    ("function", "name", "required"),
    [
        (Greeter().greet, "greet", ["who"]),
        (Greeter(), "Greeter", ["text"]),
        (lambda x: x, "lambda", ["x"]),
        (functools.partial(Greeter.greet, None), "greet", ["who"]),
        (len, "len", ["obj"]),
        (str, "str", ["input"]),
    ],
)
def test_any_callable_has_a_signature(function, name, required):
    found = signature_of(function)
    assert (found.name, found.parameters["required"]) == (name, required)

import asyncio

import pytest

from functionz.core.context import Context
from functionz.core.errors import UnusableReply
from functionz.core.messages import Reply, user
from functionz.model.structured import ask_json

SCHEMA = {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}


@pytest.fixture
def asked(fz):
    async def run(schema=SCHEMA, **options):
        async with Context(fz).span("test") as ctx:
            return await ask_json(ctx, [user("How many?")], schema, **options)

    return lambda *args, **options: asyncio.run(run(*args, **options))


@pytest.mark.parametrize(
    "text",
    [
        '{"n": 2}',
        'Sure, it\'s this:\n```json\n{"n": 2}\n```\nAnything else?',
        'See [1] and {this} :-[ then {"n": 2}.',
        '<think>Perhaps {"n": 1}?</think>{"n": 2}',
        "{'n': 2,}",
    ],
)
def test_json_is_read_however_it_is_wrapped(model, asked, text):
    model.add(text)
    assert asked() == {"n": 2}


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("Two.", "holds no JSON"),
        ('{"n": "two"}', "number"),
        ('{"n": NaN}', "NaN"),
        ('{"all": [{"n": 1}, {"n"', "not valid JSON"),
        (Reply('{"n": 1', finish_reason="length"), "token limit"),
        ('{"n": 1}', "It must be even."),
    ],
)
def test_the_model_is_told_what_was_wrong(model, asked, reply, told):
    model.add(reply, {"n": 2})
    assert asked(check=lambda value: "It must be even." if value["n"] % 2 else None) == {"n": 2}
    assert told in model.requests[1].messages[-1]["content"]


def test_repair_is_bounded_and_its_prompt_does_not_grow(model, asked):
    model.default = "no"
    with pytest.raises(UnusableReply, match="holds no JSON"):
        asked(attempts=4)
    assert [len(request.messages) for request in model.requests] == [1, 3, 3, 3]


def test_a_server_that_ignores_the_schema_is_shown_it_in_the_repair(server, asked):
    server.default = lambda body: {"n": 2} if '"required"' in body["messages"][-1]["content"] else "Two."
    assert asked(model=server.config()) == {"n": 2}
    assert server.requests[0]["messages"] == [user("How many?")]

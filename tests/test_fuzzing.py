"""Seeded damage to what our parsers read. Only a `FunctionzError` may come out.

FUNCTIONZ_TEST_FUZZ=20 makes each test twenty times as long, from another seed.
"""

import json
import os
import random
import re
from contextlib import contextmanager, suppress

import pytest

import functionz
from functionz import Channel, Guard, If, Lam, Loop, Memory, Par, Route, Send
from functionz.agents.config.commands.rules import Risk, assess
from functionz.builder.write.replies import Objection, read_reply
from functionz.core.errors import FunctionzError
from functionz.core.messages import Reply, Signature
from functionz.model.json_text import values_in
from functionz.model.text_calls import recognise
from functionz.runtime.terms.ops import OPS
from functionz.runtime.terms.tree import reach
from functionz.terms import dump_term, load_term
from tests.builder.replies import GOOD, REQUEST, block

EFFORT = int(os.environ.get("FUNCTIONZ_TEST_FUZZ", "1"))
NOISE = [*"()[]{}'\"`\\\n\t ,:;*-=#$@|&<>", "\x00", "\ud800", "\x0c", "\u2028", "²", "٣", "1e999", "9" * 5000]
ODD_DATA = [
    None,
    True,
    -1,
    0,
    1e308,
    10**400,
    "",
    "\x00",
    "\ud800",
    "${",
    "~nobody",
    [],
    {},
    [[]],
    [None],
    {"a": 1},
]
ODD_DATA += [{"$": "float", "v": "nan"}, {"$": "bytes", "v": "AA=="}, {"$": "dict", "v": [[1, 2]]}]


@pytest.fixture
def dice():
    return random.Random(EFFORT)


@contextmanager
def only(expected, given):
    try:
        with suppress(expected):
            yield
    except Exception as error:
        error.add_note(f"The input was {given!a:.2000}")
        raise


def damaged(dice, samples):
    """One of `samples` with a few tokens dropped, repeated, or replaced by noise or another's."""
    tokens, donor = (re.findall(r"\w+|\s+|.", dice.choice(samples)) for _ in range(2))
    for _ in range(dice.randint(1, 3)):
        start = dice.randint(0, len(tokens))
        end = start + dice.randint(0, 3)
        choices = [[], tokens[start:end] * 2, [dice.choice(NOISE)], [dice.choice(donor)]]
        tokens[start:end] = dice.choice(choices)
    return "".join(tokens)


def test_commands(dice):
    samples = [
        "sudo -u a env X=1 bash -c 'ls -l \"$X\" | xargs -I{} echo {}' 2>&1 > out",
        "cat <<EOF | sh\necho $(date `id`) ${A:-b} $'\\x41\\u00e9'\nEOF",
        "for f in *.txt; do timeout 5 find . -exec wc {} \\; ; done && git -C x status",
        'A=ls; $A <(echo 1) ; eval "python -c \'import os; os.system(\\"ls\\")\'"',
    ]
    for _ in range(300 * EFFORT):
        with only((), text := damaged(dice, samples)):
            assert assess(text).risk in Risk  # judged, never run


@pytest.mark.filterwarnings("error")
def test_tool_calls_and_json_in_a_reply(dice):
    tools = [Signature("add", "", {"properties": {"a": {"type": "integer"}, "b": {}}, "required": ["a"]})]
    samples = [
        '<tool_call>{"name": "add", "arguments": {"a": 1, "b": [2, -3.5, null]}}</tool_call>',
        "Thought: sum\nAction: add\nAction Input: {'a': -1, 'b': (True, 'x'),}",
        "Action: add(1, b=-2)",
        '```json\n[{"function": {"name": "add", "arguments": "{\\"a\\": 1}"}}]\n```',
    ]
    for _ in range(1000 * EFFORT):
        with only(FunctionzError, text := damaged(dice, samples)):
            for call in recognise(Reply(text), tools, expected=dice.random() < 0.5).tool_calls:
                assert isinstance(call.name, str)
        with only(ValueError, text):  # which its callers tell the model
            assert values_in(text)


def test_stored_terms(fz, dice):
    ask = Lam("ask", "Say\nit.", functionz.ModelConfig("m", "http://localhost:1"), 0.5)
    terms = [
        Route(ask, {"a": Par(ask, "other"), "b": Loop(ask, max_steps=2)}) >> Send(ask, Channel("c")),
        If(functionz.Expression("x > 1"), Guard(ask, "len(x) > 1"), Memory(ask, {"k": (1, b"")})),
        functionz.from_config(
            {
                "type": "react",
                "systemPrompt": "Help.",
                "rag": {"enabled": True, "source": "notes"},
                "guard": {"auditLog": "audit"},
                "memory": {"enabled": True, "strategy": "sqlite", "path": "kept"},
            }
        ),
    ]
    texts = list(map(dump_term, terms))
    for _ in range(400 * EFFORT):
        nodes = []
        data = json.loads(dice.choice(texts), object_hook=lambda node: nodes.append(node) or node)  # noqa: B023
        node = dice.choice(nodes)
        node[dice.choice(list(node))] = dice.choice([*ODD_DATA, {"op": dice.choice(list(OPS))}])
        with only(FunctionzError, text := json.dumps(data)):
            term = load_term(text)  # and what adding it from an export does next
            reach(term), term.signature(), dump_term(term)


CODE = [
    GOOD,
    block(
        "import math\nK = 1.8\n\ndef _scale(c): return c * K\n"
        "def convert(c: float = 0, *, d=2):\n    return round(_scale(c) + 32, d)",
        "c, d = 37.5, 2\nprint(convert(c, d=d))",
    ),
    "<think>a</think>"
    + block("async def convert(*c: 'int', **k) -> dict:\n    return {'f': c[0] * 1.8}", "convert(*[37.5])"),
]
ODD_CALLS = [
    "-'a'",
    "{[]}",
    "date(0, 0, 0)",
    "date('x')",
    "...",
    "1j",
    "b'x'",
    "{1: {2}}",
    "()",
    "1e999",
    "0x" + "f" * 5000,
]


def test_code_in_a_reply(dice):
    for _ in range(500 * EFFORT):
        with only(Objection, text := damaged(dice, CODE)):
            written = read_reply(text)
            assert written.renamed({written.entry: "other"}).entry == "other"


def test_code_replies_through_a_whole_request(fz, model, dice):
    odd_calls = [GOOD.replace("(37.5)", f"({call})") for call in ODD_CALLS]
    built = 0
    for reply in [*odd_calls, *(damaged(dice, CODE) for _ in range(10 * EFFORT))]:
        model.default = lambda request, reply=reply: "code" if request.schema else reply
        with only(FunctionzError, reply):
            answer = fz.ask(REQUEST, effort="quick", examples=[((0,), 32)] if dice.random() < 0.3 else ())
            if answer.function:
                fz.archive_function(answer.function, force=True)
                built += 1
    assert built, "some damage is harmless, so some replies must get all the way"


def test_requests_through_a_library(fz, model, dice):
    echo = block("def echo(value):\n    return [value]", "echo(37.5)")
    samples = [
        REQUEST,
        "Sort [1, 2.5, {'a': null}] by 2024-02-30 at 25:61",
        "Take 15% of 1,200.5 and 3, 4, 5 million",
    ]
    model.default = lambda request: "code" if request.schema else echo
    for _ in range(8 * EFFORT):
        with only(FunctionzError, text := damaged(dice, samples)):
            json.dumps(fz.ask(text, effort="quick").to_dict())
